import { formatIsoTime } from '../format.ts';

/** A column of a data table. A row is an index into the arrays of the table's owner. */
export interface Column {
  title: string;
  /** The header of the column in the CSV file. */
  name: string;
  kind: 'text' | 'identifier' | 'number' | 'time';
  /** Returns the complete value, which is displayed, filtered, copied and exported. */
  getText(row: number): string;
  /** Default: rows are sorted by their text. */
  getSortValue?(row: number): number;
  /** Creates the content that is displayed instead of the text. */
  createContent?(row: number): Node | string;
  /** Creates the labels that follow the value. They are not copied with it. */
  createLabels?(row: number): (Node | string)[];
  /** The column is filtered and exported, but not displayed. */
  isHidden?: boolean;
}

/** Creates a column of the Unix seconds that `getSeconds` returns. It is exported in ISO 8601. */
export function createTimeColumn(getSeconds: (row: number) => number): Column {
  const getText = (row: number) => formatIsoTime(getSeconds(row));
  return {
    title: 'Time (UTC)',
    name: 'time',
    kind: 'time',
    getText,
    getSortValue: getSeconds,
    createContent: (row) => getText(row).replace('T', ' ').replace('Z', ''),
  };
}
