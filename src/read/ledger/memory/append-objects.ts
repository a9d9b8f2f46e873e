// The fast path for in-memory objects that pass `arePlainRows`.

import { addon, type Handle } from '../../../runtime/addon/index.ts';
import { TsgnError } from '../../../util/errors.ts';
import {
  convertWeiToEther,
  createRowError,
  parseAmount,
  parseIdentifier,
  parseTimestamp,
} from './row-values.ts';
import type { UntimedTransaction } from './transactions.ts';

/** The number of rows that one addon call appends, which bounds the time between yields. */
export const rowsPerCall = 4096;

const failureStatuses = new Set<unknown>([0, 0n, false, '0', '0x0', 'reverted']);
const successStatuses = new Set<unknown>([1, 1n, true, '1', '0x1', 'success']);

/** The flags of a row, as `appendRows` in native/binding/ledger.cc reads them. */
const rowFlags = { internal: 1, failed: 2, creation: 4, input: 8 };
const numbersPerRow = 4;
/** The length of `0x` and a selector, which is enough to classify input data. */
const inputPrefixLength = 10;

interface AppendOptions {
  /** The timestamp of every row, in Unix seconds. */
  blockTime?: number;
  /** The index of the file that the rows are attributed to. Default: 0. */
  file?: number;
  /** Called for an amount above the supply of ether. If undefined, such an amount is an error. */
  onHugeAmount?: () => void;
  /** Whether to store nonces, call data, and the rows that make no edge. */
  collectsActivity: boolean;
}

export interface AppendSummary {
  /** False if a status is null, or absent from a row that has a `nonce` and so comes from a node. */
  hasStatus: boolean;
  hasInternal: boolean;
}

function hasFailed(row: number, status: unknown): boolean {
  if (status === undefined || status === null || successStatuses.has(status)) return false;
  if (failureStatuses.has(status)) return true;
  const expected = "1, true or 'success', or else 0, false or 'reverted'";
  throw createRowError(row, 'status', expected, status);
}

/** Returns the prefix of the row's input data, or undefined if it is unknown. */
function getInputPrefix(item: UntimedTransaction & { methodId?: unknown }): string | undefined {
  const input = [item.input, item.methodId, item.data].find((value) => value !== undefined);
  if (input === null) return '';
  if (typeof input !== 'string') return undefined;
  const prefix = input.slice(0, inputPrefixLength);
  return prefix.includes('\0') ? undefined : prefix;
}

function toNonce(nonce: unknown): number {
  const isNumeric = typeof nonce === 'bigint' || (typeof nonce === 'string' && nonce !== '');
  if (isNumeric) return Number(nonce);
  return typeof nonce === 'number' ? nonce : NaN;
}

/** Appends `rows` from `begin` up to, but not including, `end`. */
export function appendObjects(
  ledger: Handle<'open ledger'>,
  rows: readonly UntimedTransaction[],
  begin: number,
  end: number,
  { blockTime, file = 0, onHugeAmount, collectsActivity }: AppendOptions,
): AppendSummary {
  const numbers = new Float64Array(numbersPerRow * (end - begin));
  let [texts, numberCount, hasStatus, hasInternal] = ['', 0, true, false];
  for (let row = begin; row < end; row++) {
    const item = rows[row];
    if (typeof item !== 'object' || item === null) throw createRowError(row, '', 'an object', item);
    if (!('to' in item))
      throw createRowError(row, 'to', 'an address, or null for a contract creation', undefined);
    const { to, status } = item;
    const hash = item.hash ?? item.parentHash;
    const isCreation = to === '' || to === null || to === undefined;
    const receiver =
      (to === '' ? item.contractAddress || null : (to ?? item.contractAddress)) ?? null;
    const isInternal = hash !== undefined && hash !== null && hash !== item.hash;
    if (status === undefined) hasStatus &&= !('nonce' in item);
    else if (status === null) hasStatus = false;
    hasInternal ||= isInternal;
    const isFailed = hasFailed(row, status);
    const isEdge = !isFailed && receiver !== null;
    const hasFacts = collectsActivity && !isInternal;
    if (!isEdge && !hasFacts) continue;
    try {
      const input = hasFacts ? getInputPrefix(item) : undefined;
      numbers[numberCount] =
        item.amount === undefined && item.value !== undefined
          ? convertWeiToEther(row, item.value)
          : parseAmount(row, item.amount, isEdge ? onHugeAmount : undefined);
      numbers[numberCount + 1] =
        blockTime ?? parseTimestamp(row, item.timestamp ?? item.blockTimestamp);
      numbers[numberCount + 2] = hasFacts ? toNonce(item.nonce) : NaN;
      numbers[numberCount + 3] =
        (isInternal ? rowFlags.internal : 0) |
        (isFailed ? rowFlags.failed : 0) |
        (isCreation && collectsActivity ? rowFlags.creation : 0) |
        (input === undefined ? 0 : rowFlags.input);
      const sender = parseIdentifier(row, 'from', item.from);
      const receiverText = receiver === null ? '' : parseIdentifier(row, 'to', receiver);
      texts += `${sender}\0${receiverText}\0${typeof hash === 'string' ? hash : ''}\0${input ?? ''}\0`;
      numberCount += numbersPerRow;
    } catch (error) {
      // As in a file, an invalid row is an error only if it would be an edge.
      if (isEdge || !(error instanceof TsgnError)) throw error;
    }
  }
  addon.appendRows(
    ledger,
    texts,
    numberCount === numbers.length ? numbers : numbers.subarray(0, numberCount),
    file,
  );
  return { hasStatus, hasInternal };
}
