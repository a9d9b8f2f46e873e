// Divides flat Parquet files into ranges of rows, each of which one thread decodes and scans. A
// single query would deliver its rows in order only as fast as one thread can consume them. The core
// decodes the common types and encodings. For the others, each range is a query.

import { addon, type ParquetSegment, type SegmentQuery } from '../../runtime/addon/index.ts';
import { omitProgress, runTask } from '../../runtime/task.ts';
import { getElement, range, sum } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatBytes, formatList } from '../../util/format.ts';
import { citeOption, msg } from '../../util/message.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { type ParquetLayout, readParquetLayout } from './parquet-layout.ts';
import type { OpenSegments, SegmentRequest } from './shape.ts';

/** A query takes 2 ms to start, and a segment of this many rows 30 ms to scan. */
const minSegmentRowCount = 100_000;
/** The core skips pages without decoding them, so it can divide a row group more finely. */
const maxSegmentRowCounts = { core: 1 << 17, query: 1 << 18 };
/** A query for a part of a row group reads its dictionaries again, and skips the earlier rows. */
const maxQueriesPerRowGroup = 16;
const minQueryBytes = 2e6;
/** The stored row with its addresses. */
const storedBytesPerRow = 150;
/** The memory for pages that the process may use in addition to the budget. */
const unbudgetedPageBytes = 130e6;

/** `rowGroups` has the row count of each row group of each file. */
function planSegments(rowGroups: readonly number[][], maxRowCount: number): ParquetSegment[] {
  const segments: ParquetSegment[] = [];
  for (const [file, rowCounts] of rowGroups.entries()) {
    const fileRowCount = sum(rowCounts);
    const last = segments.at(-1);
    if (last?.beginRow === 0 && last.rowCount + fileRowCount <= minSegmentRowCount) {
      Object.assign(last, { endFile: file + 1, rowCount: last.rowCount + fileRowCount });
      continue;
    }
    let segment = { beginFile: file, endFile: file + 1, beginRow: 0, rowCount: 0 };
    segments.push(segment);
    for (const rowCount of rowCounts) {
      const partCount = Math.ceil(rowCount / maxRowCount);
      for (const part of range(0, partCount)) {
        if (segment.rowCount >= minSegmentRowCount) {
          segment = { ...segment, beginRow: segment.beginRow + segment.rowCount, rowCount: 0 };
          segments.push(segment);
        }
        segment.rowCount += Math.floor((rowCount + part) / partCount);
      }
    }
  }
  return segments;
}

const getMaxRowCount = (segments: readonly ParquetSegment[]) =>
  segments.reduce((count, { rowCount }) => Math.max(count, rowCount), 1);

type FormatRelation = (files: readonly InputFile[]) => string;

async function openQuerySegments(
  { workspace, files, selectList, cleanup }: SegmentRequest,
  { rowCounts, maxRowBytes }: ParquetLayout,
  formatRelation: FormatRelation,
): Promise<OpenSegments | undefined> {
  if (
    sum(files.map(({ bytes }) => bytes)) < minQueryBytes ||
    rowCounts.flat().some((count) => count > maxQueriesPerRowGroup * maxSegmentRowCounts.query)
  )
    return undefined;
  const segments = planSegments(rowCounts, maxSegmentRowCounts.query);
  const queries = segments.map(
    ({ beginFile, endFile, beginRow, rowCount }, index): SegmentQuery => {
      const conditions = [`file_row_number >= ${beginRow}`];
      // A file's last segment is unbounded, so that wrong metadata cannot drop rows.
      if (index + 1 < segments.length && getElement(segments, index + 1).beginFile === beginFile)
        conditions.push(`file_row_number < ${beginRow + rowCount}`);
      const relation = formatRelation(files.slice(beginFile, endFile));
      const sql = `SELECT ${selectList} FROM ${relation} WHERE ${conditions.join(' AND ')}`;
      return { sql, beginFile, endFile };
    },
  );
  return {
    handle: await workspace.database.openSegments(queries, cleanup),
    bytesPerThread: getMaxRowCount(segments) * (storedBytesPerRow + maxRowBytes),
  };
}

/** Throws if one thread's pages, of `bufferBytes`, exceed the half of the budget that holds no rows. */
function checkPagesFit(
  { memoryBytes }: Workspace,
  files: readonly InputFile[],
  bufferBytes: number,
): void {
  if (bufferBytes <= memoryBytes / 2 + unbudgetedPageBytes) return;
  const names = formatList(files.map(({ name }) => name));
  const requiredBytes = 2 * (bufferBytes - unbudgetedPageBytes);
  throw new TsgnError(
    'OUT_OF_MEMORY',
    msg`The Parquet pages of ${names} take ${formatBytes(bufferBytes)} at a time. Raise ${citeOption('memory')} above ${formatBytes(requiredBytes)}, or write smaller row groups.`,
    { option: 'memory' },
  );
}

export async function openParquetSegments(
  request: SegmentRequest,
  formatRelation: FormatRelation,
): Promise<OpenSegments | undefined> {
  const { workspace, files, cleanup } = request;
  const layout = await readParquetLayout(workspace.database, files, request.columns);
  if (!layout?.decodable) return layout && openQuerySegments(request, layout, formatRelation);
  const { columns, rowGroups } = layout.decodable;
  const segments = planSegments(layout.rowCounts, maxSegmentRowCounts.core);
  const paths = files.map(({ path }) => path);
  const { handle, bufferBytes } = await runTask('read', omitProgress(workspace.options), (task) =>
    addon.createParquetSegments(task, paths, columns, rowGroups, segments),
  );
  cleanup.defer(() => addon.release(handle));
  checkPagesFit(workspace, files, bufferBytes);
  return { handle, bytesPerThread: getMaxRowCount(segments) * storedBytesPerRow + bufferBytes };
}
