// The method of a network that reads `tn` and its variants, such as Diffpool and U2GNN.

import { checkMappings } from '../../map/variants.ts';
import { type CallOptions, omitProgress } from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import type { Differentiable, TwoStageFitter } from '../core/capabilities.ts';
import { encoderDefaults, type Method } from '../core/method.ts';
import { defineChoiceOption, type OptionValues, resolveOptions } from '../core/option-spec.ts';
import { createForestScorer, PcaForest } from '../core/pca-forest.ts';
import { gapOptions, treesOption, variantOption } from '../core/shared-options.ts';
import { createNetworkClassifier } from './classifier.ts';
import { DeviceChooser } from './device-choice.ts';
import { Encoder } from './encoder.ts';
import type { NetworkDefinition } from './models/definition.ts';
import { getVectorWidth } from './models/registry.ts';
import { type DeviceOptions, defineScheduleOptions, deviceOptions } from './options.ts';
import { type PackedItem, packItems } from './packed-items.ts';

const usesForest = ({ classifier }: Record<string, unknown>) => classifier === 'forest';

export const graphNetworkOptions = {
  variant: variantOption,
  classifier: {
    ...defineChoiceOption("a forest on the networks' vectors, or the variant's network alone", [
      'forest',
      'network',
    ]),
    default: 'forest',
  },
  ...defineScheduleOptions(32),
  ...gapOptions,
  trees: { ...treesOption, appliesTo: usesForest },
};

export function createGraphNetworkMethod(
  network: NetworkDefinition,
  values: OptionValues<typeof graphNetworkOptions> & { width: number },
  rawOptions: DeviceOptions,
): Method<PackedItem> & Differentiable {
  const { trees, ...networkSettings } = values;
  const { variant, width } = values;
  const { device, maxNodes } = resolveOptions(deviceOptions, rawOptions);
  const mappings = checkMappings(usesForest(values) ? ['tn', variant] : [variant], values);
  const architectures = mappings.map((mapping) => ({
    ...resolveOptions(network.options, values),
    method: network.name,
    width,
    variant: mapping.variant,
    linkEqualTimes: mapping.linkEqualTimes,
  }));
  const devices = new DeviceChooser(device, rawOptions.onDevice);
  const plan = { architectures, schedule: values, devices };

  const method: Method<PackedItem> & Differentiable = {
    settings: { method: network.name, ...networkSettings },
    evaluationDefaults: encoderDefaults,
    linkGradient: 'surrogate',

    async describe(graphs, callOptions) {
      // Reports a missing runtime or device at the first batch, not after reading all the input.
      await devices.check();
      return packItems(graphs, mappings, maxNodes, devices.getUploadDevice(), callOptions);
    },
    fit: async (items, labels, seed, callOptions) =>
      createNetworkClassifier(await Encoder.fit(plan, items, labels, seed, callOptions)),
    restore: (arrays) => createNetworkClassifier(Encoder.restore(plan, arrays)),
  };
  if (!usesForest(values)) return method;

  const forestSettings = { trees, components: getVectorWidth(getElement(architectures, 0)) };
  const encode = (encoder: Encoder, items: readonly PackedItem[], options: CallOptions) =>
    encoder.computeVectors(items, omitProgress(options));

  const forestMethod: typeof method & TwoStageFitter<PackedItem> = {
    ...method,
    settings: { ...method.settings, trees },

    async fit(items, labels, seed, callOptions) {
      const encoder = await Encoder.fit(plan, items, labels, seed, callOptions);
      const rows = await encode(encoder, items, callOptions);
      const settings = { ...forestSettings, seed };
      const forest = await PcaForest.fit(rows, labels, settings, omitProgress(callOptions));
      return createNetworkClassifier(encoder, forest);
    },

    async fitFirstStage(trainItems, labels, testItems, seed, callOptions) {
      const encoder = await Encoder.fit(plan, trainItems, labels, seed, callOptions);
      const trainRows = await encode(encoder, trainItems, callOptions);
      const testRows = await encode(encoder, testItems, callOptions);
      return createForestScorer(trainRows, labels, testRows, forestSettings, callOptions);
    },

    restore(arrays) {
      const encoder = Encoder.restore(plan, arrays);
      return createNetworkClassifier(encoder, PcaForest.restore(arrays, encoder.width));
    },
  };
  return forestMethod;
}
