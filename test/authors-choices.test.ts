import * as fc from 'fast-check';
import { buildTsgn, computeFeatures, createGraphs, embed, variants } from 'tsgn';
import { expect, test } from 'vitest';
import { arbitraryLedger, createArray, createTransfer } from './support/ledgers.ts';
import {
  buildNaiveGraph,
  computeLargestEigenvalue,
  computeNaiveFeatures,
} from './support/oracle.ts';

const gapLimits = fc.constantFrom(
  {},
  { maxGapSeconds: 0 },
  { maxGapSeconds: 2 },
  { gapQuantile: 0.3 },
);

test.each(['temporal', 'multiple'])(
  '%s with linkEqualTimes matches the oracle',
  async (variant) => {
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, gapLimits, async (transactions, gap) => {
        const options = { variant, linkEqualTimes: true, ...gap };
        const graphs = await createGraphs(transactions);
        const naive = buildNaiveGraph(transactions, variant, options);
        const expected = Object.entries(computeNaiveFeatures(naive)).map(([name, value]) => [
          name,
          expect.closeTo(value, 6),
        ]);
        expect((await computeFeatures(graphs, options)).row(0)).toMatchObject(
          Object.fromEntries(expected),
        );
        const { weight } = await buildTsgn(graphs, options);
        const weights = naive.edges.map((edge) => edge[2]).toSorted((a, b) => a - b);
        expect(Array.from(weight).toSorted((a, b) => a - b)).toEqual(
          weights.map((value) => expect.closeTo(value, 4)),
        );
      }),
      { numRuns: 200 },
    );
  },
);

test.each([
  ...variants.map((variant) => ({ variant })),
  { variant: 'multiple', linkEqualTimes: true },
])('the weighted eigenvalue matches the oracle: %o', async (options) => {
  await fc.assert(
    fc.asyncProperty(arbitraryLedger, async (transactions) => {
      const { nodes, edges } = buildNaiveGraph(transactions, options.variant, options);
      const matrix = createArray(nodes.length, () => createArray(nodes.length, () => 0));
      for (const [a, b, weight] of edges) matrix[a][b] = matrix[b][a] = weight;
      const expected = computeLargestEigenvalue(matrix);
      const { values, width } = await embed(await createGraphs(transactions), {
        method: 'handcrafted',
        weightedEigenvalue: true,
        ...options,
      });
      expect(width).toBe(options.variant === 'tn' ? 11 : 22);
      expect(Math.abs(values.at(-1) - expected)).toBeLessThan(1e-5 * Math.max(1, expected));
    }),
  );
});

test('linkEqualTimes requires a variant with timestamps', async () => {
  const graphs = await createGraphs([createTransfer(1, 2, 1)]);
  await expect(buildTsgn(graphs, { variant: 'tsgn', linkEqualTimes: true })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    option: 'linkEqualTimes',
  });
});
