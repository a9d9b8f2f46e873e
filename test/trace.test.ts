import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { tableFromIPC } from '@uwdata/flechette';
import * as fc from 'fast-check';
import { traceFunds, writeTrace, writeTraceReport } from 'tsgn';
import { describe, expect, test, vi } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readDirectoryTree,
  readParquet,
  readText,
  runCli,
  toCsv,
} from './support/files.ts';
import {
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';
import { traceNaively } from './support/trace-oracle.ts';

const [source, second, third] = [0, 1, 2].map(createAddress);
const createHash = (id: number) => `0x${id.toString(16).padStart(64, '0')}`;
const sumBy = (rows, key: string) => rows.reduce((total, row) => total + row[key], 0);

async function runTrace(input, options = {}) {
  using trace = await traceFunds(input, { addresses: [source], ...options });
  return { ...trace.summary, addresses: trace.getAddresses(), transfers: trace.getTransfers() };
}

/** Returns the non-zero `remaining` of a trace from the address `s`, by address. */
async function traceRemaining(input, options = {}) {
  const { addresses } = await runTrace(input, { addresses: ['s'], ...options });
  const entries = addresses.map(({ address, remaining }) => [address, remaining]);
  return Object.fromEntries(entries.filter(([, remaining]) => remaining > 0));
}

const createCsv = (...lines: string[]) => createTempFile(`${lines.join('\n')}\n`);

describe('the policy', () => {
  const arbitraryAddresses = fc.uniqueArray(fc.nat(6).map(createAddress), { maxLength: 2 });
  // Few accounts and timestamps give cycles, ties and unfunded spending. 0.1 + 0.2 is not 0.3.
  const arbitraryRows = fc
    .tuple(fc.constantFrom(2, 8, 40), fc.boolean())
    .chain(([maxTimestamp, hasOrder]) =>
      fc.array(
        fc
          .tuple(
            ...[6, 6, maxTimestamp].map((max) => fc.nat(max)),
            fc.constantFrom(0, 0.001, 0.1, 0.2, 0.3, 1, 2.5, 7, 123.456),
            fc.nat(1),
            fc.nat(3),
          )
          .map(([from, to, timestamp, amount, blockNumber, transactionIndex]) => ({
            ...createTransfer(from, to, timestamp, amount),
            ...(hasOrder && { blockNumber, transactionIndex }),
          })),
        { maxLength: 60, size: 'max' },
      ),
    );
  const arbitraryOptions = fc.record(
    {
      addresses: arbitraryAddresses.map((addresses) => [source, ...addresses.slice(1)]),
      direction: fc.constantFrom('forward', 'backward'),
      hops: fc.integer({ min: 1, max: 3 }),
      minAmount: fc.constantFrom(0.000_314_15, 0.271_828),
      stop: arbitraryAddresses,
      blocklist: arbitraryAddresses,
      start: fc.nat(8),
    },
    { requiredKeys: ['addresses', 'direction'] },
  );
  const approximate = (row, keys: string[]) => ({
    ...row,
    ...Object.fromEntries(keys.map((key) => [key, expect.closeTo(row[key], 9)])),
  });

  test('matches a naive oracle, and conserves the traced amount', async () => {
    const sortByAddress = (rows) => rows.toSorted((a, b) => a.address.localeCompare(b.address));
    const listTransfers = (transfers) =>
      transfers
        .map(({ from, to, amount, timestamp, hops, carried }) => ({
          key: [timestamp, from, to, amount, hops].join(),
          carried,
        }))
        .toSorted((a, b) => a.key.localeCompare(b.key) || a.carried - b.carried);
    await fc.assert(
      fc.asyncProperty(arbitraryRows, arbitraryOptions, async (rows, options) => {
        const actual = await runTrace(rows, options);
        const expected = traceNaively(rows, options);
        expect(sortByAddress(actual.addresses)).toMatchObject(
          sortByAddress(expected.addresses).map((row) =>
            approximate(row, ['received', 'remaining', 'cutOff']),
          ),
        );
        expect(listTransfers(actual.transfers)).toEqual(
          listTransfers(expected.transfers).map((row) => approximate(row, ['carried'])),
        );
        expect(actual.sent).toBeCloseTo(expected.sent, 9);
        expect(sumBy(actual.addresses, 'remaining')).toBeCloseTo(expected.sent, 9);
        expect(actual.listed?.amount ?? 0).toBeCloseTo(expected.listedAmount, 9);
      }),
      { numRuns: 4 * fc.readConfigureGlobal().numRuns },
    );
  });

  test('gives the same bits in any row order', async () => {
    const arbitraryPair = arbitraryRows.chain((rows) =>
      fc.tuple(fc.constant(rows), fc.shuffledSubarray(rows, { minLength: rows.length })),
    );
    await fc.assert(
      fc.asyncProperty(arbitraryPair, arbitraryOptions, async ([rows, shuffled], options) => {
        expect(await runTrace(shuffled, options)).toEqual(await runTrace(rows, options));
      }),
    );
  });

  test('backward, one hop lists exactly what each payer paid', async () => {
    await fc.assert(
      fc.asyncProperty(arbitraryRows, async (rows) => {
        const payments = rows.filter(
          (row) => row.to === source && row.from !== source && row.amount,
        );
        const expected = [...Map.groupBy(payments, ({ from }) => from)].map(([payer, group]) => [
          payer,
          expect.closeTo(sumBy(group, 'amount'), 9),
        ]);
        const { addresses } = await runTrace(rows, { direction: 'backward', hops: 1 });
        const actual = addresses.map(({ address, received }) => [address, received]);
        expect(Object.fromEntries(actual)).toEqual(Object.fromEntries(expected));
      }),
    );
  });

  test('a rounding error is not traced, and a carried amount that underflows ends the path', async () => {
    const header = 'from,to,value,timestamp';
    const emptied = createCsv(header, 's,a,0.1,1', 's,a,0.2,2', 'a,b,0.3,3', 'a,c,5,4');
    expect(await traceRemaining(emptied)).toEqual({ b: 0.3 });

    // Each account dilutes the traced funds by a factor of 10^20.
    const chain = createArray(30, (id) => [
      createTransfer(99, id + 1, 0, 1e8),
      createTransfer(id, id + 1, id + 1, 1e-12),
    ]).flat();
    const { addresses, transfers } = await runTrace(chain);
    expect(addresses).toHaveLength(16);
    expect(transfers.every(({ carried }) => carried > 0)).toBe(true);
  });

  test('funds that return to a source remain there', async () => {
    const path = createCsv('from,to,value,timestamp', 's,a,4,1', 'a,s,3,2', 's,b,3,3');
    expect(await traceRemaining(path)).toEqual({ s: 3, a: 1, b: 3 });
  });
});

describe('transfers with one timestamp', () => {
  const [first, next] = [1, 2].map(createHash);
  const isTraced = { b: 1 };
  const isSimultaneous = { a: 1 };
  const token = createAddress(77);

  test.each([
    ['no column', 'hash', [first], [next], isSimultaneous],
    ['blocks', 'block_number', [9], [10], isTraced],
    ['a missing block', 'block_number', [9], [''], isSimultaneous],
    ['transaction indices', 'block_number,transaction_index', [9, 9], [9, 10], isTraced],
    ['descending indices', 'block_number,transaction_index', [9, 10], [9, 9], isSimultaneous],
    ['log indices', 'hash,token_address,log_index', [next, token, 9], [first, token, 10], isTraced],
    ['a root and its call', 'hash,trace_address', [first, ''], [first, '0'], isTraced],
    ['sibling calls', 'hash,trace_address', [first, '0_9_3'], [first, '0_10'], isTraced],
    ['calls of two transactions', 'hash,trace_address', [first, '0'], [next, '1'], isSimultaneous],
    ['an internal transfer', 'hash,kind', [first, 'external'], [first, 'internal'], isTraced],
  ])('are ordered or not by %s', async (_, columns, earlierCells, laterCells, expected) => {
    const rows = [`s,a,1,50,${earlierCells.join()}`, `a,b,1,50,${laterCells.join()}`];
    for (const lines of [rows, rows.toReversed()]) {
      const path = createCsv(`from,to,value,timestamp,${columns}`, ...lines);
      for (const exactAmounts of [false, true])
        expect(await traceRemaining(path, { exactAmounts })).toEqual(expected);
      const backward = await traceRemaining(path, { addresses: ['b'], direction: 'backward' });
      expect(backward).toEqual(expected === isTraced ? { s: 1 } : { a: 1 });
    }
  });

  test('keep their order in overlapping exports, and an internal one has its transaction’s', async () => {
    const directory = createTempDirectory({
      'api.csv': `hash,from,to,value,timestamp,block_number,transaction_index\n${first},s,a,1.000,50,7,3\n${next},x,a,0,50,7,4\n`,
      'export.csv': `hash,from,to,value,timestamp\n${first},s,a,1,50\n`,
      'internal.csv': `hash,from,to,value,timestamp,kind\n${next},a,b,1,50,internal\n`,
    });
    for (const exactAmounts of [false, true])
      expect(await traceRemaining(directory, { exactAmounts })).toEqual(isTraced);
  });
});

describe('a large ledger', () => {
  const rows = createSkewedLedger(40_000, 3000).map((row, index) =>
    Object.assign(row, { timestamp: row.timestamp - (row.timestamp % 7), hash: createHash(index) }),
  );
  const formatRows = (part) =>
    `from,to,value,timestamp,hash\n${part.map((row) => `${row.from},${row.to},${row.amount},${row.timestamp},${row.hash}\n`).join('')}`;

  test.each(['forward', 'backward'])(
    'traced %s gives one result in memory, spilled, and on any thread count',
    async (direction) => {
      const directory = createTempDirectory({
        'a.csv': formatRows(rows.slice(0, 25_000).toReversed()),
        'b.csv': formatRows(rows.slice(20_000)),
      });
      const tempDirectory = createTempDirectory();
      vi.stubEnv('TMPDIR', tempDirectory);
      const expected = await runTrace(rows, { direction, threads: 1 });
      expect(expected.transfers.length).toBeGreaterThan(20_000);
      expect(sumBy(expected.addresses, 'remaining') / expected.sent).toBeCloseTo(1, 10);
      for (const memory of ['1MB', '1GB']) {
        const onWarning = vi.fn<(message: string) => void>();
        const actual = await runTrace(directory, { direction, memory, threads: 3, onWarning });
        expect(JSON.stringify(actual)).toBe(JSON.stringify({ ...expected, knowsFailures: false }));
        expect(onWarning.mock.calls[0][0]).toMatch(/^Skipped 5,000 rows/);
      }
      await expect.poll(() => readdirSync(tempDirectory)).toEqual([]);
    },
  );

  test('is refused if the rows of one timestamp exceed the budget', async () => {
    const path = createTempFile(`from,to,value,timestamp\n${'s,a,1,5\n'.repeat(400_000)}`);
    await expect(traceRemaining(path, { memory: '1MB' })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      option: 'memory',
    });
  });

  test('is read again and spilled if it leaves no memory for the trace', async () => {
    // One timestamp has 380,000 rows, for which the budget has room only without the other rows.
    const lines = `${'s,a,1,5\n'.repeat(380_000)}${createArray(20_000, (time) => `a,b,1,${time + 6}\n`).join('')}`;
    const path = createTempFile(`from,to,value,timestamp\n${lines}`);
    using trace = await traceFunds(path, { addresses: ['s'], memory: '20MB', transfers: false });
    expect(trace.getAddresses().map(({ remaining }) => remaining)).toEqual([360_000, 20_000]);
  });

  test('reports progress, and can be aborted', async () => {
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === 'trace' && controller.abort();
    await expect(runTrace(rows, { onProgress, signal: controller.signal })).rejects.toMatchObject({
      code: 'ABORTED',
    });
  });

  test('has a page whose nodes and links count every address and transfer', async () => {
    using trace = await traceFunds(rows, { addresses: [source, second] });
    const out = join(createTempDirectory(), 'trace.html');
    await writeTraceReport(trace, { out });
    const data = JSON.parse(/id="data">(.*?)<\/script>/.exec(readText(out))[1]);
    const { reachedCount, transferCount, sent } = trace.summary;
    expect(sumBy(data.nodes, 'addressCount')).toBe(reachedCount + 2);
    expect(sumBy(data.nodes, 'remaining') / sent).toBeCloseTo(1, 10);
    expect(sumBy(data.links, 'transferCount')).toBe(transferCount);
    expect(data.transfers.length).toBeLessThan(transferCount);
    expect(new Set(data.transfers.map(({ link }) => link)).size).toBe(data.links.length);
    const isMislinked = (transfer) =>
      ['from', 'to'].some((end) => {
        const { address = transfer[end] } = data.nodes[data.links[transfer.link][end]];
        return address !== transfer[end];
      });
    expect(data.transfers.filter(isMislinked)).toEqual([]);
  });
});

const chainRows = [
  { ...createTransfer(0, 1, 100, 4), hash: createHash(1) },
  { ...createTransfer(9, 1, 150, 4), hash: createHash(2) },
  { ...createTransfer(1, 2, 200, 2), hash: createHash(3) },
];

test('since and until drop rows, whereas start keeps them in the balances', async () => {
  const rows = [createTransfer(0, 1, 100, 3), createTransfer(0, 1, 200), createTransfer(1, 2, 300)];
  for (const input of [rows, createTempFile(toCsv(rows))]) {
    const listCarried = async (options) =>
      (await runTrace(input, options)).transfers.map(({ carried }) => carried);
    expect(await listCarried({ since: 200 })).toEqual([1, 1]);
    expect(await listCarried({ start: 200 })).toEqual([1, 0.25]);
    expect(await listCarried({ until: 200 })).toEqual([3, 1]);
  }
});

test('a token is traced apart from the coin, and failed transactions are not traced', async () => {
  const token = createAddress(77);
  const path = createCsv(
    'from,to,value,timestamp,token_address,status',
    's,a,1,1,,1',
    's,b,2,2,,0',
    `s,c,3,3,${token},1`,
  );
  expect(await traceRemaining(path)).toEqual({ a: 1 });
  expect(await traceRemaining(path, { asset: token })).toEqual({ c: 3 });
});

test('a missing source causes a warning and an empty trace', async () => {
  const onWarning = vi.fn<() => void>();
  for (const input of [[], chainRows]) {
    expect(await runTrace(input, { addresses: ['absent'], onWarning })).toMatchObject({
      sent: 0,
      addresses: [],
    });
    expect(onWarning.mock.lastCall[1]).toMatchObject({ code: 'ACCOUNTS_MISSING' });
    expect(onWarning.mock.lastCall[0]).not.toContain('asset');
  }
  const path = createCsv(
    'from,to,value,timestamp,token_address',
    'a,b,1,1,',
    `s,c,3,3,${createAddress(77)}`,
  );
  await runTrace(path, { addresses: ['s'], onWarning });
  expect(onWarning.mock.lastCall[0]).toContain('asset selects another asset');
});

test('a mistyped address in --stop is not reported as a missing file', () => {
  const { status, stderr } = runCli([
    'trace',
    createTempFile(toCsv(chainRows)),
    '--address',
    's',
    '--stop',
    '0x12ab',
  ]);
  expect([status, stderr]).toEqual([
    2,
    expect.stringContaining('neither a file nor 0x and 40 hex digits'),
  ]);
});

test.each([
  [{ addresses: [] }, 'addresses'],
  [{ addresses: undefined }, 'addresses'],
  [{ direction: 'up' }, 'direction'],
  [{ hops: 0 }, 'hops'],
  [{ minAmount: -1 }, 'minAmount'],
  [{ stop: 'a' }, 'stop'],
  [{ start: 'soon' }, 'start'],
  [{ transfers: false }, 'transfers'],
  [{ unit: 'wei' }, 'unit'],
  [{ minAmont: 1 }, 'minAmont'],
])('%j is rejected', async (options, option) => {
  await expect(runTrace(chainRows, options)).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    option,
  });
});

test('every format has the rows of both tables', async () => {
  const blocklist = [{ address: third, list: '=scams, 2024', category: 'mixer' }];
  using trace = await traceFunds(chainRows, { addresses: [source], blocklist });
  expect(trace.getAddresses(1, 2)).toMatchObject([{ ...blocklist[0], received: 1, onwardRows: 0 }]);
  for (const [table, expected] of Object.entries({
    addresses: trace.getAddresses(),
    transfers: trace.getTransfers(),
  })) {
    const directory = createTempDirectory();
    for (const format of ['csv', 'json', 'jsonl', 'parquet', 'arrow'])
      await writeTrace(trace, { table, out: join(directory, `t.${format}`) });
    const files = readDirectoryTree(directory);
    expect(JSON.parse(files['t.json'])).toEqual(expected);
    expect(files['t.jsonl']).toBe(expected.map((row) => `${JSON.stringify(row)}\n`).join(''));
    expect(await readParquet(join(directory, 't.parquet'))).toEqual(expected);
    expect(tableFromIPC(Buffer.from(files['t.arrow'], 'latin1')).toArray()).toEqual(expected);
    let text = '';
    const out = new Writable({ write: (chunk, _, done) => done(void (text += String(chunk))) });
    await writeTrace(trace, { table, out });
    expect(text).toBe(files['t.csv']);
    expect(text).toContain(table === 'addresses' ? `,"'=scams, 2024",mixer\n` : createHash(3));
  }
  trace.release();
  expect(() => trace.getAddresses()).toThrow(expect.objectContaining({ code: 'RELEASED' }));
});

test('the command writes its outputs, and a rerun does not read them as a ledger', () => {
  const directory = createTempDirectory({ 'in/ledger.csv': toCsv(chainRows), 'scams.txt': third });
  const args = `trace in --address ${source} --blocklist scams.txt --overwrite`.split(' ');
  const outputArgs = ['--transfers-out', 'in/transfers.csv', '--report', 'in/trace.html'];
  const { stdout, stderr } = runCli([...args, ...outputArgs], { cwd: directory });
  expect(stdout).toBe(
    'address,hops,received,remaining,firstTimestamp,lastTimestamp,onwardRows,cutOff,list,category\n' +
      `${second},1,4,3,100,100,1,0,,\n${third},2,1,1,200,200,0,0,scams.txt,\n`,
  );
  expect(stderr).toContain('1 ETH ended at 1 address with no outgoing rows');
  expect(stderr).toContain('1 ETH reached 1 address on a block list');
  expect(parseCsv(readText(directory, 'in/transfers.csv'))[1]).toMatchObject({ carried: '1' });
  expect(runCli([...args, ...outputArgs], { cwd: directory }).stdout).toBe(stdout);

  const stopped = runCli([...args, '--stop', second, '--json'], { cwd: directory });
  expect(JSON.parse(stopped.stdout)).toMatchObject([{ address: second, remaining: 4, cutOff: 1 }]);
  for (const invalidArgs of [
    ['trace', 'in'],
    [...args, '--out', 'in/ledger.csv'],
  ])
    expect(runCli(invalidArgs, { cwd: directory }).status).toBe(2);
  expect(
    runCli(['trace', 'absent', '--address', source, '--transfers-out', 't.xlsx']).stderr,
  ).toContain('--transfers-out must be a path that ends in');
});
