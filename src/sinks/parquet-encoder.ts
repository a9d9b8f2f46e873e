// Parquet files. The core writes the pages, and hyparquet-writer encodes the footer.

import { appendFile, stat } from 'node:fs/promises';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { addon, type ParquetChunkLayout } from '../runtime/addon/index.ts';
import { runTask } from '../runtime/task.ts';
import { getElement, sum } from '../util/collections.ts';
import { ChunkIndex } from './chunk-index.ts';
import { type ColumnSchema, getRowsPerChunk, type TableEncoder } from './columns.ts';

type FileMetadata = Parameters<typeof writeMetadata>[1];
type RowGroupMetadata = FileMetadata['row_groups'][number];

interface RowGroup {
  rowCount: number;
  isCompressed: boolean;
  columns: ParquetChunkLayout[];
}

const magic = 'PAR1';

const stringType = {
  type: 'BYTE_ARRAY',
  converted_type: 'UTF8',
  logical_type: { type: 'STRING' },
} as const;

const parquetTypes = {
  int32: { type: 'INT32' },
  int64: { type: 'INT64' },
  float32: { type: 'FLOAT' },
  float64: { type: 'DOUBLE' },
  text: stringType,
  category: stringType,
} as const;

function describeRowGroups(schema: ColumnSchema, groups: readonly RowGroup[]): RowGroupMetadata[] {
  let offset = magic.length;
  return groups.map(({ rowCount, isCompressed, columns }) => ({
    num_rows: BigInt(rowCount),
    file_offset: BigInt(offset),
    total_byte_size: BigInt(sum(columns.map((column) => column.uncompressedBytes))),
    total_compressed_size: BigInt(sum(columns.map((column) => column.storedBytes))),
    columns: columns.map((column, index) => {
      const { name, type } = getElement(schema, index);
      const start = offset;
      const hasDictionary = column.dictionaryBytes > 0;
      offset += column.storedBytes;
      return {
        file_offset: 0n,
        meta_data: {
          type: parquetTypes[type].type,
          encodings: hasDictionary ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'],
          path_in_schema: [name],
          codec: isCompressed ? 'ZSTD' : 'UNCOMPRESSED',
          num_values: BigInt(rowCount),
          total_uncompressed_size: BigInt(column.uncompressedBytes),
          total_compressed_size: BigInt(column.storedBytes),
          data_page_offset: BigInt(start + column.dictionaryBytes),
          dictionary_page_offset: hasDictionary ? BigInt(start) : undefined,
          statistics: {
            null_count: BigInt(column.nullCount),
            min_value: column.minimum,
            max_value: column.maximum,
          },
        },
      };
    }),
  }));
}

function encodeFooter(schema: ColumnSchema, groups: readonly RowGroup[]): Uint8Array {
  const metadata: FileMetadata = {
    version: 1,
    created_by: 'tsgn version 1',
    schema: [
      { name: 'schema', num_children: schema.length },
      ...schema.map(({ name, type }) => ({
        name,
        repetition_type: 'OPTIONAL' as const,
        ...parquetTypes[type],
      })),
    ],
    num_rows: BigInt(sum(groups.map(({ rowCount }) => rowCount))),
    row_groups: describeRowGroups(schema, groups),
    metadata_length: 0,
  };
  const writer = new ByteWriter();
  // The core omits long bounds, so none needs truncation.
  writeMetadata(writer, metadata, Infinity);
  writer.appendBytes(Buffer.from(magic));
  return writer.getBytes();
}

export const parquetEncoder: TableEncoder = {
  async append(prepareFile, table, options) {
    const { handle, schema, rowCount } = table;
    const path = await prepareFile('data');
    if ((await stat(path)).size === 0) await appendFile(path, magic);
    const rowsPerGroup = getRowsPerChunk(table, 'parquet');
    const { isCompressed, groups } = await runTask('write', options, (task) =>
      addon.appendRowGroups(task, handle, path, rowsPerGroup),
    );
    await new ChunkIndex<RowGroup>(prepareFile).append(
      schema,
      groups.map((columns, index) => ({
        rowCount: Math.min(rowsPerGroup, rowCount - index * rowsPerGroup),
        isCompressed,
        columns,
      })),
    );
  },

  async finish(prepareFile) {
    const { schema, chunks } = await new ChunkIndex<RowGroup>(prepareFile).read();
    await appendFile(await prepareFile('data'), encodeFooter(schema, chunks));
  },
};
