import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import duckdb from '@duckdb/node-bindings';
import { generateLedger } from 'tsgn';
import { quoteLiteral } from '../../src/duckdb/sql.ts';
import type { Context } from '../context.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCli } from '../timing.ts';

const root = join(import.meta.dirname, '..', '..');

/** Generates a ledger with transaction hashes, so that the job must also remove duplicates. */
async function generateHashedLedger(tempDirectory: string, transactions: number): Promise<string> {
  const [unhashed, ledger] = [
    join(tempDirectory, 'bare.parquet'),
    join(tempDirectory, 'hashed.parquet'),
  ];
  await generateLedger({ out: unhashed, transactions, seed: 1, overwrite: true });
  const query = `SELECT "from", "to", value, timestamp, '0x' || sha256(file_row_number::VARCHAR) AS hash
    FROM read_parquet(${quoteLiteral(unhashed)}, file_row_number = true)`;
  await duckdb.query(
    await duckdb.connect(await duckdb.open()),
    `COPY (${query}) TO ${quoteLiteral(ledger)}`,
  );
  return ledger;
}

function timeJob(job: string[]): number {
  const tsgn = `"${process.execPath}" "${join(root, 'dist', 'cli', 'main.js')}"`;
  const settings = [
    '--master',
    'local[*]',
    '--driver-memory',
    '4g',
    '--conf',
    'spark.ui.enabled=false',
  ];
  const start = performance.now();
  const { status, stderr } = spawnSync(
    'spark-submit',
    [...settings, join(root, 'spark', 'tsgn_job.py'), ...job, '--tsgn', tsgn],
    { encoding: 'utf8', maxBuffer: Infinity, env: { ...process.env, SPARK_LOCAL_IP: '127.0.0.1' } },
  );
  if (status !== 0) throw new Error(`The Spark job failed:\n${stderr}`);
  return (performance.now() - start) / 1000;
}

export async function runSparkSuite({ tempDirectory, isSlow }: Context): Promise<void> {
  if (!isSlow || spawnSync('spark-submit', ['--version']).status !== 0) {
    console.log('\nThe spark suite is skipped: it needs --slow, and spark-submit on the PATH.');
    return;
  }
  printHeader(
    'Every account of a generated ledger',
    'Transactions',
    'Command',
    'Spark on this machine',
    'tsgn alone',
  );
  const out = join(tempDirectory, 'spark-out');
  const resetOutput = () => {
    for (const path of [out, `${out}.manifest.json`])
      rmSync(path, { recursive: true, force: true });
  };
  // The smallest case measures the start-up cost.
  for (const [transactions, command] of [
    [1e4, 'features'],
    [2e6, 'features'],
    [5e5, 'score'],
  ] as const) {
    const job = [
      command,
      await generateHashedLedger(tempDirectory, transactions),
      '--all-accounts',
      '--out',
      out,
    ];
    const localSeconds = timeCli(job, 1, resetOutput).seconds;
    resetOutput();
    printRow(
      formatCount(transactions),
      command,
      formatDuration(timeJob(job)),
      formatDuration(localSeconds),
    );
  }
}
