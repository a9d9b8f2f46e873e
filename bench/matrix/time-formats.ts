import { globSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateLedger, type ReadGraphsOptions, readAddresses } from 'tsgn';
import { getElement, sum } from '../../src/util/collections.ts';
import { formatBytes } from '../../src/util/format.ts';
import type { Context } from '../context.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { cliPath, timeNodeProcess } from '../timing.ts';
import { allAccounts, type FormatRow, formatRows } from './formats.ts';

const limitScript = join(import.meta.dirname, '..', 'peers', 'output-limit.mjs');

type Selections = Record<FormatRow['selection'], { flags: string[]; options: ReadGraphsOptions }>;

const getRowName = ({ arguments: args, outputs }: FormatRow) =>
  ['tsgn', ...args, ...outputs.flat()].join(' ');

async function createSelections(
  input: string,
  labels: string,
  rowCount: number,
): Promise<Selections> {
  const address = getElement(await readAddresses(labels), 0);
  return {
    'all accounts': {
      flags: [input, '--all-accounts', '--max-transactions', String(allAccounts.maxTransactions)],
      options: allAccounts,
    },
    labels: { flags: [input, '--labels', labels], options: { labels } },
    'one account': { flags: [input, '--address', address], options: { addresses: [address] } },
    ledger: { flags: [input], options: {} },
    'no input': { flags: ['--transactions', String(rowCount)], options: {} },
  };
}

function timeRow(row: FormatRow, input: string, selections: Selections, directory: string): void {
  const out = join(directory, 'out');
  const timeInEmptyDirectory = (args: string[]) => {
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out);
    return timeNodeProcess(args);
  };
  const { flags, options } = selections[row.selection];
  const outputFlags = row.outputs.flatMap(([flag, name]) => [flag, join(out, name)]);
  const ours = timeInEmptyDirectory([cliPath, ...row.arguments, ...flags, ...outputFlags]);
  const fileSizes = globSync('**', { cwd: out, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => statSync(join(entry.parentPath, entry.name)).size);
  if (row.outputs.length === 0) fileSizes.push(ours.stdout.length);

  const jobPath = join(directory, 'job.json');
  const job = {
    command: row.arguments[0],
    input,
    options: { ...options, ...row.options },
    fileSizes,
    out,
  };
  writeFileSync(jobPath, JSON.stringify(job));
  const limit = timeInEmptyDirectory([limitScript, jobPath]);
  printRow(
    getRowName(row),
    formatBytes(sum(fileSizes)),
    formatDuration(ours.seconds),
    formatDuration(limit.seconds),
    (ours.seconds / limit.seconds).toFixed(1),
    (ours.cpuSeconds / limit.cpuSeconds).toFixed(1),
  );
}

export async function timeFormats(
  { tempDirectory, rowFilter, isSlow }: Context,
  seed: number,
): Promise<void> {
  const selected = formatRows.filter((row) => rowFilter.test(`formats: ${getRowName(row)}`));
  if (selected.length === 0) return;
  const transactions = isSlow ? 1_000_000 : 100_000;
  const directory = mkdtempSync(join(tempDirectory, 'formats-'));
  const [input, labels] = [join(directory, 'ledger.parquet'), join(directory, 'labels.csv')];
  await generateLedger({
    transactions,
    seed,
    labelled: transactions / 200,
    out: input,
    labelsOut: labels,
  });
  const selections = await createSelections(input, labels, transactions);
  printHeader(
    `Output formats for ${formatCount(transactions)} transactions, from the seed ${seed}`,
    'Command',
    'Output',
    'tsgn',
    'Limit',
    'Time over limit',
    'CPU time over limit',
  );
  for (const row of selected) timeRow(row, input, selections, directory);
  rmSync(directory, { recursive: true });
}
