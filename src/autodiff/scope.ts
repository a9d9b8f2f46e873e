import { getElement } from '../util/collections.ts';
import { getParameterValues, type ParameterLayout, type Weights } from './parameters.ts';
import {
  constant,
  countFixedElements,
  createInput,
  type Lowering,
  type Origin,
  type Tensor,
} from './tensor.ts';

/** A parameter's offset is a multiple of this many elements, as CUDA kernels require of a tensor. */
const alignment = 16;

/** Collects the parameters of a network while it is defined. */
export class Scope {
  readonly lowering: Lowering;
  readonly layout: ParameterLayout = { parameters: [], weightCount: 0 };
  /** The tensor of each element of `layout.parameters`. */
  readonly tensors: Tensor[] = [];

  constructor(lowering: Lowering) {
    this.lowering = lowering;
  }

  /** Declares a parameter that is initialised uniformly between `-initialBound` and `initialBound`. */
  addParameter(name: string, shape: readonly number[], initialBound: number): Tensor {
    const { weightCount: offset } = this.layout;
    const length = countFixedElements(shape);
    const tensor = createInput(this.lowering, name, 'float32', shape, {
      field: 'parameters',
      offset,
    });
    this.tensors.push(tensor);
    this.layout.parameters.push({ name, offset, length, initialBound });
    this.layout.weightCount += alignment * Math.ceil(length / alignment);
    return tensor;
  }

  /** Declares a layer's weight matrix, with Glorot's uniform initialisation. */
  addMatrix(name: string, rowCount: number, width: number): Tensor {
    return this.addParameter(
      `${name}.weight`,
      [rowCount, width],
      Math.sqrt(6 / (rowCount + width)),
    );
  }

  /** Returns the bindings for `compile` that make each parameter a constant named `prefix + name`. */
  bindWeights(weights: Weights, prefix: string): [Origin, Tensor][] {
    return this.layout.parameters.map((parameter, index) => {
      const { origin, shape } = getElement(this.tensors, index);
      return [
        origin,
        constant(getParameterValues(weights, parameter), shape, prefix + parameter.name),
      ];
    });
  }
}
