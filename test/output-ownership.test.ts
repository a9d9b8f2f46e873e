import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { reserveOutputs, streamGraphs, writeFeatures, writeGraphs, writeVerdicts } from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  cliPath,
  createTempDirectory,
  createTempFile,
  readDirectoryTree,
  root,
  runCli,
  toCsv,
} from './support/files.ts';
import { createArray, createSkewedLedger, createTransfer } from './support/ledgers.ts';

const script = join(root, 'test', 'support', 'write-job.cjs');
const startCount = Number(process.env.TSGN_STARTS ?? 6);
const ledger = toCsv(createSkewedLedger(300, 60));
const buildGraphs = (input, out, shard, options = {}) =>
  writeGraphs(streamGraphs(input, { allAccounts: true, shard }), { out, ...options });

/** Starts all `requests` simultaneously, and returns the outcome of each. */
async function runSimultaneously(host: 'processes' | 'threads', requests): Promise<string[]> {
  const writers = requests.map((request) =>
    host === 'threads'
      ? new Worker(script, { workerData: request })
      : fork(script, [JSON.stringify(request)]),
  );
  const receiveAll = () =>
    Promise.all(writers.map(async (writer) => (await once(writer, 'message'))[0]));
  const exits = Promise.all(writers.map((writer) => once(writer, 'exit')));
  await receiveAll();
  const outcomes = receiveAll();
  for (const writer of writers) (writer.postMessage ?? writer.send).call(writer, 'start');
  await Promise.all([outcomes, exits]);
  return outcomes;
}

describe.each(['processes', 'threads'] as const)('simultaneous starts from %s', (host) => {
  describe.each([
    ['build', 'out'],
    ['features', 'out.csv'],
    ['score', 'out.csv'],
  ])('%s', (kind, name) => {
    test.each([false, true])('leaves one complete result (overwrite: %s)', async (overwrite) => {
      const directory = createTempDirectory();
      const requests = createArray(startCount, (index) => ({
        kind,
        input: createTempFile(
          ledger + toCsv([createTransfer(1000 + index, 1, 5)]).replace(/.*\n/, ''),
        ),
        out: join(directory, name),
        options: { overwrite },
      }));
      const outcomes = await runSimultaneously(host, requests);
      const unexpected = outcomes.filter(
        (outcome) => !/^(done|OUTPUT_EXISTS|JOB_CHANGED)$/.test(outcome),
      );
      expect(unexpected).toEqual([]);

      // With overwrite, a job that starts after another has ended replaces it.
      const successfulRequests = requests.filter((_, index) => outcomes[index] === 'done');
      expect(successfulRequests.length).toBeLessThanOrEqual(overwrite ? startCount : 1);
      const expected = [];
      for (const request of successfulRequests) {
        const isolated = createTempDirectory();
        await runSimultaneously('threads', [{ ...request, out: join(isolated, name) }]);
        expected.push(readDirectoryTree(isolated));
      }
      expect(expected).toContainEqual(readDirectoryTree(directory));
      expect(readdirSync(directory).filter((entry) => entry.startsWith('.'))).toEqual([]);
    });
  });

  test('into different files of one directory all succeed', async () => {
    const [input, directory] = [createTempFile(ledger), createTempDirectory()];
    const requests = createArray(startCount, (index) => ({
      kind: 'score',
      input,
      out: join(directory, 'new', `${index}.csv`),
    }));
    expect(await runSimultaneously(host, requests)).toEqual(requests.map(() => 'done'));
    expect(readdirSync(join(directory, 'new')).toSorted()).toEqual(
      requests.map(({ out }) => basename(out)).toSorted(),
    );
  });
});

test('reserved files are written only from inside the reservation', async () => {
  const directory = createTempDirectory();
  const [verdicts, features] = [join(directory, 'v.csv'), join(directory, 'f.csv')];
  await reserveOutputs([verdicts, features], {}, async () => {
    expect(runCli(['features', createTempFile(ledger), '--out', verdicts])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Another job is writing'),
    });
    await writeVerdicts([], { out: verdicts });
    await writeFeatures(streamGraphs(createTempFile(ledger)), { out: features });
  });
  expect(readdirSync(directory).toSorted()).toEqual(['f.csv', 'f.csv.manifest.json', 'v.csv']);
});

test('a file name of the maximum length can be written', async () => {
  const out = join(createTempDirectory(), `${'v'.repeat(251)}.csv`);
  await writeVerdicts([], { out });
  expect(existsSync(out)).toBe(true);
});

test('a link at the path of the work directory is not followed', async () => {
  const [out, other] = [createTempDirectory(), createTempDirectory({ 'notes.txt': 'existing' })];
  symlinkSync(other, join(out, '.tsgn-work'), 'junction');
  await expect(buildGraphs(createTempFile(ledger), out)).rejects.toMatchObject({
    code: 'WRITE_FAILED',
  });
  expect(readDirectoryTree(other)).toEqual({ 'notes.txt': 'existing' });
});

describe('shards', () => {
  test.each([
    ['a different shard count', '1/2', {}, ''],
    ['a different shard count', undefined, {}, ''],
    ['different options', '2/3', { variant: 'tn' }, ''],
    ['different options', '2/3', { format: 'gexf' }, ''],
    ['different inputs', '2/3', {}, 'a,b,1,1\n'],
  ])('of a job with %s (%s) are never mixed', async (reason, shard, options, extraRow) => {
    const [out, isolated] = [createTempDirectory(), createTempDirectory()];
    const [first, second] = [createTempFile(ledger), createTempFile(ledger + extraRow)];
    for (const previousShard of ['1/3', '3/3']) await buildGraphs(first, out, previousShard);
    const before = readDirectoryTree(out);
    await expect(buildGraphs(second, out, shard, options)).rejects.toMatchObject({
      code: 'JOB_CHANGED',
      message: expect.stringContaining(reason),
    });
    expect(readDirectoryTree(out)).toEqual(before);

    await buildGraphs(second, out, shard, { ...options, overwrite: true });
    await buildGraphs(second, isolated, shard, options);
    expect([readDirectoryTree(out), readdirSync(out)]).toEqual([
      readDirectoryTree(isolated),
      readdirSync(isolated),
    ]);
  });

  test('of one job do not replace each other with overwrite, even from copies of the input', async () => {
    const out = createTempDirectory();
    for (const shard of ['1/2', '2/2'])
      await buildGraphs(createTempFile(ledger), out, shard, { overwrite: true });
    expect(readdirSync(join(out, 'edges'))).toHaveLength(2);
  });

  test('of different jobs that run concurrently do not both publish', async () => {
    const [input, out] = [createTempFile(ledger), createTempDirectory()];
    const results = await Promise.allSettled([
      buildGraphs(input, out, '1/2'),
      buildGraphs(input, out, '2/2', { variant: 'tn' }),
    ]);
    expect(results.map(({ reason }) => reason?.code).toSorted()).toEqual([
      'JOB_CHANGED',
      undefined,
    ]);
    expect(readdirSync(join(out, 'edges'))).toHaveLength(1);
  });

  test('of a feature table must have the same shard count', async () => {
    const [input, out] = [createTempFile(ledger), join(createTempDirectory(), 'f.csv')];
    const write = (shard) =>
      writeFeatures(streamGraphs(input, { allAccounts: true, shard }), { out });
    await write('1/3');
    await expect(write('2/2')).rejects.toThrow('a different shard count');
  });
});

test("a new TUDataset removes PyTorch Geometric's cache, and no other file", async () => {
  const [input, out] = [createTempFile(ledger), createTempDirectory()];
  await buildGraphs(input, out, undefined, { format: 'tudataset' });
  mkdirSync(join(out, 'processed'));
  for (const name of ['data.pt', 'pre_filter.pt', 'pre_transform.pt', 'notes.txt'])
    writeFileSync(join(out, 'processed', name), 'old');
  await buildGraphs(input, out, undefined, { format: 'tudataset' });
  expect(readdirSync(join(out, 'processed'))).toHaveLength(4);
  await buildGraphs(input, out, undefined, { format: 'tudataset', variant: 'tn', overwrite: true });
  expect(readdirSync(join(out, 'processed'))).toEqual(['notes.txt']);
});

test('a change of format keeps a file that the user has modified', async () => {
  const [input, out, warnings] = [createTempFile(ledger), createTempDirectory(), []];
  await buildGraphs(input, out);
  writeFileSync(join(out, 'nodes.csv'), 'existing');
  const onWarning = (message) => warnings.push(message);
  await buildGraphs(input, out, undefined, { format: 'parquet', overwrite: true, onWarning });
  expect(readDirectoryTree(out)).toMatchObject({ 'nodes.csv': 'existing' });
  expect([existsSync(join(out, 'edges.csv')), warnings]).toEqual([
    false,
    [expect.stringContaining('nodes.csv')],
  ]);
});

test("a later run removes a killed run's temporary files, and not a running one's", async () => {
  const [directory, tempDirectory] = [createTempDirectory(), createTempDirectory()];
  const env = { ...process.env, TMPDIR: tempDirectory, TEMP: tempDirectory };
  const startScore = (name: string) =>
    spawn(process.execPath, [cliPath, 'score', '-', '--out', join(directory, name)], { env });
  const [killed, running] = [startScore('killed.csv'), startScore('running.csv')];
  // Both wait for standard input, which they copy.
  const countCopies = () =>
    Object.keys(readDirectoryTree(tempDirectory)).filter((name) => !name.endsWith('lock')).length;
  await expect.poll(countCopies).toBe(2);
  killed.kill('SIGKILL');
  await once(killed, 'exit');

  const args = ['score', join(root, 'examples', 'export.csv'), '--out', join(directory, 'v.csv')];
  expect(runCli(args, { env }).status).toBe(0);
  expect(readdirSync(tempDirectory)).toHaveLength(1);
  running.stdin.end(toCsv([createTransfer(1, 2, 1), createTransfer(2, 3, 2)]));
  expect(await once(running, 'exit')).toEqual([0, null]);
  expect([readdirSync(directory).toSorted(), readdirSync(tempDirectory)]).toEqual([
    ['running.csv', 'v.csv'],
    [],
  ]);
});
