import { spawnSync } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { buildTsgn, computeFeatures, createGraphs, readGraphs } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempFile, root, toCsv } from './support/files.ts';
import { createArray, createSkewedLedger, createTransfer } from './support/ledgers.ts';

// Distances in a ring take a quadratic number of steps, so a small input gives a long call.
const ringSource =
  'Array.from({ length: 1e5 }, (_, i) => ({ from: i, to: (i + 1) % 1e5, amount: 1, timestamp: i }))';
const unboundedOptions = { variant: 'tn', maxSearchSteps: Infinity };
const runScript = (script: string, ...flags: string[]) =>
  spawnSync(process.execPath, [...flags, '-e', script], { cwd: root, encoding: 'utf8' });

test('a long call blocks neither the event loop nor other calls, and can be aborted', async () => {
  const ring = await createGraphs(
    createArray(500_000, (i) => ({ from: i, to: (i + 1) % 500_000, amount: 1, timestamp: i })),
  );
  const controller = new AbortController();
  const pending = computeFeatures(ring, { ...unboundedOptions, signal: controller.signal }).catch(
    (error) => error,
  );
  await new Promise((resolve) => setTimeout(resolve, 300));
  expect(
    (await buildTsgn(await createGraphs([createTransfer(1, 2, 1), createTransfer(2, 3, 2)])))
      .edgeCount,
  ).toBe(1);
  controller.abort('cancelled');
  expect(await pending).toMatchObject({ name: 'AbortError', code: 'ABORTED', cause: 'cancelled' });
  expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
});

test('reading can be aborted before and during the call', async () => {
  const path = createTempFile(toCsv(createSkewedLedger(30_000, 100)));
  await expect(readGraphs(path, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'ABORTED',
  });
  const controller = new AbortController();
  await expect(
    readGraphs(path, { signal: controller.signal, onProgress: () => controller.abort() }),
  ).rejects.toMatchObject({ code: 'ABORTED' });
});

test('progress increases to 1, and an error in the callback rejects the call', async () => {
  const graphs = await createGraphs(createSkewedLedger(2000, 100), { allAccounts: true });
  const fractions = [];
  await computeFeatures(graphs, { onProgress: ({ done, total }) => fractions.push(done / total) });
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(fractions.at(-1)).toBe(1);
  const onProgress = () => {
    throw new Error('callback failed');
  };
  await expect(buildTsgn(graphs, { onProgress })).rejects.toThrow('callback failed');
});

test('releasing graphs does not affect a running call, and rejects later calls', async () => {
  const graphs = await createGraphs(createSkewedLedger(2000, 100));
  const running = computeFeatures(graphs, { variant: 'multiple' });
  graphs.release();
  expect((await running).row(0).nodes).toBe(2000);
  await expect(buildTsgn(graphs)).rejects.toMatchObject({ code: 'RELEASED' });
});

test.each([
  [{ variant: 'temporl' }, { option: 'variant', received: 'temporl' }],
  [{ threads: 0 }, { option: 'threads', expected: 'an integer from 1 to 256', received: 0 }],
  [{ variant: 'tsgn', maxGapSeconds: 5 }, { option: 'maxGapSeconds' }],
  [
    { variant: 'multiple', gapQuantile: 30 },
    { option: 'gapQuantile', received: 30 },
  ],
])('an invalid option rejects with a structured error: %o', async (options, details) => {
  const error = await buildTsgn(await createGraphs([]), options).catch((reason) => reason);
  expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', ...details });
  expect(error.message).toContain(details.option);
  expect(error.formatMessage((option) => `<${option}>`)).toContain(`<${details.option}>`);
});

test('ESM and CommonJS get the same library, and the process exits by itself', () => {
  const script = `import { createRequire } from 'node:module'; import { createGraphs } from 'tsgn';
    console.log(createGraphs === createRequire(process.cwd() + '/')('tsgn').createGraphs, (await createGraphs([])).size)`;
  expect(runScript(script, '--input-type=module')).toMatchObject({ status: 0, stdout: 'true 1\n' });
});

test('workers can be terminated in mid-call', () => {
  const worker = `const tsgn = require('tsgn'); tsgn.createGraphs(${ringSource}).then((graphs) => {
    tsgn.computeFeatures(graphs, { variant: 'tn', maxSearchSteps: Infinity }); require('node:worker_threads').parentPort.postMessage(1); })`;
  const script = `const { Worker } = require('node:worker_threads'); const { once } = require('node:events');
    (async () => { for (let i = 0; i < 6; i++) { const w = new Worker(${JSON.stringify(worker)}, { eval: true }); await once(w, 'message'); await w.terminate(); } console.log('done'); })()`;
  expect(runScript(script)).toMatchObject({ status: 0, stdout: 'done\n', stderr: '' });
});
