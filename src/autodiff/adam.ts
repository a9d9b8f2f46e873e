// The two programs of a training step, with the fields of native/core/neural/network.h.

import type { Program } from '../runtime/addon/index.ts';
import { getElement } from '../util/collections.ts';
import { epsilon, firstMomentDecay, secondMomentDecay } from './adam-schedule.ts';
import { add, divide, maximum, multiply, sqrt, subtract, sum } from './arithmetic.ts';
import { computeGradients } from './gradients.ts';
import { compile } from './onnx.ts';
import type { Scope } from './scope.ts';
import { createInput, type Tensor } from './tensor.ts';

/** Added to the gradient, or the moments of a zero gradient would decay to slow subnormal numbers. */
const gradientFloor = 1e-15;

/** Compiles the gradient of `loss` for one shard of a batch. */
export function compileGradient({ layout, tensors }: Scope, loss: Tensor): Program {
  return compile(
    computeGradients(loss, tensors).map((tensor, index) => {
      const { name, offset } = getElement(layout.parameters, index);
      return { name: `gradient/${name}`, tensor, field: 'gradient', offset };
    }),
  );
}

/**
 * Compiles the update: sums the shards' gradients, clips the norm to `maxNorm`, and takes an Adam
 * step. Each state vector is read by one operator that its next value depends on, so the input and
 * the output may share their memory.
 */
export function compileUpdate({ layout, lowering }: Scope, maxNorm: number): Program {
  const declareInput = (name: string, rowCount: string | number = 1) =>
    createInput(lowering, name, 'float32', [rowCount, layout.weightCount]);
  const total = sum(declareInput('gradients', 'shards'), 0);
  const norm = sqrt(sum(multiply(total, total), 0, 1));
  const gradient = add(multiply(total, divide(maxNorm, maximum(norm, maxNorm))), gradientFloor);
  const updateAverage = (name: string, value: Tensor, decay: number) =>
    add(multiply(declareInput(name), decay), multiply(value, 1 - decay));
  const firstMoment = updateAverage('firstMoment', gradient, firstMomentDecay);
  const secondMoment = updateAverage(
    'secondMoment',
    multiply(gradient, gradient),
    secondMomentDecay,
  );
  const direction = divide(firstMoment, add(sqrt(secondMoment), epsilon));
  const rate = createInput(lowering, 'rate', 'float32', [1]);
  const parameters = subtract(declareInput('parameters'), multiply(direction, rate));
  return compile(
    Object.entries({ parameters, firstMoment, secondMoment }).map(([field, tensor]) => ({
      name: `next/${field}`,
      tensor,
      field,
    })),
  );
}
