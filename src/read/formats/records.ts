// Finds tables inside the nested types of JSON and Parquet files.

import type { ColumnType } from '../../duckdb/column-types.ts';
import { quoteIdentifier, quoteLiteral } from '../../duckdb/sql.ts';
import { type Field, type FieldPredicate, type NestedTable, toField } from './shape.ts';

/** The key of a struct's field, or null for the items of a list. */
export type PathStep = string | null;

export interface NestedField extends Field {
  /** The steps from the file's root value to this field. */
  path: PathStep[];
}

export interface RecordSet {
  path: PathStep[];
  fields: NestedField[];
}

/** Returns the SQL expression that extracts the nested `keys` from the struct expression `base`. */
export function formatFieldAccess(base: string, keys: readonly PathStep[]): string {
  return keys.reduce<string>(
    (sql, key) => `struct_extract(${sql}, ${quoteLiteral(key ?? '')})`,
    base,
  );
}

export function listScalarFields(
  type: ColumnType,
  path: PathStep[],
  keys: string[] = [],
): NestedField[] {
  if (typeof type !== 'string' && 'fields' in type) {
    return [...type.fields].flatMap(([key, child]) =>
      listScalarFields(child, path, [...keys, key]),
    );
  }
  // A list of numbers, such as a trace address, reads as its text.
  if (typeof type !== 'string' && typeof type.item !== 'string') return [];
  const typeName = typeof type === 'string' ? type : 'LIST';
  return [
    {
      ...toField(keys.join('.'), typeName, formatFieldAccess('item', keys)),
      path: [...path, ...keys],
    },
  ];
}

/** Yields every table in `type`, outermost first. A block's transactions inherit its timestamp. */
function* listRecordSets(
  type: ColumnType,
  path: PathStep[] = [],
  blockTime?: NestedField,
): Generator<RecordSet> {
  if (typeof type === 'string') return;
  if ('item' in type) {
    yield* listRecordSets(type.item, [...path, null], blockTime);
    return;
  }
  if (path.length === 0 || path.at(-1) === null) {
    yield { path, fields: [...listScalarFields(type, path), ...(blockTime ? [blockTime] : [])] };
  }
  const time = type.fields.get('timestamp');
  for (const [key, child] of type.fields) {
    const inherited =
      typeof time === 'string' && key === 'transactions'
        ? { ...toField('block.timestamp', time, 'block_time'), path: [...path, 'timestamp'] }
        : undefined;
    yield* listRecordSets(child, [...path, key], inherited);
  }
}

/**
 * Returns the outermost tables whose fields pass `isMatch`. A table inside a matching one, such as
 * a receipt's logs, is reported in `nestedTables` instead.
 */
export function findMatchingSets(
  type: ColumnType,
  isMatch: FieldPredicate,
): { sets: RecordSet[]; closestFields: Field[]; nestedTables: NestedTable[] } {
  const candidates = [...listRecordSets(type)];
  const sets: RecordSet[] = [];
  const nestedTables: NestedTable[] = [];
  for (const set of candidates) {
    const { path, fields } = set;
    if (sets.some((outer) => outer.path.every((step, index) => step === path[index])))
      nestedTables.push({ name: path.findLast((step) => step !== null) ?? '', fields });
    else if (isMatch(fields)) sets.push(set);
  }
  const [widest] = candidates.toSorted((a, b) => b.fields.length - a.fields.length);
  return { sets, nestedTables, closestFields: widest?.fields ?? [] };
}

/** Unnests `source`, which has `file_index` and the root as `item`, down to one row for each record. */
export function formatUnnest(source: string, { path, fields }: RecordSet): string {
  const hasBlockTime = fields.some(({ sql }) => sql === 'block_time');
  let relation = source;
  let keys: PathStep[] = [];
  for (const [index, step] of path.entries()) {
    if (step !== null) {
      keys.push(step);
      continue;
    }
    const time = formatFieldAccess('item', [...keys.slice(0, -1), 'timestamp']);
    const extra = hasBlockTime && index === path.length - 1 ? `, ${time} AS block_time` : '';
    relation = `(SELECT file_index, unnest(${formatFieldAccess('item', keys)}) AS item${extra} FROM ${relation})`;
    keys = [];
  }
  return relation;
}

/** Returns the narrowest SQL type that contains `paths`, with VARCHAR leaves. */
export function formatTextType(paths: readonly PathStep[][]): string {
  const steps = new Set(paths.map((path) => path[0]));
  const formatChildType = (step: PathStep) =>
    formatTextType(paths.filter((path) => path[0] === step).map((path) => path.slice(1)));
  if (steps.has(undefined)) return 'VARCHAR';
  if (steps.has(null)) return `${formatChildType(null)}[]`;
  const members = [...steps].map(
    (key) => `${quoteIdentifier(key ?? '')} ${formatChildType(key ?? '')}`,
  );
  return `STRUCT(${members.join(', ')})`;
}
