// The variants that have one row for each transfer, and the option `keep`.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from '@uwdata/flechette';
import * as fc from 'fast-check';
import {
  buildTsgn,
  createGraphs,
  measureGraphs,
  readGraphs,
  streamGraphs,
  toGraphology,
  writeGraphs,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readDirectoryTree,
  readParquet,
  readText,
  runCli,
  runSql,
} from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

const createHash = (id: number) => `0x${id.toString(16).padStart(64, '0')}`;
const notes = ['plain', 'a,"b"', ' two\nlines ', 'NULL', '<ü&💸>', '-0.5', '0xAB', null];
const keep = ['note', 'gas, "used"'];

/** Gives most rows a hash, and every row a cell in each column of `keep`. */
const addTexts = (rows) =>
  rows.map((row, index) => ({
    ...row,
    hash: index % 5 === 4 ? null : createHash(index + 1),
    [keep[0]]: notes[index % notes.length],
    [keep[1]]: String(21_000 + index),
  }));

const columns = ['from', 'to', 'amount', 'timestamp', 'hash', ...keep];
const toSortedLines = (rows) =>
  rows.map((row) => JSON.stringify(columns.map((name) => row[name] ?? null))).toSorted();
const quoteCell = (cell) => (cell === null ? '' : `"${String(cell).replaceAll('"', '""')}"`);
const formatCsv = (rows, names = columns) =>
  [names, ...rows.map((row) => names.map((name) => row[name]))]
    .map((cells) => `${cells.map(quoteCell).join()}\n`)
    .join('');
const selectStar = (rows, target) =>
  rows.filter(({ from, to }) => from === target || to === target);

/** Returns the transfers of a built graph, with the endpoints of its edges if it is `transfers`. */
function listTransfers(graph) {
  const { addresses, hash, kept, amount, timestamp } = graph;
  const [from, to] =
    graph.variant === 'transfers' ? [graph.source, graph.target] : [graph.from, graph.to];
  return createArray(from.length, (index) => ({
    from: addresses[from[index]],
    to: addresses[to[index]],
    amount: amount[index],
    timestamp: timestamp[index],
    hash: hash[index],
    ...Object.fromEntries(Object.keys(kept).map((name) => [name, kept[name][index]])),
  }));
}

function listGraphologyTransfers(graph) {
  const converted = toGraphology(graph);
  return graph.variant === 'multiple'
    ? converted.mapNodes((_, attributes) => attributes)
    : converted.mapEdges((_, attributes, _source, _target, from, to) => ({
        ...attributes,
        from: from.address,
        to: to.address,
      }));
}

/** Reads a table of an output directory with a reader other than tsgn's. */
async function readTable(directory: string, table: string, format: string) {
  const path = join(directory, `${table}.${format}`);
  if (format === 'arrow') return tableFromIPC(new Uint8Array(readFileSync(path))).toArray();
  if (format === 'parquet') return await readParquet(path);
  const copy = join(createTempDirectory(), 'copy.parquet');
  await runSql(`COPY (FROM read_csv('${path}', header = true, all_varchar = true)) TO '${copy}'`);
  return (await readParquet(copy)).map((row) => ({
    ...row,
    amount: Number(row.amount),
    timestamp: Number(row.timestamp),
  }));
}

function parseGexf(text: string, element: string) {
  const decode = (value) => value.replaceAll(/&#(\d+);/g, (_, code) => String.fromCodePoint(code));
  return Array.from(text.matchAll(new RegExp(`^<${element} .*`, 'gm')), ([line]) => {
    const pairs = line.matchAll(/for="(.*?)" value="(.*?)"|(source|target)="(\d+)"/g);
    const row = Object.fromEntries(
      pairs.map(([, name, value, end, node]) =>
        end ? [end, node] : [decode(name), decode(value)],
      ),
    );
    return { ...row, amount: Number(row.amount), timestamp: Number(row.timestamp) };
  });
}

describe.each(['transfers', 'multiple'])('%s', (variant) => {
  test('has each transfer once, with its hash and kept cells, also in graphology', async () => {
    const checkProperty = async (ledger) => {
      const rows = addTexts(ledger);
      const addresses = [0, 1, 2].map(createAddress);
      const graphs = await createGraphs(rows, { addresses, keep, onWarning: () => {} });
      for (const graph of await buildTsgn(graphs, { variant })) {
        const expected = toSortedLines(selectStar(rows, graph.name));
        expect(toSortedLines(listTransfers(graph))).toEqual(expected);
        expect(toSortedLines(listGraphologyTransfers(graph))).toEqual(expected);
      }
    };
    await fc.assert(fc.asyncProperty(arbitraryLedger, checkProperty));
  });

  test.each(['csv', 'parquet', 'arrow', 'gexf'])('keeps them in the format %s', async (format) => {
    const rows = addTexts(createSkewedLedger(300, 12));
    const [target, out] = [createAddress(1), createTempDirectory()];
    const source = streamGraphs(createTempFile(formatCsv(rows)), { addresses: [target], keep });
    await writeGraphs(source, { variant, format, out });
    const [nodes, edges] =
      format === 'gexf'
        ? ['node', 'edge'].map((element) => parseGexf(readText(out, `${target}.gexf`), element))
        : [await readTable(out, 'nodes', format), await readTable(out, 'edges', format)];
    const transfers =
      variant === 'multiple'
        ? nodes
        : edges.map((edge) => ({
            ...edge,
            from: nodes[edge.source].address,
            to: nodes[edge.target].address,
          }));
    expect(toSortedLines(transfers)).toEqual(toSortedLines(selectStar(rows, target)));
    expect(new Set(transfers.map(({ asset }) => asset))).toEqual(
      new Set([variant === 'transfers' ? 'ETH' : undefined]),
    );
  });

  test('lists them beside a TUDataset, in the order of its rows', async () => {
    const graphs = await createGraphs(addTexts(createSkewedLedger(100, 6)), {
      addresses: [0, 1].map(createAddress),
      keep,
    });
    const [out, warnings] = [join(createTempDirectory(), 'Set'), []];
    await writeGraphs(graphs, {
      variant,
      format: 'tudataset',
      out,
      onWarning: (_, { code }) => warnings.push(code),
    });
    expect(warnings).toEqual(variant === 'transfers' ? ['PARALLEL_EDGES'] : []);
    const built = [...(await buildTsgn(graphs, { variant }))];
    const expected = built.flatMap((graph, index) =>
      listTransfers(graph).map(({ amount, timestamp, hash, note }) => ({
        texts: { graph: String(index), hash, note },
        attributes: [Math.log1p(amount), timestamp - graphs.firstTimestamp(index)].map((value) =>
          expect.closeTo(value, 9),
        ),
      })),
    );
    const readNumbers = (name) =>
      readText(out, 'raw', `Set_${name}.txt`)
        .trim()
        .split('\n')
        .map((line) => line.split(', ').map(Number));
    expect(await readTable(out, 'transfers', 'csv')).toMatchObject(
      expected.map(({ texts }) => texts),
    );
    expect(readNumbers(variant === 'transfers' ? 'edge_attributes' : 'node_attributes')).toEqual(
      expected.map(({ attributes }) => attributes),
    );
    expect(readNumbers('A')).toHaveLength(built[0].edgeCount + built[1].edgeCount);
  });
});

test('transfers has the amounts as weights, and the asset of its set', async () => {
  const token = createAddress(77);
  const rows = [createTransfer(2, 1, 5, 3), createTransfer(1, 1, 6, 4), createTransfer(2, 1, 4, 2)];
  const graphs = await createGraphs(
    rows.map((row) => ({ ...row, token_address: token })),
    { asset: token },
  );
  const graph = (await buildTsgn(graphs, { variant: 'transfers' })).graph(0);
  expect(graph).toMatchObject({
    directed: true,
    nodeCount: 2,
    asset: token,
    hash: [null, null, null],
    kept: {},
  });
  expect([graph.source, graph.target, graph.weight].map((values) => [...values])).toEqual([
    [0, 1, 1],
    [0, 0, 0],
    [4, 2, 3],
  ]);
});

describe('keep', () => {
  test('gives the same rows in memory and spilled, and of duplicates, the same one', async () => {
    const rows = addTexts(createSkewedLedger(12_000, 400));
    rows[0].note = 'x'.repeat(100_000);
    const duplicates = rows
      .filter(({ hash }, index) => hash && index % 7 === 0)
      .map((row) => ({ ...row, note: 'other' }));
    const writeEdges = async (ledger, memory) => {
      const out = createTempDirectory();
      const source = streamGraphs(createTempFile(formatCsv(ledger)), {
        allAccounts: true,
        keep,
        memory,
        onWarning: () => {},
      });
      const { parts, edges } = await writeGraphs(source, { variant: 'transfers', out });
      return { partCount: parts.length, edges, text: readText(out, 'edges.csv') };
    };
    const inMemory = await writeEdges([...rows, ...duplicates], undefined);
    const spilled = await writeEdges([...duplicates, ...rows.toReversed()], '2MB');
    expect(inMemory.edges).toBe(
      2 * rows.length - rows.filter(({ from, to }) => from === to).length,
    );
    expect(spilled.partCount).toBeGreaterThan(inMemory.partCount);
    expect(spilled.text === inMemory.text).toBe(true);
  });

  test('reads typed Parquet cells as text, and is null for a file that lacks the column', async () => {
    const directory = createTempDirectory({ 'b.csv': 'from,to,value,timestamp\na,c,1,20\n' });
    await runSql(`COPY (SELECT 'a' AS "from", 'b' AS "to", 1.5::DOUBLE AS value, 10 AS timestamp,
      18446744073709551615::UBIGINT AS gas, '\\xAB\\x01'::BLOB AS input) TO '${join(directory, 'a.parquet')}'`);
    const graphs = await readGraphs(directory, { keep: ['gas', 'input', 'value'] });
    expect((await buildTsgn(graphs, { variant: 'transfers' })).graph(0).kept).toEqual({
      gas: ['18446744073709551615', null],
      input: ['0xab01', null],
      value: ['1.5', '1'],
    });
  });

  test('is a repeatable flag, whose formulas are escaped in CSV', () => {
    const input = createTempFile('from,to,value,timestamp,1,memo\na,b,2,10,-1e-3,=A1\n');
    const out = createTempDirectory();
    const flags = ['build', input, '--keep', 'memo', '--keep', '1', '--out', out];
    expect(runCli([...flags, '--variant', 'transfers']).status).toBe(0);
    expect(readText(out, 'edges.csv')).toBe(
      "graph,source,target,amount,timestamp,asset,hash,memo,1\nall,0,1,2,10,ETH,,'=A1,-1e-3\n",
    );
    expect(runCli(flags)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--variant transfers'),
    });
  });

  test('is in the size estimate, and in the identity of a job', async () => {
    const createSet = (note) =>
      createGraphs([{ ...createTransfer(1, 2, 3), note }], { keep: 'note' });
    const options = { variant: 'transfers', out: createTempDirectory() };
    const graphs = await createSet('x'.repeat(5000));
    await writeGraphs(graphs, options);
    expect((await measureGraphs(graphs, options)).estimatedBytes).toBeGreaterThan(
      readDirectoryTree(options.out)['edges.csv'].length,
    );
    const changed = await createSet('y');
    await expect(writeGraphs(changed, options)).rejects.toMatchObject({ code: 'JOB_CHANGED' });
    await writeGraphs(changed, { ...options, overwrite: true });
    expect(parseCsv(readText(options.out, 'edges.csv'))).toMatchObject([{ note: 'y' }]);
  });

  test.each([
    ['missing', 'INVALID_INPUT', /no input has\. Found: "from"/],
    ['Hash', 'INVALID_ARGUMENT', /its own columns/],
    [['note', 'NOTE'], 'INVALID_ARGUMENT', /twice/],
    [[''], 'INVALID_ARGUMENT', /a column name/],
    [7, 'INVALID_ARGUMENT', /a column name/],
  ])('rejects %j', async (names, code, message) => {
    const rows = addTexts([createTransfer(1, 2, 3)]);
    const options = { variant: 'transfers', out: createTempDirectory() };
    const expected = { code, option: 'keep', message: expect.stringMatching(message) };
    const stream = streamGraphs(createTempFile(formatCsv(rows)), { keep: names });
    await expect(writeGraphs(stream, options)).rejects.toMatchObject(expected);
    const built = createGraphs(rows, { keep: names }).then((graphs) => buildTsgn(graphs, options));
    await expect(built).rejects.toMatchObject(expected);
  });
});
