// Reads tables from other programs that have a row for each graph or address.

import { addon } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatList, formatValue } from '../../util/format.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { Prober } from '../formats/probe.ts';
import { type FileGroup, retryWithTolerance } from '../formats/scan-errors.ts';
import { type Field, findField, type Shape } from '../formats/shape.ts';
import { ReadSession } from '../ledger/session.ts';

/** The field keys that each kind of column can have, in order of precedence. */
export const columnKeys = {
  name: ['graph', 'address', 'account', 'node', 'id', 'name'],
  split: ['split', 'fold'],
  part: ['part', 'set', 'side', 'role'],
  score: ['score', 'probability', 'prediction'],
};

export const cellSeparator = '\x1f';

/** The columns that a table must have, in addition to the name column. */
interface TableSchema {
  /** The alternative keys of each required column. */
  keys: string[][];
  /** All expected columns, for an error message. */
  description: string;
}

interface KeyedTable {
  fields: Field[];
  /** The field for each entry of the schema's `keys`. */
  requiredFields: Field[];
  /** Returns the non-blank rows, with the cells of `columns`. Throws if there are none. */
  readRows(columns: readonly Field[]): Promise<TableRow[]>;
}

export interface TableRow {
  name: string;
  /** Undefined if the table has no split column. */
  split: number | undefined;
  /** Joined by `cellSeparator`: one string a row is fetched far faster than one string a cell. */
  cells: string;
  /** Creates an error that names the file and this row's position in it. */
  createError(problem: string): Promise<TsgnError>;
}

const formatText = (field: Field | undefined) =>
  field ? `coalesce((${field.sql})::VARCHAR, '')` : 'NULL';

const formatJoinedText = (fields: readonly Field[]) =>
  `concat_ws('${cellSeparator}', ${fields.map(formatText).join() || "''"})`;

const isBlank = (cells?: string | null) => !cells?.replaceAll(cellSeparator, '').trim();

async function readRows(
  { database }: Workspace,
  shape: Shape,
  file: InputFile,
  columns: readonly Field[],
): Promise<TableRow[]> {
  const keyFields = [columnKeys.name, columnKeys.split].map((keys) =>
    findField(shape.fields, keys),
  );
  const usedFields = [...keyFields.filter((field) => field !== undefined), ...columns];
  const group: FileGroup = { shape, files: [file], tolerance: shape.initialTolerance ?? 'regular' };
  const records = await retryWithTolerance(group, () => {
    const overflowFields = shape.listOverflowFields?.(group.tolerance, 0) ?? [];
    return database.queryRows(`SELECT ${keyFields.map(formatText).join()},
      ${formatJoinedText(columns)}, ${formatJoinedText(overflowFields)}
      FROM ${shape.formatRelation([file], usedFields, group.tolerance)}`);
  });
  const rows: TableRow[] = [];
  for (const [index, [name, split, cells, overflow]] of records.entries()) {
    if (isBlank(name) && isBlank(cells)) continue;
    const createError = async (problem: string) => {
      const location = await shape.locateRecord(file, index + 1);
      return new TsgnError('INVALID_INPUT', `${file.name}, ${location}: ${problem}.`);
    };
    if (isBlank(name)) throw await createError('the graph or address is empty');
    if (!isBlank(overflow)) throw await createError('the row has more fields than the header');
    if (typeof split === 'string' && !/^\s*\d{1,15}([.,]0+)?\s*$/.test(split))
      throw await createError(`the split ${formatValue(split)} is not a non-negative integer`);
    rows.push({
      // The library's CSV writer puts an apostrophe before text that would start a formula.
      name: addon.canonicalizeAddress((name ?? '').trim().replace(/^'(?=[=+@-])/, '')),
      split: typeof split === 'string' ? Number.parseInt(split, 10) : undefined,
      cells: cells ?? '',
      createError,
    });
  }
  if (rows.length === 0) throw new TsgnError('INVALID_INPUT', `${file.name} has no rows.`);
  return rows;
}

/** Calls `action` with the table at `path`, which is readable until its promise settles. */
export async function withKeyedTable<T>(
  path: string,
  schema: TableSchema,
  { signal, threads }: CallOptions,
  action: (table: KeyedTable) => Promise<T>,
): Promise<T> {
  await using session = new ReadSession({ signal, threads });
  const files = await session.findAuxiliaryFiles([path]);
  if (files.length !== 1)
    throw new TsgnError('INVALID_INPUT', `${path} must be one file, but has ${files.length}.`);
  const file = getElement(files, 0);
  const isMatch = (fields: readonly Field[]) =>
    [columnKeys.name, ...schema.keys].every((keys) => findField(fields, keys));
  const { shapes, closestFields, hint = '' } = await new Prober(session, isMatch).probe(file);
  const [shape] = shapes;
  if (!shape) {
    const names = closestFields.map(({ name }) => formatValue(name));
    const detail = names.length > 0 ? `Found: ${formatList(names)}.` : hint;
    const message = `${file.name} needs the columns ${schema.description}. ${detail}`.trim();
    throw new TsgnError('INVALID_INPUT', message, { expected: schema.description });
  }
  return await action({
    fields: shape.fields,
    requiredFields: schema.keys.flatMap((keys) => findField(shape.fields, keys) ?? []),
    readRows: (columns) => readRows(session, shape, file, columns),
  });
}
