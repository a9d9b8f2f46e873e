// The core splits regular CSV, and reads CSV and Parquet in parallel segments. DuckDB's sequential
// parser, which reads every compressed file, is the oracle.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { inspect, readGraphs } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, runSql } from './support/files.ts';
import { createArray } from './support/ledgers.ts';

const header = 'from,to,value,timestamp';

async function getOutcome(path, options = {}) {
  try {
    return (await readGraphs(path, options)).transactions(0);
  } catch ({ code, message }) {
    return { code, message: message.replace('.gz', '') };
  }
}

test('the core reads or rejects a CSV file exactly as DuckDB does', async () => {
  const cell = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom('a', '"é,c"', '"a""b"', '""""', ' b ', '€😀', '"b"') },
    fc.constantFrom('', '""', '"a\nb"', 'a"b', '"a"b', ' "a"', '"a" ', '"a', '\u0001', 'a\rb'),
  );
  const line = fc.oneof(
    { weight: 10, arbitrary: fc.tuple(cell, cell).map((cells) => `${cells.join()},"2.5",3`) },
    fc.constantFrom('', header, 'a,b,oops,2', 'a,b,1', 'a,b,1,2,3', 'a,b,1,2,', ' ', ',,,'),
  );
  const invalidUtf8 = [
    [0xff],
    [0xc0, 0x80],
    [0xed, 0xa0, 0x80],
    [0xe2, 0x82],
    [0xf4, 0x90, 0x80, 0x80],
  ];
  const contents = fc
    .tuple(
      fc.constantFrom('', '\uFEFF', 'My wallet\n\n'),
      fc.array(line, { maxLength: 4 }),
      fc.constantFrom('\n', '\n', '\r\n', '\r'),
      fc.boolean(),
      fc.oneof({ weight: 8, arbitrary: fc.constant([]) }, fc.constantFrom(...invalidUtf8)),
    )
    .map(([start, lines, end, isEnded, bytes]) =>
      Buffer.concat([
        Buffer.from(`${start.replaceAll('\n', end)}${header}${end}x`),
        Buffer.from(bytes),
        Buffer.from([',y,1,1', ...lines].join(end) + (isEnded ? end : '')),
      ]),
    );
  const path = join(createTempDirectory(), 'input.csv');
  await fc.assert(
    fc.asyncProperty(contents, async (bytes) => {
      writeFileSync(path, bytes);
      writeFileSync(`${path}.gz`, gzipSync(bytes));
      expect(await getOutcome(path)).toEqual(await getOutcome(`${path}.gz`));
    }),
    { numRuns: 40 },
  );
});

test.each(['input.csv', 'input.csv.gz'])(
  '%s may have a title with other line endings',
  async (name) => {
    const text = `My wallet\n\n${header}\r\na,b,1,2\r\na,c,1,3\r\n`;
    const path = createTempFile(name.endsWith('.gz') ? gzipSync(text) : text, name);
    expect((await getOutcome(path)).timestamp).toEqual(Float64Array.of(2, 3));
  },
);

describe('a CSV file of several segments', () => {
  // With lines of 32 bytes, a line starts at each multiple of 1 MiB unless the header shifts them.
  const rowCount = 100_000;
  const pad = (number, width) => String(number).padStart(width, '0');
  const lines = createArray(
    rowCount,
    (row) => `a${pad(row % 977, 7)},b${pad(row % 31, 7)},1.5,${pad(row, 9)}`,
  );
  const createText = (rows, headerBytes = 32) =>
    `${header.padEnd(headerBytes - 1)}\n${rows.join('\n')}`;

  test.each([31, 32, 33])('has each row once after a header of %i bytes', async (headerBytes) => {
    const { timestamp } = await getOutcome(createTempFile(createText(lines, headerBytes)), {
      threads: 3,
    });
    expect(timestamp).toHaveLength(rowCount);
    expect(timestamp.every((time, row) => time === row)).toBe(true);
  });

  test.each([1, 4])('names the line of its first bad row on %i threads', async (threads) => {
    const rows = lines.with(70_000, 'a,b,oops,1').with(99_000, 'a,b,1,oops').with(5, '');
    expect(await getOutcome(createTempFile(createText(rows)), { threads })).toEqual({
      code: 'INVALID_INPUT',
      message: expect.stringContaining('line 70002'),
    });
  });

  test.each([
    ['a quoted value that looks like many rows', `"${lines.slice(0, 40_000).join('\n')}",b,1,1`],
    ['a line longer than a segment', `${'a'.repeat(1.5e6)},b,1,1`],
  ])('may have %s', async (_, line) => {
    const path = createTempFile(createText(lines.with(50_000, line)));
    expect(await inspect(path, { threads: 3 })).toMatchObject({ transactions: rowCount });
  });
});

test('Parquet files of any row group size have the inspection of their CSV', async () => {
  const directory = createTempDirectory();
  const selectRows = (
    begin,
    end,
  ) => `SELECT 'a' || hash(i % 50000) AS "from", 'b' || hash(i) AS "to",
    (i % 7)::DOUBLE AS value, i AS timestamp FROM range(${begin}, ${end}) numbers(i)`;
  const copyRows = (begin, end, name, options = '') =>
    `COPY (${selectRows(begin, end)}) TO '${join(directory, name)}' ${options};`;
  await runSql(`${copyRows(0, 450_000, 'all.csv')} ${copyRows(0, 10, '0.parquet')}
    ${copyRows(10, 10, '1.parquet')} ${copyRows(10, 300_000, '2.parquet', '(ROW_GROUP_SIZE 500000)')}
    ${copyRows(300_000, 449_000, '3.parquet', '(ROW_GROUP_SIZE 30000)')} ${copyRows(449_000, 450_000, '4.parquet')}`);
  const { transactions, addresses, totalAmount } = await inspect(join(directory, 'all.csv'), {
    unit: 'ether',
  });
  expect([transactions, addresses]).toEqual([450_000, 500_000]);
  expect(await inspect(join(directory, '*.parquet'), { threads: 3, unit: 'ether' })).toMatchObject({
    transactions,
    addresses,
    totalAmount,
  });
});

test('the first 4,096 tokens have exact row counts, however the file is segmented', async () => {
  const tokenCount = 5000;
  const lines = createArray(4 * tokenCount, (row) => {
    const token = (tokenCount - (row % tokenCount)).toString(16).padStart(40, '0');
    return `0x${token},a,b,1,${row},${' '.repeat(40)}`;
  });
  const path = createTempFile(`token_address,${header},note\n${lines.join('\n')}`);
  const { assets } = await inspect(path, { threads: 2 });
  expect(assets.map(({ rows }) => rows)).toEqual(createArray(4096, () => 4));
});

test('concurrent reads wait for a slot, and an abort ends the wait', async () => {
  const path = createTempFile(`${header}\na,b,1,2\n`);
  const controller = new AbortController();
  const reads = createArray(300, () => readGraphs(path));
  const abortedRead = readGraphs(path, { signal: controller.signal });
  const failedReads = createArray(300, () => readGraphs(`${path}.missing`).catch(() => 'failed'));
  controller.abort();
  await expect(abortedRead).rejects.toMatchObject({ code: 'ABORTED' });
  expect(new Set(await Promise.all(failedReads))).toEqual(new Set(['failed']));
  const sets = await Promise.all([...reads, readGraphs(path)]);
  expect(new Set(sets.map((graphs) => graphs.transactionCount))).toEqual(new Set([1]));
});
