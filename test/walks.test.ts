import { join } from 'node:path';
import * as fc from 'fast-check';
import { createGraphs, embed, evaluate, randomWalks, readGraphs, streamGraphs, train } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, parseCsv, runCli, toCsv } from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

const sum = (values) => values.reduce((a, b) => a + b, 0);

async function generateWalks(transactions, options) {
  const { addresses, steps, walkLength } = await randomWalks(
    await createGraphs(transactions),
    options,
  );
  return createArray(steps.length / walkLength, (walk) =>
    [...steps.subarray(walk * walkLength, (walk + 1) * walkLength)]
      .filter((step) => step >= 0)
      .map((step) => addresses[step]),
  );
}

function mergeEdges(transactions, getKey) {
  const edges = new Map();
  for (const row of transactions.filter(({ from, to }) => from !== to)) {
    const { amount = 0, timestamp = 0 } = edges.get(getKey(row)) ?? {};
    edges.set(getKey(row), {
      ...row,
      amount: amount + row.amount,
      timestamp: Math.max(timestamp, row.timestamp),
    });
  }
  return [...edges.values()];
}

/** For each method, a function that lists the weighted steps from an address after edge `last`. */
const transitionModels = {
  node2vec(transactions, { p = 1, q = 1 }) {
    const both = transactions.flatMap((row) => [row, { ...row, from: row.to, to: row.from }]);
    const edges = mergeEdges(both, ({ from, to }) => from + to);
    const isNeighbor = (a, b) => edges.some(({ from, to }) => from === a && to === b);
    const getWeight = (to, last) =>
      !last ? 1 : to === last.from ? 1 / p : isNeighbor(last.from, to) ? 1 : 1 / q;
    return (current, last) =>
      edges.filter(({ from }) => from === current).map((edge) => [edge, getWeight(edge.to, last)]);
  },
  trans2vec(transactions, { alpha = 0.5 }) {
    const timestamps = [...new Set(transactions.map(({ timestamp }) => timestamp))];
    const getRank = (edge) => timestamps.filter((time) => time <= edge.timestamp).length;
    const edges = mergeEdges(transactions, ({ from, to }) => from + to);
    return (current) => {
      const outEdges = edges.filter(({ from }) => from === current);
      const [amounts, ranks] = [
        sum(outEdges.map(({ amount }) => amount)) || 1,
        sum(outEdges.map(getRank)),
      ];
      return outEdges.map((edge) => [
        edge,
        (edge.amount / amounts) ** alpha * (getRank(edge) / ranks) ** (1 - alpha),
      ]);
    };
  },
  tedge(transactions, { bias = 'none', alpha = 0.5 }) {
    const edges = mergeEdges(transactions, ({ from, to, timestamp }) => from + to + timestamp);
    return (current, last) => {
      const candidates = edges.filter(
        ({ from, timestamp }) => from === current && timestamp >= (last?.timestamp ?? 0),
      );
      const countCandidates = (predicate) =>
        candidates.filter(({ timestamp }) => predicate(timestamp)).length;
      const getRank = ({ timestamp }) =>
        countCandidates((other) => other > timestamp) +
        (countCandidates((other) => other === timestamp) + 1) / 2;
      const getWeights = (edge) => ({
        none: 1,
        time: getRank(edge),
        amount: edge.amount,
        both: getRank(edge) ** alpha * edge.amount ** (1 - alpha),
      });
      return candidates.map((edge) => [edge, last ? getWeights(edge)[bias] : 1]);
    };
  },
};
transitionModels.deepwalk = (transactions) => transitionModels.node2vec(transactions, {});

/** Computes the probability of each complete walk, given its start. */
function computeWalkProbabilities(listSteps, starts, length) {
  const probabilities = new Map();
  const extend = (walk, last, probability) => {
    const steps = walk.length < length ? listSteps(walk.at(-1), last) : [];
    if (steps.length === 0)
      probabilities.set(walk.join(), (probabilities.get(walk.join()) ?? 0) + probability);
    const all = sum(steps.map(([, weight]) => weight));
    for (const [edge, weight] of steps) {
      const stepProbability = all > 0 ? weight / all : 1 / steps.length;
      if (stepProbability > 0) extend([...walk, edge.to], edge, probability * stepProbability);
    }
  };
  for (const start of starts) extend([start], undefined, 1);
  return probabilities;
}

const smallDenseLedger = fc.array(
  fc
    .tuple(fc.nat(4), fc.nat(4), fc.nat(4), fc.constantFrom(0, 0.5, 1, 7))
    .map((row) => createTransfer(...row)),
  { minLength: 4, maxLength: 14, size: 'max' },
);

test.each([
  { method: 'deepwalk' },
  { method: 'node2vec', p: 0.25, q: 4 },
  { method: 'node2vec', p: 3, q: 0.2 },
  { method: 'trans2vec' },
  { method: 'trans2vec', alpha: 0.2 },
  ...['none', 'time', 'amount'].map((bias) => ({ method: 'tedge', bias })),
  { method: 'tedge', bias: 'both', alpha: 0.3 },
])('walk frequencies match their transition probabilities: %o', async (options) => {
  const walks = 3000;
  await fc.assert(
    fc.asyncProperty(smallDenseLedger, async (transactions) => {
      const counts = new Map();
      for (const walk of await generateWalks(transactions, { ...options, walks, walkLength: 3 }))
        counts.set(walk.join(), (counts.get(walk.join()) ?? 0) + 1);
      const starts = new Set(transactions.flatMap(({ from, to }) => [from, to]));
      const probabilities = computeWalkProbabilities(
        transitionModels[options.method](transactions, options),
        starts,
        3,
      );
      expect([...counts.keys()].filter((walk) => !probabilities.has(walk))).toEqual([]);
      const isOutlier = ([walk, probability]) =>
        Math.abs((counts.get(walk) ?? 0) - walks * probability) >
        5 * Math.sqrt(walks * probability * Math.abs(1 - probability)) + 3;
      expect([...probabilities].filter(isOutlier)).toEqual([]);
    }),
    { numRuns: 8 },
  );
});

test('T-EDGE walks never go back in time', async () => {
  await fc.assert(
    fc.asyncProperty(
      arbitraryLedger,
      fc.constantFrom('none', 'time', 'amount', 'both'),
      async (transactions, bias) => {
        for (const walk of await generateWalks(transactions, { method: 'tedge', bias, walks: 3 })) {
          // Follows the earliest transactions that are consistent with the walk.
          let now = 0;
          for (const [index, to] of walk.slice(1).entries()) {
            const usable = transactions.filter(
              (row) => row.from === walk[index] && row.to === to && row.timestamp >= now,
            );
            now = Math.min(...usable.map(({ timestamp }) => timestamp));
          }
          expect(now).toBeLessThan(Infinity);
        }
      },
    ),
  );
});

/** Two disconnected communities whose accounts have the same local structure. */
const communities = [0, 1].flatMap((community) =>
  createArray(1500, (i) =>
    createTransfer(
      2 * (i % 150) + community,
      2 * (((i * i * 7 + i * 13) % 1009) % 150) + community,
      i,
      1 + (i % 5),
    ),
  ),
);
const labels = createArray(80, (id) => ({ address: createAddress(id), label: id % 2 }));

describe.each(['deepwalk', 'node2vec', 'trans2vec', 'tedge'])('%s', (method) => {
  const options = { method, dimensions: 16, walks: 10, walkLength: 10, epochs: 3 };

  test('separates two communities', async () => {
    const result = await evaluate(await createGraphs(communities, { labels }), {
      ...options,
      ledger: await createGraphs(communities),
      folds: 4,
      components: 2,
    });
    expect(result.f1.mean).toBeGreaterThan(0.95);
  });

  test('is deterministic for a seed, with any thread count and row order', async () => {
    const rows = createSkewedLedger(3000, 900);
    const run = async (transactions, overrides) =>
      embed(await createGraphs(transactions), { ...options, walks: 2, epochs: 1, ...overrides });
    const first = await run(rows, { threads: 1 });
    expect(first.graphs).toEqual(
      [...new Set(rows.flatMap(({ from, to }) => [from, to]))].toSorted(),
    );
    expect(await run(rows.toReversed(), { threads: 4 })).toEqual(first);
    expect((await run(rows, { seed: 1 })).values).not.toEqual(first.values);
  });
});

describe('the network', () => {
  const options = { method: 'trans2vec', dimensions: 4, walks: 3, epochs: 1 };

  test('of a stream is its full ledger, also from standard input', async () => {
    const directory = createTempDirectory({ 'ledger.csv': toCsv(communities) });
    const path = join(directory, 'ledger.csv');
    const all = await embed(await readGraphs(path), options);
    const expected = [...all.values.subarray(4 * 7, 4 * 8), 0, 0, 0, 0];
    const addresses = [createAddress(7), createAddress(9999)];
    expect([...(await embed(streamGraphs(path, { addresses }), options)).values]).toEqual(expected);
    const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const { stdout } = runCli(['embed', '-', '--address', addresses.join(), ...flags], {
      input: toCsv(communities),
    });
    expect(parseCsv(stdout).flatMap((row) => Object.values(row).slice(1).map(Number))).toEqual(
      expected,
    );
  });

  test('of overlapping graphs counts each transaction once, and keeps duplicate rows', async () => {
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, async (rows) => {
        const transactions = [...rows, ...rows.slice(0, 3)];
        const walk = async (selection) =>
          randomWalks(await createGraphs(transactions, selection), { method: 'trans2vec' });
        expect(await walk({ allAccounts: true, form: 'net' })).toEqual(await walk({}));
      }),
      { numRuns: 30 },
    );
  });

  test("cannot be saved, and rejects another method's options", async () => {
    const graphs = await createGraphs(communities, { labels });
    await expect(train(graphs, options)).rejects.toThrow('no model for other accounts');
    await expect(evaluate(graphs, { ...options, test: graphs })).rejects.toThrow('another network');
    for (const [option, received] of Object.entries({ p: 2, variant: 'tsgn' })) {
      await expect(embed(graphs, { ...options, [option]: received })).rejects.toMatchObject({
        option,
        received,
      });
    }
  });
});
