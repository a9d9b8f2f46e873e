// The descriptor of a neural network. The compiler thread imports models/, so no module in this
// directory may load the addon.

import type { Weights } from '../../../autodiff/parameters.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import type { Tensor } from '../../../autodiff/tensor.ts';
import { createInternalError } from '../../../util/errors.ts';
import {
  defineIntegerOption,
  type OptionSpec,
  type OptionSpecs,
  type OptionValues,
  resolveOptions,
} from '../../core/option-spec.ts';
import { type Architecture, getSliceCount } from '../settings.ts';
import { Batch } from './batch.ts';
import { type BatchOptions, SliceBatch } from './slice-batch.ts';

export const widthOption = { ...defineIntegerOption('the units in a layer', 2, 256), default: 16 };

export const defineClustersOption = (max: number) =>
  defineIntegerOption('the clusters after the first pooling', 2, max);

/** Pooling on slices has a row for each cluster of each node, which limits the cluster count. */
export const sliceClustersOption = { ...defineClustersOption(32), default: 2 };

/** Microseconds at the default width: for a training step, and for each row in training or inference. */
type DeviceCosts = Record<'step' | 'trainingRow' | 'inferenceRow', number>;

/** Measured run times, from which `device: 'auto'` selects a device. docs/neural.md has the method. */
export interface NetworkCosts {
  core: DeviceCosts;
  cuda: DeviceCosts;
  /** The row count whose arithmetic takes about twice the fixed cost of a run on one core. */
  minShardRows: number;
}

export interface NetworkOutputs {
  /** A row for each graph. */
  vectors: Tensor;
  /** For a network that sums over time: a row for each slice of each graph. */
  periods?: Tensor;
  /** The sum of each graph's `periods`, of which `vectors` must be a piecewise linear function. */
  total?: Tensor;
}

/** All layers of a network except the final linear classifier. */
export interface NetworkBody extends NetworkOutputs {
  batch: Batch | SliceBatch;
}

type ArchitectureSpecs = OptionSpecs & { width: OptionSpec<number> & { default: number } };

interface NetworkProperties<Name, Specs> {
  name: Name;
  /** The options that determine the operator graph. The training options are added to them. */
  options: Specs;
  costs: NetworkCosts;
  /** The length of a graph's vector as a multiple of `width`. Default: 1. */
  vectorWidthFactor?: number;
  /** For a network with the output `periods`: returns the weight of period `slice`. */
  getPeriodCoefficient?: (weights: Weights, slice: number) => number;
}

export interface NetworkDefinition<
  Name extends string = string,
  Specs extends ArchitectureSpecs = ArchitectureSpecs,
> extends NetworkProperties<Name, Specs> {
  defineBody(scope: Scope, architecture: Architecture, options: BatchOptions): NetworkBody;
}

/** Defines a network that reads `tn` or a variant of it. `defineLayers` returns the graphs' vectors. */
export function defineGraphNetwork<const Name extends string, Specs extends ArchitectureSpecs>(
  properties: NetworkProperties<Name, Specs>,
  defineLayers: (scope: Scope, batch: Batch, values: OptionValues<Specs>) => Tensor,
): NetworkDefinition<Name, Specs> & { input: 'graphs' } {
  return {
    ...properties,
    input: 'graphs',
    defineBody(scope, architecture, { lowering }) {
      const { variant, linkEqualTimes } = architecture;
      if (variant === 'teg') throw createInternalError(`${properties.name} cannot read slices.`);
      const batch = new Batch(lowering, variant, linkEqualTimes);
      const values = resolveOptions(properties.options, architecture);
      return { batch, vectors: defineLayers(scope, batch, values) };
    },
  };
}

/** Defines a network that reads the slices of a transaction evolution graph. */
export function defineSlicedNetwork<const Name extends string, Specs extends ArchitectureSpecs>(
  properties: NetworkProperties<Name, Specs>,
  defineLayers: (scope: Scope, batch: SliceBatch, values: OptionValues<Specs>) => NetworkOutputs,
): NetworkDefinition<Name, Specs> & { input: 'slices' } {
  return {
    ...properties,
    input: 'slices',
    defineBody(scope, architecture, options) {
      const batch = new SliceBatch(options, getSliceCount(architecture));
      const values = resolveOptions(properties.options, architecture);
      return { batch, ...defineLayers(scope, batch, values) };
    },
  };
}
