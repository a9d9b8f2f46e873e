// U2GNN (Nguyen et al., 2022), in its form with sampled neighbours.

import { layerNorm } from '../../../autodiff/activations.ts';
import { linear } from '../../../autodiff/layers.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import { concat } from '../../../autodiff/shapes.ts';
import type { Tensor } from '../../../autodiff/tensor.ts';
import { defineIntegerOption } from '../../core/option-spec.ts';
import type { Batch } from './batch.ts';
import { defineGraphNetwork, widthOption } from './definition.ts';

/**
 * Each layer is a transformer's encoder step over a node's sequence, computed for the node's own
 * position alone. With one head, the query and key matrices only occur as one product, and so do the
 * value and output matrices, so each product is learnt as one matrix.
 */
function defineLayers(
  scope: Scope,
  batch: Batch,
  { width, neighbors }: { width: number; neighbors: number },
): Tensor {
  let x = linear(scope, 'input', batch.inputs, width);
  const outputs = ['layer0', 'layer1'].map((name) => {
    const attended = batch.attend(linear(scope, `${name}.query`, x, width), x, neighbors);
    const mixed = linear(scope, `${name}.value`, attended, width, {
      residual: x,
      hasLayerNorm: true,
    });
    const hidden = linear(scope, `${name}.expand`, mixed, 2 * width, { hasRelu: true });
    x = linear(scope, `${name}.shrink`, hidden, width, { residual: mixed, hasLayerNorm: true });
    return x;
  });
  // Sums grow with the graph, and sizes span four orders of magnitude within one set.
  return layerNorm(concat(outputs.map((output) => batch.sumByGraph(output))));
}

export const u2gnn = defineGraphNetwork(
  {
    name: 'u2gnn',
    options: {
      width: widthOption,
      neighbors: { ...defineIntegerOption('the neighbors sampled for a node', 1, 64), default: 8 },
    },
    costs: {
      core: { step: 250, trainingRow: 0.65, inferenceRow: 0.2 },
      cuda: { step: 550, trainingRow: 0.04, inferenceRow: 0.04 },
      minShardRows: 512,
    },
    vectorWidthFactor: 2,
  },
  defineLayers,
);
