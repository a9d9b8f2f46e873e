import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateLedger, type Manifest } from 'tsgn';
import { quoteLiteral } from '../../src/duckdb/sql.ts';
import type { Context } from '../context.ts';
import { runQuery } from '../duckdb.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { removeTable, timeCli, timePeer, timeQueryProcess, verifyAnswer } from '../timing.ts';

function timeFeatures(
  ledger: string,
  targets: string,
  tempDirectory: string,
  runCount: number,
  ...flags: string[]
) {
  const out = join(tempDirectory, 'features.csv');
  const timing = timeCli(
    ['features', ledger, '--targets', targets, '--out', out, ...flags],
    runCount,
    () => removeTable(out),
  );
  const manifest: Manifest = JSON.parse(readFileSync(`${out}.manifest.json`, 'utf8'));
  if (manifest.rejects.length > 0) throw new Error('The benchmark must describe every graph.');
  return { ...timing, manifest };
}

/** Generates a ledger and a target list. The targets are a sample of senders, so some are hubs. */
async function generateInputs(
  tempDirectory: string,
  transactions: number,
): Promise<[string, string]> {
  const [ledger, targets] = [
    join(tempDirectory, 'ledger.parquet'),
    join(tempDirectory, 'targets.csv'),
  ];
  await generateLedger({ out: ledger, transactions, seed: transactions, overwrite: true });
  await runQuery(`COPY (SELECT DISTINCT "from" AS address FROM ${quoteLiteral(ledger)} WHERE "from" LIKE '0x0%'
    ORDER BY 1 LIMIT ${transactions / 500}) TO ${quoteLiteral(targets)}`);
  return [ledger, targets];
}

export async function runLedgerSuite({
  dataDirectory,
  tempDirectory,
  isSlow,
}: Context): Promise<void> {
  printHeader(
    'A ledger to the features of its targets, all five variants, process wall time',
    'Ledger',
    'Targets',
    'tsgn features',
    'pandas and igraph script',
  );
  const [ledger, targets] = dataDirectory
    ? [
        join(dataDirectory, 'accounts', 'transactions.parquet'),
        join(dataDirectory, 'accounts', 'labels.csv'),
      ]
    : await generateInputs(tempDirectory, 1e6);
  const ours = timeFeatures(ledger, targets, tempDirectory, 3);
  const peer = verifyAnswer(
    timePeer('igraph_ledger', [ledger, targets], isSlow ? 3600 : 60),
    [ours.manifest.edges],
    'igraph',
  );
  printRow(
    dataDirectory ? 'accounts' : 'generated',
    formatCount(ours.manifest.graphs),
    formatDuration(ours.seconds),
    formatComparison(peer, ours.seconds),
  );
}

export async function runScalingSuite({ tempDirectory, isSlow }: Context): Promise<void> {
  printHeader(
    'Scaling on generated Parquet',
    'Transactions',
    'Targets',
    'Flags',
    'tsgn features',
    'Transactions a second',
    'Peak memory',
    'Serial share',
    'DuckDB scanning the four columns',
    'Ratio',
  );
  for (const transactions of isSlow ? [5e6, 5e7] : [5e5, 5e6]) {
    const [file, list] = await generateInputs(tempDirectory, transactions);
    const scan = timeQueryProcess(
      `SELECT sum(hash("from")), sum(hash("to")), sum(value), sum(timestamp) FROM ${quoteLiteral(file)}`,
      3,
    );
    // The second budget is too small for the targets' rows, so they spill to disk.
    for (const flags of [[], ['--memory', `${transactions * 4e-6}MB`]]) {
      const { seconds, peakBytes, serialShare, manifest } = timeFeatures(
        file,
        list,
        tempDirectory,
        1,
        ...flags,
      );
      printRow(
        formatCount(transactions),
        formatCount(manifest.graphs),
        flags.join(' '),
        formatDuration(seconds),
        formatCount(transactions / seconds),
        `${formatCount(peakBytes / 1e6)} MB`,
        serialShare,
        formatDuration(scan),
        (seconds / scan).toFixed(1),
      );
    }
  }
}
