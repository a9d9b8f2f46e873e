// The TSGN paper's classifier: standardization, PCA and a random forest.

import { Forest, fitForest } from '../../estimators/forest.ts';
import { createModelMismatchError, type ModelArrays } from '../../estimators/model-arrays.ts';
import { fitPca, projectRows } from '../../estimators/pca.ts';
import { getTreeArrays } from '../../estimators/trees.ts';
import { type Matrix, type Projection, type TreeArrays } from '../../runtime/addon/index.ts';
import { type CallOptions, omitProgress } from '../../runtime/task.ts';
import type { SplitScorer } from './capabilities.ts';

export interface VectorForestOptions {
  /** The number of trees. Default: 400 for `flow`, else 100. */
  trees?: number;
  /** The maximum number of principal components of the vectors that the forest reads. */
  components?: number;
}

export type PcaForestSettings = Required<VectorForestOptions>;

export class PcaForest implements Disposable {
  readonly #projection: Projection;
  readonly #forest: Forest;

  private constructor(projection: Projection, forest: Forest) {
    this.#projection = projection;
    this.#forest = forest;
  }

  static async fit(
    rows: Matrix,
    labels: Uint8Array,
    { trees, components, seed }: PcaForestSettings & { seed: number },
    callOptions: CallOptions,
  ): Promise<PcaForest> {
    const projection = await fitPca(rows, components, callOptions);
    const reducedRows = await projectRows(projection, rows, callOptions);
    const forest = await fitForest(reducedRows, labels, { ...callOptions, trees, seed });
    return new PcaForest(projection, forest);
  }

  static restore(arrays: ModelArrays, columnCount: number): PcaForest {
    const { center, axes } = arrays;
    if (!(center instanceof Float64Array && center.length === columnCount))
      throw createModelMismatchError('center', `a Float64Array of length ${columnCount}`, center);
    if (!(axes instanceof Float64Array && axes.length > 0 && axes.length % columnCount === 0)) {
      const expected = `a Float64Array whose length is a positive multiple of ${columnCount}`;
      throw createModelMismatchError('axes', expected, axes);
    }
    const forest = new Forest(getTreeArrays(arrays), axes.length / columnCount);
    return new PcaForest({ center, axes }, forest);
  }

  get arrays(): Projection & TreeArrays {
    return { ...this.#projection, ...this.#forest.arrays };
  }

  async predict(rows: Matrix, callOptions: CallOptions): Promise<Float64Array> {
    return this.#forest.predict(
      await projectRows(this.#projection, rows, callOptions),
      callOptions,
    );
  }

  [Symbol.dispose](): void {
    this.#forest.release();
  }
}

/** Fits PCA to `trainRows` once. The result fits a forest for each seed, and scores `testRows`. */
export async function createForestScorer(
  trainRows: Matrix,
  labels: Uint8Array,
  testRows: Matrix,
  { trees, components }: PcaForestSettings,
  outerOptions: CallOptions,
): Promise<SplitScorer> {
  const callOptions = omitProgress(outerOptions);
  const projection = await fitPca(trainRows, components, callOptions);
  const reducedTrainRows = await projectRows(projection, trainRows, callOptions);
  const reducedTestRows = await projectRows(projection, testRows, callOptions);
  return async (seed) => {
    using forest = await fitForest(reducedTrainRows, labels, { ...callOptions, trees, seed });
    return await forest.predict(reducedTestRows, callOptions);
  };
}
