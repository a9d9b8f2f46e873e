// Sums over ranges of rows, as differences of float64 prefix sums. In float32, a small sum late in a
// large batch would lose most of its precision, and would depend on the preceding graphs.

import { cast } from './arithmetic.ts';
import { takeRows } from './indexing.ts';
import { getRowCount, reshapeValues } from './shapes.ts';
import { apply, getFixedSize, type Indices, type Tensor, toInt64Tensor } from './tensor.ts';

/**
 * CUDA's CumSum recomputes the entire prefix for each element, so it scans only blocks of these
 * sizes, then the blocks' totals, and so on. That takes linear time, for up to 16 million rows.
 */
const blockSizes = [32, 64, 64, 128];

/** Row i is the sum of the rows of `x` before i. The result has more rows than `x`. */
function computePrefixSums(x: Tensor<'float64'>, level = 0): Tensor<'float64'> {
  const blockSize = blockSizes[level] ?? 1;
  const isLast = level === blockSizes.length - 1;
  const width = getFixedSize(x, -1);
  const blockCount = isLast ? 1 : `blocks(${x.shape[0]})`;
  const rows = {
    type: 'float64',
    shape: [isLast ? blockSize : `padded(${x.shape[0]})`, width],
  } as const;
  const countType = { type: 'int64', shape: [1] } as const;

  // A leading row of zeros makes the scan exclusive, and trailing ones fill the last block.
  const remainder = apply('Mod', [getRowCount(x), toInt64Tensor([blockSize])], countType);
  const trailingCount = apply('Sub', [toInt64Tensor([blockSize - 1]), remainder], countType);
  const padParts = [toInt64Tensor([1, 0]), trailingCount, toInt64Tensor([0])];
  const pads = apply('Concat', padParts, { type: 'int64', shape: [4] }, { axis: 0 });
  const blocks = reshapeValues(apply('Pad', [x, pads], rows), [blockCount, blockSize, width]);
  const withinBlocks = apply('CumSum', [blocks, toInt64Tensor(1)], blocks);
  if (isLast) return reshapeValues(withinBlocks, rows.shape);

  const perBlock = { type: 'float64', shape: [blockCount, width] } as const;
  const totals = apply('Gather', [withinBlocks, toInt64Tensor(blockSize - 1)], perBlock, {
    axis: 1,
  });
  const bounds = [toInt64Tensor([0]), getRowCount(totals)];
  const offsets = apply('Slice', [computePrefixSums(totals, level + 1), ...bounds], perBlock);
  const sums = apply('Add', [withinBlocks, reshapeValues(offsets, [blockCount, 1, width])], blocks);
  return reshapeValues(sums, rows.shape);
}

/** For each pair of bounds, sums the rows of `x` from `begins` up to `ends`. Not differentiable. */
export function sumBetween(
  x: Tensor,
  { begins, ends }: Record<'begins' | 'ends', Indices>,
): Tensor {
  const prefixSums = computePrefixSums(cast(x, 'float64'));
  const [beginSums, endSums] = [takeRows(prefixSums, begins), takeRows(prefixSums, ends)];
  return cast(apply('Sub', [endSums, beginSums], beginSums), 'float32');
}
