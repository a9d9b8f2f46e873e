import * as fc from 'fast-check';
import { createGraphs, loadDetector } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempFile, runCli } from './support/files.ts';
import { createCollectorHistory } from './support/histories.ts';
import { createAddress } from './support/ledgers.ts';
import { createMixedLedgerArbitrary } from './support/real-transfers.ts';

const bundled = await loadDetector();

/** For each topic, the numbers of its text whose sum is the transaction count. */
const countPatterns = {
  inflow: / in (\d+) payments/,
  outflow: / in (\d+) payments/,
  arrivals: /^(\d+) payments/,
  departures: /^(\d+) payments/,
  calls: /^made (\d+) call/,
  actions: /^made (\d+) payments or calls/,
  failures: /^sent (\d+) transaction/,
  tokens: / in (\d+) transfers?, and received (\d+)/,
  tsgn: /with (\d+) in and (\d+) out/,
};

test('evidence has the rows of the input, and the count that its reason states', async () => {
  const checkedTopics = new Set<string>();
  await fc.assert(
    fc.asyncProperty(createMixedLedgerArbitrary(4, 80), async (rows) => {
      const addresses = [1, 2].map(createAddress);
      using graphs = await createGraphs(rows, { addresses, activity: true });
      const samples = await bundled.score(graphs, { evidence: true });
      const verdicts = await bundled.score(graphs, { evidence: 'all' });
      for (const [index, { evidence = [] }] of verdicts.entries()) {
        const details = graphs.getTransferDetails(index);
        for (const [reasonIndex, reason] of evidence.entries()) {
          const { topic, text, transactions, transactionCount } = reason;
          expect(transactions).toHaveLength(transactionCount);
          const cited = transactions.map(({ row, ...transaction }) => {
            const { token = 'ETH', ...fields } = transaction;
            const source = rows.find(({ hash, asset }) => hash === fields.hash && asset === token);
            expect(source).toMatchObject(fields);
            const isEdge = token === 'ETH' && source.status === 'success';
            expect(details[row]?.hash).toBe(isEdge ? fields.hash : undefined);
            return transaction;
          });
          const sample = samples[index].evidence[reasonIndex];
          expect(sample.transactionCount).toBe(transactionCount);
          expect(sample.transactions.length).toBeLessThanOrEqual(5);
          expect(cited).toEqual(expect.arrayContaining(sample.transactions));
          const counts = countPatterns[topic]?.exec(text)?.slice(1);
          if (!counts) continue;
          expect(counts.reduce((sum, count) => sum + Number(count), 0)).toBe(transactionCount);
          checkedTopics.add(topic);
        }
      }
    }),
    { numRuns: 60 },
  );
  expect(checkedTopics.size).toBeGreaterThanOrEqual(5);
});

test('score --evidence all cites more than the five examples of --json', () => {
  const rows = createCollectorHistory(1).map((row, index) => ({ ...row, hash: `0x${index + 1}` }));
  const path = createTempFile(JSON.stringify(rows), 'rows.json');
  const readLargestReason = (flags: string[]) =>
    JSON.parse(runCli(['score', path, '--unit', 'ether', ...flags]).stdout)[0].evidence.toSorted(
      (a, b) => b.transactionCount - a.transactionCount,
    )[0];
  const [sample, all] = [['--json'], ['--evidence', 'all']].map(readLargestReason);
  expect(sample.transactionCount).toBeGreaterThanOrEqual(12);
  expect(sample.transactions.length).toBeLessThanOrEqual(5);
  expect(new Set(all.transactions.map(({ hash }) => hash)).size).toBe(sample.transactionCount);
});
