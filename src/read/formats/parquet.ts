import type { ColumnType } from '../../duckdb/column-types.ts';
import { type Database, QueryError } from '../../duckdb/database.ts';
import { formatPathList, quoteIdentifier } from '../../duckdb/sql.ts';
import type { InputFile } from '../files/input-files.ts';
import { formatColumnReference } from './parquet-layout.ts';
import { openParquetSegments } from './parquet-segments.ts';
import { findMatchingSets, formatFieldAccess, formatUnnest, type NestedField } from './records.ts';
import type { FieldPredicate, Probe, Shape } from './shape.ts';

const formatParquetScan = (files: readonly InputFile[]) =>
  `read_parquet(${formatPathList(files)}, hive_partitioning = false)`;

/** A column of this name hides the virtual column that gives a row's file. */
const isFileIndex = (name: string) => name.toLowerCase() === 'file_index';

/** A condition on a row of `parquet_schema`. */
const isInt128Candidate = `type_length IS NOT DISTINCT FROM '16' AND duckdb_type = 'BLOB'`;

/**
 * Returns the names of the columns of 128-bit integers that Polars has written. Parquet has no such
 * type, so they are 16 little-endian bytes without an annotation.
 */
async function findInt128Columns(database: Database, file: InputFile): Promise<string[]> {
  const paths = formatPathList([file]);
  const rows = await database.queryRows(`SELECT name
    FROM parquet_schema(${paths}), parquet_file_metadata(${paths})
    WHERE created_by LIKE 'Polars%' AND ${isInt128Candidate}`);
  return rows.map(([name]) => name ?? '');
}

const formatInt128 = (bytes: string) =>
  `unhex(regexp_replace(reverse(hex(${bytes})), '(.)(.)', '\\2\\1', 'g'))::BIT::HUGEINT`;

/** Returns no column for the file of an empty data frame, which DuckDB rejects. */
function readColumnTypes(database: Database, file: InputFile): Promise<Map<string, ColumnType>> {
  return database.getColumnTypes(`FROM ${formatParquetScan([file])}`).catch((error: unknown) => {
    if (error instanceof QueryError && error.message.includes('at least one non-root column'))
      return new Map();
    throw error;
  });
}

/**
 * Returns a key for each of `files`, by path, such that files with equal keys have equal probes.
 * A file has no key if it may have 128-bit integers, or if any file is unreadable.
 */
export async function readSchemaKeys(
  database: Database,
  files: readonly InputFile[],
): Promise<Map<string, string>> {
  const rows = await database
    .queryRows(`SELECT file_name,
        sha256(list(struct_pack(*COLUMNS(* EXCLUDE file_name)) ORDER BY column_id)::VARCHAR)
      FROM parquet_schema(${formatPathList(files)}) GROUP BY file_name
      HAVING count_if(${isInt128Candidate}) = 0`)
    .catch((error: unknown) => {
      if (error instanceof QueryError) return [];
      throw error;
    });
  return new Map(rows.map(([path, key]) => [path ?? '', key ?? '']));
}

export async function probeParquet(
  database: Database,
  file: InputFile,
  isMatch: FieldPredicate,
): Promise<Probe> {
  const columns = await readColumnTypes(database, file);
  const names = [...columns.keys()];
  const hasBlob = columns.values().some((type) => type === 'BLOB');
  const int128Names = hasBlob ? await findInt128Columns(database, file) : [];
  const toAlias = (name: string) => (isFileIndex(name) ? `${name} column` : name);
  const aliases = names.some(isFileIndex)
    ? `(${names.map((name) => quoteIdentifier(toAlias(name))).join()})`
    : '';
  const formatFlatRelation = (files: readonly InputFile[]) =>
    `${formatParquetScan(files)} AS source${aliases}`;
  // Direct column references let DuckDB skip the unused columns.
  const toFlatField = (field: NestedField): NestedField => {
    const [column, ...keys] = field.path;
    const sql = formatFieldAccess(formatColumnReference(toAlias(column ?? '')), keys);
    return field.type === 'BLOB' && int128Names.includes(field.name)
      ? { ...field, type: 'HUGEINT', sql: formatInt128(sql) }
      : { ...field, sql };
  };

  const { sets, closestFields, nestedTables } = findMatchingSets({ fields: columns }, isMatch);
  const shapes = sets.map((set): Shape => {
    const isFlat = set.path.length === 0;
    const fields = isFlat ? set.fields.map(toFlatField) : set.fields;
    return {
      format: 'parquet',
      chooseStreamMode: () => 'ordered',
      key: JSON.stringify(fields.map(({ path, type }) => [path, type])) + aliases,
      fields,
      formatRelation: (files) =>
        isFlat
          ? formatFlatRelation(files)
          : formatUnnest(
              `(SELECT file_index, source AS item FROM ${formatFlatRelation(files)})`,
              set,
            ),
      // A column of this name would hide DuckDB's own.
      ...(isFlat &&
        !names.some((name) => name.toLowerCase() === 'file_row_number') && {
          openSegments: (request) => openParquetSegments(request, formatFlatRelation),
        }),
      locateRecord: (_, record) => Promise.resolve(`row ${record}`),
    };
  });
  return { shapes, closestFields, nestedTables, isEmpty: columns.size === 0 };
}
