// Warnings about how the input files were read.

import type { NativeScanStatistics } from '../../runtime/addon/index.ts';
import { getElement } from '../../util/collections.ts';
import { formatList, formatValue } from '../../util/format.ts';
import { citeOption, msg } from '../../util/message.ts';
import { TsgnWarning } from '../../util/warnings.ts';
import type { InputFile, SkippedFile } from '../files/input-files.ts';
import type { Table } from './scan/tables.ts';

/** The row counts at which explorers truncate an export. */
const rowCaps = new Set([1000, 5000, 10_000]);

/** Lists the names of the first 3 `files`, and counts the others. */
export const formatFileNames = (files: readonly { name: string }[]) =>
  formatList(
    files.map(({ name }) => name),
    3,
  );

/** Returns the scanned `files` that end exactly at a row cap, or that hold a next-page key. */
export function findPartialFiles(
  table: Table,
  files: readonly InputFile[],
  { fileRowCounts: rowsOfFile }: NativeScanStatistics,
): InputFile[] {
  const { isCapped } = table.columns.layout;
  return files.filter(
    (file, index) =>
      table.pagedFiles.has(file) || (isCapped && rowCaps.has(getElement(rowsOfFile, index))),
  );
}

/** Returns warnings about transfers that may be missing or overcounted. */
export function createCoverageWarnings(
  tables: readonly Table[],
  partialFiles: readonly InputFile[],
): TsgnWarning[] {
  const isPaged = (file: InputFile) => tables.some(({ pagedFiles }) => pagedFiles.has(file));
  const describeTruncation = (files: readonly InputFile[], cause: string) =>
    files.length > 0
      ? [`The history may be truncated in ${formatFileNames(files)}: ${cause}.`]
      : [];
  const messages = [
    ...describeTruncation(
      partialFiles.filter((file) => !isPaged(file)),
      "it stops exactly at its source's cap of 1,000, 5,000 or 10,000 rows",
    ),
    ...describeTruncation(partialFiles.filter(isPaged), 'it holds the key of a next page'),
    ...tables.flatMap(({ files, columns: { layout }, nestedLists }) => [
      ...(layout.warning ? [`${formatFileNames(files)}: ${layout.warning}.`] : []),
      ...[...nestedLists].map(
        (list) =>
          `${formatFileNames(files)}: the transfers in each record's list ${formatValue(list)} are not read.`,
      ),
    ]),
  ];
  return messages.map((message) => new TsgnWarning('INCOMPLETE_INPUT', message));
}

/** Returns one warning for each reason among `files`. */
export function createSkippedFileWarnings(files: readonly SkippedFile[]): TsgnWarning[] {
  return [...Map.groupBy(files, ({ reason }) => reason)].map(
    ([reason, group]) =>
      new TsgnWarning('FILES_SKIPPED', `Skipped ${formatFileNames(group)}: ${reason}.`),
  );
}

/** Returns a warning if wei was inferred from the amounts. Ether is the default, and needs none. */
export function createUnitWarnings(tables: readonly Table[]): TsgnWarning[] {
  const files = tables.flatMap(({ inference: { unitChoice }, files: tableFiles }) =>
    unitChoice.fixedUnit === undefined && unitChoice.unit === 'wei' ? tableFiles : [],
  );
  if (files.length === 0) return [];
  const message = msg`Read the amounts of ${formatFileNames(files)} as wei, since they are too large for ether. ${citeOption('unit')} overrides that.`;
  return [new TsgnWarning('UNIT_INFERRED', message, { option: 'unit' })];
}
