import { joinRows } from '../estimators/rows.ts';
import {
  type AddressVectorLearner,
  isAddressVectorLearner,
  isCalibratable,
  isTwoStageFitter,
  isVectorProvider,
  type SplitScorer,
} from '../methods/core/capabilities.ts';
import type { Method } from '../methods/core/method.ts';
import type { Matrix } from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress } from '../runtime/task.ts';

export interface TrainingItems<Item> {
  /** The number of the split. */
  id: number;
  train: readonly Item[];
  labels: Uint8Array;
}

/** What `evaluate` needs of a built-in method, a custom method, or external vectors or scores. */
export interface EvaluatedMethod<Item = unknown>
  extends Pick<Method<Item>, 'settings' | 'evaluationDefaults' | 'describe'> {
  /** True if one `fitSplit` serves all the repeats on its split. */
  sharesFit: boolean;
  /** The scorer returns NaN for a test item that gets no score. */
  fitSplit(
    split: TrainingItems<Item> & { test: readonly Item[] },
    seed: number,
    callOptions: CallOptions,
  ): Promise<SplitScorer>;
  /** Returns the vectors of `items`, fitted to `split` only, or undefined if the method has none. */
  computeVectors(
    items: readonly Item[],
    split: TrainingItems<Item>,
    seed: number,
    callOptions: CallOptions,
  ): Promise<Matrix | undefined>;
}

/** Ranks a test item without a score last, so that it counts as a predicted negative. */
export const toRankedScore = (score: number) => (Number.isNaN(score) ? 0 : score);

export function toEvaluatedMethod(method: Method): EvaluatedMethod & Partial<AddressVectorLearner> {
  return {
    ...method,
    sharesFit: isTwoStageFitter(method),
    async computeVectors(items, { train, labels }, seed, callOptions) {
      // A walk method's items are its vectors.
      if (isAddressVectorLearner(method))
        return joinRows(items.filter((item) => item instanceof Float64Array));
      const provider = isVectorProvider(method)
        ? method
        : await method.fit(train, labels, seed, callOptions);
      return isVectorProvider(provider) ? provider.vectors.compute(items, callOptions) : undefined;
    },
    async fitSplit({ train, labels, test }, seed, callOptions) {
      if (isTwoStageFitter(method))
        return method.fitFirstStage(train, labels, test, seed, callOptions);
      const classifier = await method.fit(train, labels, seed, callOptions);
      return async () => {
        const scores = await classifier.predict(test, omitProgress(callOptions));
        // A calibratable method predicts exactly 0 only for an account that it does not score.
        return isCalibratable(method) ? scores.map((score) => (score === 0 ? NaN : score)) : scores;
      };
    },
  };
}
