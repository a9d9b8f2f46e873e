import { getElement, range } from '../util/collections.ts';
import { mapConcurrently } from '../util/concurrency.ts';

/** Returns the median duration of `runCount` runs, after a warm-up run. */
export async function measureMedianMs(
  action: () => Promise<unknown>,
  runCount: number,
): Promise<number> {
  const durationsMs = await mapConcurrently(range(0, runCount + 1), 1, async () => {
    const start = performance.now();
    await action();
    return performance.now() - start;
  });
  const sorted = durationsMs.slice(1).toSorted((a, b) => a - b);
  return getElement(sorted, Math.floor(runCount / 2));
}

/** Formats two significant digits, or three from 100 on. */
export const formatRounded = (value: number) =>
  Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString('en-US', {
    maximumFractionDigits: 3,
  });

export function formatDuration(seconds: number): string {
  return seconds < 1 ? `${formatRounded(seconds * 1000)} ms` : `${formatRounded(seconds)} s`;
}
