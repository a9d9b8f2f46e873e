import { getFileStem, type InputFile, type SkippedFile } from '../../files/input-files.ts';
import type { Workspace } from '../../files/workspace.ts';
import { Prober } from '../../formats/probe.ts';
import type { Field } from '../../formats/shape.ts';
import { type ColumnNames, findMissingRoles, resolveColumns } from '../schema/columns.ts';

/**
 * Returns `files` without the sheets that hold no transactions, provided that another sheet of the
 * same workbook does. The dropped sheets are appended to `skippedFiles`.
 */
export async function dropUnrelatedSheets(
  workspace: Workspace,
  files: readonly InputFile[],
  names: ColumnNames,
  skippedFiles: SkippedFile[],
): Promise<InputFile[]> {
  const listMissing = (fields: readonly Field[]) =>
    findMissingRoles(resolveColumns(fields, names), true);
  const prober = new Prober(workspace, (fields) => listMissing(fields).length === 0);
  const reasons = new Map<InputFile, string>();
  const usedWorkbooks = new Set<string | undefined>();
  await prober.probeEach(
    files.filter(({ workbook }) => workbook !== undefined),
    (sheet, { shapes, closestFields }) => {
      if (shapes.length > 0) usedWorkbooks.add(sheet.workbook);
      else
        reasons.set(sheet, `a sheet with no column for ${listMissing(closestFields).join(', ')}`);
    },
  );
  return files.filter((file) => {
    const reason = usedWorkbooks.has(file.workbook) ? reasons.get(file) : undefined;
    if (reason !== undefined) skippedFiles.push({ name: file.name, reason });
    return reason === undefined;
  });
}

/**
 * Returns `files` without the label tables that were found in a directory or by a glob, provided that
 * another file remains. The dropped files are appended to `skippedFiles`.
 */
export async function dropLabelFiles(
  workspace: Workspace,
  files: readonly InputFile[],
  names: ColumnNames,
  skippedFiles: SkippedFile[],
): Promise<InputFile[]> {
  const candidates = files.filter((file) => !file.isExplicit && /label/i.test(getFileStem(file)));
  if (candidates.length === 0 || candidates.length === files.length) return [...files];
  const prober = new Prober(
    workspace,
    (fields) => findMissingRoles(resolveColumns(fields, names), true).length === 0,
  );
  const labelFiles = new Set<InputFile>();
  await prober.probeEach(candidates, (file, { shapes, closestFields }) => {
    const keys = new Set(closestFields.map(({ key }) => key));
    if (shapes.length > 0 || !keys.has('address') || !keys.has('label')) return;
    labelFiles.add(file);
    skippedFiles.push({ name: file.name, reason: 'a table of labels' });
  });
  return files.filter((file) => !labelFiles.has(file));
}
