// The types of native/binding/embed.cc.

import type { Handle, Task } from './handles.ts';
import type { NativeMapping } from './map.ts';

/** The core's `SkipGramOptions`. Graph2Vec has no window. */
export interface NativeTraining
  extends Record<
    'dimensions' | 'epochs' | 'negatives' | 'learningRate' | 'subsample' | 'seed' | 'maxBytes',
    number
  > {
  method: string;
  window?: number;
}

/** The core's `WalkOptions`. */
export interface NativeWalks
  extends Record<
    'amountPower' | 'timePower' | 'p' | 'q' | 'walks' | 'walkLength' | 'seed',
    number
  > {
  kind: 'undirected' | 'trans2vec' | 'tedge';
}

export interface EmbedAddon {
  labelGraphs(
    task: Task,
    graphs: Handle<'graphs'>,
    mapping: NativeMapping,
    height: number,
  ): Promise<{ values: BigUint64Array; offsets: Float64Array }>;
  /** Each graph's list of the core's `Term`s. */
  createWlDocuments(
    task: Task,
    graphs: Handle<'graphs'>,
    mapping: NativeMapping,
    height: number,
  ): Promise<{ values: Uint32Array; offsets: Float64Array }>;

  /** `graphVectors` is empty unless `returnsGraphVectors` is true. */
  fitTokenVectors(
    task: Task,
    documents: readonly Uint32Array[],
    training: NativeTraining & { minGraphs: number; minCount: number },
    returnsGraphVectors: boolean,
  ): Promise<{ vocabulary: Uint32Array; tokenVectors: Float32Array; graphVectors: Float32Array }>;
  loadTokenVectors(
    vocabulary: Uint32Array,
    vectors: Float32Array,
    dimensions: number,
  ): Handle<'token vectors'>;
  embedDocuments(
    task: Task,
    model: Handle<'token vectors'>,
    documents: readonly Uint32Array[],
    training: NativeTraining,
  ): Promise<Float32Array>;
  generateRandomWalks(task: Task, graph: Handle<'graphs'>, walks: NativeWalks): Promise<Int32Array>;
  embedAddresses(
    task: Task,
    graph: Handle<'graphs'>,
    settings: NativeWalks & NativeTraining,
    addresses: readonly string[] | undefined,
  ): Promise<Float32Array>;
}
