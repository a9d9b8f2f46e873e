import type { Variant } from '../../map/variants.ts';

/** `cuda` is the first GPU, and `cuda:N` is the GPU with index N. */
export type Device = 'auto' | 'cpu' | 'cuda' | `cuda:${number}` | 'webgpu';

/** Everything that determines a network's operator graph, as plain data for the compiler thread. */
export interface Architecture {
  /** The name of the network's definition. */
  method: string;
  /** `teg` for a network on slices. */
  variant: Variant | 'teg';
  width: number;
  linkEqualTimes?: true;
  /** The values of the definition's other options. */
  [option: string]: unknown;
}

/** A network on slices without the option `slices` reads each graph as one slice. */
export const getSliceCount = ({ slices = 1 }: Architecture) => Number(slices);

/** Only a network with the option `neighbors` samples neighbors. */
export const getNeighborCount = ({ neighbors = 0 }: Architecture) => Number(neighbors);

export interface Schedule {
  epochs: number;
  patience: number;
  batchSize: number;
  learningRate: number;
}

export interface TrainedNetwork {
  architecture: Architecture;
  weights: Record<string, Float32Array>;
  /** The training seed, which also determines the neighbors that U2GNN samples. */
  seed: number;
}
