import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  compareModels,
  createGraphs,
  evaluate,
  loadDetector,
  readGraphs,
  train,
  writeEvaluationReport,
  writeScores,
  writeVerdicts,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import { estimatePairedDifference, estimateProportion } from '../src/estimators/intervals.ts';
import { computeMetrics, computeRankedMetrics, rankScores } from '../src/estimators/metrics.ts';
import { createTempDirectory, readText, root, runCli } from './support/files.ts';
import { createCollectorHistory, createMinerHistory } from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

const [ledger, labelFile] = ['ledger.csv', 'labels.csv'].map((name) =>
  join(root, 'examples', name),
);
const oldModelPath = join(root, 'test', 'fixtures', 'flow-v1.model');

// Accounts 1 to 12 are phishing, and 13 to 24 ordinary. 1, 2, 3 and 13 have one transaction.
const unscoredIds = [1, 2, 3, 13];
const rows = createArray(24, (index) => index + 1).flatMap((id) => {
  if (unscoredIds.includes(id)) return [createTransfer(500 + id, id, id)];
  return id <= 12 ? createCollectorHistory(id) : createMinerHistory(id);
});
const labels = createArray(24, (index) => ({
  address: createAddress(index + 1),
  label: Number(index < 12),
}));
const graphs = await createGraphs(rows, { labels });
const bundled = await loadDetector();

describe('confidence intervals', () => {
  const z = 1.959963984540054;

  test('of a proportion end where the score statistic is the normal quantile', async () => {
    const counts = fc.tuple(fc.integer({ min: 1, max: 500 }), fc.integer({ min: 1, max: 500 }));
    await fc.assert(
      fc.property(counts, ([count, otherCount]) => {
        const total = count + otherCount;
        const { value, low, high } = estimateProportion(count, total);
        const getStatistic = (p: number) => (value - p) / Math.sqrt((p * (1 - p)) / total);
        expect([getStatistic(low), getStatistic(high)]).toEqual([
          expect.closeTo(z, 6),
          expect.closeTo(-z, 6),
        ]);
      }),
    );
    expect(estimateProportion(0, 100)).toEqual({
      value: 0,
      low: 0,
      high: expect.closeTo(0.037, 3),
    });
  });

  test('of a paired difference agree with a numerical maximum of the likelihood', async () => {
    const counts = fc.tuple(fc.nat(30), fc.nat(30), fc.integer({ min: 1, max: 60 }));
    await fc.assert(
      fc.property(counts, ([gains, losses, ties]) => {
        const total = gains + losses + ties;
        const getStatistic = (difference: number) => {
          const getLikelihood = (q: number) =>
            gains * Math.log(q + difference) +
            losses * Math.log(q) +
            ties * Math.log(1 - 2 * q - difference);
          let [low, high] = [Math.max(0, -difference), (1 - difference) / 2];
          for (let step = 0; step < 60; step++) {
            const [a, b] = [(2 * low + high) / 3, (low + 2 * high) / 3];
            if (getLikelihood(a) < getLikelihood(b)) low = a;
            else high = b;
          }
          const variance = total * (2 * low + difference * (1 - difference));
          return (gains - losses - total * difference) / Math.sqrt(variance);
        };
        const { low, high } = estimatePairedDifference(gains, losses, total);
        expect([getStatistic(low), getStatistic(high)]).toEqual([
          expect.closeTo(z, 3),
          expect.closeTo(-z, 3),
        ]);
      }),
    );
  });

  test('resample by multiplicities, which equals repeating the rows', async () => {
    const entries = fc.array(fc.tuple(fc.nat(5), fc.nat(1), fc.nat(3)), { maxLength: 30 });
    await fc.assert(
      fc.property(entries, (extra) => {
        const all = [[2, 0, 1], [3, 1, 1], ...extra];
        const repeated = all.flatMap((entry) => createArray(entry[2], () => entry));
        const split = (list): [number[], number[]] => [
          list.map(([score]) => score / 5),
          list.map(([, label]) => label),
        ];
        const point = { falseAlarmRate: 0.3, prevalence: 0.1 };
        const multiplicities = Uint32Array.from(all, (entry) => entry[2]);
        expect(computeRankedMetrics(rankScores(...split(all)), point, multiplicities)).toEqual(
          computeMetrics(...split(repeated), point),
        );
      }),
    );
  });
});

describe('compareModels', () => {
  test("counts each model's own verdicts, with an unscored phishing account as a miss", async () => {
    const forest = await train(graphs, { method: 'handcrafted', trees: 5 });
    const models = ['bundled', forest, oldModelPath];
    const comparison = await compareModels(graphs, { models });
    expect(comparison).toMatchObject({ graphs: 24, phishing: 12 });
    const detectors = [bundled, forest, await loadDetector(oldModelPath)];
    for (const [index, result] of comparison.models.entries()) {
      const verdicts = await detectors[index].score(graphs);
      const countFlags = (list) => list.filter(({ status }) => status === 'flagged').length;
      const { rocAuc } = computeMetrics(
        verdicts.map(({ score }) => score ?? 0),
        labels.map(({ label }) => label),
        { falseAlarmRate: 0.01, prevalence: 0.01 },
      );
      expect(result, `model ${index}`).toMatchObject({
        model: detectors[index].id,
        unscored: { phishing: 3, ordinary: 1 },
        recall: estimateProportion(countFlags(verdicts.slice(0, 12)), 12),
        falseAlarmRate: estimateProportion(countFlags(verdicts.slice(12)), 12),
        rocAuc: { value: expect.closeTo(rocAuc, 12) },
      });
      expect(result.rocAuc.low, `model ${index}`).toBeLessThan(rocAuc);
      expect(result.rocAuc.high, `model ${index}`).toBeGreaterThan(rocAuc);
    }
    const [first, second] = comparison.models;
    expect([first.name, second.name, first.difference]).toEqual(['bundled', forest.id, null]);
    expect(second.difference.recall.value).toBeCloseTo(second.recall.value - first.recall.value);
    expect(await compareModels(graphs, { models })).toEqual(comparison);
  });

  test('pairs the resamples, so a model does not differ from itself', async () => {
    const { models } = await compareModels(graphs, { models: [bundled, bundled] });
    expect(models[1].difference.rocAuc).toEqual({ value: 0, low: 0, high: 0 });
  });

  test('accepts one class, and rejects no labels or no models', async () => {
    using phishing = await createGraphs(rows, { labels: labels.slice(0, 12) });
    expect((await compareModels(phishing, { models: [bundled] })).models).toMatchObject([
      { unscored: { phishing: 3 }, falseAlarmRate: null, rocAuc: null },
    ]);
    using unlabelled = await createGraphs(rows, { addresses: [createAddress(4)] });
    await expect(compareModels(unlabelled, { models: [bundled] })).rejects.toMatchObject({
      option: 'labels',
    });
    for (const models of [undefined, [], [5], 'bundled'])
      await expect(compareModels(graphs, { models })).rejects.toMatchObject({ option: 'models' });
  });

  test("is evaluate --model, which extracts each model's own form", async () => {
    const path = join(createTempDirectory(), 'net.model');
    using nets = await readGraphs(ledger, { labels: labelFile, form: 'net' });
    const detector = await train(nets, { method: 'handcrafted', trees: 5 });
    await detector.save(path);
    const args = ['evaluate', ledger, '--labels', labelFile, '--model', 'bundled', '--model', path];
    const { models } = JSON.parse(runCli([...args, '--json']).stdout);
    const [expected] = (await compareModels(nets, { models: [path] })).models;
    expect({ ...models[1], difference: null }).toEqual(expected);
    expect(runCli([...args, '--folds', '3'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--folds cannot be combined with --model'),
    });
  });
});

describe('unscored accounts in evaluate', () => {
  test.each(['csv', 'json', 'jsonl', 'parquet', 'arrow'])(
    'are accepted in verdicts as %s',
    async (format) => {
      const verdicts = await bundled.score(graphs, { evidence: true });
      const out = join(createTempDirectory(), `verdicts.${format}`);
      await writeVerdicts([verdicts], { out });
      const evaluation = await evaluate(graphs, { scores: out, folds: 2 });
      expect(evaluation.unscored).toEqual({ phishing: 3, ordinary: 1 });
      expect(evaluation.recall.mean).toBeLessThanOrEqual(9 / 12);
      expect(await evaluate(graphs, { scores: verdicts, folds: 2 })).toEqual(evaluation);
    },
  );

  test('are counted in the report, left out of its calibration, and kept by writeScores', async () => {
    const runs = [];
    const options = { folds: 2, trees: 5, onRun: (run) => runs.push(run) };
    const evaluation = await evaluate(graphs, options);
    const directory = createTempDirectory();
    await writeEvaluationReport({ evaluation, runs }, { out: join(directory, 'report.html') });
    const page = readText(directory, 'report.html');
    expect(page).toContain('pool 20 test scores');
    expect(page).toContain('4 test graphs, 3 of them phishing');
    expect(page).toContain('"row":"phishing","column":"unscored","count":3');

    const scores = join(directory, 'scores.csv');
    await writeScores(runs, { out: scores });
    const splits = runs.map(({ train: trainAddresses, test: accounts }) => ({
      train: trainAddresses,
      test: accounts.map(({ address }) => address),
    }));
    expect(await evaluate(graphs, { scores, splits })).toMatchObject({
      unscored: evaluation.unscored,
      runs: evaluation.runs,
    });
  });
});
