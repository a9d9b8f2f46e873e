import { addon, type Matrix } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { defaultForestTreeCount } from '../util/defaults.ts';
import { checkSeed } from '../util/validation.ts';
import { checkMatrixShape, toNativeMatrix } from './native-matrix.ts';
import { toLabels } from './rows.ts';
import { checkTreeCount, Trees } from './trees.ts';

export interface ForestOptions extends CallOptions {
  /** The number of trees. Default: 100. */
  trees?: number;
  /** Default: 0. */
  seed?: number;
}

/** A random forest for the labels 0 and 1. */
export class Forest extends Trees {
  /** Returns the trees' mean vote for label 1 for each row. */
  async predict(rows: Matrix, options: CallOptions = {}): Promise<Float64Array> {
    return (await this.sumOutputs(rows, options)).map((votes) => votes / this.arrays.roots.length);
  }
}

/** Fits the TSGN paper's classifier to a matrix of finite numbers and a 0/1 label per row. */
export async function fitForest(
  rows: Matrix,
  labels: ArrayLike<number>,
  options: ForestOptions = {},
): Promise<Forest> {
  checkOptionNames(options);
  const treeCount = checkTreeCount(options.trees ?? defaultForestTreeCount);
  const seed = checkSeed(options.seed);
  const labelArray = toLabels(labels, checkMatrixShape(rows));
  const matrix = await toNativeMatrix(rows, options);
  const arrays = await runTask('learn', options, (task) =>
    addon.fitForest(task, matrix, labelArray, treeCount, seed),
  );
  return new Forest(arrays, rows.width);
}
