// Operators that rearrange elements without changing their values.

import { getElement, sum } from '../util/collections.ts';
import {
  type AnyTensor,
  apply,
  applyMany,
  checkShapes,
  countFixedElements,
  type ElementType,
  getFixedSize,
  type Shape,
  type Size,
  type Tensor,
  toInt64Tensor,
  withGradient,
  withGradients,
  withWidth,
} from './tensor.ts';

/**
 * CUDA's Concat and Split stage their arguments in host memory, which a CUDA graph cannot replay,
 * unless they have at most this many parts, all of one size.
 */
const maxCudaParts = 32;
/** WebGPU guarantees only eight buffers per operator, and the unsplit tensor takes one. */
const maxPortableParts = 7;

export const isSameShape = (a: Shape, b: Shape) => a.join() === b.join();

/** `reshape` for any type, with no gradient. */
export function reshapeValues<Type extends ElementType>(
  x: Tensor<Type>,
  shape: Shape,
): Tensor<Type> {
  if (isSameShape(x.shape, shape)) return x;
  const sizes = shape.map((size, axis) =>
    typeof size === 'number' ? size : size === x.shape[axis] ? 0 : -1,
  );
  const unknownCount = sizes.filter((size) => size === -1).length;
  checkShapes(
    unknownCount === 1 ||
      (unknownCount === 0 && countFixedElements(shape) === countFixedElements(x.shape)),
    `reshape to [${shape.join()}]`,
    x,
  );
  return apply('Reshape', [x, toInt64Tensor(sizes)], { type: x.type, shape });
}

/** In `shape`, a symbolic size that `x` has on the same axis is kept, and one other is inferred. */
export function reshape(x: Tensor, shape: Shape): Tensor {
  if (isSameShape(x.shape, shape)) return x;
  return withGradient(reshapeValues(x, shape), [x], (gradient) => [reshape(gradient, x.shape)]);
}

/** Swaps the last two axes. */
export function transpose(x: Tensor): Tensor {
  const lastAxis = x.shape.length - 1;
  const perm = x.shape.map((_, axis) => (axis < lastAxis - 1 ? axis : 2 * lastAxis - 1 - axis));
  const shape = perm.map((axis) => getElement(x.shape, axis));
  const result = apply('Transpose', [x], { type: 'float32', shape }, { perm });
  return withGradient(result, [x], (gradient) => [transpose(gradient)]);
}

export const getRowCount = (x: AnyTensor) =>
  apply('Shape', [x], { type: 'int64', shape: [1] }, { end: 1 });

/** Concatenates `parts` along `axis`. On CUDA the parts must have equal sizes. */
function joinParts(parts: readonly Tensor[], axis: number, shape: Shape): Tensor {
  const first = getElement(parts, 0);
  if (first.lowering !== 'cuda' || parts.length <= maxCudaParts)
    return apply('Concat', parts, { type: 'float32', shape }, { axis });
  // Two equal halves, where an odd count repeats its first part and then drops it.
  const evenParts = parts.length % 2 === 0 ? parts : [first, ...parts];
  const getShape = (count: number) => shape.with(axis, `${first.shape.at(axis)}*${count}`);
  const halves = [
    evenParts.slice(0, evenParts.length / 2),
    evenParts.slice(evenParts.length / 2),
  ].map((half) => joinParts(half, axis, getShape(half.length)));
  if (evenParts === parts) return joinParts(halves, axis, shape);
  const start = axis === 0 ? getRowCount(first) : toInt64Tensor([getFixedSize(first, axis)]);
  const joined = joinParts(halves, axis, getShape(evenParts.length));
  const bounds = [start, toInt64Tensor([2 ** 31 - 1]), toInt64Tensor([axis])];
  return apply('Slice', [joined, ...bounds], { type: 'float32', shape });
}

/** Concatenates `parts` along the last axis by padding each with zeros and adding them. */
function addPaddedParts(parts: readonly Tensor[], shape: Shape): Tensor {
  const resultType = { type: 'float32', shape } as const;
  const otherAxes = shape.slice(1).map(() => 0);
  let end = 0;
  return parts
    .map((part) => {
      const start = end;
      end += getFixedSize(part, -1);
      const pads = [...otherAxes, start, ...otherAxes, Number(shape.at(-1)) - end];
      return apply('Pad', [part, toInt64Tensor(pads)], resultType);
    })
    .reduce((total, part) => apply('Add', [total, part], resultType));
}

/** Concatenates tensors along the last axis. */
export function concat(parts: readonly Tensor[]): Tensor {
  const first = getElement(parts, 0);
  const widths = parts.map((part) => getFixedSize(part, -1));
  const shape = withWidth(first, sum(widths));
  const isCompatible = (part: Tensor) => isSameShape(part.shape.slice(0, -1), shape.slice(0, -1));
  checkShapes(parts.every(isCompatible), 'concat', ...parts);
  const result =
    first.lowering === 'cuda' && new Set(widths).size > 1
      ? addPaddedParts(parts, shape)
      : joinParts(parts, -1, shape);
  return withGradient(result, parts, (gradient) => split(gradient, widths));
}

/** Splits a tensor along the last axis. */
export function split(x: Tensor, widths: readonly number[]): Tensor[] {
  checkShapes(sum(widths) === getFixedSize(x, -1), `split into ${widths.join()}`, x);
  const shapes = widths.map((width) => withWidth(x, width));
  const isOneOperator =
    x.lowering === 'cuda'
      ? new Set(widths).size === 1 && widths.length <= maxCudaParts
      : x.lowering === 'cpu' || widths.length <= maxPortableParts;
  let end = 0;
  const parts = isOneOperator
    ? applyMany('Split', [x, toInt64Tensor(widths)], 'float32', shapes, { axis: -1 })
    : widths.map((width, index) => {
        const bounds = [[end], [(end += width)], [-1]].map(toInt64Tensor);
        return apply('Slice', [x, ...bounds], {
          type: 'float32',
          shape: getElement(shapes, index),
        });
      });
  return withGradients(parts, [x], (...gradients) => [concat(gradients)]);
}

/** Concatenates along axis 0, whose new size is `rowCount`. On CUDA the parts must have equal sizes. */
export function concatRows(parts: readonly Tensor[], rowCount: Size): Tensor {
  const shape = getElement(parts, 0).shape.with(0, rowCount);
  checkShapes(
    parts.every((part) => isSameShape(part.shape.with(0, rowCount), shape)),
    'concatRows',
    ...parts,
  );
  return withGradient(joinParts(parts, 0, shape), parts, (gradient) => {
    let end = toInt64Tensor([0]);
    return parts.map((part) => {
      const begin = end;
      end = apply('Add', [begin, getRowCount(part)], begin);
      return apply('Slice', [gradient, begin, end], part);
    });
  });
}
