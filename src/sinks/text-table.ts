// The text around the rows of a table in CSV, JSON and JSON Lines. JSON is one array, with one row
// on each line.

import type { ColumnSchema } from './columns.ts';
import { formatCsvLine } from './csv-line.ts';

export const textFormats = ['csv', 'json', 'jsonl'] as const;
export type TextFormat = (typeof textFormats)[number];
type JsonFormat = Exclude<TextFormat, 'csv'>;

/** One or more rows. In `json`, even the table's first row starts with a comma. */
export type RowChunk = string | Uint8Array;

export const jsonRowSyntaxes: Record<JsonFormat, { prefix: string; suffix: string }> = {
  json: { prefix: ',\n', suffix: '' },
  jsonl: { prefix: '', suffix: '\n' },
};

/** Takes a few milliseconds to format, and stays far below the maximum string length. */
export const objectsPerChunk = 1000;

export function formatJsonRows(rows: readonly unknown[], format: JsonFormat): string {
  const { prefix, suffix } = jsonRowSyntaxes[format];
  return prefix + rows.map((row) => JSON.stringify(row)).join(suffix + prefix) + suffix;
}

export function formatHeader(schema: ColumnSchema, format: TextFormat): string {
  if (format === 'csv') return formatCsvLine(schema.map(({ name }) => name));
  return format === 'json' ? '[' : '';
}

export const getFooter = (format: TextFormat) => (format === 'json' ? '\n]\n' : '');

/** Returns `chunk` as it follows the header. */
export const toFirstChunk = (chunk: RowChunk, format: TextFormat) =>
  format === 'json' ? chunk.slice(1) : chunk;

/**
 * Yields `chunks` between a header and a footer. The header, and the call of `getSchema`, are
 * deferred until the first chunk, so that a run that fails early prints nothing.
 */
export async function* frameRows(
  chunks: AsyncIterable<RowChunk>,
  getSchema: () => ColumnSchema,
  format: TextFormat,
): AsyncGenerator<string | Uint8Array> {
  let hasRows = false;
  for await (const chunk of chunks) {
    if (!hasRows) yield formatHeader(getSchema(), format);
    yield hasRows ? chunk : toFirstChunk(chunk, format);
    hasRows = true;
  }
  yield (hasRows ? '' : formatHeader(getSchema(), format)) + getFooter(format);
}
