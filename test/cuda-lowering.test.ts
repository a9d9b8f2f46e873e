// The constraints on programs for CUDA, checked without a GPU. test/gpu/ runs the programs on one.

import { readFileSync } from 'node:fs';
import { fromBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema } from 'onnx-buf';
import { embed, readGraphs, train, variants } from 'tsgn';
import { describe, expect, test, vi } from 'vitest';
import { compile } from '../src/autodiff/onnx.ts';
import { apply, createInput, elementTypes, toInt64Tensor } from '../src/autodiff/tensor.ts';
import { compileNetwork } from '../src/methods/neural/compiler/programs.ts';
import { getMaxDifference } from './support/networks.ts';

const operatorSource = readFileSync('native/core/tensor/cuda_operators.cc', 'utf8');
const customOperators = operatorSource.match(/(?<=Kernel\{")\w+/g).join(' ');

const { float32, float64, int32, int64, bool } = elementTypes;
const floats = [float32, float64];

/**
 * The types that each operator's CUDA kernel takes at opset 18, of those that a program can have.
 * For the standard operators, the source is docs/OperatorKernels.md in ONNX Runtime's repository.
 */
const cudaKernels = Object.fromEntries(
  [
    ['Add Sub Mul Div Max Neg Mod CumSum ReduceSum ReduceMax', [...floats, int32, int64]],
    [
      'Cast Concat Expand Gather Greater Identity Reshape ScatterElements Shape Slice Split Where',
      [...floats, int32, int64, bool],
    ],
    [
      'Exp FusedMatMul Gemm LayerNormalization LogSoftmax Reciprocal Relu Sigmoid Softmax Sqrt Tanh',
      floats,
    ],
    ['Pad ConstantOfShape', [...floats, int64]],
    [customOperators, [float32, int32]],
  ].flatMap(([names, types]) => names.split(' ').map((name) => [name, types])),
);

const getSizes = ({ shape }) => shape.dim.map(({ value }) => value.value);

/** Lists each node that would run on the CPU, take quadratic time, or break CUDA graph replay. */
function findViolations({ model }) {
  const { graph } = fromBinary(ModelProtoSchema, model);
  const tensors = new Map([
    ...[...graph.input, ...graph.output, ...graph.valueInfo].map(({ name, type: { value } }) => [
      name,
      { type: value.value.elemType, sizes: getSizes(value.value) },
    ]),
    ...graph.initializer.map(({ name, dataType, dims, rawData }) => [
      name,
      { type: dataType, sizes: dims, rawData },
    ]),
  ]);
  return graph.node.flatMap(({ opType, input, output, attribute }) => {
    const [operands, results] = [input, output].map((names) =>
      names.map((name) => tensors.get(name)),
    );
    if (![...operands, ...results].every(({ type }) => cudaKernels[opType]?.includes(type)))
      return `${opType} has no kernel`;
    if (opType === 'CumSum') {
      const size = operands[0].sizes.at(Number(Buffer.from(operands[1].rawData).readBigInt64LE()));
      return size <= 128n ? [] : 'CumSum scans an unbounded axis';
    }
    if (opType === 'Gemm' && operands.length > 2) return 'Gemm broadcasts an addend';
    if (!['Concat', 'Split'].includes(opType) || results[0].type === int64) return [];
    const parts = opType === 'Concat' ? operands : results;
    const axis = Number(attribute.find(({ name }) => name === 'axis').i);
    // The slices of a padded batch have different names for one size.
    const fixedSizes = parts
      .map(({ sizes }) => sizes.at(axis))
      .filter((size) => typeof size === 'bigint');
    return parts.length <= 32 && new Set(fixedSizes).size <= 1
      ? []
      : `${opType} stages data on the host`;
  });
}

const teg = {
  variant: 'teg',
  method: 'tegdetector',
  width: 16,
  clusters: 2,
  slices: 10,
  pooling: 'learned',
  timeWeights: 'learned',
};

test.each([
  ...variants.map((variant) => ({ variant, method: 'diffpool', width: 16, clusters: 8 })),
  { variant: 'tsgn', method: 'diffpool', width: 256, clusters: 256 },
  { variant: 'temporal', method: 'u2gnn', width: 16, neighbors: 8 },
  teg,
  { ...teg, slices: 35 },
  { ...teg, pooling: 'mean' },
  { ...teg, pooling: 'max', slices: 1 },
  { variant: 'teg', method: 'i2bgnn', width: 32 },
  { variant: 'teg', method: 'mcgc', width: 16, clusters: 2 },
])('%o uses only linear-time kernels that CUDA has and can replay', (architecture) => {
  const [inference, training] = ['inference', 'training'].map((purpose) =>
    compileNetwork({ architecture, purpose, lowering: 'cuda' }),
  );
  expect([inference.main, training.main, training.update].flatMap(findViolations)).toEqual([]);
});

test('the check finds a long scan, a type without a kernel, and a CPU kernel', () => {
  const x = createInput('cuda', 'x', 'float32', ['rows', 4]);
  const indices = createInput('cuda', 'indices', 'int32', ['rows']);
  const findIn = (tensor) => findViolations(compile([{ name: 'y', tensor }]));
  expect(findIn(apply('CumSum', [x, toInt64Tensor(0)], x))).toEqual([
    'CumSum scans an unbounded axis',
  ]);
  expect(findIn(apply('Sqrt', [indices], indices))).toEqual(['Sqrt has no kernel']);
  const architecture = { variant: 'tn', method: 'diffpool', width: 16, clusters: 8 };
  const forCpu = compileNetwork({ architecture, purpose: 'inference', lowering: 'cpu' });
  expect(findViolations(forCpu.main)).toContain('RangeSum has no kernel');
});

describe.each([
  { method: 'diffpool', variant: 'tsgn', classifier: 'network' },
  { method: 'diffpool', variant: 'directed', classifier: 'network' },
  { method: 'u2gnn', classifier: 'network' },
  { method: 'tegdetector', slices: 4 },
  { method: 'i2bgnn' },
  { method: 'mcgc' },
])('%o', (options) => {
  test('trains to the same vectors in every lowering, so padding adds no gradient', async () => {
    const graphs = await readGraphs('examples/ledger.csv', { labels: 'examples/labels.csv' });
    const trainWith = async (lowering) => {
      vi.stubEnv('TSGN_CPU_LOWERING', lowering);
      const model = await train(graphs, {
        ...options,
        device: 'cpu',
        epochs: 2,
        learningRate: 1e-3,
      });
      return (await embed(graphs, { model })).values;
    };
    const expected = await trainWith('cpu');
    expect(getMaxDifference(await trainWith('cuda'), expected)).toBeLessThan(1e-3);
    expect(getMaxDifference(await trainWith('portable'), expected)).toBeLessThan(1e-3);
  });
});
