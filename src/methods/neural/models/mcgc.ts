// MCGC (Zhang et al., 2021), a baseline of TEGDetector's paper. It reads a graph as one slice, and
// its two channels are the graph and its pooled form.

import { softmax } from '../../../autodiff/activations.ts';
import { reduceMax } from '../../../autodiff/arithmetic.ts';
import { linear } from '../../../autodiff/layers.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import { concat, reshape } from '../../../autodiff/shapes.ts';
import type { Tensor } from '../../../autodiff/tensor.ts';
import { Clusters, type Level } from './clusters.ts';
import { defineSlicedNetwork, sliceClustersOption, widthOption } from './definition.ts';
import { applyGcnLayer, applyMaxPoolHead } from './gcn-layers.ts';
import type { Embedding } from './slice-batch.ts';

/** Applies three graph convolutions, and concatenates their outputs. */
function applyBlock(
  scope: Scope,
  name: string,
  level: Level,
  x: Tensor | Embedding,
  width: number,
): Tensor {
  const first = applyGcnLayer(scope, `${name}.0`, level, x, width);
  const second = applyGcnLayer(scope, `${name}.1`, level, first, width);
  return concat([first, second, applyGcnLayer(scope, `${name}.2`, level, second, width)]);
}

export const mcgc = defineSlicedNetwork(
  {
    name: 'mcgc',
    options: { width: widthOption, clusters: sliceClustersOption },
    costs: {
      core: { step: 500, trainingRow: 0.68, inferenceRow: 0.27 },
      cuda: { step: 1050, trainingRow: 0.04, inferenceRow: 0.025 },
      minShardRows: 512,
    },
  },
  (scope, batch, { width, clusters: clusterCount }) => {
    const x = batch.embed(scope, width);
    const nodeRows = applyBlock(scope, 'nodes', batch, x, width);
    const assignmentRows = applyBlock(scope, 'assign', batch, x, width);
    const assignment = softmax(linear(scope, 'assign.out', assignmentRows, clusterCount));
    const clusters = new Clusters(batch, assignment, nodeRows);
    const clusterRows = applyBlock(scope, 'clusters', clusters, clusters.features, width);
    const pooled = clusters.toStack(clusterRows);
    const channels = [
      batch.maxByPeriod(nodeRows),
      reshape(reduceMax(pooled, 1), ['graphs', 3 * width]),
    ];
    return { vectors: applyMaxPoolHead(scope, concat(channels), width) };
  },
);
