// The two perturbations of TEGDetector's paper, which add transactions to a graph. Both preserve the
// graph's first and last timestamp, and therefore its slices.

import { GraphSet } from '../../extract/graph-set.ts';
import { addon } from '../../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';
import { toShuffled } from '../../util/random.ts';

/** Four numbers for each transaction: from, to, amount and time. */
export type AddedTransactions = Float64Array;

export const noTransactions: AddedTransactions = new Float64Array(0);
export const countAdded = (added: AddedTransactions) => added.length / 4;

/** The properties of a graph that a perturbation depends on. */
export interface GraphSummary {
  addressCount: number;
  /** The index of the target among the graph's addresses, or -1. */
  targetIndex: number;
  transactionCount: number;
  targetTransactionCount: number;
  maxAmount: number;
  firstTimestamp: number;
  lastTimestamp: number;
}

export function summarizeGraph(graphs: GraphSet, index: number): GraphSummary {
  const { addresses, amount, timestamp } = graphs.transactions(index);
  return {
    addressCount: addresses.length,
    targetIndex: addresses.indexOf(graphs.targetOf(index)),
    transactionCount: amount.length,
    targetTransactionCount: graphs.targetTransactions(index),
    maxAmount: amount.reduce((max, value) => Math.max(max, value), 0),
    firstTimestamp: timestamp[0] ?? 0,
    lastTimestamp: timestamp.at(-1) ?? 0,
  };
}

/** Draws a transaction for each link, with a uniform amount and a uniform time within its slice. */
function drawTransactions(
  { maxAmount, firstTimestamp: first, lastTimestamp: last }: GraphSummary,
  sliceCount: number,
  count: number,
  getLink: (row: number) => ArrayLike<number>,
  random: () => number,
): AddedTransactions {
  const added = new Float64Array(4 * count);
  for (let row = 0; row < count; row++) {
    const link = getLink(row);
    const time = first + ((getElement(link, 0) + random()) * (last - first)) / sliceCount;
    added.set(
      [getElement(link, 1), getElement(link, 2), random() * maxAmount, Math.min(time, last)],
      4 * row,
    );
  }
  return added;
}

/** Returns the transactions needed to get below `ratio`, or 0 without two other addresses. */
export function countDilution(graph: GraphSummary, ratio: number): number {
  if (graph.addressCount < 3 || graph.targetIndex < 0) return 0;
  const minTotalCount = Math.floor(graph.targetTransactionCount / ratio + 1e-9) + 1;
  return Math.max(0, minTotalCount - graph.transactionCount);
}

/** Draws transactions between other addresses, in half of the slices, to get below `ratio`. */
export function drawDilution(
  graph: GraphSummary,
  ratio: number,
  sliceCount: number,
  random: () => number,
): AddedTransactions {
  const selectedSlices = toShuffled(range(0, sliceCount), random).slice(
    0,
    Math.ceil(sliceCount / 2),
  );
  const drawIndex = (count: number) => Math.floor(random() * count);
  const skipIndex = (index: number, excluded: number) => (index < excluded ? index : index + 1);
  const drawLink = () => {
    const from = drawIndex(graph.addressCount - 1);
    const to = skipIndex(drawIndex(graph.addressCount - 2), from);
    const slice = getElement(selectedSlices, drawIndex(selectedSlices.length));
    return [slice, skipIndex(from, graph.targetIndex), skipIndex(to, graph.targetIndex)];
  };
  return drawTransactions(graph, sliceCount, countDilution(graph, ratio), drawLink, random);
}

/** Draws a transaction for each of the first `count` (slice, source, target) triples of `links`. */
export function drawLinkTransactions(
  graph: GraphSummary,
  links: Uint32Array,
  count: number,
  sliceCount: number,
  random: () => number,
): AddedTransactions {
  const getLink = (row: number) => links.subarray(3 * row, 3 * row + 3);
  return drawTransactions(graph, sliceCount, Math.min(count, links.length / 3), getLink, random);
}

export async function extendGraphs(
  graphs: GraphSet,
  additions: readonly AddedTransactions[],
  callOptions: CallOptions,
): Promise<GraphSet> {
  const native = await runTask('extract', callOptions, (task) =>
    addon.extendGraphs(task, graphs.handle, additions),
  );
  return new GraphSet(native, [...graphs.graphs], graphs.provenance);
}
