import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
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
import { createAddress, createSkewedLedger, createTransfer } from './support/ledgers.ts';

const [ledger, labels] = ['ledger.csv', 'labels.csv'].map((name) => join(root, 'examples', name));
const chainCsv = toCsv([createTransfer(1, 2, 1, 50), createTransfer(2, 3, 2, 150)]);
const isLinux = process.platform === 'linux';

test('features prints every variant, and writes only results to standard output', () => {
  const { status, stdout, stderr } = runCli(['features', createTempFile(`${chainCsv}a,,1,1\n`)]);
  expect([status, stderr]).toEqual([
    0,
    'Skipped 1 row: 1 creating a contract that is not named.\n',
  ]);
  expect(stdout.split('\n')[0]).toBe(
    'graph,variant,nodes,edges,averageDegree,leafShare,density,averageNeighborDegree,averageClustering,largestEigenvalue,averageBetweenness,averageCloseness',
  );
  expect(
    parseCsv(stdout).map(({ graph, variant, edges }) => `${graph} ${variant} ${edges}`),
  ).toEqual(['all tn 2', 'all tsgn 1', 'all directed 1', 'all temporal 1', 'all multiple 1']);
});

test('inspect accepts the flags that select graphs', () => {
  expect(
    runCli(['inspect', createTempFile(chainCsv), '--address', createAddress(1)]).stdout,
  ).toMatch(/^graphs +1\n/);
});

test('build writes the two tables, and --dry-run only counts', () => {
  const out = join(createTempDirectory(), 'out');
  const args = [
    'build',
    createTempFile(chainCsv),
    '--address',
    createAddress(2),
    '--variant',
    'temporal',
    '--out',
    out,
  ];
  expect(runCli([...args, '--dry-run']).stdout).toMatch(/graphs +1\nnodes +2\nedges +1\n/);
  expect(existsSync(out)).toBe(false);
  expect(runCli(args)).toMatchObject({ status: 0, stdout: '' });
  expect(JSON.parse(runCli([...args, '--json']).stdout)).toMatchObject({ nodes: 2, edges: 1 });
  expect(readdirSync(out).toSorted()).toEqual([
    'edges.csv',
    'graphs.csv',
    'manifest.json',
    'nodes.csv',
  ]);
  const [edge, ...others] = parseCsv(readText(out, 'edges.csv'));
  expect([edge.graph, edge.source, edge.target, others]).toEqual([createAddress(2), '0', '1', []]);
  expect(Number(edge.weight)).toBeCloseTo(2, 6);
});

test('evaluate, train and score separate the example accounts', () => {
  const result = JSON.parse(
    runCli([
      'evaluate',
      ledger,
      '--labels',
      labels,
      '--method',
      'handcrafted',
      '--repeats',
      '5',
      '--json',
    ]).stdout,
  );
  for (const name of ['f1', 'precision', 'recall', 'rocAuc', 'prAuc'])
    expect(result[name].mean).toBeGreaterThan(0.7);

  const model = join(createTempDirectory(), 'model');
  expect(
    runCli(['train', ledger, '--labels', labels, '--method', 'handcrafted', '--out', model]).status,
  ).toBe(0);
  const args = ['score', ledger, '--model', model, '--targets', labels];
  const verdicts = parseCsv(runCli(args).stdout);
  expect(Object.keys(verdicts[0])).toEqual([
    'address',
    'score',
    'status',
    'reasons',
    'threshold',
    'history',
    'model',
  ]);
  const expectedLabels = parseCsv(readText(labels));
  expect(
    verdicts.filter(
      ({ status }, row) => (status === 'flagged') === (expectedLabels[row].label === '1'),
    ).length,
  ).toBeGreaterThan(0.95 * expectedLabels.length);
  expect(JSON.parse(runCli([...args, '--json']).stdout).map(({ score }) => score)).toEqual(
    verdicts.map(({ score }) => Number(score)),
  );
});

test.each([
  [['frobnicate'], /unknown command/],
  [['features'], /missing required argument/],
  [['features', 'no-such.csv'], /Cannot read no-such.csv: no such file/],
  [['features', ledger, '--variant', 'tsgn,x'], /--variant must be one of/],
  [['features', ledger, '--threads', 'many'], /must be a number/],
  [['features', ledger, '--per-file', '--all-accounts'], /--per-file/],
  [['features', ledger, '--form', 'net'], /--form/],
  [['features', ledger, '--memory', '12'], /--memory must be/],
  [['features', ledger, '--out', labels], /exists.*--overwrite/],
  [['build', ledger], /requires --out/],
  [['build', ledger, '--out', labels], /is not a directory/],
  [['evaluate', ledger], /--labels/],
  [['evaluate', ledger, '--labels', labels, '--method', 'magic'], /--method must be one of/],
  [['score', ledger, '--model', labels], /not a tsgn model/],
  [['score', createAddress(1)], /is not a file. Pass it as --address/],
  [['score', ledger, '--retries', '2'], /--retries requires --explorer/],
  [['score', ledger, '--false-alarm-rate', '5'], /--false-alarm-rate must be between/],
  [['train', ledger, '--labels', labels, '--out', '-'], /--out must be a path/],
  [['train', 'no-such.csv', '--out', root, '--overwrite'], /is not a plain file/],
  [['features', ledger, '--labels', labels, '--labels', labels], /accepts one file/],
  // A decimal comma must not be parsed as a thousands separator.
  [['evaluate', ledger, '--labels', labels, '--learning-rate', '0,001'], /must be a number/],
  [['evaluate', ledger, '--splits-out', 'splits.parquet'], /must end in .csv/],
  [['features', ledger, '--format', 'parquet'], /--format parquet .* Set --out /],
  [['features', ledger, '--method', 'flow', '--variant', 'tn'], /--variant .* --method flow/],
  [['features', ledger, '--column', 'amount'], /Expected ROLE=NAME/],
  [['view', ledger, '--labels', labels, '--out', '-'], /with --address\./],
  [['evaluate', ledger, '--labels', labels, '--test-per-file'], /requires both --test and/],
])('invalid usage or input exits with status 2 and one message (case %#)', (args, message) => {
  const { status, stdout, stderr } = runCli(args);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^tsgn: /);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('an output cannot replace an input or another output, even with --overwrite', () => {
  const cwd = createTempDirectory({ 'in.csv': chainCsv, 'labels.csv': readText(labels) });
  const link = join(createTempDirectory(), 'link');
  symlinkSync(cwd, link, 'junction');
  const before = readDirectoryTree(cwd);
  for (const [args, message] of [
    [['score', 'in.csv', '--out', join(cwd, 'in.csv')], /is also an input/],
    [['features', 'in.csv', '--out', join(link, 'in.csv')], /is also an input/],
    [['train', ledger, '--labels', 'labels.csv', '--out', './labels.csv'], /is also an input/],
    [['generate', '--out', 'new.csv', '--labels-out', './new.csv'], /named for two outputs/],
  ]) {
    const { status, stderr } = runCli([...args, '--overwrite'], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  }
  expect(readDirectoryTree(cwd)).toEqual(before);
});

test.each(["new tsgn.TsgnError('INTERNAL', 'injected')", "new TypeError('injected')"])(
  '%s is reported as a bug in tsgn',
  (errorExpression) => {
    const preload = createTempFile(
      `import * as tsgn from '${pathToFileURL(join(root, 'dist', 'index.js')).href}';
      tsgn.Detector.prototype.scoreBatches = () => { throw ${errorExpression}; };`,
      'preload.mjs',
    );
    const env = { ...process.env, NODE_OPTIONS: `--import=${pathToFileURL(preload).href}` };
    expect(runCli(['score', createTempFile(chainCsv)], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /^tsgn: internal error. This is a bug in tsgn.*injected\s+at /s,
      ),
    });
  },
);

test('a flag that the method does not use gets a warning', () => {
  const embed = (...flags) => runCli(['embed', createTempFile(chainCsv), ...flags]);
  expect(embed('--method=handcrafted', '--variant=tn', '--epochs=3', '--omit=life')).toMatchObject({
    status: 0,
    stderr: 'No effect on this method: --omit, --epochs.\n',
  });
  const model = join(root, 'test', 'fixtures', 'handcrafted-v1.model');
  expect(embed('--model', model, '--variant=tn').stderr).toBe(
    'No effect on a saved model: --variant.\n',
  );
  expect(embed('--method=tedge', '--bias=both', '--alpha=30%', '--walks=1,000').stderr).toBe('');
  expect(embed('--omit=life').stderr).toBe('');
});

test.runIf(isLinux).each([
  [['SIGHUP'], 129],
  [['SIGINT', 'SIGTERM'], expect.toBeOneOf([130, 143])],
])('%s leaves no temporary file', async (signals, status) => {
  const directory = createTempDirectory();
  const child = spawn(
    process.execPath,
    [cliPath, 'score', '-', '--out', join(directory, 'out.csv')],
    {
      env: { ...process.env, TMPDIR: directory },
    },
  );
  // The process waits for input, with one directory for its copy and one for the output.
  await expect.poll(() => readdirSync(directory)).toHaveLength(2);
  for (const signal of signals) child.kill(signal);
  expect([await once(child, 'exit'), readdirSync(directory)]).toEqual([[status, null], []]);
});

test('control characters in a message are escaped', () => {
  const { stderr } = runCli(['features', createTempFile(chainCsv), '--address', '\u001b[2Jx']);
  expect(stderr).toContain('\\u001b[2Jx');
});

test.runIf(isLinux)('a broken pipe exits with status 0, and a full disk with an error', () => {
  const args = [
    'features',
    createTempFile(toCsv(createSkewedLedger(9000, 3000))),
    '--all-accounts',
  ];
  const piped = spawnSync(
    'bash',
    ['-c', 'set -o pipefail; "$@" | head -n 1', '-', process.execPath, cliPath, ...args],
    { encoding: 'utf8' },
  );
  expect(piped).toMatchObject({ status: 0, stderr: '' });

  const fullDevice = openSync('/dev/full', 'w');
  const { status, stderr } = runCli(args, { stdio: ['ignore', fullDevice, 'pipe'] });
  closeSync(fullDevice);
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^tsgn: .*no space left on device.*\n$/),
  ]);
});

test.runIf(isLinux).each(['features', 'embed', 'score'])(
  '%s escapes control characters on a terminal, and accepts an address of 1 MB',
  (command) => {
    const payments = Array.from({ length: 600 }, (_, i) => `p${i},\u001b[31mred,1,${i}\n`);
    const input = createTempFile(`${chainCsv}${'x'.repeat(1e6)},b,1,1\n${payments.join('')}`);
    const { status, stdout } = spawnSync(
      'script',
      ['-qec', `"$NODE" "$CLI" ${command} "$INPUT" --all-accounts --quiet`, '/dev/null'],
      {
        encoding: 'utf8',
        maxBuffer: Infinity,
        env: { ...process.env, NODE: process.execPath, CLI: cliPath, INPUT: input },
      },
    );
    expect([status, stdout.includes('\u001b'), stdout.includes('\\u001b[31mred')]).toEqual([
      0,
      false,
      true,
    ]);
  },
);

test.each([['features'], ['embed'], ['embed', '--method=graph2vec', '--dimensions=4']])(
  '%s writes one JSON array, across batches',
  (...command) => {
    const directory = createTempDirectory();
    const args = [...command, ledger, '--all-accounts', '--min-transactions=5', '--memory=1MB'];
    for (const name of ['f.json', 'f.jsonl'])
      expect(runCli([...args, '--out', join(directory, name)]).status).toBe(0);
    const rows = readText(directory, 'f.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(JSON.parse(readText(directory, 'f.json'))).toEqual(rows);
    expect(runCli([...args, '--format=json']).stdout).toBe(readText(directory, 'f.json'));
  },
);

test('a two-hop model scores with the hub cap that it was trained with', () => {
  const model = join(createTempDirectory(), 'model');
  const flags = ['--labels', labels, '--method=handcrafted', '--variant=tn'];
  expect(
    runCli(['train', ledger, ...flags, '--hops=2', '--hub-cap=3', '--out', model]).status,
  ).toBe(0);
  const score = (...extraFlags) => {
    const { status, stdout } = runCli([
      'score',
      ledger,
      '--targets',
      labels,
      '--model',
      model,
      ...extraFlags,
    ]);
    expect(status).toBe(0);
    return stdout;
  };
  expect(score()).toBe(score('--hub-cap=3'));
  expect(score()).not.toBe(score('--hub-cap=10000'));
  expect(score()).not.toBe(score('--hops=1'));
});

test.runIf(isLinux)('score prints a progress bar and a table on a terminal', () => {
  const model = join(root, 'test', 'fixtures', 'handcrafted-v1.model');
  const env = {
    ...process.env,
    NODE: process.execPath,
    CLI: cliPath,
    LEDGER: ledger,
    LABELS: labels,
    MODEL: model,
  };
  const { stdout } = spawnSync(
    'script',
    ['-qec', '"$NODE" "$CLI" score "$LEDGER" --targets "$LABELS" --model "$MODEL"', '/dev/null'],
    { encoding: 'utf8', env },
  );
  expect(stdout).toMatch(/reading +\[.*\] \d+%/);
  expect(stdout).toMatch(/address +score +threshold +status +history +reasons/);
});
