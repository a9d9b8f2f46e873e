// Adds to verdicts what does not come from the model, and never changes a score.

import type { GraphSet } from '../extract/graph-set.ts';
import type { AttemptsByTarget } from '../investigate/all-asset-attempts.ts';
import { formatListing, type Listing } from '../investigate/blocklist.ts';
import { screenGraphs } from '../investigate/exposure.ts';
import { findGraphAttempts, summarizeAttempts } from '../investigate/poisoning.ts';
import type { CallOptions } from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import type { ReasonScope, VerdictPolicy } from './verdict-policy.ts';
import type { Verdict, VerdictFactory } from './verdicts.ts';

export interface AnnotationContext {
  factory: VerdictFactory;
  /** The results of a search in every asset, which replace those of a search in the graphs. */
  attemptsByTarget?: AttemptsByTarget;
}

function applyListing(verdict: Verdict, listing: Listing | undefined): void {
  if (!listing) return;
  verdict.status = 'flagged';
  verdict.reasons.unshift(formatListing(listing));
  verdict.listing = listing;
}

async function applyBlocklist(
  verdicts: readonly Verdict[],
  graphs: GraphSet,
  { blocklist, evidenceMode }: VerdictPolicy,
  options: CallOptions,
): Promise<void> {
  if (!blocklist) return;
  const screenings = await screenGraphs(graphs, blocklist, evidenceMode, options);
  for (const [index, verdict] of verdicts.entries()) {
    const isReject = index >= graphs.size;
    const screening = screenings.get(index);
    applyListing(verdict, isReject ? blocklist.find(verdict.address) : screening?.listing);
    verdict.exposure = isReject ? null : (screening?.exposure ?? []);
  }
}

/** Adds the attempts against the targets of `graphs`. `verdicts` has an element for each graph. */
async function addPoisoning(
  verdicts: readonly Verdict[],
  graphs: GraphSet,
  attemptsByTarget: AttemptsByTarget | undefined,
  options: CallOptions,
): Promise<void> {
  const attemptsByIndex = await findGraphAttempts(graphs, options);
  for (const [index, verdict] of verdicts.entries()) {
    const attempts = attemptsByTarget?.get(verdict.address) ?? attemptsByIndex.get(index);
    if (!attempts?.length) continue;
    verdict.reasons.push(summarizeAttempts(attempts));
    verdict.poisoning = attempts;
  }
}

/** Reverts what `annotateVerdicts` adds only within its `scope`. */
export function removePoisoning(verdict: Verdict): void {
  if (!verdict.poisoning) return;
  verdict.reasons.pop();
  delete verdict.poisoning;
}

/** `verdicts` has an element for each graph of `graphs`, and then one for each reject. */
export async function annotateVerdicts(
  { factory, attemptsByTarget }: AnnotationContext,
  verdicts: readonly Verdict[],
  graphs: GraphSet,
  scope: ReasonScope,
  options: CallOptions,
): Promise<void> {
  await applyBlocklist(verdicts, graphs, factory.policy, options);
  if (scope === 'all') {
    await addPoisoning(verdicts, graphs, attemptsByTarget, options);
    return;
  }
  const indices = range(0, graphs.size).filter((index) =>
    factory.isInScope(getElement(verdicts, index), scope),
  );
  if (indices.length === 0) return;
  using selected = graphs.select(indices);
  const selectedVerdicts = indices.map((index) => getElement(verdicts, index));
  await addPoisoning(selectedVerdicts, selected, attemptsByTarget, options);
}
