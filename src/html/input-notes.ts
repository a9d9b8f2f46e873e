import type { GraphSet } from '../extract/graph-set.ts';
import { getEdgeToken, hasAllAssets } from '../investigate/poisoning.ts';
import { formatSkipped } from '../read/ledger/scan/skipped-rows.ts';
import { formatCount, formatIsoTime } from '../util/format.ts';

/**
 * Returns sentences on the transfers that are not among the rows of the only graph of `graphs`.
 * `hasAllAssetSearch` is true if poisoning was searched in the inputs instead of in that graph.
 */
export function createInputNotes(graphs: GraphSet, hasAllAssetSearch: boolean): string[] {
  const { reading, hubCap, knowsFailures } = graphs.provenance;
  const { since = -Infinity, until = Infinity, hasActivity = true } = reading ?? {};
  const bounds = [
    since > -Infinity && `from ${formatIsoTime(since)}`,
    until < Infinity && `until ${formatIsoTime(until)}`,
  ].filter(Boolean);
  const skipped = reading ? formatSkipped(reading.discarded) : '';
  const { hasInternal, hasTokens } = graphs.getCoverage(0);
  const missingKinds = [!hasInternal && 'internal', !hasTokens && 'token'].filter(Boolean);
  return [
    bounds.length > 0 && `Only the time window ${bounds.join(' ')} was read.`,
    skipped !== '' && `Skipped rows, of any account in the inputs: ${skipped}.`,
    hasActivity &&
      getEdgeToken(graphs) === '' &&
      missingKinds.length > 0 &&
      `No ${missingKinds.join(' or ')} transfers were read.`,
    !hasAllAssetSearch &&
      !hasAllAssets(graphs) &&
      'Other assets were not searched for address poisoning.',
    !knowsFailures && 'The inputs have no status, so failed transactions may appear as successful.',
    hubCap !== undefined &&
      `At most the latest ${formatCount(hubCap)} transactions of each counterparty are included.`,
  ].filter((note) => note !== false);
}
