// Writes tables whose values are in JavaScript arrays.

import { appendFile } from 'node:fs/promises';
import { addon, type NativeTable, type TableCells } from '../runtime/addon/index.ts';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { type CallOptions, callNative, getThreadCount, omitProgress } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import {
  type ColumnarFormat,
  type ColumnSchema,
  getRowsPerChunk,
  type PrepareFile,
} from './columns.ts';
import type { Cell } from './csv-line.ts';
import { type EncoderFormat, loadTableEncoder } from './table-encoders.ts';

interface ColumnFileOptions extends CallOptions {
  out: string;
  format: ColumnarFormat;
  overwrite?: boolean;
}

/** Bounds the memory of the native copy of a table's cells. */
const maxChunksPerCall = 8;

/** Converts `columns`, which has one list for each field of `schema`, to the core's layout. */
export function packColumns(schema: ColumnSchema, columns: readonly ArrayLike<Cell>[]): TableCells {
  const rowCount = getElement(columns, 0).length;
  const isText = (index: number) => getElement(schema, index).type === 'text';
  const texts = columns
    .filter((_, index) => isText(index))
    .map((column) => Array.from(column, (cell) => (cell === null ? null : String(cell))));
  const numberColumns = columns.filter((_, index) => !isText(index));
  const numbers = new Float64Array(rowCount * numberColumns.length);
  const validity = new Uint8Array(numbers.length);
  for (const [index, column] of numberColumns.entries()) {
    for (let row = 0; row < rowCount; row++) {
      numbers[row * numberColumns.length + index] = Number(column[row]);
      validity[row * numberColumns.length + index] = column[row] === null ? 0 : 1;
    }
  }
  return { schema, rowCount, texts, numbers, validity };
}

function sliceCells(cells: TableCells, begin: number, end: number): TableCells {
  const stride = cells.schema.length - cells.texts.length;
  return {
    schema: cells.schema,
    rowCount: end - begin,
    texts: cells.texts.map((texts) => texts.slice(begin, end)),
    numbers: cells.numbers.subarray(begin * stride, end * stride),
    validity: cells.validity.subarray(begin * stride, end * stride),
  };
}

/** Calls `action` with a native copy of `cells`, which is released when its promise settles. */
export function withMemoryTable<Result>(
  cells: TableCells,
  action: (table: NativeTable) => Promise<Result>,
): Promise<Result> {
  const table = callNative(() => addon.createMemoryTable(cells));
  return action(table).finally(() => addon.release(table.handle));
}

/** Appends `cells` to a table file, a few chunks at a time. No rows still gives it its schema. */
export async function appendCells(
  prepareFile: PrepareFile,
  format: EncoderFormat,
  cells: TableCells,
  options: CallOptions,
): Promise<void> {
  const encoder = await loadTableEncoder(format);
  // A multiple of the chunk size, so that the bytes do not depend on the thread count.
  const rowsPerCall =
    getRowsPerChunk(cells, format === 'csv' ? 'arrow' : format) *
    Math.min(getThreadCount(options), maxChunksPerCall);
  for (let begin = 0; begin === 0 || begin < cells.rowCount; begin += rowsPerCall) {
    const slice = sliceCells(cells, begin, Math.min(cells.rowCount, begin + rowsPerCall));
    await withMemoryTable(slice, (table) =>
      encoder.append(prepareFile, table, omitProgress(options)),
    );
  }
}

/** Writes the file `out` atomically. `appendParts` must append at least one table. */
export function writeEncodedFile(
  options: Omit<ColumnFileOptions, 'format'> & { format: EncoderFormat },
  appendParts: (prepareFile: PrepareFile) => Promise<void>,
): Promise<void> {
  const { out, format, overwrite = false } = options;
  return writeAtomically(out, overwrite, async (tempPath) => {
    const prepareFile: PrepareFile = async (role) => {
      const path = role === 'data' ? tempPath : `${tempPath}.${role}`;
      await appendFile(path, '');
      return path;
    };
    await appendParts(prepareFile);
    await (await loadTableEncoder(format)).finish(prepareFile, options);
  });
}

/** Writes `parts`, of which there must be at least one, to the file `out` atomically. */
export function writeCellFile(
  parts: AsyncIterable<TableCells>,
  options: ColumnFileOptions,
): Promise<void> {
  return writeEncodedFile(options, async (prepareFile) => {
    for await (const cells of parts) await appendCells(prepareFile, options.format, cells, options);
  });
}
