import { logistic, logit } from '../../estimators/log-odds.ts';
import { createModelMismatchError, type ModelArrays } from '../../estimators/model-arrays.ts';
import { getElement, range, sum } from '../../util/collections.ts';
import { citeOption, msg } from '../../util/message.ts';
import {
  checkOpenUnitInterval,
  createArgumentError,
  createOptionError,
} from '../../util/validation.ts';
import type { CalibrationGroup } from './history-status.ts';

export const defaultFalseAlarmRate = 0.01;
/** With well-separated classes, the default rate alone would flag accounts that have low scores. */
export const minDefaultThreshold = 0.5;

/** Returns the slope and intercept of Platt scaling, by Newton's method with balanced classes. */
function fitPlattScaling(scores: readonly number[], labels: readonly number[]): [number, number] {
  const classCounts = [labels.length - sum(labels), sum(labels)];
  const points = scores.map((score, row) => {
    const label = getElement(labels, row);
    const count = getElement(classCounts, label);
    // Label smoothing keeps the slope finite if the classes are separable.
    const smoothing = 1 / (count + 2);
    return { x: logit(score), y: label === 1 ? 1 - smoothing : smoothing, weight: 1 / count };
  });
  let [slope, intercept] = [0, 0];
  for (let iteration = 0; iteration < 30; iteration++) {
    // The gradient is (gx, g), and the Hessian is [[hxx, hx], [hx, h]].
    let [gx, g, hxx, hx, h] = [0, 0, 1e-9, 0, 1e-9];
    for (const { x, y, weight } of points) {
      const probability = logistic(slope * x + intercept);
      const error = weight * (y - probability);
      const curvature = weight * probability * (1 - probability);
      gx += error * x;
      g += error;
      hxx += curvature * x * x;
      hx += curvature * x;
      h += curvature;
    }
    slope += (h * gx - hx * g) / (hxx * h - hx * hx);
    intercept += (hxx * g - hx * gx) / (hxx * h - hx * hx);
  }
  // An uninformative model keeps its ranking, with every calibrated score near 0.5.
  return slope > 1e-3 && Number.isFinite(intercept) ? [slope, intercept] : [1e-3, 0];
}

/**
 * Returns `scores` in descending order. With `weights`, returns as many equally weighted quantiles of
 * the weighted distribution instead.
 */
function sortDescending(scores: readonly number[], weights?: readonly number[]): Float64Array {
  if (!weights) return Float64Array.from(scores).toSorted().toReversed();
  const order = range(0, scores.length).toSorted(
    (a, b) => getElement(scores, b) - getElement(scores, a),
  );
  const meanWeight = sum(weights) / scores.length;
  let [position, cumulativeWeight] = [-1, 0];
  return Float64Array.from(scores, (_, rank) => {
    while (cumulativeWeight < (rank + 0.5) * meanWeight)
      cumulativeWeight += getElement(weights, getElement(order, ++position));
    return getElement(scores, getElement(order, position));
  });
}

function checkStoredScores(arrays: ModelArrays, name: string): Float64Array {
  const scores = arrays[name];
  if (scores instanceof Float64Array && scores.length > 0 && Number.isFinite(sum(scores)))
    return scores;
  throw createModelMismatchError(name, 'a non-empty Float64Array of finite scores', scores);
}

/** The arrays of `NegativeScores` that older model files and other methods lack. */
const optionalScoreNames = ['ordinaryPeaks', 'etherOnlyScores', 'fragmentScores'] as const;

/** Raw scores of the held-out negative accounts under other conditions, by their stored names. */
export interface ConditionalScores<Scores> {
  /** Each account's maximum score in a monitor. */
  ordinaryPeaks?: Scores;
  /** The scores of histories without the optional inputs. */
  etherOnlyScores?: Scores;
  /** The scores of random suffixes of histories. */
  fragmentScores?: Scores;
}

/** Each array is in descending order. */
interface NegativeScores extends ConditionalScores<Float64Array> {
  /** The scores of entire histories. */
  ordinaryScores: Float64Array;
}

/** Maps raw scores to probabilities, and false-alarm rates to thresholds, from held-out scores. */
export class Calibration {
  readonly slope: number;
  readonly #intercept: number;
  readonly #negatives: NegativeScores;

  private constructor(slope: number, intercept: number, negatives: NegativeScores) {
    this.slope = slope;
    this.#intercept = intercept;
    this.#negatives = negatives;
  }

  /** `conditional` and `weights` have one element for each negative label, in the same order. */
  static fit(
    scores: readonly number[],
    labels: readonly number[],
    conditional: ConditionalScores<readonly number[]> = {},
    weights?: readonly number[],
  ): Calibration {
    // A score of 0 marks an account with too few transactions, which the detector does not score.
    const isScored = (_: unknown, row: number) => scores[row] !== 0;
    const negativeScores = scores.filter((_, row) => labels[row] === 0);
    const negatives: NegativeScores = { ordinaryScores: sortDescending(negativeScores, weights) };
    for (const name of optionalScoreNames) {
      if (conditional[name]?.length) negatives[name] = sortDescending(conditional[name], weights);
    }
    const scaling = fitPlattScaling(scores.filter(isScored), labels.filter(isScored));
    return new Calibration(...scaling, negatives);
  }

  /** Returns undefined for an uncalibrated model. */
  static restore(arrays: ModelArrays): Calibration | undefined {
    const { calibration } = arrays;
    if (!calibration && !arrays.ordinaryScores) return undefined;
    const [slope = NaN, intercept = NaN] = calibration ?? [];
    if (!Number.isFinite(slope + intercept))
      throw createModelMismatchError('calibration', 'an array of 2 finite numbers', calibration);
    const negatives: NegativeScores = {
      ordinaryScores: checkStoredScores(arrays, 'ordinaryScores'),
    };
    for (const name of optionalScoreNames) {
      if (arrays[name]) negatives[name] = checkStoredScores(arrays, name);
    }
    return new Calibration(slope, intercept, negatives);
  }

  get arrays(): ModelArrays {
    return { calibration: Float64Array.of(this.slope, this.#intercept), ...this.#negatives };
  }

  /** The minimum rate that the number of held-out negative accounts can resolve. */
  get minFalseAlarmRate(): number {
    return 1 / (this.#negatives.ordinaryScores.length + 1);
  }

  /** Returns the probability of phishing for a raw `score`, under equal class priors. */
  apply(score: number): number {
    return logistic(this.slope * logit(score) + this.#intercept);
  }

  /** Returns the raw log-odds that `apply` maps to `probability`. */
  toRawLogOdds(probability: number): number {
    return (logit(probability) - this.#intercept) / this.slope;
  }

  /** Returns the calibrated score that a fraction `falseAlarmRate` of negative accounts exceeds. */
  getThreshold(falseAlarmRate: number): number {
    return this.#getUpperQuantile(falseAlarmRate, this.#negatives.ordinaryScores);
  }

  /**
   * Returns the threshold of each group for `falseAlarmRate` or, without it, for the rate that the
   * model's `storedThreshold` gives on entire histories.
   */
  getGroupThresholds(
    storedThreshold: number,
    falseAlarmRate?: number,
  ): Record<CalibrationGroup, number> {
    const { ordinaryScores, etherOnlyScores, fragmentScores } = this.#negatives;
    const threshold =
      falseAlarmRate === undefined
        ? storedThreshold
        : this.getThreshold(checkOpenUnitInterval('falseAlarmRate', falseAlarmRate));
    const getGroupThreshold = (scores: Float64Array | undefined) => {
      if (!scores) return threshold;
      if (falseAlarmRate !== undefined) return this.#getUpperQuantile(falseAlarmRate, scores);
      const rank = ordinaryScores.findIndex((score) => this.apply(score) <= threshold);
      const quantile = this.apply(scores.at(rank) ?? 0);
      return Math.max(quantile, Math.min(threshold, minDefaultThreshold));
    };
    return {
      default: threshold,
      etherOnly: getGroupThreshold(etherOnlyScores),
      // A partial history may be almost entire, so it never has a lower threshold.
      partial: Math.max(threshold, getGroupThreshold(fragmentScores)),
    };
  }

  /** Returns the score that a fraction `falseAlarmRate` of monitored negatives ever exceeds. */
  getMonitorThreshold(falseAlarmRate?: number): number {
    const { ordinaryPeaks: peaks } = this.#negatives;
    if (!peaks) {
      throw createArgumentError(
        msg`This model was not calibrated for a monitor. Train it again, or give a ${citeOption('threshold')}.`,
        { option: 'threshold' },
      );
    }
    if (falseAlarmRate !== undefined)
      return this.#getUpperQuantile(checkOpenUnitInterval('falseAlarmRate', falseAlarmRate), peaks);
    const rate = Math.max(defaultFalseAlarmRate, this.minFalseAlarmRate);
    return Math.max(minDefaultThreshold, this.#getUpperQuantile(rate, peaks));
  }

  /** A new negative account exceeds the k-th highest of n scores with probability k / (n + 1). */
  #getUpperQuantile(falseAlarmRate: number, scores: Float64Array): number {
    const count = scores.length;
    const rank = Math.floor(falseAlarmRate * (count + 1) + 1e-9);
    if (rank >= 1) return this.apply(getElement(scores, Math.min(rank, count) - 1));
    const expected = `at least 1/${count + 1} for a model validated on ${count} ordinary accounts`;
    throw createOptionError('falseAlarmRate', expected, falseAlarmRate);
  }
}
