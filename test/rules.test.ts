import { join } from 'node:path';
import * as fc from 'fast-check';
import { computeCentralRatios, createGraphs, evaluate, loadDetector, train } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, createTempFile, parseCsv, runCli, toCsv } from './support/files.ts';
import { arbitraryLedger, createAddress } from './support/ledgers.ts';
import { sumValues } from './support/networks.ts';
import { getTransactionRows } from './support/oracle.ts';
import { computeNaiveSlices, createTwoHopSet } from './support/slices.ts';

const { rows: trainingRows, labels } = createTwoHopSet();
const createLabelledGraphs = (hops = 2) => createGraphs(trainingRows, { labels, hops });
const getPairKey = ({ from, to }) => from + to;
const sumAmounts = (rows) => sumValues(rows.map(({ amount }) => amount));

test('the ratios, the density and the repeats match their definitions', async () => {
  const options = { slices: 5, earlyShare: 0.6 };
  const density = await train(await createLabelledGraphs(), { method: 'density', ...options });
  const repeat = await train(await createLabelledGraphs(), { method: 'repeat', ...options });
  const check = async (all) => {
    const target = all[0].from;
    const graphs = await createGraphs(all, { addresses: [target], hops: 2 });
    const rows = getTransactionRows(graphs);
    const targetRows = rows.filter(({ from, to }) => from === target || to === target);
    const byCount = targetRows.length / rows.length;
    const byAmount = sumAmounts(rows) > 0 ? sumAmounts(targetRows) / sumAmounts(rows) : byCount;
    expect([...(await computeCentralRatios(graphs))]).toEqual([byCount]);
    expect([...(await computeCentralRatios(graphs, { ratio: 'amount' }))]).toEqual([byAmount]);
    if (targetRows.length < 2) return;

    const slices = computeNaiveSlices(rows, 5);
    const early = new Set(slices.slice(0, 3).flat().map(getPairKey));
    const late = slices.slice(3).flat();
    const measures = [
      [density, slices.filter((slice) => slice.length > 0).length / 5, 0.5],
      [
        repeat,
        late.filter((row) => early.has(getPairKey(row))).length / Math.max(1, late.length),
        0.1,
      ],
    ];
    for (const [model, value, threshold] of measures) {
      const [{ status, reasons }] = await model.score(graphs);
      expect(status).toBe(value > threshold ? 'flagged' : 'not-flagged');
      expect(reasons[0]).toContain(` is ${Number(value.toPrecision(3))}, `);
    }
  };
  await fc.assert(
    fc.asyncProperty(
      arbitraryLedger.filter((rows) => rows.length > 0),
      check,
    ),
  );
});

test('the fast detector fits its threshold, or uses ratioThreshold', async () => {
  const graphs = await createLabelledGraphs();
  expect((await evaluate(graphs, { method: 'fast' })).f1.mean).toBe(1);
  // Every ordinary account has the ratio 1/3, which is not above itself.
  const evaluateAt = (ratioThreshold) => evaluate(graphs, { method: 'fast', ratioThreshold });
  expect((await evaluateAt(1 / 3)).precision.mean).toBe(1);
  expect((await evaluateAt(0.33)).precision.mean).toBe(0.5);
  expect((await evaluateAt(0.9)).recall.mean).toBe(0);
});

test('the central ratio rejects stars, and names the option hops', async () => {
  for (const options of [{ method: 'fast' }, { method: 'flow', prefilter: true }])
    await expect(train(await createLabelledGraphs(1), options)).rejects.toMatchObject({
      option: 'hops',
    });
  const star = createTempFile(
    toCsv(trainingRows.filter(({ from, to }) => [from, to].includes(createAddress(5)))),
  );
  const { status, stderr } = runCli(['score', star, '--prefilter', '--ratio-threshold', '0.5']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('--hops 2')]);
});

test.each(['handcrafted', 'i2bgnn'])(
  'the prefilter passes only accounts above its threshold to %s',
  async (method) => {
    const graphs = await createLabelledGraphs();
    const options = { method, epochs: 2 };
    const unfiltered = await (await train(graphs, options)).score(graphs);
    const path = join(createTempDirectory(), 'model');
    await (await train(graphs, { ...options, prefilter: true })).save(path);
    for (const [row, verdict] of (await (await loadDetector(path)).score(graphs)).entries()) {
      const isSuspect = graphs.graphs[row].label === 1;
      expect(verdict.score).toBeCloseTo(isSuspect ? unfiltered[row].score : 0, 5);
      expect(verdict.reasons[0].startsWith('the model was not run')).toBe(!isSuspect);
    }
    const detector = await loadDetector(path, { prefilter: false });
    expect(await detector.score(graphs)).toEqual(
      unfiltered.map((verdict) => Object.assign(verdict, { model: detector.id })),
    );
    const { precision } = await evaluate(graphs, { ...options, prefilter: true, repeats: 1 });
    expect([0, 1]).toContain(precision.mean);
  },
);

test('the bundled model accepts a prefilter only with a ratio threshold', () => {
  const accounts = ['--address', `${createAddress(2)},${createAddress(3)}`, '--hops', '2'];
  const score = (...flags) =>
    runCli(['score', createTempFile(toCsv(trainingRows)), ...accounts, ...flags]);
  expect(score('--prefilter').stderr).toContain('--ratio-threshold');
  expect(score('--ratio-threshold', '0.5').stderr).toContain('needs --prefilter');
  const [filteredLine, passedLine] = score('--prefilter', '--ratio-threshold', '50%')
    .stdout.split('\n')
    .slice(1);
  expect(filteredLine).toMatch(/not-flagged,"the model was not run: .* 0.333, not above 0.5/);
  expect(passedLine.split(',')[1]).toBe(parseCsv(score().stdout)[1].score);
});
