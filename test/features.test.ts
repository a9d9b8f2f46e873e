import * as fc from 'fast-check';
import betweenness from 'graphology-metrics/centrality/betweenness';
import {
  buildTsgn,
  computeFeatures,
  createGraphs,
  featureNames,
  toGraphology,
  variants,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  arbitraryLedger,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';
import { buildNaiveGraph, computeNaiveFeatures } from './support/oracle.ts';

const computeFirstRow = async (transactions, options) =>
  (await computeFeatures(await createGraphs(transactions), options)).row(0);

function expectClose(actual, expected) {
  const isClose = (name) =>
    Math.abs(actual[name] - expected[name]) <=
    (name === 'largestEigenvalue' ? 1e-7 : 1e-9) * expected[name] + 1e-12;
  expect(
    Object.keys(expected)
      .filter((name) => !isClose(name))
      .map((name) => [name, actual[name], expected[name]]),
  ).toEqual([]);
}

async function expectOracleMatch(transactions, variant, options = {}) {
  expectClose(
    await computeFirstRow(transactions, { variant, ...options }),
    computeNaiveFeatures(buildNaiveGraph(transactions, variant, options)),
  );
}

describe.each(variants)('%s', (variant) => {
  test('matches the oracle', async () => {
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, (transactions) => expectOracleMatch(transactions, variant)),
    );
  });

  test('matches the oracle with more sources than one multi-source search handles', async () => {
    await expectOracleMatch(
      variant === 'tn' ? createSkewedLedger(900, 420) : createSkewedLedger(340, 120),
      variant,
    );
  });

  test('matches the oracle when the sample includes every node', async () => {
    const fullSampleOptions = { maxSearchSteps: 0, sampleNodes: 1000 };
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, (transactions) =>
        expectOracleMatch(transactions, variant, fullSampleOptions),
      ),
      { numRuns: 50 },
    );
  });

  test("has the mean of graphology's path-counting betweenness", async () => {
    const graphs = await createGraphs(createSkewedLedger(120, 40));
    const values = Object.values(
      betweenness(toGraphology((await buildTsgn(graphs, { variant })).graph(0)), {
        getEdgeWeight: null,
      }),
    );
    const row = (await computeFeatures(graphs, { variant })).row(0);
    expect(row.averageBetweenness).toBeCloseTo(values.reduce((a, b) => a + b) / values.length, 10);
  });
});

test.each(['temporal', 'multiple'])('%s matches the oracle under a gap limit', async (variant) => {
  await fc.assert(
    fc.asyncProperty(arbitraryLedger, fc.nat(12), (transactions, maxGapSeconds) =>
      expectOracleMatch(transactions, variant, { maxGapSeconds }),
    ),
  );
});

test('values are bit-identical for any row order and thread count', async () => {
  const transactions = createSkewedLedger(6000, 3000);
  const computeValues = async (rows, threads) =>
    (await computeFeatures(await createGraphs(rows), { threads })).values;
  expect(await computeValues(transactions.toReversed(), 4)).toEqual(
    await computeValues(transactions, 1),
  );
});

describe('closed forms', () => {
  test('a star of 300,000 counterparties is a clique', async () => {
    const n = 300_000;
    const graphs = await createGraphs(
      createArray(n, (i) => (i % 2 ? createTransfer(0, i + 1, i) : createTransfer(i + 1, 0, i))),
    );
    const [tn, tsgn, directed, temporal] = await computeFeatures(graphs);
    expectClose(tn, { edges: n, largestEigenvalue: Math.sqrt(n) });
    expectClose(tsgn, {
      edges: (n * (n - 1)) / 2,
      density: 1,
      averageClustering: 1,
      largestEigenvalue: n - 1,
      averageCloseness: 1,
    });
    expectClose(directed, { edges: (n / 2) ** 2, largestEigenvalue: n / 2 });
    expectClose(temporal, { edges: ((n / 2) * (n / 2 + 1)) / 2, averageBetweenness: 0 });
  });

  test.each([300, 5000, 200_000])('a chain of %i is a path', async (n) => {
    const [, tsgn, ...directed] = await computeFeatures(
      await createGraphs(createArray(n, (i) => createTransfer(i, i + 1, i))),
    );
    const largestEigenvalue = 2 * Math.cos(Math.PI / (n + 1));
    expectClose(tsgn, { largestEigenvalue, averageBetweenness: 1 / 3 });
    for (const row of directed) expectClose(row, { largestEigenvalue, averageBetweenness: 1 / 6 });
  });

  test('a peel chain of 50,000 hops is a comb', async () => {
    const n = 50_000;
    const hops = createArray(2 * n - 1, (i) => createTransfer(i - (i % 2), i + 1, i));
    const path = 2 * Math.cos(Math.PI / (n + 1));
    expect((await computeFirstRow(hops, { variant: 'tn' })).largestEigenvalue).toBeCloseTo(
      (path + Math.sqrt(path ** 2 + 4)) / 2,
      10,
    );
  });

  test('an empty graph is all zeros', async () => {
    expect([...(await computeFeatures(await createGraphs([]))).values]).toEqual(
      createArray(50, () => 0),
    );
  });
});

describe('maxSearchSteps', () => {
  const transactions = createSkewedLedger(4000, 1000);

  test('rejects a graph, and cites the options that would admit it', async () => {
    const options = { variant: 'tsgn', maxSearchSteps: 1000 };
    const error = await computeFirstRow(transactions, options).catch((reason) => reason);
    expect(error).toMatchObject({
      code: 'LIMIT_EXCEEDED',
      option: 'sampleNodes',
      message: expect.stringContaining('with sampleNodes: 1000, or raise maxSearchSteps.'),
    });
    expect(error.formatMessage((option) => `<${option}>`)).toContain('raise <maxSearchSteps>');
  });

  test('rejects a grid for any thread count', async () => {
    const side = 120;
    const createRow = (from, to) => ({ from: `${from}`, to: `${to}`, amount: 1, timestamp: from });
    const grid = createArray(side * (side - 1), (node) => [
      createRow(node, node + side),
      createRow(node, node + 1),
    ]).flat();
    const graphs = await createGraphs(grid);
    for (const threads of [1, 3]) {
      await expect(computeFeatures(graphs, { maxSearchSteps: 2e7, threads })).rejects.toMatchObject(
        {
          code: 'LIMIT_EXCEEDED',
          received: grid.length,
        },
      );
    }
  });

  test('with sampleNodes estimates only the two distance features, and lists the graph', async () => {
    const graphs = await createGraphs(transactions);
    const exact = (await computeFeatures(graphs, { variant: 'directed' })).row(0);
    const table = await computeFeatures(graphs, {
      variant: 'directed',
      maxSearchSteps: 1000,
      sampleNodes: 500,
    });
    expect(table.sampled).toEqual(['all']);
    for (const [column, name] of featureNames.entries()) {
      expect(Math.abs(table.row(0)[name] / exact[name] - 1)).toBeLessThanOrEqual(
        column < 8 ? 0 : 0.05,
      );
    }
  });
});
