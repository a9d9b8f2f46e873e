// Elementwise operators with NumPy's broadcasting, and reductions.

import { range } from '../util/collections.ts';
import { reshapeValues } from './shapes.ts';
import {
  type AnyTensor,
  apply,
  checkShapes,
  constant,
  countFixedElements,
  type ElementType,
  elementTypes,
  getFixedSize,
  multiplySizes,
  type Shape,
  scalar,
  type Tensor,
  toInt64Tensor,
  withGradient,
} from './tensor.ts';

type Operand = Tensor | number;
const toTensor = (operand: Operand) => (typeof operand === 'number' ? scalar(operand) : operand);

function broadcastShapes(a: AnyTensor, b: AnyTensor): Shape {
  return range(-Math.max(a.shape.length, b.shape.length), 0).map((axis) => {
    const [left = 1, right = 1] = [a.shape.at(axis), b.shape.at(axis)];
    checkShapes(left === right || left === 1 || right === 1, 'broadcasting', a, b);
    return left === 1 ? right : left;
  });
}

function expandLike(gradient: Tensor, x: Tensor): Tensor {
  const sizes = apply('Shape', [x], { type: 'int64', shape: [x.shape.length] });
  return apply('Expand', [gradient, sizes], x);
}

const maxSummingMatrixElements = 2 ** 14;

/**
 * Computes `scale` times the sum over one short axis as a product with a constant matrix, because
 * CUDA's ReduceSum gives each short row a thread block or calls cuDNN. Returns undefined in other
 * lowerings, and for a long axis.
 */
function sumByProduct(x: Tensor, axis: number, scale: number): Tensor | undefined {
  const inner = x.shape.slice(axis);
  const inputCount = countFixedElements(inner);
  const outputCount = countFixedElements(inner.slice(1));
  const isShort =
    inner.length < x.shape.length &&
    inner.every(Number.isInteger) &&
    inputCount * outputCount <= maxSummingMatrixElements;
  if (x.lowering !== 'cuda' || !isShort) return undefined;
  const matrix = new Float32Array(inputCount * outputCount);
  for (const row of range(0, inputCount)) matrix[row * outputCount + (row % outputCount)] = scale;
  const rowCount = multiplySizes(x.shape.slice(0, axis));
  const product = apply(
    'Gemm',
    [reshapeValues(x, [rowCount, inputCount]), constant(matrix, [inputCount, outputCount])],
    { type: 'float32', shape: [rowCount, outputCount] },
  );
  return reshapeValues(product, x.shape.with(axis, 1));
}

/** Sums over `axes`, which are kept with size 1. Negative axes count from the end. */
export function sum(x: Tensor, ...axes: number[]): Tensor {
  const shape = axes.reduce((sizes, axis) => sizes.with(axis, 1), x.shape);
  const total =
    (axes.length === 1 ? sumByProduct(x, axes[0] ?? 0, 1) : undefined) ??
    apply('ReduceSum', [x, toInt64Tensor(axes)], { type: 'float32', shape });
  return withGradient(total, [x], (gradient) => [expandLike(gradient, x)]);
}

/** Averages over one axis of fixed size, which is kept with size 1. */
export function mean(x: Tensor, axis: number): Tensor {
  const scale = 1 / getFixedSize(x, axis);
  const result = sumByProduct(x, axis, scale) ?? multiply(sum(x, axis), scale);
  return withGradient(result, [x], (gradient) => [expandLike(multiply(gradient, scale), x)]);
}

/** The maximum over one axis, which is kept with size 1. Tied values split the gradient equally. */
export function reduceMax(x: Tensor, axis: number): Tensor {
  const shape = x.shape.with(axis, 1);
  const max = apply('ReduceMax', [x, toInt64Tensor([axis])], { type: 'float32', shape });
  return withGradient(max, [x], (gradient) => {
    const isMax = subtract(1, isGreater(max, x));
    return [multiply(isMax, divide(gradient, sum(isMax, axis)))];
  });
}

/** Sums `gradient` over the axes along which `operand` was broadcast. Not differentiable. */
export function sumTo(gradient: Tensor, operand: Tensor): Tensor {
  const addedAxisCount = gradient.shape.length - operand.shape.length;
  const broadcastAxes = range(-operand.shape.length, 0).filter(
    (axis) => operand.shape.at(axis) !== gradient.shape.at(axis),
  );
  const total = broadcastAxes.length > 0 ? sum(gradient, ...broadcastAxes) : gradient;
  if (addedAxisCount === 0) return total;
  return apply('ReduceSum', [total, toInt64Tensor(range(0, addedAxisCount))], operand, {
    keepdims: 0,
  });
}

function defineBinaryOperator(
  operator: 'Add' | 'Sub' | 'Mul' | 'Div' | 'Max',
  backward: (gradient: Tensor, a: Tensor, b: Tensor, result: Tensor) => [Tensor, Tensor],
) {
  return (left: Operand, right: Operand): Tensor => {
    const [a, b] = [toTensor(left), toTensor(right)];
    const result = apply(operator, [a, b], { type: 'float32', shape: broadcastShapes(a, b) });
    return withGradient(result, [a, b], (gradient) => {
      const [gradientA, gradientB] = backward(gradient, a, b, result);
      return [sumTo(gradientA, a), sumTo(gradientB, b)];
    });
  };
}

function defineUnaryOperator(
  operator: 'Neg' | 'Reciprocal' | 'Sqrt' | 'Exp' | 'Sigmoid' | 'Tanh',
  backward: (gradient: Tensor, result: Tensor) => Tensor,
) {
  return (x: Tensor): Tensor => {
    const result = apply(operator, [x], x);
    return withGradient(result, [x], (gradient) => [backward(gradient, result)]);
  };
}

/** Converts the element type. Not differentiable. */
export function cast<Type extends ElementType>(x: AnyTensor, type: Type): Tensor<Type> {
  return apply('Cast', [x], { type, shape: x.shape }, { to: elementTypes[type] });
}

/** 1 where `a > right`, and otherwise 0. Not differentiable. */
export function isGreater(a: Tensor, right: Operand): Tensor {
  const b = toTensor(right);
  return cast(apply('Greater', [a, b], { type: 'bool', shape: broadcastShapes(a, b) }), 'float32');
}

export const add = defineBinaryOperator('Add', (gradient) => [gradient, gradient]);
export const subtract = defineBinaryOperator('Sub', (gradient) => [gradient, negate(gradient)]);
export const multiply = defineBinaryOperator('Mul', (gradient, a, b) => [
  multiply(gradient, b),
  multiply(gradient, a),
]);
export const divide = defineBinaryOperator('Div', (gradient, _, b, quotient) => {
  const gradientA = divide(gradient, b);
  return [gradientA, negate(multiply(gradientA, quotient))];
});
export const maximum = defineBinaryOperator('Max', (gradient, a, b) => {
  const gradientA = multiply(gradient, isGreater(a, b));
  return [gradientA, subtract(gradient, gradientA)];
});

export const negate = defineUnaryOperator('Neg', (gradient): Tensor => negate(gradient));
export const reciprocal = defineUnaryOperator('Reciprocal', (gradient, result) =>
  negate(multiply(gradient, multiply(result, result))),
);
export const sqrt = defineUnaryOperator('Sqrt', (gradient, root) =>
  divide(gradient, add(root, root)),
);
export const exp = defineUnaryOperator('Exp', (gradient, power) => multiply(gradient, power));
export const sigmoid = defineUnaryOperator('Sigmoid', (gradient, result) =>
  multiply(multiply(gradient, result), subtract(1, result)),
);
export const tanh = defineUnaryOperator('Tanh', (gradient, result) =>
  multiply(gradient, subtract(1, multiply(result, result))),
);
