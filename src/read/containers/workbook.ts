import type { InputFile } from '../files/input-files.ts';
import type { DecodedTable } from './csv-rows.ts';

/** Rounds a date to the second. A spreadsheet stores a time as an inexact fraction of a day. */
const roundDate = (cell: unknown) =>
  cell instanceof Date ? new Date(Math.round(cell.getTime() / 1000) * 1000) : cell;

/** Returns the non-empty sheets of `file`. */
export async function decodeWorkbook(file: InputFile): Promise<DecodedTable[]> {
  const { default: readWorkbook } = await import('read-excel-file/node');
  // As text, a number keeps every digit.
  const sheets = await readWorkbook(file.path, { parseNumber: (text) => text });
  return sheets
    .filter(({ data }) => data.length > 0)
    .map(({ sheet, data }) => ({ name: sheet, rows: data.map((row) => row.map(roundDate)) }));
}
