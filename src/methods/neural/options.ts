import type { SliceOptions } from '../../map/slices.ts';
import type { GapOptions, Variant } from '../../map/variants.ts';
import { checkLimit } from '../../util/validation.ts';
import { defineIntegerOption, defineNumberOption, type OptionSpec } from '../core/option-spec.ts';
import { epochsOption, learningRateOption } from '../core/shared-options.ts';
import { checkDeviceName } from './devices.ts';
import type { ArchitectureOptions } from './models/registry.ts';
import type { Device } from './settings.ts';

export interface DeviceOptions {
  /** Where networks run. Default: `auto`, which selects CUDA if that is faster for the job. */
  device?: Device;
  /** Called when a network first runs, and when `auto` changes device. `reason` explains its choice. */
  onDevice?: (device: Exclude<Device, 'auto'>, reason?: string) => void;
  /** A graph with more nodes is rejected and reported. Default: 250,000. */
  maxNodes?: number;
}

export interface NeuralOptions
  extends ArchitectureOptions,
    GapOptions,
    SliceOptions,
    DeviceOptions {
  /** The variant that `diffpool` and `u2gnn` read. Default: `temporal`. */
  variant?: Variant;
  /**
   * `forest`, the default, is the paper's: a network for `tn` and one for the variant, with their
   * vectors concatenated. `network` is the variant's network alone, with its own output layer.
   */
  classifier?: 'forest' | 'network';
  /** The number of trees. Default: 400 for `flow`, else 100. */
  trees?: number;
  /** The maximum number of epochs. Default: 100 for a network. */
  epochs?: number;
  /** Training stops after this many epochs without a lower validation loss. Default: 10. */
  patience?: number;
  /** The graphs in a training step. Default: 32 for `diffpool` and `u2gnn`, else 64. */
  batchSize?: number;
  /** The step size. Default: 0.01 for a network. */
  learningRate?: number;
}

const deviceOption: OptionSpec<Device> = {
  type: 'string',
  help: 'where the network runs',
  check: (_, value) => checkDeviceName(value),
};

/** These options apply to a loaded model too, so a model file does not store them. */
export const deviceOptions = {
  device: { ...deviceOption, default: 'auto' },
  maxNodes: {
    ...defineNumberOption('reject and report a graph with more nodes', (name, value) =>
      checkLimit(name, value, 1),
    ),
    default: 250_000,
  },
};

export const defineScheduleOptions = (batchSize: number) => ({
  epochs: { ...epochsOption, default: 100 },
  patience: {
    ...defineIntegerOption('stop after this many epochs without a lower validation loss', 1),
    default: 10,
  },
  batchSize: { ...defineIntegerOption('the graphs in a training step', 1), default: batchSize },
  learningRate: { ...learningRateOption, default: 0.01 },
});
