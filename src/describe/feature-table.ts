import type { Variant } from '../map/variants.ts';
import { getElement } from '../util/collections.ts';
import { checkIndex } from '../util/validation.ts';

export const featureNames = [
  'nodes',
  'edges',
  'averageDegree',
  'leafShare',
  'density',
  'averageNeighborDegree',
  'averageClustering',
  'largestEigenvalue',
  'averageBetweenness',
  'averageCloseness',
] as const;

export type FeatureName = (typeof featureNames)[number];
export type FeatureRow = { graph: string; variant: Variant } & Record<FeatureName, number>;

/** A table with one row per graph and variant, ordered by graph and then by variant. */
export class FeatureTable implements Iterable<FeatureRow> {
  readonly columns = featureNames;
  readonly graphs: readonly string[];
  readonly variants: readonly Variant[];
  /** The row-major matrix, with `columns.length` values per row. */
  readonly values: Float64Array;
  /** Graphs whose betweenness and closeness were estimated from a sample. */
  readonly sampled: readonly string[];

  /** @internal */
  constructor(graphs: string[], variants: Variant[], values: Float64Array, sampled: string[]) {
    this.graphs = graphs;
    this.variants = variants;
    this.values = values;
    this.sampled = sampled;
  }

  get length(): number {
    return this.graphs.length * this.variants.length;
  }

  row(index: number): FeatureRow {
    checkIndex(index, this.length);
    const getValue = (column: number) =>
      getElement(this.values, index * featureNames.length + column);
    return {
      graph: getElement(this.graphs, Math.floor(index / this.variants.length)),
      variant: getElement(this.variants, index % this.variants.length),
      nodes: getValue(0),
      edges: getValue(1),
      averageDegree: getValue(2),
      leafShare: getValue(3),
      density: getValue(4),
      averageNeighborDegree: getValue(5),
      averageClustering: getValue(6),
      largestEigenvalue: getValue(7),
      averageBetweenness: getValue(8),
      averageCloseness: getValue(9),
    };
  }

  *[Symbol.iterator](): Generator<FeatureRow> {
    for (let index = 0; index < this.length; index++) yield this.row(index);
  }
}
