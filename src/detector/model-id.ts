import { computeDigest } from '../runtime/digest.ts';
import { compareText } from '../util/collections.ts';
import type { Model } from './model-file.ts';

const idLength = 12;

const getSortedEntries = <Value>(record: Record<string, Value>) =>
  Object.entries(record)
    .filter(([, value]) => value !== undefined)
    .toSorted(([a], [b]) => compareText(a, b));

/**
 * Returns the first hexadecimal digits of a SHA-256 of `model`. Verdicts store it, so it must not
 * change when the model is saved and loaded, nor between releases.
 */
export function computeModelId(model: Model): string {
  const { settings, asset, form, hubCap = 0, threshold, minTransactions, arrays } = model;
  const storedHubCap = Math.min(hubCap, Number.MAX_SAFE_INTEGER);
  return computeDigest([
    [getSortedEntries(settings), asset, form, storedHubCap, threshold, minTransactions],
    ...getSortedEntries(arrays).flatMap(([name, array]) => [[name, array.length], array]),
  ]).slice(0, idLength);
}
