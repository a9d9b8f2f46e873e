// The tensors of a batch of graphs. docs/neural.md describes those that an exported model takes.

import { type Lists, type Ranges, sumNeighbors } from '../../../autodiff/adjacency.ts';
import {
  add,
  cast,
  isGreater,
  maximum,
  multiply,
  reciprocal,
  subtract,
} from '../../../autodiff/arithmetic.ts';
import { attendInGroups, attendToSequences } from '../../../autodiff/attention.ts';
import { createZeros, gather } from '../../../autodiff/indexing.ts';
import { stackedProduct } from '../../../autodiff/products.ts';
import { sumBetween } from '../../../autodiff/scan.ts';
import { type Segments, segmentPool, segmentSum } from '../../../autodiff/segments.ts';
import { reshape } from '../../../autodiff/shapes.ts';
import {
  countFixedElements,
  createInput,
  type Indices,
  type Lowering,
  type Shape,
  type Tensor,
  withGradient,
} from '../../../autodiff/tensor.ts';
import { isDirected, type Variant } from '../../../map/variants.ts';
import { getElement } from '../../../util/collections.ts';
import { integerConstants } from '../../../util/constants.ts';

const { addressInputWidth, poolingTileSize, attentionQueryCount } = integerConstants;

export class Batch {
  readonly inputs: Tensor;
  readonly #lowering: Lowering;
  readonly #variant: Variant;
  readonly #listsSelf: boolean;
  readonly #graphs: Segments;
  readonly #tiles: Indices;

  /** Tensor names start with `variant`, so that one exported model can take two batches. */
  constructor(lowering: Lowering, variant: Variant, linkEqualTimes = false) {
    this.#lowering = lowering;
    this.#variant = variant;
    this.#listsSelf =
      variant === 'tsgn' || variant === 'directed' || (linkEqualTimes && isDirected(variant));
    this.inputs = this.#declareInput('inputs', 'float32', ['nodes', addressInputWidth]);
    this.#tiles = this.#declareInput('tiles', 'int32', ['tiles', poolingTileSize]);
    this.#graphs = {
      ids: this.#declareInput('owners', 'int32', ['nodes']),
      like: this.#declareInput('tileBegins', 'int32', ['graphs']),
    };
  }

  /** Returns a row for each graph, with the sum of its nodes' rows. */
  sumByGraph(x: Tensor): Tensor {
    if (this.#lowering !== 'portable') return segmentSum(x, this.#graphs);
    return this.#sumTiles(stackedProduct(this.#getTileMask(), gather(x, this.#tiles), 'left'));
  }

  /** Returns a function that computes the matrix `weights`ᵀ x over the nodes of each graph. */
  poolByGraph(weights: Tensor): (x: Tensor) => Tensor {
    if (this.#lowering !== 'portable') return (x) => segmentPool(weights, x, this.#graphs);
    const masked = multiply(gather(weights, this.#tiles), this.#getTileMask());
    return (x) => {
      const products = stackedProduct(masked, gather(x, this.#tiles), 'left');
      return reshape(this.#sumTiles(products), products.shape.with(0, 'graphs'));
    };
  }

  /** Returns A x and its mean form, where A is the 0/1 adjacency matrix, without listing edges. */
  getAdjacency(): Record<'sumNeighbors' | 'averageNeighbors', (x: Tensor) => Tensor> {
    const degrees = this.#declareInput('degrees', 'float32', ['nodes', 1]);
    const lists = this.#declareLists();
    // A node that is a member of its own lists makes their total length exceed its degree.
    const ones = add(createZeros(degrees, 1, 'float32'), 1);
    const selfCounts = this.#listsSelf
      ? subtract(sumNeighbors(ones, { lists }), degrees)
      : undefined;
    const scales = reciprocal(maximum(degrees, 1));
    return {
      sumNeighbors: (x) => sumNeighbors(x, { lists, selfCounts }),
      averageNeighbors: (x) => sumNeighbors(x, { lists, selfCounts, scales }),
    };
  }

  /** Computes each node's attention over itself and up to `neighborCount` of its neighbors. */
  attend(queries: Tensor, x: Tensor, neighborCount: number): Tensor {
    if (this.#lowering !== 'portable') {
      const sequences = this.#declareInput('sequences', 'int32', ['nodes', 1 + neighborCount]);
      return attendToSequences(queries, x, sequences);
    }
    const keyCount = attentionQueryCount + 2 * neighborCount;
    return attendInGroups(queries, x, {
      members: this.#declareInput('queries', 'int32', ['groups', attentionQueryCount]),
      keys: this.#declareInput('keys', 'int32', ['groups', keyCount]),
      mask: this.#declareInput('mask', 'float32', ['groups', attentionQueryCount, keyCount]),
      memberIndices: this.#declareInput('places', 'int32', ['nodes']),
    });
  }

  #declareInput<Type extends 'float32' | 'int32'>(
    field: string,
    type: Type,
    shape: Shape,
  ): Tensor<Type> {
    const prefix = `${this.#variant}_`;
    const sizes = shape.map((size) =>
      typeof size === 'number' || size === 'graphs' ? size : prefix + size,
    );
    return createInput(this.#lowering, prefix + field, type, sizes, { field });
  }

  #declareLists(): Lists {
    const declareRanges = (prefix: string, count: string): Ranges => ({
      members: this.#declareInput(`${prefix}members`, 'int32', [`${prefix}members`]),
      begins: this.#declareInput(`${prefix}begins`, 'int32', [count]),
      ends: this.#declareInput(`${prefix}ends`, 'int32', [count]),
    });
    if (this.#variant === 'tsgn') {
      const memberships = this.#declareInput('cliques', 'int32', [2, 'nodes']);
      return { cliques: declareRanges('', 'cliques'), memberships };
    }
    const rows = declareRanges('', 'nodes');
    return {
      rows,
      columns: isDirected(this.#variant) ? declareRanges('reversed_', 'nodes') : rows,
    };
  }

  #getTileMask(): Tensor {
    return reshape(isGreater(cast(this.#tiles, 'float32'), -1), [...this.#tiles.shape, 1]);
  }

  /** Returns a row for each graph, with the sum of its tiles' matrices. */
  #sumTiles(matrices: Tensor): Tensor {
    const rows = reshape(matrices, [
      getElement(matrices.shape, 0),
      countFixedElements(matrices.shape),
    ]);
    const ids = this.#declareInput('tileGraphs', 'int32', ['tiles']);
    const sums = sumBetween(rows, {
      begins: this.#declareInput('tileBegins', 'int32', ['graphs']),
      ends: this.#declareInput('tileEnds', 'int32', ['graphs']),
    });
    return withGradient(sums, [rows], (gradient) => [gather(gradient, ids)]);
  }
}
