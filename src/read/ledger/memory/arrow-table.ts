// Converts an Arrow table to columns or rows. It uses only what Flechette and Apache Arrow JS have
// in common, so it imports neither.

import { TsgnError } from '../../../util/errors.ts';
import type { ApiRow } from './plain-rows.ts';
import type { ArrowField, ArrowTable, TransactionColumns } from './transactions.ts';

/** Members of the union Type in Arrow's Schema.fbs. */
const typeIds = { int: 2, float: 3, decimal: 7, date: 8, timestamp: 10 };

const plainColumnNames = 'amount,from,timestamp,to';

export const isArrowTable = (value: unknown): value is ArrowTable =>
  typeof value === 'object' &&
  value !== null &&
  'getChildAt' in value &&
  'schema' in value &&
  'numRows' in value;

/** Converts a cell that is not null to the value that a transaction object would have. */
function convertCell(cell: unknown, { typeId, scale = 0 }: ArrowField['type']): unknown {
  if (typeId === typeIds.timestamp || typeId === typeIds.date)
    return typeof cell === 'number' ? cell / 1000 : cell;
  if (typeId === typeIds.decimal) {
    // A number is scaled already. Any other value prints as the unscaled integer.
    if (typeof cell === 'number') return scale === 0 ? BigInt(cell) : cell;
    return scale === 0 ? BigInt(String(cell)) : Number(`${String(cell)}e${-scale}`);
  }
  return cell instanceof Uint8Array ? `0x${cell.toHex()}` : cell;
}

/** Returns the cells of a column. Numbers without nulls in one batch are not copied. */
function readColumn(table: ArrowTable, { name, type }: ArrowField, index: number) {
  try {
    const column = table.getChildAt(index);
    if (!column) return [];
    const isNumeric = type.typeId === typeIds.int || type.typeId === typeIds.float;
    if (isNumeric && column.nullCount === 0) return column.toArray();
    return Array.from(column, (cell) => (cell === null ? null : convertCell(cell, type)));
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new TsgnError(
      'INVALID_INPUT',
      `Cannot read the column ${name} of the Arrow table: ${reason}. For 64-bit integers, Flechette needs its option useBigInt.`,
      { cause },
    );
  }
}

async function listRows(
  columns: readonly [string, ArrayLike<unknown>][],
  rowCount: number,
  yieldIfDue: () => Promise<void> | undefined,
): Promise<object[]> {
  const rows = [];
  for (let row = 0; row < rowCount; row++) {
    rows.push(Object.fromEntries(columns.map(([name, cells]) => [name, cells[row]])));
    if (row % 1024 === 0) await yieldIfDue();
  }
  return rows;
}

/**
 * Returns the columns of a table that has only `from`, `to`, a floating-point `amount` and
 * `timestamp`. Any other table becomes objects, so that its statuses, hashes and units apply.
 */
export async function convertArrowTable(
  table: ArrowTable,
  yieldIfDue: () => Promise<void> | undefined,
): Promise<TransactionColumns | ApiRow[]> {
  const { fields } = table.schema;
  const columns: [string, ArrayLike<unknown>][] = [];
  for (const [index, field] of fields.entries()) {
    columns.push([field.name, readColumn(table, field, index)]);
    await yieldIfDue();
  }
  const isPlain =
    columns
      .map(([name]) => name)
      .toSorted()
      .join() === plainColumnNames &&
    fields.some(({ name, type }) => name === 'amount' && type.typeId === typeIds.float);
  const converted: unknown = isPlain
    ? Object.fromEntries(columns)
    : await listRows(columns, table.numRows, yieldIfDue);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- fillLedger checks every cell
  return converted as TransactionColumns | ApiRow[];
}
