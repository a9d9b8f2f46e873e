// Infers the target account of a file.

import { basename } from 'node:path';
import type { ActivityMode } from '../read/ledger/options.ts';
import { addon, type NativeGraphs } from '../runtime/addon/index.ts';

export function findAddressInName(path: string): string | undefined {
  return /0x[0-9a-f]{40}(?![0-9a-f])/i.exec(basename(path))?.[0].toLowerCase();
}

/**
 * Returns `nameAddress` if the graph is empty or contains it, or else the address common to all rows.
 * If the activity is required, the supplemental rows decide where the edges have no single answer.
 */
export function findTarget(
  graphs: NativeGraphs,
  index: number,
  nameAddress: string | undefined,
  activity: ActivityMode,
): string | undefined {
  const isEmpty = graphs.transactionCounts[index] === 0;
  if (
    nameAddress !== undefined &&
    (isEmpty || addon.countAddressTransactions(graphs.handle, index, nameAddress) > 0)
  )
    return nameAddress;
  const target = addon.findSharedAddress(graphs.handle, index);
  if (target !== undefined || activity !== 'required') return target;
  const graph = addon.selectGraphs(graphs.handle, Uint32Array.of(index));
  const supplement = addon.selectSupplements(graph.handle);
  try {
    const candidate = addon.findSharedAddress(supplement.handle, 0);
    const isInEveryEdge =
      candidate !== undefined &&
      addon.countAddressTransactions(graph.handle, 0, candidate) === graph.transactionCounts[0];
    return isInEveryEdge ? candidate : undefined;
  } finally {
    addon.release(graph.handle);
    addon.release(supplement.handle);
  }
}
