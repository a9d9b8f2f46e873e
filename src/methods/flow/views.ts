// The training rows of an account: the features of its history and of altered copies of it.

import { accountFeatureNames } from '../../describe/flow-features.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { addon, type Handle } from '../../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';

/** The first views are those of `calibrationGroups`, so view 0 is the unaltered history. */
export interface Views {
  /** One row of account features for each view. */
  values: Float64Array;
  /** For each view, its training weight under label 0 and under label 1. */
  weights: Float64Array;
  /** The location of the history in the core. Absent in the items of `describeForVectors`. */
  history?: { handle: Handle<'histories'>; index: number };
}

const width = accountFeatureNames.length;

export const getViewRow = ({ values }: Views, view: number) =>
  values.subarray(view * width, (view + 1) * width);

/** The core gives no weight to a view with too few transactions for a score. */
export const isViewScorable = ({ weights }: Views, view: number) =>
  getElement(weights, 2 * view) > 0;

export async function describeViews(graphs: GraphSet, callOptions: CallOptions): Promise<Views[]> {
  const targets = graphs.requireTargets();
  const { values, weights, firstRows, histories } = await runTask('describe', callOptions, (task) =>
    addon.describeTargetViews(task, graphs.handle, targets),
  );
  return range(0, graphs.size).map((index) => {
    const [begin, end] = [getElement(firstRows, index), getElement(firstRows, index + 1)];
    return {
      values: values.subarray(begin * width, end * width),
      weights: weights.subarray(2 * begin, 2 * end),
      history: { handle: histories, index },
    };
  });
}
