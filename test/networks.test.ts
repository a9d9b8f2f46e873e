import { spawnSync } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromBinary } from '@bufbuild/protobuf';
import * as fc from 'fast-check';
import { ModelProtoSchema } from 'onnx-buf';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import {
  buildTsgn,
  computeFeatures,
  createGraphs,
  embed,
  evaluate,
  loadDetector,
  readGraphs,
  train,
  variants,
} from 'tsgn';
import { describe, expect, test, vi } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readParquet,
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
import {
  computeReferenceInputs,
  computeScores,
  getMaxDifference,
  readReferenceNetwork,
  saveModel,
} from './support/networks.ts';
import { getTransactionRows } from './support/oracle.ts';

const methods = ['diffpool', 'u2gnn'];
const dataDirectory = process.env.TSGN_DATA;
const smallOptions = { width: 6, clusters: 5, neighbors: 4, epochs: 2, device: 'cpu' };

/** Odd accounts collect and then pay; even ones pay first. */
const createHistory = (id: number) =>
  createArray(4 + (Math.floor(id / 2) % 7), (i) =>
    i < 2 === (id % 2 === 1)
      ? createTransfer(1000 * (i + 1) + id, id, i, 1 + (id % 5))
      : createTransfer(id, 1000 * (i + 1) + id, i, 1 + (id % 3)),
  );
const createLabelledGraphs = (first = 0, getLabel = (id) => id % 2) => {
  const ids = createArray(80, (i) => first + i);
  return createGraphs(ids.flatMap(createHistory), {
    labels: ids.map((id) => ({ address: createAddress(id), label: getLabel(id) })),
  });
};

async function createReferenceComparer(options) {
  const model = await train(await createLabelledGraphs(), {
    ...smallOptions,
    classifier: 'network',
    seed: 5,
    ...options,
  });
  const reference = readReferenceNetwork(await saveModel(model));
  /** Returns the node inputs of a one-graph set, and the outputs' difference from the reference. */
  return async (graphs) => {
    const graph = (await buildTsgn(graphs, { ...options, weight: 'none' })).graph(0);
    const { data: values, dims } = (await model.onnxInputs(graphs))[`${options.variant}_inputs`];
    const inputs = createArray(dims[0], (node) => [
      ...values.subarray(node * dims[1], (node + 1) * dims[1]),
    ]);
    const { vector, score } = reference(graph, inputs);
    const [actualScore] = await computeScores(model, graphs);
    const maxError = Math.max(
      getMaxDifference((await embed(graphs, { model })).values, vector),
      Math.abs((actualScore ?? score) - score),
    );
    return { graph, inputs, maxError };
  };
}

const mappings = [
  ...variants.map((variant) => ({ variant })),
  { variant: 'multiple', maxGapSeconds: 6 },
  { variant: 'multiple', linkEqualTimes: true },
];

describe.each(methods)('%s', (method) => {
  // The programs for CUDA run on the CPU here.
  test.each(
    mappings.flatMap((mapping) => [
      ['cpu', mapping],
      ['cuda', mapping],
    ]),
  )('lowered for %s, matches a reference with explicit edges: %o', async (lowering, mapping) => {
    vi.stubEnv('TSGN_CPU_LOWERING', lowering);
    const compare = await createReferenceComparer({ method, ...mapping });
    const check = async (rows) => {
      const graphs = await createGraphs(rows, { addresses: [rows[0].from], hops: 2 });
      const { graph, inputs, maxError } = await compare(graphs);
      expect(
        getMaxDifference(
          inputs.flat(),
          computeReferenceInputs(graph, getTransactionRows(graphs), rows[0].from).flat(),
        ),
      ).toBeLessThan(1e-6);
      expect(maxError).toBeLessThan(1e-4);
    };
    await fc.assert(
      fc.asyncProperty(
        arbitraryLedger.filter((rows) => rows.length > 0),
        check,
      ),
      { numRuns: 20 },
    );
    await check(
      createSkewedLedger(400, 40).map((row) => ({ ...row, timestamp: row.timestamp % 50 })),
    );
  });

  test.runIf(dataDirectory).each([
    [3, 'tsgn'],
    [6, 'multiple'],
  ])('matches the reference on the largest graph of EtherG%i, %s', async (set, variant) => {
    const graphs = await readGraphs(join(dataDirectory, 'etherg', `Ethereum${set}_TN`), {
      perFile: true,
      labels: join(dataDirectory, 'etherg', `label${set}.Label`),
    });
    const edges = [...(await computeFeatures(graphs, { variant }))].map((row) => row.edges);
    const compare = await createReferenceComparer({ method, variant, width: 4 });
    const { graph, maxError } = await compare(graphs.select([edges.indexOf(Math.max(...edges))]));
    expect(graph.edgeCount).toBeGreaterThan(1e7);
    expect(maxError).toBeLessThan(1e-4);
  });

  test('separates classes that differ in the order of payments', async () => {
    const result = await evaluate(await createLabelledGraphs(), {
      method,
      folds: 2,
      repeats: 4,
      epochs: 30,
    });
    expect(result).toMatchObject({ split: 'folds', folds: 2, repeats: 4, testedGraphs: 40 });
    expect(result.f1.mean).toBeGreaterThan(0.95);
  });

  test("a graph's outputs depend on no other graph, thread count or date", async () => {
    const model = await train(await createLabelledGraphs(), {
      ...smallOptions,
      method,
      variant: 'tsgn',
    });
    const rows = createSkewedLedger(9000, 150);
    const graphs = await createGraphs(rows, { allAccounts: true });
    const { values, width } = await embed(graphs, { model, threads: 2 });
    const scores = await computeScores(model, graphs);
    for (const index of [0, 77, graphs.size - 1]) {
      const singleGraph = graphs.select([index]);
      expect(
        getMaxDifference(
          (await embed(singleGraph, { model })).values,
          values.subarray(index * width, (index + 1) * width),
        ),
      ).toBeLessThan(1e-5);
      expect(await computeScores(model, singleGraph)).toEqual([scores[index]]);
    }
    const later = await createGraphs(
      rows.map((row) => ({ ...row, timestamp: row.timestamp + 1e8 })),
      { allAccounts: true },
    );
    expect((await embed(later, { model, threads: 1 })).values).toEqual(values);
  });

  test.each([
    ['forest', 'temporal'],
    ['network', 'tsgn'],
    ['network', 'directed'],
  ])('its %s for %s exports as ONNX', async (classifier, variant) => {
    const model = await train(await createLabelledGraphs(), {
      ...smallOptions,
      method,
      classifier,
      variant,
    });
    const path = join(createTempDirectory(), 'model.onnx');
    await model.exportOnnx(path);
    const graphs = await createLabelledGraphs(500);
    const inputs = Object.entries(await model.onnxInputs(graphs));
    const session = await InferenceSession.create(path, { intraOpNumThreads: 2 });
    expect(inputs.map(([name]) => name).toSorted()).toEqual(session.inputNames.toSorted());
    const { score, vector } = await session.run(
      Object.fromEntries(
        inputs.map(([name, input]) => [name, new Tensor(input.type, input.data, input.dims)]),
      ),
    );
    expect(getMaxDifference(vector.data, (await embed(graphs, { model })).values)).toBeLessThan(
      1e-5,
    );
    expect(getMaxDifference(score.data, await computeScores(model, graphs))).toBeLessThan(1e-5);
    // Users of an exported file choose the thread count, at which this operator has a race.
    const { graph } = fromBinary(ModelProtoSchema, readFileSync(path));
    expect(graph.node.map(({ opType }) => opType)).not.toContain('ScatterND');
  });
});

describe('training', () => {
  const options = { ...smallOptions, method: 'diffpool' };
  const trainAndSerialize = async (overrides) =>
    readFileSync(
      await saveModel(await train(await createLabelledGraphs(), { ...options, ...overrides })),
      'utf8',
    );

  test('is deterministic for a seed, with any thread count', async () => {
    const bytes = await trainAndSerialize({ seed: 3, threads: 1 });
    expect(await trainAndSerialize({ seed: 3, threads: 2 })).toBe(bytes);
    expect(await trainAndSerialize({ seed: 4 })).not.toBe(bytes);
  });

  test('sums the shards of a large batch identically for any thread count', async () => {
    // The single step has more shards than the gradient buffer has rows.
    const accounts = createArray(80, (id) => ({ address: createAddress(id), label: id % 2 }));
    const rows = accounts.flatMap((_, id) =>
      createArray(8000, (i) => createTransfer(1000 + (i % 50), id, i, 1 + ((i + id) % 5))),
    );
    const graphs = await createGraphs(rows, { labels: accounts });
    const embedWith = async (threads) => {
      const schedule = { epochs: 1, batchSize: 80, variant: 'multiple', classifier: 'network' };
      const model = await train(graphs, { ...options, ...schedule, threads });
      return (await embed(graphs.select([0, 1]), { model })).values;
    };
    expect(await embedWith(1)).toEqual(await embedWith(2));
  });

  test('gives a model whose scores depend neither on saving nor on test labels', async () => {
    const model = await train(await createLabelledGraphs(), options);
    const scores = await computeScores(model, await createLabelledGraphs(500));
    expect(new Set(scores).size).toBeGreaterThan(2);
    expect(
      await computeScores(
        await loadDetector(await saveModel(model)),
        await createLabelledGraphs(500, (id) => 1 - (id % 2)),
      ),
    ).toEqual(scores);
  });

  test('sees no test label in an evaluation', async () => {
    const getNoisyLabel = (id) => Number(id % 7 < 3);
    const computeRocAuc = async (getLabel) =>
      (
        await evaluate(await createLabelledGraphs(), {
          ...options,
          test: await createLabelledGraphs(500, getLabel),
        })
      ).rocAuc.mean;
    expect(
      (await computeRocAuc(getNoisyLabel)) + (await computeRocAuc((id) => 1 - getNoisyLabel(id))),
    ).toBeCloseTo(1, 12);
  });

  test('stops early when the validation loss stalls, with monotonic progress up to 1', async () => {
    const fractions = [];
    const onProgress = ({ stage, done, total }) =>
      stage === 'learn' && fractions.push(done / total);
    await evaluate(await createLabelledGraphs(0, (id) => Number(id % 7 < 3)), {
      ...options,
      epochs: 1e6,
      patience: 2,
      folds: 2,
      onProgress,
    });
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
  });

  test('does not block the event loop, and stops when aborted', async () => {
    const controller = new AbortController();
    const onProgress = ({ stage, done }) =>
      stage === 'learn' && done > 0 && controller.abort('enough');
    const unboundedOptions = {
      ...options,
      epochs: 1e6,
      patience: 1e6,
      signal: controller.signal,
      onProgress,
    };
    await expect(train(await createLabelledGraphs(), unboundedOptions)).rejects.toMatchObject({
      code: 'ABORTED',
      cause: 'enough',
    });
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    expect((await train(await createLabelledGraphs(), options)).threshold()).toBe(0.5);
  });

  test('with device auto tries CUDA only for a long job, and reports its reason', async () => {
    vi.stubEnv('CUDA_VISIBLE_DEVICES', '');
    const getChoice = async (schedule) => {
      const controller = new AbortController();
      const onDevice = (...choice) => controller.abort(choice);
      const callOptions = { device: 'auto', signal: controller.signal, onDevice };
      const graphs = await createGraphs(createSkewedLedger(20_000, 20), {
        labels: createArray(20, (id) => ({ address: createAddress(id), label: id % 2 })),
      });
      return (
        await train(graphs, {
          ...options,
          ...schedule,
          ...callOptions,
          variant: 'multiple',
          threads: 1,
        }).catch((error) => error)
      ).cause;
    };
    expect(await getChoice({ epochs: 1 })).toEqual([
      'cpu',
      expect.stringMatching(/^about .* on 1 thread, and/),
    ]);
    expect(await getChoice({ epochs: 1e5, patience: 1e5 })).toEqual([
      'cpu',
      expect.stringContaining('CUDA 13 with NVRTC, cuDNN 9'),
    ]);
  });

  test.each([
    [{ epochs: 0 }, { option: 'epochs', received: 0 }],
    [{ device: 'tpu' }, { option: 'device', expected: 'one of auto, cpu, cuda, cuda:N, webgpu' }],
    [
      { folds: 3, trainShare: 0.5 },
      { option: 'trainShare', received: 0.5 },
    ],
    [{ folds: 41 }, { option: 'folds', expected: 'at most 40', received: 41 }],
  ])('rejects %o', async (invalidOptions, details) => {
    await expect(
      evaluate(await createLabelledGraphs(), { ...options, ...invalidOptions }),
    ).rejects.toMatchObject(details);
  });
});

test('an empty graph has a vector, and one over the limit is reported', async () => {
  const path = await saveModel(
    await train(await createLabelledGraphs(), { ...smallOptions, method: 'u2gnn' }),
  );
  const model = await loadDetector(path, { maxNodes: 6 });
  const graphs = await createGraphs([...createHistory(1), ...createHistory(12)], {
    addresses: [1, 12, 13].map(createAddress),
  });
  const { graphs: names, values, rejects } = await embed(graphs, { model });
  expect([names, values.length, values.every(Number.isFinite)]).toEqual([
    [createAddress(1), createAddress(13)],
    48,
    true,
  ]);
  expect(rejects).toMatchObject([{ graph: createAddress(12), measure: 'nodes', size: 11 }]);
  expect((await model.score(graphs))[1]).toMatchObject({
    status: 'out-of-scope',
    reasons: [expect.stringContaining('--max-nodes')],
  });
});

test('a model scores empty input, and does not keep the process alive', async () => {
  const path = await saveModel(
    await train(await createLabelledGraphs(), { ...smallOptions, method: 'diffpool' }),
  );
  const script = `import { loadDetector } from 'tsgn';
    const [verdict] = await (await loadDetector(${JSON.stringify(path)})).score([], { addresses: ['a'] }); console.log(verdict.status)`;
  const run = spawnSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd: root,
    encoding: 'utf8',
    timeout: 60_000,
  });
  expect(run).toMatchObject({ status: 0, stdout: 'insufficient-history\n', stderr: '' });
});

test('a method that learns no vectors needs no model, and has no ONNX form', async () => {
  const graphs = await createLabelledGraphs();
  const { values } = await computeFeatures(graphs, { variant: ['tn', 'directed'] });
  expect((await embed(graphs, { method: 'handcrafted', variant: 'directed' })).values).toEqual(
    values,
  );
  await expect(embed(graphs, { method: 'u2gnn' })).rejects.toThrow(
    'learns its vectors from labels',
  );
  await expect((await train(graphs, { method: 'handcrafted' })).onnxInputs(graphs)).rejects.toThrow(
    'no ONNX form',
  );
});

test('the process can exit while a network trains, also from a worker', () => {
  const training = `const tsgn = require('tsgn');
    tsgn.readGraphs('examples/ledger.csv', { labels: 'examples/labels.csv' }).then((graphs) => tsgn.train(graphs, {
      method: 'diffpool', epochs: 1e6, patience: 1e6, onProgress: ({ stage, done }) => stage === 'learn' && done > 0 && process.exit(3) }))`;
  const script = `new (require('node:worker_threads').Worker)(${JSON.stringify(training)}, { eval: true }).on('exit', () => { ${training} })`;
  expect(
    spawnSync(process.execPath, ['-e', script], { cwd: root, encoding: 'utf8' }),
  ).toMatchObject({ status: 3, stderr: '' });
});

describe('the CLI', () => {
  const inputs = [
    join(root, 'examples', 'ledger.csv'),
    '--labels',
    join(root, 'examples', 'labels.csv'),
  ];
  const fastFlags = ['--method', 'u2gnn', '--epochs', '2', '--width', '4'];

  test('trains, scores, embeds and exports', async () => {
    const [model, vectors, onnx] = ['model', 'vectors.parquet', 'model.onnx'].map((name) =>
      join(createTempDirectory(), name),
    );
    expect(runCli(['train', ...inputs, ...fastFlags, '--out', model])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/^Device: cpu \(about .* s on a GPU with its start\)\nSaved/),
    });
    expect(
      parseCsv(
        runCli(['score', ...inputs, '--model', model, '--device', 'cpu']).stdout.replaceAll(
          '"',
          '',
        ),
      ),
    ).toHaveLength(120);
    const rows = parseCsv(runCli(['embed', ...inputs, ...fastFlags]).stdout);
    expect(Object.keys(rows[0])).toEqual(['graph', ...createArray(16, (i) => `v${i}`)]);
    expect(runCli(['embed', ...inputs, '--model', model, '--out', vectors]).status).toBe(0);
    expect(
      getMaxDifference(
        (await readParquet(vectors)).map(({ v9 }) => v9),
        rows.map(({ v9 }) => v9),
      ),
    ).toBeLessThan(1e-5);
    expect(runCli(['export', model, '--out', onnx]).status).toBe(0);
    expect((await InferenceSession.create(onnx)).outputNames).toEqual(['score', 'vector']);
  });

  test('reports how to install a missing device', () => {
    const env = { ...process.env, CUDA_VISIBLE_DEVICES: '' };
    expect(
      runCli(['evaluate', ...inputs, ...fastFlags, '--device', 'cuda'], { env }),
    ).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /^tsgn: The device cuda is not available.*CUDA 13 with NVRTC, cuDNN 9.*ONNXRUNTIME_NODE_INSTALL=cuda12/,
      ),
    });
  });

  test('without ONNX Runtime reports what to install, and runs the other methods', () => {
    const hook = createTempFile(
      `const Module = require('node:module'); const resolve = Module._resolveFilename;
      Module._resolveFilename = (name, ...rest) => resolve(name.replace(/^onnxruntime/, 'absent'), ...rest);`,
      'hook.cjs',
    );
    const env = { ...process.env, NODE_OPTIONS: `--require ${JSON.stringify(hook)}` };
    expect(runCli(['evaluate', ...inputs, ...fastFlags], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /needs onnxruntime-node, which is not installed. Run: npm install/,
      ),
    });
    expect(
      runCli(['evaluate', ...inputs, '--method', 'handcrafted', '--repeats', '2'], { env }).status,
    ).toBe(0);
  });
});
