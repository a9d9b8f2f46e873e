// Reads the cells of a regular CSV file with the core's splitter, so that DuckDB need not be opened.

import { addon } from '../../runtime/addon/index.ts';
import { omitProgress, runTask } from '../../runtime/task.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import type { Field, Shape } from './shape.ts';

/** Returns the cells of `fields` in each row, or undefined if only DuckDB can read `file`. */
export async function readRegularCsvRows(
  workspace: Workspace,
  shape: Shape,
  file: InputFile,
  fields: readonly Field[],
): Promise<string[][] | undefined> {
  if (shape.format !== 'csv' || shape.initialTolerance) return undefined;
  await using cleanup = new AsyncDisposableStack();
  const columns = fields.map((field) => ({ field, conversion: 'text' as const }));
  const request = { workspace, files: [file], columns, selectList: '', cleanup };
  const segments = await shape.openSegments?.(request);
  if (!segments) return undefined;
  const rows: string[][] = [];
  for (let index = 0; ; index++) {
    const segment = await runTask('read', omitProgress(workspace.options), (task) =>
      addon.readSegmentCells(task, segments.handle, index),
    );
    if (segment.isIrregular) return undefined;
    for (let begin = 0; begin < segment.cells.length; begin += fields.length)
      rows.push(segment.cells.slice(begin, begin + fields.length));
    if (segment.isLast) return rows;
  }
}
