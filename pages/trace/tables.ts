// The two tables of a trace's page. Their CSV exports have the CLI's column names.

import type { TracePageData } from '../../src/html/trace-data.ts';
import { getElement } from '../../src/util/collections.ts';
import { createLabel } from '../labels.ts';
import { createTimeColumn } from '../table/column.ts';
import { type Column, createDataTable, type DataTable } from '../table/data-table.ts';
import { formatExactAmount } from './wording.ts';

type KeysOf<Row, Value> = {
  [Key in keyof Row]-?: Row[Key] extends Value ? Key : never;
}[keyof Row] &
  string;

function createColumnFactory<Row>(rows: readonly Row[]) {
  const createNumberColumn = (title: string, name: KeysOf<Row, number | null>): Column => {
    const getValue = (row: number) => Number(getElement(rows, row)[name] ?? NaN);
    return {
      title,
      name,
      kind: 'number',
      getText: (row) => formatExactAmount(getValue(row)),
      getSortValue: getValue,
    };
  };
  return {
    createNumberColumn,
    createTextColumn: (title: string, name: KeysOf<Row, string | null | undefined>): Column => ({
      title,
      name,
      kind: 'identifier',
      getText: (row) => String(getElement(rows, row)[name] ?? ''),
    }),
    createTimestampColumn: (title: string, name: KeysOf<Row, number | null>): Column => {
      const getSeconds = (row: number) => Number(getElement(rows, row)[name]);
      const column = createTimeColumn(getSeconds);
      const hasTime = (row: number) => getElement(rows, row)[name] !== null;
      return {
        ...column,
        title: `${title} (UTC)`,
        name,
        getText: (row) => (hasTime(row) ? column.getText(row) : ''),
        createContent: (row) => (hasTime(row) && column.createContent?.(row)) || '',
      };
    },
  };
}

const hideColumn = (column: Column, isHidden = true): Column =>
  isHidden ? { ...column, isHidden } : column;

export function createAddressLabels(row: TracePageData['addresses'][number]): Node[] {
  const { list, category, hops, onwardRows } = row;
  return [
    list && createLabel('danger', `listed in ${list}${category ? ` as ${category}` : ''}`),
    hops === 0 && createLabel('neutral', 'source'),
    hops > 0 && onwardRows === 0 && createLabel('warning', 'open-ended'),
  ].filter((label) => label instanceof Node);
}

export function createAddressTable({ addresses, summary }: TracePageData): DataTable {
  const { createTextColumn, createNumberColumn, createTimestampColumn } =
    createColumnFactory(addresses);
  const listColumns = [createTextColumn('List', 'list'), createTextColumn('Category', 'category')];
  return createDataTable({
    title: 'Reached addresses',
    noun: ['address', 'addresses'],
    fileName: 'addresses.csv',
    rowCount: addresses.length,
    columns: [
      {
        ...createTextColumn('Address', 'address'),
        createLabels: (row) => createAddressLabels(getElement(addresses, row)),
      },
      createNumberColumn('Hops', 'hops'),
      createNumberColumn('Received', 'received'),
      createNumberColumn('Remaining', 'remaining'),
      createTimestampColumn('First', 'firstTimestamp'),
      hideColumn(createTimestampColumn('Last', 'lastTimestamp')),
      createNumberColumn('Onward', 'onwardRows'),
      hideColumn(createNumberColumn('Cut off', 'cutOff'), summary.cutOff === 0),
      ...(summary.listed ? listColumns.map((column) => hideColumn(column)) : []),
    ],
  });
}

export function createTransferTable({ transfers }: TracePageData): DataTable {
  const { createTextColumn, createNumberColumn, createTimestampColumn } =
    createColumnFactory(transfers);
  const formatPart = (row: number, part: 'amount' | 'carried') => {
    const { amount, exactAmount, [part]: value } = getElement(transfers, row);
    return (value === amount ? exactAmount : undefined) ?? formatExactAmount(value);
  };
  return createDataTable({
    title: 'Carrying transfers',
    noun: ['transfer', 'transfers'],
    fileName: 'transfers.csv',
    rowCount: transfers.length,
    columns: [
      hideColumn(
        createTextColumn('Hash', 'hash'),
        transfers.every(({ hash }) => hash === null),
      ),
      createTextColumn('From', 'from'),
      createTextColumn('To', 'to'),
      { ...createNumberColumn('Amount', 'amount'), getText: (row) => formatPart(row, 'amount') },
      { ...createNumberColumn('Carried', 'carried'), getText: (row) => formatPart(row, 'carried') },
      createTimestampColumn('Time', 'timestamp'),
      createNumberColumn('Hops', 'hops'),
      hideColumn(
        createTextColumn('Position', 'position'),
        transfers.every(({ position }) => position === null),
      ),
    ],
  });
}
