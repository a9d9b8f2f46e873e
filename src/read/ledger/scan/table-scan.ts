// Scans the files of one table: the core or DuckDB splits them into cells, and the core parses the rows.

import { classifyQueryError, type StreamMode } from '../../../duckdb/database.ts';
import {
  addon,
  type Handle,
  type NativeScanStatistics,
  type ScanState,
} from '../../../runtime/addon/index.ts';
import { type CallOptions, getThreadCount, omitProgress, runTask } from '../../../runtime/task.ts';
import { getElement, packInOrder, sum } from '../../../util/collections.ts';
import type { InputFile } from '../../files/input-files.ts';
import type { Workspace } from '../../files/workspace.ts';
import type { OpenSegments } from '../../formats/shape.ts';
import { etherSupply } from '../inference/unit-choice.ts';
import type { RowStore } from './row-store.ts';
import { createScanQuery } from './scan-query.ts';
import { createBadRowError } from './skipped-rows.ts';
import type { Table } from './tables.ts';

/** The files of one table that are read together. */
export interface TableScan {
  table: Table;
  files: InputFile[];
  /** The ledger's id for each of `files`. */
  fileIds: number[];
  totalBytes: number;
  /** Set once the core has failed to split `files`, which DuckDB must then parse. */
  isIrregular: boolean;
  collectsActivity: boolean;
}

// DuckDB takes about 0.5 ms to open a CSV file. So many small files are divided among several scans,
// and one irregular file does not slow down all the others.
const maxSmallFileBytes = 256 << 10;
const minSmallFileCount = 64;
const maxBytesOfSmallFiles = 16e6;

/** Plans the scans of the files of `table` that are in `fileIds`. */
export function planScans(
  table: Table,
  fileIds: ReadonlyMap<InputFile, number>,
  collectsActivity: boolean,
): TableScan[] {
  const selectedFiles = table.files.filter((file) => fileIds.has(file));
  const isSmall = ({ bytes }: InputFile) => bytes <= maxSmallFileBytes;
  const hasManySmallFiles =
    table.shape.format === 'csv' && selectedFiles.filter(isSmall).length >= minSmallFileCount;
  const createScan = (files: InputFile[]): TableScan => ({
    table,
    files,
    fileIds: files.map((file) => fileIds.get(file) ?? 0),
    totalBytes: sum(files.map(({ bytes }) => bytes)),
    isIrregular: false,
    collectsActivity,
  });
  return [...Map.groupBy(selectedFiles, (file) => hasManySmallFiles && isSmall(file))].flatMap(
    ([areSmall, files]) =>
      packInOrder(
        files,
        ({ bytes }) => bytes,
        areSmall ? maxBytesOfSmallFiles : Infinity,
        Infinity,
      ).map((batch) => createScan(batch)),
  );
}

/** The state of one run of a scan, which both ways of reading its rows update. */
interface ScanRun {
  workspace: Workspace;
  scanner: Handle<'scanner'>;
  store: RowStore | undefined;
  /** An unscaled amount above this one changes the inferred unit. */
  maxAmount: number;
  reportProgress: (fraction: number) => void;
}

/** Enforces the memory budget, and returns whether the scan continues. */
async function advanceScan({ store, maxAmount }: ScanRun, state: ScanState): Promise<boolean> {
  await store?.enforceBudget(state.ledgerBytes);
  return !(state.hasBadRow || store?.isFull || state.largestAmount > maxAmount);
}

async function scanStream(run: ScanRun, sql: string, mode: StreamMode): Promise<void> {
  const { database, options } = run.workspace;
  for await (const chunks of database.stream(sql, mode)) {
    const ranges = chunks.map(({ handle, size }) => ({ handle, begin: 0, end: size }));
    const state = await runTask('read', omitProgress(options), (task) =>
      addon.scanChunks(task, run.scanner, run.store?.ledger, ranges),
    );
    if (!(await advanceScan(run, state))) break;
    if (options.onProgress) run.reportProgress(database.progress);
  }
}

/** Returns false if the files are irregular. */
async function scanSegments(run: ScanRun, { handle, bytesPerThread }: OpenSegments) {
  const { workspace, scanner, store, maxAmount } = run;
  const options: CallOptions = {
    ...omitProgress(workspace.options),
    onProgress:
      workspace.options.onProgress && (({ done, total }) => run.reportProgress(done / total)),
  };
  const scanBytes = store?.scanBytes ?? 256e6;
  // A second thread halves the time, so it may exceed `scanBytes` by half. With DuckDB's row groups,
  // a thread takes about 40 MB.
  const minConcurrency = 2 * bytesPerThread <= 1.5 * scanBytes ? 2 : 1;
  const maxConcurrency = Math.max(minConcurrency, Math.floor(scanBytes / bytesPerThread));
  // `bytesPerThread` is an estimate, which a segment with wide kept columns exceeds many times.
  const maxSegmentBytes = (1.5 * scanBytes) / Math.min(maxConcurrency, getThreadCount(options));
  for (let start = { segment: 0, row: 0 }; ;) {
    const maxLedgerBytes = store?.maxLedgerBytes ?? Infinity;
    const limits = { start, maxConcurrency, maxLedgerBytes, maxSegmentBytes, maxAmount };
    const result = await runTask('read', options, (task) =>
      addon.scanSegments(task, scanner, store?.ledger, handle, limits),
    ).catch((error: unknown) => {
      throw classifyQueryError(error);
    });
    if (result.isIrregular) return false;
    if (!(await advanceScan(run, result.state)) || result.isComplete) return true;
    start = result.next;
  }
}

/**
 * Appends the rows of a scan to `store`, if there is one, and returns their statistics. Stops early
 * if `store` is full, or if an amount changes the inferred unit. Throws at the first invalid row.
 * Returns undefined if the rows must be discarded and the scan repeated.
 */
export async function runScan(
  workspace: Workspace,
  context: Handle<'read context'>,
  scan: TableScan,
  store: RowStore | undefined,
  reportProgress: (fraction: number) => void,
): Promise<NativeScanStatistics | undefined> {
  const { table, files, fileIds, collectsActivity } = scan;
  const { shape } = table;
  const query = createScanQuery(shape, table.columns, files, table.tolerance, collectsActivity);
  await using cleanup = new AsyncDisposableStack();
  const format = { ...query.format, ...table.inference.format };
  const scanner = addon.createScanner(context, format, Uint32Array.from(fileIds));
  cleanup.defer(() => addon.release(scanner));
  const maxAmount = table.inference.unitChoice.isUndecided ? etherSupply : Infinity;
  const run = { workspace, scanner, store, maxAmount, reportProgress };
  const segments =
    table.tolerance === 'regular' && !scan.isIrregular
      ? await shape.openSegments?.({
          workspace,
          files,
          columns: query.columns,
          selectList: query.selectList,
          cleanup,
        })
      : undefined;
  if (!segments) await scanStream(run, query.sql, shape.chooseStreamMode(files));
  else if (!(await scanSegments(run, segments))) {
    scan.isIrregular = true;
    return undefined;
  }

  const statistics = addon.getScanStatistics(scanner);
  const { badRow } = statistics;
  if (!badRow) return statistics;
  const file = getElement(files, badRow.file);
  const location = `${file.name}, ${await shape.locateRecord(file, badRow.record)}`;
  const fields = [undefined, ...query.columns.map(({ field }) => field)];
  throw createBadRowError(
    badRow,
    location,
    { fields, format },
    { headerFieldCount: shape.fields.length },
  );
}
