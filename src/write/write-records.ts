// Streams batches of objects as a table. JSON has each object whole, and the other formats have the
// given columns.

import { checkOptionNames } from '../runtime/option-names.ts';
import type { CallOptions } from '../runtime/task.ts';
import { packColumns, writeCellFile } from '../sinks/column-writer.ts';
import {
  type ColumnarFormat,
  type ColumnSchema,
  getRowsPerChunk,
  isColumnarFormat,
} from '../sinks/columns.ts';
import { type Cell, formatCsvLine } from '../sinks/csv-line.ts';
import { type TextOutput, writeTextChunks } from '../sinks/text-output.ts';
import {
  formatJsonRows,
  frameRows,
  objectsPerChunk,
  type TextFormat,
} from '../sinks/text-table.ts';
import { requireFilePath, resolveFormat } from './output-name.ts';
import { type TableFormat, tableFormats } from './table-formatter.ts';

export interface WriteRecordsOptions extends TextOutput, CallOptions {
  /** `json` writes one array. `parquet` and `arrow` need a file. Default: the format of the file's extension, else `csv`. */
  format?: TableFormat;
}

export interface RecordColumn<Item> {
  name: string;
  type: 'text' | 'int32' | 'float64';
  getCell(item: Item): Cell;
}

export interface RecordTable<Item> {
  columns: readonly RecordColumn<Item>[];
  /** A faster equivalent of `formatCsvLine` on the cells of `columns`. */
  formatCsvRow?: (item: Item) => string;
}

export type RecordBatches<Item> = AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>;

/** Returns the table whose first record is `firstItem`, which is undefined if it has none. */
type TableGetter<Item> = (firstItem?: Item) => RecordTable<Item>;

const toSchema = <Item>(columns: readonly RecordColumn<Item>[]): ColumnSchema =>
  columns.map(({ name, type }) => ({ name, type }));

export function packRecords<Item>(items: readonly Item[], columns: readonly RecordColumn<Item>[]) {
  return packColumns(
    toSchema(columns),
    columns.map((column) => items.map((item) => column.getCell(item))),
  );
}

async function* formatRecords<Item>(
  batches: RecordBatches<Item>,
  getTable: TableGetter<Item>,
  format: TextFormat,
) {
  for await (const items of batches) {
    for (let begin = 0; begin < items.length; begin += objectsPerChunk) {
      const chunk = items.slice(begin, begin + objectsPerChunk);
      const {
        columns,
        formatCsvRow = (item) => formatCsvLine(columns.map((column) => column.getCell(item))),
      } = getTable(chunk[0]);
      yield format === 'csv' ? chunk.map(formatCsvRow).join('') : formatJsonRows(chunk, format);
    }
  }
}

/** Yields full chunks and then the remainder, so that the bytes do not depend on the batch sizes. */
async function* packChunks<Item>(
  batches: RecordBatches<Item>,
  getTable: TableGetter<Item>,
  format: ColumnarFormat,
) {
  const pendingItems: Item[] = [];
  let rowsPerChunk: number | undefined;
  for await (const items of batches) {
    for (const item of items) {
      rowsPerChunk ??= getRowsPerChunk({ schema: toSchema(getTable(item).columns) }, format);
      if (pendingItems.push(item) === rowsPerChunk)
        yield packRecords(pendingItems.splice(0), getTable().columns);
    }
  }
  yield packRecords(pendingItems, getTable().columns);
}

/** Calls `createTable` once, with the first record. */
export async function writeRecords<Item>(
  batches: RecordBatches<Item>,
  createTable: TableGetter<Item>,
  options: WriteRecordsOptions,
): Promise<void> {
  checkOptionNames(options);
  const format = resolveFormat(options, tableFormats);
  let table: RecordTable<Item> | undefined;
  const getTable: TableGetter<Item> = (firstItem) => (table ??= createTable(firstItem));
  if (isColumnarFormat(format)) {
    const out = requireFilePath(options.out, format);
    await writeCellFile(packChunks(batches, getTable, format), { ...options, out, format });
  } else {
    const chunks = formatRecords(batches, getTable, format);
    await writeTextChunks(
      frameRows(chunks, () => getTable().columns, format),
      options,
    );
  }
}
