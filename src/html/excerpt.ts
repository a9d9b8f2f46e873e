// Selects the part of a graph that a page draws. Each address pair is included with all its links or
// not at all, so the drawn part of each TSGN is exactly the subgraph that its nodes induce.

import type { GraphTransactions } from '../extract/graph-set.ts';
import { getElement, selectLargest } from '../util/collections.ts';
import { Flows, getPairIndex } from './flows.ts';
import type { Excerpt, Link, Slice } from './view-data.ts';

// The TSGN of a star is a complete graph: 60 pairs give 1,770 edges.
const maxPairCount = 60;
const maxDrawnRowCount = 100;

/** Takes items from `lists` in round-robin order, up to `maxCount` in total. */
function interleave<T>(lists: readonly (readonly T[])[], maxCount: number): T[] {
  const items: T[] = [];
  for (
    let index = 0;
    items.length < maxCount && lists.some(({ length }) => index < length);
    index++
  )
    items.push(...lists.flatMap((list) => list.slice(index, index + 1)));
  return items.slice(0, maxCount);
}

/** Returns the index of the slice that contains `time`, or -1. The last slice includes its end. */
export function findSlice(slices: readonly Slice[], time: number): number {
  const [first, last] = [slices[0], slices.at(-1)];
  if (!first || !last || time < first.begin) return -1;
  // A graph without duration is in its first slice.
  if (time >= last.end) return time > last.end ? -1 : time === first.begin ? 0 : slices.length - 1;
  return slices.findIndex(({ end }) => time < end);
}

function summarizeSlices(graph: GraphTransactions, target: number, bounds: readonly number[]) {
  const { from, to, amount, timestamp } = graph;
  const slices = bounds.slice(1).map(
    (end, index): Slice => ({
      begin: getElement(bounds, index),
      // Rounding could put the last bound before the last timestamp.
      end: index === bounds.length - 2 ? (timestamp.at(-1) ?? end) : end,
      received: 0,
      sent: 0,
      transactionCount: 0,
    }),
  );
  for (let row = 0; row < timestamp.length; row++) {
    const slice = getElement(slices, findSlice(slices, timestamp[row] ?? 0));
    slice.transactionCount++;
    if (to[row] === target) slice.received += amount[row] ?? 0;
    if (from[row] === target) slice.sent += amount[row] ?? 0;
  }
  return slices;
}

/**
 * Selects the cited pairs, then the pairs with the largest flows into and out of `target`, then those
 * with the largest flows between other addresses.
 */
function selectPairs(flows: Flows, target: number, citedFlows: readonly number[]): Set<number> {
  const selectedPairs = new Set(citedFlows.map(getPairIndex));
  const addPairs = (rankedFlows: number[], maxCount: number) => {
    for (const flow of rankedFlows)
      if (selectedPairs.size < maxCount) selectedPairs.add(getPairIndex(flow));
  };
  // A pair has at most two flows, so 2 * maxPairCount flows cover enough pairs.
  const selectLargestFlows = (predicate: (from: number, to: number) => boolean) =>
    selectLargest(flows.filter(predicate), 2 * maxPairCount, (flow) => flows.getAmount(flow));
  const targetFlows = interleave(
    [selectLargestFlows((_, to) => to === target), selectLargestFlows((from) => from === target)],
    2 * maxPairCount,
  );
  // One third is reserved for pairs that exclude the target and include a selected counterparty.
  addPairs(targetFlows, (2 * maxPairCount) / 3);
  const neighbors = new Set(
    [...selectedPairs].flatMap((pair) => [flows.getSource(2 * pair), flows.getTarget(2 * pair)]),
  );
  const excludesTarget = (from: number, to: number) => from !== target && to !== target;
  addPairs(
    selectLargestFlows(
      (from, to) => excludesTarget(from, to) && (neighbors.has(from) || neighbors.has(to)),
    ),
    maxPairCount,
  );
  addPairs(targetFlows, maxPairCount);
  addPairs(selectLargestFlows(excludesTarget), maxPairCount);
  return selectedPairs;
}

/** Accumulates each row into its link, and returns the rows of each link. */
function fillLinks(
  { amount, timestamp }: GraphTransactions,
  links: readonly Link[],
  rowLinks: Int16Array,
): number[][] {
  const rows = links.map((): number[] => []);
  for (let row = 0; row < rowLinks.length; row++) {
    const index = rowLinks[row] ?? -1;
    const link = index < 0 ? undefined : links[index];
    if (!link) continue;
    link.amount += amount[row] ?? 0;
    link.time = timestamp[row] ?? 0;
    rows[index]?.push(row);
  }
  return rows;
}

export interface GraphExcerpt {
  excerpt: Excerpt;
  /** For each row of the graph, its index in `excerpt.links`, or -1. */
  rowLinks: Int16Array;
  /** The rows that are nodes of the drawn Multiple-TSGN. */
  drawnRows: number[];
}

/** Creates the excerpt of `graph` around `address`. It includes the `citedRows` and their pairs. */
export function createExcerpt(
  graph: GraphTransactions,
  address: string,
  sliceBounds: readonly number[],
  citedRows: readonly number[],
): GraphExcerpt {
  const { addresses, amount } = graph;
  const target = addresses.indexOf(address);
  const flows = new Flows(graph);
  const citedFlows = citedRows.map((row) => getElement(flows.rowFlows, row));
  const selectedPairs = selectPairs(flows, target, citedFlows);
  const drawnFlows = [...selectedPairs].flatMap((pair) => flows.getPairFlows(pair));
  const addressIds = [
    ...new Set([
      target,
      ...drawnFlows.flatMap((flow) => [flows.getSource(flow), flows.getTarget(flow)]),
    ]),
  ];

  // The target's remaining flows are collapsed into at most two links, from and to one extra node.
  const collapsedFlows = flows
    .filter((from, to) => (from === target) !== (to === target))
    .filter((flow) => !selectedPairs.has(getPairIndex(flow)));
  const links: Link[] = [];
  const flowLinks = new Int16Array(2 * flows.pairCount).fill(-1);
  const addLink = (from: number, to: number, linkFlows: readonly number[]) => {
    for (const flow of linkFlows) flowLinks[flow] = links.length;
    if (linkFlows.length > 0) links.push({ from, to, amount: 0, time: 0 });
  };
  for (const flow of drawnFlows) {
    const [from, to] = [flows.getSource(flow), flows.getTarget(flow)];
    addLink(addressIds.indexOf(from), addressIds.indexOf(to), [flow]);
  }
  const { incoming = [], outgoing = [] } = Object.groupBy(collapsedFlows, (flow) =>
    flows.getSource(flow) === target ? 'outgoing' : 'incoming',
  );
  addLink(addressIds.length, 0, incoming);
  addLink(0, addressIds.length, outgoing);
  const rowLinks = new Int16Array(amount.length).map(
    (_, row) => flowLinks[flows.rowFlows[row] ?? 0] ?? -1,
  );
  const largestRowsByLink = fillLinks(graph, links, rowLinks)
    .slice(0, drawnFlows.length)
    .map((rows) => selectLargest(rows, maxDrawnRowCount, (row) => amount[row] ?? 0));
  const rankedRows = new Set([...citedRows, ...interleave(largestRowsByLink, maxDrawnRowCount)]);

  const excerpt: Excerpt = {
    accounts: [
      ...addressIds.map((id) => addresses[id] ?? address),
      ...(collapsedFlows.length > 0 ? [''] : []),
    ],
    // The two flows of a pair are adjacent in `collapsedFlows`.
    collapsedAccountCount: collapsedFlows.filter(
      (flow, index) => collapsedFlows[index + 1] !== (flow ^ 1),
    ).length,
    links,
    slices: summarizeSlices(graph, target, sliceBounds),
    addressCount: addresses.length,
    pairCount: flows.pairCount,
    drawnPairCount: selectedPairs.size,
    transactionCount: amount.length,
  };
  return { excerpt, rowLinks, drawnRows: [...rankedRows].slice(0, maxDrawnRowCount) };
}
