// Reads the rows of a table of the core as numbers, objects or text.

import { addon, type NativeTable } from '../runtime/addon/index.ts';
import {
  type CallOptions,
  callNative,
  createEventLoopYielder,
  omitProgress,
  runTask,
} from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { formatJsonRows, objectsPerChunk, type RowChunk, type TextFormat } from './text-table.ts';

/** These take a few megabytes. */
const rowsPerCsvCall = 1 << 16;

/** Returns the numeric columns `names` of at most `maxRowCount` rows from the index `begin`. */
export function readNumberColumns<const Name extends string>(
  { handle }: NativeTable,
  begin: number,
  maxRowCount: number,
  names: readonly Name[],
): Record<Name, Float64Array> {
  const columns = callNative(() => addon.readTableColumns(handle, begin, maxRowCount, names));
  const entries = names.map((name, index) => [name, columns[index]]);
  // oxlint-disable-next-line typescript/no-unsafe-return -- the core defines the schema
  return Object.fromEntries(entries);
}

/** Returns at most `maxRowCount` rows from the index `begin`. `Row` must match the table's schema. */
export function readRows<Row>(table: NativeTable, begin: number, maxRowCount: number): Row[] {
  const names = table.schema.map(({ name }) => name);
  const columns = callNative(() => addon.readTableColumns(table.handle, begin, maxRowCount, names));
  const rows: unknown[] = Array.from({ length: getElement(columns, 0).length }, (_, index) => {
    const row: Record<string, unknown> = {};
    for (const [column, name] of names.entries()) {
      const value = columns[column]?.[index];
      row[name] = Number.isNaN(value) ? null : value;
    }
    return row;
  });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the core defines the schema
  return rows as Row[];
}

/** Yields the rows of `table` as text. */
export async function* formatTableRows(
  table: NativeTable,
  format: TextFormat,
  options: CallOptions,
): AsyncGenerator<RowChunk> {
  const { handle, rowCount } = table;
  const rowsPerStep = format === 'csv' ? rowsPerCsvCall : objectsPerChunk;
  const yieldIfDue = createEventLoopYielder(options);
  for (let begin = 0; begin < rowCount; begin += rowsPerStep) {
    if (format === 'csv') {
      yield* await runTask('write', omitProgress(options), (task) =>
        addon.encodeCsvRows(task, handle, begin, rowsPerStep),
      );
    } else {
      yield formatJsonRows(readRows(table, begin, rowsPerStep), format);
      await yieldIfDue();
    }
    const done = Math.min(rowCount, begin + rowsPerStep);
    options.onProgress?.({ stage: 'write', done, total: rowCount });
  }
}
