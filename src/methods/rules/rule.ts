import { logit } from '../../estimators/log-odds.ts';
import { createModelMismatchError, type ModelArrays } from '../../estimators/model-arrays.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { getElement, range, sum } from '../../util/collections.ts';
import type { Explainer } from '../core/capabilities.ts';
import { createExplanations } from '../core/explain.ts';
import { type Classifier, keepAllItems, type Method, randomSplitDefaults } from '../core/method.ts';

/** A detector that flags a graph if one measure, from 0 to 1, is above a threshold. */
export interface Rule {
  settings: Method['settings'];
  /** The noun phrase for the measure in a verdict's reason. */
  measureName: string;
  measure(graphs: GraphSet, callOptions: CallOptions): Promise<Float64Array>;
  /** If undefined, training selects the threshold. */
  threshold: number | undefined;
}

const roundToThreeDigits = (value: number) => Number(value.toPrecision(3));

export const formatComparison = (name: string, value: number, threshold: number) =>
  `${name} is ${roundToThreeDigits(value)}, ${value > threshold ? 'above' : 'not above'} ${roundToThreeDigits(threshold)}`;

export function readStoredThreshold(arrays: ModelArrays, name: string): number {
  const threshold = arrays[name]?.[0];
  if (threshold !== undefined && threshold >= 0 && threshold <= 1) return threshold;
  throw createModelMismatchError(name, 'one number from 0 to 1', threshold ?? arrays[name]);
}

/** Returns the threshold with the highest F1, as the midpoint of two adjacent distinct values. */
export function findBestThreshold(values: readonly number[], labels: Uint8Array): number {
  const order = range(0, values.length).toSorted(
    (a, b) => getElement(values, b) - getElement(values, a),
  );
  const positiveCount = sum(labels);
  let best = { f1: 0, threshold: 1 };
  let truePositiveCount = 0;
  for (const [rank, row] of order.entries()) {
    truePositiveCount += getElement(labels, row);
    const [value, nextValue] = [getElement(values, row), values[order[rank + 1] ?? -1] ?? 0];
    const f1 = (2 * truePositiveCount) / (rank + 1 + positiveCount);
    if (nextValue < value && f1 > best.f1) best = { f1, threshold: (value + nextValue) / 2 };
  }
  return best.threshold;
}

/** Maps `value` monotonically to a score that is above 0.5 exactly if `value > threshold`. */
export function scaleToScore(value: number, threshold: number): number {
  if (value <= threshold) return value === 0 ? 0 : value / threshold / 2;
  return 0.5 + Math.max(Number.EPSILON, (value - threshold) / (1 - threshold) / 2);
}

export function createRuleMethod(rule: Rule): Method<number> {
  const describe = async (graphs: GraphSet, callOptions: CallOptions) =>
    keepAllItems([...(await rule.measure(graphs, callOptions))]);

  function createClassifier(threshold: number): Classifier<number> & Explainer {
    const toScores = (values: readonly number[]) =>
      Float64Array.from(values, (value) => scaleToScore(value, threshold));
    return {
      arrays: { threshold: Float64Array.of(threshold) },
      predict: async (values) => toScores(values),
      async explain(graphs, callOptions) {
        const described = await describe(graphs, callOptions);
        const scores = toScores(described.items);
        return createExplanations(graphs, described, scores, (index) => () => [
          {
            topic: rule.settings.method,
            text: formatComparison(rule.measureName, getElement(described.items, index), threshold),
            logOdds: logit(getElement(scores, index)),
          },
        ]);
      },
      [Symbol.dispose]() {},
    };
  }

  return {
    settings: rule.settings,
    evaluationDefaults: randomSplitDefaults,
    describe,
    fit: async (values, labels) =>
      createClassifier(rule.threshold ?? findBestThreshold(values, labels)),
    restore: (arrays) =>
      createClassifier(rule.threshold ?? readStoredThreshold(arrays, 'threshold')),
  };
}
