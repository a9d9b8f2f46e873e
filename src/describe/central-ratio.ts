import { checkGraphSet, type GraphSet } from '../extract/graph-set.ts';
import { addon } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { checkChoice } from '../util/validation.ts';

export const ratioKinds = ['count', 'amount'] as const;

export interface RatioOptions {
  /** Whether the central ratio is a fraction of the transaction count or amount. Default: `count`. */
  ratio?: (typeof ratioKinds)[number];
}

export const checkRatio = ({ ratio = 'count' }: RatioOptions) =>
  checkChoice('ratio', ratio, ratioKinds);

/** Returns the fraction of each graph's transactions that involve its target: 1 for a star. */
export async function computeCentralRatios(
  graphs: GraphSet,
  options: RatioOptions & CallOptions = {},
): Promise<Float64Array> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  const ratio = checkRatio(options);
  const targets = graphs.requireTargets();
  return await runTask('describe', options, (task) =>
    addon.computeCentralRatios(task, graphs.handle, targets, ratio),
  );
}
