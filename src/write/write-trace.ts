import { checkTrace, type Trace } from '../investigate/trace.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { CallOptions } from '../runtime/task.ts';
import { writeEncodedFile } from '../sinks/column-writer.ts';
import { isColumnarFormat } from '../sinks/columns.ts';
import { loadTableEncoder } from '../sinks/table-encoders.ts';
import { formatTableRows } from '../sinks/table-rows.ts';
import { type TextOutput, writeTextChunks } from '../sinks/text-output.ts';
import { frameRows } from '../sinks/text-table.ts';
import { checkChoice } from '../util/validation.ts';
import { requireFilePath, resolveFormat } from './output-name.ts';
import { type TableFormat, tableFormats } from './table-formatter.ts';

export interface WriteTraceOptions extends TextOutput, CallOptions {
  /** Default: `addresses`. */
  table?: 'addresses' | 'transfers';
  /** `json` writes one array. `parquet` and `arrow` need a file. Default: the format of the file's extension, else `csv`. */
  format?: TableFormat;
}

/** Returns the format that `writeTrace` would use. It rejects an invalid output before a long trace. */
export function resolveTraceFormat(
  options: Pick<WriteTraceOptions, 'out' | 'format'>,
): TableFormat {
  checkOptionNames(options);
  const format = resolveFormat(options, tableFormats);
  if (isColumnarFormat(format)) requireFilePath(options.out, format);
  return format;
}

/** Writes one of the two tables of `trace` to `options.out`. */
export async function writeTrace(trace: Trace, options: WriteTraceOptions): Promise<void> {
  checkOptionNames(options);
  checkTrace(trace);
  const name = checkChoice('table', options.table ?? 'addresses', ['addresses', 'transfers']);
  const table = trace.getTable(name);
  const format = resolveTraceFormat(options);
  if (isColumnarFormat(format) || (format === 'csv' && typeof options.out === 'string')) {
    const encoder = await loadTableEncoder(format);
    await writeEncodedFile(
      { ...options, out: requireFilePath(options.out, format), format },
      (prepareFile) => encoder.append(prepareFile, table, options),
    );
  } else {
    const chunks = formatTableRows(table, format, options);
    await writeTextChunks(
      frameRows(chunks, () => table.schema, format),
      options,
    );
  }
}
