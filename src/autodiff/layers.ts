import { type Activation, activate } from './activations.ts';
import { affine } from './products.ts';
import type { Scope } from './scope.ts';
import { getFixedSize, type Tensor } from './tensor.ts';

/** Computes x W + bias + residual, and applies the activation. The bias is initialised to 0. */
export function linear(
  scope: Scope,
  name: string,
  x: Tensor,
  width: number,
  options: Activation & { residual?: Tensor } = {},
): Tensor {
  const weights = scope.addMatrix(name, getFixedSize(x, -1), width);
  const bias = scope.addParameter(`${name}.bias`, [width], 0);
  return activate(affine(x, weights, options.residual), options, bias);
}
