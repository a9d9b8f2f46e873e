import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import duckdb from '@duckdb/node-bindings';
import { tableFromIPC } from '@uwdata/flechette';
import { generateLedger } from 'tsgn';
import { quoteLiteral } from '../../src/duckdb/sql.ts';
import type { Context } from '../context.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { median, type Timing, timeCli, timePythonProcess, verifyAnswer } from '../timing.ts';

const runCount = 3;

const formatMegabytes = (byteCount: number) => `${formatCount(byteCount / 1e6)} MB`;

const measureDirectory = (directory: string) =>
  readdirSync(directory).reduce((total, name) => total + statSync(join(directory, name)).size, 0);

/** Returns the edge count and the sum of the absolute weights of `directory`/edges.parquet. */
async function summarizeParquetEdges(directory: string): Promise<number[]> {
  const database = await duckdb.open();
  const connection = await duckdb.connect(database);
  const path = join(directory, 'summary.csv');
  await duckdb.query(
    connection,
    `COPY (SELECT count(*), sum(abs(weight)) FROM ${quoteLiteral(join(directory, 'edges.parquet'))})
      TO ${quoteLiteral(path)} (HEADER false)`,
  );
  duckdb.disconnect_sync(connection);
  duckdb.close_sync(database);
  return readFileSync(path, 'utf8').split(',').map(Number);
}

/** Reads a file that may exceed the 2 GiB limit of `readFileSync`. */
function readLargeFile(path: string): Uint8Array {
  const bytes = new Uint8Array(statSync(path).size);
  const file = openSync(path, 'r');
  for (let offset = 0; offset < bytes.length;)
    offset += readSync(file, bytes.subarray(offset, offset + 2 ** 30));
  closeSync(file);
  return bytes;
}

/** As `summarizeParquetEdges`, for `directory`/edges.arrow. */
function summarizeArrowEdges(directory: string): number[] {
  const table = tableFromIPC(readLargeFile(join(directory, 'edges.arrow')));
  let total = 0;
  for (const batch of table.getChild('weight').data)
    for (const weight of batch) total += Math.abs(Number(weight));
  return [table.numRows, total];
}

/** Returns the seconds that one thread takes to write `byteCount` bytes from a 1 MiB buffer. */
function timePlainWrite(path: string, byteCount: number): number {
  const block = Buffer.alloc(1 << 20, 1);
  const start = performance.now();
  const file = openSync(path, 'w');
  for (let offset = 0; offset < byteCount; offset += block.length) writeSync(file, block);
  closeSync(file);
  const seconds = (performance.now() - start) / 1000;
  rmSync(path);
  return seconds;
}

async function prepareInputs({ dataDirectory, tempDirectory }: Context): Promise<[string, string]> {
  const directory = dataDirectory ? join(dataDirectory, 'accounts') : tempDirectory;
  const [ledger, labels] = [join(directory, 'transactions.parquet'), join(directory, 'labels.csv')];
  if (!dataDirectory)
    await generateLedger({ out: ledger, labelsOut: labels, transactions: 1e6, overwrite: true });
  return [ledger, labels];
}

export async function runColumnarSuite(context: Context): Promise<void> {
  const [ledger, labels] = await prepareInputs(context);
  const out = join(context.tempDirectory, 'columnar');
  const resetOutput = () => {
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out);
  };
  const runPeer = async (name: string, variant: string) => {
    resetOutput();
    const timing = timePythonProcess(name, `${name}_line_graph`, [ledger, labels, variant, out]);
    const byteCount = measureDirectory(out);
    return timing && { ...timing, byteCount, answer: await summarizeParquetEdges(out) };
  };

  printHeader(
    `A ledger (${context.dataDirectory ? 'accounts' : 'generated'}) to columnar files, process wall time`,
    'Variant',
    'Format',
    'tsgn build',
    'Size',
    'DuckDB SQL to Parquet',
    'Polars to Parquet',
    'Plain write of that size',
  );
  for (const variant of ['temporal', 'tsgn']) {
    const peers = {
      DuckDB: await runPeer('duckdb', variant),
      Polars: await runPeer('polars', variant),
    };
    for (const format of ['parquet', 'arrow']) {
      const flags = ['--labels', labels, '--variant', variant, '--format', format, '--out', out];
      const { seconds } = timeCli(['build', ledger, ...flags], runCount, resetOutput);
      const byteCount = measureDirectory(out);
      const answer =
        format === 'arrow' ? summarizeArrowEdges(out) : await summarizeParquetEdges(out);
      resetOutput();
      const plainWrite: Timing = {
        seconds: median(
          Array.from({ length: runCount }, () => timePlainWrite(join(out, 'bytes'), byteCount)),
        ),
      };
      printRow(
        variant,
        format,
        formatDuration(seconds),
        formatMegabytes(byteCount),
        ...Object.entries(peers).map(
          ([name, peer]) =>
            formatComparison(verifyAnswer(peer, answer, name), seconds) +
            (peer ? `, ${formatMegabytes(peer.byteCount)}` : ''),
        ),
        formatComparison(plainWrite, seconds),
      );
    }
  }
}
