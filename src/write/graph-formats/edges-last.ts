// PyTorch Geometric sizes a TUDataset's edge slices by the last graph that has an edge, and fails on
// any graph after it. The last graph that is written must therefore have an edge, if any graph does.

import type { IndexedBatch } from '../../jobs/run-job.ts';

/** Returns `indices` with the last graph that has an edge moved to the end. */
export function moveGraphWithEdgesLast(
  indices: readonly number[],
  edgeCounts: Float64Array,
): number[] {
  const position = indices.findLastIndex((index) => (edgeCounts[index] ?? 0) > 0);
  return position < 0
    ? [...indices]
    : [...indices.toSpliced(position, 1), ...indices.slice(position, position + 1)];
}

/** Yields `batches` with the last batch that has an edge moved to the end. */
export async function* moveBatchWithEdgesLast(
  batches: AsyncIterable<IndexedBatch>,
  hasEdges: (batch: IndexedBatch) => Promise<boolean>,
): AsyncGenerator<IndexedBatch> {
  let deferred: IndexedBatch | undefined;
  for await (const batch of batches) {
    if (await hasEdges(batch)) {
      if (deferred) yield deferred;
      deferred = batch;
    } else {
      yield batch;
    }
  }
  if (deferred) yield deferred;
}
