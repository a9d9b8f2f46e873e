// Filters, sorts and serialises the rows of a data table. Nothing here uses the DOM.

import { compareText } from '../../src/util/collections.ts';
import type { Column } from './column.ts';

/** Returns the `rows` in which every word of `filter` occurs in some column, ignoring case. */
export function filterRows(
  rows: readonly number[],
  columns: readonly Column[],
  filter: string,
): readonly number[] {
  const words = filter.toLowerCase().match(/\S+/g) ?? [];
  if (words.length === 0) return rows;
  return rows.filter((row) =>
    words.every((word) =>
      columns.some((column) => column.getText(row).toLowerCase().includes(word)),
    ),
  );
}

/** Sorts `rows` by `column`. Rows with equal values keep their order. */
export function sortRows(rows: readonly number[], column: Column, isDescending: boolean): number[] {
  const sign = isDescending ? -1 : 1;
  const entries = rows.map((row) => ({
    row,
    value: column.getSortValue?.(row) ?? 0,
    text: column.getSortValue ? '' : column.getText(row),
  }));
  return entries
    .toSorted((a, b) => sign * (a.value - b.value || compareText(a.text, b.text)))
    .map(({ row }) => row);
}

/**
 * Quotes `text` if necessary, and prefixes an apostrophe if a spreadsheet would evaluate it. This is
 * the browser's equivalent of the core's `formatCsvField`.
 */
export function formatCsvField(text: string): string {
  const isFormula = /^[=+\-@\t\r]/.test(text) && !/^-\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text);
  const field = isFormula ? `'${text}` : text;
  return /[,";\n\r\t]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
}

/** Returns the header and one line for each of `rows`, each with its newline. */
export function formatCsvLines(rows: readonly number[], columns: readonly Column[]): string[] {
  const formatLine = (getText: (column: Column) => string) =>
    `${columns.map((column) => formatCsvField(getText(column))).join()}\n`;
  return [
    formatLine(({ name }) => name),
    ...rows.map((row) => formatLine((column) => column.getText(row))),
  ];
}
