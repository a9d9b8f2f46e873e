import * as fc from 'fast-check';
import { BoostedTrees } from 'tsgn';
import { expect, test } from 'vitest';
import { createRandom } from '../src/util/random.ts';
import { createArray } from './support/ledgers.ts';

/** Includes distinct doubles that round to the same float, and doubles beyond the range of floats. */
const edgeValues = [
  0,
  -0,
  1e-60,
  -1e-60,
  1,
  1 + 1e-12,
  1 + 2e-12,
  1 - 1e-12,
  -1,
  1e60,
  2e60,
  -1e60,
];

function createRandomTrees(
  random: () => number,
  leafCount: number,
  thresholds: number[],
  width: number,
) {
  const pick = (count: number) => Math.floor(random() * count);
  const [roots, feature, left, value]: number[][] = [[], [], [], []];
  let splitCount = 0;
  const addLeaf = () => {
    feature.push(0);
    value.push(random() - 0.5);
    return left.push(0) - 1;
  };
  for (let tree = 0; tree < 8; tree++) {
    const leaves = [addLeaf()];
    roots.push(leaves[0]);
    // The first tree is a single leaf, and the second has the maximum depth.
    while (leaves.length < (tree === 0 ? 1 : leafCount)) {
      const [node] = leaves.splice(tree === 1 ? -1 : pick(leaves.length), 1);
      leaves.push(addLeaf(), addLeaf());
      [feature[node], left[node]] = [pick(width), leaves.at(-2)];
      value[node] = thresholds[splitCount++ % thresholds.length];
    }
  }
  return { roots, feature, left, value };
}

test('predictions for many rows have the same bits as a naive traversal', async () => {
  const cases = fc.record({
    seed: fc.nat(),
    width: fc.integer({ min: 1, max: 4 }),
    // The block layout has at most 128 leaves per tree, and 255 thresholds per feature.
    leafCount: fc.constantFrom(2, 7, 32, 128, 129),
    thresholdCount: fc.constantFrom(0, 20, 243, 244, 245, 300),
    rowCount: fc.constantFrom(255, 256, 257, 350),
  });
  await fc.assert(
    fc.asyncProperty(cases, async ({ seed, width, leafCount, thresholdCount, rowCount }) => {
      const random = createRandom(seed);
      const thresholds = [...edgeValues, ...createArray(thresholdCount, () => 4 * random() - 2)];
      const { roots, feature, left, value } = createRandomTrees(
        random,
        leafCount,
        thresholds,
        width,
      );
      const drawValue = (list: number[]) => list[Math.floor(random() * list.length)];
      // The first 64 rows are equal, so that one block has constant columns.
      const constant = drawValue(thresholds);
      const values = Float64Array.from({ length: rowCount * width }, (_, index) =>
        index < 64 * width
          ? constant
          : drawValue(random() < 0.5 ? [...edgeValues, 3e60] : thresholds),
      );
      const expected = createArray(rowCount, (row) =>
        roots.reduce((total, root) => {
          let node = root;
          while (left[node] !== 0)
            node = left[node] + Number(values[row * width + feature[node]] > value[node]);
          return total + value[node];
        }, 0),
      );
      const arrays = {
        roots: Uint32Array.from(roots),
        feature: Uint32Array.from(feature),
        left: Uint32Array.from(left),
        value: Float64Array.from(value),
        cover: new Uint32Array(),
      };
      const trees = new BoostedTrees(arrays, width);
      expect([...(await trees.sumOutputs({ values, width }))]).toEqual(expected);
    }),
    { numRuns: 200 },
  );
});
