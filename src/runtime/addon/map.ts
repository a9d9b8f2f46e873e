// The types of native/binding/map.cc.

import type { Handle, Task } from './handles.ts';
import type { NativeColumns } from './ledger.ts';

export interface NativeMapping {
  variant: string;
  maxGapSeconds: number;
  gapQuantile: number;
  linkEqualTimes?: true;
}

export interface NativeSlicing {
  slices: number;
  maxLinks: number;
}

export interface NativeCalendarSlicing {
  sliceSeconds: number;
  maxLinks: number;
}

/** The text columns of a transfer: the asset, if it is given, the hash, and the kept columns. */
export interface NativeTextColumns {
  names: readonly string[];
  /** An empty string is null. */
  asset?: string;
}

/** The graph to build: a variant, or the time slices around each graph's target. */
export type NativeShape =
  | ((NativeMapping | { variant: 'transfers' }) & { textColumns: NativeTextColumns })
  | ((NativeSlicing | NativeCalendarSlicing) & { variant: 'teg'; targets: string[] });

export interface NativePlan {
  handle: Handle<'plan'>;
  edgeCount: number;
  /** The estimated mean size of one transfer's text columns. */
  textBytes: number;
}

export interface NativeArrays extends NativeColumns {
  nodeOffsets: Uint32Array;
  transaction: Uint32Array;
  edgeOffsets: Uint32Array;
  target: Uint32Array;
  weight: Float32Array | Float64Array | undefined;
  slice: Uint32Array;
}

export interface MapAddon {
  planGraphs(
    task: Task,
    graphs: Handle<'graphs'>,
    mapping: NativeShape,
    weight: string,
  ): Promise<NativePlan>;
  getPlanSizes(plan: Handle<'plan'>): { nodes: Float64Array; edges: Float64Array };
  /** Returns the arrays or, if there are more than `maxEdges` edges, only the edge count. */
  buildGraphs(
    task: Task,
    graphs: Handle<'graphs'>,
    mapping: NativeShape,
    weight: string,
    maxEdges: number,
  ): Promise<NativeArrays | number>;
  /** Returns each text column's cells for the transactions of graph `index` at `rows`. */
  getGraphTexts(
    graphs: Handle<'graphs'>,
    index: number,
    rows: Uint32Array,
    columns: NativeTextColumns,
  ): (string | null)[][];
}
