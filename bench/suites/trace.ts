import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { generateLedger, traceFunds } from 'tsgn';
import { quoteLiteral } from '../../src/duckdb/sql.ts';
import type { Context } from '../context.ts';
import { runQuery } from '../duckdb.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCli, timePeer, verifyAnswer } from '../timing.ts';

/** The generator's most active account for the seed 1, from which a trace reaches most others. */
const source = `0x${hash('sha1', '1:0')}`;

/** Returns the checksums that peers/pandas_trace.py prints. */
async function computeAnswer(ledger: string): Promise<number[]> {
  using trace = await traceFunds(ledger, { addresses: [source], transfers: false });
  let [hops, received, rootOfRemaining] = [0, 0, 0];
  for (let begin = 0; begin < trace.addressCount; begin += 10_000) {
    for (const row of trace.getAddresses(begin, begin + 10_000)) {
      hops += row.hops;
      received += row.received;
      rootOfRemaining += Math.sqrt(row.remaining);
    }
  }
  return [trace.addressCount, hops, received, rootOfRemaining];
}

export async function runTraceSuite({ tempDirectory, isSlow }: Context): Promise<void> {
  const transactions = isSlow ? 1e7 : 1e6;
  printHeader(
    `A trace from the most active account of ${formatCount(transactions)} transfers, from Parquet to CSV, process wall time`,
    'Rows',
    'Flags',
    'tsgn trace',
    'Peak memory',
    'tsgn inspect',
    'Ratio',
    'pandas script',
  );
  const getPath = (name: string) => join(tempDirectory, `trace-${name}`);
  const [sorted, shuffled, out] = [
    getPath('sorted.parquet'),
    getPath('shuffled.parquet'),
    getPath('out.csv'),
  ];
  await generateLedger({ out: sorted, transactions, seed: 1, overwrite: true });
  // Blocks of about 100 transfers, whose order only the transaction index gives.
  await runQuery(`COPY (SELECT '0x' || sha256(id::VARCHAR) AS hash, "from", "to", value,
      1500000000 + id // 100 * 12 AS timestamp, id // 100 AS block_number, id % 100 AS transaction_index
    FROM (SELECT *, file_row_number AS id FROM read_parquet(${quoteLiteral(sorted)}, file_row_number = true))
    ORDER BY hash) TO ${quoteLiteral(shuffled)}`);
  const answer = await computeAnswer(sorted);
  const peer = verifyAnswer(timePeer('pandas_trace', [sorted, source, out]), answer, 'pandas');

  const cases = [
    { name: 'four columns, by time', ledger: sorted, flags: [], peer },
    {
      name: 'four columns, by time',
      ledger: sorted,
      flags: ['--memory', `${transactions * 5e-5}MB`],
    },
    { name: 'with hashes and blocks, shuffled', ledger: shuffled, flags: [] },
  ];
  for (const { name, ledger, flags, peer: timing } of cases) {
    const args = ['trace', ledger, '--address', source, '--out', out, ...flags];
    const { seconds, peakBytes } = timeCli(args, 3, () => rmSync(out, { force: true }));
    const reading = timeCli(['inspect', ledger, ...flags], 3, () => {});
    printRow(
      name,
      flags.join(' '),
      formatDuration(seconds),
      `${formatCount(peakBytes / 1e6)} MB`,
      formatDuration(reading.seconds),
      (seconds / reading.seconds).toFixed(2),
      formatComparison(timing, seconds),
    );
  }
}
