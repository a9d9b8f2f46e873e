// An explorer exports an account's transactions, internal transfers and token transfers as separate
// files. The latter two are the companions of the first, and have the same address in their names.

import type { InputFile } from '../read/files/input-files.ts';
import { listsOnlyTokens } from '../read/ledger/coverage.ts';
import type { Table } from '../read/ledger/scan/tables.ts';
import { findAddressInName } from './targets.ts';

const getNameAddress = ({ name }: InputFile) => findAddressInName(name);

/** Returns the files that are in `selected`, or that have the address of one of those in their name. */
export function addSameAddressFiles(selected: readonly InputFile[], files: readonly InputFile[]) {
  const [selectedFiles, addresses] = [new Set(selected), new Set(selected.map(getNameAddress))];
  addresses.delete(undefined);
  return files.filter((file) => selectedFiles.has(file) || addresses.has(getNameAddress(file)));
}

/** Maps each companion to its file of transactions, if its address has exactly one such file. */
export function findPrimaryFiles(
  files: readonly InputFile[],
  tables: readonly Table[],
): Map<InputFile, InputFile> {
  const transactionFiles = new Set(
    tables
      .filter(({ columns }) => columns.layout.kind !== 'internal' && !listsOnlyTokens(columns))
      .flatMap((table) => table.files),
  );
  const primaryFiles = new Map<InputFile, InputFile>();
  for (const [address, group] of Map.groupBy(files, getNameAddress)) {
    const [primary, ...others] = group.filter((file) => transactionFiles.has(file));
    if (address === undefined || !primary || others.length > 0) continue;
    for (const file of group) if (file !== primary) primaryFiles.set(file, primary);
  }
  return primaryFiles;
}
