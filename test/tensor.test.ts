// autodiff has no public entry point, so these tests import its source.

import { describe, expect, test, vi } from 'vitest';
import { activate, layerNorm, logSoftmax, relu, softmax } from '../src/autodiff/activations.ts';
import { compileGradient, compileUpdate } from '../src/autodiff/adam.ts';
import { getStepSize } from '../src/autodiff/adam-schedule.ts';
import { sumLinks, sumNeighbors } from '../src/autodiff/adjacency.ts';
import {
  add,
  divide,
  exp,
  maximum,
  mean,
  multiply,
  negate,
  reciprocal,
  reduceMax,
  sigmoid,
  sqrt,
  subtract,
  sum,
  tanh,
} from '../src/autodiff/arithmetic.ts';
import { attendInGroups, attendToSequences } from '../src/autodiff/attention.ts';
import { computeGradients } from '../src/autodiff/gradients.ts';
import { gather, gatherAdd, scatterAdd, scatterSum } from '../src/autodiff/indexing.ts';
import { compile } from '../src/autodiff/onnx.ts';
import { affine, stackedProduct } from '../src/autodiff/products.ts';
import { Scope } from '../src/autodiff/scope.ts';
import { segmentMax, segmentPool, segmentSum } from '../src/autodiff/segments.ts';
import { concat, concatRows, reshape, split, transpose } from '../src/autodiff/shapes.ts';
import { constant, createInput, lowerings } from '../src/autodiff/tensor.ts';
import { toNativeDevice } from '../src/methods/neural/devices.ts';
import { addon } from '../src/runtime/addon/index.ts';
import { createRandom } from '../src/util/random.ts';
import { createArray } from './support/ledgers.ts';
import { getMaxDifference } from './support/networks.ts';

// The source locates the addon relative to the bundle in dist/, so the package root is substituted.
vi.mock('node-gyp-build', async (importOriginal) => {
  const { default: loadAddon } = await importOriginal();
  const { root } = await import('./support/files.ts');
  return { default: () => loadAddon(root) };
});

const device = toNativeDevice('cpu');

/** Compiles the outputs, and returns a function from a list of input sets to their results. */
function compileOutputs(outputs) {
  const program = compile(Object.entries(outputs).map(([name, tensor]) => ({ name, tensor })));
  return (inputSets) => {
    const results = inputSets.map(() =>
      Object.fromEntries(
        program.outputs.map(({ name, shape }) => [name, new Float32Array(countElements(shape))]),
      ),
    );
    addon.runProgram(
      device,
      program,
      inputSets.map((inputs, i) => ({ ...inputs, ...results[i] })),
    );
    return results;
  };
}

const rowCount = 4;
const countElements = (shape) =>
  shape.reduce((count, size) => count * (size === 'n' ? rowCount : size), 1);
const createIndices = (values, shape = [values.length]) => ({
  type: 'int32',
  shape,
  origin: { kind: 'constant', values: Int32Array.from(values) },
});

/** The directed graph 0 -> 1, 2, 3; 1 -> 3; 2 -> 2, 3. */
const successors = {
  members: createIndices([1, 2, 3, 0]),
  begins: createIndices([0, 2, 1, 3]),
  ends: createIndices([3, 3, 3, 3]),
};
const predecessors = {
  members: createIndices([0, 2, 1, 0]),
  begins: createIndices([0, 0, 0, 0]),
  ends: createIndices([0, 1, 2, 3]),
};
/** The cliques {0}, {0, 1, 2}, {2, 3}, {1} and {3}. */
const cliques = {
  members: createIndices([0, 0, 1, 2, 2, 3, 1, 3]),
  begins: createIndices([0, 1, 4, 6, 7]),
  ends: createIndices([1, 4, 6, 7, 8]),
};
const [sources, targets] = [createIndices([0, 0, 1, 3, 2]), createIndices([1, 2, 2, 0, 2])];
const rangeLists = { rows: successors, columns: predecessors };
const cliqueLists = { cliques, memberships: createIndices([1, 1, 1, 2, 0, 3, 2, 4], [2, 4]) };
const rowFactors = {
  selfCounts: constant([0, 2, 1, 0], [4, 1]),
  scales: constant([1, 0.5, 2, 3], [4, 1]),
};
const segments = { ids: createIndices([1, 1, 1, 0]), like: createIndices([0, 0]) };
const sequences = createIndices([0, 1, 2, 1, -1, -3, 2, 3, -2, 3, 0, 1], [4, 3]);
/** `sequences` as one group. */
const groups = {
  members: createIndices([0, 1, 2, 3], [1, 4]),
  keys: createIndices([0, 1, 2, 3], [1, 4]),
  memberIndices: createIndices([0, 1, 2, 3]),
  mask: constant(
    [0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 0].map((isMasked) => -1e9 * isMasked),
    [1, 4, 4],
  ),
};

const createOffsets = (steps, shape) =>
  constant(
    steps.map((step) => 0.025 * step),
    shape,
  );
const [rows, column, row] = [['n', 3], ['n', 1], [3]];
const cases = [
  ...Object.entries({ add, subtract, multiply, divide, maximum }).flatMap(([name, operator]) => [
    [name, operator, rows, rows],
    [`${name} with a row`, operator, rows, row],
    [`${name} of a column and a row`, operator, column, row],
    [`${name} with a number`, operator, [], ['n', 2, 3]],
  ]),
  ...Object.entries({
    negate,
    reciprocal,
    exp,
    sigmoid,
    tanh,
    softmax,
    logSoftmax,
    transpose,
  }).map(([name, operator]) => [name, operator, ['n', 2, 3]]),
  ['layerNorm', layerNorm, ['n', 7]],
  // The kernels process eight columns at a time, and have a separate path for width 16.
  ...[3, 16, 19].flatMap((width) => {
    const matrix = [4, width];
    const addSmallBias = (activation) => (x, bias) => activate(x, activation, multiply(bias, 0.2));
    return [
      ['relu', relu, matrix],
      ['a bias', addSmallBias({}), matrix, [width]],
      [
        'a bias, ReLU and layerNorm',
        addSmallBias({ hasRelu: true, hasLayerNorm: true }),
        [4, width + 5],
        [width + 5],
      ],
      ['softmax', softmax, matrix],
      ['gather', (x) => add(gather(x, sources), gather(x, targets)), matrix],
      ['gatherAdd', (base, x) => gatherAdd(base, sources, x), [5, width], matrix],
      ['scatterSum', (x, like) => scatterSum(x, sources, like), [5, width], matrix],
      ['scatterAdd', (base, x) => scatterAdd(base, sources, x), matrix, [5, width]],
      ['segmentSum', (x) => segmentSum(x, segments), matrix],
      ['segmentPool', (weights, x) => segmentPool(weights, x, segments), [4, 9], matrix],
      [
        'sumLinks',
        (x) =>
          sumLinks(x, {
            sources,
            targets,
            weights: constant([1, 2, 0.5, 3, 4], [5, 1]),
            selfWeights: rowFactors.scales,
          }),
        matrix,
      ],
      ['sumNeighbors in ranges', (x) => sumNeighbors(x, { lists: rangeLists }), matrix],
      [
        'scaled sumNeighbors in ranges',
        (x) => sumNeighbors(x, { lists: rangeLists, ...rowFactors }),
        matrix,
      ],
      [
        'scaled sumNeighbors in cliques',
        (x) => sumNeighbors(x, { lists: cliqueLists, ...rowFactors }),
        matrix,
      ],
      [
        'attendToSequences',
        (queries, x) =>
          x.lowering === 'portable'
            ? attendInGroups(queries, x, groups)
            : attendToSequences(queries, x, sequences),
        matrix,
        matrix,
      ],
    ].map(([name, ...rest]) => [`${String(name)}, of width ${width}`, ...rest]);
  }),
  ['sqrt', (x) => sqrt(multiply(x, x)), rows],
  ['sum over rows', (x) => sum(x, 0), rows],
  ['sum over two axes', (x) => sum(x, 1, -1), ['n', 2, 3]],
  ['mean', (x) => mean(x, 1), ['n', 2, 3]],
  ['reshape', (x) => reshape(x, ['n', 3, 2]), ['n', 6]],
  ['concat', (a, b) => concat([a, b, a]), rows, column],
  [
    'split',
    (x) =>
      concat(
        split(
          x,
          createArray(9, () => 1),
        )
          .slice(1)
          .toReversed(),
      ),
    ['n', 9],
  ],
  ['concat of 35 parts', (a, b) => concat(createArray(35, (i) => (i % 3 ? a : b))), column, column],
  ['concatRows', (a, b) => concatRows([a, b, a], 10), rows, [2, 3]],
  [
    'concatRows of 35 parts',
    (a, b) =>
      concatRows(
        createArray(35, (i) => (i % 3 ? a : b)),
        140,
      ),
    column,
    column,
  ],
  ['affine', affine, rows, [3, 2]],
  ['affine with a bias', affine, rows, [3, 2], [2]],
  ['stackedProduct', stackedProduct, ['n', 2, 3], ['n', 3, 5]],
  ['stackedProduct, left transposed', (a, b) => stackedProduct(a, b, 'left'), [2, 5, 7], [2, 5, 9]],
  [
    'stackedProduct, right transposed',
    (a, b) => stackedProduct(a, b, 'right'),
    [2, 5, 3],
    [2, 9, 3],
  ],
  // The offsets separate the values, except for the pairs that are equal by construction.
  [
    'reduceMax',
    (x) => reduceMax(add(concat([x, x]), createOffsets([1, 2, 3, 1, 2, 3], [6])), -1),
    rows,
  ],
  [
    'segmentMax',
    (x) => {
      const separated = add(x, createOffsets([1, 2, 3, 4], [4, 1]));
      const ids = createIndices([1, 1, 1, 0, 0]);
      return segmentMax(gather(separated, createIndices([0, 0, 1, 2, 3])), { ...segments, ids });
    },
    [4, 11],
  ],
];

describe.each(cases)('%s', (_, operator, ...shapes) => {
  const random = createRandom(3);
  // Values are far from each other and from 0, so no finite difference crosses a non-smooth point.
  const drawValues = (shape, i) =>
    Float32Array.from(
      createArray(
        countElements(shape),
        () => (random() < 0.5 ? -1 : 1) * (0.5 + 0.03 * i + Math.floor(10 * random()) / 10),
      ),
    );
  const defineOutputs = (lowering) => {
    const operands = shapes.map((shape, i) => createInput(lowering, `x${i}`, 'float32', shape));
    const result = operator(...operands);
    const direction = createInput(lowering, 'direction', 'float32', result.shape);
    const loss = sum(multiply(result, direction), ...result.shape.keys());
    const gradients = computeGradients(loss, operands).map((gradient, i) => [`x${i}'`, gradient]);
    return { result, ...Object.fromEntries(gradients) };
  };
  const inputs = {
    direction: drawValues(defineOutputs('portable').result.shape, 0),
    ...Object.fromEntries(shapes.map((shape, i) => [`x${i}`, drawValues(shape, i)])),
  };
  const expectClose = (actual, expected, tolerance) =>
    expect(getMaxDifference(actual, expected)).toBeLessThanOrEqual(
      tolerance * Math.max(1, ...expected.map(Math.abs)),
    );

  test('matches finite differences, and has equal results in every lowering', () => {
    const run = compileOutputs(defineOutputs('portable'));
    const [expected] = run([inputs]);
    for (const name of shapes.map((_shape, i) => `x${i}`)) {
      const [upper, lower] = [0.005, -0.005].map((change) =>
        run(
          [...inputs[name]].map((value, elementIndex) => ({
            ...inputs,
            [name]: inputs[name].with(elementIndex, value + change),
          })),
        ),
      );
      const differences = upper.map(
        ({ result }, elementIndex) =>
          result.reduce(
            (total, value, i) =>
              total + (value - lower[elementIndex].result[i]) * inputs.direction[i],
            0,
          ) / 0.01,
      );
      expectClose(expected[`${name}'`], differences, 1e-3);
    }
    for (const lowering of ['cpu', 'cuda']) {
      const [actual] = compileOutputs(defineOutputs(lowering))([inputs]);
      for (const name of Object.keys(expected)) expectClose(actual[name], expected[name], 1e-5);
    }
  });
});

describe.each(lowerings)('in the %s lowering', (lowering) => {
  const count = 300_000;
  const declareInput = (name, type, ...shape) =>
    createInput(lowering, name, type, [count, ...shape]);

  test('a small neighbour sum keeps its precision after many large ones', () => {
    const ranges = {
      members: declareInput('members', 'int32'),
      begins: declareInput('members', 'int32'),
      ends: declareInput('ends', 'int32'),
    };
    const sums = sumNeighbors(declareInput('x', 'float32', 1), {
      lists: { rows: ranges, columns: ranges },
    });
    const x = new Float32Array(count).map((_, i) => (i % 1000 < 2 ? 0.01 : 3.3));
    const members = new Int32Array(count).map((_, i) => i);
    const ends = members.map((i) => Math.min(count, i + 2));
    const [actual] = compileOutputs({ sums })([{ x, members, ends }]);
    expect(
      getMaxDifference(
        actual.sums,
        x.map((value, i) => value + (x[i + 1] ?? 0)),
      ),
    ).toBeLessThan(1e-8 + 2 ** -21);
    expect(actual.sums[count - 1000]).toBeCloseTo(0.02, 8);
  });

  test.skipIf(lowering === 'portable')(
    'the sum of a large segment accumulates no rounding error',
    () => {
      const sums = segmentSum(declareInput('x', 'float32', 1), {
        ids: declareInput('ids', 'int32'),
        like: createIndices([0]),
      });
      const [actual] = compileOutputs({ sums })([
        { x: new Float32Array(count).fill(0.1), ids: new Int32Array(count) },
      ]);
      expect(actual.sums[0] / count).toBeCloseTo(0.1, 6);
    },
  );

  test("an update matches Adam on the shards' summed and clipped gradient", () => {
    const scope = new Scope(lowering);
    const [a, b] = [scope.addParameter('a', [1, 2], 1), scope.addParameter('b', [1], 1)];
    const allParameters = concat([a, reshape(b, [1, 1])]);
    const gradientProgram = compileGradient(
      scope,
      multiply(sum(multiply(allParameters, allParameters), 0, 1), 0.5),
    );
    const updateProgram = compileUpdate(scope, 2);
    const { weightCount, parameters: layout } = scope.layout;
    const elementIndices = [0, 1, layout[1].offset];
    const [parameters, firstMoment, secondMoment] = createArray(
      3,
      () => new Float32Array(weightCount),
    );
    const gradients = new Float32Array(2 * weightCount);
    let expected = [1, -2, 0.5];
    for (const [i, elementIndex] of elementIndices.entries())
      parameters[elementIndex] = expected[i];
    let [first, second] = createArray(2, () => [0, 0, 0]);
    for (let step = 1; step <= 25; step++) {
      const clipped = expected.map(
        (weight) => 2 * weight * Math.min(1, 1 / Math.hypot(...expected)),
      );
      first = first.map((previous, i) => 0.9 * previous + 0.1 * clipped[i]);
      second = second.map((previous, i) => 0.999 * previous + 0.001 * clipped[i] ** 2);
      expected = expected.map(
        (previous, i) =>
          previous -
          (0.1 * first[i]) / (1 - 0.9 ** step) / Math.sqrt(second[i] / (1 - 0.999 ** step)),
      );
      const shards = [gradients.subarray(0, weightCount), gradients.subarray(weightCount)];
      addon.runProgram(
        device,
        gradientProgram,
        shards.map((gradient) => ({ parameters, gradient })),
      );
      const rate = Float32Array.of(getStepSize(0.1, step));
      addon.runProgram(device, updateProgram, [
        { parameters, firstMoment, secondMoment, gradients, rate },
      ]);
      expect(
        getMaxDifference(
          elementIndices.map((elementIndex) => parameters[elementIndex]),
          expected,
        ),
      ).toBeLessThan(1e-5);
    }
  });
});

test('a CPU kernel rejects an index that is out of range', () => {
  const gathered = gather(createInput('cpu', 'x', 'float32', rows), createIndices([0, rowCount]));
  expect(() => compileOutputs({ gathered })([{ x: new Float32Array(12) }])).toThrow(/out of range/);
});

test('incompatible shapes throw INTERNAL when a network is defined', () => {
  const x = createInput('cpu', 'x', 'float32', rows);
  const y = createInput('cpu', 'y', 'float32', ['m', 3]);
  const expectShapeError = (operation, details: string) =>
    expect(operation).toThrow(
      expect.objectContaining({ code: 'INTERNAL', message: `Invalid shapes for ${details}.` }),
    );
  expectShapeError(() => add(x, y), 'broadcasting: [n,3], [m,3]');
  expectShapeError(() => affine(x, x), 'affine: [n,3], [n,3]');
  expectShapeError(() => computeGradients(x, [x]), 'computeGradients: [n,3]');
});
