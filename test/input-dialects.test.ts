import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { inspect, readGraphs, TsgnError } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, runCli, runSql, toCsv } from './support/files.ts';
import { createArray, createSkewedLedger, createTransfer } from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';

const transactions = [
  createTransfer(0xa, 0xb, 1_614_834_367, 1234.5),
  createTransfer(0xb, 0xc, 1_616_000_000, 0.25),
  createTransfer(0xc, 0xa, 1_617_000_000, 3),
];
const validCsv = toCsv(transactions);
const readRows = async (contents, options = {}) =>
  getTransactionRows(await readGraphs(createTempFile(contents), options));
const createColumnCsv = (name: string, cells: string[]) =>
  `from,to,value,timestamp\n${cells.map((cell, i) => (name === 'value' ? `a,b,"${cell}",${i}` : `a,b,${i},"${cell}"`)).join('\n')}`;

describe('file dialects', () => {
  test.each(
    Object.entries({
      semicolons: validCsv.replaceAll(',', ';'),
      'decimal commas': validCsv.replaceAll(',', ';').replaceAll('.', ','),
      tabs: validCsv.replaceAll(',', '\t'),
      'upper case': validCsv.toUpperCase(),
      'a BOM and CRLF': `\uFEFF${validCsv.replaceAll('\n', '\r\n')}`,
      'carriage returns': validCsv.replaceAll('\n', '\r'),
      'mixed line ends': validCsv.replace('\n', '\r\n'),
      'blank rows': validCsv.replaceAll('\n', '\n\n,,,\n  \n'),
      'a title': `My "wallet", 2021\n\nsep=,\n${validCsv}`,
      'spaces around cells': validCsv.replaceAll(',', ' , '),
      'quotes everywhere': validCsv.replaceAll(/[^,\n]+/g, '"$&"'),
      'trailing separators': validCsv.replaceAll(/(\d)\n/g, '$1,,\n'),
      'a repeated header': validCsv.replace(/\n(?=0x0+c)/, '\nfrom,to,value,timestamp\n'),
      'a note over several lines': validCsv
        .replace('\n', ',note\n')
        .replace('367\n', '367,"a, b\nc"\n'),
      'a field of 3 MB': validCsv
        .replace('\n', ',input\n')
        .replaceAll(/(\d)\n/g, `$1,0x${'ab'.repeat(1.5e6)}\n`),
      gzip: gzipSync(validCsv),
      JSON: JSON.stringify(transactions, null, 1),
      'JSON with a BOM, in gzip': gzipSync(`\uFEFF${JSON.stringify(transactions)}`),
      'JSON Lines': transactions.map((row) => JSON.stringify(row)).join('\r\n\r\n'),
    }),
  )('%s', async (_, contents) => {
    expect(await readRows(contents)).toEqual(transactions);
  });

  test.each(['copy.csv.zst', 'copy.jsonl.zst', 'copy.parquet'])('%s', async (name) => {
    const directory = createTempDirectory({ 'a.csv': validCsv });
    await runSql(
      `COPY (SELECT * REPLACE (to_timestamp(timestamp) AS timestamp) FROM read_csv('${directory}/a.csv', types = {'from': 'VARCHAR', 'to': 'VARCHAR'})) TO '${directory}/${name}'`,
    );
    const bytes = readFileSync(join(directory, name));
    expect(await readRows(bytes)).toEqual(transactions);
    await expect(readRows(bytes.subarray(0, -12))).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  });

  test('a truncated gzip file is rejected', async () => {
    await expect(
      readRows(gzipSync(toCsv(createSkewedLedger(20_000, 100))).subarray(0, 150_000)),
    ).rejects.toThrow('Cannot read the archive');
  });

  test('file names with special characters, globs and standard input are read', async () => {
    const directory = createTempDirectory({
      "it's [1]*.csv": validCsv,
      "it's 1x.csv": validCsv,
      'day=3/b.csv': validCsv,
    });
    expect((await inspect(join(directory, "it's [1]*.csv"))).transactions).toBe(3);
    expect((await inspect([join(directory, '**/*.csv'), directory])).skipped.duplicate).toBe(6);
    expect(
      JSON.parse(runCli(['inspect', '-', '--json'], { input: gzipSync(validCsv) }).stdout)
        .transactions,
    ).toBe(3);
  });

  test('another time zone and locale change nothing', () => {
    const path = createTempFile(createColumnCsv('timestamp', ['2021-03-04 05:06:07']));
    const env = { ...process.env, TZ: 'Asia/Kolkata', LC_ALL: 'de_DE.UTF-8' };
    const inspection = JSON.parse(
      runCli(['inspect', path, '--json', '--since', '2021-03-04 05:06'], { env }).stdout,
    );
    expect(inspection.firstTimestamp).toBe(1_614_834_367);
  });
});

describe('amounts', () => {
  const readAmounts = async (cells, options = {}) =>
    (await readRows(createColumnCsv('value', cells), options)).map(({ amount }) => amount);

  test.each([
    [
      ['1.5e3', '+2', '.5', '-0', '1.234'],
      [1500, 2, 0.5, 0, 1.234],
    ],
    [
      ['1,234', '1,234.5', "1'000", '1 000 000', '12,34,567'],
      [1234, 1234.5, 1000, 1e6, 1_234_567],
    ],
    [
      ['1.234', '1,234', '2,5', '1.234,5', '1,5E-03'],
      [1234, 1.234, 2.5, 1234.5, 0.0015],
    ],
    [
      ['1,234E+00', '2,500E-01'],
      [1.234, 0.25],
    ],
    [
      ['2 ETH', '1 wei', '3 Gwei', '0.5\u00a0Ether'],
      [2, 1e-18, 3e-9, 0.5],
    ],
    [
      ['7', '0x0de0b6b3a7640000', '1.5e+18', '100000000000000000000.0'],
      [7e-18, 1, 1.5, 100],
    ],
    [
      [`${2n ** 256n - 1n}`, `0x${'f'.repeat(64)}`],
      createArray(2, () => Number(`${2n ** 256n - 1n}e-18`)),
    ],
  ])('%j', async (cells, expected) => {
    expect(await readAmounts(cells)).toEqual(expected);
  });

  test('the option unit overrides inference', async () => {
    expect(await readAmounts(['5'], { unit: 'gwei' })).toEqual([5e-9]);
    expect(await readAmounts(['1e60', '0.5'], { unit: 'ether' })).toEqual([1e60, 0.5]);
  });

  test.each([
    [['1,234', '5'], /could mark decimals or thousands/],
    [['1.5', '2,5', '1,234'], /mix decimal marks/],
    [['0.5', '3000000000'], /Set unit: "ether" or unit: "wei"/],
    [['1 ETH', '1 BNB'], /both ETH and BNB/],
  ])('%j is ambiguous', async (cells, message) => {
    await expect(readAmounts(cells)).rejects.toThrow(message);
  });

  test('any wei reads as the nearest double of its ether, in decimal or hex', async () => {
    const values = await fc.sample(
      fc.bigInt(0n, 2n ** 255n).chain((max) => fc.nat(255).map((bits) => max >> BigInt(bits))),
      500,
    );
    const expected = values.map((wei) => Number(`${wei}e-18`));
    expect(await readAmounts(values.map(String), { unit: 'wei' })).toEqual(expected);
    expect(
      await readAmounts(
        values.map((wei) => `0x${wei.toString(16)}`),
        { unit: 'wei' },
      ),
    ).toEqual(expected);
  });
});

describe('times', () => {
  const readTimestamps = async (cells, options = {}) =>
    (await readRows(createColumnCsv('timestamp', cells), options))
      .toSorted((a, b) => a.amount - b.amount)
      .map(({ timestamp }) => timestamp);

  test('all formats of one timestamp are equal', async () => {
    const cells = [
      '1614834367',
      '1614834367000',
      '1614834367000000000',
      '1614834367.0',
      '1.614834367e9',
      '1,614,834,367',
      '0x60406abf',
      '2021-03-04 05:06:07',
      '2021-03-04T05:06:07.000Z',
      '2021-03-04 05:06:07 UTC',
      '2021/3/4 5:06:07',
      '2021-03-04T10:36:07+05:30',
      '2021-03-03 21:06:07 -0800',
      '04.03.2021 05:06:07',
      '4 March 2021 05:06:07',
      'Mar-04-2021 05:06:07 AM +UTC',
      'Thu, 04 Mar 2021 05:06:07 GMT',
      'Thu Mar 04 2021 06:06:07 GMT+0100 (Central European Time)',
    ];
    expect(await readTimestamps(cells)).toEqual(cells.map(() => 1_614_834_367));
  });

  test('any date agrees with the standard library', async () => {
    const dates = await fc.sample(
      fc.date({ min: new Date(1e12), max: new Date(4e12), noInvalidDate: true }),
      300,
    );
    const expected = dates.map((date) => Math.floor(date / 1000));
    expect(await readTimestamps(dates.map((date) => date.toUTCString()))).toEqual(expected);
    expect(
      await readTimestamps(dates.map((date) => date.toLocaleString('en-US', { timeZone: 'UTC' }))),
    ).toEqual(expected);
    expect(
      await readTimestamps(dates.map((date) => date.toLocaleString('en-GB', { timeZone: 'UTC' }))),
    ).toEqual(expected);
  });

  test('the order of day and month comes from the column or dateOrder, or is an error', async () => {
    const march = Date.UTC(2021, 2, 4) / 1000;
    expect((await readTimestamps(['04/03/2021', '25/03/2021']))[0]).toBe(march);
    expect((await readTimestamps(['3/4/21', '3/25/21']))[0]).toBe(march);
    expect(await readTimestamps(['04/03/2021'], { dateOrder: 'dmy' })).toEqual([march]);
    await expect(readTimestamps(['04/03/2021'])).rejects.toMatchObject({ option: 'dateOrder' });
    await expect(readTimestamps(['25/03/2021', '03/25/2021'])).rejects.toThrow('mix two orders');
  });

  test("a date column may hold a spreadsheet's day numbers", async () => {
    expect(
      (await readRows('from,to,value,date\na,b,1,44259.5\na,b,1,20210305')).map(
        (row) => row.timestamp,
      ),
    ).toEqual([1_614_859_200, 1_614_902_400]);
  });

  test('a time window includes both ends, and the entire last day', async () => {
    expect(await readRows(validCsv, { since: 1_616_000_000, until: '2021-03-29' })).toEqual(
      transactions.slice(1),
    );
    expect(await readRows(validCsv, { until: new Date(1_616_000_000_000) })).toEqual(
      transactions.slice(0, 2),
    );
    await expect(readRows(validCsv, { until: '2021' })).rejects.toThrow(
      'could be a date or Unix seconds',
    );
    await expect(readRows(validCsv, { since: '2021-02-30' })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option: 'since',
      received: '2021-02-30',
    });
  });
});

describe('files that share a header', () => {
  // Many tiny files are scanned apart from a large one, and before it.
  const readTinyThenLarge = (tinyRow: string, largeRow: string) =>
    readGraphs(
      createTempDirectory({
        ...Object.fromEntries(
          createArray(64, (i) => [`${i}.csv`, `from;to;value;date\n${tinyRow}\n`]),
        ),
        'z.csv': `from;to;value;date\n${`${largeRow}\n`.repeat(20_000)}`,
      }),
    ).then(getTransactionRows);

  test('all use the date order and decimal mark that a later file determines', async () => {
    const [first] = await readTinyThenLarge('a;b;1;04/03/2021', 'a;b;1;25/12/2021');
    expect(first.timestamp).toBe(Date.UTC(2021, 2, 4) / 1000);
    const rows = await readTinyThenLarge('a;b;1.234;2021-03-04', 'a;b;0,5;2021-12-25');
    expect(rows[0].amount).toBe(1234);
  });

  test('are rejected if ether follows wei', async () => {
    await expect(
      readTinyThenLarge('a;b;3000000000;2021-03-04', 'a;b;1.5;2021-03-04'),
    ).rejects.toThrow(/1.5 is not an integer number of wei/);
  });
});

test('column names in a non-Latin script are distinguished', async () => {
  const directory = createTempDirectory({
    'a.csv': ',from,to,сумма,плата,timestamp\n0,a,b,5,1,1\n',
    'b.csv': ',from,to,плата,сумма,timestamp\n0,a,b,1,7,2\n',
  });
  const rows = getTransactionRows(await readGraphs(directory, { columns: { amount: 'Сумма' } }));
  expect(rows.map(({ amount }) => amount)).toEqual([5, 7]);
});

describe('a bad row', () => {
  const createCsvWithRow = (row: string) =>
    `title\nfrom,to,value,timestamp,status,note\na,b,1,1,ok,"x\ny"\n\n${row}\na,b,1,2,ok,z\n`;

  test.each([
    ['a,b,lots,1,ok,', /line 6, column "value": "lots" is not an amount/],
    ['a,b,-2,1,ok,', /line 6, column "value": "-2"/],
    ['a,b,NaN,1,ok,', /line 6, column "value": "NaN"/],
    ['a,b,1e99,1,ok,', /line 6, column "value": "1e99"/],
    [',b,1,1,ok,', /line 6, column "from": "" is not an address/],
    ['a,b,1,2021-02-30,ok,', /line 6, column "timestamp": "2021-02-30"/],
    ['a,b,1,2021-02-03 10:00 CST,ok,', /line 6, column "timestamp"/],
    ['a,b,1,1.61483E+09,ok,', /line 6, column "timestamp"/],
    ['a,b,1,1,perhaps,', /line 6, column "status": "perhaps"/],
    ['a,b,1', /line 6: the row does not have the header's 6 fields/],
    ['a,b,1,234,1,ok,z', /line 6: the row does not have/],
  ])('%s', async (row, message) => {
    await expect(readRows(createCsvWithRow(row))).rejects.toThrow(message);
    expect(
      await inspect(createTempFile(createCsvWithRow(row)), { skipBadRows: true }),
    ).toMatchObject({
      transactions: 2,
      skipped: { badRow: 1 },
    });
  });

  test.each([
    ['a,b,oops,1', /line 400002, column "value"/],
    ['a,b,1,"1', /not closed/],
  ])('far into a large file is found: %s', async (row, message) => {
    const rows = `${'a'.repeat(30)},${'b'.repeat(30)},1,1\n`;
    await expect(
      readRows(`from,to,value,timestamp\n${rows.repeat(400_000)}${row}\n${rows}`),
    ).rejects.toThrow(message);
  });

  test('a file that is truncated inside a quoted value is rejected, compressed or not', async () => {
    const completeCsv = `from,to,value,timestamp\n${'"a","b","1","1",""\n'.repeat(3)}`;
    expect(await readRows(completeCsv)).toHaveLength(3);
    for (const end of [
      '"',
      '"a',
      '"a","b","1","1',
      '"a","b","1","1","x""\n',
      'a,"b,1,1\na,b,1,""\n',
    ]) {
      await expect(readRows(completeCsv + end)).rejects.toThrow(
        'line 5: a quoted value is not closed',
      );
      await expect(readRows(gzipSync(completeCsv + end))).rejects.toThrow('line 5: a quoted value');
    }
    expect(
      await readRows('from,to,value,timestamp,note\na,b,1,1,5" disk\na,b,1,1,"x,"\n'),
    ).toHaveLength(2);
  });

  test('is not reported for mixed line ends in a quoted file', async () => {
    const rows = '"a","b","1","1"\n'.repeat(50);
    const mixed = `from,to,value,timestamp\n${rows}${rows.replaceAll('\n', '\r\n')}${rows}`;
    expect(await readRows(mixed)).toHaveLength(150);
    await expect(readRows(`${mixed}"a","b,"1","1"\n${rows}`)).rejects.toThrow('line 152');
  });

  test('in JSON is named by its record', async () => {
    await expect(
      readRows(JSON.stringify([transactions[0], { ...transactions[1], amount: 'x' }])),
    ).rejects.toThrow(/record 2, column "amount"/);
  });
});

describe('limits', () => {
  test.each([
    [`{"result": ${'['.repeat(200_000)}`, /nests deeper than 64/],
    [`${validCsv}a,b,1,${'9'.repeat(34e6)}\n`, /a row is over/],
  ])('throw LIMIT_EXCEEDED, and are named in the message (case %#)', async (contents, message) => {
    await expect(readRows(contents)).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: expect.stringMatching(message),
    });
  });

  test('UTF-16 is named as the cause', async () => {
    await expect(readRows(Buffer.from(`\uFEFF${validCsv}`, 'utf16le'))).rejects.toThrow(
      'not UTF-8',
    );
  });
});

test.each([validCsv, JSON.stringify({ result: transactions })])(
  'a corrupt file is either read or rejected with an input error (case %#)',
  async (text) => {
    const fragments = fc.constantFrom(
      '"',
      ',',
      '\n',
      '\r',
      '\0',
      '[',
      '{',
      '}',
      '\\',
      "'",
      'e',
      '-',
      '\xff',
      '0x',
      '',
      ';',
    );
    const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(3), fragments), {
      minLength: 1,
      maxLength: 3,
    });
    const getOutcome = (contents) =>
      inspect(createTempFile(Buffer.from(contents, 'latin1'))).then(
        ({ transactions: count }) => count <= 6,
        (error) => (error instanceof TsgnError && error.isInputError) || error,
      );
    await fc.assert(
      fc.asyncProperty(edits, async (list) => {
        expect(
          await getOutcome(
            list.reduce(
              (corrupted, [offset, deleteCount, insertion]) =>
                corrupted.slice(0, offset) + insertion + corrupted.slice(offset + deleteCount),
              text,
            ),
          ),
        ).toBe(true);
      }),
      { numRuns: Number(process.env.TSGN_RUNS ?? 80) },
    );
  },
);
