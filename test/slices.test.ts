import { join } from 'node:path';
import * as fc from 'fast-check';
import { buildTsgn, computeFeatures, createGraphs, toGraphology, writeGraphs } from 'tsgn';
import { expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readParquet,
  readText,
  runCli,
  toCsv,
} from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';
import { computeNaiveLinks } from './support/slices.ts';

const formatLink = (slice, from, to, amount) => `${slice} ${from} ${to} ${Number(amount)}`;
const formatLinks = ({ addresses, source, target, weight, slice }) =>
  [...slice]
    .map((sliceIndex, i) =>
      formatLink(sliceIndex, addresses[source[i]], addresses[target[i]], weight[i]),
    )
    .toSorted();
const buildSlicedGraph = async (rows, options = {}, selection = {}) =>
  (await buildTsgn(await createGraphs(rows, selection), { variant: 'teg', ...options })).graph(0);

test('slices match the oracle, for one and two hops', async () => {
  const slicing = fc.record({
    slices: fc.constantFrom(1, 2, 3, 4, 10, 30),
    maxLinks: fc.constantFrom(1, 2, 5, Infinity),
  });
  const checkProperty = async (rows, options, hops) => {
    const target = rows.at(-1).to;
    const graphs = await createGraphs(rows, { addresses: [target], hops });
    const graph = (await buildTsgn(graphs, { variant: 'teg', ...options })).graph(0);
    const expected = computeNaiveLinks(getTransactionRows(graphs), options).flatMap(
      (links, slice) => links.map(({ from, to, amount }) => formatLink(slice, from, to, amount)),
    );
    expect(formatLinks(graph)).toEqual(expected.toSorted());
    expect(graph.addresses).toEqual([target, ...graphs.addresses(0).filter((a) => a !== target)]);
  };
  const nonEmptyLedger = arbitraryLedger.filter((rows) => rows.length > 0);
  await fc.assert(fc.asyncProperty(nonEmptyLedger, slicing, fc.constantFrom(1, 2), checkProperty));
  await checkProperty(createSkewedLedger(5000, 60), { slices: 7, maxLinks: 300 }, 2);
});

test('a boundary timestamp belongs to the later slice, and the last timestamp to the last', async () => {
  const graph = await buildSlicedGraph(
    createArray(11, (i) => createTransfer(0, i + 1, 1_600_000_000 + 7 * i)),
  );
  expect([...graph.slice].toSorted()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9]);
  expect(graph.sliceBounds).toEqual(createArray(11, (i) => 1_600_000_000 + 7 * i));
});

test('equal timestamps are all in slice 0, and an empty graph has no slices', async () => {
  const rows = [createTransfer(1, 2, 50), createTransfer(1, 2, 50, 2), createTransfer(2, 2, 50)];
  expect(formatLinks(await buildSlicedGraph(rows))).toEqual([
    formatLink(0, createAddress(1), createAddress(2), 3),
    formatLink(0, createAddress(2), createAddress(2), 1),
  ]);
  const empty = await buildSlicedGraph(rows, {}, { addresses: [createAddress(9)] });
  expect([empty.edgeCount, empty.sliceBounds]).toEqual([0, []]);
});

test('calendar slices match the oracle, also before 1970', async () => {
  const slicing = fc.record({
    sliceSeconds: fc.constantFrom(1, 3, 7, 86_400),
    maxLinks: fc.constantFrom(1, 3, Infinity),
  });
  const checkProperty = async (ledger, options, offset) => {
    const rows = ledger.map((row) => ({ ...row, timestamp: row.timestamp + offset }));
    const graphs = await createGraphs(rows);
    const graph = (await buildTsgn(graphs, { variant: 'teg', ...options })).graph(0);
    const times = rows.map(({ timestamp }) => timestamp);
    const { sliceSeconds, maxLinks } = options;
    const bounds = [Math.min(...times)];
    bounds[0] -= ((bounds[0] % sliceSeconds) + sliceSeconds) % sliceSeconds;
    while (bounds.at(-1) <= Math.max(...times)) bounds.push(bounds.at(-1) + sliceSeconds);
    expect(graph.sliceBounds).toEqual(bounds);
    const expected = bounds.slice(0, -1).flatMap((start, slice) => {
      const sliceRows = getTransactionRows(graphs).filter(
        ({ timestamp }) => timestamp >= start && timestamp < bounds[slice + 1],
      );
      const [links = []] =
        sliceRows.length > 0 ? computeNaiveLinks(sliceRows, { slices: 1, maxLinks }) : [];
      return links.map(({ from, to, amount }) => formatLink(slice, from, to, amount));
    });
    expect(formatLinks(graph)).toEqual(expected.toSorted());
  };
  const nonEmptyLedger = arbitraryLedger.filter((rows) => rows.length > 0);
  const offsets = fc.constantFrom(0, -20, 86_400 * 19_000 - 10);
  await fc.assert(fc.asyncProperty(nonEmptyLedger, slicing, offsets, checkProperty));
});

test('a graph of over 10,000 calendar slices is rejected, and the others are written', async () => {
  const rows = [
    createTransfer(1, 8, 605),
    createTransfer(1, 8, 600 + 60 * 9999),
    createTransfer(2, 9, 659),
    createTransfer(2, 9, 600 + 60 * 10_000),
  ];
  const addresses = [1, 2].map(createAddress);
  await expect(
    buildTsgn(await createGraphs(rows, { addresses }), { variant: 'teg', sliceSeconds: 60 }),
  ).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', option: 'sliceSeconds', received: 10_001 });

  const out = createTempDirectory();
  const flags = `--address ${addresses.join()} --variant teg --slice-seconds 60 --json`.split(' ');
  const { stdout } = runCli(['build', createTempFile(toCsv(rows)), ...flags, '--out', out]);
  expect(JSON.parse(stdout).rejects).toMatchObject([
    { graph: addresses[1], measure: 'slices', size: 10_001 },
  ]);
  expect(parseCsv(readText(out, 'edges.csv')).map(({ slice }) => slice)).toEqual(['0', '9999']);
  expect(parseCsv(readText(out, 'graphs.csv'))).toMatchObject([
    { graph: addresses[0], slices: '10000', sliceStart: '600', sliceSeconds: '60' },
  ]);
});

test('a TUDataset rejects calendar slices', async () => {
  const options = { variant: 'teg', sliceSeconds: 60, format: 'tudataset' };
  await expect(
    writeGraphs(await createGraphs([createTransfer(1, 2, 3)]), {
      ...options,
      out: createTempDirectory(),
    }),
  ).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', option: 'sliceSeconds' });
});

test('every output format includes the slices', async () => {
  const rows = createSkewedLedger(3000, 30);
  const selection = { addresses: [createAddress(7)], hops: 2 };
  const graph = await buildSlicedGraph(rows, { slices: 4, maxLinks: 200 }, selection);
  const slices = [...graph.slice];
  const writeInFormat = async (format) => {
    const out = join(createTempDirectory(), 'Set');
    const options = { variant: 'teg', slices: 4, maxLinks: 200, format, out };
    await writeGraphs(await createGraphs(rows, selection), options);
    return out;
  };

  const out = createTempDirectory();
  const flags = `--address ${createAddress(7)} --hops 2 --variant teg --slices 4 --max-links 200`;
  expect(
    runCli(['build', createTempFile(toCsv(rows)), ...flags.split(' '), '--out', out]).status,
  ).toBe(0);
  const addresses = parseCsv(readText(out, 'nodes.csv')).map((node) => node.address);
  const parquet = await readParquet(join(await writeInFormat('parquet'), 'edges.parquet'));
  for (const edges of [parseCsv(readText(out, 'edges.csv')), parquet]) {
    const lines = edges.map(({ slice, source, target, weight }) =>
      formatLink(slice, addresses[source], addresses[target], weight),
    );
    expect(lines.toSorted()).toEqual(formatLinks(graph));
  }
  const gexf = readText(await writeInFormat('gexf'), `${createAddress(7)}.gexf`);
  expect([...gexf.matchAll(/for="slice" value="(\d)"/g)].map(([, n]) => Number(n))).toEqual(slices);
  const dataset = await writeInFormat('tudataset');
  const readTable = (name: string) =>
    readText(dataset, 'raw', `Set_${name}.txt`)
      .trim()
      .split('\n')
      .map((line) => line.split(', ').map(Number));
  const pairs = readTable('A');
  expect(new Set(pairs.filter(([a, b]) => a !== b).map(String)).size).toBe(pairs.length);
  const decode = (source: number, target: number, columns: number[]) =>
    [0, 1, 2, 3]
      .filter((slice) => columns[4 + slice] === 1)
      .map((slice) => `${slice} ${source} ${target} ${columns[slice].toFixed(9)}`);
  const decoded = [
    ...readTable('edge_attributes').flatMap((row, i) => decode(pairs[i][0], pairs[i][1], row)),
    ...readTable('node_attributes').flatMap((row, i) => decode(i + 1, i + 1, row.slice(2))),
  ];
  const expected = parquet.map(
    ({ slice, source, target, weight }) =>
      `${slice} ${source + 1} ${target + 1} ${Math.log1p(weight).toFixed(9)}`,
  );
  expect(decoded.toSorted()).toEqual(expected.toSorted());
  expect(decoded.length).toBeGreaterThan(pairs.length);
  expect(toGraphology(graph).mapEdges((_, { slice }) => slice)).toEqual(slices);
});

test.each([
  [{ variant: 'teg', slices: 0 }, 'slices'],
  [{ variant: 'teg', maxLinks: 0 }, 'maxLinks'],
  [{ variant: 'teg', maxGapSeconds: 5 }, 'maxGapSeconds'],
  [{ variant: 'tsgn', slices: 5 }, 'slices'],
  [{ variant: 'teg', sliceSeconds: 0.5 }, 'sliceSeconds'],
  [{ variant: 'teg', sliceSeconds: 60, slices: 5 }, 'sliceSeconds'],
  [{ variant: 'transfers', sliceSeconds: 60 }, 'sliceSeconds'],
  [{ variant: 'transfers', maxGapSeconds: 5 }, 'maxGapSeconds'],
])('buildTsgn rejects %j with an error about %s', async (options, option) => {
  await expect(
    buildTsgn(await createGraphs([createTransfer(1, 2, 3)]), options),
  ).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    option,
    received: options[option],
  });
});

test('computeFeatures rejects the variant teg', async () => {
  const graphs = await createGraphs([createTransfer(1, 2, 3)]);
  await expect(computeFeatures(graphs, { variant: 'teg' })).rejects.toMatchObject({
    option: 'variant',
    received: 'teg',
  });
});
