// The `fast` rule before any method: an account at or below its threshold gets the score 0.

import { logit } from '../../estimators/log-odds.ts';
import { omitProgress } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';
import { citeOption, msg } from '../../util/message.ts';
import { createArgumentError, createOptionError } from '../../util/validation.ts';
import {
  type Explainer,
  isAddressVectorLearner,
  isCalibratable,
  isDifferentiable,
  isLinkRanker,
  type LinkRanker,
} from '../core/capabilities.ts';
import { explainGraphs } from '../core/explain.ts';
import type { Classifier, Explanation, Method } from '../core/method.ts';
import { defineBooleanOption, resolveOptions } from '../core/option-spec.ts';
import { createRatioRule, type FastOptions, ratioOptions } from './detectors.ts';
import { formatComparison, type Rule, readStoredThreshold } from './rule.ts';

export interface PrefilterOptions extends FastOptions {
  /** Runs the model only if the central ratio is above `ratioThreshold`. Requires two hops. */
  prefilter?: boolean;
}

export const prefilterOptions = {
  prefilter: defineBooleanOption('run the model only if the ratio is above its threshold'),
  ...ratioOptions,
};

interface FilteredItem {
  ratio: number;
  item: unknown;
}

const maxMissRate = 0.01;
const getInnerItems = (items: readonly FilteredItem[]) => items.map(({ item }) => item);

/** Returns the highest threshold that at least 99% of `phishingRatios` exceed. */
export function findHighRecallThreshold(phishingRatios: readonly number[]): number {
  const ratios = Float64Array.from(phishingRatios).toSorted();
  return getElement(ratios, Math.floor(maxMissRate * ratios.length)) * (1 - 1e-9);
}

const findRowsAbove = (ratios: ArrayLike<number>, threshold: number) =>
  range(0, ratios.length).filter((row) => getElement(ratios, row) > threshold);

const wrapLinkRanker = (inner: LinkRanker): LinkRanker<FilteredItem> => ({
  sliceCount: inner.sliceCount,
  rankLinks: (items, ...rest) => inner.rankLinks(getInnerItems(items), ...rest),
});

function wrapClassifier(
  method: Method,
  inner: Classifier,
  rule: Rule,
  threshold: number,
): Omit<Classifier<FilteredItem>, 'arrays'> & Explainer {
  return {
    ...(isLinkRanker(inner) && wrapLinkRanker(inner)),

    async predict(items, callOptions) {
      const ratios = items.map(({ ratio }) => ratio);
      const passedRows = findRowsAbove(ratios, threshold);
      const passedItems = passedRows.map((row) => getElement(items, row).item);
      const innerScores = await inner.predict(passedItems, callOptions);
      const scores = new Float64Array(items.length);
      for (const [index, row] of passedRows.entries()) scores[row] = getElement(innerScores, index);
      return scores;
    },

    async explain(graphs, callOptions) {
      const ratios = await rule.measure(graphs, omitProgress(callOptions));
      // `getReasons` may read `passedGraphs` later, so the garbage collector frees it.
      const passedGraphs = graphs.select(findRowsAbove(ratios, threshold));
      const explanations = await explainGraphs(method, inner, passedGraphs, callOptions);
      const explainFiltered = (ratio: number, index: number): Explanation => ({
        score: 0,
        transactionCount: getElement(graphs.transactionCounts, index),
        getReasons: () => [
          {
            topic: 'prefilter',
            text: `the model was not run: ${formatComparison(rule.measureName, ratio, threshold)}`,
            logOdds: logit(0),
          },
        ],
      });
      let nextRow = 0;
      return Array.from(ratios, (ratio, index) =>
        ratio > threshold ? getElement(explanations, nextRow++) : explainFiltered(ratio, index),
      );
    },

    [Symbol.dispose]: () => inner[Symbol.dispose](),
  };
}

function wrapMethod(method: Method, options: FastOptions): Method<FilteredItem> {
  const values = resolveOptions(ratioOptions, options);
  const rule = createRatioRule(values);
  const arrayName = `prefilter/${values.ratio}`;
  const createClassifier = (inner: Classifier, threshold: number): Classifier<FilteredItem> => ({
    arrays: { ...inner.arrays, [arrayName]: Float64Array.of(threshold) },
    ...wrapClassifier(method, inner, rule, threshold),
  });
  return {
    settings: { ...method.settings, prefilter: 'on', ratio: values.ratio },
    evaluationDefaults: method.evaluationDefaults,
    trainingBytesPerGraph: method.trainingBytesPerGraph,
    ...(isCalibratable(method) && { isCalibratable: true }),
    ...(isDifferentiable(method) && { linkGradient: method.linkGradient }),

    async describe(graphs, callOptions) {
      const ratios = await rule.measure(graphs, omitProgress(callOptions));
      const described = await method.describe(graphs, callOptions);
      const items = described.keptIndices.map((index, row) => ({
        ratio: getElement(ratios, index),
        item: described.items[row],
      }));
      return { ...described, items };
    },

    fit: async (items, labels, seed, callOptions) =>
      createClassifier(
        await method.fit(getInnerItems(items), labels, seed, callOptions),
        rule.threshold ??
          findHighRecallThreshold(
            items.filter((_, row) => labels[row] === 1).map(({ ratio }) => ratio),
          ),
      ),

    restore(arrays) {
      if (rule.threshold === undefined && !arrays[arrayName]) {
        throw createArgumentError(
          msg`The model was not trained with a prefilter by ${values.ratio}, so ${citeOption('ratioThreshold')} must be set.`,
          { option: 'ratioThreshold' },
        );
      }
      const threshold = rule.threshold ?? readStoredThreshold(arrays, arrayName);
      return createClassifier(method.restore(arrays), threshold);
    },
  };
}

/** Returns the prefilter options that are set, which override a model's stored settings. */
export const getPrefilterOverrides = ({ prefilter, ratio, ratioThreshold }: PrefilterOptions) => ({
  ...(prefilter !== undefined && { prefilter }),
  ...(ratio !== undefined && { ratio }),
  ratioThreshold,
});

/** Wraps `method` in the prefilter if `options.prefilter` is set, and otherwise returns `method`. */
export function applyPrefilter(method: Method, options: PrefilterOptions): Method {
  const { prefilter, ratioThreshold } = options;
  const name = method.settings.method;
  if (name === 'fast') return method;
  if (prefilter && isAddressVectorLearner(method))
    throw createOptionError('prefilter', `unset for the transductive method ${name}`, prefilter);
  if (prefilter) return wrapMethod(method, options);
  if (ratioThreshold === undefined) return method;
  throw createArgumentError(
    msg`${citeOption('ratioThreshold')} needs ${citeOption('prefilter', true)}, or the method fast.`,
    { option: 'ratioThreshold', received: ratioThreshold },
  );
}
