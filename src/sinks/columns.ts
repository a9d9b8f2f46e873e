// The types and sizes that the table encoders share.

import type { ColumnSchema, ColumnType, NativeTable } from '../runtime/addon/index.ts';
import type { CallOptions } from '../runtime/task.ts';
import { sum } from '../util/collections.ts';

export type { ColumnSchema, ColumnType };

export const columnarFormats = ['parquet', 'arrow'] as const;
export type ColumnarFormat = (typeof columnarFormats)[number];

export const isColumnarFormat = (format: string): format is ColumnarFormat =>
  columnarFormats.some((name) => name === format);

/**
 * Returns the path of a file that an encoder appends to, and creates it empty on first use. `data`
 * is the output. The others hold the encoder's whole state, so truncating all of them to their sizes
 * after an append restores that state.
 */
export type PrepareFile = (
  role: 'data' | 'index' | 'offsets' | 'categories' | 'reservation' | 'batches',
) => Promise<string>;

export interface EncodedTable extends NativeTable {
  /** The values that these rows add to the dictionary of the table's `category` column. */
  categories?: readonly string[];
  /** Lists the values that all appends to the file may add, as far as they are known in advance. */
  listExpectedCategories?: () => readonly string[];
  /** The mean bytes of a row's text of arbitrary length, beyond `estimateRowBytes`. */
  extraRowBytes?: number;
}

/** Writes a table file in one format. All the appended tables have the same schema. */
export interface TableEncoder {
  append(prepareFile: PrepareFile, table: EncodedTable, options: CallOptions): Promise<void>;
  /** Writes the footer. Requires at least one `append`, which may have no rows. */
  finish(prepareFile: PrepareFile, options: CallOptions): Promise<void>;
}

/** The size of a value in memory. That of text is typical of an address. */
const valueBytes: Record<ColumnType, number> = {
  int32: 4,
  int64: 8,
  float32: 4,
  float64: 8,
  text: 64,
  category: 4,
};

/**
 * The size of a chunk in memory. An Arrow batch is still in the CPU cache when the OS copies it. A
 * Parquet row group is larger, because each one adds to the footer.
 */
const chunkBytes: Record<ColumnarFormat, number> = { arrow: 1 << 20, parquet: 8 << 20 };

export const estimateRowBytes = (schema: ColumnSchema) =>
  sum(schema.map(({ type }) => valueBytes[type]));

/** Returns the row count of a Parquet row group or an Arrow record batch. */
export function getRowsPerChunk(
  { schema, extraRowBytes = 0 }: Pick<EncodedTable, 'schema' | 'extraRowBytes'>,
  format: ColumnarFormat,
): number {
  return Math.ceil(chunkBytes[format] / (estimateRowBytes(schema) + extraRowBytes));
}
