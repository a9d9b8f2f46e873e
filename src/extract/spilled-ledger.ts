// For ledgers larger than memory. The core divides the targets into ranges, and writes for each a
// superset of the rows that its graphs need. The ranges are then loaded and extracted one at a time.

import { getSpillPath } from '../read/ledger/scan/row-store.ts';
import type { ReadSession } from '../read/ledger/session.ts';
import { addon } from '../runtime/addon/index.ts';
import { omitProgress, runTask } from '../runtime/task.ts';
import { type Batch, createTransactionLimitReject, type Extraction } from './batches.ts';
import type { NeighborhoodExtractor } from './neighborhoods.ts';
import { isInShard, type Selection } from './selection.ts';

function isSelected({ allAccounts, shard }: Selection, address: string, degree: number): boolean {
  const { minTransactions = 0, maxTransactions = Infinity } = allAccounts ?? {};
  return degree >= minTransactions && degree <= maxTransactions && isInShard(address, shard);
}

/** Yields the batches of the ledger that `session` has spilled. */
export async function* generateSpilledBatches(
  session: ReadSession,
  { selection, limits, options, activity }: Extraction,
  extractor: NeighborhoodExtractor,
): AsyncGenerator<Batch> {
  const { targets, extent } = selection;
  const { handle, rangeStarts } = await runTask('extract', options, (task) =>
    addon.partitionSpill(
      task,
      getSpillPath(session),
      Math.ceil(session.ledgerBytes),
      targets,
      extent,
    ),
  );
  try {
    for (const [range, start] of rangeStarts.entries()) {
      const { ledger, oversized } = await runTask('extract', omitProgress(options), (task) =>
        addon.loadSpilledRange(
          task,
          handle,
          range,
          limits.transactionsInGraph,
          2 * limits.maxLedgerBytes,
          activity === 'required',
        ),
      );
      const sealedLedger = await runTask('extract', omitProgress(options), (task) =>
        addon.sealLedger(task, ledger),
      );
      const end = rangeStarts[range + 1];
      const rangeTargets = targets?.slice(Number(start), Number(end ?? Infinity)) ?? {
        firstAddress: String(start),
        endAddress: end?.toString(),
      };
      const rejects =
        oversized && isSelected(selection, oversized.address, oversized.degree)
          ? [
              createTransactionLimitReject(oversized.address, oversized.transactionCount, {
                transactionsInGraph: oversized.maxTransactionCount,
              }),
            ]
          : [];
      const reportProgress = (fraction: number) =>
        options.onProgress?.({ stage: 'job', done: range + fraction, total: rangeStarts.length });
      yield* extractor.generateBatches(
        sealedLedger,
        oversized ? [] : rangeTargets,
        reportProgress,
        rejects,
      );
    }
  } finally {
    addon.release(handle);
  }
}
