import type { Mapping, ViewData } from '../../src/html/view-data.ts';
import { formatCount, pluralize } from '../../src/util/format.ts';
import { createElement, readEmbeddedJson } from '../dom.ts';
import { abbreviate } from '../format.ts';
import { AddressMarks } from './addresses.ts';
import {
  createMappingGraph,
  createNetworkGraph,
  type DisplayGraph,
  legend,
} from './display-graphs.ts';
import { createExposureCard, createPoisoningCard } from './findings.ts';
import { mountRenderer } from './renderer.ts';
import { SelectionState } from './selection.ts';
import { createTimelineCard } from './timeline.ts';
import { createTransactionCard } from './transaction-list.ts';
import { createVerdictCard } from './verdict.ts';

const variants: Record<Mapping['variant'], [title: string, meaning: string]> = {
  tsgn: ['TSGN', 'A node is a pair of addresses. An edge joins pairs with an address in common.'],
  directed: [
    'Directed-TSGN',
    'A node is a sender and a receiver. An edge joins a transfer into an address to one out of it.',
  ],
  temporal: ['Temporal-TSGN', 'As Directed-TSGN, but an edge only goes forward in time.'],
  multiple: ['Multiple-TSGN', 'As Temporal-TSGN, with a node for each transaction.'],
};

const data: ViewData = JSON.parse(readEmbeddedJson());
const selection = new SelectionState(data.rows);
const marks = new AddressMarks(data);
const viewports: { container: HTMLElement; graph: DisplayGraph }[] = [];

const formatDrawnCount = (
  drawnCount: number,
  totalCount: number,
  singular: string,
  plural?: string,
) =>
  (drawnCount < totalCount ? `${formatCount(drawnCount)} of ` : '') +
  pluralize(totalCount, singular, plural);

function createPanel(
  title: string,
  description: string,
  counts: string,
  graph: DisplayGraph,
): HTMLElement {
  const container = createElement('div', 'viewport');
  viewports.push({ container, graph });
  const heading = Object.assign(
    createElement('h2', '', title, createElement('span', 'note', counts)),
    {
      title: description,
    },
  );
  return createElement('section', 'card panel', heading, container);
}

function createNetworkPanel(): HTMLElement {
  const { drawnPairCount, pairCount, addressCount } = data;
  const counts = `${pluralize(addressCount, 'address', 'addresses')} · ${formatDrawnCount(drawnPairCount, pairCount, 'pair')}`;
  const card = createPanel(
    'Transaction network',
    'A node is an address. An edge is the total that one address sent to another.',
    counts,
    createNetworkGraph(data, marks),
  );
  const legendItems = legend.map(([color, text]) => {
    const item = createElement('span', 'legend-item', text);
    item.style.setProperty('--color', color);
    return item;
  });
  const markItems = [
    ...new Set(data.accounts.flatMap((address) => marks.getKind(address) ?? [])),
  ].map((kind) =>
    createElement('span', 'legend-item', createElement('span', `ring ${kind}`), ` ${kind}`),
  );
  card.append(
    createElement(
      'p',
      'note',
      ...legendItems,
      ...markItems,
      'Size is degree, and width is amount.',
    ),
  );
  return card;
}

function createMappingPanel(mapping: Mapping): HTMLElement {
  const { variant, nodes, edges, nodeCount, edgeCount } = mapping;
  const counts = `${formatDrawnCount(nodes.length, nodeCount, 'node')} · ${formatDrawnCount(edges.length, edgeCount, 'edge')}`;
  return createPanel(...variants[variant], counts, createMappingGraph(data, mapping));
}

function formatSummary(): string {
  const { drawnPairCount, pairCount, collapsedAccountCount, transactionCount, mappings } = data;
  const drawnTransferCount = mappings.at(-1)?.nodes.length ?? 0;
  if (drawnTransferCount === transactionCount && drawnPairCount === pairCount) return '';
  return [
    'The drawings are summarised.',
    drawnPairCount < pairCount &&
      `${drawnPairCount} of ${pluralize(pairCount, 'pair')} of addresses are drawn: the largest that the reasons and findings cite, then the largest by amount in and out.`,
    collapsedAccountCount > 0 &&
      `One node represents the other ${pluralize(collapsedAccountCount, 'counterparty', 'counterparties')}.`,
    `Multiple-TSGN has ${drawnTransferCount} of ${pluralize(transactionCount, 'transaction')}: the largest cited ones, then each pair's largest.`,
    'Every edge between drawn nodes is shown. The totals, the counts and the time chart use all transactions.',
  ]
    .filter(Boolean)
    .join(' ');
}

const createDrawings = () => [
  createNetworkPanel(),
  createElement('div', 'mappings', ...data.mappings.map(createMappingPanel)),
  createTimelineCard(data, selection),
];

const createFooter = () =>
  createElement(
    'footer',
    'note',
    createElement('p', 'summary', formatSummary()),
    createElement(
      'p',
      '',
      'TSGN nodes are in time order, clockwise from the top. Click a node or a reason to list its transactions, and a row to highlight it. Escape clears the selection. Zoom with Ctrl and the wheel, or with two fingers.',
    ),
  );

const hasGraph = data.transactionCount > 0;
document.title = `${abbreviate(data.accounts[0] ?? '')}: ${data.status}`;
document.body.append(
  createVerdictCard(data, selection),
  ...createPoisoningCard(data, selection),
  ...createExposureCard(data, selection),
  ...(hasGraph ? createDrawings() : []),
  createTransactionCard(data, selection, marks),
  ...(hasGraph ? [createFooter()] : []),
);
document.addEventListener('keydown', ({ key, target }) => {
  // In a filter with text, Escape clears only that text.
  const isEditing = target instanceof HTMLInputElement && target.type === 'search' && target.value;
  if (key === 'Escape' && !isEditing) selection.reset();
});
for (const [index, { container, graph }] of viewports.entries()) {
  try {
    mountRenderer(container, graph, selection, index === 0);
  } catch (error) {
    container.replaceChildren(createElement('p', 'note', 'This graph requires WebGL 2.'));
    console.error(error);
  }
}
