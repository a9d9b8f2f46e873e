import { addon, type Matrix, type TreeAttributions } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { integerConstants } from '../util/constants.ts';
import {
  checkInteger,
  checkNumber,
  checkPositiveFraction,
  checkSeed,
  createOptionError,
} from '../util/validation.ts';
import { logistic } from './log-odds.ts';
import { type ChunkedMatrix, checkMatrixShape, toNativeMatrix } from './native-matrix.ts';
import { toLabels } from './rows.ts';
import { checkTreeCount, Trees } from './trees.ts';

export interface BoostingOptions extends CallOptions {
  /** The number of trees. Default: 800. */
  trees?: number;
  /** The maximum leaf count of a tree, from 2 to 128. Default: 48. */
  leaves?: number;
  /** The maximum depth of a tree, from 1 to 8. Default: 8. */
  depth?: number;
  /** The maximum number of histogram bins per column, from 2 to 256. Default: 128. */
  bins?: number;
  /** Default: 0.06. */
  learningRate?: number;
  /** The fraction of the columns that is sampled for each tree. Default: 0.2. */
  featureShare?: number;
  /** The maximum fraction of rows sampled for a tree, favouring large errors. Default: 0.25. */
  rowShare?: number;
  /** The L2 penalty, which is added to the Hessian sum of a leaf. Default: 3. */
  ridge?: number;
  /** The minimum Hessian sum of a leaf. Default: 2. */
  minLeafWeight?: number;
  /** The sample weight of each row, at least 0 and below 1e9. Default: 1. */
  weights?: Float64Array;
  /** Default: 0. */
  seed?: number;
}

const defaultBoostedTreeCount = 800;

/** Gradient-boosted trees for the labels 0 and 1. The sum of their outputs is the log-odds. */
export class BoostedTrees extends Trees {
  /** Returns the probability of label 1 for each row. */
  async predict(rows: Matrix, options: CallOptions = {}): Promise<Float64Array> {
    return (await this.sumOutputs(rows, options)).map(logistic);
  }

  /** Returns each element's Shapley value in its row's log-odds, as TreeSHAP defines it. */
  async attribute(rows: Matrix, options: CallOptions = {}): Promise<Matrix> {
    return { values: (await this.explain(rows, options)).contributions, width: rows.width };
  }

  /** @internal Returns the log-odds and the Shapley values of `rows`. */
  async explain(rows: Matrix, options: CallOptions): Promise<TreeAttributions> {
    const matrix = await toNativeMatrix(rows, options, this.featureCount);
    return runTask('learn', options, (task) => addon.explainTrees(task, this.handle, matrix));
  }
}

function checkWeights(weights: Float64Array | undefined, rowCount: number): Float64Array {
  if (weights === undefined) return new Float64Array(rowCount).fill(1);
  if (!(weights instanceof Float64Array))
    throw createOptionError('weights', 'a Float64Array', weights);
  if (weights.length !== rowCount)
    throw createOptionError('weights.length', `the row count ${rowCount}`, weights.length);
  const index = weights.findIndex((weight) => !(weight >= 0 && weight < 1e9));
  if (index === -1) return weights;
  throw createOptionError(`weights[${index}]`, 'at least 0 and below 1e9', weights[index]);
}

/** Fits the estimator of the `flow` method to a matrix of finite numbers and a 0/1 label per row. */
export async function fitBoostedTrees(
  rows: Matrix | ChunkedMatrix,
  labels: ArrayLike<number>,
  options: BoostingOptions = {},
): Promise<BoostedTrees> {
  checkOptionNames(options);
  const checkRegularizer = (option: string, value: number) =>
    checkNumber(option, value, 'from 0 to 1e9', (number) => number >= 0 && number <= 1e9);
  const settings = {
    trees: checkTreeCount(options.trees ?? defaultBoostedTreeCount),
    leaves: checkInteger('leaves', options.leaves ?? 48, 2, 128),
    depth: checkInteger('depth', options.depth ?? 8, 1, integerConstants.maxShapDepth),
    bins: checkInteger('bins', options.bins ?? 128, 2, integerConstants.maxBinCount),
    learningRate: checkPositiveFraction('learningRate', options.learningRate ?? 0.06),
    featureShare: checkPositiveFraction('featureShare', options.featureShare ?? 0.2),
    rowShare: checkPositiveFraction('rowShare', options.rowShare ?? 0.25),
    ridge: checkRegularizer('ridge', options.ridge ?? 3),
    minLeafWeight: checkRegularizer('minLeafWeight', options.minLeafWeight ?? 2),
    seed: checkSeed(options.seed),
  };
  const rowCount = checkMatrixShape(rows);
  const labelArray = toLabels(labels, rowCount);
  const weights = checkWeights(options.weights, rowCount);
  const matrix = await toNativeMatrix(rows, options);
  const arrays = await runTask('learn', options, (task) =>
    addon.fitBoostedTrees(task, matrix, labelArray, weights, settings),
  );
  return new BoostedTrees(arrays, rows.width);
}
