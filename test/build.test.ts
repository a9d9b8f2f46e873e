import * as fc from 'fast-check';
import { buildTsgn, createGraphs, fromGraphology, toGraphology, variants } from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  arbitraryLedger,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';
import { buildNaiveGraph, getTransactionRows, sortRows } from './support/oracle.ts';

const toNodeKey = ({ from, to, amount, timestamp }) =>
  `${from} ${to} ${timestamp} ${amount.toPrecision(12)}`;

/** Keys each edge by the contents of its endpoints, so that node numberings need not match. */
function describeEdges(keys, edges, directed) {
  return edges
    .map(([a, b, weight]) => ({
      endpoints: (directed ? [keys[a], keys[b]] : [keys[a], keys[b]].toSorted()).join(),
      weight,
    }))
    .toSorted((a, b) => Number(a.endpoints > b.endpoints) - Number(a.endpoints < b.endpoints));
}

async function expectOracleMatch(transactions, variant, gap = {}) {
  const built = (await buildTsgn(await createGraphs(transactions), { variant, ...gap })).graph(0);
  const expected = buildNaiveGraph(transactions, variant, gap);
  const { addresses, from, to, amount, timestamp } = built;
  const keys =
    variant === 'tn'
      ? addresses
      : createArray(built.nodeCount, (i) =>
          toNodeKey({
            from: addresses[from[i]],
            to: addresses[to[i]],
            amount: amount[i],
            timestamp: timestamp[i],
          }),
        );
  const expectedKeys = variant === 'tn' ? expected.nodes : expected.nodes.map(toNodeKey);
  expect(keys.toSorted()).toEqual(expectedKeys.toSorted());

  const edges = createArray(built.edgeCount, (i) => [
    built.source[i],
    built.target[i],
    built.weight[i],
  ]);
  expect(new Set(edges.map(([a, b]) => `${a} ${b}`)).size).toBe(edges.length);
  const [actualEdges, expectedEdges] = [
    describeEdges(keys, edges, built.directed),
    describeEdges(expectedKeys, expected.edges, expected.directed),
  ];
  expect(actualEdges.map(({ endpoints }) => endpoints)).toEqual(
    expectedEdges.map(({ endpoints }) => endpoints),
  );
  expect(
    actualEdges.filter(
      ({ weight }, i) =>
        !(Math.abs(weight - expectedEdges[i].weight) <= 3e-7 * Math.max(1, Math.abs(weight))),
    ),
  ).toEqual([]);
}

describe.each(variants)('%s', (variant) => {
  test('matches the nodes, edges and weights of the oracle', async () => {
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, (transactions) => expectOracleMatch(transactions, variant)),
    );
  });

  test('is byte-identical for any row order and thread count', async () => {
    const transactions = createSkewedLedger(70_000, 30_000);
    const buildArrays = async (rows, threads) => {
      const built = await buildTsgn(await createGraphs(rows, { threads }), { variant, threads });
      return ['from', 'to', 'amount', 'timestamp', 'edgeOffsets', 'target', 'weight'].map((name) =>
        Buffer.from(built[name].buffer),
      );
    };
    const [first, second] = [
      await buildArrays(transactions, 1),
      await buildArrays(transactions.toReversed(), 5),
    ];
    expect(first.map((bytes, index) => bytes.equals(second[index]))).not.toContain(false);
  });
});

test.each(['temporal', 'multiple'])('%s matches the oracle under a gap limit', async (variant) => {
  const gap = fc.record(
    { maxGapSeconds: fc.nat(12), gapQuantile: fc.constantFrom(0.25, 0.5, 1) },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.asyncProperty(arbitraryLedger, gap, (transactions, limits) =>
      expectOracleMatch(transactions, variant, limits),
    ),
  );
});

describe('weights', () => {
  test.each([
    [-18, 30],
    [-18, 60],
  ])('are within tolerance for amounts from 1e%i to 1e%i', async (minExponent, maxExponent) => {
    await expectOracleMatch(
      createArray(200, (i) =>
        createTransfer(0, i + 1, i, 10 ** (minExponent + ((maxExponent - minExponent) * i) / 199)),
      ),
      'tsgn',
    );
  });

  test.each([
    ['log1p', [Math.log1p(5e-10), Math.log1p(3.5), Math.log1p(3.5 + 5e-10)]],
    ['mean', [5e-10, 3.5, 3.5 + 5e-10]],
    ['minimum', [0, 0, 1e-9]],
    [(a, b) => 2 * a + b, [1e-9, 7, 7 + 2e-9]],
  ])('%s', async (weight, expected) => {
    const graphs = await createGraphs(
      [0, 1e-9, 7].map((amount, i) => createTransfer(0, i + 1, i, amount)),
    );
    const built = await buildTsgn(graphs, { weight });
    expect(
      Array.from(built.weight, (value, i) => Math.abs(value - expected[i]) <= 3e-7 * expected[i]),
    ).toEqual([true, true, true]);
  });

  test('are omitted for the weight none', async () => {
    const built = await buildTsgn(
      await createGraphs([createTransfer(0, 1, 1), createTransfer(1, 2, 2)]),
      {
        weight: 'none',
      },
    );
    expect([built.edgeCount, built.weight]).toEqual([1, undefined]);
  });
});

test('a graph built in a set equals the graph built alone', async () => {
  const graphs = await createGraphs(createSkewedLedger(3000, 300), {
    allAccounts: true,
    form: 'net',
  });
  const builtSet = await buildTsgn(graphs, { variant: 'multiple' });
  for (const index of [0, 1, 150, graphs.size - 1]) {
    expect(builtSet.graph(index)).toEqual(
      (await buildTsgn(graphs.select([index]), { variant: 'multiple' })).graph(0),
    );
  }
  expect([...builtSet].reduce((edges, graph) => edges + graph.edgeCount, 0)).toBe(
    builtSet.edgeCount,
  );
});

test('exceeding the edge limit reports the edge count and cheaper alternatives', async () => {
  const star = await createGraphs(createArray(300_000, (i) => createTransfer(i + 1, 0, i)));
  await expect(buildTsgn(star)).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    received: 44_999_850_000,
    message: expect.stringMatching(/44,999,850,000 edges.*temporal has 0 edges.*features/),
  });
  await expect(buildTsgn(star, { variant: 'tn', maxEdges: 10 })).rejects.toThrow(
    'over the limit of 10 (maxEdges)',
  );
});

describe('graphology', () => {
  test('toGraphology copies the node attributes and the edge weights', async () => {
    const built = await buildTsgn(
      await createGraphs([createTransfer(1, 2, 5, 40), createTransfer(2, 3, 6, 160)]),
      { variant: 'temporal' },
    );
    const graph = toGraphology(built.graph(0));
    expect([graph.type, graph.order, graph.size]).toEqual(['directed', 2, 1]);
    expect(graph.getNodeAttributes(0)).toEqual(createTransfer(1, 2, 5, 40));
    expect(graph.getEdgeAttribute(0, 1, 'weight')).toBeCloseTo(2, 6);
  });

  test('fromGraphology inverts toGraphology for a transaction network', async () => {
    const pairs = [createTransfer(1, 2, 0, 3), createTransfer(2, 3, 0, 4)];
    const network = toGraphology(
      (await buildTsgn(await createGraphs(pairs), { variant: 'tn' })).graph(0),
    );
    expect(getTransactionRows(await createGraphs(fromGraphology(network)))).toEqual(
      sortRows(pairs),
    );
    network.addEdge(0, 2);
    expect(() => fromGraphology(network)).toThrow('must have numeric amount and timestamp');
    expect(() => fromGraphology(undefined)).toThrow(expect.objectContaining({ option: 'graph' }));
  });
});
