// The drawing: one row of buttons for each hop, with ribbons between consecutive rows.

import type { FlowLayer, FlowLink, FlowNode, TracePageData } from '../../src/html/trace-data.ts';
import { getElement, sum } from '../../src/util/collections.ts';
import { formatCount, pluralize } from '../../src/util/format.ts';
import { createElement } from '../dom.ts';
import { createLabel } from '../labels.ts';
import { createSvgElement, layOutRibbons } from './ribbons.ts';
import { formatAddressCount, formatFunds, formatNodeName, getWords } from './wording.ts';

export interface FlowDrawing {
  element: HTMLElement;
  /** Highlights `node` and its links, or nothing if it is undefined. */
  highlight(node: number | undefined): void;
}

const sumLinks = (links: readonly FlowLink[], key: 'carried' | 'transferCount') =>
  sum(links.map((link) => link[key]));

function formatLayerName({ minHops, maxHops }: FlowLayer): string {
  if (maxHops === 0) return 'Sources';
  return minHops === maxHops ? `Hop ${minHops}` : `Hops ${minHops} to ${formatCount(maxHops)}`;
}

function createNodeButton(data: TracePageData, node: FlowNode, index: number): HTMLButtonElement {
  const { address, listedCount, openEndedCount, received, remaining, layer } = node;
  const words = getWords(data);
  const formatMark = (count: number, text: string) =>
    address === undefined ? `${formatCount(count)} ${text}` : text;
  const sent = sumLinks(
    data.links.filter(({ from }) => from === index),
    'carried',
  );
  const button = createElement(
    'button',
    address === undefined ? 'node group' : 'node',
    createElement('bdi', 'name', formatNodeName(node)),
    createElement('strong', '', formatFunds(data, layer === 0 ? sent : received)),
    createElement(
      'span',
      'note',
      layer === 0 && remaining === 0 ? words.sent : `${formatFunds(data, remaining)} remains`,
    ),
    createElement(
      'span',
      'marks',
      listedCount > 0 ? createLabel('danger', formatMark(listedCount, 'listed')) : '',
      openEndedCount > 0 ? createLabel('warning', formatMark(openEndedCount, 'open-ended')) : '',
    ),
  );
  button.classList.toggle('listed', address !== undefined && listedCount > 0);
  button.title = address ?? '';
  return button;
}

/** Makes `buttons` one tab stop, within which the arrow keys move. */
function addArrowKeys(rows: readonly (readonly HTMLButtonElement[])[]): void {
  const buttons = rows.flat();
  for (const [rowIndex, row] of rows.entries()) {
    for (const [column, button] of row.entries()) {
      button.tabIndex = button === buttons[0] ? 0 : -1;
      button.addEventListener('focus', () => {
        for (const other of buttons) other.tabIndex = other === button ? 0 : -1;
      });
      const getInRow = (offset: number) =>
        rows[rowIndex + offset]?.[column] ?? rows[rowIndex + offset]?.at(-1);
      const getAdjacent = (offset: number) => buttons[buttons.indexOf(button) + offset];
      button.addEventListener('keydown', (event) => {
        const getVertical = isColumnLayout() ? getAdjacent : getInRow;
        const destinations = new Map([
          ['ArrowLeft', getAdjacent(-1)],
          ['ArrowRight', getAdjacent(1)],
          ['ArrowUp', getVertical(-1)],
          ['ArrowDown', getVertical(1)],
        ]);
        const destination = event.altKey || event.metaKey ? undefined : destinations.get(event.key);
        if (!destination) return;
        event.preventDefault();
        destination.focus();
      });
    }
  }
}

/** The breakpoint of trace.css. */
const isColumnLayout = () => matchMedia('(max-width: 1000px)').matches;

function describeOmissions(data: TracePageData, undrawnLinks: readonly FlowLink[]): string {
  const groups = data.nodes.filter(({ address }) => address === undefined);
  const groupedCount = sum(groups.map(({ addressCount }) => addressCount));
  const sentences = [
    'Each address is in the row of its shortest path, and a ribbon is as wide as what it carried.',
    groupedCount > 0 && `${formatAddressCount(groupedCount)} are merged into the boxes of others.`,
    undrawnLinks.length > 0 &&
      `Not drawn: ${pluralize(sumLinks(undrawnLinks, 'transferCount'), 'transfer')} that carried ${formatFunds(data, sumLinks(undrawnLinks, 'carried'))} within a row, up, or past the next row.`,
    'Select a box for its details.',
  ];
  return sentences.filter(Boolean).join(' ');
}

export function createFlowDrawing(
  data: TracePageData,
  onSelect: (node: number) => void,
): FlowDrawing {
  const { nodes, layers, links } = data;
  const buttons = nodes.map((node, index) => createNodeButton(data, node, index));
  for (const [index, button] of buttons.entries())
    button.addEventListener('click', () => onSelect(index));
  const isGroup = (index: number) => Number(getElement(nodes, index).address === undefined);
  const getLayer = (index: number) => getElement(nodes, index).layer;
  const rows = layers.map((_, layer) =>
    [...nodes.keys()]
      .filter((index) => getLayer(index) === layer)
      .toSorted((a, b) => isGroup(a) - isGroup(b)),
  );
  const buttonRows = rows.map((row) => row.map((index) => getElement(buttons, index)));
  addArrowKeys(buttonRows);
  const rowElements = layers.map((layer, index) => {
    const count = sum(getElement(rows, index).map((node) => getElement(nodes, node).addressCount));
    const caption = createElement('span', 'note', formatAddressCount(count));
    const heading = createElement('h3', '', formatLayerName(layer), caption);
    const row = createElement('div', 'nodes', ...getElement(buttonRows, index));
    return createElement('div', 'layer', heading, row);
  });

  const isDrawn = ({ from, to }: FlowLink) => getLayer(to) === getLayer(from) + 1;
  const drawnLinks = links.filter(isDrawn);
  const paths = drawnLinks.map(({ from, to, carried, transferCount }) => {
    const [path, title] = [createSvgElement('path'), createSvgElement('title')];
    const names = [from, to].map((node) => formatNodeName(getElement(nodes, node)));
    if (data.summary.direction === 'backward') names.reverse();
    title.textContent = `${names.join(' → ')}: ${formatFunds(data, carried)} in ${pluralize(transferCount, 'transfer')}`;
    path.append(title);
    return path;
  });
  const svg = Object.assign(createSvgElement('svg'), { ariaHidden: 'true' });
  svg.append(...paths);
  const canvas = createElement('div', 'flow', svg, ...rowElements);
  new ResizeObserver(() => {
    const origin = canvas.getBoundingClientRect();
    const boxes = buttons.map((button) => {
      const { x, y, width, height } = button.getBoundingClientRect();
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    });
    layOutRibbons(drawnLinks, paths, boxes, isColumnLayout());
  }).observe(canvas);

  const undrawnLinks = links.filter((link) => !isDrawn(link));
  const caption = createElement('p', 'note', describeOmissions(data, undrawnLinks));
  return {
    element: createElement('section', 'card', createElement('h2', '', 'Flow'), caption, canvas),
    highlight(node) {
      const isIncident = ({ from, to }: FlowLink) => from === node || to === node;
      const neighbours = new Set(links.filter(isIncident).flatMap(({ from, to }) => [from, to]));
      canvas.classList.toggle('has-selection', node !== undefined);
      for (const [index, button] of buttons.entries()) {
        button.ariaPressed = String(index === node);
        button.classList.toggle('neighbour', neighbours.has(index));
      }
      for (const [index, link] of drawnLinks.entries())
        getElement(paths, index).classList.toggle('incident', isIncident(link));
    },
  };
}
