// Locates the column chunks of flat Parquet files, from the footers that DuckDB has parsed, and
// decides whether the core can decode them.

import { isDeepStrictEqual } from 'node:util';
import type { Database } from '../../duckdb/database.ts';
import { formatPathList, quoteIdentifier, quoteLiteral } from '../../duckdb/sql.ts';
import {
  addon,
  type ParquetChunk,
  type ParquetColumnType,
  type ParquetRowGroup,
} from '../../runtime/addon/index.ts';
import { getElement, sum } from '../../util/collections.ts';
import type { InputFile } from '../files/input-files.ts';
import type { SelectedColumn } from './shape.ts';

export interface ParquetLayout {
  /** The row count of each row group of each file. */
  rowCounts: number[][];
  /** The largest mean size of a row's selected cells in a row group, uncompressed. */
  maxRowBytes: number;
  /** Undefined if a selected column has a type, an encoding or a codec that only DuckDB decodes. */
  decodable?: { columns: ParquetColumnType[]; rowGroups: ParquetRowGroup[] };
}

/** Keeps the fixed cost of a tiny row group from inflating `maxRowBytes`. */
const minGroupRowCount = 1000;

type Row = (string | null)[];

/** For each of DuckDB's types, the physical type that it must have, and the core's name for both. */
const sourceTypes = new Map<string, [string, ParquetColumnType['source']]>([
  ['VARCHAR', ['BYTE_ARRAY', 'text']],
  ['BLOB', ['BYTE_ARRAY', 'binary']],
  ['BOOLEAN', ['BOOLEAN', 'boolean']],
  ['DOUBLE', ['DOUBLE', 'double']],
  ['TINYINT', ['INT32', 'int32']],
  ['SMALLINT', ['INT32', 'int32']],
  ['INTEGER', ['INT32', 'int32']],
  ['BIGINT', ['INT64', 'int64']],
  ['UTINYINT', ['INT32', 'uint32']],
  ['USMALLINT', ['INT32', 'uint32']],
  ['UINTEGER', ['INT32', 'uint32']],
  ['UBIGINT', ['INT64', 'uint64']],
]);

const ticksByTimeUnit = new Map([
  ['MILLIS', 1e3],
  ['MICROS', 1e6],
  ['NANOS', 1e9],
]);

/** The columns of `parquet_schema` that `findColumnType` reads. Old writers have no logical type. */
const typeSelectList = `type, converted_type = 'DECIMAL', type_length, scale, regexp_extract(
  coalesce(logical_type, converted_type), '(MILLIS|MICROS|NANOS)(=[A-Z]|$)', 1)`;

/** BIT_PACKED is listed for absent repetition levels. */
const decodableEncoding = /^(PLAIN|PLAIN_DICTIONARY|RLE_DICTIONARY|RLE|BIT_PACKED)$/;

export const formatColumnReference = (name: string) => `source.${quoteIdentifier(name)}`;

/** The second argument has the values of `typeSelectList`. */
function findColumnType(
  { field, conversion, maxLength = Infinity }: SelectedColumn,
  [physicalType, isDecimal, byteCount, scale, timeUnit]: Row,
): ParquetColumnType | undefined {
  if (field.sql !== formatColumnReference(field.name)) return undefined;
  const isNumber = conversion !== 'text';
  const type = { isNumber, maxLength, ticksPerSecond: 1, decimalBytes: 0, decimalScale: 0 };
  if (conversion === 'seconds') {
    if (physicalType === 'INT96') return { ...type, source: 'int96' };
    const ticksPerSecond = physicalType === 'INT64' && ticksByTimeUnit.get(timeUnit ?? '');
    return ticksPerSecond ? { ...type, source: 'int64', ticksPerSecond } : undefined;
  }
  if (physicalType === 'FIXED_LEN_BYTE_ARRAY' && isDecimal === 'true') {
    const [decimalBytes, decimalScale] = [Number(byteCount), Number(scale)];
    // Always text: DuckDB converts more than 38 digits to a double, with an error of several ulp.
    return decimalBytes >= 4 && decimalBytes <= 32 && decimalScale >= 0 && decimalScale <= 76
      ? { ...type, source: 'decimal', isNumber: false, decimalBytes, decimalScale }
      : undefined;
  }
  const [expectedType, source] = sourceTypes.get(field.type) ?? [];
  const isDecodable = physicalType === expectedType && (isNumber || source !== 'double');
  return isDecodable && source ? { ...type, source } : undefined;
}

/** `row` is the chunk's row of `parquet_metadata`, and `schemaRows` those of its name in the schema. */
function findChunk(
  file: InputFile,
  row: Row = [],
  schemaRows: Row[] = [],
): ParquetChunk | undefined {
  const [codec, encodings, ...numbers] = row.slice(4);
  const [offset = NaN, storedBytes = NaN, uncompressedBytes = NaN] = numbers.map(Number);
  const isDecodable =
    schemaRows.length === 1 &&
    (codec === 'UNCOMPRESSED' || codec === 'SNAPPY' || (codec === 'ZSTD' && addon.hasZstd())) &&
    encodings?.split(', ').every((encoding) => decodableEncoding.test(encoding)) &&
    [offset, storedBytes, uncompressedBytes].every((n) => n >= 0 && Number.isSafeInteger(n)) &&
    offset + storedBytes <= file.bytes;
  if (!isDecodable) return undefined;
  const isOptional = getElement(schemaRows, 0)[2] !== 'REQUIRED';
  return { offset, storedBytes, uncompressedBytes, codec, isOptional };
}

/** Returns undefined if DuckDB spells a path in another way, or if a row count is invalid. */
export async function readParquetLayout(
  database: Database,
  files: readonly InputFile[],
  selectedColumns: readonly SelectedColumn[],
): Promise<ParquetLayout | undefined> {
  const paths = formatPathList(files);
  const names = selectedColumns.map(({ field }) => quoteLiteral(field.name));
  // An absent dictionary has a null offset, or 0 with some writers.
  const chunkRows = await database.queryRows(`SELECT file_name, row_group_id, row_group_num_rows,
      path_in_schema, compression, encodings,
      least(nullif(dictionary_page_offset, 0), nullif(data_page_offset, 0)),
      total_compressed_size, total_uncompressed_size
    FROM parquet_metadata(${paths}) WHERE column_id = 0 OR path_in_schema IN (${names.join()})
    ORDER BY row_group_id`);
  const schemaRows = await database.queryRows(
    `SELECT file_name, name, repetition_type, ${typeSelectList} FROM parquet_schema(${paths})`,
  );
  const chunkRowsByPath = Map.groupBy(chunkRows, ([path]) => path);
  const schemaRowsByPath = Map.groupBy(schemaRows, ([path]) => path);
  if (files.some(({ path }) => !schemaRowsByPath.has(path))) return undefined;

  const rowGroupsByFile = files.map((file, fileIndex) => {
    const schema = Map.groupBy(schemaRowsByPath.get(file.path) ?? [], ([, name]) => name);
    const groups = Map.groupBy(chunkRowsByPath.get(file.path) ?? [], ([, id]) => id);
    return Array.from(groups.values(), (rows) => ({
      file: fileIndex,
      rowCount: Number(getElement(rows, 0)[2]),
      uncompressedBytes: sum(rows.map((row) => Number(row.at(-1)))),
      chunks: selectedColumns.flatMap((column) => {
        const row = rows.find((cells) => cells[3] === column.field.name);
        return findChunk(file, row, schema.get(column.field.name)) ?? [];
      }),
    }));
  });
  const rowGroups = rowGroupsByFile.flat();
  // The bound limits the number of segments that a corrupt footer can cause.
  if (!rowGroups.every(({ rowCount }) => rowCount >= 0 && rowCount < 2 ** 31)) return undefined;
  const schemaRowsByName = Map.groupBy(schemaRows, ([, name]) => name);
  const columns = selectedColumns.flatMap((column) => {
    const [first, ...others] = (schemaRowsByName.get(column.field.name) ?? []).map((row) =>
      findColumnType(column, row.slice(3)),
    );
    return first && others.every((type) => isDeepStrictEqual(type, first)) ? first : [];
  });
  const isDecodable =
    columns.length === selectedColumns.length &&
    rowGroups.every(({ chunks }) => chunks.length === columns.length);
  return {
    rowCounts: rowGroupsByFile.map((groups) => groups.map(({ rowCount }) => rowCount)),
    maxRowBytes: rowGroups.reduce(
      (bytes, group) =>
        Math.max(bytes, group.uncompressedBytes / Math.max(group.rowCount, minGroupRowCount)),
      0,
    ),
    decodable: isDecodable ? { columns, rowGroups } : undefined,
  };
}
