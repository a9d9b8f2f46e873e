import { computeMean, getElement, range } from '../util/collections.ts';

/** Metrics of the phishing class, each from 0 to 1. */
export interface Metrics<Value = number> {
  f1: Value;
  precision: Value;
  recall: Value;
  /** The fraction of correct predictions over both classes. */
  accuracy: Value;
  rocAuc: Value;
  /** Average precision: the area under the precision-recall steps. */
  prAuc: Value;
  /** The recall at the lowest threshold whose false positive rate is at most `falseAlarmRate`. */
  recallAtFalseAlarmRate: Value;
  /** The precision at `recallAtFalseAlarmRate` if `prevalence` of all accounts are phishing. */
  precisionAtPrevalence: Value;
}

export interface OperatingPoint {
  /** Default: 0.01. */
  falseAlarmRate: number;
  /** Default: 0.01. */
  prevalence: number;
}

/** A mean and a population standard deviation. */
export interface Spread {
  mean: number;
  std: number;
}

/** Scores with their labels. `order` lists the rows by descending score. */
export interface Ranking {
  scores: ArrayLike<number>;
  labels: ArrayLike<number>;
  order: readonly number[];
}

export function rankScores(scores: ArrayLike<number>, labels: ArrayLike<number>): Ranking {
  const order = range(0, scores.length).toSorted(
    (a, b) => getElement(scores, b) - getElement(scores, a),
  );
  return { scores, labels, order };
}

/**
 * Computes all metrics. F1, precision, recall and accuracy count a score above 0.5 as positive.
 * `labels` must contain both classes.
 */
export const computeMetrics = (
  scores: ArrayLike<number>,
  labels: ArrayLike<number>,
  operatingPoint: OperatingPoint,
) => computeRankedMetrics(rankScores(scores, labels), operatingPoint);

/** Computes the metrics in linear time, with each row repeated `multiplicities[row]` times. */
export function computeRankedMetrics(
  { scores, labels, order }: Ranking,
  { falseAlarmRate, prevalence }: OperatingPoint,
  multiplicities?: Uint32Array,
): Metrics {
  let [positiveCount, negativeCount] = [0, 0];
  for (let row = 0; row < order.length; row++) {
    if (labels[row] === 1) positiveCount += multiplicities?.[row] ?? 1;
    else negativeCount += multiplicities?.[row] ?? 1;
  }
  // The confusion counts as the threshold descends, and at the previous distinct score.
  let [truePositives, falsePositives, previousTruePositives, previousFalsePositives] = [0, 0, 0, 0];
  let [flaggedPositiveCount, flaggedCount, rocAuc, prAuc, recallAtRate] = [0, 0, 0, 0, 0];
  for (let rank = 0; rank < order.length; rank++) {
    const row = order[rank] ?? 0;
    const score = scores[row] ?? 0;
    if (labels[row] === 1) truePositives += multiplicities?.[row] ?? 1;
    else falsePositives += multiplicities?.[row] ?? 1;
    // Equal scores are one point of each curve.
    const isTied = rank + 1 < order.length && scores[order[rank + 1] ?? 0] === score;
    if (isTied || truePositives + falsePositives === 0) continue;
    rocAuc +=
      ((falsePositives - previousFalsePositives) * (truePositives + previousTruePositives)) /
      (2 * positiveCount * negativeCount);
    prAuc +=
      ((truePositives - previousTruePositives) / positiveCount) *
      (truePositives / (truePositives + falsePositives));
    previousTruePositives = truePositives;
    previousFalsePositives = falsePositives;
    if (score > 0.5) {
      flaggedPositiveCount = truePositives;
      flaggedCount = truePositives + falsePositives;
    }
    if (falsePositives / negativeCount <= falseAlarmRate)
      recallAtRate = truePositives / positiveCount;
  }
  const truePositiveFraction = recallAtRate * prevalence;
  return {
    f1: (2 * flaggedPositiveCount) / (flaggedCount + positiveCount),
    precision: flaggedCount === 0 ? 0 : flaggedPositiveCount / flaggedCount,
    recall: flaggedPositiveCount / positiveCount,
    accuracy:
      (flaggedPositiveCount + negativeCount - (flaggedCount - flaggedPositiveCount)) /
      (positiveCount + negativeCount),
    rocAuc: Math.min(1, rocAuc),
    prAuc: Math.min(1, prAuc),
    recallAtFalseAlarmRate: recallAtRate,
    precisionAtPrevalence:
      truePositiveFraction / (truePositiveFraction + falseAlarmRate * (1 - prevalence)),
  };
}

/** Computes F1, precision, recall and accuracy at threshold 0.5. The operating point uses 0.01. */
export const computeThresholdMetrics = (scores: ArrayLike<number>, labels: ArrayLike<number>) =>
  computeMetrics(scores, labels, { falseAlarmRate: 0.01, prevalence: 0.01 });

/** Returns the mean and standard deviation of each metric over `runs`. */
export function summarizeMetrics(runs: readonly Metrics[]): Metrics<Spread> {
  const summarizeMetric = (name: keyof Metrics): Spread => {
    const mean = computeMean(runs.map((run) => run[name]));
    return { mean, std: Math.sqrt(computeMean(runs.map((run) => (run[name] - mean) ** 2))) };
  };
  return {
    f1: summarizeMetric('f1'),
    precision: summarizeMetric('precision'),
    recall: summarizeMetric('recall'),
    accuracy: summarizeMetric('accuracy'),
    rocAuc: summarizeMetric('rocAuc'),
    prAuc: summarizeMetric('prAuc'),
    recallAtFalseAlarmRate: summarizeMetric('recallAtFalseAlarmRate'),
    precisionAtPrevalence: summarizeMetric('precisionAtPrevalence'),
  };
}
