// Encodes the rows that a page lists, and reduces the others to groups with counts.

import { getElement, range } from '../util/collections.ts';
import { formatDecimal } from '../util/format.ts';
import type { AccountRows } from './account-rows.ts';
import { findSlice, type GraphExcerpt } from './excerpt.ts';
import { type Excerpt, type RowTable, rowFlags } from './view-data.ts';

/** Returns the `maxCount` largest `candidates`. Unlike `selectLargest`, it is fast for any count. */
function selectByAmount(rows: AccountRows, candidates: number[], maxCount: number): number[] {
  if (candidates.length <= maxCount) return candidates;
  const amounts = new Float64Array(candidates.map((row) => rows.getAmount(row))).toSorted();
  const minAmount = getElement(amounts, candidates.length - maxCount);
  const larger = candidates.filter((row) => rows.getAmount(row) > minAmount);
  const tied = candidates.filter((row) => rows.getAmount(row) === minAmount);
  return larger.concat(tied.slice(0, maxCount - larger.length));
}

/**
 * Returns at most `maxCount` rows in time order. The priority is: the drawn rows, those of listed and
 * look-alike addresses, those of reasons, edges, and then the larger amount.
 */
function selectListedRows(rows: AccountRows, drawnRows: readonly number[], maxCount: number) {
  const priorities = rows.flags.map((flags) => {
    if (flags & (rowFlags.exposure | rowFlags.lookalike)) return 3;
    return flags >= rowFlags.firstReason ? 2 : flags & rowFlags.edge;
  });
  for (const row of drawnRows) priorities[row] = 4;
  const allRows = range(0, rows.size);
  let selected: number[] = [];
  for (let priority = 4; priority >= 0 && selected.length < maxCount; priority--) {
    const candidates = allRows.filter((row) => priorities[row] === priority);
    selected = selected.concat(selectByAmount(rows, candidates, maxCount - selected.length));
  }
  return selected.toSorted((a, b) => rows.getTime(a) - rows.getTime(b) || a - b);
}

/** Returns the index of `key`, which is the next one if `indices` does not have it yet. */
const intern = <Key>(indices: Map<Key, number>, key: Key) => indices.getOrInsert(key, indices.size);

const indexAccounts = ({ accounts }: Excerpt) =>
  new Map(accounts.map((address, index) => [address, index]));

/** Appends the groups of the rows that are not among `listedRows` to `table`. */
function appendGroups(
  table: RowTable,
  rows: AccountRows,
  { excerpt, rowLinks }: GraphExcerpt,
  listedRows: readonly number[],
): void {
  const isListed = new Uint8Array(rows.size);
  for (const row of listedRows) isListed[row] = 1;
  const accountIndices = indexAccounts(excerpt);
  const groupIndices = new Map<number, number>();
  for (let row = 0; row < rows.size; row++) {
    if (isListed[row]) continue;
    const from = accountIndices.get(rows.getSender(row)) ?? -1;
    const to = accountIndices.get(rows.getReceiver(row)) ?? -1;
    const link = rowLinks[row] ?? -1;
    const slice = findSlice(excerpt.slices, rows.getTime(row));
    const flags = rows.flags[row] ?? 0;
    // The key is unique: there are at most 10,000 slices, and 122 links and accounts.
    const group = intern(
      groupIndices,
      (((flags * 16_384 + slice) * 128 + link) * 128 + to) * 128 + from,
    );
    if (group === table.groupSizes.length) {
      table.from.push(from);
      table.to.push(to);
      table.link.push(link);
      table.slice.push(slice);
      table.flags.push(flags);
    }
    table.groupSizes[group] = (table.groupSizes[group] ?? 0) + 1;
  }
}

/** Returns the table, and the row of `rows` at each of its listed rows. */
export function createRowTable(
  rows: AccountRows,
  graphExcerpt: GraphExcerpt,
  asset: string,
  maxListedCount: number,
): { table: RowTable; listedRows: number[] } {
  const { excerpt, rowLinks, drawnRows } = graphExcerpt;
  const listedRows = selectListedRows(rows, drawnRows, maxListedCount);
  const addressIndices = indexAccounts(excerpt);
  const assetIndices = new Map([[asset, 0]]);
  const texts = rows.readTexts(listedRows);
  const table: RowTable = {
    from: listedRows.map((row) => intern(addressIndices, rows.getSender(row))),
    to: listedRows.map((row) => intern(addressIndices, rows.getReceiver(row))),
    link: listedRows.map((row) => rowLinks[row] ?? -1),
    slice: listedRows.map((row) => findSlice(excerpt.slices, rows.getTime(row))),
    flags: listedRows.map(
      (row, index) =>
        getElement(rows.flags, row) | (texts[index]?.exactAmount ? 0 : rowFlags.rounded),
    ),
    amount: listedRows.map(
      (row, index) => texts[index]?.exactAmount ?? formatDecimal(rows.getAmount(row)),
    ),
    asset: listedRows.map((row) => intern(assetIndices, rows.getAsset(row))),
    time: listedRows.map((row) => rows.getTime(row)),
    hash: texts.map(({ hash }) => hash ?? ''),
    addresses: [...addressIndices.keys()],
    assets: [...assetIndices.keys()],
    groupSizes: [],
  };

  appendGroups(table, rows, graphExcerpt, listedRows);
  return { table, listedRows };
}
