// The speed of a monitor that follows every account of accounts/.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as tsgn from 'tsgn';
import { getElement } from '../../src/util/collections.ts';
import type { Context } from '../context.ts';
import { generateBlocks, replayBlocks } from '../detector/replay.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';

async function printSpeed(
  ledger: tsgn.GraphTransactions,
  graphs: tsgn.GraphSet,
  tempDirectory: string,
) {
  const detector = await tsgn.loadDetector();
  const monitor = await tsgn.createMonitor({ detector, fromStart: true });
  const { transactionCount, scoreCount, seconds } = await replayBlocks(
    monitor,
    generateBlocks(ledger),
  );
  const { head = 0, accounts, bytes } = await monitor.status();

  const path = join(tempDirectory, 'monitor.state');
  const start = performance.now();
  await monitor.save(path);
  const saved = performance.now();
  const restored = await tsgn.loadMonitor(path, { detector });
  const loaded = performance.now();
  // The replay has no failed transactions, so the batch scores come from the same rows.
  const batch = await detector.score(ledger, { addresses: graphs.names, reasons: 'none' });
  const streamed = await restored.verdicts(graphs.names);
  const equal = batch.filter(
    ({ score }, index) => score === getElement(streamed, index).score,
  ).length;

  printHeader('The bundled model, following every account', 'Measure', 'Value');
  printRow(
    'Transactions; blocks; scores',
    [transactionCount, head + 1, scoreCount].map(formatCount).join('; '),
  );
  printRow('Transactions a second', formatCount(transactionCount / seconds));
  printRow(
    'Accounts held; their memory',
    `${formatCount(accounts)}; ${formatCount(bytes / 1e6)} MB`,
  );
  printRow(
    'The state file; saving; loading',
    `${formatCount(statSync(path).size / 1e6)} MB; ${formatDuration((saved - start) / 1000)}; ${formatDuration((loaded - saved) / 1000)}`,
  );
  printRow(
    'Final scores that equal the batch ones',
    `${formatCount(equal)} of ${formatCount(batch.length)}`,
  );
  await Promise.all([monitor.release(), restored.release()]);
}

async function readAccounts(data: string) {
  const path = join(data, 'accounts', 'transactions.parquet');
  const graphs = await tsgn.readGraphs(path, { labels: join(data, 'accounts', 'labels.csv') });
  return [(await tsgn.readGraphs(path)).transactions(0), graphs] as const;
}

const skip = () => console.log("\nThe monitor's figures need TSGN_DATA.");

export async function runMonitorSuite({ dataDirectory, tempDirectory }: Context): Promise<void> {
  return dataDirectory ? printSpeed(...(await readAccounts(dataDirectory)), tempDirectory) : skip();
}
