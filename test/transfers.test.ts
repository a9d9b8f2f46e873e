// Transfer identity (hash and position), deduplication, and truncated histories.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { createGraphs, inspect, loadDetector, readGraphs, streamGraphs } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, root, toCsv } from './support/files.ts';
import { createAddress, createArray, createSkewedLedger } from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';
import { createHash, createRows, formatRows, sources } from './support/sources.ts';

const [a, b, c] = [0xa, 0xb, 0xc].map(createAddress);
const payment = { hash: createHash(1), from: a, to: b, value: 1.5, time: 1_700_000_000 };
const createFile = (rows, wrap?) => createTempFile(formatRows(rows, wrap));

describe('rows with no hash', () => {
  test('count as often as the file that lists them most often', async () => {
    const row = fc.record({
      from: fc.constantFrom(a, b),
      to: fc.constant(c),
      amount: fc.constantFrom(1, 2),
      timestamp: fc.nat(1),
    });
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.array(row, { maxLength: 12 }), { minLength: 1, maxLength: 3 }),
        async (files) => {
          const keys = files.map((rows) => rows.map((item) => JSON.stringify(item)));
          const getMaxCount = (key) =>
            Math.max(...keys.map((list) => list.filter((other) => other === key).length));
          const expected = [...new Set(keys.flat())].reduce(
            (total, key) => total + getMaxCount(key),
            0,
          );
          expect(await inspect(files.map((rows) => createTempFile(toCsv(rows))))).toMatchObject({
            transactions: expected,
            skipped: { duplicate: keys.flat().length - expected },
          });
        },
      ),
      { numRuns: 25 },
    );
  });

  test('give the same verdict beside a copy of their file, and the count is reported', async () => {
    const text = readFileSync(join(root, 'examples', 'export.csv'));
    const detector = await loadDetector();
    const warnings = [];
    const duplicated = await readGraphs(createTempDirectory({ 'a.csv': text, 'b.csv': text }), {
      onWarning: (message) => warnings.push(message),
    });
    expect(await detector.score(duplicated)).toEqual(
      await detector.score(await readGraphs(createTempFile(text))),
    );
    expect(warnings).toEqual([expect.stringContaining(`${duplicated.transactionCount} repeated`)]);
  });

  test('are merged in a ledger that is larger than the memory budget', async () => {
    const rows = createSkewedLedger(20_000, 5000);
    const directory = createTempDirectory({
      'a.csv': toCsv([...rows, rows[0]]),
      'b.csv': toCsv(rows.slice(0, 9000)),
    });
    expect(await inspect(directory, { memory: '1MB' })).toMatchObject({
      transactions: 20_001,
      skipped: { duplicate: 9000 },
    });
  });
});

describe('equal transfers of one transaction', () => {
  const countRows = async (...files) =>
    (await inspect(files.map((rows) => createFile(rows)))).transactions;
  const repeatWith = (name, cells) => cells.map((cell) => ({ ...payment, [name]: cell }));

  test.each([
    ['trace_address', ['0', '1']],
    ['transfer_index', [0, 1]],
    ['call_id', ['x', 'x']],
    ['type', ['call', 'call']],
    ['tx_type', ['internal', 'internal']],
    ['contract', [c, c]],
  ])('stay apart beside %s, and are merged across files', async (name, cells) => {
    const rows = repeatWith(name, cells);
    expect([await countRows(rows), await countRows(rows, rows.slice(1), rows)]).toEqual([2, 2]);
  });

  test('with different positions stay apart across files', async () => {
    const [first, second] = repeatWith('trace_address', ['0', '1']);
    expect(await countRows([first], [second], [first], repeatWith('tx_type', ['internal']))).toBe(
      2,
    );
  });

  test('of unknown kind repeat a transaction, and internal ones do not', async () => {
    expect(await countRows([payment], repeatWith('transfer_index', [0]))).toBe(1);
    expect(await countRows([payment], repeatWith('tx_type', ['internal']))).toBe(2);
  });

  test('in one log stay apart by their token ids', async () => {
    const rows = repeatWith('token_id', [1, 2, 2]);
    expect(await countRows(rows.map((row) => ({ ...row, token_address: c, log_index: 0 })))).toBe(
      2,
    );
  });

  test("are not merged by Etherscan's traceId", async () => {
    const row = { ...payment, value: '1', traceId: '0_1', isError: '0', gasUsed: '0' };
    expect(await countRows([row, row])).toBe(2);
  });
});

describe('traces', () => {
  const trace = { transactionHash: createHash(1), timestamp: 1, subtraces: 0 };
  const wei = `${10n ** 18n}`;

  test.each([
    [
      'Parity',
      [
        { ...trace, type: 'call', traceAddress: [], action: { from: a, to: b, value: wei } },
        {
          ...trace,
          type: 'suicide',
          traceAddress: [0],
          action: { address: b, refundAddress: c, balance: wei },
        },
      ],
    ],
    [
      'Dune',
      [
        { ...trace, type: 'create', trace_address: [], from: a, to: null, address: b, value: wei },
        {
          ...trace,
          type: 'suicide',
          trace_address: [0],
          from: null,
          to: null,
          address: b,
          refund_address: c,
          value: wei,
        },
      ],
    ],
  ])('of %s keep a self-destruct', async (_, rows) => {
    expect(
      getTransactionRows(await readGraphs(createTempFile(JSON.stringify(rows)))),
    ).toMatchObject([
      { from: a, to: b, amount: 1 },
      { from: b, to: c, amount: 1 },
    ]);
  });

  test('with no hash follow a revert by block and transaction index', async () => {
    const rows = [
      [0, '0', ''],
      [0, '', 'Reverted'],
      [1, '0', ''],
      [1, '1', '', 'call_code'],
    ].map(([index, position, error, type = 'call']) => ({
      block_number: 5,
      transaction_index: index,
      trace_address: position,
      call_type: type,
      error,
      from: a,
      to: b,
      value: wei,
      time: 1,
      subtraces: 0,
    }));
    expect(await inspect(createFile(rows))).toMatchObject({
      transactions: 1,
      skipped: { failed: 2, noTransfer: 1 },
    });
  });
});

describe('the hash and position', () => {
  test('follow their rows into a graph', async () => {
    const rows = [
      { ...payment, time: 3, hash: createHash(3).toUpperCase(), trace_address: '[0 12]' },
      { ...payment, time: 1, trace_address: '' },
      { ...payment, time: 2, hash: 'payment 7', trace_address: '' },
      { ...payment, time: 4, hash: '', trace_address: '' },
    ];
    expect((await readGraphs(createFile(rows), { addresses: [b] })).getTransferDetails(0)).toEqual([
      { kind: 'transaction', hash: createHash(1), position: null, token: null },
      { kind: 'transaction', hash: 'payment 7', position: null, token: null },
      { kind: 'internal', hash: createHash(3), position: '0,12', token: null },
      { kind: 'unknown', hash: null, position: null, token: null },
    ]);
    const token = await readGraphs(
      createFile([{ ...payment, token_address: c, log_index: '0x1f' }]),
    );
    expect(token.getTransferDetails(0)).toEqual([
      { kind: 'token', hash: createHash(1), position: '31', token: c },
    ]);
    const internal = await createGraphs([
      { from: a, to: b, amount: 1, timestamp: 1, hash: null, parentHash: createHash(2) },
    ]);
    expect(internal.getTransferDetails(0)).toMatchObject([
      { kind: 'internal', hash: createHash(2) },
    ]);
  });

  test('survive a ledger that is larger than the memory budget', async () => {
    const rows = createSkewedLedger(15_000, 4000).map((row, id) => ({
      ...row,
      hash: createHash(id >> 1),
      trace_address: id % 2 ? id : '',
    }));
    const [path, addresses] = [createFile(rows), createArray(2000, createAddress)];
    const details = [];
    let batchCount = 0;
    for await (const graphs of streamGraphs(path, { addresses, memory: '1MB' })) {
      batchCount++;
      details.push(...createArray(graphs.size, (index) => graphs.getTransferDetails(index)));
    }
    const inMemory = await readGraphs(path, { addresses });
    expect(batchCount).toBeGreaterThan(1);
    expect(details).toEqual(
      createArray(inMemory.size, (index) => inMemory.getTransferDetails(index)),
    );
  });
});

describe('a history that may be truncated', () => {
  const createHistory = (count, to = b) =>
    createArray(count, (id) => ({
      id,
      from: createAddress(1000 + id),
      to,
      amount: 1000,
      time: 1_700_000_000 + id,
    }));
  const alchemyRows = createRows(sources.Alchemy, createHistory(5));

  test.each([
    [{ pageKey: 'abc' }, true],
    [{ next_page_params: { block_number: 7 } }, true],
    [{ pagination: { has_more: true } }, true],
    [{ pagination: { has_more: false }, cursor: '', next: null }, false],
  ])('is detected from %j', async (keys, isTruncated) => {
    const { warnings } = await inspect(
      createFile(alchemyRows, (transfers) => ({ ...keys, transfers })),
    );
    expect(warnings.map((warning) => warning.includes('next page'))).toEqual(
      isTruncated ? [true] : [],
    );
  });

  test("is noted in its own account's verdict", async () => {
    const source = sources['Etherscan API lists, joined'];
    const directory = createTempDirectory({
      [`${b}.json`]: formatRows(createRows(source, createHistory(1000)), source.wrap),
      [`${c}.json`]: formatRows(createRows(source, createHistory(999, c)), source.wrap),
    });
    const detector = await loadDetector();
    for (const options of [{ perFile: true }, { addresses: [b, c] }]) {
      const verdicts = await detector.score(await readGraphs(directory, options));
      expect(verdicts.map(({ reasons }) => reasons.join().includes('may be partial'))).toEqual([
        true,
        false,
      ]);
    }
  });

  test('by transfers nested in its records gets a warning', async () => {
    const path = createTempFile(
      JSON.stringify([{ ...payment, calls: [{ from: b, to: c, value: 1 }] }]),
    );
    expect((await inspect(path)).warnings).toEqual([
      expect.stringContaining('"calls" are not read'),
    ]);
  });
});
