import type { GraphSet, Reject } from '../../extract/graph-set.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import { isExplainer } from './capabilities.ts';
import type { Classifier, DescribedGraphs, Explanation, Method } from './method.ts';

/** Returns each graph's explanation or reject. `scores` has a row for each of `keptIndices`. */
export function createExplanations(
  graphs: GraphSet,
  { keptIndices, rejects }: DescribedGraphs<unknown>,
  scores: Float64Array,
  createReasonGetter: (graphIndex: number, row: number) => Explanation['getReasons'],
): (Explanation | Reject)[] {
  const rejectByName = new Map(rejects.map((reject) => [reject.graph, reject]));
  const rowByIndex = new Map(keptIndices.map((index, row) => [index, row]));
  return graphs.graphs.map(({ name }, index) => {
    const row = rowByIndex.get(index) ?? -1;
    return (
      rejectByName.get(name) ?? {
        score: getElement(scores, row),
        transactionCount: getElement(graphs.transactionCounts, index),
        getReasons: createReasonGetter(index, row),
      }
    );
  });
}

/** Scores every graph, with reasons if `classifier` has any. A graph over a limit gets a reject. */
export async function explainGraphs(
  method: Method,
  classifier: Classifier,
  graphs: GraphSet,
  callOptions: CallOptions,
): Promise<(Explanation | Reject)[]> {
  if (isExplainer(classifier)) return classifier.explain(graphs, callOptions);
  const described = await method.describe(graphs, callOptions);
  const scores = await classifier.predict(described.items, callOptions).finally(described.release);
  return createExplanations(graphs, described, scores, () => () => []);
}
