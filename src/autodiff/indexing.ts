// Operators that index the rows of a matrix. The core's kernels take a flat list of non-negative
// indices. The `portable` lowering takes indices of any shape, and counts negative ones from the end.

import { add, cast } from './arithmetic.ts';
import { getRowCount, reshapeValues } from './shapes.ts';
import {
  type AnyTensor,
  apply,
  applyKernel,
  checkShapes,
  type ElementType,
  getFixedSize,
  type Indices,
  multiplySizes,
  type Tensor,
  toInt64Tensor,
  withGradient,
} from './tensor.ts';

/** ONNX's Gather along the first axis, with no gradient. */
export function takeRows<Type extends ElementType>(
  x: Tensor<Type>,
  indices: Tensor<'int32' | 'int64'>,
): Tensor<Type> {
  const shape = [...indices.shape, ...x.shape.slice(1)];
  return apply('Gather', [x, indices], { type: x.type, shape });
}

/**
 * Combines each row of `values` with the indexed row of `base`, with no gradient. Avoids ScatterND,
 * whose CPU kernel has a data race on more than one thread.
 */
export function scatterRows<Type extends ElementType>(
  base: Tensor<Type>,
  indices: Indices,
  values: Tensor<Type>,
  reduction: 'add' | 'max',
): Tensor<Type> {
  const width = getFixedSize(base, -1);
  checkShapes(values.shape.join() === [...indices.shape, width].join(), 'scatterRows', values);
  const shape = [multiplySizes(indices.shape), width];
  const column = reshapeValues(indices, shape.with(1, 1));
  const elementIndices = apply('Expand', [column, toInt64Tensor([1, width])], {
    type: 'int32',
    shape,
  });
  const operands = [base, elementIndices, reshapeValues(values, shape)];
  return apply('ScatterElements', operands, base, { reduction });
}

/** Creates a matrix of zeros with the row count of `like`. */
export function createZeros<Type extends 'float32' | 'float64'>(
  like: AnyTensor,
  width: number,
  type: Type,
): Tensor<Type> {
  const shape = [...like.shape.slice(0, 1), width];
  const operands = [getRowCount(like), toInt64Tensor([width])];
  const sizes = apply('Concat', operands, { type: 'int64', shape: [2] }, { axis: 0 });
  if (type === 'float32') return apply('ConstantOfShape', [sizes], { type, shape });
  return cast(createZeros(like, width, 'float32'), type);
}

export function gather(x: Tensor, indices: Indices): Tensor {
  const [result] =
    x.lowering !== 'portable'
      ? applyKernel('GatherRows', [x, indices], [[...indices.shape, getFixedSize(x, -1)]])
      : [takeRows(x, indices)];
  return withGradient(result, [x], (gradient) => [
    {
      ...scatterSum(gradient, indices, x),
      addTo: (total) => scatterAdd(total, indices, gradient),
    },
  ]);
}

/** Returns `base` plus the indexed rows of `x`. */
export function gatherAdd(base: Tensor, indices: Indices, x: Tensor): Tensor {
  if (x.lowering === 'portable') return add(base, gather(x, indices));
  const [result] = applyKernel('GatherAdd', [base, indices, x], [base.shape]);
  return withGradient(result, [base, x], (gradient) => [
    gradient,
    scatterSum(gradient, indices, x),
  ]);
}

/** Returns `base` with each row of `values` added to the indexed row. */
export function scatterAdd(base: Tensor, indices: Indices, values: Tensor): Tensor {
  const [result] =
    values.lowering !== 'portable'
      ? applyKernel('ScatterRows', [base, indices, values], [base.shape])
      : [scatterRows(base, indices, values, 'add')];
  return withGradient(result, [base, values], (gradient) => [gradient, gather(gradient, indices)]);
}

/** Computes `scatterAdd` onto a matrix of zeros with the row count of `like`. */
export function scatterSum(values: Tensor, indices: Indices, like: AnyTensor): Tensor {
  const zeros = createZeros(like, getFixedSize(values, -1), 'float32');
  const [result] =
    values.lowering !== 'portable'
      ? applyKernel('ScatterRows', [like, indices, values], [zeros.shape], 1)
      : [scatterRows(zeros, indices, values, 'add')];
  return withGradient(result, [values], (gradient) => [gather(gradient, indices)]);
}
