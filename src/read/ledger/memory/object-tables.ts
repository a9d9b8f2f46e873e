// Groups in-memory objects into tables, so that the layouts of files apply to them.

import { TsgnError } from '../../../util/errors.ts';
import { formatList, formatValue } from '../../../util/format.ts';
import { type Field, toField } from '../../formats/shape.ts';
import { FormatInference } from '../inference/format-inference.ts';
import { UnitChoice } from '../inference/unit-choice.ts';
import { type Columns, findMissingRoles, resolveColumns } from '../schema/columns.ts';
import { createRowError } from './row-values.ts';

const maxDepth = 3;
const maxTableCount = 256;
const maxSchemaKeyLength = 4096;

/** An object's scalar fields by their dotted names. */
type Cells = Record<string, unknown>;

/** The objects that have the same keys. A field's `sql` is its dotted name. */
export interface ObjectTable {
  /** The index of each row in the caller's array. */
  indices: number[];
  rows: Cells[];
  fields: Field[];
  columns: Columns;
  inference: FormatInference;
  /** Neither a layout nor the amount's name gave the unit. */
  isUnitAssumed: boolean;
  /** The rows come from a node, which gives a status only in receipts. */
  hasNonces: boolean;
  /** The encoded cells of the first scan call, which every pass over a short table repeats. */
  firstTexts?: string;
}

/** Instances of classes are left out, except for a BigNumber of ethers 5. */
const isRecord = (value: object) =>
  [Object.prototype, null].includes(Object.getPrototypeOf(value)) || '_hex' in value;

const isScalar = (value: unknown) =>
  typeof value !== 'object' || value === null || value instanceof Date || Array.isArray(value);

function* listCells(object: object, prefix = '', depth = 1): Generator<[string, unknown]> {
  for (const [key, value] of Object.entries(object)) {
    if (isScalar(value)) yield [prefix + key, value];
    else if (depth < maxDepth && isRecord(value))
      yield* listCells(value, `${prefix}${key}.`, depth + 1);
  }
}

function toCells(row: unknown, index: number, blockTime: number | undefined): Cells {
  if (typeof row !== 'object' || row === null) throw createRowError(index, '', 'an object', row);
  // Most rows are flat, and V8 copies an object far faster than it adds its properties.
  const cells: Cells = Object.values(row).every(isScalar)
    ? { ...row }
    : Object.fromEntries(listCells(row));
  for (const name of ['amount', 'value', 'timestamp', 'status'])
    if (name in cells && cells[name] === undefined) delete cells[name];
  if (typeof cells.amount === 'number') delete cells.value;
  // As in `Transaction`, a row with only its parent's hash is an internal transfer.
  if (typeof cells.parentHash === 'string' && (cells.hash ?? null) === null) {
    cells.hash = cells.parentHash;
    if (!('kind' in cells)) cells.kind = 'internal';
  }
  if (blockTime !== undefined) {
    delete cells.timeStamp;
    cells.timestamp = blockTime;
  }
  return cells;
}

export function formatCell(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value instanceof Date) return value.toJSON() ?? 'Invalid Date';
  if (Array.isArray(value))
    return `[${value
      .filter((item) => typeof item !== 'object')
      .map(formatCell)
      .join()}]`;
  const isPrintable =
    typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
  return isPrintable ? String(value) : '';
}

/** A service sends many short arrays with the same fields, and resolving those is a fixed cost. */
const schemaCache = new Map<string, Pick<ObjectTable, 'fields' | 'columns'>>();

function resolveSchema(names: readonly string[], keptColumns: readonly string[] | undefined) {
  const createSchema = () => {
    // A nested record that is null in some rows gets no field of its own.
    const parents = new Set(names.map((name) => name.slice(0, Math.max(0, name.lastIndexOf('.')))));
    const fields = names
      .filter((name) => !parents.has(name))
      .map((name) => toField(name, 'VARCHAR', name));
    return { fields, columns: resolveColumns(fields, {}, keptColumns) };
  };
  const key = JSON.stringify([names, keptColumns]);
  if (key.length > maxSchemaKeyLength) return createSchema();
  if (schemaCache.size >= maxTableCount) schemaCache.clear();
  const { fields, columns } = schemaCache.getOrInsertComputed(key, createSchema);
  // A caller may change the roles of its table.
  return { fields, columns: { ...columns, roles: { ...columns.roles } } };
}

function createTable(
  indices: number[],
  rows: Cells[],
  keptColumns: readonly string[] | undefined,
): ObjectTable {
  const names = new Set<string>();
  for (const cells of rows) for (const name of Object.keys(cells)) names.add(name);
  const { fields, columns } = resolveSchema([...names], keptColumns);
  const missing = columns.roles.from?.sources ? ['from', 'to'] : findMissingRoles(columns, false);
  if (missing.length > 0) {
    throw new TsgnError(
      'INVALID_INPUT',
      `transactions[${indices[0]}] has no ${missing.join(', ')}. Its fields: ${formatList([...names].map(formatValue), 12)}.`,
    );
  }
  // As in `Transaction`, `value` is in wei, and a number in `amount` is ether whatever the layout.
  const isEtherNumber =
    typeof rows[0]?.amount === 'number' && columns.roles.amount?.name === 'amount';
  const statedUnit = isEtherNumber ? undefined : columns.unit;
  const unit = statedUnit ?? (columns.roles.amount?.key === 'value' ? 'wei' : 'ether');
  return {
    indices,
    rows,
    fields,
    columns,
    inference: new FormatInference(columns, new UnitChoice(unit), undefined),
    isUnitAssumed: statedUnit === undefined,
    hasNonces: names.has('nonce'),
  };
}

/** Groups `objects` by their keys: an array may concatenate API results of different layouts. */
export async function groupObjects(
  objects: readonly unknown[],
  blockTime: number | undefined,
  keptColumns: readonly string[] | undefined,
  yieldIfDue: () => Promise<void> | undefined,
): Promise<ObjectTable[]> {
  const groups = new Map<string, { indices: number[]; rows: Cells[] }>();
  for (const [index, object] of objects.entries()) {
    const cells = toCells(object, index, blockTime);
    const signature = `${Object.keys(object ?? {}).join()} ${typeof cells.amount} ${'timestamp' in cells}`;
    const group = groups.getOrInsertComputed(signature, () => ({ indices: [], rows: [] }));
    if (groups.size > maxTableCount)
      throw new TsgnError(
        'LIMIT_EXCEEDED',
        `The transactions have over ${maxTableCount} different sets of fields.`,
      );
    group.indices.push(index);
    group.rows.push(cells);
    if (index % 256 === 255) await yieldIfDue();
  }
  return [...groups.values()].map(({ indices, rows }) => createTable(indices, rows, keptColumns));
}
