// Archives, workbooks and Arrow files, and the limits of the formats that DuckDB scans.

import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { constants, gzipSync, zstdCompressSync } from 'node:zlib';
import { binary, decimal, tableFromArrays, tableToIPC, timestamp } from '@uwdata/flechette';
import * as fc from 'fast-check';
import { inspect, readGraphs, TsgnError } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createWorkbook, createZip } from './support/archives.ts';
import { createTempDirectory, createTempFile, root, runCli, toCsv } from './support/files.ts';
import { createTransfer } from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';

const transactions = [
  createTransfer(0xa, 0xb, 1_614_834_367, 1234.5),
  createTransfer(0xb, 0xc, 1_616_000_001, 0.25),
  createTransfer(0xc, 0xa, 1_617_000_002, 3),
];
const header = ['from', 'to', 'value', 'date'];
const sheet = [
  header,
  ...transactions.map((row) => [row.from, row.to, row.amount, new Date(row.timestamp * 1000)]),
];
const workbook = createWorkbook({ Export: sheet });
const zip = createZip({
  'a.csv': toCsv(transactions.slice(0, 2)),
  'inner/b.json.gz': gzipSync(JSON.stringify(transactions.slice(1))),
});
const getColumn = (name: string) => transactions.map((row) => row[name]);
const arrowTable = tableFromArrays(
  {
    from: getColumn('from').map((text) => Buffer.from(text.slice(2), 'hex')),
    to: getColumn('to').map((hash) => ({ hash })),
    value: getColumn('amount'),
    time: getColumn('timestamp').map((seconds) => new Date(seconds * 1000)),
  },
  { types: { from: binary(), value: decimal(38, 2), time: timestamp() } },
);
const arrowFile = tableToIPC(arrowTable, { format: 'file' });
const readFixture = (name: string) => readFileSync(join(root, 'test', 'fixtures', name));
const readRows = async (contents, name?: string) =>
  getTransactionRows(await readGraphs(createTempFile(contents, name)));

test.each(
  Object.entries({
    'a.xlsx': workbook,
    'a.zip': zip,
    'workbook.zip': createZip({ 'a.xlsx': workbook, '__MACOSX/._a.xlsx': '\0' }),
    'a.arrow': arrowFile,
    'a.arrows': tableToIPC(arrowTable, { format: 'stream' }),
    // pyarrow wrote these three from `transactions`.
    'lz4.feather': readFixture('lz4.feather'),
    'zstd.feather': readFixture('zstd.feather'),
    'decimal-45-2.parquet': readFixture('decimal-45-2.parquet'),
    'pandas.json': JSON.stringify(
      Object.fromEntries(
        ['from', 'to', 'amount', 'timestamp'].map((name) => [
          name,
          Object.fromEntries(getColumn(name).entries()),
        ]),
      ),
    ),
  }),
)('%s reads by name and in a directory', async (name, contents) => {
  expect(await readRows(contents, name)).toEqual(transactions);
  expect(getTransactionRows(await readGraphs(createTempDirectory({ [name]: contents })))).toEqual(
    transactions,
  );
});

test('a workbook reads from standard input, and as labels beside the ledger', async () => {
  expect(JSON.parse(runCli(['inspect', '-', '--json'], { input: workbook }).stdout)).toMatchObject({
    transactions: 3,
    layouts: [{ format: 'xlsx' }],
  });
  const directory = createTempDirectory({
    'a.zip': zip,
    'labels.xlsx': createWorkbook({
      Labels: [
        ['address', 'label'],
        [transactions[0].to, 1],
      ],
    }),
  });
  expect(
    (await readGraphs(directory, { labels: join(directory, 'labels.xlsx') })).graphs,
  ).toMatchObject([{ label: 1 }]);
});

test('every file and sheet is read, or listed as skipped', async () => {
  const directory = createTempDirectory({
    'a.xlsx': createWorkbook({
      Notes: [['Exported in March']],
      First: sheet.slice(0, 2),
      Empty: [],
      Second: [header, sheet[2]],
    }),
    'b.zip': createZip({ 'c.csv': toCsv(transactions.slice(2)), 'README.md': '' }),
    'old.xls': '',
  });
  const { transactions: count, skippedFiles, warnings } = await inspect(directory);
  expect(count).toBe(3);
  expect(skippedFiles.map(({ name }) => name.slice(directory.length + 1))).toEqual([
    'old.xls',
    'b.zip/README.md',
    'a.xlsx/Notes',
  ]);
  expect(warnings).toEqual([expect.stringContaining('old.xls'), expect.stringContaining('Notes')]);
});

test("a glob skips Spark's _temporary, unless it starts inside", async () => {
  const directory = createTempDirectory({
    'a.csv': toCsv(transactions.slice(1)),
    '_temporary/0/b.csv': toCsv(transactions.slice(0, 1)),
  });
  expect((await inspect(join(directory, '**/*.csv'))).transactions).toBe(2);
  expect((await inspect(join(directory, '_temporary/*/*.csv'))).transactions).toBe(1);
});

describe('a glob', () => {
  // Each file has one transaction, whose amount is a distinct power of two.
  const names = ['1.csv', '2.csv', '.hidden.csv', 'x.csv/3.csv', 'a [1]/4.csv', 'b (1)/5.csv'];
  const createDirectory = () =>
    createTempDirectory(
      Object.fromEntries(
        names.map((name, index) => [name, toCsv([createTransfer(1, 2, 5, 2 ** index)])]),
      ),
    );

  test.each([
    ['*.csv', 3],
    ['.*.csv', 4],
    ['**/*.csv', 59],
    ['{1,2}.csv', 3],
    ['(1|2).csv', 3],
    ['[23].csv', 2],
    ['[!1].csv', 2],
    ['a [1]/*.csv', 16],
    [String.raw`a \[1\]/*.csv`, 16],
    ['b (1)/*.csv', 32],
  ])('%s matches the expected files', async (pattern, totalAmount) => {
    expect(await inspect(join(createDirectory(), pattern))).toMatchObject({ totalAmount });
  });

  test('follows symbolic links, except broken and cyclic ones', async () => {
    const [directory, target] = [createTempDirectory({}), createDirectory()];
    symlinkSync(join(target, '1.csv'), join(directory, 'file.csv'));
    symlinkSync(join(target, 'x.csv'), join(directory, 'directory'));
    symlinkSync('missing', join(directory, 'broken.csv'));
    symlinkSync('self.csv', join(directory, 'self.csv'));
    symlinkSync('.', join(directory, 'cycle'));
    expect(await inspect(join(directory, '**/*.csv'))).toMatchObject({
      totalAmount: 9,
      skipped: { duplicate: 0 },
    });
  });
});

describe('zstd', () => {
  const headerFrame = zstdCompressSync('from,to,value,timestamp\n');
  const rows = 'a,b,1,1\n'.repeat(5000);
  const frame = zstdCompressSync(rows);

  test('reads every frame of a concatenation', async () => {
    const contents = Buffer.concat([headerFrame, ...Array(20).fill(frame)]);
    expect((await inspect(createTempFile(contents))).transactions).toBe(100_000);
  });

  const checksummed = zstdCompressSync(rows, { params: { [constants.ZSTD_c_checksumFlag]: 1 } });
  test.each(
    Object.entries({
      'truncated in its magic number': frame.subarray(0, 2),
      'truncated in its data': frame.subarray(0, -3),
      'with a corrupt magic number': frame.with(0, 0),
      'with a wrong checksum': checksummed.with(checksummed.length - 1, ~checksummed.at(-1)),
    }),
  )('rejects a last frame %s', async (_, lastFrame) => {
    await expect(
      inspect(createTempFile(Buffer.concat([headerFrame, frame, lastFrame]))),
    ).rejects.toThrow('Cannot read the archive');
  });
});

test.each([
  [
    'a.xlsx',
    createWorkbook({ Export: [...sheet, ['a', 'b', 'lots', 1]] }),
    /a\.xlsx, line 5, column "value"/,
  ],
  ['a.xlsx', createWorkbook({ One: [['x']], Two: [['y']] }), /holds no transactions/],
  ['a.json', '// export\n[{"from": "a"}]', /If it is JSON, remove the text around it/],
  ['a.zip', createZip({ 'b.csv': 'from,to\n' }), /a\.zip\/b\.csv holds no transactions/],
  ['a.zip', createZip({ 'b.md': '' }), /no data file/],
  ['a.zip', createZip({ 'b.zip': zip }), /inside an archive/],
  ['a.zip', createZip({ 'b.csv': toCsv(transactions) }, 4e9), /expands to over/],
  ['a.zip', createZip({ 'b.csv': toCsv(transactions) }, 10), /Cannot read .*a\.zip/],
  ['a.zip', zip.subarray(0, -30), /Cannot read .*a\.zip/],
  [
    'a.json',
    '{"from":{"0":"a","1":"b"},"to":{"1":"a","0":"b"},"value":{"0":1,"1":1},"time":{"0":1,"1":1}}',
    /same row labels/,
  ],
])('an invalid %s is rejected (case %#)', async (name, contents, message) => {
  await expect(readRows(contents, name)).rejects.toThrow(message);
});

test.each(
  Object.entries({
    'a.zip': zip,
    'a.xlsx': workbook,
    'a.arrow': arrowFile,
    'a.feather': readFixture('lz4.feather'),
  }),
)(
  'a corrupt %s is either read or rejected with an input error',
  async (name, contents) => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.nat(contents.length - 1), fc.nat(255)), {
          minLength: 1,
          maxLength: 3,
        }),
        async (edits) => {
          const corrupted = Buffer.from(contents);
          for (const [index, byte] of edits) corrupted[index] = byte;
          const outcome = await inspect(createTempFile(corrupted, name)).then(
            () => true,
            (error) => (error instanceof TsgnError && error.isInputError) || error,
          );
          expect(outcome).toBe(true);
        },
      ),
      { numRuns: Number(process.env.TSGN_RUNS ?? 15) },
    );
  },
  600_000,
);

test.each([
  ['its package', {}],
  [
    'its library',
    {
      [`node_modules/@duckdb/node-bindings-${process.platform}-${process.arch}/package.json`]: '{}',
    },
  ],
])('DuckDB without %s gives a message and no stack trace', (_, files) => {
  const directory = createTempDirectory({
    'node_modules/@duckdb/node-bindings/index.js': '',
    ...files,
  });
  cpSync(join(root, 'dist'), join(directory, 'dist'), { recursive: true });
  for (const path of [
    'package.json',
    'build',
    'node_modules/commander',
    'node_modules/node-gyp-build',
  ])
    symlinkSync(join(root, path), join(directory, path));
  const args = [
    join(directory, 'dist/cli/main.js'),
    'inspect',
    createTempFile(JSON.stringify(transactions), 'input.json'),
  ];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^tsgn: .*Install tsgn again.*\n$/),
  });
});

describe('CSV', () => {
  const start = `from,to,value,timestamp,input\n${'a,b,1,1,0x\n'.repeat(20)}`;

  test.each(['', '\r\n\r\n'])('keeps a long last row that ends in %j', async (end) => {
    const text = `${start}a,b,1,2,0x${'ab'.repeat(5e6)}${end}`;
    expect(await readRows(text)).toHaveLength(21);
    expect(await readRows(gzipSync(text))).toHaveLength(21);
  });

  test('rejects a last row that is over the limit', async () => {
    await expect(readRows(`${start}a,b,1,2,${'0'.repeat(34e6)}`)).rejects.toThrow(
      'last line: a row is over',
    );
  });

  test('names the line of a quote that a later quote closes', async () => {
    const text = `${start}a,"b,1,1,0x\n${'a,b,1,1,0x\n'.repeat(9)}a,b,1,1,"x"\n`;
    await expect(inspect(createTempFile(text), { skipBadRows: true })).rejects.toThrow(
      'line 22: a quoted value is not closed',
    );
  });

  test('names the line of an unclosed quote that extends over the next cell', async () => {
    const path = createTempFile(`${start}"a","b,"1","1",""\n"a","b","1","1",""\n`);
    await expect(inspect(path, { skipBadRows: true })).rejects.toThrow(
      'line 22: a quoted value is not closed',
    );
  });

  test('distinguishes an unquoted thousands separator from a following number', async () => {
    const text = 'from,to,time,amount,gas,note\na,b,1,12,500,\n';
    expect(await readRows(text)).toMatchObject([{ amount: 12 }]);
    await expect(readRows(`${text}a,b,2,12,500,21,\n`)).rejects.toThrow(
      'line 3: the row does not have',
    );
  });

  test('rejects an amount that is missing beside a 0', async () => {
    const text = 'From,To,UnixTimestamp,Value_IN(ETH),Value_OUT(ETH)\na,b,1,,2\na,b,2,3,\n';
    expect(await readRows(text)).toMatchObject([{ amount: 2 }, { amount: 3 }]);
    await expect(readRows(`${text}a,b,3,n/a,0\n`)).rejects.toThrow(
      'line 4, column "Value_IN(ETH)"',
    );
  });
});
