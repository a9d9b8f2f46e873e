import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createGraphs, streamGraphs, writeGraphs } from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  cliPath,
  createTempDirectory,
  createTempFile,
  parseCsv,
  readDirectoryTree,
  readText,
  root,
  runCli,
  toCsv,
} from './support/files.ts';
import {
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';

const ledgerCsv = toCsv(createSkewedLedger(12_000, 4000));
const haveSameFiles = (a: string, b: string) =>
  JSON.stringify(Object.entries(readDirectoryTree(a)).toSorted()) ===
  JSON.stringify(Object.entries(readDirectoryTree(b)).toSorted());
const buildGraphs = (input, out, options = {}, selection = {}) =>
  writeGraphs(streamGraphs(input, { allAccounts: true, memory: '1MB', ...selection }), {
    out,
    variant: 'temporal',
    ...options,
  });

/** Starts a job, and aborts it when its progress exceeds `fraction`. */
async function interruptJob(input, out, fraction, options = {}, selection = {}) {
  const controller = new AbortController();
  const onProgress = ({ stage, done, total }) =>
    stage === 'job' && done / total > fraction && controller.abort();
  await expect(
    buildGraphs(input, out, { ...options, signal: controller.signal, onProgress }, selection),
  ).rejects.toMatchObject({ code: 'ABORTED' });
}

test.each([{}, { form: 'net' }, { hops: 2, hubCap: 5 }])(
  'the batches of a spilled ledger do not depend on threads or timing: %o',
  async (extent) => {
    const input = createTempFile(ledgerCsv);
    const listParts = async (threads) => {
      const options = { variant: 'tn', threads };
      const selection = { ...extent, minTransactions: 6, threads };
      return (await buildGraphs(input, createTempDirectory(), options, selection)).parts;
    };
    const expected = await listParts(1);
    expect(expected.length).toBeGreaterThan(3);
    for (const threads of [2, 3, 8]) expect(await listParts(threads)).toEqual(expected);
  },
);

describe('an interrupted job', () => {
  test.each([['csv'], ['parquet'], ['arrow'], ['tudataset'], ['gexf'], ['parquet', '1/2']])(
    'resumes to the same bytes as %s %s',
    async (format, shard) => {
      const input = createTempFile(ledgerCsv);
      const [uninterrupted, resumed] = [
        join(createTempDirectory(), 'out'),
        join(createTempDirectory(), 'out'),
      ];
      const selection = { shard, minTransactions: 6 };
      await buildGraphs(input, uninterrupted, { format }, selection);
      await interruptJob(input, resumed, 0.5, { format }, selection);
      expect(readdirSync(resumed).filter((name) => !name.startsWith('.'))).toEqual([]);
      const warnings = [];
      await buildGraphs(
        input,
        resumed,
        { format, onWarning: (message) => warnings.push(message) },
        selection,
      );
      expect(warnings).toEqual([expect.stringMatching(/^Resuming after \d+ finished parts/)]);
      expect(haveSameFiles(uninterrupted, resumed)).toBe(true);
    },
  );

  test('detects changed options and inputs, and keeps its work directory', async () => {
    const [input, out] = [createTempFile(ledgerCsv), createTempDirectory()];
    await interruptJob(input, out, 0.3);
    await expect(buildGraphs(input, out, { variant: 'tn' })).rejects.toMatchObject({
      code: 'JOB_CHANGED',
      message: expect.stringContaining('different options'),
    });
    appendFileSync(input, 'a,b,1,1\n');
    await expect(buildGraphs(input, out)).rejects.toThrow('inputs that have changed');
    expect((await buildGraphs(input, out, { overwrite: true })).graphs).toBeGreaterThan(3000);
  });

  test.each([
    ['build', '--variant', 'multiple', '--out'],
    ['features', '--out'],
  ])('%s survives SIGKILL at any point', async (...command) => {
    const input = createTempFile(ledgerCsv);
    const [uninterrupted, killed] = [createTempDirectory(), createTempDirectory()];
    const getArguments = (directory) => [
      ...command,
      join(directory, 'out'),
      input,
      '--all-accounts',
      '--memory',
      '1MB',
    ];
    expect(runCli(getArguments(uninterrupted)).status).toBe(0);
    const journal = join(
      killed,
      command[0] === 'build' ? 'out/.tsgn-work' : '.tsgn-work-out',
      'journal',
    );
    const getJournalSize = () => statSync(journal, { throwIfNoEntry: false })?.size ?? 0;
    let killCount = 0;
    for (let round = 0; round < 6; round++) {
      const before = getJournalSize();
      const child = spawn(process.execPath, [cliPath, ...getArguments(killed)], {
        stdio: 'ignore',
      });
      const exit = once(child, 'exit');
      while (getJournalSize() === before && child.exitCode === null) await setTimeout(1);
      await setTimeout(round);
      child.kill('SIGKILL');
      if ((await exit)[1] === 'SIGKILL') killCount++;
    }
    expect(killCount).toBeGreaterThan(0);
    expect(runCli(getArguments(killed)).status).toBe(0);
    expect(haveSameFiles(uninterrupted, killed)).toBe(true);
  });
});

test('a job that is killed during publication completes it on the next run', async () => {
  const [input, uninterrupted, killed] = [
    createTempFile(ledgerCsv),
    createTempDirectory(),
    createTempDirectory(),
  ];
  const args = ['build', input, '--all-accounts', '--variant=tn', '--format=gexf', '--out'];
  expect(runCli([...args, uninterrupted]).status).toBe(0);
  const child = spawn(process.execPath, [cliPath, ...args, killed], { stdio: 'ignore' });
  const exit = once(child, 'exit');
  const hasStartedMoving = () => readdirSync(killed).some((name) => name.endsWith('.gexf'));
  while (!hasStartedMoving() && child.exitCode === null) await setTimeout(1);
  child.kill('SIGKILL');
  await exit;
  expect(runCli([...args, killed, '--shard=1/2']).stderr).toContain('a different shard count');
  expect(runCli([...args, killed]).status).toBe(0);
  expect(haveSameFiles(uninterrupted, killed)).toBe(true);
});

describe('existing files', () => {
  test('are kept unless overwrite is set', async () => {
    const [input, out] = [
      createTempFile(ledgerCsv),
      createTempDirectory({ 'edges.csv': 'existing', 'notes.txt': 'existing' }),
    ];
    await expect(buildGraphs(input, out)).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    expect(readDirectoryTree(out)).toEqual({ 'edges.csv': 'existing', 'notes.txt': 'existing' });
    await buildGraphs(input, out, { overwrite: true });
    expect([readText(out, 'edges.csv').slice(0, 5), readText(out, 'notes.txt')]).toEqual([
      'graph',
      'existing',
    ]);
  });

  test('a completed job is not repeated, and a different job replaces all its files', async () => {
    const [input, out] = [createTempFile(ledgerCsv), createTempDirectory()];
    const manifest = await buildGraphs(input, out);
    const { ino } = statSync(join(out, 'edges.csv'));
    expect(await buildGraphs(input, out)).toEqual(manifest);
    expect(statSync(join(out, 'edges.csv')).ino).toBe(ino);
    await expect(buildGraphs(input, out, { format: 'parquet' })).rejects.toMatchObject({
      code: 'JOB_CHANGED',
    });
    await buildGraphs(input, out, { format: 'parquet', overwrite: true });
    expect(readdirSync(out).toSorted()).toEqual([
      'edges.parquet',
      'graphs.parquet',
      'manifest.json',
      'nodes.parquet',
    ]);
    writeFileSync(join(out, 'edges.parquet'), '');
    await expect(buildGraphs(input, out, { format: 'parquet' })).rejects.toThrow(
      'edges.parquet, which is now missing or modified',
    );
  });

  test('a failed run replaces no file and leaves no file', async () => {
    const [invalidInput, parent] = [
      createTempFile(`${ledgerCsv}a,b,x,1\n`),
      createTempDirectory({ 'old/edges.csv': 'existing' }),
    ];
    for (const name of ['old', 'new/deep'])
      await expect(
        buildGraphs(invalidInput, join(parent, name), { overwrite: true }),
      ).rejects.toThrow('not an amount');
    expect([readDirectoryTree(parent), readdirSync(parent)]).toEqual([
      { 'old/edges.csv': 'existing' },
      ['old'],
    ]);
  });

  test('output inside the input directory is not read as input', async () => {
    const directory = createTempDirectory({ 'ledger.csv': ledgerCsv });
    const first = await buildGraphs(directory, join(directory, 'out'));
    expect(await buildGraphs(directory, join(directory, 'out'), { overwrite: true })).toEqual(
      first,
    );
  });

  test('two jobs cannot share one output', async () => {
    const [input, out] = [createTempFile(ledgerCsv), createTempDirectory()];
    const results = await Promise.allSettled([buildGraphs(input, out), buildGraphs(input, out)]);
    expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, 'OUTPUT_EXISTS']);
  });

  test('a manifest of format version 1 opens', async () => {
    const out = createTempDirectory();
    cpSync(join(root, 'test', 'fixtures', 'job-v1'), out, { recursive: true });
    const warnings = [];
    const graphs = await createGraphs([createTransfer(1, 2, 1), createTransfer(2, 3, 2)]);
    expect(
      await writeGraphs(graphs, { out, onWarning: (message) => warnings.push(message) }),
    ).toMatchObject({ version: 1, edges: 1 });
    expect(warnings).toEqual([expect.stringContaining('previous run completed this job')]);
  });
});

test('shards write parts into one directory, whose union equals the unsharded output', async () => {
  const [input, uninterrupted, shared] = [
    createTempFile(ledgerCsv),
    createTempDirectory(),
    createTempDirectory(),
  ];
  await buildGraphs(input, uninterrupted);
  await Promise.all(['1/2', '2/2'].map((shard) => buildGraphs(input, shared, {}, { shard })));
  expect(readdirSync(shared).toSorted()).toEqual([
    'edges',
    'graphs',
    'manifest-1-of-2.json',
    'manifest-2-of-2.json',
    'nodes',
  ]);
  const readRows = (...segments) =>
    readText(...segments)
      .split('\n')
      .slice(1, -1);
  const parts = readdirSync(join(shared, 'edges')).flatMap((name) =>
    readRows(shared, 'edges', name),
  );
  expect(parts.toSorted().join() === readRows(uninterrupted, 'edges.csv').toSorted().join()).toBe(
    true,
  );
});

describe('a graph over the limit', () => {
  const transactions = [
    ...createArray(100, (i) => createTransfer(0, i + 1, i)),
    createTransfer(1, 2, 1),
  ];

  test('is listed as a reject, and the other graphs are written', async () => {
    const [out, warnings] = [createTempDirectory(), []];
    const manifest = await writeGraphs(await createGraphs(transactions, { allAccounts: true }), {
      out,
      maxEdges: 1000,
      onWarning: (message) => warnings.push(message),
    });
    expect(manifest).toMatchObject({ graphs: 100, edges: 2 });
    expect(parseCsv(readText(out, 'rejects.csv'))).toMatchObject([
      { graph: createAddress(0), measure: 'edges', size: '4950' },
    ]);
    expect(warnings).toEqual([expect.stringContaining('Rejected 1 graph')]);
  });

  test('fails the job if it is the only graph, or if it exceeds the free disk space', async () => {
    const out = join(createTempDirectory(), 'out');
    const star = await createGraphs(
      createArray(2_000_000, (i) => ({ from: i + 1, to: 0, amount: 1, timestamp: i })),
    );
    await expect(writeGraphs(star, { out })).rejects.toThrow(
      /1,999,999,000,000 edges: the limit is 1,000,000,000/,
    );
    await expect(writeGraphs(star, { out, maxEdges: Infinity })).rejects.toThrow(
      /1,999,999,000,000 edges.*TB of disk.*Cheaper/,
    );
    expect(existsSync(out)).toBe(false);
  });
});
