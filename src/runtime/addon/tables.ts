// The types of native/binding/tables.cc and table_rows.cc.

import type { Handle, Task } from './handles.ts';

/** A `category` is text that Arrow stores as an index into one dictionary for the whole file. */
export type ColumnType = 'int32' | 'int64' | 'float32' | 'float64' | 'text' | 'category';

/** The columns of a table, in order. Each may have nulls. */
export type ColumnSchema = readonly { name: string; type: ColumnType }[];

export interface NativeTable {
  handle: Handle<'table'>;
  schema: ColumnSchema;
  rowCount: number;
}

export interface TableCells {
  schema: ColumnSchema;
  rowCount: number;
  /** One list for each text column. */
  texts: readonly (readonly (string | null)[])[];
  /** The other columns, in row-major order. */
  numbers: Float64Array;
  /** 0 for each of `numbers` that is null. Empty if there are no nulls. */
  validity: Uint8Array;
}

export interface ParquetChunkLayout {
  /** The stored size of the dictionary page, or 0 if there is none. */
  dictionaryBytes: number;
  storedBytes: number;
  uncompressedBytes: number;
  nullCount: number;
  minimum?: string;
  maximum?: string;
}

export interface ArrowBatchLayout {
  /** One element for each column. */
  nullCounts: number[];
  /** The unpadded size of each buffer of each column. */
  bufferBytes: number[];
}

export interface TablesAddon {
  /** Copies `cells`. */
  createMemoryTable(cells: TableCells): NativeTable;
  /** The dictionary indices of the column `graph` start at `firstCode`. */
  createGraphTables(
    plan: Handle<'plan'>,
    names: readonly string[],
    firstCode: number,
  ): { nodes: NativeTable; edges: NativeTable };
  /** Returns the node of each graph's target address, or 2^32 - 1 if it has none. */
  findTargetNodes(plan: Handle<'plan'>, targets: readonly string[]): Uint32Array;
  appendCsvRows(task: Task, table: Handle<'table'>, path: string): Promise<void>;
  /** Returns at most `maxRowCount` rows from the index `begin`, in chunks of whole lines. */
  encodeCsvRows(
    task: Task,
    table: Handle<'table'>,
    begin: number,
    maxRowCount: number,
  ): Promise<Uint8Array[]>;
  /** Returns the columns `names` of at most `maxRowCount` rows from `begin`. A null number is NaN. */
  readTableColumns(
    table: Handle<'table'>,
    begin: number,
    maxRowCount: number,
    names: readonly string[],
  ): (Float64Array | (string | null)[])[];
  appendRowGroups(
    task: Task,
    table: Handle<'table'>,
    path: string,
    rowsPerGroup: number,
  ): Promise<{ isCompressed: boolean; groups: ParquetChunkLayout[][] }>;
  /** Writes `headerBytes` zeros before the body of each batch. */
  appendRecordBatches(
    task: Task,
    table: Handle<'table'>,
    path: string,
    rowsPerBatch: number,
    headerBytes: number,
  ): Promise<ArrowBatchLayout[]>;
  /** As `appendRecordBatches`, but in memory. */
  encodeRecordBatches(
    task: Task,
    table: Handle<'table'>,
    rowsPerBatch: number,
    headerBytes: number,
  ): Promise<{ layout: ArrowBatchLayout; message: Uint8Array }[]>;
}
