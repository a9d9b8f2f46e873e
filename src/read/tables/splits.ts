// Train and test splits from other programs.

import type { CallOptions } from '../../runtime/task.ts';
import { formatValue } from '../../util/format.ts';
import { columnKeys, withKeyedTable } from './keyed-table.ts';

/** The addresses or graph names of each partition of a split. */
export interface AddressSplit {
  train: readonly string[];
  test: readonly string[];
}

/** Returns the splits in ascending order of their numbers. A table with no split column is split 0. */
export function readSplits(path: string, options: CallOptions): Promise<Map<number, AddressSplit>> {
  const schema = { keys: [columnKeys.part], description: 'split, address and part' };
  return withKeyedTable(path, schema, options, async (table) => {
    const splits = new Map<number, { train: string[]; test: string[] }>();
    for (const row of await table.readRows(table.requiredFields)) {
      const part = /^\s*(train|test)(?:ing)?\s*$/i.exec(row.cells)?.[1]?.toLowerCase();
      if (!part)
        throw await row.createError(`the part ${formatValue(row.cells)} is neither train nor test`);
      const split = splits.getOrInsertComputed(row.split ?? 0, () => ({ train: [], test: [] }));
      (part === 'train' ? split.train : split.test).push(row.name);
    }
    return new Map([...splits].toSorted(([a], [b]) => a - b));
  });
}
