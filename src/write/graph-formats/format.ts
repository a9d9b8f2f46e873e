import type { GraphSet } from '../../extract/graph-set.ts';
import type { Job } from '../../jobs/job.ts';
import type { Shape } from '../../map/shape.ts';
import { type BuiltVariant, isLogarithm, type WeightName } from '../../map/variants.ts';
import type { NativePlan } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import type { WarningOptions } from '../../util/warnings.ts';

export interface FormatContext {
  shape: Shape;
  variant: BuiltVariant;
  weight: WeightName;
  /** A suffix such as "-2-of-8", or empty for an unsharded job. */
  shardSuffix: string;
  /** The base name of the output directory. */
  directoryName: string;
  options: CallOptions & WarningOptions;
}

export interface GraphFormat {
  /** The files that the format may write, as far as they are known before the job starts. */
  reservedNames: string[];
  /** Returns an upper estimate of the bytes per graph, node and edge. A node index takes `idBytes`. */
  estimateBytes(nameBytes: number, idBytes: number): { graph?: number; node: number; edge: number };
  /** The bytes of markup around a text cell of a transfer, besides its column's name. */
  textCellOverhead?: number;
  /** Counts each graph's edges, for a format that does not write one row per edge of `plan`. */
  countEdges?: (plan: NativePlan) => Float64Array;
  append(job: Job, graphs: GraphSet, plan: NativePlan, batch: number): Promise<void>;
  finish?(job: Job): Promise<void>;
}

/** Estimates the length of an edge's weight as text, plus that of its slice index for `teg`. */
export function estimateWeightBytes({ variant, weight }: FormatContext): number {
  const sliceBytes = variant === 'teg' ? 5 : 0;
  if (weight === 'none') return 1 + sliceBytes;
  return (isLogarithm(variant, weight) ? 11 : 20) + sliceBytes;
}
