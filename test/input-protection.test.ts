import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import {
  evaluate,
  inspect,
  loadDetector,
  readGraphs,
  streamGraphs,
  writeFeatures,
  writeGraphs,
  writeScores,
  writeSplits,
  writeVectors,
  writeVerdicts,
  writeView,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, readDirectoryTree, readText, root, runCli } from './support/files.ts';

const ledger = readText(root, 'examples', 'ledger.csv');
const labels = readText(root, 'examples', 'labels.csv');

describe('an output never replaces or removes an input', () => {
  test.each([
    ['score d --all-accounts --out d/ledger.csv', {}],
    ['features d --out d/ledger.csv', {}],
    ['features d/*.csv --out d/ledger.csv', {}],
    ['build d/edges.csv --out d', { 'd/edges.csv': ledger }],
    ['build d --out d', { 'd/edges.csv': ledger }],
    ['build d/ledger.csv --labels d/nodes.csv --out d', { 'd/nodes.csv': labels }],
    ['build d --labels d/graphs.csv --format tudataset --out d', { 'd/graphs.csv': labels }],
    ['embed d --targets v.graphs.csv --out v.npy', { 'v.graphs.csv': labels }],
    ['train d --labels labels.csv --out d/ledger.csv', { 'labels.csv': labels }],
    ['score d --all-accounts --allow allow.csv --out allow.csv', { 'allow.csv': labels }],
  ])('%s', (command, files) => {
    const cwd = createTempDirectory({ 'd/ledger.csv': ledger, ...files });
    const before = readDirectoryTree(cwd);
    const { status, stderr } = runCli([...command.split(' '), '--overwrite'], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringContaining('is also an input')]);
    expect(readDirectoryTree(cwd)).toEqual(before);
  });

  test.runIf(process.platform === 'linux')('that is redirected to standard input', () => {
    const cwd = createTempDirectory({ 'ledger.csv': ledger });
    const input = openSync(join(cwd, 'ledger.csv'), 'r');
    const { status } = runCli(['features', '-', '--out', 'ledger.csv', '--overwrite'], {
      cwd,
      stdio: [input, 'pipe', 'pipe'],
    });
    closeSync(input);
    expect([status, readDirectoryTree(cwd)]).toEqual([2, { 'ledger.csv': ledger }]);
  });

  test('that a previous job wrote, when the format changes', async () => {
    const out = createTempDirectory({ 'ledger.csv': ledger });
    await writeGraphs(streamGraphs(join(out, 'ledger.csv')), { out, variant: 'temporal' });
    const before = readDirectoryTree(out);
    const options = { out, variant: 'tn', format: 'parquet', overwrite: true };
    await expect(writeGraphs(streamGraphs(join(out, 'nodes.csv')), options)).rejects.toThrow(
      'nodes.csv is also an input',
    );
    expect(readDirectoryTree(out)).toEqual(before);
  });

  test('of graphs that were read before the call', async () => {
    const directory = createTempDirectory({ 'edges.csv': ledger });
    const out = join(directory, 'edges.csv');
    const graphs = await readGraphs(directory, { allAccounts: true, minTransactions: 20 });
    const batches = (await loadDetector()).scoreBatches(graphs);
    for (const write of [
      () => writeGraphs(graphs.select([0]), { out: directory, overwrite: true }),
      () => writeVerdicts(batches, { out, overwrite: true }),
    ])
      await expect(write()).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    expect(readDirectoryTree(directory)).toEqual({ 'edges.csv': ledger });
  });
});

test('previous outputs in an input directory are skipped', async () => {
  const directory = createTempDirectory({ 'ledger.csv': ledger });
  const expected = await inspect(directory);
  const graphs = await readGraphs(directory, { labels: join(root, 'examples', 'labels.csv') });
  const detector = await loadDetector();
  const toOutput = (name: string) => ({ out: join(directory, name) });
  for (const format of ['csv', 'parquet', 'arrow', 'gexf', 'tudataset'])
    await writeGraphs(graphs, { ...toOutput(format), format, variant: 'temporal', maxEdges: 30 });
  await writeGraphs(graphs, { ...toOutput('teg'), variant: 'teg' });
  for (const extension of ['csv', 'json', 'jsonl'])
    await writeVerdicts(detector.scoreBatches(graphs), toOutput(`verdicts.${extension}`));
  for (const extension of ['csv', 'json', 'jsonl', 'parquet', 'arrow']) {
    await writeFeatures(graphs, toOutput(`features.${extension}`));
    await writeFeatures(graphs, { ...toOutput(`flow.${extension}`), method: 'flow' });
  }
  for (const extension of ['csv', 'json', 'jsonl', 'parquet', 'npy'])
    await writeVectors(graphs, {
      ...toOutput(`v.${extension}`),
      method: 'graph2vec',
      dimensions: 4,
    });
  const runs = [];
  await evaluate(graphs, { method: 'handcrafted', repeats: 1, onRun: (run) => runs.push(run) });
  await writeSplits(runs, toOutput('splits.csv'));
  await writeScores(runs, toOutput('scores.csv'));
  await writeView(graphs.select([0]), toOutput('view.html'));
  await detector.save(join(directory, 'model.json'));

  for (const input of [directory, `${directory}/**`]) {
    const warnings = [];
    const actual = await inspect(input, { onWarning: (message) => warnings.push(message) });
    expect([actual.transactions, actual.layouts]).toEqual([
      expected.transactions,
      expected.layouts,
    ]);
    expect(warnings).toContainEqual(expect.stringMatching(/^Skipped \d+ files that tsgn wrote/));
  }
  await expect(inspect(join(directory, 'csv'))).rejects.toThrow('The inputs hold no ledger');
});

test('a command can be repeated with its output among its inputs', () => {
  const cwd = createTempDirectory({ 'ledger.csv': ledger });
  const args = ['score', '.', '--all-accounts', '--out', 'verdicts.csv', '--overwrite'];
  expect(runCli(args, { cwd }).status).toBe(0);
  const first = readDirectoryTree(cwd);
  expect([runCli(args, { cwd }).status, readDirectoryTree(cwd)]).toEqual([0, first]);
});
