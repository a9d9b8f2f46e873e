import { getElement } from '../util/collections.ts';
import { add, sumTo } from './arithmetic.ts';
import { isSameShape, transpose } from './shapes.ts';
import {
  apply,
  applyKernel,
  checkShapes,
  type Shape,
  type Tensor,
  withGradient,
} from './tensor.ts';

function multiplyMatrices(operands: Tensor[], shape: Shape, attributes = {}): Tensor {
  const product = apply('Gemm', operands, { type: 'float32', shape }, attributes);
  if (product.lowering === 'cuda' || operands.length > 2) return product;
  return {
    ...product,
    addTo: (total) => multiplyMatrices([...operands, total], shape, attributes),
  };
}

/** Computes x W + addend for two matrices. `addend` is one row, or a matrix of the result's shape. */
export function affine(x: Tensor, weights: Tensor, addend?: Tensor): Tensor {
  const [rowCount = 0, innerSize = 0] = x.shape;
  const [, width = 0] = weights.shape;
  const isValid = x.shape.length === 2 && isSameShape(weights.shape, [innerSize, width]);
  checkShapes(isValid, 'affine', x, weights);
  // CUDA's Gemm broadcasts an addend from a buffer that it reallocates under a CUDA graph.
  if (addend && x.lowering === 'cuda') return add(affine(x, weights), addend);
  const addends = addend ? [addend] : [];
  const operands = [x, weights, ...addends];
  return withGradient(multiplyMatrices(operands, [rowCount, width]), operands, (gradient) => [
    multiplyMatrices([gradient, weights], x.shape, { transB: 1 }),
    multiplyMatrices([x, gradient], weights.shape, { transA: 1 }),
    ...addends.map((term) => sumTo(gradient, term)),
  ]);
}

/** The operand of a product that is transposed. The array index is the flag of the CPU kernel. */
const transpositions = ['none', 'left', 'right'] as const;
type Transposition = (typeof transpositions)[number];

function multiplyStacks(a: Tensor, b: Tensor, transposed: Transposition, shape: Shape): Tensor {
  const result = { type: 'float32', shape } as const;
  const [isLeft, isRight] = [transposed === 'left', transposed === 'right'];
  if (a.lowering === 'cpu')
    return applyKernel('StackedProduct', [a, b], [shape], transpositions.indexOf(transposed))[0];
  if (a.lowering === 'cuda') {
    const attributes = { transA: Number(isLeft), transB: Number(isRight) };
    return apply('com.microsoft:FusedMatMul', [a, b], result, attributes);
  }
  return apply('MatMul', [isLeft ? transpose(a) : a, isRight ? transpose(b) : b], result);
}

/** The batched matrix product of two tensors of rank 3. */
export function stackedProduct(a: Tensor, b: Tensor, transposed: Transposition = 'none'): Tensor {
  const [batchSize = 0, ...sizes] = a.shape;
  const [rowCount = 0, innerSize = 0] = transposed === 'left' ? sizes.toReversed() : sizes;
  const width = getElement(b.shape, transposed === 'right' ? 1 : 2);
  const expectedShape =
    transposed === 'right' ? [batchSize, width, innerSize] : [batchSize, innerSize, width];
  checkShapes(a.shape.length === 3 && isSameShape(b.shape, expectedShape), 'stackedProduct', a, b);
  const result = multiplyStacks(a, b, transposed, [batchSize, rowCount, width]);
  return withGradient(result, [a, b], (gradient) => {
    if (transposed === 'left')
      return [stackedProduct(b, gradient, 'right'), stackedProduct(a, gradient)];
    if (transposed === 'right')
      return [stackedProduct(gradient, b), stackedProduct(gradient, a, 'left')];
    return [stackedProduct(gradient, b, 'right'), stackedProduct(a, gradient, 'left')];
  });
}
