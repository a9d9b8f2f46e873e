// The TSGN paper's features of `tn` and of a variant, reduced by PCA to the width of one feature set.

import {
  describeGraphs,
  type FeatureOptions,
  resolveFeatureSettings,
} from '../../describe/compute-features.ts';
import { featureNames } from '../../describe/feature-table.ts';
import { addWeightedEigenvalues } from '../../describe/weighted-eigenvalue.ts';
import { concatenate, splitRows } from '../../estimators/rows.ts';
import type { GapOptions, Variant } from '../../map/variants.ts';
import type { VectorProvider } from '../core/capabilities.ts';
import { defineMethod } from '../core/definition.ts';
import { type Classifier, type Method, randomSplitDefaults } from '../core/method.ts';
import { defineBooleanOption, type OptionValues } from '../core/option-spec.ts';
import { PcaForest } from '../core/pca-forest.ts';
import {
  defineDelegatedOption,
  gapOptions,
  treesOption,
  variantOption,
} from '../core/shared-options.ts';

export interface HandcraftedOptions
  extends GapOptions,
    Pick<FeatureOptions, 'maxSearchSteps' | 'sampleNodes'> {
  /** The variant whose features follow those of `tn`, the baseline. Default: `temporal`. */
  variant?: Variant;
  /** The number of trees. Default: 400 for `flow`, else 100. */
  trees?: number;
  /** Adds an eleventh feature, which depends on amounts: the largest weighted eigenvalue. */
  weightedEigenvalue?: boolean;
}

const options = {
  variant: variantOption,
  trees: treesOption,
  ...gapOptions,
  maxSearchSteps: {
    ...defineDelegatedOption(
      'the work limit for exact closeness and betweenness',
      (maxSearchSteps) => resolveFeatureSettings({ maxSearchSteps }),
    ),
    defaultDescription: resolveFeatureSettings({}).maxSearchSteps.toExponential(),
  },
  sampleNodes: defineDelegatedOption(
    'above that limit, estimate closeness and betweenness from this many nodes',
    (sampleNodes) => resolveFeatureSettings({ sampleNodes }),
  ),
  weightedEigenvalue: defineBooleanOption('add a feature that depends on amounts'),
};

function createHandcraftedMethod(
  values: OptionValues<typeof options>,
): Method<Float64Array> & VectorProvider<Float64Array> {
  const { variant, trees, weightedEigenvalue = false } = values;
  const featureCount = featureNames.length + Number(weightedEigenvalue);
  const features = resolveFeatureSettings({ ...values, variant: ['tn', variant] });
  const { mappings } = features;
  const width = mappings.length * featureCount;
  const toMatrix = (items: readonly Float64Array[]) => ({ values: concatenate(items), width });
  const createClassifier = (forest: PcaForest): Classifier<Float64Array> => ({
    arrays: { ...forest.arrays },
    predict: (items, callOptions) => forest.predict(toMatrix(items), callOptions),
    [Symbol.dispose]: () => forest[Symbol.dispose](),
  });
  return {
    settings: { method: 'handcrafted', ...values },
    // The TSGN paper averages 300 random splits.
    evaluationDefaults: { ...randomSplitDefaults, repeats: 300 },
    vectors: { width, compute: async (items) => toMatrix(items) },

    async describe(graphs, callOptions) {
      const { table, keptIndices, rejects } = await describeGraphs(graphs, features, callOptions);
      const items = splitRows({
        values: table.values,
        width: mappings.length * featureNames.length,
      });
      if (!weightedEigenvalue) return { items, keptIndices, rejects };
      const rows = await addWeightedEigenvalues(
        graphs,
        mappings,
        { items, keptIndices, rejects },
        callOptions,
      );
      return { items: rows.items, keptIndices: rows.keptIndices, rejects: rows.rejects };
    },

    async fit(items, labels, seed, callOptions) {
      const settings = { trees, components: featureCount, seed };
      return createClassifier(await PcaForest.fit(toMatrix(items), labels, settings, callOptions));
    },

    restore: (arrays) => createClassifier(PcaForest.restore(arrays, width)),
  };
}

export const handcrafted = defineMethod({
  name: 'handcrafted',
  options,
  create: createHandcraftedMethod,
});
