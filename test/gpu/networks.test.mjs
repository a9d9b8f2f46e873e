// The networks on a real GPU, against the CPU. It uses Node's own runner, so that a GPU host needs
// only the built package. A CUDA session fails to open if an operator on tensors would run on
// the CPU, so every test here also shows that none does.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { createGraphs, embed, evaluate, loadDetector, readGraphs, train } from 'tsgn';

const hasGpu = spawnSync('nvidia-smi', ['--list-gpus']).status === 0;
const directory = mkdtempSync(join(tmpdir(), 'tsgn-gpu-'));
after(() => rmSync(directory, { recursive: true }));

const examples = await readGraphs('examples/ledger.csv', { labels: 'examples/labels.csv' });

/** Accounts of very different sizes, whose first ones are hubs. */
function createHubs(accountCount, maxPayments) {
  const ids = Array.from({ length: accountCount }, (_, id) => id);
  const rows = ids.flatMap((id) =>
    Array.from({ length: 2 + Math.floor(maxPayments / (1 + id)) }, (_, i) => {
      const [account, partner] = [`account${id}`, `partner${id}-${i % 4001}`];
      const [from, to] = i % (2 + (id % 2)) === 0 ? [account, partner] : [partner, account];
      return { from, to, amount: 0.1 + ((7 * i + id) % 13), timestamp: 3600 * i };
    }),
  );
  return createGraphs(rows, {
    labels: ids.map((id) => ({ address: `account${id}`, label: id % 2 })),
  });
}

async function reload(model, device) {
  const path = join(directory, 'model');
  await model.save(path, { overwrite: true });
  return loadDetector(path, { device });
}

const computeScores = async (model, graphs) =>
  (await model.score(graphs)).map(({ score }) => score);

function assertClose(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  const gap = actual.reduce((max, value, i) => Math.max(max, Math.abs(value - expected[i])), 0);
  assert.ok(
    gap <= tolerance,
    `The largest difference must be at most ${tolerance}, received ${gap}.`,
  );
}

const variantCases = (method, variants) =>
  variants.map((variant) => ({ method, variant, classifier: 'network' }));
const cases = [
  ...variantCases('diffpool', ['tn', 'tsgn', 'directed', 'temporal']),
  ...variantCases('u2gnn', ['tsgn', 'multiple']),
  { method: 'tegdetector' },
  { method: 'tegdetector', pooling: 'max', slices: 35 },
  { method: 'i2bgnn' },
  { method: 'mcgc' },
  // Widths that are no multiple of 4, and that give a lane several columns.
  { method: 'mcgc', width: 7, clusters: 3 },
  { method: 'u2gnn', classifier: 'network', width: 133, neighbors: 40 },
  { method: 'tegdetector', pooling: 'mean', width: 140, slices: 2 },
];

test('without a GPU, the error names the libraries that CUDA needs', { skip: hasGpu }, () =>
  assert.rejects(train(examples, { method: 'mcgc', device: 'cuda' }), {
    code: 'UNAVAILABLE',
    message: /CUDA 13.*cuDNN 9/s,
  }),
);

describe('CUDA', { skip: !hasGpu && 'There is no GPU: nvidia-smi lists none.' }, async () => {
  const hubs = await createHubs(200, 5000);

  for (const options of cases) {
    test(`${JSON.stringify(options)} scores and trains as on the CPU`, async () => {
      const onCpu = await train(examples, { ...options, epochs: 5, device: 'cpu' });
      const onGpu = await reload(onCpu, 'cuda');
      // The first run of a shape is direct, the second is captured, and the third is replayed.
      for (const graphs of [examples, hubs, examples, hubs, examples, hubs])
        assertClose(await computeScores(onGpu, graphs), await computeScores(onCpu, graphs), 1e-4);

      // Training magnifies rounding differences, so it is compared over a few small steps.
      const brief = { ...options, epochs: 2, batchSize: 16, learningRate: 1e-3 };
      const [actual, expected] = await Promise.all(
        ['cuda', 'cpu'].map(async (device) =>
          computeScores(await train(examples, { ...brief, device }), examples),
        ),
      );
      assertClose(actual, expected, 2e-3);
    });
  }

  test('folds and both networks of a model train at once', async () => {
    const options = { method: 'diffpool', epochs: 30, folds: 5, repeats: 5 };
    const [actual, expected] = [
      await evaluate(examples, { ...options, device: 'cuda:0' }),
      await evaluate(examples, { ...options, device: 'cpu' }),
    ];
    assertClose([actual.f1.mean], [expected.f1.mean], 0.05);
  });

  test('with too little memory, smaller shards give the same result', async (context) => {
    const graphs = await createHubs(2000, 10_000);
    const options = { method: 'diffpool', variant: 'tsgn', classifier: 'network', width: 24 };
    const schedule = { epochs: 2, batchSize: 1000, learningRate: 1e-3 };
    context.after(() => delete process.env.TSGN_CUDA_MEMORY_MB);
    // One batch of 1,000 graphs needs more than this.
    process.env.TSGN_CUDA_MEMORY_MB = '128';
    const onGpu = await train(graphs, { ...options, ...schedule, device: 'cuda' });
    const onCpu = await train(graphs, { ...options, ...schedule, device: 'cpu' });
    assertClose(await computeScores(onGpu, graphs), await computeScores(onCpu, graphs), 2e-3);

    process.env.TSGN_CUDA_MEMORY_MB = '4';
    await assert.rejects(train(graphs, { ...options, width: 32, device: 'cuda' }), {
      code: 'OUT_OF_MEMORY',
      message: /One graph requires more memory/,
    });
  });

  test('an abort stops training, and the next call works', async () => {
    const options = { method: 'u2gnn', device: 'cuda', epochs: 1e6, patience: 1e6 };
    await assert.rejects(train(hubs, { ...options, signal: AbortSignal.timeout(1500) }), {
      code: 'ABORTED',
    });
    const { values } = await embed(hubs, { model: await train(hubs, { ...options, epochs: 1 }) });
    assert.ok(values.every(Number.isFinite));
  });

  test('the process can exit while it trains', () => {
    const script = `const tsgn = require('tsgn');
      tsgn.readGraphs('examples/ledger.csv', { labels: 'examples/labels.csv' }).then((graphs) => tsgn.train(graphs, {
        method: 'diffpool', device: 'cuda', epochs: 1e6, patience: 1e6,
        onProgress: ({ stage, done }) => stage === 'learn' && done > 0 && process.exit(3) }))`;
    const { status, stderr } = spawnSync(process.execPath, ['-e', script], { encoding: 'utf8' });
    assert.deepEqual({ status, stderr }, { status: 3, stderr: '' });
  });

  test('auto chooses the GPU for a long job', async () => {
    const controller = new AbortController();
    const onDevice = (device) => controller.abort(device);
    const options = { method: 'diffpool', epochs: 1e4, patience: 1e4, batchSize: 200, threads: 1 };
    await assert.rejects(train(hubs, { ...options, onDevice, signal: controller.signal }), {
      cause: 'cuda',
    });
  });

  test('a card that does not exist is an error', () =>
    assert.rejects(train(examples, { method: 'mcgc', device: 'cuda:99' }), {
      code: 'UNAVAILABLE',
      message: /CUDA device index must be below/,
    }));
});
