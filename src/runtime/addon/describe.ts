// The types of native/binding/describe.cc.

import type { Handle, Task } from './handles.ts';
import type { NativeMapping } from './map.ts';

/** The inputs of a flow model: `flow` for a model file that stores no feature set. */
export type FeatureSet = 'flow' | 'account';

export interface NativeAssessments {
  values: Float64Array;
  /** The fields of each row's `Assessment`; see native/binding/assessments.h. */
  assessments: Uint32Array;
}

export interface NativeViews {
  values: Float64Array;
  /** Two training weights for each row: one for a negative label, and one for a positive label. */
  weights: Float64Array;
  /** The index of each graph's first row, followed by the row count. */
  firstRows: Uint32Array;
  histories: Handle<'histories'>;
}

export interface NativeRow {
  from: string;
  to: string;
  amount: number;
  timestamp: number;
  hash: string | null;
  token: string | null;
  row: number | null;
}

export interface DescribeAddon {
  /** An element of `overLimitMappings` is an index into `mappings`, or 2^32 - 1 for none. */
  describeGraphs(
    task: Task,
    graphs: Handle<'graphs'>,
    mappings: readonly NativeMapping[],
    budget: { maxSearchSteps: number; sampleNodes: number },
  ): Promise<{ values: Float64Array; overLimitMappings: Uint32Array }>;
  computeWeightedEigenvalues(
    task: Task,
    graphs: Handle<'graphs'>,
    mapping: NativeMapping,
  ): Promise<Float64Array>;
  computeCentralRatios(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: readonly string[],
    by: string,
  ): Promise<Float64Array>;
  computeSliceDensities(
    task: Task,
    graphs: Handle<'graphs'>,
    slices: number,
  ): Promise<Float64Array>;
  computeRepeatFractions(
    task: Task,
    graphs: Handle<'graphs'>,
    slices: number,
    earlySlices: number,
  ): Promise<Float64Array>;

  getFeatureNames(featureSet: FeatureSet): string[];
  describeFlows(task: Task, graphs: Handle<'graphs'>, targets: string[]): Promise<Float64Array>;
  assessTargets(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: string[],
    featureSet: FeatureSet,
  ): Promise<NativeAssessments>;
  describeTargetViews(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: string[],
  ): Promise<NativeViews>;
  /** Returns the maximum log-odds that a monitor would see for each of the histories `indices`. */
  computePeakOutputs(
    task: Task,
    trees: Handle<'trees'>,
    histories: Handle<'histories'>,
    indices: Uint32Array,
  ): Promise<Float64Array>;
  /** Returns the kind, flags, counterparty id, amount, timestamp and row id of each event that counts. */
  getCountedEvents(
    graphs: Handle<'graphs'>,
    index: number,
    address: string,
    featureSet: FeatureSet,
  ): Float64Array;
  /** A row id identifies a row of the graph or of its supplement. For the latter, `row` is null. */
  getGraphRows(graphs: Handle<'graphs'>, index: number, rowIds: Uint32Array): NativeRow[];
}
