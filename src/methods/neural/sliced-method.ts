// The method of a network that reads slices, such as TEGDetector, I2BGNN and MCGC.

import type { GraphSet } from '../../extract/graph-set.ts';
import { checkSlicing, getNativeTargets } from '../../map/slices.ts';
import { addon } from '../../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';
import type { Differentiable, Explainer, LinkRanker } from '../core/capabilities.ts';
import { createExplanations } from '../core/explain.ts';
import { type Classifier, encoderDefaults, type Method } from '../core/method.ts';
import { type OptionValues, resolveOptions } from '../core/option-spec.ts';
import { defineDelegatedOption } from '../core/shared-options.ts';
import { createNetworkClassifier } from './classifier.ts';
import { DeviceChooser } from './device-choice.ts';
import { Encoder } from './encoder.ts';
import type { NetworkDefinition } from './models/definition.ts';
import { type DeviceOptions, defineScheduleOptions, deviceOptions } from './options.ts';
import { createPackedItems, type PackedItem } from './packed-items.ts';
import { createPeriodReason } from './periods.ts';
import { type Architecture, getSliceCount } from './settings.ts';

export const slicedNetworkOptions = {
  maxLinks: {
    ...defineDelegatedOption("keep this many of a slice's most recent links", (maxLinks) =>
      checkSlicing({ maxLinks }),
    ),
    default: 2000,
  },
  ...defineScheduleOptions(64),
};

export function createSlicedNetworkMethod(
  network: NetworkDefinition,
  values: OptionValues<typeof slicedNetworkOptions> & { width: number },
  rawOptions: DeviceOptions,
): Method<PackedItem> & Differentiable {
  const { device, maxNodes } = resolveOptions(deviceOptions, rawOptions);
  const architecture: Architecture = {
    ...resolveOptions(network.options, values),
    method: network.name,
    width: values.width,
    variant: 'teg',
  };
  const devices = new DeviceChooser(device, rawOptions.onDevice);
  const plan = { architectures: [architecture], schedule: values, devices };
  const sliceCount = getSliceCount(architecture);
  const slicing = checkSlicing({ slices: sliceCount, maxLinks: values.maxLinks });

  async function describe(graphs: GraphSet, callOptions: CallOptions) {
    await devices.check();
    const set = await runTask('describe', callOptions, (task) =>
      addon.packSlices(
        task,
        graphs.handle,
        slicing,
        getNativeTargets(graphs),
        devices.getUploadDevice(),
      ),
    );
    return createPackedItems(graphs, [set], maxNodes);
  }

  const createExplainer = (encoder: Encoder, coefficients: readonly number[]): Explainer => ({
    async explain(graphs, callOptions) {
      const described = await describe(graphs, callOptions);
      const { scores, contributions } = await encoder
        .computeScores(described.items, callOptions)
        .finally(described.release);
      const getContributions = (row: number) =>
        range(0, sliceCount).map((slice) => getElement(contributions, row * sliceCount + slice));
      return createExplanations(graphs, described, scores, (index, row) => (_, evidence) => [
        createPeriodReason(graphs, index, getContributions(row), coefficients, evidence !== false),
      ]);
    },
  });

  function createClassifier(encoder: Encoder): Classifier<PackedItem> & LinkRanker<PackedItem> {
    const { getPeriodCoefficient } = network;
    const { weights } = getElement(encoder.networks, 0);
    const coefficients =
      getPeriodCoefficient &&
      range(0, sliceCount).map((slice) => getPeriodCoefficient(weights, slice));
    return {
      ...createNetworkClassifier(encoder),
      ...(coefficients && createExplainer(encoder, coefficients)),
      sliceCount,
      rankLinks: (items, labels, request, callOptions) =>
        encoder.rankLinks(items, labels, request, callOptions),
    };
  }

  return {
    settings: { method: network.name, ...values },
    evaluationDefaults: encoderDefaults,
    linkGradient: 'own',
    describe,
    fit: async (items, labels, seed, callOptions) =>
      createClassifier(await Encoder.fit(plan, items, labels, seed, callOptions)),
    restore: (arrays) => createClassifier(Encoder.restore(plan, arrays)),
  };
}
