import { type RowTable, rowFlags, type ViewData } from '../../src/html/view-data.ts';
import { pluralize } from '../../src/util/format.ts';
import { createButton, createElement } from '../dom.ts';
import { abbreviate } from '../format.ts';
import { createLabel, escapeInvisible } from '../labels.ts';
import { createTimeColumn } from '../table/column.ts';
import { type Column, createDataTable } from '../table/data-table.ts';
import type { AddressMarks } from './addresses.ts';
import { formatSlice } from './format.ts';
import { createRowSetMenu } from './row-sets.ts';
import { countRows, type DrawnItem, type SelectionState } from './selection.ts';

const flagNotes = [
  [rowFlags.failed, 'failed'],
  [rowFlags.otherAsset, 'token'],
  [rowFlags.internal, 'internal'],
  [rowFlags.uncounted, 'not counted'],
] as const;

const hasHashes = ({ hash }: RowTable) => hash.length === 0 || hash.some(Boolean);

function createColumns({ rows }: ViewData, marks: AddressMarks): Column[] {
  const getAddress = (column: 'from' | 'to', row: number) =>
    rows.addresses[rows[column][row] ?? 0] ?? '';
  const getAsset = (row: number) => rows.assets[rows.asset[row] ?? 0] ?? '';
  const getFlagNotes = (row: number) =>
    flagNotes.filter(([flag]) => (rows.flags[row] ?? 0) & flag).map(([, note]) => note);
  const createAddressColumn = (title: string, name: 'from' | 'to'): Column => ({
    title,
    name,
    kind: 'identifier',
    getText: (row) => getAddress(name, row),
    createContent: (row) =>
      createElement(
        'span',
        rows[name][row] === 0 ? 'target' : '',
        marks.createContent(getAddress(name, row)),
      ),
    createLabels: (row) => marks.createLabels(getAddress(name, row)),
  });
  const getNotes = (row: number) => [
    ...getFlagNotes(row),
    ...(['from', 'to'] as const).flatMap((name) =>
      marks.getNotes(getAddress(name, row)).map((note) => `${name}: ${note}`),
    ),
  ];
  return [
    {
      ...createTimeColumn((row) => rows.time[row] ?? 0),
      createLabels: (row) => getFlagNotes(row).map((note) => createLabel('neutral', note)),
    },
    createAddressColumn('From', 'from'),
    createAddressColumn('To', 'to'),
    {
      title: 'Amount',
      name: 'amount',
      kind: 'number',
      getText: (row) => rows.amount[row] ?? '',
      getSortValue: (row) => Number(rows.amount[row]),
      createLabels: (row) =>
        rows.asset[row] === 0
          ? []
          : [createElement('bdi', 'asset', escapeInvisible(getAsset(row)))],
    },
    { title: 'Asset', name: 'asset', kind: 'text', isHidden: true, getText: getAsset },
    {
      title: 'Hash',
      name: 'hash',
      kind: 'identifier',
      isHidden: !hasHashes(rows),
      getText: (row) => rows.hash[row] ?? '',
    },
    {
      title: 'Notes',
      name: 'notes',
      kind: 'text',
      isHidden: true,
      getText: (row) => getNotes(row).join('; '),
    },
  ];
}

function formatNode(data: ViewData, { links, account, row }: DrawnItem): string {
  const { accounts, collapsedAccountCount } = data;
  if (row !== undefined) return 'of one node';
  if (account !== undefined) return `of ${accounts[account]}`;
  const { from = 0, to = 0 } = data.links[links[0] ?? 0] ?? {};
  if (accounts[from] === '' || accounts[to] === '')
    return `with the other ${pluralize(collapsedAccountCount, 'counterparty', 'counterparties')}`;
  return links.length > 1
    ? `between ${accounts[from]} and ${accounts[to]}`
    : `from ${accounts[from]} to ${accounts[to]}`;
}

function formatFootnote({ rows, asset }: ViewData): string {
  const roundedCount = countRows(rows, rowFlags.rounded);
  return [
    `Amounts are in ${escapeInvisible(asset)}${rows.assets.length > 1 ? ', or in the token below them' : ''}.`,
    roundedCount === 0
      ? 'They have every digit of the input.'
      : `${pluralize(roundedCount, 'amount is', 'amounts are')} exact only to 15 significant digits.`,
    !hasHashes(rows) && 'The inputs have no hashes.',
    'Click a value or reach it with the arrow keys, and copy it.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Lists the selected rows, oldest first. */
export function createTransactionCard(
  data: ViewData,
  selection: SelectionState,
  marks: AddressMarks,
): HTMLElement {
  const table = createDataTable({
    title: 'Transactions',
    noun: ['transaction', 'transactions'],
    fileName: `transactions-${abbreviate(data.accounts[0] ?? '').replace('…', '-')}.csv`,
    rowCount: data.rows.time.length,
    columns: createColumns(data, marks),
    onSelect: (row) => selection.highlightRow(row),
  });
  const clearButton = createButton('Clear selection', () => selection.reset());
  table.toolbar.prepend(createRowSetMenu(data, selection));
  table.toolbar.append(clearButton);
  const render = () => {
    const { node, slice: sliceIndex = -1, flag } = selection.criteria;
    const slice = data.slices[sliceIndex];
    const notes = [
      data.reasons.find((reason) => flag !== undefined && reason.flag === flag)?.text,
      node && escapeInvisible(formatNode(data, node)),
      slice && formatSlice(slice),
    ];
    const { rows, unlistedCount } = selection.selected;
    table.setRows(rows, notes.filter(Boolean).join(' · '), unlistedCount);
  };
  selection.onCriteriaChange(render);
  render();
  table.element.classList.add('transactions');
  table.element.append(createElement('p', 'note footnote', formatFootnote(data)));
  return table.element;
}
