import type { GraphSet, Reject } from '../extract/graph-set.ts';
import type { Mapping } from '../map/variants.ts';
import { addon } from '../runtime/addon/index.ts';
import { type CallOptions, runTask, scaleProgress } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { formatCount } from '../util/format.ts';
import { featureNames } from './feature-table.ts';

/** Each step of the eigenvalue iteration visits every edge. */
const maxEdgeCount = 1e9;

interface FeatureRows {
  /** For each admitted graph, the ten features of each variant. */
  items: Float64Array[];
  keptIndices: number[];
  rejects: Reject[];
}

/** Inserts the largest eigenvalue of the weighted graph after each variant's ten features. */
export async function addWeightedEigenvalues(
  graphs: GraphSet,
  mappings: readonly Mapping[],
  unweighted: FeatureRows,
  callOptions: CallOptions,
): Promise<FeatureRows> {
  const width = featureNames.length;
  const rejects = [...unweighted.rejects];
  const admitted = unweighted.keptIndices.flatMap((index, row) => {
    const features = getElement(unweighted.items, row);
    const size = Math.max(
      ...mappings.map((_, step) =>
        getElement(features, step * width + featureNames.indexOf('edges')),
      ),
    );
    if (size <= maxEdgeCount) return [{ index, features }];
    const reason = `the weighted eigenvalue takes at most ${formatCount(maxEdgeCount)}`;
    rejects.push({ graph: getElement(graphs.graphs, index).name, measure: 'edges', size, reason });
    return [];
  });
  const keptIndices = admitted.map(({ index }) => index);
  using selectedGraphs = graphs.select(keptIndices);
  const columns: Float64Array[] = [];
  for (const [step, mapping] of mappings.entries())
    columns.push(
      await runTask('describe', scaleProgress(callOptions, step, mappings.length), (task) =>
        addon.computeWeightedEigenvalues(task, selectedGraphs.handle, mapping),
      ),
    );
  const items = admitted.map(({ features }, row) =>
    Float64Array.from(
      columns.flatMap((column, step) => [
        ...features.subarray(step * width, (step + 1) * width),
        getElement(column, row),
      ]),
    ),
  );
  return { items, keptIndices, rejects };
}
