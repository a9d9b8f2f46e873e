// Scores and explains accounts with fitted trees.

import type { BoostedTrees } from '../../estimators/boosting.ts';
import { logistic } from '../../estimators/log-odds.ts';
import { concatenate } from '../../estimators/rows.ts';
import { createAccountGraphs, type GraphSet } from '../../extract/graph-set.ts';
import {
  addon,
  type FeatureSet,
  type NativeAssessments,
  type TreeAttributions,
} from '../../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';
import type {
  Assessor,
  Explainer,
  GroupScorer,
  HistoryExplainer,
  Monitorable,
} from '../core/capabilities.ts';
import { calibrationGroups } from '../core/history-status.ts';
import type { Classifier, Explanation } from '../core/method.ts';
import { readAssessment } from './history-status.ts';
import { findReasons } from './reasons.ts';
import { getViewRow, isViewScorable, type Views } from './views.ts';

export type FlowClassifier = Classifier<Views> &
  Assessor &
  Explainer &
  HistoryExplainer &
  Monitorable<Views> &
  GroupScorer<Views>;

export function createFlowClassifier(trees: BoostedTrees, featureSet: FeatureSet): FlowClassifier {
  const width = trees.featureCount;
  const getRow = (rows: Float64Array, row: number) => rows.subarray(row * width, (row + 1) * width);

  function assessTargets(graphs: GraphSet, callOptions: CallOptions): Promise<NativeAssessments> {
    const targets = graphs.requireTargets();
    return runTask('describe', callOptions, (task) =>
      addon.assessTargets(task, graphs.handle, targets, featureSet),
    );
  }

  /** The input of a model of the flow features has no activity, so the reader's status applies. */
  function getAssessment(assessments: Uint32Array, index: number) {
    const assessment = readAssessment(assessments, index);
    return featureSet === 'flow' ? { transactionCount: assessment.transactionCount } : assessment;
  }

  const createExplanations = (
    graphs: GraphSet,
    { values, assessments }: NativeAssessments,
    { sums, contributions }: TreeAttributions,
  ) =>
    range(0, graphs.size).map(
      (index): Explanation => ({
        score: logistic(getElement(sums, index)),
        ...getAssessment(assessments, index),
        getReasons: (isFlagged, mode) =>
          findReasons(
            getRow(values, index),
            getRow(contributions, index),
            isFlagged,
            mode && { graphs, index, featureSet, mode },
          ),
      }),
    );

  /** A view with too few transactions gets 0, so that it counts as a predicted negative. */
  async function predictView(items: readonly Views[], view: number, callOptions: CallOptions) {
    const values = concatenate(items.map((item) => getViewRow(item, view)));
    const scores = await trees.predict({ values, width }, callOptions);
    return scores.map((score, row) => (isViewScorable(getElement(items, row), view) ? score : 0));
  }

  return {
    arrays: { ...trees.arrays },
    treesHandle: trees.handle,

    predict: (items, callOptions) => predictView(items, 0, callOptions),

    predictGroup: (items, group, callOptions) =>
      predictView(items, calibrationGroups.indexOf(group), callOptions),

    async assess(graphs, callOptions) {
      const targets = graphs.requireTargets();
      const { sums, assessments } = await runTask('describe', callOptions, (task) =>
        addon.scoreTargets(task, trees.handle, graphs.handle, targets, featureSet),
      );
      return targets.map((_, index) =>
        Object.assign(getAssessment(assessments, index), {
          score: logistic(getElement(sums, index)),
        }),
      );
    },

    async explain(graphs, callOptions) {
      const table = await assessTargets(graphs, callOptions);
      const attributions = await trees.explain({ values: table.values, width }, callOptions);
      return createExplanations(graphs, table, attributions);
    },

    async explainHistories(ledger, targets) {
      const result = await runTask('learn', { threads: 1 }, (task) =>
        addon.explainHistories(task, trees.handle, ledger, targets, featureSet),
      );
      const graphs = createAccountGraphs(result.graphs, targets, true);
      return { graphs, explanations: createExplanations(graphs, result, result.explained) };
    },

    async computePeakScores(items, callOptions) {
      const peaks = new Float64Array(items.length);
      const getHistory = (row: number) => getElement(items, row).history;
      const rowsByHandle = Map.groupBy(range(0, items.length), (row) => getHistory(row)?.handle);
      for (const [handle, rows] of rowsByHandle) {
        if (!handle) continue;
        const indices = Uint32Array.from(rows, (row) => getHistory(row)?.index ?? 0);
        const outputs = await runTask('learn', callOptions, (task) =>
          addon.computePeakOutputs(task, trees.handle, handle, indices),
        );
        for (const [index, row] of rows.entries())
          peaks[row] = logistic(getElement(outputs, index));
      }
      return peaks;
    },

    [Symbol.dispose]: () => trees.release(),
  };
}
