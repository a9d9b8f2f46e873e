// The cards of poisoning attempts and of exposure to listed addresses.

import { rowFlags, type ViewData, type ViewExposure } from '../../src/html/view-data.ts';
import { getElement } from '../../src/util/collections.ts';
import { pluralize } from '../../src/util/format.ts';
import { createElement } from '../dom.ts';
import { formatDecimal } from '../format.ts';
import { createLabel, escapeInvisible, markDifferences } from '../labels.ts';
import { createTimeColumn } from '../table/column.ts';
import { type Column, createDataTable, type DataTable } from '../table/data-table.ts';
import { formatQuantity } from './format.ts';
import { createRowSetButton } from './row-sets.ts';
import { countRows, type SelectionState } from './selection.ts';

/** Puts `summary` and a button that lists the rows with `flag` above `table`. */
function createFindingCard(
  table: DataTable,
  summary: string,
  flag: number,
  data: ViewData,
  selection: SelectionState,
): HTMLElement {
  const rowCount = countRows(data.rows, flag);
  const button = createRowSetButton(selection, flag, `List ${pluralize(rowCount, 'transaction')}`);
  button.hidden = rowCount === 0;
  table.toolbar.before(createElement('p', 'finding-summary', `${summary} `, button));
  return table.element;
}

function createAttemptColumns({ attempts }: ViewData): Column[] {
  const getAttempt = (row: number) => getElement(attempts, row);
  const createAddressColumn = (title: string, name: 'lookalike' | 'genuine'): Column => ({
    title,
    name,
    kind: 'identifier',
    getText: (row) => getAttempt(row)[name],
    createContent: (row) => {
      const { lookalike, genuine } = getAttempt(row);
      return name === 'genuine'
        ? markDifferences(genuine, lookalike)
        : markDifferences(lookalike, genuine);
    },
  });
  const formatPayments = (row: number) =>
    getAttempt(row)
      .payments.map(({ amount, asset }) => formatQuantity(amount, asset))
      .join(', ');
  return [
    createTimeColumn((row) => getAttempt(row).timestamp),
    { title: 'Kind', name: 'kind', kind: 'text', getText: (row) => getAttempt(row).kind },
    {
      ...createAddressColumn('Look-alike', 'lookalike'),
      createLabels: (row) =>
        formatPayments(row) ? [createLabel('danger', `later paid ${formatPayments(row)}`)] : [],
    },
    createAddressColumn('Genuine', 'genuine'),
    {
      title: 'Hash',
      name: 'hash',
      kind: 'identifier',
      getText: (row) => getAttempt(row).hash ?? '',
    },
    { title: 'Paid', name: 'paid', kind: 'text', isHidden: true, getText: formatPayments },
  ];
}

export function createPoisoningCard(data: ViewData, selection: SelectionState): HTMLElement[] {
  const { attempts } = data;
  if (attempts.length === 0) return [];
  const countLookalikes = (list: typeof attempts) =>
    new Set(list.map(({ lookalike }) => lookalike)).size;
  const paidCount = countLookalikes(attempts.filter(({ payments }) => payments.length > 0));
  const summary = [
    `${pluralize(countLookalikes(attempts), 'address imitates a counterparty', 'addresses imitate counterparties')} of this account; the differing digits are marked.`,
    paidCount > 0
      ? `The account later paid ${pluralize(paidCount, 'look-alike')}.`
      : 'The inputs show no later payment to a look-alike.',
  ].join(' ');
  const table = createDataTable({
    title: 'Address poisoning',
    noun: ['attempt', 'attempts'],
    fileName: 'poisoning.csv',
    rowCount: attempts.length,
    columns: createAttemptColumns(data),
  });
  table.element.classList.add('finding', 'poisoning');
  return [createFindingCard(table, summary, rowFlags.lookalike, data, selection)];
}

/** The share is never rounded to 0% or 100% unless it has that value. */
function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return 'under 0.1%';
  return share > 0.999 && share < 1 ? 'over 99.9%' : `${Number((100 * share).toFixed(1))}%`;
}

function formatExposure({ asset, received, receivedShare, sent, sentShare }: ViewExposure) {
  const parts = [
    received > 0 &&
      `received ${formatQuantity(received, asset)} (${formatShare(receivedShare)} of its inflow) from`,
    sent > 0 && `sent ${formatQuantity(sent, asset)} (${formatShare(sentShare)} of its outflow) to`,
  ];
  return `It ${parts.filter(Boolean).join(' and ')} listed addresses.`;
}

export function createExposureCard(data: ViewData, selection: SelectionState): HTMLElement[] {
  const { exposure = [] } = data;
  const entries = exposure.flatMap(({ asset, counterparties }) =>
    counterparties.map((counterparty) => ({ ...counterparty, asset })),
  );
  if (entries.length === 0) return [];
  const createTextColumn = (title: string, name: 'address' | 'list' | 'category' | 'asset') => {
    const getText = (row: number) => getElement(entries, row)[name] ?? '';
    const kind = name === 'address' || name === 'asset' ? 'identifier' : 'text';
    return {
      title,
      name,
      kind,
      getText,
      createContent: (row) => escapeInvisible(getText(row)),
    } satisfies Column;
  };
  const createAmountColumn = (title: string, name: 'received' | 'sent'): Column => ({
    title,
    name,
    kind: 'number',
    // The last digits of a sum of doubles are rounding errors.
    getText: (row) => formatDecimal(Number(getElement(entries, row)[name].toPrecision(12))),
    getSortValue: (row) => getElement(entries, row)[name],
  });
  const table = createDataTable({
    title: 'Exposure',
    noun: ['row', 'rows'],
    fileName: 'exposure.csv',
    rowCount: entries.length,
    columns: [
      createTextColumn('Address', 'address'),
      createTextColumn('List', 'list'),
      createTextColumn('Category', 'category'),
      createAmountColumn('Received', 'received'),
      createAmountColumn('Sent', 'sent'),
      createTextColumn('Asset', 'asset'),
    ],
  });
  table.element.classList.add('finding', 'exposure');
  const summary = [
    ...exposure.slice(0, 3).map(formatExposure),
    exposure.length > 3 && `The table has ${pluralize(exposure.length - 3, 'more asset')}.`,
    'Exposure does not change the score.',
  ];
  const text = summary.filter(Boolean).join(' ');
  return [createFindingCard(table, text, rowFlags.exposure, data, selection)];
}
