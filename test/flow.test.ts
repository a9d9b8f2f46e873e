import * as fc from 'fast-check';
import { computeFlowFeatures, createGraphs, fitBoostedTrees, flowFeatureNames } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../src/util/random.ts';
import { createTempFile, parseCsv, runCli, toCsv } from './support/files.ts';
import { computeReferenceFlowFeatures } from './support/flow-oracle.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

const account = createAddress(0);
const computeAccountFeatures = async (transactions, options = {}) =>
  (
    await computeFlowFeatures(
      await createGraphs(transactions, { addresses: [account], ...options }),
    )
  ).row(0);
const stretchTime = (rows) => rows.map((row) => ({ ...row, timestamp: 900 * row.timestamp }));

async function expectOracle(transactions) {
  const actual = await computeAccountFeatures(transactions);
  for (const [name, value] of Object.entries(computeReferenceFlowFeatures(transactions, account))) {
    const error = Math.abs(actual[name] - value) / Math.max(1, Math.abs(value));
    expect([name, error < 1e-9]).toEqual([name, true]);
  }
  expect(
    flowFeatureNames.filter((name) => !(actual[name] >= -1 && actual[name] < Infinity)),
  ).toEqual([]);
}

describe('flow features', () => {
  test('match their definitions', async () => {
    await fc.assert(fc.asyncProperty(arbitraryLedger.map(stretchTime), expectOracle));
    await expectOracle(createSkewedLedger(3000, 100));
  });

  test('stay finite at the limits of amounts and times', async () => {
    const rows = [
      createTransfer(1, 0, -1e10, 1e78),
      createTransfer(2, 0, 0, 0.0011),
      createTransfer(0, 3, 1e300, 1e78),
    ];
    const actual = await computeAccountFeatures(rows);
    expect(flowFeatureNames.filter((name) => !Number.isFinite(actual[name]))).toEqual([]);
  });

  test('are invariant to a time shift, dust, self-transfers and unrelated transfers', async () => {
    const noise = [
      createTransfer(7, 0, 3, 0),
      createTransfer(99, 0, 1e7, 0.001),
      createTransfer(0, 0, 5, 8),
      createTransfer(1, 2, 4, 3),
    ];
    await fc.assert(
      fc.asyncProperty(arbitraryLedger.map(stretchTime), fc.nat(2e9), async (rows, shift) => {
        const shifted = [...rows, ...noise].map((row) => ({
          ...row,
          timestamp: row.timestamp + shift,
        }));
        expect(await computeAccountFeatures(shifted.toReversed(), { form: 'net' })).toEqual(
          await computeAccountFeatures(rows),
        );
      }),
    );
  });

  test('have the expected values for a sweep', async () => {
    const rows = [
      createTransfer(1, 0, 0, 1),
      createTransfer(2, 0, 100, 3),
      createTransfer(0, 9, 400, 3.99),
      createTransfer(0, 9, 500, 2),
    ];
    expect(await computeAccountFeatures(rows)).toMatchObject({
      sweepCount: 1,
      sweepPeakBalance: 4,
      sweepUnfundedShare: expect.closeTo(1.99 / 5.99, 12),
      holdingMedianStay: 300,
      tsgnMeanSenders: 2,
      tsgnMatchedShare: 1,
      firstCollected: 2,
    });
  });

  test('have unique names, and the same values through the CLI', async () => {
    expect(new Set(flowFeatureNames).size).toBe(flowFeatureNames.length);
    const rows = createSkewedLedger(200, 10);
    const args = ['features', createTempFile(toCsv(rows)), '--method', 'flow'];
    const [{ graph, ...cells }] = parseCsv(runCli([...args, '--address', account]).stdout);
    const numbers = Object.entries(cells).map(([name, cell]) => [name, Number(cell)]);
    expect({ graph, ...Object.fromEntries(numbers) }).toEqual(await computeAccountFeatures(rows));
    expect(runCli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining('--address') });
  });
});

describe('boosted trees', () => {
  const width = 5;
  function createExamples(rowCount, seed) {
    const random = createRandom(seed);
    const points = createArray(rowCount, () => createArray(width, () => 2 * random() - 1));
    const probabilities = points.map(([a, b, c]) => 1 / (1 + Math.exp(-2 * a - 4 * b * c)));
    const labels = probabilities.map((probability) => Number(random() < probability));
    return {
      points,
      probabilities,
      labels,
      rows: { values: Float64Array.from(points.flat()), width },
    };
  }
  const unseen = createExamples(500, 2);

  test.each([1, 0.25])('estimate the true probabilities with rowShare %d', async (rowShare) => {
    const { rows, labels } = createExamples(30_000, 1);
    const options = { trees: 80, learningRate: 0.15, leaves: 12, featureShare: 1, rowShare };
    const scores = await (await fitBoostedTrees(rows, labels, { ...options, threads: 3 })).predict(
      unseen.rows,
    );
    const errors = scores.map((score, row) => Math.abs(score - unseen.probabilities[row]));
    expect(errors.reduce((a, b) => a + b) / errors.length).toBeLessThan(0.05);
    const singleThreaded = await fitBoostedTrees(rows, labels, { ...options, threads: 1 });
    expect(await singleThreaded.predict(unseen.rows)).toEqual(scores);
  });

  test('apply the row weights', async () => {
    const rows = { values: new Float64Array(200), width: 1 };
    const labels = createArray(200, (row) => row % 2);
    const weights = Float64Array.from(labels, (label) => 1 + 2 * label);
    const trees = await fitBoostedTrees(rows, labels, { weights, trees: 20, rowShare: 1 });
    expect((await trees.predict(rows))[0]).toBeCloseTo(0.75, 3);
  });

  test("have attributions that match Shapley's formula over all subsets", async () => {
    const { rows, labels } = createExamples(2000, 3);
    const options = {
      trees: 4,
      learningRate: 0.5,
      leaves: 100,
      featureShare: 1,
      minLeafWeight: 0,
    };
    const trees = await fitBoostedTrees(rows, labels, options);
    const { roots, left, feature, value, cover } = trees.arrays;
    const computeExpectation = (point, subset, node) => {
      if (left[node] === 0) return value[node];
      const visitChild = (childIndex) => computeExpectation(point, subset, left[node] + childIndex);
      if ((subset >> feature[node]) & 1)
        return visitChild(Number(point[feature[node]] > value[node]));
      return (
        (cover[left[node]] * visitChild(0) + cover[left[node] + 1] * visitChild(1)) / cover[node]
      );
    };
    const factorial = (n) => (n < 2 ? 1 : n * factorial(n - 1));
    const { values } = await trees.attribute(unseen.rows);
    for (const [row, point] of unseen.points.slice(0, 70).entries()) {
      const subsetValues = createArray(2 ** width, (subset) =>
        roots.reduce((total, root) => total + computeExpectation(point, subset, root), 0),
      );
      for (let column = 0; column < width; column++) {
        const gains = subsetValues.map((without, subset) => {
          const size = subset.toString(2).replaceAll('0', '').length;
          const gain = subsetValues[subset | (1 << column)] - without;
          return (gain * factorial(size) * factorial(width - size - 1)) / factorial(width);
        });
        expect(values[row * width + column]).toBeCloseTo(
          gains.reduce((a, b) => a + b),
          5,
        );
      }
    }
  });

  test('reject an invalid depth and negative weights', async () => {
    const { rows, labels } = unseen;
    await expect(fitBoostedTrees(rows, labels, { depth: 9 })).rejects.toThrow('depth must be');
    const weights = new Float64Array(labels.length).fill(-1);
    await expect(fitBoostedTrees(rows, labels, { weights })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('weight'),
    });
  });
});
