// Products of an adjacency matrix and a dense matrix. The adjacency matrix gets no gradient.

import { add, cast, multiply, subtract } from './arithmetic.ts';
import { createZeros, scatterRows, takeRows } from './indexing.ts';
import { sumBetween } from './scan.ts';
import {
  applyKernel,
  getFixedSize,
  type Indices,
  type Tensor,
  toInt64Tensor,
  withGradient,
} from './tensor.ts';

/** A matrix with `weights` from each source to its target, and `selfWeights` on its diagonal. */
export type Links = Record<'sources' | 'targets', Indices> &
  Record<'weights' | 'selfWeights', Tensor>;

/** Multiplies the matrix that `links` describes by `x`, in O(rows + links). */
export function sumLinks(x: Tensor, links: Links): Tensor {
  const { sources, targets, weights, selfWeights } = links;
  const [result] =
    x.lowering !== 'portable'
      ? applyKernel('LinkSum', [x, sources, targets, weights, selfWeights], [x.shape])
      : [
          scatterRows(
            multiply(x, selfWeights),
            sources,
            multiply(takeRows(x, targets), weights),
            'add',
          ),
        ];
  return withGradient(result, [x], (gradient) => [
    sumLinks(gradient, { ...links, sources: targets, targets: sources }),
  ]);
}

/** List i is the slice of `members` from `begins[i]` up to `ends[i]`. */
export type Ranges = Record<'members' | 'begins' | 'ends', Indices>;

/** The adjacency lists of a 0/1 matrix with any number of ones, in O(rows) space. */
export type Lists =
  /** Row i has its ones in list i of `rows`, and column j in list j of `columns`. */
  | { rows: Ranges; columns: Ranges }
  /** Row i has its ones in the two `cliques` that column i of `memberships` names. */
  | { cliques: Ranges; memberships: Indices };

export interface Neighbors {
  lists: Lists;
  /** The number of times that each row is in its own lists, which is subtracted. Default: 0. */
  selfCounts?: Tensor;
  /** A factor for each row of the matrix. Default: 1. */
  scales?: Tensor;
}

function sumLists(x: Tensor, lists: Lists, isTransposed: boolean): Tensor {
  if ('rows' in lists) {
    const ranges = isTransposed ? lists.columns : lists.rows;
    return sumBetween(takeRows(x, ranges.members), ranges);
  }
  const { cliques, memberships } = lists;
  const [first, second] = [
    takeRows(memberships, toInt64Tensor(0)),
    takeRows(memberships, toInt64Tensor(1)),
  ];
  const sumByScatter = () => {
    const values = cast(x, 'float64');
    const zeros = createZeros(cliques.begins, getFixedSize(x, -1), 'float64');
    const partial = scatterRows(zeros, first, values, 'add');
    return cast(scatterRows(partial, second, values, 'add'), 'float32');
  };
  const totals =
    x.lowering === 'cuda' ? sumByScatter() : sumBetween(takeRows(x, cliques.members), cliques);
  return add(takeRows(totals, first), takeRows(totals, second));
}

function sumNeighborsOnCpu(x: Tensor, neighbors: Neighbors, isTransposed: boolean): Tensor {
  const zeros = createZeros(x, 1, 'float32');
  const { lists, selfCounts = zeros, scales = add(zeros, 1) } = neighbors;
  const commonOperands = [x, selfCounts, scales];
  const flags = Number(isTransposed);
  if ('cliques' in lists) {
    const operands = [...commonOperands, lists.memberships, lists.cliques.begins];
    return applyKernel('CliqueSum', operands, [x.shape], flags)[0];
  }
  const { members, begins, ends } = isTransposed ? lists.columns : lists.rows;
  return applyKernel('RangeSum', [...commonOperands, members, begins, ends], [x.shape], flags)[0];
}

function sumNeighborsByOperators(x: Tensor, neighbors: Neighbors, isTransposed: boolean): Tensor {
  const { lists, selfCounts, scales } = neighbors;
  const scaled = scales && isTransposed ? multiply(x, scales) : x;
  const listSums = sumLists(scaled, lists, isTransposed);
  const sums = selfCounts ? subtract(listSums, multiply(scaled, selfCounts)) : listSums;
  return scales && !isTransposed ? multiply(sums, scales) : sums;
}

/** Multiplies the matrix that `neighbors` describes by `x`, in O(rows). */
export function sumNeighbors(x: Tensor, neighbors: Neighbors, isTransposed = false): Tensor {
  const compute = x.lowering === 'cpu' ? sumNeighborsOnCpu : sumNeighborsByOperators;
  return withGradient(compute(x, neighbors, isTransposed), [x], (gradient) => [
    sumNeighbors(gradient, neighbors, !isTransposed),
  ]);
}
