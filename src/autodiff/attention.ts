// Scaled dot-product attention of each row of x over a few other rows.

import { getElement } from '../util/collections.ts';
import { softmax } from './activations.ts';
import { add, multiply } from './arithmetic.ts';
import { gather } from './indexing.ts';
import { stackedProduct } from './products.ts';
import { reshape } from './shapes.ts';
import {
  applyKernel,
  getFixedSize,
  type Indices,
  multiplySizes,
  type Tensor,
  withGradient,
} from './tensor.ts';

/**
 * For each row, averages the rows of `x` that its row of `sequences` indexes, weighted by the
 * softmax of their scaled dot products with its query. Negative indices pad a short sequence.
 * The `portable` lowering has `attendInGroups` instead.
 */
export function attendToSequences(queries: Tensor, x: Tensor, sequences: Indices): Tensor {
  const operands = [queries, x, sequences];
  const results = applyKernel('SequenceAttention', operands, [x.shape, sequences.shape]);
  return withGradient(results[0], [queries, x], (gradient) =>
    applyKernel(
      'SequenceAttentionGradient',
      [gradient, ...results, ...operands],
      [x.shape, x.shape],
    ),
  );
}

/** The sequences in the grouped layout of native/core/neural/attention.h. */
export type AttentionGroups = Record<'members' | 'keys' | 'memberIndices', Indices> & {
  mask: Tensor;
};

/** Computes `attendToSequences` with a few matrix products for each group of rows. */
export function attendInGroups(queries: Tensor, x: Tensor, groups: AttentionGroups): Tensor {
  const keys = gather(x, groups.keys);
  const scaledQueries = multiply(queries, getFixedSize(queries, -1) ** -0.5);
  const scores = stackedProduct(gather(scaledQueries, groups.members), keys, 'right');
  const means = stackedProduct(softmax(add(scores, groups.mask)), keys);
  const rows = reshape(means, [multiplySizes(groups.members.shape), getElement(x.shape, 1)]);
  return gather(rows, groups.memberIndices);
}
