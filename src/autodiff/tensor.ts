// A tensor is a symbolic node of a computation graph. ONNX Runtime computes its values later.

import { getElement } from '../util/collections.ts';
import { createInternalError } from '../util/errors.ts';

/**
 * The operator set in which a computation is expressed. `cpu` and `cuda` use the core's fused
 * kernels, and `cuda` only operators that take linear time and that a CUDA graph can replay.
 * `portable` uses only standard ONNX operators, for exported files and WebGPU.
 */
export const lowerings = ['cpu', 'cuda', 'portable'] as const;
export type Lowering = (typeof lowerings)[number];

export const opset = 18;

/** The codes of ONNX's `TensorProto.DataType`. */
export const elementTypes = { float32: 1, int32: 6, int64: 7, bool: 9, float64: 11 } as const;
export type ElementType = keyof typeof elementTypes;

export type Values =
  Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer> | BigInt64Array<ArrayBuffer>;

/** A string is a symbolic size, which varies between batches. Equal strings are equal sizes. */
export type Size = number | string;
export type Shape = readonly Size[];

/** An ONNX attribute. A `number` is encoded as an integer; floats need a `Float32Array`. */
export type Attribute = number | string | readonly number[] | readonly string[] | Float32Array;

export interface Operation {
  operator: string;
  /** Empty for the standard operators. */
  domain: string;
  operands: readonly AnyTensor[];
  attributes: Record<string, Attribute>;
  resultType: ElementType;
  resultShapes: readonly Shape[];
}

/** The location of an input or an output in the core: from `offset` in the array named `field`. */
export interface Storage {
  field: string;
  offset: number;
}

export type Origin =
  | ({ kind: 'input'; name: string } & Storage)
  | { kind: 'constant'; values: Values; name?: string }
  | { kind: 'result'; operation: Operation; index: number };

export interface Tensor<Type extends ElementType = 'float32'> {
  readonly type: Type;
  readonly shape: Shape;
  readonly origin: Origin;
  /** A result has the lowering of its operands. A constant has none. */
  readonly lowering?: Lowering;
  readonly derivation?: Derivation;
  /** Computes `total` plus this tensor. Defined if a fused form costs less than an addition. */
  readonly addTo?: (total: Tensor) => Tensor;
}

/** A node of the backward graph. `backward` maps the results' gradients to the sources' gradients. */
export interface Derivation {
  sources: readonly Tensor[];
  results: readonly Tensor[];
  backward(...gradients: Tensor[]): Tensor[];
}

export type AnyTensor = Tensor<ElementType>;
export type Indices = Tensor<'int32'>;

export function createInput<Type extends ElementType>(
  lowering: Lowering,
  name: string,
  type: Type,
  shape: Shape,
  { field = name, offset = 0 }: Partial<Storage> = {},
): Tensor<Type> {
  return { type, shape, lowering, origin: { kind: 'input', name, field, offset } };
}

export function constant(values: ArrayLike<number>, shape: Shape, name?: string): Tensor {
  const origin = { kind: 'constant', values: Float32Array.from(values), name } as const;
  return { type: 'float32', shape, origin };
}

export const scalar = (value: number) => constant([value], []);

/** Creates a constant of axes or sizes, which ONNX takes as operands. Only those have type `int64`. */
export function toInt64Tensor(values: readonly number[] | number): Tensor<'int64'> {
  const list = [values].flat();
  return {
    type: 'int64',
    shape: typeof values === 'number' ? [] : [list.length],
    origin: { kind: 'constant', values: BigInt64Array.from(list, BigInt) },
  };
}

/** Applies an operator with any number of results and no gradient. `operator` may be `domain:name`. */
export function applyMany<Type extends ElementType>(
  operator: string,
  operands: readonly AnyTensor[],
  type: Type,
  shapes: readonly Shape[],
  attributes: Operation['attributes'] = {},
): Tensor<Type>[] {
  const [name = '', domain = ''] = operator.split(':').toReversed();
  const operation = {
    operator: name,
    domain,
    operands,
    attributes,
    resultType: type,
    resultShapes: shapes,
  };
  const lowering = operands.find((operand) => operand.lowering)?.lowering;
  return shapes.map((shape, index) => ({
    type,
    shape,
    lowering,
    origin: { kind: 'result', operation, index },
  }));
}

/** Applies an operator with one result and no gradient. */
export function apply<Type extends ElementType>(
  operator: string,
  operands: readonly AnyTensor[],
  { type, shape }: { type: Type; shape: Shape },
  attributes: Operation['attributes'] = {},
): Tensor<Type> {
  return getElement(applyMany(operator, operands, type, [shape], attributes), 0);
}

/** Applies a kernel of the core. native/core/tensor/kernels/ documents its operands and flags. */
export function applyKernel(
  name: string,
  operands: readonly AnyTensor[],
  shapes: readonly [Shape, ...Shape[]],
  flags = 0,
): [Tensor, ...Tensor[]] {
  const results = applyMany(`tsgn:${name}`, operands, 'float32', shapes, { flags });
  return [getElement(results, 0), ...results.slice(1)];
}

export function withGradients(
  plainResults: readonly Tensor[],
  sources: readonly Tensor[],
  backward: Derivation['backward'],
): Tensor[] {
  const results: Tensor[] = [];
  const derivation = { sources, results, backward };
  for (const result of plainResults) results.push({ ...result, derivation });
  return results;
}

export function withGradient(
  result: Tensor,
  sources: readonly Tensor[],
  backward: (gradient: Tensor) => Tensor[],
): Tensor {
  return getElement(withGradients([result], sources, backward), 0);
}

/** Throws INTERNAL unless `isValid`: the library defines every network, so a mismatch is a bug. */
export function checkShapes(isValid: boolean, operation: string, ...tensors: AnyTensor[]): void {
  if (isValid) return;
  const shapes = tensors.map(({ shape }) => `[${shape.join()}]`).join(', ');
  throw createInternalError(`Invalid shapes for ${operation}: ${shapes}.`);
}

/** Returns the size of an axis, which must not be symbolic. Negative axes count from the end. */
export function getFixedSize(tensor: AnyTensor, axis: number): number {
  const size = tensor.shape.at(axis);
  checkShapes(typeof size === 'number', `the fixed size of axis ${axis}`, tensor);
  return Number(size);
}

export function withWidth({ shape }: AnyTensor, width: number): Shape {
  return [...shape.slice(0, -1), width];
}

/** Returns the product of the sizes that are not symbolic. */
export function countFixedElements(shape: Shape): number {
  return shape.reduce<number>((count, size) => count * (typeof size === 'number' ? size : 1), 1);
}

/** Returns the size of the axis that results from flattening axes of `sizes`. */
export function multiplySizes(sizes: Shape): Size {
  return sizes.every(Number.isInteger) ? countFixedElements(sizes) : sizes.join('*');
}
