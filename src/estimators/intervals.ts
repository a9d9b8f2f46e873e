// Two-sided 95% confidence intervals.

import { getElement } from '../util/collections.ts';

/** A point estimate with its 95% confidence interval. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
}

const tailProbability = 0.025;
/** The standard normal quantile at 1 - `tailProbability`. */
const z = 1.959963984540054;

/** Returns the proportion with its score interval (Wilson, 1927). `total` must be positive. */
export function estimateProportion(count: number, total: number): Estimate {
  const denominator = total + z * z;
  const center = (count + (z * z) / 2) / denominator;
  const radius = (z * Math.sqrt((count * (total - count)) / total + (z * z) / 4)) / denominator;
  return {
    value: count / total,
    low: count === 0 ? 0 : center - radius,
    high: count === total ? 1 : center + radius,
  };
}

/**
 * Estimates the difference of two proportions of the same `total` items, by Tango's (1998) score
 * interval. `gainCount` items count only in the first proportion, and `lossCount` only in the second.
 */
export function estimatePairedDifference(
  gainCount: number,
  lossCount: number,
  total: number,
): Estimate {
  const value = (gainCount - lossCount) / total;
  const isAccepted = (difference: number) => {
    // `lossRate` is the maximum-likelihood estimate of lossCount / total under `difference`.
    const b = (2 * total - gainCount + lossCount) * difference - gainCount - lossCount;
    const discriminant = b * b + 8 * total * lossCount * difference * (1 - difference);
    const lossRate = (Math.sqrt(Math.max(0, discriminant)) - b) / (4 * total);
    const variance = total * (2 * lossRate + difference * (1 - difference));
    return (gainCount - lossCount - total * difference) ** 2 <= z * z * variance;
  };
  const bisect = (limit: number) => {
    let [accepted, rejected] = [value, limit];
    for (let step = 0; step < 50; step++) {
      const middle = (accepted + rejected) / 2;
      if (isAccepted(middle)) accepted = middle;
      else rejected = middle;
    }
    return accepted;
  };
  return { value, low: bisect(-1), high: bisect(1) };
}

/** Returns `value` with the percentile interval of its bootstrap `replicates`. */
export function estimateFromReplicates(value: number, replicates: readonly number[]): Estimate {
  const sorted = Float64Array.from(replicates).toSorted();
  const tailCount = Math.floor(tailProbability * sorted.length);
  return {
    value,
    low: getElement(sorted, tailCount),
    high: getElement(sorted, sorted.length - 1 - tailCount),
  };
}
