// The types of native/binding/neural.cc and networks.cc.

import type { Handle, Task } from './handles.ts';
import type { NativeMapping, NativeSlicing } from './map.ts';

/** Graphs in the form that a network reads. */
export interface PackedSet {
  handle: Handle<'packed'>;
  /** Not yet reported to the garbage collector. */
  bytes: number;
  nodeCounts: Uint32Array;
  /** For each graph, the rows of a network's largest tensors. */
  rowCounts: Uint32Array;
}

/** Graph i is number `graphIndices[i]` of set `setIndices[i]`. */
export interface GraphSelection {
  sets: Handle<'packed'>[];
  setIndices: Uint32Array;
  graphIndices: Uint32Array;
}

/** An input or output of a program, stored from `offset` in the array named `field`. */
export interface TensorSpec {
  name: string;
  field: string;
  offset: number;
  type: 'float32' | 'int32';
  /** At most one size is a name, for a size that changes from batch to batch. */
  shape: readonly (number | string)[];
}

export interface Program {
  /** A serialized ONNX model. */
  model: Uint8Array;
  inputs: TensorSpec[];
  outputs: TensorSpec[];
}

export interface NetworkPrograms {
  main: Program;
  update?: Program;
  weightCount: number;
}

export interface NativeDevice {
  /** The path of ONNX Runtime's shared library. */
  library: string;
  /** The source files of the CUDA kernels. */
  kernelDirectory: string;
  provider: 'cpu' | 'cuda' | 'webgpu';
  index: number;
  memoryLimitBytes: number | undefined;
}

export interface NeuralAddon {
  packGraphs(
    task: Task,
    graphs: Handle<'graphs'>,
    mapping: NativeMapping,
    targets: readonly string[],
    uploadDevice: NativeDevice | undefined,
  ): Promise<PackedSet>;
  packSlices(
    task: Task,
    graphs: Handle<'graphs'>,
    slicing: NativeSlicing,
    targets: readonly string[],
    uploadDevice: NativeDevice | undefined,
  ): Promise<PackedSet>;
  createGraphDataset(
    task: Task,
    selection: GraphSelection,
    sampling: Record<'neighborCount' | 'seed', number>,
  ): Promise<Handle<'dataset'>>;
  createSlicedDataset(task: Task, selection: GraphSelection): Promise<Handle<'dataset'>>;
  /** The elements of each input, for all the graphs as one batch. */
  collateDataset(
    task: Task,
    dataset: Handle<'dataset'>,
    inputs: readonly TensorSpec[],
  ): Promise<(Float32Array | Int32Array)[]>;

  checkDevice(task: Task, device: NativeDevice): Promise<void>;
  openNetwork(
    task: Task,
    device: NativeDevice,
    options: NetworkPrograms & { minShardRows: number; padsBatches: boolean },
  ): Promise<Handle<'network'>>;
  /** `state` and the result are the weights and both of Adam's moments, one after another. */
  trainEpoch(
    task: Task,
    network: Handle<'network'>,
    dataset: Handle<'dataset'>,
    epoch: {
      order: Uint32Array;
      classWeights: Float32Array;
      batchSize: number;
      rates: Float32Array;
    },
    state: Float32Array,
  ): Promise<Float32Array>;
  /** For each graph: its vector, its two log-probabilities, and any contributions of periods. */
  runInference(
    task: Task,
    network: Handle<'network'>,
    dataset: Handle<'dataset'>,
    weights: Float32Array,
  ): Promise<[Float32Array, Float32Array, Float32Array?]>;
  /** For each graph, three numbers for each link: slice, from and to. */
  rankLinks(
    task: Task,
    network: Handle<'network'>,
    dataset: Handle<'dataset'>,
    request: Record<'weights' | 'classWeights', Float32Array> & { count: number; ranking: string },
  ): Promise<Uint32Array[]>;
  /** Runs one program on the CPU, for each set of `fields`, which receive its outputs. */
  runProgram(
    device: NativeDevice,
    program: Program,
    fields: Record<string, Float32Array | Int32Array>[],
  ): void;
}
