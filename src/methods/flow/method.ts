// Boosted trees on the account features, trained on several views of each history.

import {
  accountFeatureNames,
  describeFlows,
  flowFeatureNames,
} from '../../describe/flow-features.ts';
import { BoostedTrees, fitBoostedTrees } from '../../estimators/boosting.ts';
import { concatenate, splitRows } from '../../estimators/rows.ts';
import { getTreeArrays } from '../../estimators/trees.ts';
import type { FeatureSet, TreeArrays } from '../../runtime/addon/index.ts';
import { createEventLoopYielder } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatValue } from '../../util/format.ts';
import { checkChoice } from '../../util/validation.ts';
import type {
  Calibratable,
  ItemWeighter,
  VectorItemDescriber,
  VectorProvider,
} from '../core/capabilities.ts';
import { defineMethod } from '../core/definition.ts';
import { keepAllItems, type Method, randomSplitDefaults } from '../core/method.ts';
import type { OptionSpec, OptionValues } from '../core/option-spec.ts';
import { treesOption } from '../core/shared-options.ts';
import { createFlowClassifier } from './classifier.ts';
import { getTopicName, topicNames } from './reasons.ts';
import { describeViews, type Views } from './views.ts';

export interface FlowOptions {
  /** The number of trees. Default: 400 for `flow`, else 100. */
  trees?: number;
  /** Topics of flow features to exclude, as in `['tsgn']`, for an ablation. */
  omit?: readonly string[];
}

const omitOption: OptionSpec<string[]> = {
  type: 'list',
  help: 'the topics of features to exclude',
  check: (name, value) => [value].flat().map((topic) => checkChoice(name, topic, topicNames)),
};

const options = { omit: omitOption, trees: { ...treesOption, default: 400 } };

/** Chosen by cross-validation. Larger trees were no more accurate, and slower to explain. */
const boostingOptions = {
  leaves: 32,
  depth: 6,
  bins: 64,
  learningRate: 0.07,
  featureShare: 0.15,
  rowShare: 0.15,
  ridge: 10,
  minLeafWeight: 5,
};

const width = accountFeatureNames.length;

function zeroColumns(rows: Float64Array, columns: readonly number[]): Float64Array {
  if (columns.length === 0) return rows;
  const values = rows.slice();
  for (let offset = 0; offset < values.length; offset += width) {
    for (const column of columns) values[offset + column] = 0;
  }
  return values;
}

/** Maps a model's feature indices to the columns `names` by name, so that columns may move. */
function remapFeatures(
  trees: TreeArrays,
  storedNames: readonly string[],
  names: readonly string[],
): TreeArrays {
  const columns = storedNames.map((name) => names.indexOf(name));
  const unknownName = storedNames[columns.indexOf(-1)];
  if (unknownName !== undefined) {
    throw new TsgnError(
      'INVALID_MODEL',
      `The model needs the unknown feature ${formatValue(unknownName)}; upgrade tsgn.`,
      { received: unknownName },
    );
  }
  return { ...trees, feature: trees.feature.map((feature) => columns[feature] ?? names.length) };
}

/** The settings of a model file. `features` is its comma-separated list of feature names. */
interface StoredSettings {
  features?: unknown;
  featureSet?: unknown;
}

function getStoredFeatures({ features, featureSet = 'flow' }: StoredSettings): {
  features: string;
  featureSet: FeatureSet;
} {
  if (typeof features !== 'string')
    return { features: accountFeatureNames.join(), featureSet: 'account' };
  return { features, featureSet: checkChoice('featureSet', featureSet, ['flow', 'account']) };
}

function createFlowMethod(
  { trees, omit = [] }: OptionValues<typeof options>,
  stored: StoredSettings,
): Method<Views> &
  Calibratable &
  ItemWeighter<Views> &
  VectorProvider<Views> &
  VectorItemDescriber<Views> {
  const omittedColumns = range(0, width).filter((column) =>
    omit.includes(getTopicName(getElement(accountFeatureNames, column))),
  );
  const { features, featureSet } = getStoredFeatures(stored);
  const vectorWidth = flowFeatureNames.length;
  return {
    settings: { method: 'flow', trees, features, featureSet },
    evaluationDefaults: randomSplitDefaults,
    isCalibratable: true,
    // The features of up to 15 views, and the copy of them that a fit reads.
    trainingBytesPerGraph: 2 * 15 * width * Float64Array.BYTES_PER_ELEMENT,
    // The account features start with the flow features.
    vectors: {
      width: vectorWidth,
      compute: async (items) => ({
        values: concatenate(items.map(({ values }) => values.subarray(0, vectorWidth))),
        width: vectorWidth,
      }),
    },

    describe: async (graphs, callOptions) => keepAllItems(await describeViews(graphs, callOptions)),

    async describeForVectors(graphs, callOptions) {
      const matrix = { values: await describeFlows(graphs, callOptions), width: vectorWidth };
      const weights = Float64Array.of(1, 1);
      return keepAllItems(splitRows(matrix).map((values) => ({ values, weights })));
    },

    weightItem: (item, factor) => ({
      ...item,
      weights: item.weights.map((weight) => weight * factor),
    }),

    async fit(items, labels, seed, callOptions) {
      const [parts, weights, rowLabels]: [Float64Array[], number[], number[]] = [[], [], []];
      const yieldIfDue = createEventLoopYielder(callOptions);
      for (const [index, item] of items.entries()) {
        parts.push(zeroColumns(item.values, omittedColumns));
        const label = getElement(labels, index);
        for (let offset = label; offset < item.weights.length; offset += 2) {
          weights.push(getElement(item.weights, offset));
          rowLabels.push(label);
        }
        await yieldIfDue();
      }
      const fitted = await fitBoostedTrees({ parts, width }, rowLabels, {
        ...callOptions,
        ...boostingOptions,
        trees,
        seed,
        weights: new Float64Array(weights),
      });
      return createFlowClassifier(fitted, 'account');
    },

    restore(arrays) {
      const names = featureSet === 'flow' ? flowFeatureNames : accountFeatureNames;
      const treeArrays = remapFeatures(getTreeArrays(arrays), features.split(','), names);
      return createFlowClassifier(new BoostedTrees(treeArrays, names.length), featureSet);
    },
  };
}

export const flow = defineMethod({ name: 'flow', options, create: createFlowMethod });
