// The types of native/binding/database.cc.

import type { Handle, Task } from './handles.ts';

type Connection = Handle<'connection'>;

/** Up to 2,048 rows of a query's result. */
export interface Chunk {
  handle: Handle<'chunk'>;
  size: number;
}

/** A query for some rows of a scan's files from `beginFile` up to `endFile`, which it numbers from 0. */
export interface SegmentQuery {
  sql: string;
  beginFile: number;
  endFile: number;
}

export interface DatabaseAddon {
  openDatabase(task: Task, library: string, settings: [string, string][]): Promise<Connection>;
  interruptQuery(connection: Connection): void;
  getQueryProgress(connection: Connection): number;
  startQuery(
    task: Task,
    connection: Connection,
    sql: string,
    isStreamed: boolean,
  ): Promise<Handle<'result'>>;
  /** Stops once it has `maxCount` chunks or `maxTextBytes`. Returns none at the end of the result. */
  fetchChunks(
    task: Task,
    result: Handle<'result'>,
    maxCount: number,
    maxTextBytes: number,
  ): Promise<Chunk[]>;
  /** Returns the cells as text, indexed by column and then by row. */
  getChunkTexts(chunk: Handle<'chunk'>): (string | null)[][];
  createQuerySegments(connection: Connection, queries: readonly SegmentQuery[]): Handle<'segments'>;
}
