import { add, divide, multiply, sqrt, sum } from '../../../autodiff/arithmetic.ts';
import { stackedProduct } from '../../../autodiff/products.ts';
import { reshape } from '../../../autodiff/shapes.ts';
import {
  constant,
  getFixedSize,
  multiplySizes,
  type Shape,
  type Tensor,
} from '../../../autodiff/tensor.ts';
import { range } from '../../../util/collections.ts';
import type { SliceBatch } from './slice-batch.ts';

/** The nodes or clusters that a graph convolution runs on. */
export interface Level {
  /** Returns Â x, where Â is the symmetrically normalized A + I. */
  convolve(x: Tensor): Tensor;
}

/** Slices after soft pooling. A tensor has a row for each cluster of each period. */
export class Clusters implements Level {
  /** Cᵀ x, where C is the soft assignment of members to clusters. */
  readonly features: Tensor;
  readonly #stackShape: Shape;
  readonly #normalized: Tensor;

  /** `assignment` is C, with a row of cluster weights for each member. */
  constructor(batch: SliceBatch, assignment: Tensor, x: Tensor) {
    const clusterCount = getFixedSize(assignment, -1);
    const pooled = batch.poolByPeriod(assignment, x);
    this.#stackShape = pooled.shape.slice(0, -1);
    this.features = this.#toRows(pooled);
    const identity = range(0, clusterCount ** 2).map((cell) =>
      Number(cell % (clusterCount + 1) === 0),
    );
    const adjacency = batch.poolByPeriod(assignment, batch.sumNeighbors(assignment));
    const withSelfLoops = add(adjacency, constant(identity, [clusterCount, clusterCount]));
    const rootDegrees = sqrt(sum(withSelfLoops, -1));
    this.#normalized = divide(
      withSelfLoops,
      multiply(
        rootDegrees,
        reshape(rootDegrees, rootDegrees.shape.toSpliced(1, 2, 1, clusterCount)),
      ),
    );
  }

  convolve(x: Tensor): Tensor {
    return this.#toRows(stackedProduct(this.#normalized, this.toStack(x)));
  }

  /** Reshapes the rows of `x` to a matrix for each period. */
  toStack(x: Tensor): Tensor {
    return reshape(x, [...this.#stackShape, getFixedSize(x, -1)]);
  }

  #toRows(x: Tensor): Tensor {
    return reshape(x, [multiplySizes(this.#stackShape), getFixedSize(x, -1)]);
  }
}
