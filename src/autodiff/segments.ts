// Reductions over a partition of the rows of a matrix.

import { getElement } from '../util/collections.ts';
import { divide, isGreater, multiply, subtract } from './arithmetic.ts';
import { createZeros, gather, scatterRows, scatterSum } from './indexing.ts';
import { reshape } from './shapes.ts';
import {
  type AnyTensor,
  applyKernel,
  getFixedSize,
  type Indices,
  type Shape,
  type Tensor,
  withGradient,
} from './tensor.ts';

/** A partition of rows into non-empty, contiguous segments. */
export interface Segments {
  /** The segment of each row. */
  ids: Indices;
  /** Any tensor with a row for each segment. */
  like: AnyTensor;
}

/** Returns the additional output that a CUDA kernel takes as scratch memory for each segment. */
function listScratchShapes(x: Tensor, like: AnyTensor, width: number): Shape[] {
  return x.lowering === 'cuda' ? [[getElement(like.shape, 0), width]] : [];
}

export function segmentSum(x: Tensor, { ids, like }: Segments): Tensor {
  if (x.lowering === 'portable') return scatterSum(x, ids, like);
  const shape = [getElement(like.shape, 0), getFixedSize(x, -1)];
  const [result] = applyKernel(
    'SegmentSum',
    [x, ids, like],
    [shape, ...listScratchShapes(x, like, 2 * getFixedSize(x, -1))],
  );
  return withGradient(result, [x], (gradient) => [gather(gradient, ids)]);
}

/** The columnwise maximum of each segment. Tied values split the gradient equally. */
export function segmentMax(x: Tensor, { ids, like }: Segments): Tensor {
  const zeros = createZeros(like, getFixedSize(x, -1), 'float32');
  if (x.lowering !== 'portable') {
    const [maxima] = applyKernel('SegmentMax', [x, ids, like], [zeros.shape]);
    return withGradient(maxima, [x], (gradient) =>
      applyKernel(
        'SegmentMaxGradient',
        [gradient, maxima, x, ids],
        [x.shape, ...listScratchShapes(x, like, getFixedSize(x, -1))],
      ).slice(0, 1),
    );
  }
  const maxima = scatterRows(subtract(zeros, 3e38), ids, x, 'max');
  return withGradient(maxima, [x], (gradient) => {
    const isMax = subtract(1, isGreater(gather(maxima, ids), x));
    return [multiply(isMax, gather(divide(gradient, scatterSum(isMax, ids, like)), ids))];
  });
}

/** For each segment, the matrix `weights`ᵀ x over its rows. */
export function segmentPool(weights: Tensor, x: Tensor, segments: Segments): Tensor {
  const { ids, like } = segments;
  const [clusterCount, width] = [getFixedSize(weights, -1), getFixedSize(x, -1)];
  const shape = [getElement(like.shape, 0), clusterCount, width];
  if (x.lowering !== 'portable') {
    const [result] = applyKernel(
      'SegmentPool',
      [weights, x, ids, like],
      [shape, ...listScratchShapes(x, like, 2 * clusterCount * width)],
    );
    return withGradient(result, [weights, x], (gradient) =>
      applyKernel('SegmentPoolGradient', [gradient, weights, x, ids], [weights.shape, x.shape]),
    );
  }
  const rowCount = getElement(x.shape, 0);
  const products = multiply(
    reshape(weights, [rowCount, clusterCount, 1]),
    reshape(x, [rowCount, 1, width]),
  );
  return reshape(segmentSum(reshape(products, [rowCount, clusterCount * width]), segments), shape);
}
