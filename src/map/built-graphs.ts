import type { GraphSet } from '../extract/graph-set.ts';
import type { NativeArrays } from '../runtime/addon/index.ts';
import { getElement } from '../util/collections.ts';
import { checkIndex } from '../util/validation.ts';
import type { Shape } from './shape.ts';
import { getSliceBounds } from './slices.ts';
import { getAssetName, getTransferTexts, type TextCells } from './transfer-columns.ts';
import { type BuiltVariant, hasTransferRows, isDirected } from './variants.ts';

/** One built graph. Nodes are numbered from 0, and an undirected edge appears once. */
export interface BuiltGraph {
  name: string;
  variant: BuiltVariant;
  directed: boolean;
  nodeCount: number;
  edgeCount: number;
  /**
   * In lexicographic order, except that the target of `teg` is first. For `tn`, `teg` and
   * `transfers`, the addresses are the nodes.
   */
  addresses: string[];
  /**
   * `from`, `to`, `amount` and `timestamp` have one element for each node of a TSGN, or for each edge
   * of `transfers`, and are empty for `tn` and `teg`. `from` and `to` are indices into `addresses`.
   */
  from: Uint32Array;
  to: Uint32Array;
  amount: Float64Array;
  timestamp: Float64Array;
  /** The coin's symbol or the token's contract address, or null if the unit is unknown. */
  asset: string | null;
  /** For each node of `multiple` or edge of `transfers`: its transaction's hash. */
  hash: TextCells | undefined;
  /** For each node of `multiple` or edge of `transfers`: its cell in each column of `keep`. */
  kept: Record<string, TextCells> | undefined;
  /** For each edge, the indices of its source and target nodes. */
  source: Uint32Array;
  target: Uint32Array;
  weight: Float32Array | Float64Array | undefined;
  /** For `teg`: the slice index of each edge. */
  slice: Uint32Array | undefined;
  /** For `teg`: the start time of each slice, followed by the end time of the last. */
  sliceBounds: number[] | undefined;
}

/** The nodes and edges of all graphs of a set, concatenated in compressed sparse row format. */
export class BuiltGraphs implements Iterable<BuiltGraph> {
  readonly variant: BuiltVariant;
  readonly directed: boolean;
  /** Graph g has the nodes from `nodeOffsets[g]` up to `nodeOffsets[g + 1]`. */
  readonly nodeOffsets: Uint32Array;
  /** These four columns are the concatenation of those of each `BuiltGraph`. */
  readonly from: Uint32Array;
  readonly to: Uint32Array;
  readonly amount: Float64Array;
  readonly timestamp: Float64Array;
  /** Node n is the source of the edges from `edgeOffsets[n]` up to `edgeOffsets[n + 1]`. */
  readonly edgeOffsets: Uint32Array;
  /** For each edge, the index of its target node within its graph. */
  readonly target: Uint32Array;
  /** Logarithms are 32-bit and amounts 64-bit. Undefined for the weight `none`. */
  readonly weight: Float32Array | Float64Array | undefined;
  /** For `teg`: the slice index of each edge. */
  readonly slice: Uint32Array | undefined;
  /** For each node of `multiple` or edge of `transfers`: its index in its graph's transactions. */
  readonly #transaction: Uint32Array;
  readonly #graphs: GraphSet;
  readonly #shape: Shape;

  /** @internal */
  constructor(graphs: GraphSet, shape: Shape, arrays: NativeArrays) {
    const { variant } = shape;
    this.#shape = shape;
    this.#graphs = graphs;
    this.variant = variant;
    this.directed = isDirected(variant);
    this.nodeOffsets = arrays.nodeOffsets;
    this.from = arrays.from;
    this.to = arrays.to;
    this.amount = arrays.amount;
    this.timestamp = arrays.timestamp;
    this.#transaction = arrays.transaction;
    this.edgeOffsets = arrays.edgeOffsets;
    this.target = arrays.target;
    this.weight = arrays.weight;
    this.slice = variant === 'teg' ? arrays.slice : undefined;
  }

  get graphCount(): number {
    return this.#graphs.size;
  }

  get nodeCount(): number {
    return this.edgeOffsets.length - 1;
  }

  get edgeCount(): number {
    return this.target.length;
  }

  /** Returns views of the arrays of graph `index`, with its addresses and the source of each edge. */
  graph(index: number): BuiltGraph {
    const { name, target } = getElement(this.#graphs.graphs, checkIndex(index, this.graphCount));
    const addresses = this.#graphs.addresses(index);
    const shape = this.#shape;
    const targetIndex =
      shape.variant === 'teg' && target !== undefined ? addresses.indexOf(target) : -1;
    if (targetIndex > 0) addresses.unshift(...addresses.splice(targetIndex, 1));
    const nodeBegin = getElement(this.nodeOffsets, index);
    const nodeEnd = getElement(this.nodeOffsets, index + 1);
    const edgeBegin = getElement(this.edgeOffsets, nodeBegin);
    const edgeEnd = getElement(this.edgeOffsets, nodeEnd);
    const source = new Uint32Array(edgeEnd - edgeBegin);
    for (let node = nodeBegin; node < nodeEnd; node++) {
      source.fill(
        node - nodeBegin,
        getElement(this.edgeOffsets, node) - edgeBegin,
        getElement(this.edgeOffsets, node + 1) - edgeBegin,
      );
    }
    const linkRange = this.variant === 'transfers' ? [edgeBegin, edgeEnd] : [nodeBegin, nodeEnd];
    const texts = hasTransferRows(this.variant)
      ? getTransferTexts(this.#graphs, index, this.#transaction.subarray(...linkRange))
      : undefined;
    return {
      name,
      variant: this.variant,
      directed: this.directed,
      nodeCount: nodeEnd - nodeBegin,
      edgeCount: source.length,
      addresses,
      from: this.from.subarray(...linkRange),
      to: this.to.subarray(...linkRange),
      amount: this.amount.subarray(...linkRange),
      timestamp: this.timestamp.subarray(...linkRange),
      asset: getAssetName(this.#graphs),
      hash: texts?.hash,
      kept: texts?.kept,
      source,
      target: this.target.subarray(edgeBegin, edgeEnd),
      weight: this.weight?.subarray(edgeBegin, edgeEnd),
      slice: this.slice?.subarray(edgeBegin, edgeEnd),
      sliceBounds: shape.variant === 'teg' ? getSliceBounds(this.#graphs, index, shape) : undefined,
    };
  }

  *[Symbol.iterator](): Generator<BuiltGraph> {
    for (let index = 0; index < this.graphCount; index++) yield this.graph(index);
  }
}
