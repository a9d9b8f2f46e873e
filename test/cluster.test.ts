// Runs the steps of the Spark job without Spark, and compares their results with a local run.

import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { planClusterJob, readSplit, runPartition } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, readText, runCli, toCsv } from './support/files.ts';
import { createAddress, createSkewedLedger } from './support/ledgers.ts';

const columnNames = ['from', 'to', 'value', 'timestamp'];
const splitLines = (content: string) => content.split('\n').slice(0, -1);
const joinLines = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const ledgerCsv = toCsv(
  createSkewedLedger(400, 40).map((row, index) => ({ ...row, timestamp: 1e9 + 3600 * index })),
);
const [, ...ledgerRows] = splitLines(ledgerCsv);
const allAccounts = { allAccounts: true };

const createPlan = (options = {}, names = columnNames) =>
  planClusterJob({ command: 'features', options: {} }, names, { ...allAccounts, ...options });

/** Runs `readSplit` or `runPartition` on the input `lines`. */
async function callStep(step, workerPlan, lines: string[], options = {}) {
  const output = new PassThrough();
  const outputText = text(output);
  const summary = await step(workerPlan, Readable.from([joinLines(lines)]), output, options);
  output.end();
  return { summary, lines: splitLines(await outputText) };
}

const runPlanCommand = (command: string, flags: string[], names = columnNames) =>
  runCli(['worker', 'plan', command, '-', ...flags], { input: JSON.stringify(names) });

const runStepCommand = (step: 'read' | 'run', workerPlan, lines: string[]) =>
  runCli(['worker', step, createTempFile(JSON.stringify(workerPlan))], { input: joinLines(lines) });

/** Runs `tsgn worker read` or `tsgn worker run`, and separates the summary line from the output. */
function callStepCommand(step: 'read' | 'run', workerPlan, inputLines: string[]) {
  const { status, stdout, stderr } = runStepCommand(step, workerPlan, inputLines);
  expect([status, stderr]).toEqual([0, '']);
  const lines = splitLines(stdout);
  const [marker, summary] = lines.pop().split('\t');
  expect(marker).toBe(workerPlan.lineMarker);
  return { summary: JSON.parse(summary), lines };
}

const parseErrorRecord = (stderr: string) => JSON.parse(splitLines(stderr).at(-1)).tsgnError;

/**
 * Acts as the driver of a job on all accounts: reads the ledger in two splits, and distributes the
 * targets over two partitions. Returns the sorted CSV rows of each table.
 */
async function runJob(plan, runStep) {
  const transactions = [];
  const coverages = [];
  for (const rows of [ledgerRows.slice(0, 150), ledgerRows.slice(150)]) {
    const { summary, lines } = await runStep(
      'read',
      rows.map((row) => `0,${row}`),
    );
    expect(summary).toMatchObject({ transactions: rows.length, units: ['ether'] });
    coverages.push(summary.coverage);
    transactions.push(...lines.map((line) => line.split('\t').slice(0, 4)));
  }
  plan.worker.coverages = coverages;
  const endpoints = transactions.flatMap(([sender, receiver]) => [...new Set([sender, receiver])]);
  const degrees = [...Map.groupBy(endpoints, String)].map(([key, { length }]) => [key, length]);
  const outputLines = [];
  for (const parity of [0, 1]) {
    const targets = new Map(degrees.filter((_, index) => index % 2 === parity));
    const { summary, lines } = await runStep('run', [
      ...transactions
        .filter(([sender, receiver]) => targets.has(sender) || targets.has(receiver))
        .map((cells) => cells.join()),
      ...[...targets].map((cells) => plan.worker.lineMarker + cells.join()),
    ]);
    expect(summary.targets).toBe(targets.size);
    outputLines.push(...lines.map((line) => line.split('\t')));
  }
  return Object.fromEntries(
    [...Map.groupBy(outputLines, ([table]) => table)].map(([table, lines]) => [
      table,
      lines.map(([, row]) => row).toSorted(),
    ]),
  );
}

/** Runs `command` on the ledger in one process, and returns the sorted CSV rows of each table. */
function runLocally(plan, command: string, flags: string[], tables: string[]) {
  const directory = createTempDirectory();
  const out = command === 'build' ? directory : join(directory, `${tables[0]}.csv`);
  expect(runCli([command, createTempFile(ledgerCsv), ...flags, '--out', out]).status).toBe(0);
  return Object.fromEntries(
    tables.map((table) => {
      const [header, ...rows] = splitLines(readText(directory, `${table}.csv`));
      expect(Object.keys(plan.tables[table]).join()).toBe(header);
      return [table, rows.toSorted()];
    }),
  );
}

describe.each([
  { command: 'features', options: {}, flags: [], tables: ['features'] },
  {
    command: 'build',
    options: { variant: 'temporal', maxEdges: 100 },
    flags: ['--variant=temporal', '--max-edges=100'],
    tables: ['nodes', 'edges', 'rejects'],
  },
  {
    command: 'score',
    options: { allow: [createAddress(3)] },
    flags: ['--allow', createAddress(3)],
    tables: ['verdicts'],
  },
])('$command in two partitions equals a local run', ({ command, options, flags, tables }) => {
  const jobFlags = ['--all-accounts', ...flags];

  test('through the library', async () => {
    const plan = await planClusterJob({ command, options }, columnNames, allAccounts);
    const actual = await runJob(plan, (step, lines) =>
      callStep(step === 'read' ? readSplit : runPartition, plan.worker, lines),
    );
    expect(actual).toEqual(runLocally(plan, command, jobFlags, tables));
  });

  test('through tsgn worker', async () => {
    const plan = JSON.parse(runPlanCommand(command, jobFlags).stdout);
    const actual = await runJob(plan, (step, lines) => callStepCommand(step, plan.worker, lines));
    expect(actual).toEqual(runLocally(plan, command, jobFlags, tables));
  });
});

test("a partition's reasons depend on the target count of the entire job", async () => {
  const plan = await planClusterJob({ command: 'score', options: {} }, columnNames, allAccounts);
  const actual = await runJob(plan, (step, lines) =>
    callStep(
      step === 'read' ? readSplit : runPartition,
      { ...plan.worker, targetCount: 1001 },
      lines,
    ),
  );
  const runWith = (reasons) =>
    runJob(plan, (step, lines) =>
      callStep(
        step === 'read' ? readSplit : runPartition,
        { ...plan.worker, options: { reasons } },
        lines,
      ),
    );
  expect(actual).toEqual(await runWith('flagged'));
  expect(actual).not.toEqual(await runWith('all'));
  expect(plan.tables.verdicts).toMatchObject({
    threshold: 'DOUBLE',
    history: 'VARCHAR',
    model: 'VARCHAR',
  });
});

test("a partition has the facts of its rows, and the entire ledger's time span", async () => {
  const names = [...columnNames, 'nonce', 'status', 'token_address'];
  const { worker } = await planClusterJob({ command: 'score', options: {} }, names, allAccounts);
  const token = createAddress(9);
  const rows = [
    'a,b,1,100,7,1,',
    'c,b,2,200,8,1,',
    'b,d,3,300,4,0,',
    'b,,0,400,5,1,',
    `b,e,5,400,,1,${token}`,
  ];
  for (const lastTime of [500, 1e6]) {
    const allRows = [...rows, `x,y,1,${lastTime},0,1,`];
    const { summary, lines } = await callStep(
      readSplit,
      worker,
      allRows.map((row) => `0,${row}`),
    );
    expect(summary).toMatchObject({ transactions: 3, supplementalRows: 3 });
    const ownLines = lines
      .map((line) => line.split('\t'))
      .filter(([sender]) => sender !== 'x')
      .map((cells) => [...cells.slice(0, 4), cells[7]].join());
    const actual = await callStep(runPartition, { ...worker, coverages: [summary.coverage] }, [
      ...ownLines,
      '#b,2',
    ]);
    const ledgerFile = createTempFile(joinLines([names.join(), ...allRows]));
    const [, expected] = splitLines(runCli(['score', ledgerFile, '--address', 'b']).stdout);
    expect(actual.lines).toEqual([`verdicts\t${expected}`]);
    expect(expected.includes('insufficient-history')).toBe(lastTime === 500);
  }
});

test('a plan has the columns, targets and constants that the driver needs', async () => {
  const options = {
    allAccounts: undefined,
    addresses: [createAddress(1)],
    hops: 2,
    hubCap: Infinity,
  };
  expect(await createPlan(options, ['hash', 'note', ...columnNames])).toMatchObject({
    worker: { extent: { hops: 2, hubCap: 2 ** 30 }, lineMarker: '#', knowsFailures: false },
    usedColumns: ['hash', ...columnNames],
    hasHashes: true,
    amountTolerance: 1e-12,
    targets: [createAddress(1)],
    maxTransactions: null,
  });
});

test.each([
  [{ shard: '1/2' }, 'shard'],
  [{ allAccounts: undefined }, 'allAccounts'],
  [{ columns: { amount: 'total' } }, 'columns'],
])('planClusterJob rejects %o', async (options, option) => {
  await expect(createPlan(options)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', option });
});

test.each([readSplit, runPartition])('$name rejects a plan of another version', async (step) => {
  const { worker } = await createPlan();
  const result = step({ ...worker, release: '0.0.0' }, Readable.from([]), new PassThrough());
  await expect(result).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', received: '0.0.0' });
});

test('readSplit rejects an address that the line format cannot represent', async () => {
  const { worker } = await createPlan();
  await expect(callStep(readSplit, worker, ['0,a b,c,1,1'])).rejects.toMatchObject({
    code: 'INVALID_INPUT',
    received: 'a b',
  });
});

test('runPartition rejects a target over the transaction limit without its rows', async () => {
  const { worker } = await createPlan({ memory: '1MB' });
  const transactionCount = worker.transactionsInGraph + 1;
  expect(await callStep(runPartition, worker, [`#hub,${transactionCount}`])).toMatchObject({
    summary: { targets: 1, rejects: 1, warnings: [] },
    lines: [expect.stringContaining(`rejects\thub,transactions,${transactionCount},`)],
  });
});

describe('tsgn worker', () => {
  test('renders the options in its warnings as flags', async () => {
    const { worker } = await createPlan();
    const lines = [`0,a,b,${10n ** 20n},1`];
    const codes = [];
    const onWarning = (_, { code }) => codes.push(code);
    const { summary } = await callStep(readSplit, worker, lines, { onWarning });
    expect(codes).toContain('UNIT_INFERRED');
    expect(summary.warnings.join()).not.toContain('--unit');
    expect(callStepCommand('read', worker, lines).summary.warnings.join()).toContain('--unit');
  });

  test.each([
    [['--all-accounts', '--shard=1/2'], /^A cluster job does not support --shard\.$/],
    [['--all-accounts', '--out=x.csv'], /^A cluster job does not support --out\.$/],
    [['--all-accounts', '--column=amount=total'], /^--column names the column "total"/],
    [['--unknown'], /^unknown option '--unknown'/],
  ])('plan %j prints an error record', (flags, message) => {
    const { status, stdout, stderr } = runPlanCommand('features', flags);
    expect([status, stdout, parseErrorRecord(stderr)]).toEqual([
      2,
      '',
      { code: 'INVALID_ARGUMENT', message: expect.stringMatching(message), exitStatus: 2 },
    ]);
  });

  test('read prints an error record with flags for an invalid row', async () => {
    const { worker } = await createPlan();
    const { status, stdout, stderr } = runStepCommand('read', worker, ['0,a,b,much,1']);
    expect([status, stdout, parseErrorRecord(stderr)]).toEqual([
      2,
      '',
      {
        code: 'INVALID_INPUT',
        message: expect.stringMatching(/"much".*--skip-bad-rows/),
        exitStatus: 2,
      },
    ]);
  });

  test('run reports a malformed plan as a usage error', () => {
    for (const plan of ['{', 'null']) {
      const { status, stderr } = runCli(['worker', 'run', createTempFile(plan)], { input: '' });
      expect([status, parseErrorRecord(stderr).code]).toEqual([2, 'INVALID_ARGUMENT']);
    }
  });

  test('truncates an error record to the 2,048 bytes that Spark reports', () => {
    const { stderr } = runPlanCommand('features', [`--${'é'.repeat(3000)}`]);
    expect(Buffer.byteLength(splitLines(stderr).at(-1))).toBeLessThan(2048);
    expect(parseErrorRecord(stderr).message).toMatch(/^unknown option '--é+\.+$/);
  });
});
