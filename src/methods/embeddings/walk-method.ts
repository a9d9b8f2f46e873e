// DeepWalk, node2vec, trans2vec and T-EDGE: skip-gram on walks, and a forest on the targets' vectors.

import { joinRows, splitRows } from '../../estimators/rows.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { mergeGraphs } from '../../extract/network.ts';
import { addon } from '../../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../../runtime/task.ts';
import { createArgumentError, createOptionError } from '../../util/validation.ts';
import type { AddressVectorLearner, TwoStageFitter } from '../core/capabilities.ts';
import { defineMethod } from '../core/definition.ts';
import {
  type DescribedGraphs,
  keepAllItems,
  type Method,
  randomSplitDefaults,
} from '../core/method.ts';
import type { OptionValues } from '../core/option-spec.ts';
import { createForestScorer } from '../core/pca-forest.ts';
import { componentsOption, treesOption } from '../core/shared-options.ts';
import { defineSkipGramOptions, getMaxVectorBytes, windowOption } from './skip-gram.ts';
import {
  resolveWalkSettings,
  type WalkMethodName,
  type WalkOptions,
  walkMethodNames,
  walkOptionsByMethod,
} from './walks.ts';

const trainingDefaults = {
  deepwalk: { dimensions: 64, window: 5, epochs: 5, negatives: 0 },
  node2vec: { dimensions: 128, window: 10, epochs: 1, negatives: 5 },
  trans2vec: { dimensions: 64, window: 10, epochs: 5, negatives: 0 },
  tedge: { dimensions: 128, window: 10, epochs: 5, negatives: 0 },
};

const defineTrainingOptions = (method: WalkMethodName) => ({
  ...defineSkipGramOptions(trainingDefaults[method]),
  window: { ...windowOption, default: trainingDefaults[method].window },
  trees: treesOption,
  components: componentsOption,
});

export const createTransductiveError = (method: string) =>
  createArgumentError(
    `${method} embeds only the addresses in its walks, so it has no model for other accounts. Use evaluate or embed.`,
    { option: 'method', received: method },
  );

/** Describes each of `graphs` by the vector of its target in `network`. */
export async function describeTargets(
  learner: AddressVectorLearner,
  network: GraphSet,
  graphs: GraphSet,
  callOptions: CallOptions,
): Promise<DescribedGraphs<Float64Array>> {
  const targets = graphs.requireTargets();
  const { values, width } = await learner.learnAddressVectors(network, targets, callOptions);
  return keepAllItems(splitRows({ values: new Float64Array(values), width }));
}

function createWalkMethod(
  method: WalkMethodName,
  values: OptionValues<ReturnType<typeof defineTrainingOptions>>,
  rawOptions: WalkOptions & { variant?: unknown },
): Method<Float64Array> & AddressVectorLearner & TwoStageFitter<Float64Array> {
  if (rawOptions.variant !== undefined)
    throw createOptionError('variant', `unset for method ${method}`, rawOptions.variant);
  const { dimensions, components = dimensions } = values;
  const settings = { method, ...values, components, ...resolveWalkSettings(method, rawOptions) };
  const learner: AddressVectorLearner = {
    async learnAddressVectors(network, addresses, callOptions) {
      const vectors = await runTask('learn', callOptions, (task) =>
        addon.embedAddresses(
          task,
          network.handle,
          { ...settings, maxBytes: getMaxVectorBytes() },
          addresses,
        ),
      );
      return { values: vectors, width: dimensions };
    },
  };
  return {
    ...learner,
    settings,
    evaluationDefaults: randomSplitDefaults,

    async describe(graphs, callOptions) {
      using network = await mergeGraphs(graphs, omitProgress(callOptions));
      return await describeTargets(learner, network, graphs, callOptions);
    },
    fitFirstStage: (trainItems, labels, testItems, _, callOptions) =>
      createForestScorer(joinRows(trainItems), labels, joinRows(testItems), settings, callOptions),
    fit: () => Promise.reject(createTransductiveError(method)),
    restore() {
      throw createTransductiveError(method);
    },
  };
}

export const walkMethods = walkMethodNames.map((name) =>
  defineMethod({
    name,
    options: { ...walkOptionsByMethod[name], ...defineTrainingOptions(name) },
    create: (values, rawOptions) => createWalkMethod(name, values, rawOptions),
  }),
);
