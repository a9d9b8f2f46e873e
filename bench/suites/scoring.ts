import { join } from 'node:path';
import { generateLedger, readAddresses } from 'tsgn';
import type { Context } from '../context.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCli, timePeer, verifyAnswer } from '../timing.ts';

export async function runScoringSuite({ dataDirectory, tempDirectory }: Context): Promise<void> {
  const directory = dataDirectory
    ? join(dataDirectory, 'accounts')
    : join(tempDirectory, 'accounts');
  const [ledger, labels] = [join(directory, 'transactions.parquet'), join(directory, 'labels.csv')];
  if (!dataDirectory) await generateLedger({ out: ledger, transactions: 1e6, labelsOut: labels });
  const accounts = (await readAddresses(labels)).length;
  const out = join(tempDirectory, 'verdicts.csv');
  const args = ['score', ledger, '--targets', labels, '--out', out, '--overwrite'];
  const { seconds, peakBytes } = timeCli([...args, '--reasons', 'all'], 5, () => {});
  const defaultSeconds = timeCli(args, 5, () => {}).seconds;
  const [, ...peers] = ['train', 'reasons', 'scores'].map((mode) =>
    verifyAnswer(
      timePeer('lightgbm_score', [ledger, labels, tempDirectory, mode]),
      [accounts],
      'LightGBM',
    ),
  );
  printHeader(
    'From Parquet to verdicts, process wall time',
    'Accounts',
    'tsgn score, with reasons',
    'Peak memory',
    'With the default reasons',
    'pandas and LightGBM, with attributions',
    'The same, scores alone',
  );
  printRow(
    formatCount(accounts),
    formatDuration(seconds),
    `${formatCount(peakBytes / 1e6)} MB`,
    formatDuration(defaultSeconds),
    ...peers.map((peer) => formatComparison(peer, seconds)),
  );
}
