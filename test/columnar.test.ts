// Parquet and Arrow output against CSV, read by DuckDB and Flechette; and Arrow tables in memory.

import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as arrow from '@uwdata/flechette';
import * as fc from 'fast-check';
import {
  buildArrowTables,
  buildTsgn,
  computeFeatures,
  computeFlowFeatures,
  createGraphs,
  embed,
  loadDetector,
  readGraphs,
  streamGraphs,
  toArrowTable,
  writeFeatures,
  writeGraphs,
  writeVectors,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readParquet,
  readText,
  root,
  runCli,
  runSql,
  toCsv,
} from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

const tableNames = ['nodes', 'edges', 'graphs'];
const readArrowTable = (path: string) => arrow.tableFromIPC(new Uint8Array(readFileSync(path)));
const readArrow = (pattern: string) =>
  globSync(pattern)
    .toSorted()
    .flatMap((path) => readArrowTable(path).toArray());

const matchWeight = (weight: number) => expect.closeTo(weight, 5);

/** Returns matchers for the rows of CSV files, which round a logarithmic weight. */
function readExpectedRows(pattern: string) {
  const parseCell = (name: string, cell: string) => {
    if (cell === '') return null;
    if (/^(graph|from|to|address|variant|asset|hash)$/.test(name)) return cell;
    return name === 'weight' ? matchWeight(Number(cell)) : Number(cell);
  };
  return globSync(pattern)
    .toSorted()
    .flatMap((path) => parseCsv(readText(path)))
    .map((row) =>
      Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, parseCell(name, cell)])),
    );
}

/** Rounds a weight to 32 bits, since DuckDB prints a float in its shortest form. */
const roundWeight = (row) =>
  typeof row.weight === 'number' ? { ...row, weight: Math.fround(row.weight) } : row;

/** Checks that the three formats have equal rows, and returns the directory of their outputs. */
async function checkFormatsAgree(source, options, suffix = '') {
  const directory = createTempDirectory();
  for (const format of ['csv', 'parquet', 'arrow'] as const)
    await writeGraphs(source, { ...options, format, out: join(directory, format) });
  for (const table of tableNames) {
    const getPattern = (format) => join(directory, format, `${table}${suffix}.${format}`);
    const rows = readArrow(getPattern('arrow'));
    expect(
      (await readParquet(getPattern('parquet'))).map(roundWeight),
      `the table ${table}`,
    ).toEqual(rows.map(roundWeight));
    expect(rows, `the table ${table}`).toEqual(readExpectedRows(getPattern('csv')));
  }
  return directory;
}

describe('graph files', () => {
  test('have the same values in CSV, Parquet and Arrow', async () => {
    const arbitraryOptions = fc.record({
      variant: fc.constantFrom(
        'tn',
        'tsgn',
        'directed',
        'temporal',
        'multiple',
        'teg',
        'transfers',
      ),
      weight: fc.constantFrom('log10', 'minimum', 'none'),
    });
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, arbitraryOptions, async (rows, options) => {
        using graphs = await createGraphs(rows, { allAccounts: true });
        await checkFormatsAgree(graphs, options);
      }),
      { numRuns: 10, seed: 1 },
    );
  });

  test.each([undefined, '2/2'])('join the parts of a job with the shard %s', async (shard) => {
    const input = createTempFile(toCsv(createSkewedLedger(5000, 2500)));
    const source = streamGraphs(input, { allAccounts: true, memory: '1MB', shard });
    const directory = await checkFormatsAgree(source, { variant: 'tn' }, shard ? '/*' : '');
    const [manifestPath] = globSync(join(directory, 'arrow', 'manifest*'));
    expect(JSON.parse(readText(manifestPath)).parts.length).toBeGreaterThan(1);
  });

  test('reserve the dictionary of listed targets, and copy no batch', async () => {
    const input = createTempFile(toCsv(createSkewedLedger(5000, 40)));
    const labels = createArray(50, (index) => ({
      address: createAddress(index),
      label: 0 as const,
    }));
    const source = streamGraphs(input, { labels, memory: '1MB' });
    const directory = await checkFormatsAgree(source, { variant: 'transfers' });
    const out = join(directory, 'arrow');
    expect(JSON.parse(readText(out, 'manifest.json')).parts.length).toBeGreaterThan(1);
    // A copy would have removed the space of the ten absent accounts.
    expect(readFileSync(join(out, 'edges.arrow')).indexOf(Buffer.alloc(10 * 42))).toSatisfy(
      (offset) => offset > 0 && offset < 4000,
    );
  });

  test('keep their columns without rows', async () => {
    using graphs = await createGraphs([createTransfer(1, 2, 1)]);
    for (const source of [graphs, graphs.select([])]) {
      const directory = await checkFormatsAgree(source, { variant: 'temporal' });
      const { names, numRows } = readArrowTable(join(directory, 'arrow', 'edges.arrow'));
      expect([names, numRows]).toEqual([['graph', 'source', 'target', 'weight'], 0]);
    }
  });

  test('split a node across chunks, and do not depend on the thread count', async () => {
    const hub = createArray(1100, (i) => createTransfer(0, i + 1, i, 1 + (i % 7)));
    using graphs = await createGraphs(hub);
    const { source, target, weight } = (await buildTsgn(graphs)).graph(0);
    const directory = createTempDirectory();
    const writeEdges = async (format, threads: number) => {
      const out = join(directory, `${format}${threads}`);
      await writeGraphs(graphs, { out, format, threads });
      return join(out, `edges.${format}`);
    };
    const [arrowPath, parquetPath] = [await writeEdges('arrow', 1), await writeEdges('parquet', 1)];
    expect(readFileSync(await writeEdges('arrow', 3)).equals(readFileSync(arrowPath))).toBe(true);
    expect(readFileSync(await writeEdges('parquet', 3)).equals(readFileSync(parquetPath))).toBe(
      true,
    );

    const table = readArrowTable(arrowPath);
    for (const [name, expected] of Object.entries({ source, target, weight })) {
      const cells = table.getChild(name).toArray();
      const mismatchIndex = expected.findIndex((value, row) => value !== cells[row]);
      expect([cells.length, mismatchIndex], `the column ${name}`).toEqual([604_450, -1]);
    }
    // A checksum that depends on each row's position is much faster than reading the rows as JSON.
    const checksumPath = join(directory, 'checksum.csv');
    await runSql(`COPY (SELECT sum(file_row_number * (3 * source + target + floor(1024 * weight)::INT))
      FROM read_parquet('${parquetPath}', file_row_number = true)) TO '${checksumPath}' (HEADER false)`);
    expect(Number(readText(checksumPath))).toBe(
      target.reduce(
        (total, node, row) =>
          total + row * (3 * source[row] + node + Math.floor(1024 * weight[row])),
        0,
      ),
    );
  });

  test('keep quotes, line breaks and formulas in their text', async () => {
    const addresses = ['=1+1', 'é "a",\n𝄞'];
    const [from, to] = addresses;
    using graphs = await createGraphs([{ from, to, amount: 1, timestamp: 1 }], { addresses });
    const directory = createTempDirectory();
    for (const [format, readRows] of [
      ['parquet', readParquet],
      ['arrow', readArrow],
    ] as const) {
      await writeGraphs(graphs, { out: join(directory, format), format, variant: 'temporal' });
      expect(
        await readRows(join(directory, format, `nodes.${format}`)),
        `the format ${format}`,
      ).toMatchObject(addresses.map((graph) => ({ graph, from, to })));
    }
  });

  test('list each graph with its label, target node, sizes and slices', async () => {
    const ledger = [
      createTransfer(1, 2, 100),
      createTransfer(2, 3, 200),
      createTransfer(3, 4, 600),
    ];
    const [second, third] = [createAddress(2), createAddress(3)];
    using graphs = await readGraphs(createTempFile(toCsv(ledger)), {
      labels: createTempFile(`address,label\n${second},1\n${third},0\n`),
    });
    const buildRows = async (options) => (await buildArrowTables(graphs, options)).graphs.toArray();
    const [secondRow, thirdRow] = [
      { graph: second, address: second, label: 1, nodes: 3, edges: 2 },
      { graph: third, address: third, label: 0, nodes: 3, edges: 2 },
    ];
    expect(await buildRows({ variant: 'teg', slices: 4 })).toEqual([
      { ...secondRow, targetNode: 0, slices: 4, sliceStart: 100, sliceSeconds: 25 },
      { ...thirdRow, targetNode: 0, slices: 4, sliceStart: 200, sliceSeconds: 100 },
    ]);
    expect((await buildRows({ variant: 'tn' }))[0]).toEqual({ ...secondRow, targetNode: 1 });
    expect((await buildRows({}))[0]).toEqual({
      ...secondRow,
      targetNode: null,
      nodes: 2,
      edges: 1,
    });
  });
});

test('without Zstandard, Parquet is uncompressed, and compressed input is still read', async () => {
  const directory = createTempDirectory();
  const input = join(directory, 'ledger.parquet');
  await runSql(`COPY (FROM read_csv('${join(root, 'examples', 'ledger.csv')}', all_varchar = true))
    TO '${input}' (COMPRESSION zstd)`);
  const buildEdges = async (name, env) => {
    const out = join(directory, name);
    const flags = ['--all-accounts', '--min-transactions=20', '--variant=tn', '--format=parquet'];
    expect(runCli(['build', input, ...flags, '--out', out], { env }).status).toBe(0);
    const [path, codecs] = [join(out, 'edges.parquet'), join(out, 'codecs.csv')];
    await runSql(
      `COPY (SELECT DISTINCT compression FROM parquet_metadata('${path}')) TO '${codecs}'`,
    );
    return { codecs: parseCsv(readText(codecs)), rows: await readParquet(path) };
  };
  const { rows } = await buildEdges('default', process.env);
  expect(rows.length).toBeGreaterThan(100);
  expect(await buildEdges('plain', { ...process.env, TSGN_DISABLE_ZSTD: '1' })).toEqual({
    codecs: [{ compression: 'UNCOMPRESSED' }],
    rows,
  });
});

const readExampleGraphs = () =>
  readGraphs(join(root, 'examples', 'ledger.csv'), {
    labels: join(root, 'examples', 'labels.csv'),
  });

test.each([
  ['features', writeFeatures, {}],
  ['flow features', writeFeatures, { method: 'flow' }],
  ['vectors', writeVectors, { method: 'deepwalk', dimensions: 4, walks: 1 }],
] as const)('%s have the same values in CSV, Parquet and Arrow', async (_, write, options) => {
  using graphs = (await readExampleGraphs()).select([0, 1, 2, 70]);
  const directory = createTempDirectory();
  for (const name of ['t.csv', 't.parquet', 't.feather'])
    await write(graphs, { ...options, out: join(directory, name) });
  const rows = readArrow(join(directory, 't.feather'));
  expect(rows.length).toBeGreaterThan(3);
  expect(rows).toEqual(readExpectedRows(join(directory, 't.csv')));
  expect(JSON.stringify(await readParquet(join(directory, 't.parquet')))).toBe(
    JSON.stringify(rows),
  );
});

describe('Arrow tables in memory', () => {
  test('equal the files of writeGraphs, within maxEdges', async () => {
    using graphs = await readExampleGraphs();
    const out = createTempDirectory();
    await writeGraphs(graphs, { out, variant: 'temporal', format: 'arrow' });
    const tables = await buildArrowTables(graphs, { variant: 'temporal' });
    for (const name of tableNames)
      expect(tables[name].toArray(), `the table ${name}`).toEqual(
        readArrow(join(out, `${name}.arrow`)),
      );
    await expect(buildArrowTables(graphs, { maxEdges: 5 })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: expect.stringContaining('maxEdges'),
    });
  });

  test('hold features, and share the memory of vectors', async () => {
    using graphs = (await readExampleGraphs()).select([0, 1, 70]);
    for (const table of [await computeFeatures(graphs), await computeFlowFeatures(graphs)])
      expect((await toArrowTable(table)).toArray()).toEqual([...table]);
    const vectors = await embed(graphs, { method: 'deepwalk', dimensions: 4, walks: 1 });
    const table = await toArrowTable(vectors);
    expect(table.getChild('vector').at(0).buffer).toBe(vectors.values.buffer);
    if (!(table instanceof arrow.Table))
      throw new Error('toArrowTable must return a Flechette table.');
    expect(arrow.tableFromIPC(arrow.tableToIPC(table, {})).at(1)).toEqual({
      graph: vectors.graphs[1],
      vector: vectors.values.slice(4, 8),
    });
    await expect(toArrowTable(graphs)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });

  const [from, to] = [[1, 2, 2].map(createAddress), [2, 3, 4].map(createAddress)];
  const timestamp = [1_700_000_000, 1_700_000_600, 1_700_000_700];
  const columns = { from, to, amount: [20, 1.5, 0.25], timestamp };
  const readTransactions = async (rows) => (await createGraphs(rows)).transactions(0);

  test('are read as columns', async () => {
    const table = arrow.tableFromArrays(
      { ...columns, timestamp: timestamp.map((seconds) => new Date(seconds * 1000)) },
      { maxBatchRows: 2 },
    );
    expect(await readTransactions(table)).toEqual(await readTransactions(columns));
    using detector = await loadDetector();
    expect(await detector.score(table)).toEqual(await detector.score(columns));
    const withNull = arrow.tableFromArrays({ ...columns, amount: [0.5, null, 1] });
    await expect(createGraphs(withNull)).rejects.toThrow('transactions[1].amount must be');
  });

  test('are read with their wei, binary addresses and statuses', async () => {
    const table = arrow.tableFromArrays(
      {
        from: [...from, from[0]].map((address) => Uint8Array.fromHex(address.slice(2))),
        to: [...to, to[1]],
        value: [2000n, 150n, 25n, 100n].map((hundredths) => hundredths * 10n ** 16n),
        timestamp: [...timestamp, 1_700_000_800],
        status: [1, 1, 1, 0],
      },
      { types: { from: arrow.binary(), value: arrow.decimal(38, 0) }, useDecimalInt: true },
    );
    expect(await readTransactions(table)).toEqual(await readTransactions(columns));
  });
});
