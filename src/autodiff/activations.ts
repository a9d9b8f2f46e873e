// Operators on entire rows. A row is the last axis.

import { getElement } from '../util/collections.ts';
import { add, exp, mean, multiply, subtract, sum } from './arithmetic.ts';
import {
  apply,
  applyKernel,
  applyMany,
  constant,
  getFixedSize,
  scalar,
  type Tensor,
  withGradient,
  withWidth,
} from './tensor.ts';

export interface Activation {
  hasRelu?: boolean;
  /**
   * After any ReLU, normalises each row to mean 0 and variance 1, with 1e-5 added to the variance.
   * There is no gain or bias, because the next linear layer can learn both.
   */
  hasLayerNorm?: boolean;
}

const fillRow = (x: Tensor, value: number) =>
  constant(new Float32Array(getFixedSize(x, -1)).fill(value), x.shape.slice(-1));

function applyRelu(x: Tensor): Tensor {
  const result = apply('Relu', [x], x);
  return withGradient(result, [x], (gradient) => {
    const isPositive = apply('Greater', [result, scalar(0)], { type: 'bool', shape: x.shape });
    return [apply('Where', [isPositive, gradient, scalar(0)], x)];
  });
}

function applyLayerNorm(x: Tensor): Tensor {
  const column = withWidth(x, 1);
  const shapes = [x.shape, column, column];
  const results = applyMany('LayerNormalization', [x, fillRow(x, 1)], 'float32', shapes);
  const [normalized, inverseDeviation] = [getElement(results, 0), getElement(results, 2)];
  return withGradient(normalized, [x], (gradient) => {
    const projection = multiply(normalized, mean(multiply(gradient, normalized), -1));
    const centered = subtract(gradient, mean(gradient, -1));
    return [multiply(subtract(centered, projection), inverseDeviation)];
  });
}

function activateByKernel(x: Tensor, bias: Tensor, { hasRelu, hasLayerNorm }: Activation): Tensor {
  const flags = (hasRelu ? 1 : 0) + (hasLayerNorm ? 2 : 0);
  const [result, inverseDeviation] = applyKernel(
    'Activate',
    [x, bias],
    hasLayerNorm ? [x.shape, withWidth(x, 1)] : [x.shape],
    flags,
  );
  const saved = inverseDeviation ? [result, inverseDeviation, x, bias] : [result];
  return withGradient(result, [x, bias], (gradient) =>
    applyKernel('ActivateGradient', [gradient, ...saved], [x.shape, bias.shape], flags),
  );
}

/** Adds `bias` to each row of a matrix, and applies the activation. */
export function activate(x: Tensor, activation: Activation, bias?: Tensor): Tensor {
  if (x.lowering !== 'portable') return activateByKernel(x, bias ?? fillRow(x, 0), activation);
  const biased = bias ? add(x, bias) : x;
  const rectified = activation.hasRelu ? applyRelu(biased) : biased;
  return activation.hasLayerNorm ? applyLayerNorm(rectified) : rectified;
}

export const relu = (x: Tensor) => activate(x, { hasRelu: true });
export const layerNorm = (x: Tensor) => activate(x, { hasLayerNorm: true });

export function softmax(x: Tensor): Tensor {
  if (x.lowering !== 'portable') {
    const [result] = applyKernel('RowSoftmax', [x], [x.shape]);
    return withGradient(result, [x], (gradient) =>
      applyKernel('RowSoftmaxGradient', [gradient, result], [x.shape]),
    );
  }
  const result = apply('Softmax', [x], x);
  return withGradient(result, [x], (gradient) => [
    multiply(result, subtract(gradient, sum(multiply(gradient, result), -1))),
  ]);
}

export function logSoftmax(x: Tensor): Tensor {
  const logProbabilities = apply('LogSoftmax', [x], x);
  return withGradient(logProbabilities, [x], (gradient) => [
    subtract(gradient, multiply(exp(logProbabilities), sum(gradient, -1))),
  ]);
}
