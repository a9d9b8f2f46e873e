// Writes fetched histories as CSV in ethereum-etl's layout, which has exact amounts and a status.

import { checkOptionNames } from '../runtime/option-names.ts';
import { formatCsvLine } from '../sinks/csv-line.ts';
import { type TextOutput, writeTextChunks } from '../sinks/text-output.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import { resolveFormat } from '../write/output-name.ts';
import {
  checkHexAddress,
  type Explorer,
  type FetchedTransaction,
  type HistoryOptions,
  resolveKinds,
} from './explorer.ts';

export interface WriteHistoriesOptions extends HistoryOptions, TextOutput {
  addresses: readonly string[];
}

const commonColumns =
  'hash,block_hash,block_number,transaction_index,block_timestamp,from_address,to_address,value,receipt_status,kind,chain_id,call_type,nonce,input';

/** The last columns tell a reader which kinds were requested, even if they have no row. */
function formatHeader(options: HistoryOptions): string {
  const optionalColumns = {
    transaction: [],
    internal: ['lists_internal'],
    token: ['token_address'],
  };
  return `${[commonColumns, ...resolveKinds(options).flatMap((kind) => optionalColumns[kind])].join()}\n`;
}

/**
 * Removes the internal and token transfers that a previous history contained. A transfer between two
 * fetched accounts is in both histories, and has no position that would distinguish it from two equal
 * transfers. `writtenCounts` is shared by all histories.
 */
function dropRepeatedTransfers(
  history: FetchedTransaction[],
  writtenCounts: Map<string, number>,
): FetchedTransaction[] {
  const counts = new Map<string, number>();
  return history.filter(({ kind, hash, parentHash, from, to, value, status, tokenAddress }) => {
    if (kind === 'transaction') return true;
    const key = `${hash ?? parentHash} ${from} ${to} ${value} ${status} ${tokenAddress}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count <= (writtenCounts.get(key) ?? 0)) return false;
    writtenCounts.set(key, count);
    return true;
  });
}

function formatTransaction(row: FetchedTransaction): string {
  return formatCsvLine([
    row.hash ?? row.parentHash,
    row.blockHash,
    row.blockNumber,
    row.transactionIndex,
    row.timestamp,
    row.from,
    row.to,
    String(row.value),
    Number(row.status === 'success'),
    row.kind,
    row.chainId,
    row.callType,
    row.nonce,
    row.input,
    ...(row.listsInternal ? [1] : []),
    ...(row.tokenAddress === undefined ? [] : [row.tokenAddress]),
  ]);
}

/** Fetches the complete history of each of `options.addresses`, and writes them as one ledger. */
export async function writeHistories(
  explorer: Explorer,
  options: WriteHistoriesOptions,
): Promise<void> {
  checkOptionNames(options);
  if (!Array.isArray(options.addresses) || options.addresses.length === 0)
    throw createArgumentError(
      msg`No account to fetch. Set ${citeOption('addresses')} or ${citeOption('targets')}.`,
      { option: 'addresses', expected: 'a non-empty array', received: options.addresses },
    );
  resolveFormat({ out: options.out }, ['csv']);
  const addresses = new Set(
    options.addresses.map((address) => checkHexAddress('addresses', address)),
  );
  const header = formatHeader(options);
  async function* fetchHistories() {
    let completedCount = 0;
    const writtenCounts = new Map<string, number>();
    yield header;
    for (const address of addresses) {
      options.onProgress?.({ stage: 'read', done: completedCount++, total: addresses.size });
      const history = await explorer.history(address, options);
      yield dropRepeatedTransfers(history, writtenCounts).map(formatTransaction).join('');
    }
  }
  if (typeof options.out === 'string') {
    await writeTextChunks(fetchHistories(), options);
    return;
  }
  // The reader of a pipe cannot detect a failure, so nothing is written until all fetches succeed.
  await writeTextChunks(await Array.fromAsync(fetchHistories()), options);
}
