// The programs that the core runs for a network.

import { logSoftmax } from '../../../autodiff/activations.ts';
import { compileGradient, compileUpdate } from '../../../autodiff/adam.ts';
import { divide, multiply, negate, sum } from '../../../autodiff/arithmetic.ts';
import { computeGradients } from '../../../autodiff/gradients.ts';
import { compile } from '../../../autodiff/onnx.ts';
import type { ParameterLayout } from '../../../autodiff/parameters.ts';
import { concat, reshape } from '../../../autodiff/shapes.ts';
import { constant, createInput, type Lowering, type Tensor } from '../../../autodiff/tensor.ts';
import type { NetworkPrograms, Program } from '../../../runtime/addon/index.ts';
import { getElement } from '../../../util/collections.ts';
import { createInternalError } from '../../../util/errors.ts';
import { SliceBatch } from '../models/slice-batch.ts';
import type { Architecture } from '../settings.ts';
import { defineNetwork, type Network } from './network.ts';

export interface ProgramRequest {
  architecture: Architecture;
  lowering: Lowering;
  purpose: 'inference' | 'training' | 'ranking';
}

export type CompiledNetwork = NetworkPrograms & ParameterLayout;

const maxGradientNorm = 0.5;

const compileOutputs = (outputs: Record<string, Tensor>) =>
  compile(Object.entries(outputs).map(([name, tensor]) => ({ name, tensor })));

/** Sums `values` over graphs and classes, weighted by the input `classWeights`. */
function sumWeighted({ scope }: Network, values: Tensor): Tensor {
  const weights = createInput(scope.lowering, 'classWeights', 'float32', values.shape);
  return sum(multiply(values, weights), 0, 1);
}

/**
 * Computes each period's contribution to the log-odds. The layers after the sum over time are
 * piecewise linear, so a graph's log-odds are the sum of its contributions and a bias term.
 */
function computePeriodContributions({ logits, periods, total }: Network): {
  contributions?: Tensor;
} {
  if (!periods || !total) return {};
  const logOdds = sum(multiply(logits, constant([-1, 1], [2])), 0, 1);
  const gradient = getElement(computeGradients(logOdds, [total]), 0);
  return { contributions: sum(multiply(periods, reshape(gradient, periods.shape.with(1, 1))), -1) };
}

/**
 * A slice's adjacency matrix enters only through products with it, so its gradient is the sum of
 * each product's gradient times its operand, transposed. The degrees are its product with ones.
 */
function compileGradientFactors(network: Network): Program {
  const { batch, logits } = network;
  if (!(batch instanceof SliceBatch))
    throw createInternalError('Only a network on slices can rank links.');
  const groups = [batch, ...batch.slices.filter(({ products }) => products.length > 0)].map(
    ({ products, degrees }) => products.concat({ x: divide(degrees, degrees), result: degrees }),
  );
  // Each graph's loss rises with the weighted logits, whose gradient never vanishes.
  const gradients = computeGradients(
    sumWeighted(network, logits),
    groups.flat().map(({ result }) => result),
  );
  const joinFactor = (parts: Tensor[]) =>
    parts.length === 1
      ? getElement(parts, 0)
      : concat([getElement(parts, 0), batch.joinSlices(parts.slice(1))]);
  return compileOutputs({
    left: joinFactor(groups.map((products) => concat(gradients.splice(0, products.length)))),
    right: joinFactor(groups.map((products) => concat(products.map(({ x }) => x)))),
  });
}

export function compileNetwork({
  architecture,
  lowering,
  purpose,
}: ProgramRequest): CompiledNetwork {
  const network = defineNetwork(architecture, { lowering, tracksProducts: purpose === 'ranking' });
  const { scope, vectors, logits } = network;
  if (purpose === 'ranking') return { ...scope.layout, main: compileGradientFactors(network) };
  const logProbabilities = logSoftmax(logits);
  if (purpose === 'inference') {
    const outputs = { vectors, logProbabilities, ...computePeriodContributions(network) };
    return { ...scope.layout, main: compileOutputs(outputs) };
  }
  return {
    ...scope.layout,
    main: compileGradient(scope, negate(sumWeighted(network, logProbabilities))),
    update: compileUpdate(scope, maxGradientNorm),
  };
}
