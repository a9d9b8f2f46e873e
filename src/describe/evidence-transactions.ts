// The transactions that a verdict cites.

import type { GraphSet } from '../extract/graph-set.ts';
import { addon } from '../runtime/addon/index.ts';
import { callNative } from '../runtime/task.ts';
import { checkChoice } from '../util/validation.ts';

export interface EvidenceTransaction {
  from: string;
  to: string;
  amount: number;
  timestamp: number;
  /** Null if the input has no hash. */
  hash: string | null;
  /** The token's contract address, if it is not the graph's asset. */
  token?: string;
  /** With `evidence: 'all'`, the index in `GraphSet.transactions`. Absent for a row that is no edge. */
  row?: number;
}

/** `true` cites up to five examples, and `'all'` every transaction. */
export type EvidenceMode = boolean | 'all';

/** `'rowIds'` cites every transaction without creating its object. Only the library sets it. */
export type CitationMode = EvidenceMode | 'rowIds';

export interface EvidenceOptions {
  /** Cites transactions: `true` up to five examples of each finding, and `'all'` all of them. */
  evidence?: EvidenceMode;
}

/** @internal */
export const maxExampleCount = 5;

/** @internal */
export const checkEvidenceMode = (evidence: unknown): EvidenceMode =>
  checkChoice('evidence', evidence ?? false, [true, false, 'all']);

/** @internal `rowIds` are those of the core's results for graph `index`. */
export function citeRows(
  graphs: GraphSet,
  index: number,
  rowIds: Uint32Array,
  mode: CitationMode,
): { transactions: EvidenceTransaction[] } | { rowIds: Uint32Array } {
  if (mode === 'rowIds') return { rowIds };
  const rows = callNative(() => addon.getGraphRows(graphs.handle, index, rowIds));
  const transactions = rows.map(({ from, to, amount, timestamp, hash, token, row }) => {
    const transaction: EvidenceTransaction = { from, to, amount, timestamp, hash };
    if (row === null && token !== null) transaction.token = token;
    if (row !== null && mode === 'all') transaction.row = row;
    return transaction;
  });
  return { transactions };
}
