import { addon, type CsvEscaping } from '../runtime/addon/index.ts';

export type Cell = string | number | null;

/** Matches a cell that needs no quoting or escaping, and therefore no call into the addon. */
const plainCellPattern = /^\w[\w .-]*$/;

/** Quotes and escapes a text cell if necessary. Any other cell is returned unchanged. */
export function formatCsvCell(cell: Cell, escaping: CsvEscaping = 'spreadsheet'): Cell {
  return typeof cell === 'string' && cell !== '' && !plainCellPattern.test(cell)
    ? addon.formatCsvField(cell, escaping)
    : cell;
}

/** Formats `cells` as one CSV line, including its newline. A null cell is empty. */
export function formatCsvLine(
  cells: readonly Cell[],
  escaping: CsvEscaping = 'spreadsheet',
): string {
  return `${cells.map((cell) => formatCsvCell(cell, escaping)).join()}\n`;
}
