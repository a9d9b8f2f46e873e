// The core decodes the pages of flat Parquet files. DuckDB is the oracle: it reads any file that has
// a column named file_row_number.

import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { zstdCompressSync } from 'node:zlib';
import * as fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { buildArrowTables, inspect, readGraphs, streamGraphs } from 'tsgn';
import { beforeEach, describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, runSql } from './support/files.ts';
import { createArray } from './support/ledgers.ts';

let directory: string;
let corePath: string;
let oraclePath: string;
beforeEach(() => {
  directory = createTempDirectory();
  [corePath, oraclePath] = ['core', 'oracle'].map((name) => join(directory, `${name}.parquet`));
});

const onWarning = () => {};

/** Returns every transfer with its kept cells and its facts, or the error. */
async function readOutcome(path, keep) {
  try {
    using graphs = await readGraphs(path, { keep, onWarning, unit: 'ether', addresses: ['a0'] });
    const { edges } = await buildArrowTables(graphs, { variant: 'transfers' });
    return { edges: edges.toArray(), activity: graphs.getActivity(0) };
  } catch ({ code, message }) {
    return { code, message: message.replace(path, '') };
  }
}

test('version 2 pages of any size and codec are read as DuckDB reads them', async () => {
  const allowNull = (arbitrary) => fc.option(arbitrary, { freq: 4 });
  const row = fc.record({
    to: fc.constantFrom('b', 'é€😀', '0xABCDEF0123456789', null),
    value: fc.double({ min: 0, max: 1e6, noNaN: true }),
    timestamp: fc.bigInt(0n, 2n ** 40n),
    success: allowNull(fc.boolean()),
    input: allowNull(fc.constantFrom('0x', '0xa9059cbb00000000', `${' '.repeat(11)}é0xab`)),
    text: allowNull(fc.string({ unit: 'binary', maxLength: 200, size: 'medium' })),
    bytes: allowNull(fc.uint8Array({ maxLength: 20 })),
    small: allowNull(fc.integer()),
    large: allowNull(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
  });
  const types = {
    from: 'STRING',
    to: 'STRING',
    value: 'DOUBLE',
    timestamp: 'INT64',
    success: 'BOOLEAN',
    input: 'STRING',
    text: 'STRING',
    bytes: 'BYTE_ARRAY',
    small: 'INT32',
    large: 'INT64',
  };
  const layout = fc.record({
    codec: fc.constantFrom('UNCOMPRESSED', 'SNAPPY', 'ZSTD'),
    pageSize: fc.constantFrom(16, 500, 1e6),
    rowGroupSize: fc.constantFrom(7, 1e6),
  });
  const runs = fc.array(fc.tuple(row, fc.constantFrom(1, 1, 1, 20)), {
    minLength: 1,
    size: 'medium',
  });
  await fc.assert(
    fc.asyncProperty(runs, layout, async (rowRuns, options) => {
      const rows = rowRuns.flatMap(([cells, count]) =>
        createArray(count, () => ({ from: 'a0', ...cells })),
      );
      const columnData = Object.entries(types).map(([name, type]) => ({
        name,
        type,
        data: rows.map((cells) => cells[name]),
        nullable: name !== 'value',
      }));
      const writeFile = (path, columns) => {
        const compressors = { ZSTD: zstdCompressSync };
        writeFileSync(
          path,
          Buffer.from(parquetWriteBuffer({ ...options, compressors, columnData: columns })),
        );
      };
      writeFile(corePath, columnData);
      writeFile(oraclePath, [...columnData, { ...columnData[2], name: 'file_row_number' }]);
      const keep = ['text', 'bytes', 'small', 'large', 'success'];
      const expected = await readOutcome(oraclePath, keep);
      expect(expected).toHaveProperty('edges');
      expect(await readOutcome(corePath, keep)).toEqual(expected);
    }),
    { numRuns: 12 },
  );
});

test.each([
  ['snappy', 'i'],
  ['zstd', 'make_timestamp(1614834367123456 + i * 1001)'],
  ['uncompressed', 'make_timestamp(1614834367123456 + i * 1001)::TIMESTAMP_MS'],
  ['snappy', 'make_timestamp_ns(1614834367123456789 + i * 1001)'],
  ['snappy', "CASE WHEN i = 2900 THEN 'infinity' ELSE make_timestamp(i) END::TIMESTAMPTZ"],
])('version 1 pages in %s with the time %s are read as DuckDB reads them', async (codec, time) => {
  const rows = `SELECT 'a0' AS "from", unhex(md5((i % 90)::VARCHAR)) AS "to", hash(i) % 1000 AS value,
      ${time} AS timestamp, i % 11 > 0 AS success, (4294967295 - i)::UINTEGER AS word, hash(i) AS long,
      CASE WHEN i % 700 > 300 THEN repeat(md5(i::VARCHAR)[:1 + i % 9], i % 40) END AS text,
      NULL::VARCHAR AS absent, unhex('a9059cbb00'[:2 * (i % 6)]) AS input
    FROM range(3000) numbers(i)`;
  await runSql(`COPY (${rows}) TO '${corePath}' (COMPRESSION ${codec});
    COPY (SELECT *, 0 AS file_row_number FROM (${rows})) TO '${oraclePath}'`);
  const keep = ['word', 'long', 'text', 'absent'];
  const expected = await readOutcome(oraclePath, keep);
  expect(expected).toHaveProperty(time.includes('infinity') ? 'code' : 'edges');
  expect(await readOutcome(corePath, keep)).toEqual(expected);
});

/** Writes one row for each of `cells`, which are the stored values of the column `element`. */
function writeColumn(path, element, cells, otherColumns = {}) {
  const columns = Object.entries({ from: 'a0', to: 'b', value: '1', date: '1', ...otherColumns })
    .filter(([name]) => name !== element.name)
    .map(([name, cell]) => ({ name, data: cells.map(() => cell) }));
  const schema = [
    { name: 'root', num_children: columns.length + 1 },
    ...columns.map(({ name }) => ({ name, type: 'BYTE_ARRAY', converted_type: 'UTF8' })),
    element,
  ].map((field, index) => (index > 0 ? { ...field, repetition_type: 'REQUIRED' } : field));
  const columnData = [...columns, { name: element.name, data: cells }];
  writeFileSync(path, Buffer.from(parquetWriteBuffer({ schema, columnData })));
}

const createDecimalElement = (name, byteCount, precision, scale) => ({
  name,
  type: 'FIXED_LEN_BYTE_ARRAY',
  type_length: byteCount,
  converted_type: 'DECIMAL',
  precision,
  scale,
});

test('a decimal of any size has its exact digits', async () => {
  const column = fc.integer({ min: 4, max: 32 }).chain((byteCount) => {
    const precision = Math.floor((8 * byteCount - 1) * Math.log10(2));
    const maxValue = 10n ** BigInt(precision) - 1n;
    return fc.tuple(
      fc.constant([byteCount, precision]),
      fc.nat(precision - 1),
      fc.array(fc.oneof(fc.bigInt(-maxValue, maxValue), fc.bigInt(-2n, 2n)), { minLength: 1 }),
    );
  });
  await fc.assert(
    fc.asyncProperty(column, async ([size, scale, values]) => {
      writeColumn(corePath, createDecimalElement('memo', ...size, scale), values);
      const expected = values.map((value) => {
        const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0');
        const parts = [digits.slice(0, digits.length - scale), digits.slice(digits.length - scale)];
        return (value < 0n ? '-' : '') + parts.filter(Boolean).join('.');
      });
      const { edges } = await readOutcome(corePath, ['memo']);
      expect(edges.map(({ memo }) => memo).toSorted()).toEqual(expected.toSorted());
    }),
    { numRuns: 10 },
  );
});

describe('the types of other writers', () => {
  const readFirstEdge = async (path) => {
    const outcome = await readOutcome(path, []);
    return outcome.edges?.[0] ?? outcome;
  };

  test("BigQuery's BIGNUMERIC is rounded once", async () => {
    writeColumn(corePath, createDecimalElement('value', 32, 76, 38), [5n * 10n ** 35n]);
    expect(await readFirstEdge(corePath)).toMatchObject({ amount: 0.005 });
  });

  test('a 128-bit integer of Polars is little-endian', async () => {
    const bytes = Buffer.alloc(16);
    bytes.writeBigUInt64LE(1234n);
    writeColumn(corePath, { name: 'value', type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 }, [
      bytes,
    ]);
    writeFileSync(corePath, readFileSync(corePath, 'latin1').replace('hyparq', 'Polars'), 'latin1');
    expect(await readFirstEdge(corePath)).toMatchObject({ amount: 1234 });
  });

  test.each([
    [
      { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'NANOS' },
      1614816000_500000000n,
      1614816000.5,
    ],
    [{ type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' }, 20210304_000n, 20210304],
    [undefined, 20210304n, 1614816000],
  ])('a date of the logical type %o is converted', async (type, cell, timestamp) => {
    writeColumn(corePath, { name: 'date', type: 'INT64', logical_type: type }, [cell]);
    expect(await readFirstEdge(corePath)).toMatchObject({ timestamp });
  });

  test("Spark's INT96 is read as DuckDB reads it", async () => {
    const bytes = Buffer.alloc(12);
    bytes.writeBigInt64LE(3600_250_000_999n);
    bytes.writeInt32LE(2_459_278, 8);
    const element = { name: 'date', type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12 };
    writeColumn(corePath, element, [bytes]);
    writeColumn(oraclePath, element, [bytes], { file_row_number: '0' });
    for (const path of [corePath, oraclePath]) {
      // The writer has no INT96, so the footer's type 7 is replaced by 3, both zigzag-encoded.
      const text = readFileSync(path, 'latin1').replaceAll('\x15\x0e', (match, offset, file) =>
        offset > file.indexOf('root') ? '\x15\x06' : match,
      );
      writeFileSync(path, text, 'latin1');
      expect(await readFirstEdge(path)).toMatchObject({ timestamp: 1614819600.25 });
    }
  });

  test('nanoseconds with a time zone are read by DuckDB too', async () => {
    const type = { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'NANOS' };
    const element = { name: 'date', type: 'INT64', logical_type: type };
    writeColumn(oraclePath, element, [1614816000_500000000n], { file_row_number: '0' });
    expect(await readFirstEdge(oraclePath)).toMatchObject({ timestamp: 1614816000.5 });
  });

  test('an address without the annotation of a string is text', async () => {
    const address = `0x${'ab'.repeat(20)}`;
    writeColumn(corePath, { name: 'to', type: 'BYTE_ARRAY' }, [Buffer.from(address)]);
    using graphs = await readGraphs(corePath);
    expect(graphs.transactions(0).addresses).toContain(address);
  });
});

describe('a directory', () => {
  const selectRows = (columns) =>
    `(SELECT 'a' AS "from", 'b' AS "to", i AS timestamp, ${columns} FROM range(4) numbers(i))`;

  test('keeps the scale of each of its decimals, and may have files without rows', async () => {
    await runSql(`COPY ${selectRows('2::DECIMAL(38, 0) AS value')} TO '${directory}/1.parquet';
      COPY ${selectRows('0.25::DECIMAL(38, 18) AS value')} TO '${directory}/2.parquet' (COMPRESSION gzip);
      COPY ${selectRows('3::DECIMAL(38, 0) AS value')} TO '${directory}/_metadata' (FORMAT parquet)`);
    const emptyFile = parquetWriteBuffer({ columnData: [] });
    writeFileSync(join(directory, '3.parquet'), Buffer.from(emptyFile));
    expect(await inspect(join(directory, '*'))).toMatchObject({ totalAmount: 9 });
  });

  test.each(['parquet', 'csv'])('gives the partition columns of %s files', async (format) => {
    const token = `0x${'c'.repeat(40)}`;
    const rows = selectRows(`i + 1 AS value, (i = 0)::INTEGER AS is_error, i AS day,
      CASE WHEN i = 3 THEN '${token}' END AS token_address`);
    await runSql(`COPY ${rows} TO '${directory}'
      (FORMAT ${format}, PARTITION_BY (token_address, is_error, day))`);
    expect(await inspect(directory)).toMatchObject({
      totalAmount: 5,
      skipped: { failed: 1, otherAsset: 1 },
    });
    expect(await inspect(directory, { asset: token })).toMatchObject({ totalAmount: 4 });
    expect(await inspect(directory, { columns: { ignore: 'is_error' } })).toMatchObject({
      totalAmount: 6,
    });
  });

  test('may have a column named file_index', async () => {
    await runSql(
      `COPY ${selectRows('1 AS value, i AS File_Index')} TO '${corePath}' (COMPRESSION gzip)`,
    );
    expect(await inspect(directory, { keep: 'file_index' })).toMatchObject({ transactions: 4 });
  });

  test('of files without an extension is an error that suggests a pattern', async () => {
    const parent = dirname(createTempFile('PAR1', '000000000000'));
    await expect(inspect(parent)).rejects.toThrow(`pass the pattern ${join(parent, '*')}.`);
  });
});

test('a file with corrupt pages is either read or rejected with an input error', async () => {
  await runSql(`COPY (SELECT 'a' || i % 3 AS "from", md5(i::VARCHAR) AS "to", i / 2 AS value,
    i AS timestamp FROM range(40) numbers(i)) TO '${oraclePath}'`);
  const original = readFileSync(oraclePath);
  const pageBytes = original.length - 8 - original.readUInt32LE(original.length - 8);
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 4, max: pageBytes - 1 }),
      fc.nat(255),
      async (offset, byte) => {
        writeFileSync(corePath, original.with(offset, byte));
        expect([undefined, 'INVALID_INPUT']).toContain((await readOutcome(corePath, [])).code);
      },
    ),
    { numRuns: 15 },
  );
});

test('pages that exceed the memory budget are refused', async () => {
  await runSql(`COPY (SELECT i || repeat('a', 70_000) AS "from", "from" AS "to", 1.5::DOUBLE AS value,
    i AS timestamp FROM range(1000) numbers(i)) TO '${corePath}' (COMPRESSION zstd, DICTIONARY_SIZE_LIMIT 0)`);
  await expect(inspect(corePath, { memory: '10MB' })).rejects.toMatchObject({
    code: 'OUT_OF_MEMORY',
    option: 'memory',
    message: expect.stringContaining('Parquet pages'),
  });
});

describe('rows with a wide kept column', () => {
  const rowCount = 3000;
  const writeWideRows = (path, sender, time = 'i') =>
    runSql(`COPY (SELECT ${sender} AS "from", 'b' || i % 1000 AS "to", 1.5::DOUBLE AS value, ${time} AS timestamp,
      repeat(md5(i::VARCHAR), 60) AS memo FROM range(${rowCount}) numbers(i)) TO '${path}'
      ${path.endsWith('.parquet') ? '(COMPRESSION uncompressed)' : ''}`);

  // Under 1MB, the scan pauses and spills inside a segment. A decimal time needs DuckDB's decoder.
  test.each([
    ['wide.csv', 'i'],
    ['wide.parquet', 'i'],
    ['decimal.parquet', 'i::DECIMAL(10, 1)'],
  ])('are each read once from %s when they spill', async (name, time) => {
    const path = join(directory, name);
    await writeWideRows(path, "'a' || i % 100", time);
    const addresses = createArray(100, (index) => `a${index}`);
    const times: number[] = [];
    for await (using graphs of streamGraphs(path, {
      addresses,
      keep: 'memo',
      memory: '1MB',
      threads: 1,
    }))
      for (const index of graphs.graphs.keys()) times.push(...graphs.transactions(index).timestamp);
    expect(times.toSorted((a, b) => a - b)).toEqual(createArray(rowCount, (row) => row));
  });

  test('lower the transaction limit of a graph', async () => {
    const path = join(directory, 'hub.parquet');
    await writeWideRows(path, "'hub'");
    expect(await inspect(path)).toMatchObject({ transactions: rowCount });
    const stream = streamGraphs(path, { addresses: ['hub'], keep: 'memo', memory: '2MB' });
    expect((await Array.fromAsync(stream)).flatMap(({ rejects }) => rejects)).toEqual([
      {
        graph: 'hub',
        measure: 'transactions',
        size: rowCount,
        reason: expect.stringMatching(/allows 1,0\d\d transactions/),
      },
    ]);
  });
});
