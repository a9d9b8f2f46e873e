import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  buildTsgn,
  createGraphs,
  embed,
  evaluate,
  labelNodes,
  loadDetector,
  train,
  variants,
  writeVectors,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  createTempDirectory,
  parseCsv,
  readParquet,
  readText,
  root,
  runCli,
} from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

/** Computes Weisfeiler-Lehman labels from an edge list, with a dictionary instead of a hash. */
function computeExplicitLabels({ nodeCount, source, target }, height, dictionary) {
  const neighborSets = createArray(nodeCount, () => new Set());
  for (const [edge, a] of source.entries()) {
    neighborSets[a].add(target[edge]);
    neighborSets[target[edge]].add(a);
  }
  const getLabel = (key) => dictionary.getOrInsert(key, dictionary.size);
  const rounds = [neighborSets.map(({ size }) => getLabel(`degree ${size}`))];
  while (rounds.length <= height) {
    const last = rounds.at(-1);
    rounds.push(
      neighborSets.map((neighbors, node) =>
        getLabel(
          `${last[node]}: ${[...neighbors]
            .map((other) => last[other])
            .toSorted()
            .join()}`,
        ),
      ),
    );
  }
  return rounds.flat();
}

const toPartition = (labels) => labels.map((label) => labels.indexOf(label));

test.each([
  ...variants.map((variant) => ({ variant })),
  { variant: 'multiple', maxGapSeconds: 3 },
  { variant: 'multiple', linkEqualTimes: true },
])(
  'implicit and explicit labels partition the nodes of two graphs equally: %o',
  async (options) => {
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, arbitraryLedger, async (first, second) => {
        const dictionary = new Map();
        const [implicit, explicit] = [[], []];
        for (const transactions of [first, second]) {
          const graphs = await createGraphs(transactions);
          implicit.push(...(await labelNodes(graphs, { ...options, height: 4 }))[0]);
          explicit.push(
            ...computeExplicitLabels((await buildTsgn(graphs, options)).graph(0), 4, dictionary),
          );
        }
        expect(toPartition(implicit)).toEqual(toPartition(explicit));
      }),
    );
  },
);

/** Both classes have the same stars. Odd accounts collect and then pay; even ones pay first. */
const createHistory = (id) =>
  createArray(4 + (Math.floor(id / 2) % 7), (i) =>
    i < 2 === (id % 2 === 1)
      ? createTransfer(1000 * (i + 1) + id, id, i)
      : createTransfer(id, 1000 * (i + 1) + id, i),
  );
const labels = createArray(84, (id) => ({ address: createAddress(id), label: id % 2 }));
const graphs = await createGraphs(createArray(84, createHistory).flat(), { labels });
const unseenIds = [501, 502, 503, 504];
const createUnseenGraphs = (ids = unseenIds) =>
  createGraphs(ids.flatMap(createHistory), { addresses: ids.map(createAddress) });
const expectedStatuses = ['flagged', 'not-flagged', 'flagged', 'not-flagged'];
const smallOptions = { graph2vec: { dimensions: 80, epochs: 60, subsample: 0.01 }, deepkernel: {} };

describe.each(['graph2vec', 'deepkernel'])('%s', (method) => {
  const options = { method, ...smallOptions[method], trees: 20 };

  test('separates classes that differ only in the order of transactions', async () => {
    expect((await evaluate(graphs, { ...options, variant: 'temporal' })).f1.mean).toBeGreaterThan(
      0.95,
    );
    expect((await evaluate(graphs, { ...options, variant: 'tsgn' })).rocAuc.mean).toBeLessThan(0.6);
  });

  test('is deterministic for a seed, with any thread count and graph order', async () => {
    // Enough distinct labels for a grid of several blocks.
    const largeSet = await createGraphs(createSkewedLedger(3000, 500), {
      allAccounts: true,
      form: 'net',
    });
    const run = (set, overrides) =>
      embed(set, { method, dimensions: 20, epochs: 2, minCount: 1, minGraphs: 1, ...overrides });
    const first = await run(largeSet, { threads: 1 });
    expect(await run(largeSet, { threads: 4 })).toEqual(first);
    const reversed = await run(
      largeSet.select(createArray(largeSet.size, (i) => largeSet.size - 1 - i)),
      {},
    );
    expect(reversed.values.subarray(-40)).toEqual(first.values.subarray(0, 40));
    expect((await run(largeSet, { seed: 1 })).values).not.toEqual(first.values);
  });

  test('gives an unseen graph the same vector after saving, and in any batch', async () => {
    const model = await train(graphs, options);
    const path = join(createTempDirectory(), 'model');
    await model.save(path);
    const saved = await loadDetector(path);
    const { values, width } = await embed(await createUnseenGraphs(), { model });
    expect(
      (await embed(await createUnseenGraphs([503]), { model: saved, threads: 1 })).values,
    ).toEqual(values.subarray(2 * width, 3 * width));
    expect((await saved.score(await createUnseenGraphs())).map(({ status }) => status)).toEqual(
      expectedStatuses,
    );
  });

  test('loads a version 1 model file with its original verdicts', async () => {
    const model = await loadDetector(join(root, 'test', 'fixtures', `${method}-v1.model`));
    expect((await model.score(await createUnseenGraphs())).map(({ status }) => status)).toEqual(
      expectedStatuses,
    );
  });

  test('gives a test account the same score whatever its label', async () => {
    const names = labels.map((entry) => entry.address);
    const scoresWith = async (first) => {
      const flipped = await createGraphs(createArray(84, createHistory).flat(), {
        labels: labels.with(0, { ...labels[0], label: first }),
      });
      let scores;
      const onRun = (run) => {
        scores = run.test.map(({ score }) => score);
      };
      await evaluate(flipped, {
        ...options,
        splits: [{ train: names.slice(10), test: names.slice(0, 10) }],
        onRun,
      });
      return scores;
    };
    expect(await scoresWith(1)).toEqual(await scoresWith(0));
  });
});

test("DeepKernel's vector is additive over the components of a graph", async () => {
  const model = await train(graphs, { method: 'deepkernel', trees: 1 });
  const computeVector = async (...ids) =>
    (await embed(await createGraphs(ids.flatMap(createHistory)), { model })).values;
  const [a, b, both] = [
    await computeVector(501),
    await computeVector(504),
    await computeVector(501, 504),
  ];
  expect(Math.max(...a.map(Math.abs))).toBeGreaterThan(0.01);
  expect([...both]).toEqual([...a].map((value, i) => expect.closeTo(value + b[i], 4)));
});

test('Line_Graph2Vec is Graph2Vec on the line graph', async () => {
  const run = (options) => embed(graphs, { ...smallOptions.graph2vec, ...options });
  expect(await run({ method: 'line-graph2vec' })).toEqual(
    await run({ method: 'graph2vec', variant: 'tsgn' }),
  );
  await expect(run({ method: 'line-graph2vec', variant: 'temporal' })).rejects.toThrow(
    'must be one of tsgn',
  );
});

test('an empty vocabulary and out-of-range options are errors that name the option', async () => {
  await expect(
    embed(await createGraphs([createTransfer(1, 2, 1)]), { method: 'graph2vec' }),
  ).rejects.toMatchObject({ code: 'INVALID_INPUT', option: 'minCount' });
  const invalidOptions = { negatives: 0, dimensions: 5000, height: 16, subsample: -1 };
  for (const [option, received] of Object.entries(invalidOptions))
    await expect(embed(graphs, { method: 'graph2vec', [option]: received })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option,
      received,
    });
});

describe.each(['deepkernel', 'handcrafted'])('the vectors of %s', (method) => {
  test('are the same in every format, and evaluate reads each back', async () => {
    const directory = createTempDirectory();
    const vectors = await embed(graphs, { method });
    const expected = await evaluate(graphs, { vectors, repeats: 1 });
    for (const name of ['v.csv', 'v.jsonl', 'v.parquet', 'v.npy']) {
      expect(await writeVectors(graphs, { method, out: join(directory, name) })).toEqual({
        graphs: 84,
        rejects: [],
      });
      expect(await evaluate(graphs, { vectors: join(directory, name), repeats: 1 })).toEqual(
        expected,
      );
    }
    const toNumbers = (rows) => rows.flatMap((row) => Object.values(row).slice(1).map(Number));
    expect(toNumbers(parseCsv(readText(directory, 'v.csv')))).toEqual([...vectors.values]);
    expect(toNumbers(await readParquet(join(directory, 'v.parquet')))).toEqual([...vectors.values]);
    const npy = readFileSync(join(directory, 'v.npy'));
    expect(npy.toString('latin1', 0, 128)).toMatch(
      /^\x93NUMPY.{4}\{'descr': '<f8', 'fortran_order': False, 'shape': \(84, 20\), \} +\n$/s,
    );
    expect(npy.subarray(128).equals(new Uint8Array(vectors.values.buffer))).toBe(true);
    await expect(
      writeVectors(graphs, { method, out: join(directory, 'v.npy') }),
    ).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
  });
});

test('the CLI embeds without labels, and rejects --shard', () => {
  const args = [
    'embed',
    join(root, 'examples', 'ledger.csv'),
    '--targets',
    join(root, 'examples', 'labels.csv'),
    '--method',
    'deepkernel',
    '--dimensions',
    '3',
  ];
  const rows = parseCsv(runCli(args).stdout);
  expect([rows.length, Object.keys(rows[0]).join()]).toEqual([120, 'graph,v0,v1,v2,v3,v4,v5']);
  expect(runCli([...args, '--shard', '1/2'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--model'),
  });
});
