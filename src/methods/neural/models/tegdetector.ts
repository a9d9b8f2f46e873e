// TEGDetector (Chen et al., 2021). The numbers in comments are those of the paper's equations.

import { layerNorm, relu, softmax } from '../../../autodiff/activations.ts';
import { add, multiply, sigmoid, subtract, sum, tanh } from '../../../autodiff/arithmetic.ts';
import { gather, scatterAdd } from '../../../autodiff/indexing.ts';
import { linear } from '../../../autodiff/layers.ts';
import { affine } from '../../../autodiff/products.ts';
import type { Scope } from '../../../autodiff/scope.ts';
import { concat, reshape, split } from '../../../autodiff/shapes.ts';
import type { Tensor } from '../../../autodiff/tensor.ts';
import { defaultSliceCount } from '../../../util/defaults.ts';
import {
  defineChoiceOption,
  defineIntegerOption,
  type OptionValues,
} from '../../core/option-spec.ts';
import { Clusters, type Level } from './clusters.ts';
import { defineSlicedNetwork, sliceClustersOption, widthOption } from './definition.ts';
import type { SliceBatch } from './slice-batch.ts';

export interface TegDetectorOptions {
  /** For `tegdetector`: `mean` and `max` are the paper's ablations. Default: `learned`. */
  pooling?: 'learned' | 'mean' | 'max';
  /** For `tegdetector`: `equal` is the paper's unweighted sum over time. Default: `learned`. */
  timeWeights?: 'learned' | 'equal';
}

const options = {
  width: widthOption,
  clusters: sliceClustersOption,
  // The operator graph grows with each slice, which limits their number.
  slices: {
    ...defineIntegerOption('the number of equal periods in a history', 1, 50),
    default: defaultSliceCount,
  },
  pooling: {
    ...defineChoiceOption('how the nodes of a slice are pooled', ['learned', 'mean', 'max']),
    default: 'learned',
  },
  timeWeights: {
    ...defineChoiceOption('how the periods are weighted', ['learned', 'equal']),
    default: 'learned',
  },
};

/** Defines the two-layer GCN of equation (1), without its outer activation. */
function defineGcn(scope: Scope, name: string, width: number, outputWidth = width) {
  const first = scope.addMatrix(`${name}.0`, width, width);
  const second = scope.addMatrix(`${name}.1`, width, outputWidth);
  return (level: Level, x: Tensor) =>
    level.convolve(affine(relu(level.convolve(affine(x, first))), second));
}

/** Defines the GRU of equations (2) to (5). The result computes the increment of the state. */
function defineGru(scope: Scope, name: string, width: number) {
  const defineGate = (part: string) => {
    const inputWeights = scope.addMatrix(`${name}.${part}.input`, width, width);
    const stateWeights = scope.addMatrix(`${name}.${part}.state`, width, width);
    return (x: Tensor, state: Tensor) => affine(x, inputWeights, affine(state, stateWeights));
  };
  const [update, reset, candidate] = [
    defineGate('update'),
    defineGate('reset'),
    defineGate('candidate'),
  ];
  return (x: Tensor, state: Tensor) => {
    const proposed = tanh(candidate(x, multiply(sigmoid(reset(x, state)), state)));
    return multiply(sigmoid(update(x, state)), subtract(proposed, state));
  };
}

/** Computes each member's state after its slice. A node that is not in a slice keeps its state. */
function computeStates(scope: Scope, batch: SliceBatch, width: number): Tensor {
  let states = batch.embed(scope, width).compute();
  const [convolve, computeIncrement] = [
    defineGcn(scope, 'nodes.gcn', width),
    defineGru(scope, 'nodes.gru', width),
  ];
  return batch.joinSlices(
    batch.slices.map((slice) => {
      const previousStates = gather(states, slice.nodes);
      const increment = computeIncrement(convolve(slice, previousStates), previousStates);
      states = scatterAdd(states, slice.nodes, increment);
      return add(previousStates, increment);
    }),
  );
}

/** Computes the vector of each period, in graph-major order. */
function poolPeriods(
  scope: Scope,
  batch: SliceBatch,
  states: Tensor,
  { pooling, width, slices, clusters: clusterCount }: OptionValues<typeof options>,
): Tensor {
  if (pooling === 'mean') return batch.meanByPeriod(states);
  if (pooling === 'max') return batch.maxByPeriod(states);
  const assign = defineGcn(scope, 'assign', width, clusterCount);
  const [convolve, computeIncrement] = [
    defineGcn(scope, 'clusters.gcn', width),
    defineGru(scope, 'clusters.gru', width),
  ];
  // Equations (6) to (8).
  const clusters = new Clusters(batch, softmax(assign(batch, states)), states);
  // A cluster is a sum over 1 to thousands of members, which would saturate the gates.
  const structures = layerNorm(convolve(clusters, clusters.features));
  const bySlice = split(
    reshape(structures, ['graphs', slices * clusterCount * width]),
    batch.slices.map(() => clusterCount * width),
  );
  let memory: Tensor | undefined;
  const memories = bySlice.map((part) => {
    const structure = reshape(part, [`graphs*${clusterCount}`, width]);
    memory ??= multiply(structure, 0);
    memory = add(memory, computeIncrement(structure, memory));
    return memory;
  });
  // The last pooling has one cluster, so every assignment is 1.
  return sum(reshape(concat(memories), ['graphs', clusterCount, slices * width]), 1);
}

/** `periods` has the terms of equation (9) for each graph, and `total` is their sum. */
function defineLayers(
  scope: Scope,
  batch: SliceBatch,
  architecture: OptionValues<typeof options>,
): Record<'vectors' | 'periods' | 'total', Tensor> {
  const { width, slices, timeWeights } = architecture;
  const pooled = poolPeriods(scope, batch, computeStates(scope, batch, width), architecture);
  const stack = reshape(pooled, ['graphs', slices, width]);
  // Parameters are initialized near 0, so `time` stores each coefficient minus 1.
  const periods =
    timeWeights === 'equal'
      ? stack
      : multiply(stack, add(scope.addParameter('time', [slices, 1], 0), 1));
  const total = reshape(sum(periods, 1), ['graphs', width]);
  const vectors = linear(scope, 'vector', multiply(total, 1 / slices), width, { hasRelu: true });
  return { vectors, periods, total };
}

export const tegDetector = defineSlicedNetwork(
  {
    name: 'tegdetector',
    options,
    costs: {
      core: { step: 1500, trainingRow: 1, inferenceRow: 0.33 },
      cuda: { step: 4400, trainingRow: 0.03, inferenceRow: 0.02 },
      minShardRows: 2048,
    },
    getPeriodCoefficient: ({ time }, slice) => 1 + (time?.[slice] ?? 0),
  },
  defineLayers,
);
