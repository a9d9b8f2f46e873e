/** Escapes control characters, with which input data could move the cursor or recolour a terminal. */
export function escapeControlCharacters(text: string): string {
  return text.replaceAll(
    /(?!\n)[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Limits the padding, because each column is as wide as its longest cell and addresses are unbounded. */
const maxPaddedLength = 100;
const maxLastCellLength = 2000;

function formatCell(text: string, maxLength: number): string {
  const truncated = text.length > maxLength ? `${text.slice(0, maxLength - 3)}...` : text;
  return escapeControlCharacters(truncated).replaceAll('\n', '\\n');
}

export function formatTable(rows: readonly (readonly string[])[]): string {
  const lastColumn = (rows[0]?.length ?? 0) - 1;
  const cells = rows.map((row) =>
    row.map((cell, column) =>
      formatCell(cell, column < lastColumn ? maxPaddedLength : maxLastCellLength),
    ),
  );
  const widths = Array.from({ length: Math.max(0, lastColumn) }, (_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  const formatRow = (row: string[]) =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return cells.map((row) => `${formatRow(row).trimEnd()}\n`).join('');
}

export const formatJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
