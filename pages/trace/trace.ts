// The page of `tsgn trace --report`: the totals, the flow hop by hop, and the two tables.

import type { TracePageData } from '../../src/html/trace-data.ts';
import { getElement, sum } from '../../src/util/collections.ts';
import { formatCount, pluralize } from '../../src/util/format.ts';
import { createButton, createElement, readEmbeddedJson } from '../dom.ts';
import type { DataTable } from '../table/data-table.ts';
import { createFlowDrawing } from './flow.ts';
import { createAddressLabels, createAddressTable, createTransferTable } from './tables.ts';
import {
  formatAddressCount,
  formatExactAmount,
  formatFunds,
  formatNodeName,
  getWords,
} from './wording.ts';

const data: TracePageData = JSON.parse(readEmbeddedJson());
const { summary, nodes, links, addresses, transfers } = data;
const words = getWords(data);
const maxListedSourceCount = 5;

const createValue = (text: string) => createElement('bdi', 'value', text);

function createHeader(): HTMLElement {
  const { direction, sources, asset, sent, reachedCount, transferCount } = summary;
  const { openEnded, listed, cutOff } = summary;
  document.title = `${direction === 'forward' ? 'Forward' : 'Backward'} trace`;
  const omittedCount = sources.length - maxListedSourceCount;
  const subject = createElement(
    'p',
    'subject',
    ...(asset.startsWith('0x') ? ['Token ', createValue(asset)] : [asset]),
    ` ${words.sent} by `,
    ...sources.slice(0, maxListedSourceCount).flatMap((source) => [createValue(source), ' ']),
    omittedCount > 0 ? `and ${formatCount(omittedCount)} more` : '',
  );
  const createTotal = (amount: number, text: string, className = '') => {
    const figure = createElement('strong', className, formatFunds(data, amount));
    figure.title = formatExactAmount(amount);
    return createElement('li', '', figure, createElement('span', 'note', text));
  };
  const totals = [
    createTotal(
      sent,
      `is traced to ${formatAddressCount(reachedCount)} through ${pluralize(transferCount, 'transfer')}`,
    ),
    createTotal(
      openEnded.amount,
      `remains at ${formatAddressCount(openEnded.addressCount)} with no ${words.onward} rows in the inputs. These are open-ended: the trail may go on.`,
    ),
    cutOff > 0 ? createTotal(cutOff, 'is cut off by the limits, and remains where it stopped') : '',
    listed
      ? createTotal(
          listed.amount,
          `${words.reached} ${formatAddressCount(listed.addressCount)} on a block list`,
          listed.amount > 0 ? 'danger' : '',
        )
      : '',
  ];
  const policy =
    'Traced funds mix with an address’s other funds in proportion. That is an accounting convention, not proof that an address is involved.';
  const notes = [...data.notes, policy].map((text) => createElement('li', '', text));
  return createElement(
    'header',
    'card',
    createElement('h1', '', document.title),
    subject,
    createElement('ul', 'totals', ...totals),
    createElement('ul', 'note notes', ...notes),
  );
}

/** Restricts `table` to `rows`, which are on the page out of `totalCount` in the whole trace. */
function showRows(table: DataTable, rows: number[], totalCount: number, scope: string): void {
  const unlistedCount = Math.max(0, totalCount - rows.length);
  const notes = [scope, unlistedCount > 0 && 'the page omits the smallest'];
  table.setRows(rows, notes.filter(Boolean).join(' · '), unlistedCount);
}

const addressTable = createAddressTable(data);
const transferTable = createTransferTable(data);
const details = createElement('aside', 'details');
details.ariaLive = 'polite';
const drawing = createFlowDrawing(data, (node) =>
  selectNode(node === selection ? undefined : node),
);
let selection: number | undefined;

function createDetails(index: number, transferCount: number): Node[] {
  const node = getElement(nodes, index);
  const row = node.address && addresses.find(({ address }) => address === node.address);
  const passedOn = sum(links.filter(({ from }) => from === index).map(({ carried }) => carried));
  const isSource = node.layer === 0;
  const amounts = [
    [isSource ? 'returned' : words.received, node.received],
    [isSource ? words.sent : words.passedOn, passedOn],
    ['remaining', node.remaining],
  ] as const;
  const showTransfers = () => {
    transferTable.element.scrollIntoView();
    transferTable.element.querySelector('td')?.focus({ preventScroll: true });
  };
  return [
    createElement(
      'p',
      '',
      createValue(node.address ?? formatNodeName(node)),
      ...(row ? createAddressLabels(row) : []),
    ),
    createElement(
      'p',
      'amounts',
      ...amounts.map(([name, amount]) =>
        createElement('span', '', `${name} `, createValue(formatExactAmount(amount))),
      ),
    ),
    createElement(
      'div',
      'toolbar',
      createButton(`Go to ${pluralize(transferCount, 'transfer')}`, showTransfers),
      createButton('Clear selection', clearSelection),
    ),
  ];
}

function selectNode(index: number | undefined): void {
  selection = index;
  const isInScope = (node: number) => index === undefined || node === index;
  const areLinksInScope = links.map(({ from, to }) => isInScope(from) || isInScope(to));
  const transferCount = sum(links.map((link, i) => (areLinksInScope[i] ? link.transferCount : 0)));
  const node = index === undefined ? undefined : getElement(nodes, index);
  const scope = node ? `selected: ${formatNodeName(node)}` : '';
  const addressRows = [...addresses.keys()].filter((row) =>
    isInScope(getElement(addresses, row).node),
  );
  // A source has a row only if it retains something, and each such row is on the page.
  const addressCount = node?.layer === 0 ? 0 : (node?.addressCount ?? data.addressCount);
  showRows(addressTable, addressRows, addressCount, scope);
  const transferRows = [...transfers.keys()].filter(
    (row) => areLinksInScope[getElement(transfers, row).link],
  );
  showRows(transferTable, transferRows, transferCount, scope);
  drawing.highlight(index);
  details.replaceChildren(...(index === undefined ? [] : createDetails(index, transferCount)));
}

function clearSelection(): void {
  if (details.contains(document.activeElement))
    drawing.element.querySelector<HTMLElement>('[aria-pressed="true"]')?.focus();
  selectNode(undefined);
}

drawing.element.append(details);
drawing.element.hidden = nodes.length === 0;
drawing.element.addEventListener('keydown', ({ key }) => key === 'Escape' && clearSelection());
document.body.append(
  createElement(
    'main',
    '',
    createHeader(),
    drawing.element,
    addressTable.element,
    transferTable.element,
  ),
);
selectNode(undefined);
