import type { ActivityMode, ReadOptions } from '../read/ledger/options.ts';
import { isUnprefixedAddress } from '../read/tables/address-lists.ts';
import { getElement } from '../util/collections.ts';
import { formatList, pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../util/warnings.ts';
import type { CoverageFinder } from './coverage.ts';
import type { GraphSet, Provenance, Reject } from './graph-set.ts';
import { createReject } from './rejects.ts';
import type { Selection } from './selection.ts';

/** Graphs that are extracted lazily, so that a resumed job can skip them. */
export interface Batch {
  load(): Promise<GraphSet>;
}

/** Loads the one batch that `noLimits` produces, and drains `batches` so that it emits its warnings. */
export async function loadSingleBatch(batches: AsyncIterable<Batch>): Promise<GraphSet> {
  const sets: GraphSet[] = [];
  for await (const batch of batches) sets.push(await batch.load());
  return getElement(sets, 0);
}

export interface BatchLimits {
  maxGraphCount: number;
  maxTransactionCount: number;
  /** The maximum transaction count of one graph. A larger graph is rejected. */
  transactionsInGraph: number;
  /** The memory limit for the ledger of one graph or one batch. */
  maxLedgerBytes: number;
}

export const noLimits: BatchLimits = {
  maxGraphCount: Infinity,
  maxTransactionCount: Infinity,
  transactionsInGraph: Infinity,
  maxLedgerBytes: Infinity,
};

/** The context that all extraction strategies share. */
export interface Extraction {
  selection: Selection;
  limits: BatchLimits;
  options: ReadOptions;
  activity: ActivityMode;
  /** Valid only after the rows have been read. Returns undefined if `activity` is `none`. */
  createCoverageFinder(): CoverageFinder | undefined;
  /** Valid only after the rows have been read. */
  getProvenance(form: Provenance['form']): Provenance;
}

/** Creates the reject for a graph of `size` transactions, which exceeds the memory budget. */
export function createTransactionLimitReject(
  graph: string,
  size: number,
  limits: Pick<BatchLimits, 'transactionsInGraph'>,
): Reject {
  return createReject(
    { graph, measure: 'transactions', size },
    msg`the memory budget allows ${pluralize(limits.transactionsInGraph, 'transaction')} in one graph; raise ${citeOption('memory')}`,
  );
}

/** Emits ACCOUNTS_MISSING unless `names` is empty. `noun` is the singular for one of the names. */
export function emitMissingWarning(
  options: WarningOptions,
  noun: string,
  names: readonly string[],
): void {
  if (names.length === 0) return;
  const verb = names.length === 1 ? 'is' : 'are';
  const hint = names.some(isUnprefixedAddress)
    ? ' An address without 0x matches only inputs that also omit it.'
    : '';
  emitWarning(
    options,
    new TsgnWarning(
      'ACCOUNTS_MISSING',
      `${pluralize(names.length, noun)} ${verb} missing from the inputs: ${formatList(names, 3)}.${hint}`,
    ),
  );
}
