import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  buildTsgn,
  computeFeatures,
  createGraphs,
  generateLedger,
  inspect,
  measureGraphs,
  readGraphs,
  streamGraphs,
  variants,
  writeFeatures,
  writeGraphs,
  writeVerdicts,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readDirectoryTree,
  readParquet,
  readText,
  toCsv,
} from './support/files.ts';
import {
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

const ledger = [
  ...createSkewedLedger(1500, 60),
  createTransfer(0, 1, 5.5, 1e-12),
  createTransfer(1, 2, 6, 1e40),
];
const createSampleGraphs = () =>
  createGraphs(ledger, { addresses: [0, 1, 30, 59].map(createAddress), form: 'net' });
const parseNumericCells = (row) =>
  Object.fromEntries(
    Object.entries(row).map(([key, cell]) => [
      key,
      /^(graph|from|to|hash|address|variant)$/.test(key) ? cell || null : Number(cell),
    ]),
  );

async function writeToTempDirectory(graphs, options, name = 'out') {
  const out = join(createTempDirectory(), name);
  return { out, manifest: await writeGraphs(graphs, { out, ...options }) };
}

describe.each(variants)('%s', (variant) => {
  test.each(['csv', 'parquet'])('as %s equals the result of buildTsgn', async (format) => {
    const graphs = await createGraphs(ledger, {
      addresses: [1, 30, 59].map(createAddress),
    });
    const { out, manifest } = await writeToTempDirectory(graphs, { variant, format });
    const readTable = async (name) =>
      format === 'csv'
        ? parseCsv(readText(out, `${name}.csv`)).map(parseNumericCells)
        : await readParquet(join(out, `${name}.parquet`));
    const built = [...(await buildTsgn(graphs, { variant }))];
    const nodes = built.flatMap((graph) =>
      createArray(graph.nodeCount, (node) =>
        variant === 'tn'
          ? { graph: graph.name, node, address: graph.addresses[node] }
          : {
              graph: graph.name,
              node,
              from: graph.addresses[graph.from[node]],
              to: graph.addresses[graph.to[node]],
              amount: graph.amount[node],
              timestamp: graph.timestamp[node],
              ...(graph.hash && { hash: graph.hash[node] }),
            },
      ),
    );
    const edges = built.flatMap((graph) =>
      createArray(graph.edgeCount, (i) => ({
        graph: graph.name,
        source: graph.source[i],
        target: graph.target[i],
        weight: expect.closeTo(graph.weight[i], 5),
      })),
    );
    expect(await readTable('nodes')).toEqual(nodes);
    expect(await readTable('edges')).toEqual(edges);
    expect(manifest).toMatchObject({
      format: 'tsgn-manifest',
      version: 1,
      graphs: 3,
      nodes: nodes.length,
      edges: edges.length,
    });
  });

  test('is measured exactly, and written identically with any thread count', async () => {
    const graphs = await createSampleGraphs();
    const [singleThreaded, multiThreaded] = [
      await writeToTempDirectory(graphs, { variant, threads: 1 }),
      await writeToTempDirectory(graphs, { variant, threads: 6 }),
    ];
    expect(
      JSON.stringify(readDirectoryTree(multiThreaded.out)) ===
        JSON.stringify(readDirectoryTree(singleThreaded.out)),
    ).toBe(true);
    const sizes = await measureGraphs(graphs, { variant });
    expect(sizes).toMatchObject({
      nodes: singleThreaded.manifest.nodes,
      edges: singleThreaded.manifest.edges,
    });
    expect(sizes.estimatedBytes).toBeGreaterThan(
      singleThreaded.manifest.files['nodes.csv'] + singleThreaded.manifest.files['edges.csv'],
    );
  });
});

test('GEXF has one well-formed file for each graph', async () => {
  const graphs = await createGraphs(
    [
      { from: '<a & "b">\u0001', to: '../x', amount: 50, timestamp: 1 },
      { from: '../x', to: 'c', amount: 150, timestamp: 2 },
    ],
    { addresses: ['../x', 'absent'] },
  );
  const { out } = await writeToTempDirectory(graphs, { variant: 'temporal', format: 'gexf' });
  expect(readdirSync(out).toSorted()).toEqual(['%2e.%2fx.gexf', 'absent.gexf', 'manifest.json']);
  const text = readText(out, '%2e.%2fx.gexf');
  expect(text).toContain('defaultedgetype="directed"');
  expect(text).toContain('value="&#60;a &#38; &#34;b&#34;&#62;\uFFFD"');
  expect(text).toMatch(
    /<edge id="0" source="1" target="0" weight="(2\.0000|1\.9999)\d*"\/>\n<\/edges>\n<\/graph>\n<\/gexf>\n$/,
  );
  expect(readText(out, 'absent.gexf')).toContain('<nodes>\n</nodes>\n<edges>\n</edges>');
});

describe('a TUDataset', () => {
  const readComponent = (out, name) =>
    readText(out, 'raw', `SET_${name}.txt`)
      .trim()
      .split('\n')
      .map((line) => line.split(', ').map(Number));

  test('has labels and attributes, and ends with a graph that has an edge', async () => {
    const transactions = [
      createTransfer(1, 2, 100, 0.2),
      createTransfer(2, 3, 130, 0.4),
      createTransfer(8, 9, 500, 1),
    ];
    const labels = [
      { address: createAddress(2), label: 1 },
      { address: createAddress(8), label: 0 },
    ];
    const { out } = await writeToTempDirectory(
      await createGraphs(transactions, { labels }),
      { format: 'tudataset' },
      'SET',
    );
    const closeToLog1p = (value) => expect.closeTo(Math.log1p(value), 6);
    expect(readText(out, 'graphs.csv')).toBe(
      `index,graph,address,label\n0,${createAddress(8)},${createAddress(8)},0\n1,${createAddress(2)},${createAddress(2)},1\n`,
    );
    expect(readComponent(out, 'graph_labels')).toEqual([[0], [1]]);
    expect(readComponent(out, 'graph_indicator')).toEqual([[1], [2], [2]]);
    expect(readComponent(out, 'node_attributes')).toEqual([
      [closeToLog1p(1), 0],
      [closeToLog1p(0.2), 0],
      [closeToLog1p(0.4), 30],
    ]);
    expect(readComponent(out, 'A')).toEqual([
      [2, 3],
      [3, 2],
    ]);
    expect(readComponent(out, 'edge_attributes')).toEqual([
      [closeToLog1p(0.3)],
      [closeToLog1p(0.3)],
    ]);
  });

  test('numbers its nodes consecutively across batches, even if the last batches have no edge', async () => {
    const rows = [
      ...createArray(1500, (i) => createTransfer(i, i + 1, i)),
      ...createArray(1500, (i) => createTransfer(5000 + 2 * i, 5001 + 2 * i, i)),
    ];
    const stream = streamGraphs(createTempFile(toCsv(rows)), { allAccounts: true, memory: '1MB' });
    const { out, manifest } = await writeToTempDirectory(
      stream,
      { format: 'tudataset', variant: 'temporal' },
      'SET',
    );
    const graphIndicator = readComponent(out, 'graph_indicator').flat();
    const edges = readComponent(out, 'A');
    expect(manifest.parts.length).toBeGreaterThan(3);
    expect(edges.filter(([a, b]) => graphIndicator[a - 1] === graphIndicator[b - 1])).toHaveLength(
      1499,
    );
    expect(graphIndicator[edges.at(-1)[0] - 1]).toBe(4501);
  });

  test('counts no self-loop as an edge, and has no file with one row', async () => {
    const labels = [1, 9].map((id) => ({ address: createAddress(id), label: id % 2 }));
    const transactions = [createTransfer(1, 2, 0, 1), createTransfer(9, 9, 1, 1)];
    const graphs = await createGraphs(transactions, { labels });
    const options = { format: 'tudataset', variant: 'teg', slices: 1 };
    const { out, manifest } = await writeToTempDirectory(graphs, options, 'SET');
    const amount = expect.closeTo(Math.log(2), 9);
    expect([manifest.edges, readComponent(out, 'graph_indicator')]).toEqual([1, [[1], [2], [2]]]);
    expect(readComponent(out, 'node_attributes')[0]).toEqual([amount, 0, amount, 1]);
    expect(readComponent(out, 'A')).toEqual([
      [2, 3],
      [1, 1],
    ]);
    expect(readComponent(out, 'edge_attributes')).toEqual([
      [amount, 1],
      [0, 0],
    ]);
    const single = await writeToTempDirectory(graphs.select([0]), options, 'SET');
    expect(single.manifest.files).not.toHaveProperty(['raw/SET_graph_labels.txt']);
  });

  test('rejects the weight log10, which can be negative', async () => {
    await expect(
      writeToTempDirectory(await createSampleGraphs(), { format: 'tudataset', weight: 'log10' }),
    ).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', option: 'weight', received: 'log10' });
  });
});

test.each(['csv', 'jsonl', 'parquet'])(
  'features as %s equal the result of computeFeatures',
  async (format) => {
    const graphs = await createSampleGraphs();
    const out = join(createTempDirectory(), `features.${format}`);
    await writeFeatures(graphs, { out });
    const readers = {
      csv: () => parseCsv(readText(out)).map(parseNumericCells),
      jsonl: () =>
        readText(out)
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      parquet: () => readParquet(out),
    };
    expect(await readers[format]()).toEqual([...(await computeFeatures(graphs))]);
  },
);

test('formulas are escaped in CSV, and unchanged in Parquet', async () => {
  const graphs = await createGraphs(
    [
      { from: '=1+1', to: 'a,"b"', amount: 1, timestamp: 1 },
      { from: '=1+1', to: -5, amount: 1, timestamp: 1 },
    ],
    { addresses: ['=1+1'] },
  );
  expect(readText((await writeToTempDirectory(graphs, { variant: 'tn' })).out, 'nodes.csv')).toBe(
    `graph,node,address\n'=1+1,0,-5\n'=1+1,1,'=1+1\n'=1+1,2,"a,""b"""\n`,
  );
  const rows = await readParquet(
    join(
      (await writeToTempDirectory(graphs, { variant: 'tn', format: 'parquet' })).out,
      'nodes.parquet',
    ),
  );
  expect(rows.map((row) => row.address)).toEqual(['-5', '=1+1', 'a,"b"']);
});

test('a table of many chunks keeps its row order, and escapes graph names', async () => {
  const rows = createArray(3000, (i) => ({
    from: `=${i}`,
    to: `a,${i % 7}`,
    amount: i,
    timestamp: i,
  }));
  const graphs = await createGraphs(rows, { allAccounts: true });
  const out = join(createTempDirectory(), 'features.csv');
  await writeFeatures(graphs, { out });
  const lines = readText(out).replaceAll(/"a,(\d)"/g, 'a$1');
  const escapeName = (name: string) => name.replace('=', "'=").replace(',', '');
  expect(parseCsv(lines).map(parseNumericCells)).toEqual(
    [...(await computeFeatures(graphs))].map((row) =>
      Object.assign(row, { graph: escapeName(row.graph) }),
    ),
  );
});

test('the extension selects the format, and an unsupported extension is rejected', async () => {
  const directory = createTempDirectory();
  const verdicts = createArray(1001, (i) => ({
    address: `a${i}`,
    score: null,
    status: 'out-of-scope',
    reasons: [],
  }));
  const write = (name: string) =>
    writeVerdicts([verdicts], { out: join(directory, name) }).then(() => readText(directory, name));
  expect(JSON.parse(await write('v.json'))).toEqual(verdicts);
  expect(JSON.parse(`[${(await write('v.jsonl')).trim().replaceAll('\n', ',')}]`)).toEqual(
    verdicts,
  );
  expect(parseCsv(await write('v.txt'))).toHaveLength(1001);
  await expect(write('v.xlsx')).rejects.toThrow(
    '.csv, .json, .jsonl, .parquet or .arrow, received the extension .xlsx',
  );
  await expect(
    writeFeatures(await createSampleGraphs(), { out: join(directory, 'f.csv.gz') }),
  ).rejects.toThrow('the extension .gz');
});

test.each([undefined, '', 5, {}])(
  'out: %o is rejected as neither a path nor a stream',
  async (out) => {
    await expect(writeVerdicts([], { out })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option: 'out',
      received: out,
    });
  },
);

describe('the generator', () => {
  test('depends only on its seed, in any format', async () => {
    const directory = createTempDirectory();
    const generate = async (name, options) => {
      await generateLedger({ out: join(directory, name), transactions: 150_000, ...options });
      return (await inspect(join(directory, name))).totalAmount;
    };
    const total = await generate('a.csv', { seed: 4, threads: 1 });
    expect(await generate('b.csv', { seed: 4, threads: 4 })).toBe(total);
    expect(readText(directory, 'a.csv') === readText(directory, 'b.csv')).toBe(true);
    expect(await generate('c.parquet', { seed: 4 })).toBe(total);
    expect(await generate('d.jsonl.gz', { seed: 5 })).not.toBe(total);
  });

  test('is heavy-tailed, and lists its labelled accounts', async () => {
    const [out, labelsOut] = ['ledger.csv', 'labels.csv'].map((name) =>
      join(createTempDirectory(), name),
    );
    await generateLedger({ out, labelsOut, transactions: 20_000 });
    const counts = (await readGraphs(out, { allAccounts: true })).transactionCounts.toSorted();
    expect(counts.at(-1)).toBeGreaterThan(100 * counts[Math.floor(counts.length / 2)]);
    const labelled = await readGraphs(out, { labels: labelsOut });
    expect([labelled.size, labelled.graphs.filter(({ label }) => label).length]).toEqual([
      200, 100,
    ]);
    expect(Math.min(...labelled.transactionCounts)).toBeGreaterThanOrEqual(5);
  });
});
