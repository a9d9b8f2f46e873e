// Stores a network's parameters in one vector, so that an update takes a dozen operators for any
// number of layers.

import { TsgnError } from '../util/errors.ts';

/** A network's parameters by name, each in row-major order. */
export type Weights = Record<string, Float32Array>;

export interface Parameter {
  name: string;
  offset: number;
  length: number;
  /** Each element is initialised uniformly between `-initialBound` and `initialBound`. */
  initialBound: number;
}

export interface ParameterLayout {
  parameters: Parameter[];
  /** The length of the vector, including the alignment padding between parameters. */
  weightCount: number;
}

export function drawInitialVector(layout: ParameterLayout, random: () => number): Float32Array {
  const vector = new Float32Array(layout.weightCount);
  for (const { offset, length, initialBound } of layout.parameters) {
    for (let index = offset; index < offset + length; index++)
      vector[index] = initialBound * (2 * random() - 1);
  }
  return vector;
}

export function splitVector({ parameters }: ParameterLayout, vector: Float32Array): Weights {
  return Object.fromEntries(
    parameters.map(({ name, offset, length }) => [name, vector.slice(offset, offset + length)]),
  );
}

export function getParameterValues(weights: Weights, { name, length }: Parameter): Float32Array {
  const values = weights[name];
  if (values?.length === length) return values;
  const expected = `${length} elements`;
  throw new TsgnError(
    'INVALID_MODEL',
    `Model array "${name}" must have ${expected}, received ${values?.length ?? 'no such array'}.`,
    { expected, received: values?.length },
  );
}

export function joinWeights(layout: ParameterLayout, weights: Weights): Float32Array {
  const vector = new Float32Array(layout.weightCount);
  for (const parameter of layout.parameters)
    vector.set(getParameterValues(weights, parameter), parameter.offset);
  return vector;
}
