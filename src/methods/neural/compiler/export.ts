// Exports a trained model as a standard ONNX file.

import { softmax } from '../../../autodiff/activations.ts';
import { subtract } from '../../../autodiff/arithmetic.ts';
import { compile } from '../../../autodiff/onnx.ts';
import { affine } from '../../../autodiff/products.ts';
import { concat, split, transpose } from '../../../autodiff/shapes.ts';
import { apply, constant, type Tensor, withWidth } from '../../../autodiff/tensor.ts';
import type { Projection, TensorSpec, TreeArrays } from '../../../runtime/addon/index.ts';
import { getElement, range } from '../../../util/collections.ts';
import type { Architecture, TrainedNetwork } from '../settings.ts';
import { defineNetwork } from './network.ts';

export interface ExportRequest {
  networks: TrainedNetwork[];
  /** If undefined, the score is the output of the first network. */
  forest: (Projection & TreeArrays) | undefined;
}

function averageTrees(rows: Tensor, { roots, feature, left, value }: TreeArrays): Tensor {
  // A tree's nodes follow its root, and ONNX numbers them from 0.
  const nodes = [...roots].flatMap((root, tree) =>
    range(root, roots[tree + 1] ?? left.length).map((node) => ({
      tree,
      id: node - root,
      feature: getElement(feature, node),
      value: getElement(value, node),
      child: left[node] === 0 ? 0 : getElement(left, node) - root,
    })),
  );
  const leaves = nodes.filter(({ child }) => child === 0);
  const attributes = {
    n_targets: 1,
    aggregate_function: 'AVERAGE',
    nodes_treeids: nodes.map(({ tree }) => tree),
    nodes_nodeids: nodes.map(({ id }) => id),
    nodes_modes: nodes.map(({ child }) => (child === 0 ? 'LEAF' : 'BRANCH_LEQ')),
    nodes_featureids: nodes.map((node) => (node.child === 0 ? 0 : node.feature)),
    nodes_values: Float32Array.from(nodes, (node) => node.value),
    nodes_truenodeids: nodes.map(({ child }) => child),
    nodes_falsenodeids: nodes.map(({ child }) => (child === 0 ? 0 : child + 1)),
    target_treeids: leaves.map(({ tree }) => tree),
    target_nodeids: leaves.map(({ id }) => id),
    target_ids: leaves.map(() => 0),
    target_weights: Float32Array.from(leaves, (leaf) => leaf.value),
  };
  const result = { type: 'float32', shape: withWidth(rows, 1) } as const;
  return apply('ai.onnx.ml:TreeEnsembleRegressor', [rows], result, attributes);
}

function projectRows(rows: Tensor, { center, axes }: Projection): Tensor {
  const matrix = constant(axes, [axes.length / center.length, center.length], 'axes');
  return affine(subtract(rows, constant(center, [center.length], 'center')), transpose(matrix));
}

/** Encodes the complete model, from the node inputs to the outputs `vector` and `score`. */
export function exportOnnx({ networks, forest }: ExportRequest): Uint8Array {
  const operatorGraphs = networks.map(({ architecture }) =>
    defineNetwork(architecture, { lowering: 'portable' }),
  );
  const vector = concat(operatorGraphs.map(({ vectors }) => vectors));
  const score = forest
    ? averageTrees(projectRows(vector, forest), forest)
    : getElement(split(softmax(getElement(operatorGraphs, 0).logits), [1, 1]), 1);
  const bindings = networks.flatMap(({ architecture, weights }, index) =>
    getElement(operatorGraphs, index).scope.bindWeights(weights, `${architecture.variant}/`),
  );
  const outputs = Object.entries({ score, vector }).map(([name, tensor]) => ({ name, tensor }));
  return compile(outputs, new Map(bindings)).model;
}

/** Returns the inputs that a network of `architecture` has in an exported model. */
export function listExportInputs(architecture: Architecture): TensorSpec[] {
  const { vectors } = defineNetwork(architecture, { lowering: 'portable' });
  return compile([{ name: 'vectors', tensor: vectors }]).inputs.filter(
    ({ field }) => field !== 'parameters',
  );
}
