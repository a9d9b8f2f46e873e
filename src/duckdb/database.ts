import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { addon, type Chunk, type Handle, type SegmentQuery } from '../runtime/addon/index.ts';
import {
  type CallOptions,
  createEventLoopYielder,
  getThreadCount,
  omitProgress,
  releaseOnPool,
  runTask,
} from '../runtime/task.ts';
import type { TempDirectory } from '../runtime/temp-directory.ts';
import { suppressUnhandledRejection } from '../util/concurrency.ts';
import { getErrorCode, getErrorMessage, TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { type ColumnType, parseColumnType } from './column-types.ts';

/** A query failed because of its input data. `message` is DuckDB's. */
export class QueryError extends Error {}

/**
 * How a query's result is computed and delivered.
 * - `ordered`: streamed in order, by as many threads as the plan allows.
 * - `serial`: streamed in order by the fetching thread alone. For a plan that has a single task, as
 *   an ordered CSV or JSON scan does: otherwise that thread spins while a worker runs the task.
 * - `unordered`: streamed by all threads. Only the rows of one thread keep their order.
 * - `materialized`: as `unordered`, but computed in advance, so it must fit in memory. Rows of small
 *   files then share chunks, instead of taking a 1 MB chunk for each file.
 */
export type StreamMode = 'ordered' | 'serial' | 'unordered' | 'materialized';

const minMemoryBytes = 256e6;
/** Chunks are fetched in batches: one cross-thread handoff costs as much as scanning one chunk. */
const chunksPerFetch = 16;
/** Bounds the memory of a batch of wide rows. */
const maxTextBytesPerFetch = 8e6;

/** Locates the shared library that DuckDB's Node binding installs. The core calls it directly. */
function findLibraryPath(): string {
  // Detects musl as node-gyp-build does.
  const libc = existsSync('/etc/alpine-release') ? '-musl' : '';
  const system = `${process.platform}-${process.arch}${libc}`;
  const packageName = `@duckdb/node-bindings-${system}`;
  const names: Record<string, string> = { win32: 'duckdb.dll', darwin: 'libduckdb.dylib' };
  try {
    const manifest = createRequire(import.meta.resolve('@duckdb/node-bindings')).resolve(
      `${packageName}/package.json`,
    );
    return join(dirname(manifest), names[process.platform] ?? 'libduckdb.so');
  } catch (cause) {
    throw new TsgnError(
      'UNAVAILABLE',
      `Reading files needs DuckDB, and ${packageName} is not installed. Install tsgn again on this machine, without --omit=optional.`,
      { cause },
    );
  }
}

let libraryPath: string | undefined;

/** Classifies a failed query by its message, since DuckDB's C API gives no usable error code. */
export function classifyQueryError(cause: unknown): unknown {
  if (getErrorCode(cause) !== 'QUERY_FAILED') return cause;
  const message = getErrorMessage(cause);
  const summary = message.split('\n')[0] ?? '';
  if (summary.startsWith('Out of Memory')) {
    const remedy = msg`${summary}. Raise ${citeOption('memory')}.`;
    return new TsgnError('OUT_OF_MEMORY', remedy, { cause, option: 'memory' });
  }
  if (summary.includes('No space left')) return new TsgnError('DISK_FULL', summary, { cause });
  return new QueryError(message, { cause });
}

/**
 * An in-memory DuckDB database that spills to a temporary directory. It runs one query at a time.
 * It opens at the first query, because that takes 30 ms and most CSV files need none.
 */
export class Database implements AsyncDisposable {
  readonly #tempDirectory: TempDirectory;
  readonly #memoryBytes: number;
  readonly #options: CallOptions;
  readonly #threadCount: number;
  readonly #reportsProgress: boolean;
  #opening: Promise<Handle<'connection'>> | undefined;
  #connection: Handle<'connection'> | undefined;
  #interruptTimer: NodeJS.Timeout | undefined;
  // DuckDB discards an interrupt that arrives just before a query starts, so it is repeated.
  readonly #interrupt = () => {
    if (this.#connection) addon.interruptQuery(this.#connection);
    this.#interruptTimer ??= setInterval(this.#interrupt, 10).unref();
  };

  constructor(tempDirectory: TempDirectory, memoryBytes: number, options: CallOptions) {
    this.#tempDirectory = tempDirectory;
    this.#memoryBytes = memoryBytes;
    this.#options = omitProgress(options);
    this.#threadCount = getThreadCount(options);
    this.#reportsProgress = options.onProgress !== undefined;
  }

  async #open(): Promise<Handle<'connection'>> {
    const settings = Object.entries({
      threads: String(this.#threadCount),
      memory_limit: `${Math.round(Math.max(this.#memoryBytes, minMemoryBytes))}B`,
      temp_directory: this.#tempDirectory.createPath(),
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      enable_external_file_cache: 'false',
      // Inputs are local files. Read-ahead would add a pool of I/O threads that `threads` does not bound.
      async_threads: '0',
      read_ahead_depth: '0',
    });
    // Not abortable, so that a database that has opened is always closed.
    const connection = await runTask('read', {}, (task) =>
      addon.openDatabase(task, (libraryPath ??= findLibraryPath()), settings),
    );
    this.#connection = connection;
    this.#options.signal?.addEventListener('abort', this.#interrupt);
    const sql = `SET max_streaming_buffer_size = '6MB'; SET enable_progress_bar_print = false;
      SET enable_progress_bar = ${this.#reportsProgress}`;
    addon.release(await this.#runTask((task) => addon.startQuery(task, connection, sql, false)));
    return connection;
  }

  #getConnection(): Promise<Handle<'connection'>> {
    return (this.#opening ??= this.#open());
  }

  /** Starts to open the database on another thread. The first query reports a failure. */
  startOpening(): void {
    void suppressUnhandledRejection(this.#getConnection());
  }

  async close(): Promise<void> {
    await this.#opening?.catch(() => {});
    if (!this.#connection) return;
    this.#options.signal?.removeEventListener('abort', this.#interrupt);
    clearInterval(this.#interruptTimer);
    await releaseOnPool(this.#connection);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The completed fraction of the running query, from 0 to 1. */
  get progress(): number {
    if (!this.#connection) return 0;
    return Math.min(1, Math.max(0, addon.getQueryProgress(this.#connection) / 100));
  }

  async run(sql: string): Promise<void> {
    addon.release(await this.#startQuery(sql, false));
  }

  /** Returns all rows of a query, with each cell cast to text. */
  async queryRows(sql: string): Promise<(string | null)[][]> {
    const rows: (string | null)[][] = [];
    const result = await this.#startQuery(`SELECT COLUMNS(*)::VARCHAR FROM (${sql})`, false);
    const yieldIfDue = createEventLoopYielder(this.#options);
    for await (const chunks of this.#fetchChunks(result)) {
      for (const { handle, size } of chunks) {
        const columns = addon.getChunkTexts(handle);
        for (let row = 0; row < size; row++) rows.push(columns.map((cells) => cells[row] ?? null));
        await yieldIfDue();
      }
    }
    return rows;
  }

  /** Yields the chunks of a query's result, which are valid until the next iteration. */
  async *stream(sql: string, mode: StreamMode = 'ordered'): AsyncGenerator<Chunk[]> {
    // Another statement would close the stream, so a setting is restored only after the last chunk.
    await using cleanup = new AsyncDisposableStack();
    if (mode === 'serial') await this.#stopWorkers(cleanup);
    else if (mode !== 'ordered') {
      await this.run('SET preserve_insertion_order = false');
      cleanup.defer(() => this.#restore('RESET preserve_insertion_order'));
    }
    yield* this.#fetchChunks(await this.#startQuery(sql, mode !== 'materialized'));
  }

  /**
   * Returns segments that run one of `queries` each, on the core's threads. They are valid, and the
   * database has no threads of its own, until `cleanup` is disposed.
   */
  async openSegments(
    queries: readonly SegmentQuery[],
    cleanup: AsyncDisposableStack,
  ): Promise<Handle<'segments'>> {
    await this.#stopWorkers(cleanup);
    // Each query would otherwise parse the footer of its file again.
    await this.run('SET GLOBAL parquet_metadata_cache = true');
    const segments = addon.createQuerySegments(await this.#getConnection(), queries);
    return cleanup.adopt(segments, (handle) => addon.release(handle));
  }

  async getColumnTypes(sql: string): Promise<Map<string, ColumnType>> {
    const rows = await this.queryRows(`SELECT column_name, column_type FROM (DESCRIBE ${sql})`);
    return new Map(rows.map(([name, type]) => [name ?? '', parseColumnType(type ?? '')]));
  }

  async #stopWorkers(cleanup: AsyncDisposableStack): Promise<void> {
    await this.run('SET threads = 1');
    cleanup.defer(() => this.#restore(`SET threads = ${this.#threadCount}`));
  }

  /** Runs `sql` during cleanup. After an abort no later query can run, so the failure is ignored. */
  async #restore(sql: string): Promise<void> {
    await this.run(sql).catch((error: unknown) => {
      if (!this.#options.signal?.aborted) throw error;
    });
  }

  #runTask<T>(start: (task: Handle<'task'>) => Promise<T>): Promise<T> {
    return runTask('read', this.#options, start).catch((error: unknown) => {
      throw classifyQueryError(error);
    });
  }

  async #startQuery(sql: string, isStreamed: boolean): Promise<Handle<'result'>> {
    const connection = await this.#getConnection();
    return this.#runTask((task) => addon.startQuery(task, connection, sql, isStreamed));
  }

  async *#fetchChunks(result: Handle<'result'>): AsyncGenerator<Chunk[]> {
    const requestChunks = () =>
      this.#runTask((task) =>
        addon.fetchChunks(task, result, chunksPerFetch, maxTextBytesPerFetch),
      );
    const releaseChunks = (chunks: Chunk[]) =>
      chunks.forEach(({ handle }) => addon.release(handle));
    let pendingChunks: Promise<Chunk[]> | undefined = requestChunks();
    try {
      while (pendingChunks) {
        const chunks: Chunk[] = await pendingChunks;
        // Prefetch while the consumer processes `chunks`.
        pendingChunks = chunks.length > 0 ? suppressUnhandledRejection(requestChunks()) : undefined;
        try {
          yield chunks;
        } finally {
          releaseChunks(chunks);
        }
      }
    } finally {
      await pendingChunks?.then(releaseChunks, () => {});
      await releaseOnPool(result);
    }
  }
}
