import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  createGraphs,
  createMonitor,
  createScorer,
  loadDetector,
  loadMonitor,
  readGraphs,
  streamGraphs,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  activityArbitrary,
  computeExpectedTransfers,
  createActivityRows,
  formatCsv,
  getSortedTransfers,
  toApiTables,
  toLoggedRows,
  toNodeRows,
  writeApiFiles,
} from './support/activity.ts';
import { createTempDirectory, createTempFile } from './support/files.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

const [alice, bob, carol] = createArray(3, (id) => createAddress(id + 1));
const accounts = createArray(5, (id) => createAddress(id + 1));
const getCoverage = (graphs, index = 0) => ({ ...graphs.getActivity(index), transfers: undefined });

async function collectActivities(stream) {
  const activities = {};
  for await (const graphs of stream)
    for (const [index, name] of graphs.names.entries())
      activities[name] = graphs.getActivity(index);
  return activities;
}

describe('activity from files', () => {
  test('matches the oracle in every form, and leaves the graphs unchanged', async () => {
    const extents = fc.constantFrom({}, { form: 'net' }, { hops: 2 });
    const checkProperty = async (rows, extent) => {
      const directory = writeApiFiles(rows);
      const options = { addresses: accounts, ...extent };
      using graphs = await readGraphs(directory, { ...options, activity: true });
      using plain = await readGraphs(directory, { ...options, asset: 'native', activity: false });
      for (const [index, account] of accounts.entries()) {
        expect(getSortedTransfers(graphs, index)).toEqual(computeExpectedTransfers(rows, account));
        expect(graphs.transactions(index)).toEqual(plain.transactions(index));
        expect(graphs.getTransferDetails(index)).toEqual(plain.getTransferDetails(index));
        expect(getCoverage(graphs, index)).toMatchObject({ hasInternal: true, hasTokens: true });
      }
    };
    await fc.assert(fc.asyncProperty(activityArbitrary, extents, checkProperty), { numRuns: 12 });
  });

  test('is equal in memory, spilled, and in shards', async () => {
    const directory = writeApiFiles(await createActivityRows(9000, 400));
    const read = (options) =>
      collectActivities(streamGraphs(directory, { allAccounts: true, activity: true, ...options }));
    const expected = await read({});
    expect(Object.keys(expected).length).toBeGreaterThan(390);
    expect(await read({ memory: '1MB' })).toEqual(expected);
    expect({ ...(await read({ shard: '1/2' })), ...(await read({ shard: '2/2' })) }).toEqual(
      expected,
    );
  });

  test("joins each account's three exports into one graph per file, in any shard", async () => {
    const rows = await createActivityRows(90, 5);
    const directory = createTempDirectory();
    for (const account of accounts)
      writeApiFiles(
        rows.filter(({ from, to }) => [from, to].includes(account)),
        `-${account}`,
        directory,
      );
    const names = [];
    for (const shard of ['1/2', '2/2']) {
      using graphs = await readGraphs(directory, { perFile: true, activity: true, shard });
      for (const [index, { name, target }] of graphs.graphs.entries()) {
        names.push(name);
        expect(getSortedTransfers(graphs, index)).toEqual(computeExpectedTransfers(rows, target));
        expect(getCoverage(graphs, index)).toMatchObject({ hasInternal: true, hasTokens: true });
      }
    }
    expect(names.toSorted()).toEqual(accounts.map((account) => `transactions-${account}`));
  });

  test('skips a table of labels in a directory, with a warning', async () => {
    const directory = writeApiFiles([
      { kind: 'transaction', from: alice, to: bob, amount: 1, timestamp: 5 },
    ]);
    writeFileSync(join(directory, 'labels.csv'), `address,label\n${alice},1\n`);
    const warnings = [];
    using graphs = await readGraphs(directory, { onWarning: (message) => warnings.push(message) });
    expect([graphs.transactionCount, warnings]).toEqual([
      1,
      [expect.stringContaining('a table of labels')],
    ]);
  });

  test('counts a row of two files once, with the facts of both', async () => {
    const row = { hash: '0x1', from: alice, to: bob, amount: 1, timestamp: 5 };
    const files = [{ nonce: 7 }, { input: '0x' }].map((facts) =>
      createTempFile(
        formatCsv([
          { ...row, ...facts, status: 1 },
          { ...row, ...facts, hash: '0x2', status: 0 },
        ]),
      ),
    );
    for (const inputs of [files, files.toReversed()]) {
      using graphs = await readGraphs(inputs, { addresses: [alice] });
      expect(graphs.getActivity(0).transfers).toMatchObject(
        [false, true].map((isFailed) => ({ isFailed, nonce: 7, hasCallData: false })),
      );
    }
  });

  test.each([
    ['input', '0xa9059cbb00', 1, true],
    ['input', '', 1, false],
    ['methodId', '0x', 1, false],
    ['data', 'a note', 1, null],
    ['Method', 'Transfer', 1, false],
    ['Method', 'Transfer', 0, null],
    ['Method', 'Swap', 1, true],
  ])(
    'reads the cell %s = %j at amount %d as call data %j',
    async (name, cell, amount, expected) => {
      const file = createTempFile(
        formatCsv([{ from: alice, to: bob, [name]: cell, amount, timestamp: 5 }]),
      );
      using graphs = await readGraphs(file, { addresses: [bob] });
      expect(graphs.getActivity(0).transfers).toMatchObject([{ hasCallData: expected }]);
    },
  );

  test('includes an account with only token transfers, and reports no row as skipped', async () => {
    const directory = writeApiFiles([
      { kind: 'transaction', from: alice, to: bob, amount: 1, timestamp: 5, isFailed: true },
      { kind: 'token', from: bob, to: carol, amount: 2, timestamp: 9, token: 1 },
    ]);
    const warnings = [];
    const onWarning = (message) => warnings.push(message);
    const labels = [{ address: carol, label: 1 }];
    using graphs = await readGraphs(directory, { labels, activity: true, onWarning });
    expect(graphs.getActivity(0).transfers).toMatchObject([{ kind: 'token', amount: 2 }]);
    expect(warnings).toEqual([]);
  });

  test('rejects an activity option that is no boolean', async () => {
    await expect(readGraphs('unused.csv', { activity: 'yes' })).rejects.toMatchObject({
      option: 'activity',
    });
  });
});

describe('activity from memory', () => {
  test.each([
    ["an explorer's rows", (rows) => Object.values(toApiTables(rows)).flat()],
    ["a node's transactions with their logs", toNodeRows],
    [
      "a node's transactions on another chain",
      (rows) => toNodeRows(rows).map((row) => ({ ...row, chainId: 10 })),
    ],
  ])('matches the oracle for %s', async (name, convertRows) => {
    const checkProperty = async (rows) => {
      const objects = convertRows(rows);
      using graphs = await createGraphs(objects, { addresses: accounts });
      using plain = await createGraphs(objects, { addresses: accounts, activity: false });
      const expectedRows = name.includes('node') ? toLoggedRows(rows) : rows;
      for (const [index, account] of accounts.entries()) {
        expect(getSortedTransfers(graphs, index)).toEqual(
          computeExpectedTransfers(expectedRows, account),
        );
        expect(graphs.transactions(index)).toEqual(plain.transactions(index));
      }
    };
    await fc.assert(fc.asyncProperty(activityArbitrary, checkProperty), { numRuns: 25 });
  });

  test('ignores malformed logs, and invalid rows that are no edges', async () => {
    const [row] = toNodeRows([
      { kind: 'token', from: alice, to: bob, amount: 1, timestamp: 5, token: 1 },
    ]);
    const [log] = row.logs;
    const logs = [
      null,
      {},
      { ...log, data: '0x' },
      { ...log, topics: [log.topics[0]] },
      { ...log, removed: true },
    ];
    const nft = { ...log, topics: [...log.topics, log.data], data: '0x' };
    const failed = { from: alice, to: bob, amount: -1, timestamp: 5, status: 0 };
    using graphs = await createGraphs([{ ...row, logs: [...logs, nft] }, failed], {
      addresses: [bob],
    });
    expect(graphs.getActivity(0)).toMatchObject({
      transfers: [{ kind: 'token', amount: 1 }],
      hasTokens: true,
      hasInternal: false,
    });
  });

  test("has the rows' time span, unless every row is the account's", async () => {
    using graphs = await createGraphs([createTransfer(1, 2, 100), createTransfer(3, 2, 400)], {
      addresses: [alice, bob],
    });
    expect([0, 1].map((index) => getCoverage(graphs, index).windowSeconds)).toEqual([
      300,
      Infinity,
    ]);
  });
});

describe('verdicts', async () => {
  const detector = await loadDetector();
  const selectOwnRows = (rows, account) =>
    rows.filter(({ from, to }) => [from, to].includes(account));
  const scoreRows = async (rows, account) =>
    (await detector.score(rows, { addresses: [account] }))[0];

  test("are equal for files, an explorer's rows and the scorer", async () => {
    const scoreAccount = createScorer(detector);
    const checkProperty = async (rows) => {
      const apiRows = Object.values(toApiTables(rows)).flat();
      const hasEveryKind = new Set(rows.map(({ kind }) => kind)).size === 3;
      fc.pre(hasEveryKind);
      expect(await detector.score(apiRows, { addresses: accounts })).toEqual(
        await detector.score(streamGraphs(writeApiFiles(rows), { addresses: accounts })),
      );
      const transactions = rows.filter(({ kind }) => kind === 'transaction');
      const ownRows = toNodeRows(selectOwnRows(transactions, alice)).map((row) => ({
        ...row,
        logs: undefined,
      }));
      for (const objects of [ownRows, toNodeRows(transactions), toNodeRows(rows), apiRows])
        expect(await scoreAccount(alice, objects)).toEqual(await scoreRows(objects, alice));
    };
    await fc.assert(fc.asyncProperty(activityArbitrary, checkProperty), { numRuns: 12 });
  });

  /** Returns one block for each timestamp, with the receipts that have its statuses and logs. */
  function createBlocks(rows) {
    const sorted = toNodeRows(rows).toSorted((a, b) => a.timestamp - b.timestamp);
    return [...Map.groupBy(sorted, ({ timestamp }) => timestamp)].map(
      ([timestamp, group], number) => ({
        block: {
          number,
          timestamp,
          transactions: group.map((row) =>
            row.hash ? { ...row, status: undefined, logs: undefined } : row,
          ),
        },
        receipts: group.filter(({ hash }) => hash),
      }),
    );
  }

  test('of a monitor match batch scores, after a restart and a backfill', async () => {
    const path = join(createTempDirectory(), 'state');
    const scores = new Set();
    const checkProperty = async (rows, skippedCount: number) => {
      const blocks = createBlocks(rows);
      const first = await createMonitor({ detector, fromStart: true });
      const late = await createMonitor({ detector });
      for (const [index, { block, receipts }] of blocks.entries()) {
        await first.push(block, { receipts });
        if (index >= Math.min(skippedCount, blocks.length - 1))
          await late.push(block, { receipts });
      }
      await first.save(path, { overwrite: true });
      const restarted = await loadMonitor(path, { detector });
      for (const account of accounts) {
        const ownRows = selectOwnRows(rows, account);
        const apiRows = Object.values(toApiTables(ownRows)).flat();
        if (!ownRows.some(({ kind }) => kind === 'transaction')) continue;
        const { score } = await scoreRows(toNodeRows(ownRows), account);
        scores.add(score);
        expect(await restarted.verdicts([account])).toMatchObject([{ score }]);
        expect(await late.backfill(account, apiRows)).toMatchObject({ score, history: 'complete' });
      }
    };
    await fc.assert(fc.asyncProperty(activityArbitrary, fc.nat(8), checkProperty), { numRuns: 25 });
    expect(scores.size).toBeGreaterThan(30);
  });

  test('of a monitor wait for a day after a cold start, unless the account begins in it', async () => {
    const monitor = await createMonitor({ detector });
    const pushRows = (number, timestamp, transactions) =>
      monitor.push({ number, timestamp, transactions });
    const getScores = async () => (await monitor.verdicts([alice, bob])).map(({ score }) => score);
    await pushRows(
      0,
      1e9,
      [1, 2].flatMap((to) => [createTransfer(3, to, 0), createTransfer(4, to, 0)]),
    );
    await pushRows(1, 1e9 + 12, [{ ...createTransfer(2, 5, 0), nonce: 0, status: 1 }]);
    expect(await getScores()).toEqual([null, expect.any(Number)]);
    await pushRows(2, 1e9 + 86_400, []);
    expect(await getScores()).toEqual([expect.any(Number), expect.any(Number)]);
  });
});

describe('coverage of files', () => {
  const createPayment = (from, to, timestamp) => ({
    kind: 'transaction',
    from,
    to,
    amount: 1,
    timestamp,
  });
  const ledger = [createPayment(alice, bob, 100), createPayment(carol, bob, 400)];
  const writeTransactions = (rows) => createTempFile(formatCsv(toApiTables(rows).transactions));

  test("has the ledger's time span, unless every row is the account's", async () => {
    using graphs = await readGraphs(writeTransactions(ledger), { addresses: [alice, bob] });
    const expected = { hasInternal: false, hasTokens: false, isTruncated: false };
    expect(getCoverage(graphs, 0)).toEqual({ ...expected, windowSeconds: 300 });
    expect(getCoverage(graphs, 1)).toEqual({ ...expected, windowSeconds: Infinity });
  });

  test('is truncated by a start time or a row cap', async () => {
    using late = await readGraphs(writeTransactions(ledger), { addresses: [bob], since: 200 });
    using capped = await readGraphs(
      writeTransactions(createArray(1000, (index) => createPayment(alice, bob, index))),
      { addresses: [bob] },
    );
    expect([late, capped].map((graphs) => getCoverage(graphs).isTruncated)).toEqual([true, true]);
  });

  test('applies a file that is named by an address to that account alone', async () => {
    const directory = createTempDirectory();
    const token = { kind: 'token', from: bob, to: alice, amount: 2, timestamp: 9, token: 1 };
    const { transactions, tokens } = toApiTables([...ledger, token]);
    writeFileSync(join(directory, `${alice}.csv`), formatCsv(transactions.slice(0, 1)));
    writeFileSync(join(directory, `${carol}.csv`), formatCsv(transactions.slice(1)));
    writeFileSync(join(directory, `tokens-${alice}.csv`), formatCsv(tokens));
    using graphs = await readGraphs(directory, { addresses: [alice, carol] });
    expect([0, 1].map((index) => getCoverage(graphs, index))).toMatchObject([
      { hasTokens: true, windowSeconds: Infinity },
      { hasTokens: false, windowSeconds: Infinity },
    ]);
  });
});
