// Detects plain rows: objects that are unambiguously transactions in ether, and that can be copied
// directly. All other objects go through the scanner that reads files.

import { toField } from '../../formats/shape.ts';
import {
  activityAliases,
  aliases,
  findFallbackStatusRule,
  findStatusRule,
  kindColumns,
  positionPattern,
} from '../schema/roles.ts';
import { selectUnmappedColumns } from '../schema/unmapped-columns.ts';

/** A row as an explorer's API returns it. Any other layout that is known in a file is read too. */
export type ApiRow =
  | { from: string; to: string | null; value: string; timeStamp: string }
  | { from: string; to: string | null; rawContract: object; metadata?: object | null };

const maxCachedKeyCount = 1024;

/** The keys of `Transaction`, the irrelevant keys of viem and ethers, and a cache of other such keys. */
const plainKeys = new Set(
  `from to amount value timestamp blockTimestamp hash parentHash status contractAddress chainId type
   typeHex blockNumber transactionIndex index accessList authorizationList blobVersionedHashes
   yParity provider nonce input data methodId logs`.split(/\s+/),
);
const roleKeys = new Set(
  [Object.values(aliases), Object.values(activityAliases), kindColumns, 'listsinternal'].flat(2),
);
const mainnetIds = new Set<unknown>([undefined, null, 0, 0n, 1, 1n, '0x1']);

function isPlainKey(name: string): boolean {
  if (plainKeys.has(name)) return true;
  const field = toField(name, 'VARCHAR', '');
  const { key } = field;
  const hasRole =
    roleKeys.has(key) ||
    positionPattern.test(key) ||
    (findStatusRule(key) ?? findFallbackStatusRule(key)) !== undefined;
  const isPlain = !hasRole && selectUnmappedColumns([field]).length === 0;
  if (isPlain && plainKeys.size < maxCachedKeyCount) plainKeys.add(name);
  return isPlain;
}

type Fields = Partial<
  Record<'to' | 'amount' | 'value' | 'timestamp' | 'contractAddress' | 'chainId' | 'type', unknown>
>;

function hasPlainValues(row: Fields): boolean {
  const { to, value, contractAddress, chainId, type } = row;
  const isCreation = !contractAddress || !to || to === contractAddress;
  const isEncoded =
    row.amount === undefined && (typeof value === 'string' || typeof value === 'object');
  return (
    isCreation &&
    !isEncoded &&
    typeof row.timestamp !== 'string' &&
    mainnetIds.has(chainId) &&
    (typeof type !== 'string' ||
      type === 'legacy' ||
      type.startsWith('eip') ||
      type.startsWith('0x'))
  );
}

/** A non-object counts as plain, since `appendObjects` reports it with the clearer error. */
export function arePlainRows<Row>(rows: readonly (Row | ApiRow)[]): rows is readonly Row[] {
  // Most rows have the keys of the previous row, and comparing those is faster than a set lookup.
  const previousKeys: string[] = [];
  for (const row of rows) {
    if (typeof row !== 'object' || row === null) continue;
    let index = 0;
    for (const key in row) {
      if (key !== previousKeys[index] && !isPlainKey(key)) return false;
      previousKeys[index++] = key;
    }
    if (!hasPlainValues(row)) return false;
  }
  return true;
}
