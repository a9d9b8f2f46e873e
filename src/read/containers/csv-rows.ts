// Formats the cells of a spreadsheet or an Arrow table as CSV, for the CSV reader.

export interface DecodedTable {
  name: string;
  rows: Iterable<readonly unknown[]>;
}

const rowsPerChunk = 1024;

function formatCell(cell: unknown): string {
  if (cell === null || cell === undefined) return '';
  if (cell instanceof Date) return cell.toJSON() ?? 'Invalid Date';
  if (cell instanceof Uint8Array)
    return cell.length === 0
      ? ''
      : `0x${Buffer.from(cell.buffer, cell.byteOffset, cell.length).toString('hex')}`;
  if (typeof cell === 'string') return cell;
  if (typeof cell === 'number' || typeof cell === 'bigint' || typeof cell === 'boolean')
    return String(cell);
  return typeof cell === 'object' ? `[${Object.values(cell).map(formatCell).join()}]` : '';
}

/** Replaces line breaks with spaces, so that row numbers equal line numbers. */
const quoteCell = (text: string) =>
  /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""').replaceAll(/[\r\n]/g, ' ')}"` : text;

export function* formatCsvRows(rows: Iterable<readonly unknown[]>): Generator<string> {
  let lines: string[] = [];
  for (const row of rows) {
    if (lines.push(`${row.map((cell) => quoteCell(formatCell(cell))).join()}\n`) < rowsPerChunk)
      continue;
    yield lines.join('');
    lines = [];
  }
  yield lines.join('');
}
