// A graph of one token has no other asset, but an attempt at address poisoning is often in a forged
// token. This search reads the inputs a second time, with every asset.

import type { OpenGraphs } from '../extract/from-files.ts';
import type { CallOptions } from '../runtime/task.ts';
import { TsgnError } from '../util/errors.ts';
import { findGraphAttempts, type PoisoningAttempt } from './poisoning.ts';

/** @internal Has an entry, possibly empty, for each target that was searched. */
export type AttemptsByTarget = ReadonlyMap<string, PoisoningAttempt[]>;

/** @internal Omits a target whose rows in other assets are invalid or exceed the memory budget. */
export async function findAllAssetAttempts(
  source: OpenGraphs,
  options: CallOptions,
): Promise<AttemptsByTarget> {
  const attemptsByTarget = new Map<string, PoisoningAttempt[]>();
  try {
    for await (const batch of source.generateMergedBatches?.() ?? []) {
      using graphs = await batch.load();
      const attemptsByIndex = await findGraphAttempts(graphs, options);
      for (const [index, { target }] of graphs.graphs.entries())
        if (target !== undefined) attemptsByTarget.set(target, attemptsByIndex.get(index) ?? []);
    }
  } catch (error) {
    const isInputError =
      error instanceof TsgnError && ['INVALID_INPUT', 'LIMIT_EXCEEDED'].includes(error.code);
    if (!isInputError) throw error;
  }
  return attemptsByTarget;
}
