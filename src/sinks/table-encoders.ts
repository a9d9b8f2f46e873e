import { appendFile, stat } from 'node:fs/promises';
import { addon } from '../runtime/addon/index.ts';
import { runTask } from '../runtime/task.ts';
import type { ColumnarFormat, TableEncoder } from './columns.ts';
import { formatHeader } from './text-table.ts';

export type EncoderFormat = ColumnarFormat | 'csv';

const csvEncoder: TableEncoder = {
  async append(prepareFile, { handle, schema }, options) {
    const path = await prepareFile('data');
    if ((await stat(path)).size === 0) await appendFile(path, formatHeader(schema, 'csv'));
    await runTask('write', options, (task) => addon.appendCsvRows(task, handle, path));
  },
  async finish() {},
};

/** Returns the encoder of `format`, and imports the library for its metadata on first use. */
export async function loadTableEncoder(format: EncoderFormat): Promise<TableEncoder> {
  if (format === 'parquet') return (await import('./parquet-encoder.ts')).parquetEncoder;
  if (format === 'arrow') return (await import('./arrow-encoder.ts')).arrowEncoder;
  return csvEncoder;
}
