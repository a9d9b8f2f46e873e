// Arrow IPC files. The core writes the body of each record batch after a gap, which then receives
// the batch's header.
//
// A dictionary must be whole, because Polars cannot read deltas, and must precede the batches, for
// Flechette and stream readers. The first append therefore reserves space for the values of later
// ones, if those are known. If the dictionary outgrows its space, the batches go to a separate file,
// and `finish` copies them after the final dictionary.

import { createReadStream, writeSync } from 'node:fs';
import { appendFile, type FileHandle, open, readFile, stat } from 'node:fs/promises';
import { addon } from '../runtime/addon/index.ts';
import {
  type CallOptions,
  createEventLoopYielder,
  runTask,
  throwIfAborted,
} from '../runtime/task.ts';
import { getElement, sum } from '../util/collections.ts';
import { createInternalError } from '../util/errors.ts';
import {
  alignBytes,
  type Block,
  encodeBatchHeader,
  encodeCategories,
  encodeFileFooter,
  encodeFileHeader,
  measureBatchHeader,
} from './arrow-metadata.ts';
import { ChunkIndex } from './chunk-index.ts';
import {
  type ColumnSchema,
  type EncodedTable,
  estimateRowBytes,
  getRowsPerChunk,
  type PrepareFile,
  type TableEncoder,
} from './columns.ts';

type BlockSize = Omit<Block, 'offset'>;

const copyBufferBytes = 1 << 20;
const offsetBytes = Int32Array.BYTES_PER_ELEMENT;

const getBlockBytes = ({ metadataLength, bodyLength }: BlockSize) => metadataLength + bodyLength;
const getBodyBytes = (bufferBytes: readonly number[]) => sum(bufferBytes.map(alignBytes));
const hasDictionary = (schema: ColumnSchema) => schema.some(({ type }) => type === 'category');
const getFileBytes = async (path: string) => (await stat(path)).size;

/** Appends `categories` to the two files that become the dictionary's buffers. */
async function appendCategories(
  prepareFile: PrepareFile,
  categories: readonly string[],
): Promise<void> {
  const [offsetsPath, valuesPath] = [await prepareFile('offsets'), await prepareFile('categories')];
  const { offsets, values } = encodeCategories(categories, await getFileBytes(valuesPath));
  // The first offset is the last one of the previous append, if there is one.
  const isFirst = (await getFileBytes(offsetsPath)) === 0;
  await appendFile(offsetsPath, offsets.subarray(isFirst ? 0 : offsetBytes));
  await appendFile(valuesPath, values);
}

/** Copies the file `path`, from the offset `start`, to the current position of `file`. */
async function copyBytes(path: string, file: FileHandle, start = 0, options: CallOptions = {}) {
  for await (const bytes of createReadStream(path, { start, highWaterMark: copyBufferBytes })) {
    throwIfAborted(options);
    await file.writeFile(bytes);
  }
}

/** Returns the sizes of the dictionary's two buffers, and of the space for both in the data file. */
async function measureDictionary(prepareFile: PrepareFile) {
  const paths = [await prepareFile('offsets'), await prepareFile('categories')];
  const bufferBytes = await Promise.all(paths.map(getFileBytes));
  const reservedBytes = Number(await readFile(await prepareFile('reservation'), 'utf8'));
  return { paths, bufferBytes, reservedBytes };
}

async function hasDictionaryOverflowed(prepareFile: PrepareFile, schema: ColumnSchema) {
  if (!hasDictionary(schema)) return false;
  const { bufferBytes, reservedBytes } = await measureDictionary(prepareFile);
  return getBodyBytes(bufferBytes) > reservedBytes;
}

/** Returns the size of the dictionary's body in a file whose first rows are `table`. */
function chooseReservedBytes(table: EncodedTable): number {
  const measureValues = (values: readonly string[] = []) =>
    getBodyBytes([
      offsetBytes * (values.length + 1),
      sum(values.map((value) => Buffer.byteLength(value))),
    ]);
  const expectedBytes = measureValues(table.listExpectedCategories?.());
  // The space of a value that never occurs is wasted, and must not dominate a small file.
  const isSmallerThanRows = expectedBytes <= table.rowCount * estimateRowBytes(table.schema);
  return Math.max(measureValues(table.categories), isSmallerThanRows ? expectedBytes : 0);
}

/** Writes what precedes the record batches. Returns its size, and the block of any dictionary. */
async function writePrefix(
  file: FileHandle,
  schema: ColumnSchema,
  prepareFile: PrepareFile,
): Promise<{ byteCount: number; dictionaryBlocks: Block[] }> {
  const fileHeader = encodeFileHeader(schema);
  await file.writeFile(fileHeader);
  if (!hasDictionary(schema)) return { byteCount: fileHeader.length, dictionaryBlocks: [] };
  const { paths, bufferBytes, reservedBytes } = await measureDictionary(prepareFile);
  const { header, bodyLength } = encodeBatchHeader(
    'dictionaryBatch',
    getElement(bufferBytes, 0) / offsetBytes - 1,
    { nullCounts: [0], bufferBytes: [0, ...bufferBytes] },
    reservedBytes,
  );
  await file.writeFile(header);
  for (const path of paths) {
    await copyBytes(path, file);
    const byteCount = await getFileBytes(path);
    await file.writeFile(new Uint8Array(alignBytes(byteCount) - byteCount));
  }
  return {
    byteCount: fileHeader.length + header.length + bodyLength,
    dictionaryBlocks: [{ offset: fileHeader.length, metadataLength: header.length, bodyLength }],
  };
}

/** Returns the path of the file that receives the record batches of `table`. */
async function prepareBatchFile(prepareFile: PrepareFile, table: EncodedTable): Promise<string> {
  const dataPath = await prepareFile('data');
  const dataBytes = await getFileBytes(dataPath);
  if (dataBytes === 0) {
    if (hasDictionary(table.schema))
      await appendFile(await prepareFile('reservation'), String(chooseReservedBytes(table)));
    await using file = await open(dataPath, 'r+');
    const { byteCount } = await writePrefix(file, table.schema, prepareFile);
    await file.truncate(byteCount);
  }
  if (!(await hasDictionaryOverflowed(prepareFile, table.schema))) return dataPath;
  const path = await prepareFile('batches');
  if ((await getFileBytes(path)) === 0) {
    const { chunks } = await new ChunkIndex<BlockSize>(prepareFile).read();
    await using file = await open(path, 'r+');
    await copyBytes(dataPath, file, dataBytes - sum(chunks.map(getBlockBytes)));
  }
  return path;
}

export const arrowEncoder: TableEncoder = {
  async append(prepareFile, table, options) {
    const { handle, schema, rowCount, categories } = table;
    if (categories) await appendCategories(prepareFile, categories);
    const path = await prepareBatchFile(prepareFile, table);
    let offset = await getFileBytes(path);
    const rowsPerBatch = getRowsPerChunk(table, 'arrow');
    const metadataLength = measureBatchHeader(schema);
    const layouts = await runTask('write', options, (task) =>
      addon.appendRecordBatches(task, handle, path, rowsPerBatch, metadataLength),
    );

    const blocks: BlockSize[] = [];
    // Full batches without text have equal headers.
    const headerCache = new Map<string, ReturnType<typeof encodeBatchHeader>>();
    const yieldIfDue = createEventLoopYielder(options);
    await using file = await open(path, 'r+');
    for (const [index, layout] of layouts.entries()) {
      const batchRowCount = Math.min(rowsPerBatch, rowCount - index * rowsPerBatch);
      const { header, bodyLength } = headerCache.getOrInsertComputed(
        JSON.stringify([batchRowCount, layout]),
        () => encodeBatchHeader('recordBatch', batchRowCount, layout),
      );
      // A synchronous write to the page cache is much faster than a round trip to libuv's pool.
      if (writeSync(file.fd, header, 0, header.length, offset) !== metadataLength)
        throw createInternalError('The header of a record batch must fill its gap.');
      blocks.push({ metadataLength, bodyLength });
      offset += metadataLength + bodyLength;
      await yieldIfDue();
    }
    await new ChunkIndex<BlockSize>(prepareFile).append(schema, blocks);
  },

  async finish(prepareFile, options) {
    const path = await prepareFile('data');
    const { schema, chunks } = await new ChunkIndex<BlockSize>(prepareFile).read();
    // The file is overwritten without truncation, so that a killed job can repeat this step.
    await using file = await open(path, 'r+');
    const { byteCount, dictionaryBlocks } = await writePrefix(file, schema, prepareFile);
    if (await hasDictionaryOverflowed(prepareFile, schema))
      await copyBytes(await prepareFile('batches'), file, 0, options);
    let offset = byteCount;
    const recordBlocks = chunks.map((size) => {
      const block = { offset, ...size };
      offset += getBlockBytes(size);
      return block;
    });
    await appendFile(path, encodeFileFooter(schema, dictionaryBlocks, recordBlocks));
  },
};
