// Generates a synthetic ledger. Each row is a function of its index and the seed, so DuckDB writes
// any size in parallel and in bounded memory.

import { dirname } from 'node:path';
import { reserveOutputs, writeAtomically } from '../runtime/atomic-file.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { CallOptions } from '../runtime/task.ts';
import { copyToFile } from '../sinks/query-file.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  checkInteger,
  checkSeed,
  createArgumentError,
  createOptionError,
} from '../util/validation.ts';

export interface GenerateOptions extends CallOptions {
  /** A .csv, .jsonl or .parquet file; the first two may end in .gz or .zst. */
  out: string;
  /** The number of transactions. Default: 100,000. */
  transactions?: number;
  /** The number of background accounts. Default: a fifth of `transactions`. */
  accounts?: number;
  /** Default: 0. */
  seed?: number;
  /** Adds labelled accounts, half of which collect and sweep funds, and writes their labels here. */
  labelsOut?: string;
  /** The number of labelled accounts. Default: one per 100 transactions. */
  labelled?: number;
  overwrite?: boolean;
}

const startTimestamp = 1_500_000_000;
const spanSeconds = 100_000_000;
/** The rows reserved for each planted (labelled) account. Its unused rows are background traffic. */
const rowsPerPlantedAccount = 24;

interface LedgerSettings {
  transactionCount: number;
  accountCount: number;
  labelledCount: number;
  seed: number;
}

/** Returns the options of DuckDB's COPY for the extension of `path`, the value of `option`. */
function getCopyOptions(option: string, path: unknown): string {
  const [, format, compression] =
    (typeof path === 'string' &&
      /\.(csv|jsonl|parquet)(?:\.(gz|zst))?$/.exec(path.toLowerCase())) ||
    [];
  if (format === undefined || (format === 'parquet' && compression)) {
    const expected = 'a .csv, .jsonl or .parquet path (the first two may add .gz or .zst)';
    throw createOptionError(option, expected, path);
  }
  const compressionOption =
    compression === undefined ? '' : `, COMPRESSION ${compression === 'gz' ? 'gzip' : 'zstd'}`;
  return `FORMAT ${format.replace('jsonl', 'json')}${compressionOption}`;
}

/** Returns the SQL expression for the address of the account whose index is the expression `id`. */
const toAddressSql = (id: string, seed: number) => `'0x' || sha1('${seed}:' || (${id}))`;

function createLedgerQuery(settings: LedgerSettings): string {
  const { transactionCount, accountCount, labelledCount, seed } = settings;
  const drawUniform = (key: string, salt: number) =>
    `((hash(xor(hash(${key}), hash(${seed}::BIGINT, ${salt}))) >> 11)::DOUBLE / ${2 ** 53})`;
  // Activity falls as rank^(-2/3): a few hubs, and a long tail of accounts with one transaction.
  const drawAccount = (key: string, salt: number) =>
    `floor(${accountCount} * pow(${drawUniform(key, salt)}, 3))::BIGINT`;
  const stride =
    labelledCount === 0 ? transactionCount + 1 : Math.floor(transactionCount / labelledCount);
  const rows = `SELECT i, i // ${stride} AS owner, i % ${stride} AS step, owner % 2 = 1 AS is_phishing,
      owner < ${labelledCount} AND step < 5 + floor(${rowsPerPlantedAccount - 4} * ${drawUniform('owner', 1)}) AS is_planted,
      CASE WHEN is_phishing THEN step < 2 OR ${drawUniform('i', 2)} < 0.5 + step % 6 / 12 AND step % 6 < 5
        ELSE step = 0 OR ${drawUniform('i', 2)} < 0.45 END AS is_incoming,
      CASE WHEN is_phishing AND is_incoming THEN floor(${accountCount} * ${drawUniform('i', 3)})::BIGINT
        ELSE ${drawAccount(`owner * 8 + floor(CASE WHEN is_phishing THEN 2 ELSE 7 END * ${drawUniform('i', 3)})::BIGINT`, 4)} END AS counterparty
    FROM range(${transactionCount}) numbers(i)`;
  const plantedAccount = `${accountCount} + owner`;
  const sender = `CASE WHEN NOT is_planted THEN ${drawAccount('i', 5)} WHEN is_incoming THEN counterparty ELSE ${plantedAccount} END`;
  const receiver = `CASE WHEN NOT is_planted THEN ${drawAccount('i', 6)} WHEN is_incoming THEN ${plantedAccount} ELSE counterparty END`;
  const intervalSeconds = `CASE WHEN NOT is_planted THEN 0 WHEN is_phishing THEN 3000 ELSE 400000 END`;
  return `SELECT ${toAddressSql(sender, seed)} AS "from", ${toAddressSql(receiver, seed)} AS "to",
      CASE WHEN NOT is_planted AND ${drawUniform('i', 7)} < 0.1 THEN 0
        ELSE round(pow(10, 3.5 * (${drawUniform('i', 8)} + ${drawUniform('i', 9)}) - 4), 6) END AS value,
      (${startTimestamp} + floor(CASE WHEN is_planted THEN i - step ELSE i END / ${transactionCount} * ${spanSeconds}
        + ${intervalSeconds} * (step + ${drawUniform('i', 10)})))::BIGINT AS timestamp
    FROM (${rows})`;
}

function createLabelQuery({ accountCount, labelledCount, seed }: LedgerSettings): string {
  const address = toAddressSql(`(${accountCount} + i)`, seed);
  return `SELECT ${address} AS address, i % 2 AS label FROM range(${labelledCount}) numbers(i)`;
}

function checkLedgerSettings(options: GenerateOptions): LedgerSettings {
  const { labelled, labelsOut } = options;
  if (labelled !== undefined && labelsOut === undefined)
    throw createArgumentError(msg`${citeOption('labelled')} requires ${citeOption('labelsOut')}.`, {
      option: 'labelled',
      received: labelled,
    });
  const transactionCount = checkInteger('transactions', options.transactions ?? 100_000, 1, 1e12);
  const accountCount = options.accounts ?? Math.ceil(transactionCount / 5);
  const labelledCount =
    labelsOut === undefined ? 0 : (labelled ?? Math.floor(transactionCount / 100));
  const maxLabelledCount = Math.floor(transactionCount / rowsPerPlantedAccount);
  return {
    transactionCount,
    accountCount: checkInteger('accounts', accountCount, 1, 1e12),
    labelledCount: checkInteger('labelled', labelledCount, 0, maxLabelledCount),
    seed: checkSeed(options.seed),
  };
}

/** Writes a seeded ledger with heavy-tailed account activity, as `from,to,value,timestamp`. */
export async function generateLedger(options: GenerateOptions): Promise<void> {
  checkOptionNames(options);
  const { out, labelsOut, overwrite = false } = options;
  const settings = checkLedgerSettings(options);
  const outputs = [
    { path: out, copyOptions: getCopyOptions('out', out), query: createLedgerQuery(settings) },
  ];
  if (labelsOut !== undefined) {
    const copyOptions = getCopyOptions('labelsOut', labelsOut);
    outputs.push({ path: labelsOut, copyOptions, query: createLabelQuery(settings) });
  }
  const paths = outputs.map(({ path }) => path);
  await reserveOutputs(paths, { overwrite, signal: options.signal }, async () => {
    for (const { path, copyOptions, query } of outputs) {
      await writeAtomically(path, overwrite, (tempPath) =>
        copyToFile(query, tempPath, copyOptions, dirname(tempPath), options),
      );
    }
  });
}
