// The tensors of a batch of sliced graphs. They are also the inputs of an exported model, which
// docs/tegdetector.md describes.

import { type Links, sumLinks } from '../../../autodiff/adjacency.ts';
import { divide, multiply, reciprocal, sqrt } from '../../../autodiff/arithmetic.ts';
import { gather, gatherAdd } from '../../../autodiff/indexing.ts';
import { linear } from '../../../autodiff/layers.ts';
import { affine } from '../../../autodiff/products.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import { segmentMax, segmentPool, segmentSum } from '../../../autodiff/segments.ts';
import { concatRows } from '../../../autodiff/shapes.ts';
import {
  createInput,
  type Indices,
  type Lowering,
  type Shape,
  type Tensor,
} from '../../../autodiff/tensor.ts';
import { getElement, range } from '../../../util/collections.ts';
import { integerConstants } from '../../../util/constants.ts';

const { addressInputWidth, targetInputWidth } = integerConstants;

export interface BatchOptions {
  lowering: Lowering;
  /** Separates A from its normalization, so that the gradient of A follows from `products`. */
  tracksProducts?: boolean;
}

/** A matrix with a row for each node, which is a linear function of fewer columns. */
export interface Embedding {
  width: number;
  compute(): Tensor;
  /** Computes its product with `weights`, at the cost of `compute` alone. */
  multiplyBy(weights: Tensor): Tensor;
}

function declareInput<Type extends 'float32' | 'int32'>(
  lowering: Lowering,
  field: string,
  type: Type,
  shape: Shape,
): Tensor<Type> {
  return createInput(lowering, `teg_${field}`, type, shape, { field });
}

/** Members of slices, and the links between them. A tensor has a row for each member. */
class Members {
  /** The node of each row. */
  readonly nodes: Indices;
  /** The row sums of A + I. */
  readonly degrees: Tensor;
  /** With `tracksProducts`: every product with A, except the one that gives `degrees`. */
  readonly products: { x: Tensor; result: Tensor }[] = [];
  readonly #tracksProducts: boolean;
  readonly #adjacency: Links;
  readonly #normalized: Links;
  readonly #scales: Tensor;

  /** `rowCount` is the name of the symbolic dimension that counts the members. */
  constructor(
    { lowering, tracksProducts = false }: BatchOptions,
    prefix: string,
    rowCount: string,
  ) {
    const linkCount = `teg_${prefix}links`;
    const declareIndices = (field: string, size: string) =>
      declareInput(lowering, prefix + field, 'int32', [size]);
    this.nodes = declareIndices('nodes', rowCount);
    this.degrees = declareInput(lowering, `${prefix}degrees`, 'float32', [rowCount, 1]);
    const sources = declareIndices('tails', linkCount);
    const targets = declareIndices('heads', linkCount);
    const weights = declareInput(lowering, `${prefix}weights`, 'float32', [linkCount, 1]);
    const selfWeights = reciprocal(this.degrees);
    this.#tracksProducts = tracksProducts;
    this.#scales = sqrt(selfWeights);
    const linkScales = multiply(gather(this.#scales, sources), gather(this.#scales, targets));
    this.#adjacency = { sources, targets, weights, selfWeights: multiply(this.degrees, 0) };
    this.#normalized = { sources, targets, weights: multiply(weights, linkScales), selfWeights };
  }

  /** Returns A x, where A is the weighted adjacency matrix. */
  sumNeighbors(x: Tensor): Tensor {
    return this.#trackProduct(x, this.#adjacency);
  }

  /** Returns Â x, where Â = D^(-1/2) (A + I) D^(-1/2) and D has the row sums of A + I. */
  convolve(x: Tensor): Tensor {
    if (!this.#tracksProducts) return sumLinks(x, this.#normalized);
    const withSelfLoops = { ...this.#adjacency, selfWeights: divide(this.degrees, this.degrees) };
    return multiply(this.#trackProduct(multiply(x, this.#scales), withSelfLoops), this.#scales);
  }

  #trackProduct(x: Tensor, links: Links): Tensor {
    const result = sumLinks(x, links);
    this.products.push({ x, result });
    return result;
  }
}

/** The members of all slices at once. A period is one slice of one graph. */
export class SliceBatch extends Members {
  /** The members of each slice separately, for layers that depend on the previous slice. */
  readonly slices: Members[];
  readonly #periods: { ids: Indices; like: Tensor };

  constructor(options: BatchOptions, sliceCount: number) {
    // The members of a single slice are the nodes, in their own order, and its periods are the graphs.
    const [rowCount, periodCount] =
      sliceCount === 1 ? ['teg_nodes', 'graphs'] : ['teg_rows', 'periods'];
    super(options, '', rowCount);
    this.slices = range(0, sliceCount).map(
      (slice) => new Members(options, `${slice}_`, `teg_${slice}_rows`),
    );
    this.#periods = {
      ids: declareInput(options.lowering, 'periods', 'int32', [rowCount]),
      like: declareInput(options.lowering, 'sizes', 'float32', [periodCount, 1]),
    };
  }

  /** Applies a linear layer to each node's inputs and to those of its graph's target. */
  embed(scope: Scope, width: number): Embedding {
    const { lowering } = scope;
    const inputs = declareInput(lowering, 'inputs', 'float32', ['teg_nodes', addressInputWidth]);
    const owners = declareInput(lowering, 'owners', 'int32', ['teg_nodes']);
    const targets = declareInput(lowering, 'targets', 'float32', ['graphs', targetInputWidth]);
    const shared = linear(scope, 'target', targets, width);
    const inputWeights = scope.addMatrix('input', addressInputWidth, width);
    return {
      width,
      compute: () => gatherAdd(affine(inputs, inputWeights), owners, shared),
      multiplyBy: (weights) =>
        gatherAdd(affine(inputs, affine(inputWeights, weights)), owners, affine(shared, weights)),
    };
  }

  /** Concatenates the rows of each slice into the rows of all members. */
  joinSlices(parts: readonly Tensor[]): Tensor {
    return concatRows(parts, getElement(this.degrees.shape, 0));
  }

  meanByPeriod(x: Tensor): Tensor {
    return divide(segmentSum(x, this.#periods), this.#periods.like);
  }

  maxByPeriod(x: Tensor): Tensor {
    return segmentMax(x, this.#periods);
  }

  /** Returns the matrix `weights`ᵀ x over the members of each period. */
  poolByPeriod(weights: Tensor, x: Tensor): Tensor {
    return segmentPool(weights, x, this.#periods);
  }
}
