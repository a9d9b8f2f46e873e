// The parts of Arrow IPC around the bodies of record batches. Flechette encodes the FlatBuffers.

import * as arrow from '@uwdata/flechette';
import { Builder } from '@uwdata/flechette/src/encode/builder.js';
import { encodeDictionaryBatch } from '@uwdata/flechette/src/encode/dictionary-batch.js';
import { writeFooter } from '@uwdata/flechette/src/encode/footer.js';
import { writeMessage } from '@uwdata/flechette/src/encode/message.js';
import { encodeRecordBatch } from '@uwdata/flechette/src/encode/record-batch.js';
import { encodeSchema } from '@uwdata/flechette/src/encode/schema.js';
import { MemorySink } from '@uwdata/flechette/src/encode/sink.js';
import type { ArrowBatchLayout } from '../runtime/addon/index.ts';
import { TsgnError } from '../util/errors.ts';
import type { ColumnSchema } from './columns.ts';

/** The position of a message in the file. */
export interface Block {
  offset: number;
  metadataLength: number;
  bodyLength: number;
}

/** The union MessageHeader of Arrow's Message.fbs. */
const messageTypes = { schema: 1, dictionaryBatch: 2, recordBatch: 3 } as const;
const dictionaryId = 0;

const arrowTypes = {
  int32: arrow.int32(),
  int64: arrow.int64(),
  float32: arrow.float32(),
  float64: arrow.float64(),
  text: arrow.utf8(),
  category: arrow.dictionary(arrow.utf8(), arrow.int32(), false, dictionaryId),
};

/** Rounds `byteCount` up to the alignment of buffers. */
export const alignBytes = (byteCount: number) => Math.ceil(byteCount / 8) * 8;

const toArrowSchema = (schema: ColumnSchema) => ({
  fields: schema.map(({ name, type }) => arrow.field(name, arrowTypes[type])),
  // read/files/earlier-outputs.ts recognizes the file by this value.
  metadata: new Map([['createdBy', 'tsgn-output']]),
});

function buildBytes(write: (builder: Builder) => void): Uint8Array {
  const sink = new MemorySink();
  write(new Builder(sink));
  return sink.finish();
}

export function encodeSchemaMessage(schema: ColumnSchema): Uint8Array {
  return buildBytes((builder) =>
    writeMessage(builder, messageTypes.schema, encodeSchema(builder, toArrowSchema(schema)), 0),
  );
}

export const encodeFileHeader = (schema: ColumnSchema) =>
  Buffer.concat([Buffer.from('ARROW1\0\0'), encodeSchemaMessage(schema)]);

/** Returns the header of a batch. Its size depends only on the column and buffer counts. */
export function encodeBatchHeader(
  type: 'recordBatch' | 'dictionaryBatch',
  rowCount: number,
  { nullCounts, bufferBytes }: ArrowBatchLayout,
  minBodyLength = 0,
): { header: Uint8Array; bodyLength: number } {
  let bodyLength = 0;
  const data = {
    nodes: nullCounts.map((nullCount) => ({ length: rowCount, nullCount })),
    regions: bufferBytes.map((length) => {
      const offset = bodyLength;
      bodyLength += alignBytes(length);
      return { offset, length };
    }),
    variadic: [],
  };
  bodyLength = Math.max(bodyLength, minBodyLength);
  const header = buildBytes((builder) => {
    const offset =
      type === 'recordBatch'
        ? encodeRecordBatch(builder, data)
        : encodeDictionaryBatch(builder, { id: dictionaryId, isDelta: false, data }, null);
    writeMessage(builder, messageTypes[type], offset, bodyLength);
  });
  return { header, bodyLength };
}

export function measureBatchHeader(schema: ColumnSchema): number {
  const layout: ArrowBatchLayout = {
    nullCounts: schema.map(() => 0),
    bufferBytes: schema.flatMap(({ type }) => (type === 'text' ? [0, 8, 1] : [0, 8])),
  };
  return encodeBatchHeader('recordBatch', 1, layout).header.length;
}

/** Returns the buffers of a dictionary. `offsets` has `firstOffset`, and the end of each value. */
export function encodeCategories(
  categories: readonly string[],
  firstOffset: number,
): { offsets: Uint8Array; values: Uint8Array } {
  const texts = categories.map((category) => category.toWellFormed());
  let offset = firstOffset;
  const offsets = Int32Array.from(['', ...texts], (text) => (offset += Buffer.byteLength(text)));
  if (offset >= 2 ** 31)
    throw new TsgnError(
      'LIMIT_EXCEEDED',
      'The graph names of one Arrow table exceed 2 GB. Divide the job into shards.',
    );
  return { offsets: new Uint8Array(offsets.buffer), values: Buffer.from(texts.join('')) };
}

export function encodeFileFooter(
  schema: ColumnSchema,
  dictionaryBlocks: Block[],
  recordBlocks: Block[],
): Uint8Array {
  return buildBytes((builder) =>
    writeFooter(builder, toArrowSchema(schema), dictionaryBlocks, recordBlocks, null),
  );
}
