// Builds the transaction network and its TSGNs as graphology graphs with layout and style attributes.

import { DirectedGraph, type default as Graph, UndirectedGraph } from 'graphology';
import forceAtlas2 from 'graphology-layout-forceatlas2';
import type { Link, Mapping, ViewData } from '../../src/html/view-data.ts';
import { pluralize } from '../../src/util/format.ts';
import { colors, getThemeColor } from '../dom.ts';
import { abbreviate } from '../format.ts';
import { escapeInvisible } from '../labels.ts';
import type { AddressMarks, MarkKind } from './addresses.ts';
import { formatQuantity } from './format.ts';
import type { DrawnItem } from './selection.ts';

export interface NodeAttributes {
  x: number;
  y: number;
  size: number;
  color: string;
  tooltip: string;
  /** The text beside the node. */
  caption?: string;
  mark?: MarkKind;
  transactions: DrawnItem;
}

export interface EdgeAttributes {
  size: number;
  color: string;
  /** Unset in a TSGN, where an edge takes its state from its two nodes. */
  transactions?: DrawnItem;
  isHighlighted?: boolean;
}

export type DisplayGraph = Graph<NodeAttributes, EdgeAttributes>;

export const legend = [
  [getThemeColor('text'), 'this account'],
  [colors.blue, 'in'],
  [colors.orange, 'out'],
  [colors.violet, 'in and out'],
  [colors.grey, 'between others'],
] as const;

function getDirectionColor(links: readonly (Link | undefined)[]): string {
  const [isIn, isOut] = [
    links.some((link) => link?.to === 0),
    links.some((link) => link?.from === 0),
  ];
  return isIn ? (isOut ? colors.violet : colors.blue) : isOut ? colors.orange : colors.grey;
}

/** Returns the position of slot `index` of `slotCount` on a circle, clockwise from the top. */
function getCirclePosition(index: number, slotCount: number, radius = 1) {
  const angle = (2 * Math.PI * index) / slotCount;
  return { x: radius * Math.sin(angle), y: radius * Math.cos(angle) };
}

/** Creates a square-root scale, on which small values stay visible beside an outlier. */
function createSqrtScale(
  values: readonly number[],
  minSize: number,
  maxSize: number,
): (value: number) => number {
  const maxValue = Math.max(...values, Number.MIN_VALUE);
  return (value) => minSize + (maxSize - minSize) * Math.sqrt(value / maxValue);
}

function scaleNodesByDegree(graph: DisplayGraph, minSize: number, maxSize: number): void {
  const getSize = createSqrtScale(
    graph.mapNodes((node) => graph.degree(node)),
    minSize,
    maxSize,
  );
  graph.updateEachNodeAttributes((node, attributes) => ({
    ...attributes,
    size: getSize(graph.degree(node)),
  }));
}

/** The network has captions for all its counterparties only if it has at most this many nodes. */
const maxCaptionCount = 12;

function describeAccount(
  { accounts, collapsedAccountCount }: ViewData,
  marks: AddressMarks,
  account: number,
) {
  const address = accounts[account] ?? '';
  if (address === '') {
    const caption = pluralize(collapsedAccountCount, 'other');
    return { tooltip: caption, caption };
  }
  const tooltip = escapeInvisible([address, ...marks.getNotes(address)].join(', '));
  const mark = marks.getKind(address);
  if (account === 0 || accounts.length > maxCaptionCount) return { tooltip, mark };
  // The abbreviation of a look-alike could equal that of the genuine address.
  const caption = mark === 'look-alike' ? mark : escapeInvisible(abbreviate(address));
  return { tooltip, mark, caption };
}

export function createNetworkGraph(data: ViewData, marks: AddressMarks): DisplayGraph {
  const { accounts, links, collapsedAccountCount } = data;
  const graph: DisplayGraph = new DirectedGraph();
  const getLinks = (account: number) =>
    links.flatMap(({ from, to }, link) => (from === account || to === account ? [link] : []));
  const getAccountColor = (account: number) =>
    account === 0
      ? getThemeColor('text')
      : getDirectionColor(getLinks(account).map((link) => links[link]));
  const collapsedIndex = collapsedAccountCount > 0 ? accounts.length - 1 : undefined;
  const order = [...accounts.keys()]
    .slice(1, collapsedIndex)
    .toSorted((a, b) => getAccountColor(a).localeCompare(getAccountColor(b)));
  // The collapsed node is outside a gap in the ring, at the upper right.
  const gap = collapsedIndex === undefined ? 0 : 4;
  const slotCount = order.length + gap;
  const gapMiddle = gap === 0 ? -0.5 : 0.15 * slotCount;
  const getPosition = (account: number) => {
    if (account === 0) return { x: 0, y: 0 };
    if (account === collapsedIndex) return getCirclePosition(gapMiddle, slotCount, 1.3);
    return getCirclePosition(gapMiddle + (gap + 1) / 2 + order.indexOf(account), slotCount);
  };
  for (const account of accounts.keys()) {
    graph.addNode(account, {
      ...getPosition(account),
      size: 1,
      color: getAccountColor(account),
      ...describeAccount(data, marks, account),
      transactions: { links: getLinks(account), ...(account !== collapsedIndex && { account }) },
    });
  }
  const getWidth = createSqrtScale(
    links.map(({ amount }) => amount),
    1.8,
    8,
  );
  for (const [index, link] of links.entries())
    graph.addEdge(link.from, link.to, {
      size: getWidth(link.amount),
      // Antiparallel edges overlap, so both get the same colour.
      color: getDirectionColor([
        link,
        links.find(({ from, to }) => from === link.to && to === link.from),
      ]),
      transactions: { links: [index] },
    });
  scaleNodesByDegree(graph, 3, 16);
  // A star keeps its circular layout, which groups the counterparties by direction.
  if (links.some(({ from, to }) => from !== 0 && to !== 0))
    forceAtlas2.assign(graph, {
      iterations: 300,
      getEdgeWeight: null,
      settings: { ...forceAtlas2.inferSettings(graph), barnesHutOptimize: false },
    });
  return graph;
}

export function createMappingGraph(
  data: ViewData,
  { variant, nodes, edges }: Mapping,
): DisplayGraph {
  const graph: DisplayGraph = variant === 'tsgn' ? new UndirectedGraph() : new DirectedGraph();
  const byTime = nodes.toSorted((a, b) => a.time - b.time);
  for (const [index, node] of nodes.entries()) {
    const links = node.links.map((link) => data.links[link]);
    graph.addNode(index, {
      ...getCirclePosition(byTime.indexOf(node), nodes.length),
      size: 1,
      color: getDirectionColor(links),
      tooltip: formatQuantity(node.amount, data.asset),
      transactions: { links: node.links, row: node.row },
    });
  }
  const isDense = nodes.length > 30;
  const getWidth = createSqrtScale(
    edges.map(([, , amount]) => amount),
    isDense ? 1 : 1.3,
    isDense ? 2.5 : 3.5,
  );
  for (const [source, target, amount] of edges)
    graph.addEdge(source, target, { size: getWidth(amount), color: getThemeColor('muted') });
  scaleNodesByDegree(graph, isDense ? 2 : 3, isDense ? 4.5 : 7);
  return graph;
}
