// Diffpool (Ying et al., 2018), with the layers of the TSGN paper's code.

import { softmax } from '../../../autodiff/activations.ts';
import { divide, maximum, mean, sum } from '../../../autodiff/arithmetic.ts';
import { linear } from '../../../autodiff/layers.ts';
import { stackedProduct } from '../../../autodiff/products.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import { concat, reshape } from '../../../autodiff/shapes.ts';
import { getFixedSize, type Tensor } from '../../../autodiff/tensor.ts';
import type { Batch } from './batch.ts';
import { defineClustersOption, defineGraphNetwork, widthOption } from './definition.ts';

/** The graphs before or after a pooling. Tensors have a row for each node or cluster. */
interface Level {
  features: Tensor;
  /** Returns A x, where A is the adjacency matrix. */
  sumNeighbors(x: Tensor): Tensor;
  /** Returns A x, with each row divided by A's row sum if that is above 1. */
  averageNeighbors(x: Tensor): Tensor;
  /** Returns a function that computes Sᵀ x for each graph, where S is `assignment`. */
  pool(assignment: Tensor): (x: Tensor) => Tensor;
}

function createPooledLevel(features: Tensor, adjacency: Tensor): Level {
  const clusters = getFixedSize(adjacency, -1);
  const toRows = (x: Tensor) => reshape(x, [`graphs*${clusters}`, getFixedSize(x, -1)]);
  const toStack = (x: Tensor) => reshape(x, ['graphs', clusters, getFixedSize(x, -1)]);
  const multiplyBy = (matrix: Tensor) => (x: Tensor) => toRows(stackedProduct(matrix, toStack(x)));
  return {
    features: toRows(features),
    sumNeighbors: multiplyBy(adjacency),
    averageNeighbors: multiplyBy(divide(adjacency, maximum(sum(adjacency, -1), 1))),
    pool: (assignment) => (x) => stackedProduct(toStack(assignment), toStack(x), 'left'),
  };
}

/**
 * Applies three GraphSAGE layers, and concatenates their outputs. The last layer of an assignment
 * block has `clusters` columns.
 */
function applyBlock(
  scope: Scope,
  name: string,
  level: Level,
  width: number,
  clusters?: number,
): Tensor {
  const applyLayer = (index: number, x: Tensor, size = width, hasLayerNorm = true) =>
    linear(scope, `${name}.${index}`, concat([x, level.averageNeighbors(x)]), size, {
      hasRelu: true,
      hasLayerNorm,
    });
  const first = applyLayer(0, level.features);
  const second = applyLayer(1, first);
  // Normalising as few as two columns would keep only their order, and magnify rounding errors.
  const third = applyLayer(2, second, clusters, clusters === undefined);
  return concat([first, second, third]);
}

function defineLayers(
  scope: Scope,
  batch: Batch,
  { width, clusters }: { width: number; clusters: number },
): Tensor {
  const lastClusterCount = Math.ceil(clusters / 4);
  let level: Level = {
    features: batch.inputs,
    ...batch.getAdjacency(),
    pool: (assignment) => batch.poolByGraph(assignment),
  };
  for (const [depth, clusterCount] of [clusters, lastClusterCount].entries()) {
    const embedded = applyBlock(scope, `embed${depth}`, level, width);
    const assignmentRows = applyBlock(scope, `assign${depth}`, level, width, clusterCount);
    const assignment = softmax(
      linear(scope, `assign${depth}.out`, assignmentRows, clusterCount, { hasRelu: true }),
    );
    const pool = level.pool(assignment);
    level = createPooledLevel(pool(embedded), pool(level.sumNeighbors(assignment)));
  }
  const rows = applyBlock(scope, 'embed2', level, width);
  const pooled = mean(reshape(rows, ['graphs', lastClusterCount, 3 * width]), 1);
  return linear(scope, 'vector', reshape(pooled, ['graphs', 3 * width]), width, { hasRelu: true });
}

export const diffpool = defineGraphNetwork(
  {
    name: 'diffpool',
    options: { width: widthOption, clusters: { ...defineClustersOption(256), default: 8 } },
    costs: {
      core: { step: 700, trainingRow: 1.1, inferenceRow: 0.45 },
      cuda: { step: 1500, trainingRow: 0.035, inferenceRow: 0.025 },
      minShardRows: 512,
    },
  },
  defineLayers,
);
