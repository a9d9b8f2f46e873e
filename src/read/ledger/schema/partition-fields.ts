// A partitioned write, as by Spark or pyarrow, moves a column out of the files and into the names of
// their directories: `token_address=0x…/part-0.parquet`.

import querystring from 'node:querystring';
import { formatTextList, quoteLiteral } from '../../../duckdb/sql.ts';
import type { InputFile } from '../../files/input-files.ts';
import { type Field, type Shape, toField } from '../../formats/shape.ts';
import { type ColumnNames, findFieldByName, resolveColumns } from './columns.ts';

const nullValue = '__HIVE_DEFAULT_PARTITION__';

/** A scan takes about 20 ms to start, so files up to this size share one across directories. */
const maxSharedFileBytes = 1e6;

/** Returns the value of each partition key in `path`. The innermost directory takes precedence. */
function parsePartitionValues(path: string): Map<string, string | null> {
  return new Map(
    path
      .matchAll(/(?<=^|[/\\])(\w+)=([^/\\]*)(?=[/\\])/g)
      .map(([, name = '', value = '']) => [
        name,
        value === nullValue ? null : querystring.unescape(value),
      ]),
  );
}

/**
 * Returns a constant field for each directory in `path` that gives the rows' asset, chain, kind or
 * status, and that `fields` lack. Any other partition key does not change the meaning of a row.
 */
function findPartitionFields(path: string, fields: readonly Field[], names: ColumnNames): Field[] {
  const candidates = [...parsePartitionValues(path)]
    .map(
      ([name, value]): Field => ({
        ...toField(name, 'VARCHAR', value === null ? 'NULL' : quoteLiteral(value)),
        sources: [],
      }),
    )
    // `address` names the account whose rows these are, and would make a table of each directory.
    .filter(({ name, key }) => key !== 'address' && !findFieldByName(fields, name));
  if (candidates.length === 0) return [];
  const { roles, kinds, statuses } = resolveColumns([...fields, ...candidates], {
    ...names,
    ignore: [],
  });
  const { asset, contract, symbol, chain } = roles;
  const usedFields = [
    asset,
    contract,
    symbol,
    chain,
    ...kinds,
    ...statuses.map(({ field }) => field),
  ];
  return candidates.filter((field) => usedFields.includes(field));
}

/** Returns the fields that the directories of `file` add to `shape`, and a shape that reads them. */
export function addPartitionFields(
  shape: Shape,
  file: InputFile,
  names: ColumnNames,
): { shape: Shape; partitionFields: Field[] } {
  const constantFields = findPartitionFields(file.name, shape.fields, names);
  if (constantFields.length === 0 || file.bytes > maxSharedFileBytes)
    return { shape, partitionFields: constantFields };
  const partitionFields = constantFields.map((field) => ({
    ...field,
    sql: `"directory ${field.name}"`,
  }));
  const formatRelation: Shape['formatRelation'] = (files, ...rest) => {
    const valuesByFile = files.map(({ name }) => parsePartitionValues(name));
    const items = partitionFields.map(({ name, sql }) => {
      const list = formatTextList(valuesByFile.map((values) => values.get(name) ?? null));
      return `${list}[file_index::BIGINT + 1] AS ${sql}`;
    });
    return `(SELECT file_index, *, ${items.join()} FROM ${shape.formatRelation(files, ...rest)}) AS source`;
  };
  return { shape: { ...shape, formatRelation, openSegments: undefined }, partitionFields };
}
