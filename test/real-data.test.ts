import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  buildTsgn,
  computeFeatures,
  evaluate,
  featureNames,
  inspect,
  readGraphs,
  variants,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import { parseCsv, readText } from './support/files.ts';

const dataDirectory = process.env.TSGN_DATA ?? '';
if (!dataDirectory) console.warn('TSGN_DATA is not set, so the tests on real data are skipped.');

const sets = [1, 2, 3, 4, 5, 6];
const readSet = (set: number, labels = join(dataDirectory, 'etherg', `label${set}.Label`)) =>
  readGraphs(join(dataDirectory, 'etherg', `Ethereum${set}_TN`), { perFile: true, labels });

describe.runIf(dataDirectory)('EtherG', () => {
  test.each(sets)('set %i has the expected features and weights', async (set) => {
    const rows = parseCsv(readText(dataDirectory, 'etherg-expected.csv')).filter(
      ({ dataset }) => Number(dataset) === set,
    );
    const expected = new Map(rows.map((row) => [`${row.graph} ${row.variant}`, row]));
    const graphs = await readSet(set);
    const mismatches = [];
    for (const variant of variants) {
      const built = await buildTsgn(graphs, { variant });
      for (const [index, row] of [...(await computeFeatures(graphs, { variant }))].entries()) {
        const key = `${row.graph} ${variant}`;
        const { weight, edgeCount } = built.graph(index);
        const isMismatch = (name, value, tolerance) =>
          !(Math.abs(value - expected.get(key)[name]) <= tolerance);
        mismatches.push(
          ...featureNames
            .filter((name) => isMismatch(name, row[name], 1e-9 * row[name]))
            .map((name) => `${key} ${name}`),
        );
        const weightSum = variant === 'tn' ? 0 : weight.reduce((a, b) => a + b, 0);
        if (
          isMismatch('edges', edgeCount, 0) ||
          isMismatch('weightSum', weightSum, 1e-6 * edgeCount)
        )
          mismatches.push(`${key} weights`);
        expected.delete(key);
      }
    }
    expect([mismatches, expected.size]).toEqual([[], 0]);
  });

  test("mean F1 is within 2 points of scikit-learn's, or above", async () => {
    const reference = { tn: 0.721, tsgn: 0.731, directed: 0.741, temporal: 0.766, multiple: 0.778 };
    const graphSets = [];
    for (const set of sets) graphSets.push(await readSet(set));
    for (const [variant, f1] of Object.entries(reference)) {
      const results = await Promise.all(
        graphSets.map((graphs) => evaluate(graphs, { variant, repeats: 30 })),
      );
      expect(
        results.reduce((total, result) => total + result.f1.mean, 0) / sets.length,
      ).toBeGreaterThan(f1 - 0.02);
    }
  });

  test("the flow method exceeds the paper's best F1", async () => {
    expect((await evaluate(await readSet(1), { method: 'flow' })).f1.mean).toBeGreaterThan(0.98);
  });

  test('random labels give a ROC AUC near 0.5', async () => {
    const labels = (await readSet(2)).graphs.map(({ name, target }) => ({
      address: target,
      graph: name,
      label: Number.parseInt(target.at(-1), 16) % 2,
    }));
    const { rocAuc } = await evaluate(await readSet(2, labels), {
      method: 'handcrafted',
      repeats: 50,
    });
    expect(Math.abs(rocAuc.mean - 0.5)).toBeLessThan(0.06);
  });
});

describe.runIf(dataDirectory)('real exports', () => {
  test('have their expected inspection with default options', async () => {
    const rows = parseCsv(readText(dataDirectory, 'exports', 'expected.csv'));
    expect(rows.length).toBeGreaterThan(0);
    for (const { file, totalAmount, ...counts } of rows) {
      const actual = await inspect(join(dataDirectory, 'exports', file));
      expect({ file, ...actual }).toMatchObject(
        Object.fromEntries(
          Object.entries(counts).map(([name, cell]) => [name, cell === '' ? null : Number(cell)]),
        ),
      );
      expect(Math.abs(actual.totalAmount - totalAmount)).toBeLessThanOrEqual(1e-12 * totalAmount);
    }
  });

  test('of tokens list their assets, and of other tables are rejected', async () => {
    const readOutcomes = (directory) =>
      Promise.all(
        readdirSync(join(dataDirectory, 'exports', directory)).map((name) =>
          readGraphs(join(dataDirectory, 'exports', directory, name)).then(
            ({ provenance }) => provenance.asset,
            ({ message }) => message,
          ),
        ),
      );
    for (const outcome of await readOutcomes('tokens'))
      expect(outcome).toMatch(/only tokens.*\n {2}0x|^unnamed token$/);
    for (const outcome of await readOutcomes('not-transactions'))
      expect(outcome).toMatch(/Missing columns: from, to, amount/);
  });
});
