// The types of native/binding/estimators.cc.

import type { FeatureSet, NativeAssessments } from './describe.ts';
import type { NativeGraphs } from './extract.ts';
import type { Handle, Task } from './handles.ts';

/** A dense matrix in row-major order. */
export interface Matrix {
  values: Float64Array;
  width: number;
}

/** A matrix, or a native buffer that `appendCells` has filled and that the next task consumes. */
export type NativeMatrix = Matrix | { values: Handle<'cells'>; width: number };

export interface Projection {
  center: Float64Array;
  axes: Float64Array;
}

export interface TreeArrays {
  roots: Uint32Array;
  feature: Uint32Array;
  left: Uint32Array;
  value: Float64Array;
  cover: Uint32Array;
}

/** Each row's log-odds, and each cell's Shapley value. */
export type TreeAttributions = Record<'sums' | 'contributions', Float64Array>;

export interface EstimatorsAddon {
  createCells(count: number): Handle<'cells'>;
  appendCells(cells: Handle<'cells'>, slice: Float64Array): void;
  fitPca(task: Task, rows: NativeMatrix, width: number): Promise<Projection>;
  applyProjection(task: Task, projection: Projection, rows: NativeMatrix): Promise<Matrix>;
  fitForest(
    task: Task,
    rows: NativeMatrix,
    labels: Uint8Array,
    trees: number,
    seed: number,
  ): Promise<TreeArrays>;
  fitBoostedTrees(
    task: Task,
    rows: NativeMatrix,
    labels: Uint8Array,
    weights: Float64Array,
    options: Record<string, number>,
  ): Promise<TreeArrays>;
  explainTrees(task: Task, trees: Handle<'trees'>, rows: NativeMatrix): Promise<TreeAttributions>;
  /** Computes the flow features and attributions of each file in `ledger`, which it consumes. */
  explainHistories(
    task: Task,
    trees: Handle<'trees'>,
    ledger: Handle<'open ledger'>,
    targets: readonly string[],
    featureSet: FeatureSet,
  ): Promise<NativeAssessments & { graphs: NativeGraphs; explained: TreeAttributions }>;
  loadTrees(trees: TreeArrays, featureCount: number): Handle<'trees'>;
  /** Returns each target's log-odds, or 0 if it is not scorable, without storing its features. */
  scoreTargets(
    task: Task,
    trees: Handle<'trees'>,
    graphs: Handle<'graphs'>,
    targets: readonly string[],
    featureSet: FeatureSet,
  ): Promise<{ sums: Float64Array; assessments: Uint32Array }>;
  sumTrees(task: Task, trees: Handle<'trees'>, rows: NativeMatrix): Promise<Float64Array>;
}
