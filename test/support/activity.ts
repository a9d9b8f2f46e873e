// Rows of every kind, their forms in Etherscan's API, and the oracle of an account's activity.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { createTempDirectory } from './files.ts';
import { createAddress } from './ledgers.ts';

export interface ActivityRow {
  kind: 'transaction' | 'internal' | 'token';
  from: string;
  to: string;
  amount: number;
  timestamp: number;
  token?: number;
  nonce?: number;
  hasCallData?: boolean;
  isFailed?: boolean;
  isCreation?: boolean;
}

function createRowArbitrary(accountCount: number) {
  const address = fc.integer({ min: 1, max: accountCount }).map(createAddress);
  const rareFlag = fc.constantFrom(false, false, false, false, true);
  return fc.record({
    kind: fc.constantFrom('transaction', 'transaction', 'internal', 'token'),
    from: address,
    to: address,
    amount: fc.constantFrom(0, 0.0005, 0.25, 1, 3),
    timestamp: fc.nat(12).map((day) => 1.7e9 + 86_400 * day * day),
    token: fc.nat(2),
    nonce: fc.nat(3),
    hasCallData: fc.boolean(),
    isFailed: rareFlag,
    isCreation: rareFlag,
  });
}

/** Rows among the accounts 1 to 5, of which the first is a transaction. */
export const activityArbitrary = fc
  .array(createRowArbitrary(5), { minLength: 1, maxLength: 50, size: 'max' })
  .map(([first, ...rows]): ActivityRow[] => [{ ...first, kind: 'transaction' }, ...rows]);

export const createActivityRows = (rowCount: number, accountCount: number) =>
  fc.sample(createRowArbitrary(accountCount), { seed: 1, numRuns: rowCount, unbiased: true });

export const getTokenAddress = (token: number) => createAddress(9000 + token);
export const toWei = (amount: number) => BigInt(Math.round(amount * 1e6)) * 10n ** 12n;

const commonColumns = ['hash', 'from', 'to', 'value', 'timeStamp', 'contractAddress'];
const apiColumns = {
  transactions: [...commonColumns, 'isError', 'nonce', 'input', 'txreceipt_status'],
  internal: [...commonColumns, 'isError', 'type', 'input', 'traceId', 'errCode', 'gasUsed'],
  tokens: [...commonColumns, 'nonce', 'input', 'tokenSymbol', 'tokenDecimal'],
};

function toApiRow(row: ActivityRow, index: number): Record<string, string> {
  const { kind, from, to, isFailed = false, isCreation = false } = row;
  const common = {
    hash: `0x${(index + 1).toString(16).padStart(64, '0')}`,
    from,
    to: isCreation ? '' : to,
    value: String(toWei(row.amount)),
    timeStamp: String(row.timestamp),
    contractAddress: isCreation ? to : '',
  };
  const [isError, nonce] = [String(Number(isFailed)), String(row.nonce ?? 0)];
  if (kind === 'transaction') {
    const input = row.hasCallData ? '0xa9059cbb0000' : '0x';
    return { ...common, isError, nonce, input, txreceipt_status: String(Number(!isFailed)) };
  }
  if (kind === 'internal') {
    const type = isCreation ? 'create' : 'call';
    return { ...common, isError, type, input: '', traceId: '0', errCode: '', gasUsed: '0' };
  }
  const token = {
    contractAddress: getTokenAddress(row.token),
    tokenSymbol: 'T',
    tokenDecimal: '18',
  };
  return { ...common, to, nonce, input: 'deprecated', ...token };
}

/** Returns the results of the actions txlist, txlistinternal and tokentx. */
export function toApiTables(rows: readonly ActivityRow[]) {
  const apiRows = rows.map(toApiRow);
  const selectKind = (kind: string) => apiRows.filter((_, index) => rows[index].kind === kind);
  return {
    transactions: selectKind('transaction'),
    internal: selectKind('internal'),
    tokens: selectKind('token'),
  };
}

const transferTopic = '0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef';
const toWord = (value: string | bigint) => `0x${BigInt(value).toString(16).padStart(64, '0')}`;
const relayer = createAddress(8000);

/**
 * Returns transactions as viem does, with their receipts' fields. A token transfer is a log of a
 * relayer's call, and an internal transfer has a `parentHash`.
 */
export function toNodeRows(rows: readonly ActivityRow[]) {
  return rows.map((row, index) => {
    const { kind, from, to, timestamp, nonce, isCreation, isFailed } = row;
    const [hash, value] = [toWord(BigInt(index + 1)), toWei(row.amount)];
    if (kind === 'token') {
      const address = getTokenAddress(row.token);
      const logs = [
        { address, topics: [transferTopic, toWord(from), toWord(to)], data: toWord(value) },
      ];
      return { hash, from: relayer, to: address, value: 0n, timestamp, status: 'success', logs };
    }
    const receiver = isCreation ? { to: null, contractAddress: to } : { to };
    const common = {
      from,
      ...receiver,
      value,
      timestamp,
      status: isFailed ? 'reverted' : 'success',
    };
    if (kind === 'internal') return { ...common, parentHash: hash };
    return { ...common, hash, nonce, input: row.hasCallData ? '0xa9059cbb0000' : '0x', logs: [] };
  });
}

/** Converts token amounts to the smallest unit, which logs have. */
export const toLoggedRows = (rows: readonly ActivityRow[]) =>
  rows.map((row) => (row.kind === 'token' ? { ...row, amount: Number(toWei(row.amount)) } : row));

export function formatCsv(rows: readonly object[], columns = Object.keys(rows[0])): string {
  const lines = [columns, ...rows.map((row) => columns.map((name) => row[name]))];
  return lines.map((cells) => `${cells.join()}\n`).join('');
}

/** Writes one CSV file for each kind, and returns their directory. */
export function writeApiFiles(
  rows: readonly ActivityRow[],
  suffix = '',
  directory = createTempDirectory(),
): string {
  for (const [name, table] of Object.entries(toApiTables(rows)))
    writeFileSync(join(directory, `${name}${suffix}.csv`), formatCsv(table, apiColumns[name]));
  return directory;
}

/** Sorts transfers, and replaces each token's id by the number of the list's rows that have it. */
function normalizeTransfers(transfers) {
  const countRows = (digest) => transfers.filter((row) => row.tokenDigest === digest).length;
  const getKey = (transfer) => JSON.stringify(transfer, Object.keys(transfer).toSorted());
  return transfers
    .map((row) => ({
      ...row,
      tokenDigest: row.tokenDigest === null ? null : countRows(row.tokenDigest),
    }))
    .toSorted((a, b) => (getKey(a) < getKey(b) ? -1 : 1));
}

/** Returns the transfers of graph `index` in the oracle's order. Throws unless their times ascend. */
export function getSortedTransfers(graphs, index: number) {
  const { transfers } = graphs.getActivity(index);
  if (transfers.some((row, position) => row.timestamp < transfers[position - 1]?.timestamp))
    throw new Error(`The transfers of graph ${index} are not sorted by time.`);
  return normalizeTransfers(transfers);
}

/** The oracle of `GraphSet.getActivity`. */
export function computeExpectedTransfers(rows: readonly ActivityRow[], account: string) {
  const transfers = rows
    .filter(({ from, to }) => from === account || to === account)
    .filter(({ kind, isFailed }) => !(kind === 'internal' && isFailed))
    .map(({ kind, from, to, amount, timestamp, ...facts }) => ({
      kind,
      counterparty: from === account ? to : from,
      isOutgoing: from === account,
      amount,
      timestamp,
      tokenDigest: kind === 'token' ? facts.token : null,
      nonce: kind === 'transaction' ? facts.nonce : null,
      hasCallData: kind === 'transaction' ? facts.hasCallData : null,
      isFailed: kind === 'transaction' && facts.isFailed,
      isCreation: kind !== 'token' && facts.isCreation,
    }));
  return normalizeTransfers(transfers);
}
