// The text columns of a transfer, which is a node of `multiple` or an edge of `transfers`.

import type { GraphSet } from '../extract/graph-set.ts';
import { addon, type NativeTextColumns } from '../runtime/addon/index.ts';
import { computeDigestAsync } from '../runtime/digest.ts';
import { type CallOptions, callNative } from '../runtime/task.ts';
import { formatValue } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import { type BuiltVariant, hasTransferRows } from './variants.ts';

/** One cell for each transfer. A cell that is empty or absent in the input is null. */
export type TextCells = (string | null)[];

/** The names that a transfer's row has in any format, besides those of the kept columns. */
const reservedNames = {
  multiple: ['graph', 'node', 'from', 'to', 'amount', 'timestamp', 'hash'],
  transfers: ['graph', 'source', 'target', 'weight', 'amount', 'timestamp', 'asset', 'hash'],
};

/**
 * Returns the names of the text columns of `variant`, in the order of the core's `TextColumns`.
 * Throws if a kept column has a reserved name, ignoring case as DuckDB and Spark do.
 */
export function listTextColumns(
  variant: BuiltVariant,
  keptColumns: readonly string[] = [],
): string[] {
  if (!hasTransferRows(variant)) return [];
  const reserved = reservedNames[variant];
  const clash = keptColumns.find((name) => reserved.includes(name.toLowerCase()));
  if (clash !== undefined) {
    throw createArgumentError(
      msg`${citeOption('keep')} names the column ${formatValue(clash)}, but the variant ${variant} has its own columns ${reserved.join(', ')}. Omit it, or rename it in the input.`,
      { option: 'keep', expected: `a name other than ${reserved.join(', ')}`, received: clash },
    );
  }
  return [...(variant === 'transfers' ? ['asset'] : []), 'hash', ...keptColumns];
}

/** Returns the asset's symbol or contract address, or null if the amounts are in an unknown unit. */
export const getAssetName = ({ provenance }: GraphSet) =>
  provenance.isUnitUnknown ? null : provenance.asset;

export function toNativeTextColumns(variant: BuiltVariant, graphs: GraphSet): NativeTextColumns {
  return {
    names: listTextColumns(variant, graphs.keptColumns),
    ...(variant === 'transfers' && { asset: getAssetName(graphs) ?? '' }),
  };
}

/** Returns the hashes and the kept cells of the transactions of graph `index` at `rows`. */
export function getTransferTexts(graphs: GraphSet, index: number, rows: Uint32Array) {
  const { keptColumns } = graphs;
  const [hash = [], ...keptCells] = callNative(() =>
    addon.getGraphTexts(graphs.handle, index, rows, { names: ['hash', ...keptColumns] }),
  );
  const entries = keptColumns.map((name, column): [string, TextCells] => [
    name,
    keptCells[column] ?? [],
  ]);
  return { hash, kept: Object.fromEntries(entries) };
}

/** Returns a digest of the asset, the hashes and the kept columns of all of `graphs`. */
export function digestTransferTexts(graphs: GraphSet, options: CallOptions): Promise<string> {
  // Lazy, so that only one graph is copied at a time.
  function* generateTexts() {
    yield getAssetName(graphs);
    for (const [index, rowCount] of graphs.transactionCounts.entries())
      yield getTransferTexts(
        graphs,
        index,
        Uint32Array.from({ length: rowCount }, (_, row) => row),
      );
  }
  return computeDigestAsync(generateTexts(), options);
}
