// Every account of a generated ledger, against one SQL aggregation over the same file.

import { join } from 'node:path';
import { generateLedger } from 'tsgn';
import { quoteLiteral } from '../../src/duckdb/sql.ts';
import type { Context } from '../context.ts';
import { runQuery } from '../duckdb.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { removeTable, timeCli, timeQueryProcess } from '../timing.ts';

const createAggregation = (ledger: string, out: string) => `COPY (
  SELECT address, count(*) AS transactions, sum(value) AS amount, min(timestamp) AS first_time,
    max(timestamp) AS last_time, count(DISTINCT counterparty) AS counterparties
  FROM (
    SELECT "from" AS address, nullif("to", "from") AS counterparty, value, timestamp FROM ${quoteLiteral(ledger)}
    UNION ALL SELECT "to", "from", value, timestamp FROM ${quoteLiteral(ledger)} WHERE "from" <> "to")
  GROUP BY address) TO ${quoteLiteral(out)}`;

/** `expected` selects from the aggregation the rows that `actual` selects from the job's output. */
const jobs = [
  {
    args: ['features'],
    maxRatio: 3,
    actual: `SELECT graph, max(edges) FILTER (variant = 'tn'), max(nodes) FILTER (variant = 'multiple')
      FROM output GROUP BY graph`,
    expected: 'SELECT address, counterparties, transactions FROM aggregation',
  },
  {
    args: ['features', '--method', 'flow'],
    maxRatio: 5,
    actual: 'SELECT graph FROM output',
    expected: 'SELECT address FROM aggregation',
  },
  {
    args: ['score'],
    maxRatio: 6,
    actual: 'SELECT address FROM output WHERE score IS NULL OR score::DOUBLE BETWEEN 0 AND 1',
    expected: 'SELECT address FROM aggregation',
  },
];

async function verifyOutput(
  { args, actual, expected }: (typeof jobs)[number],
  output: string,
  aggregation: string,
): Promise<void> {
  const readCsv = (path: string, key: string) =>
    `FROM read_csv(${quoteLiteral(path)}, header = true, quote = '"', types = {${key}: 'VARCHAR'})`;
  await runQuery(`WITH output AS (${readCsv(output, args[0] === 'score' ? 'address' : 'graph')}),
      aggregation AS (${readCsv(aggregation, 'address')}), actual AS (${actual}), expected AS (${expected})
    SELECT error(${quoteLiteral(`tsgn ${args.join(' ')} disagrees with the aggregation.`)})
    FROM ((FROM actual EXCEPT ALL FROM expected) UNION ALL (FROM expected EXCEPT ALL FROM actual))`);
}

export async function runBulkSuite({ tempDirectory, rowFilter, isSlow }: Context): Promise<void> {
  printHeader(
    'Every account of a generated ledger, Parquet to CSV, process wall time',
    'Command',
    'Transactions',
    'tsgn',
    'SQL aggregation',
    'Ratio',
    'Limit',
    'Serial share',
    'Peak memory',
  );
  const ledger = join(tempDirectory, 'bulk.parquet');
  const aggregation = join(tempDirectory, 'aggregation.csv');
  const output = join(tempDirectory, 'bulk.csv');
  for (const transactions of isSlow ? [1e6, 1e7] : [1e6]) {
    const runCount = transactions > 1e6 ? 1 : 3;
    await generateLedger({ out: ledger, transactions, overwrite: true });
    const sqlSeconds = timeQueryProcess(createAggregation(ledger, aggregation), runCount);
    for (const job of jobs.filter(({ args }) => rowFilter.test(args.join(' ')))) {
      const args = [...job.args, ledger, '--all-accounts', '--out', output];
      const timing = timeCli(args, runCount, () => removeTable(output));
      await verifyOutput(job, output, aggregation);
      printRow(
        job.args.join(' '),
        formatCount(transactions),
        formatDuration(timing.seconds),
        formatDuration(sqlSeconds),
        (timing.seconds / sqlSeconds).toFixed(1),
        job.maxRatio,
        timing.serialShare,
        `${formatCount(timing.peakBytes / 1e6)} MB`,
      );
    }
  }
  removeTable(output);
}
