// The perturbations are not exported, so some of these tests import the source.

import * as fc from 'fast-check';
import { createGraphs, measureRobustness } from 'tsgn';
import { expect, test, vi } from 'vitest';
import {
  drawDilution,
  drawLinkTransactions,
  extendGraphs,
  summarizeGraph,
} from '../src/evaluation/robustness/perturb.ts';
import { createGraphs as createGraphsFromSource } from '../src/extract/create-graphs.ts';
import { createMethod } from '../src/methods/registry.ts';
import { createRandom } from '../src/util/random.ts';
import { createTempFile, runCli, toCsv } from './support/files.ts';
import { arbitraryLedger, createArray, createSkewedLedger } from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';
import { buildDenseGraph, createDenseNetwork } from './support/sliced-networks.ts';
import { computeNaiveSlices, createTwoHopSet } from './support/slices.ts';

vi.mock('../src/runtime/addon', async () => {
  const { root } = await import('./support/files.ts');
  return { packageRoot: root, addon: (await import('node-gyp-build')).default(root) };
});

const { rows: trainingRows, labels } = createTwoHopSet();
const smallOptions = { width: 6, slices: 3, batchSize: 16, epochs: 8, device: 'cpu' };
const toKeys = (rows) => rows.map((row) => JSON.stringify(row));

test('dilution ends just below the ratio, avoids the target, and uses half of the slices', async () => {
  const check = async (all, ratio, seed) => {
    const target = all[0].from;
    const graphs = await createGraphsFromSource(all, { addresses: [target], hops: 2 });
    const summary = summarizeGraph(graphs, 0);
    const added = drawDilution(summary, ratio, 10, createRandom(seed));
    const [before, after] = [graphs, await extendGraphs(graphs, [added], {})].map((set) =>
      getTransactionRows(set),
    );
    const originalKeys = new Set(toKeys(before));
    const isNew = (row) => !originalKeys.has(JSON.stringify(row));
    expect(after.filter((row) => !isNew(row))).toEqual(before);
    expect(after).toEqual(getTransactionRows(await createGraphsFromSource(after)));
    const targetCount = summary.targetTransactionCount;
    expect(summary.addressCount < 3 || targetCount / after.length < ratio).toBe(true);
    expect(added.length === 0 || targetCount / (after.length - 1) >= ratio).toBe(true);
    expect(computeNaiveSlices(after, 10).filter((rows) => rows.some(isNew)).length).toBeLessThan(6);
    for (const { from, to, amount, timestamp } of after.filter(isNew)) {
      expect(new Set([from, to, target]).size).toBe(3);
      expect(amount).toBeLessThanOrEqual(summary.maxAmount);
      expect(timestamp).toBeGreaterThanOrEqual(summary.firstTimestamp);
      expect(timestamp).toBeLessThanOrEqual(summary.lastTimestamp);
    }
  };
  const nonEmptyLedger = arbitraryLedger.filter((rows) => rows.length > 0 && rows[0].amount > 0);
  await fc.assert(fc.asyncProperty(nonEmptyLedger, fc.constantFrom(0.2, 0.6, 1), fc.nat(), check));
});

/** Estimates the gradient of the log-odds for each absent link, by finite differences. */
function estimateLinkGradients(network, graph) {
  const base = network(graph).logOdds;
  const gradients = new Map();
  for (const [slice, { adjacency, isLinked, isMember }] of graph.slices.entries()) {
    const members = [...isMember.keys()].filter((node) => isMember[node]);
    for (const [from, to] of members.flatMap((a) => members.map((b) => [a, b]))) {
      if (isLinked[from][to]) continue;
      adjacency[from][to] = 1e-7;
      gradients.set([slice, from, to].join(), (network(graph).logOdds - base) / 1e-7);
      adjacency[from][to] = 0;
    }
  }
  return gradients;
}

test.each(['tegdetector', 'i2bgnn', 'mcgc'])(
  '%s ranks links as finite differences do',
  async (name) => {
    const method = createMethod({ ...smallOptions, method: name });
    const training = await createGraphsFromSource(trainingRows, { labels, hops: 2 });
    const classes = Uint8Array.from(training.graphs, ({ label }) => label);
    const { arrays, rankLinks, sliceCount } = await method.fit(
      (await method.describe(training, {})).items,
      classes,
      0,
      {},
    );
    const network = createDenseNetwork(method.settings, (key) => [...arrays[`teg/${key}`]]);

    const rows = createSkewedLedger(30, 10);
    const addresses = [...new Set(rows.map(({ from }) => from))].slice(0, 2);
    const graphs = await createGraphsFromSource(rows, { addresses, hops: 2 });
    const { items } = await method.describe(graphs, {});
    const gradients = estimateLinkGradients(
      network,
      buildDenseGraph(getTransactionRows(graphs, 1), graphs.targetOf(1), method.settings),
    );
    const cases = [
      ['absolute', 0, Math.abs],
      ['absolute', 1, Math.abs],
      ['positive', 0, (gradient) => gradient],
      ['positive', 1, (gradient) => -gradient],
    ];
    for (const [ranking, label, getLossIncrease] of cases) {
      const [, links] = await rankLinks(items, Uint8Array.of(0, label), { count: 8, ranking }, {});
      const keys = createArray(links.length / 3, (i) => links.subarray(3 * i, 3 * i + 3).join());
      const best = [...gradients.values()]
        .map(getLossIncrease)
        .filter((increase) => increase > 0)
        .toSorted((a, b) => b - a);
      expect(new Set(keys).size).toBe(Math.min(8, best.length));
      for (const [rank, key] of keys.entries())
        expect(getLossIncrease(gradients.get(key)) / best[rank]).toBeCloseTo(1, 2);

      const added = drawLinkTransactions(
        summarizeGraph(graphs, 1),
        links,
        8,
        sliceCount,
        createRandom(1),
      );
      const extended = await extendGraphs(graphs.select([1]), [added], {});
      const { slices } = buildDenseGraph(
        getTransactionRows(extended),
        graphs.targetOf(1),
        method.settings,
      );
      for (const [slice, from, to] of keys.map((key) => key.split(',')))
        expect(slices[slice].isLinked[from][to]).toBe(true);
    }
  },
);

test('dilution defeats the fast detector, but not a method that reads only the target', async () => {
  const graphs = await createGraphs(trainingRows, { labels, hops: 2 });
  const fast = await measureRobustness(graphs, { method: 'fast', ratios: [0.2, 0.8] });
  const [{ points }] = fast.curves;
  expect(fast.clean.accuracy.mean).toBe(1);
  expect(points.map(({ budget }) => budget)).toEqual([0.8, 0.2]);
  // All graphs change, so both classes do.
  expect(points[1]).toMatchObject({ changedShare: 1, accuracy: { mean: 0.5 } });
  const flow = await measureRobustness(graphs, { method: 'flow', trees: 20, repeats: 1 });
  expect(flow.curves[0].points.at(-1).accuracy).toEqual(flow.clean.accuracy);
  await expect(
    measureRobustness(graphs, { method: 'flow', perturbation: 'gradient' }),
  ).rejects.toThrow('flow has no gradient');
});

test('a network gets both perturbations, on any thread count, with trainPerturbed', async () => {
  const graphs = await createGraphs(trainingRows, { labels, hops: 2 });
  const options = {
    ...smallOptions,
    method: 'mcgc',
    repeats: 2,
    rates: [0.1, 0.5],
    trainPerturbed: true,
  };
  const result = await measureRobustness(graphs, options);
  expect(result).toEqual(JSON.parse(JSON.stringify(result)));
  expect(await measureRobustness(graphs, { ...options, threads: 1 })).toEqual(result);
  // The largest graph has 31 addresses.
  expect(result.curves[1].points.map(({ addedPerGraph }) => addedPerGraph)).toEqual([3, 15]);
  const surrogateOptions = {
    ...options,
    method: 'u2gnn',
    repeats: 1,
    epochs: 1,
    trainPerturbed: false,
  };
  expect((await measureRobustness(graphs, surrogateOptions)).curves[1].gradientOf).toBe('i2bgnn');
});

test('the CLI prints the accuracy for each budget', () => {
  const labelFile = createTempFile(
    `address,label\n${labels.map((row) => `${row.address},${row.label}\n`).join('')}`,
  );
  const flags = ['--labels', labelFile, '--hops', '2', '--method', 'fast', '--ratios', '20%'];
  const { stdout } = runCli(['robustness', createTempFile(toCsv(trainingRows)), ...flags]);
  expect(stdout).toMatch(/none +1\.0000.*\nratio +0\.2 +100% +[\d.]+ +0\.5000/);
});
