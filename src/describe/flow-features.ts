import { checkGraphSet, type GraphSet } from '../extract/graph-set.ts';
import { addon } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { checkIndex } from '../util/validation.ts';

/** Each name starts with its topic in lower case. A feature that is undefined for a history is -1. */
export const flowFeatureNames: readonly string[] = addon.getFeatureNames('flow');

/** The inputs of a `flow` model: the flow features, and then those of the optional inputs. */
export const accountFeatureNames: readonly string[] = addon.getFeatureNames('account');

export type FlowRow = { graph: string } & Record<string, string | number>;

/** A table of flow features with one row per graph. */
export class FlowTable implements Iterable<FlowRow> {
  readonly columns = flowFeatureNames;
  readonly graphs: readonly string[];
  /** The row-major matrix, with `columns.length` values per row. */
  readonly values: Float64Array;

  /** @internal */
  constructor(graphs: string[], values: Float64Array) {
    this.graphs = graphs;
    this.values = values;
  }

  get length(): number {
    return this.graphs.length;
  }

  row(index: number): FlowRow {
    const graph = getElement(this.graphs, checkIndex(index, this.length));
    const offset = index * this.columns.length;
    const entries = this.columns.map((name, column) => [
      name,
      getElement(this.values, offset + column),
    ]);
    return { graph, ...Object.fromEntries(entries) };
  }

  *[Symbol.iterator](): Generator<FlowRow> {
    for (let index = 0; index < this.length; index++) yield this.row(index);
  }
}

/** Returns the flow features as a row-major matrix with one row per graph. */
export function describeFlows(graphs: GraphSet, options: CallOptions): Promise<Float64Array> {
  const targets = graphs.requireTargets();
  return runTask('describe', options, (task) => addon.describeFlows(task, graphs.handle, targets));
}

/** Computes the flow features, which describe the ether transfers of each graph's target. */
export async function computeFlowFeatures(
  graphs: GraphSet,
  options: CallOptions = {},
): Promise<FlowTable> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  return new FlowTable(graphs.names, await describeFlows(graphs, options));
}
