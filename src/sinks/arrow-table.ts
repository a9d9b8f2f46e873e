// Arrow tables in memory. The core encodes record batches, and Flechette views their buffers.

import { type Table, tableFromIPC } from '@uwdata/flechette';
import { addon } from '../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import {
  alignBytes,
  encodeBatchHeader,
  encodeCategories,
  encodeSchemaMessage,
  measureBatchHeader,
} from './arrow-metadata.ts';
import { type EncodedTable, getRowsPerChunk } from './columns.ts';

function encodeDictionaryMessage(categories: readonly string[]): Uint8Array {
  const { offsets, values } = encodeCategories(categories, 0);
  const { header, bodyLength } = encodeBatchHeader('dictionaryBatch', categories.length, {
    nullCounts: [0],
    bufferBytes: [0, offsets.length, values.length],
  });
  const message = new Uint8Array(header.length + bodyLength);
  message.set(header);
  message.set(offsets, header.length);
  message.set(values, header.length + alignBytes(offsets.length));
  return message;
}

export async function createArrowTable(table: EncodedTable, options: CallOptions): Promise<Table> {
  const { handle, schema, rowCount, categories } = table;
  const rowsPerBatch = getRowsPerChunk(table, 'arrow');
  const batches = await runTask('write', options, (task) =>
    addon.encodeRecordBatches(task, handle, rowsPerBatch, measureBatchHeader(schema)),
  );
  const messages = batches.map(({ layout, message }, index) => {
    const batchRowCount = Math.min(rowsPerBatch, rowCount - index * rowsPerBatch);
    message.set(encodeBatchHeader('recordBatch', batchRowCount, layout).header);
    return message;
  });
  const dictionaries = categories ? [encodeDictionaryMessage(categories)] : [];
  return tableFromIPC([encodeSchemaMessage(schema), ...dictionaries, ...messages]);
}
