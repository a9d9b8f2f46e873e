// Vectors and scores from other programs.

import type { CallOptions } from '../../runtime/task.ts';
import { getElement, range } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatCount, formatList, formatValue } from '../../util/format.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../../util/warnings.ts';
import { maxColumnCount } from '../formats/csv.ts';
import { getNpyNamesPath, readNpy } from '../formats/npy.ts';
import { type Field, findField } from '../formats/shape.ts';
import { cellSeparator, columnKeys, type TableRow, withKeyedTable } from './keyed-table.ts';

/** A row of `width` values for each name in `graphs`, which may be an address. */
export interface KeyedRows {
  graphs: readonly string[];
  values: ArrayLike<number>;
  /** Default: 1. */
  width?: number;
  /** The split number of each row, if the rows were fitted to each split's training partition. */
  splits?: ArrayLike<number>;
}

/** A score for each name in `graphs`, or null for an account without one. */
export interface ScoreRows extends Omit<KeyedRows, 'values'> {
  values: ArrayLike<number | null>;
}

/** Columns that would leak the label into the vectors: a label, or an index from pandas or R. */
const leakingKeys = [
  '',
  'index',
  'indexlevel0',
  'label',
  'isphishing',
  'phishing',
  'class',
  'flag',
  'target',
  'variant',
  'repeat',
];

/** Splits a cell that holds a list, as JSON or NumPy prints it. Any other cell is a single item. */
function splitItems(cell: string): string[] {
  if (!cell.startsWith('[')) return [cell];
  return cell
    .slice(1, -1)
    .trim()
    .split(/\s*,\s*|\s+/);
}

/** Accepts a decimal comma. Returns NaN for an empty cell, and for hex, which is an identifier. */
const parseNumber = (text: string) =>
  /x|^\s*$/i.test(text) ? NaN : Number(text.replace(',', '.'));

/** False for a malformed number, such as "1,000.5" or "5%", which must be reported, not skipped. */
const isText = (text: string) =>
  Number.isNaN(parseNumber(text)) && !/^[\s($+-]*\d[\d\s.,'%)]*$/.test(text);

/** Returns the indices of the columns that hold only text. */
function findTextColumns(rows: readonly TableRow[], columnCount: number): number[] {
  let columns = range(0, columnCount);
  for (const row of rows) {
    if (columns.length === 0) break;
    const cells = row.cells.split(cellSeparator);
    columns = columns.filter((column) => splitItems(cells[column] ?? '').every(isText));
  }
  return columns;
}

function getRowKeys(rows: readonly TableRow[]): Pick<KeyedRows, 'graphs' | 'splits'> {
  const splits = rows[0]?.split === undefined ? undefined : rows.map(({ split = 0 }) => split);
  return { graphs: rows.map(({ name }) => name), splits };
}

async function toKeyedRows(
  rows: readonly TableRow[],
  textColumns: ReadonlySet<number>,
): Promise<KeyedRows> {
  const listItems = ({ cells }: TableRow) =>
    cells
      .split(cellSeparator)
      .flatMap((cell, column) => (textColumns.has(column) ? [] : splitItems(cell)));
  const width = listItems(getElement(rows, 0)).length;
  const values = new Float64Array(rows.length * width);
  for (const [index, row] of rows.entries()) {
    const items = listItems(row);
    if (items.length !== width)
      throw await row.createError(
        `the row has ${items.length} numbers, but the first row has ${width}`,
      );
    const numbers = items.map(parseNumber);
    const invalidIndex = numbers.findIndex((number) => !Number.isFinite(number));
    if (invalidIndex >= 0)
      throw await row.createError(`${formatValue(items[invalidIndex])} is not a number`);
    values.set(numbers, index * width);
  }
  return { ...getRowKeys(rows), values, width };
}

function selectVectorFields(fields: readonly Field[]): Field[] {
  const { name, split, part } = columnKeys;
  // A column y is a coordinate if there is a column x, and otherwise a label.
  const labelKeys = findField(fields, ['x']) ? [] : ['y'];
  const excludedKeys = new Set([...name, ...split, ...part, ...leakingKeys, ...labelKeys]);
  return fields.filter(({ key }) => !excludedKeys.has(key) && !/^unnamed\d+$/.test(key));
}

async function readNpyVectors(path: string, options: CallOptions): Promise<KeyedRows> {
  const { values, width } = await readNpy(path);
  const schema = { keys: [], description: 'graph or address' };
  const rows = await withKeyedTable(getNpyNamesPath(path), schema, options, (table) =>
    table.readRows([]),
  );
  return { ...getRowKeys(rows), values, width };
}

export function readVectors(
  path: string,
  options: CallOptions & WarningOptions,
): Promise<KeyedRows> {
  if (/\.npy$/i.test(path)) return readNpyVectors(path, options);
  const schema = { keys: [], description: 'graph or address, and numbers' };
  return withKeyedTable(path, schema, options, async (table) => {
    if (table.fields.length >= maxColumnCount)
      throw new TsgnError(
        'LIMIT_EXCEEDED',
        `${path} has ${formatCount(maxColumnCount)} columns or more. Save such vectors as .npy.`,
        { expected: `fewer than ${maxColumnCount} columns` },
      );
    const fields = selectVectorFields(table.fields);
    const rows = await table.readRows(fields);
    const textColumns = findTextColumns(rows, fields.length);
    if (textColumns.length === fields.length)
      throw new TsgnError('INVALID_INPUT', `${path} has no column of numbers.`);
    const names = textColumns.map((column) => formatValue(getElement(fields, column).name));
    if (names.length > 0) {
      const message = `Skipped the columns of the vectors that hold no numbers: ${formatList(names)}.`;
      emitWarning(options, new TsgnWarning('COLUMNS_SKIPPED', message));
    }
    return toKeyedRows(rows, new Set(textColumns));
  });
}

/** Also accepts a list of one number. */
function parseScore(cell: string): number {
  const [item = '', ...others] = splitItems(cell);
  return others.length === 0 ? parseNumber(item) : NaN;
}

/** An empty cell, which `writeVerdicts` writes for an account without a score, becomes null. */
export function readScores(path: string, options: CallOptions): Promise<ScoreRows> {
  const schema = { keys: [columnKeys.score], description: 'graph or address, and score' };
  return withKeyedTable(path, schema, options, async (table) => {
    const rows = await table.readRows(table.requiredFields);
    const values = rows.map(({ cells }) => (cells.trim() === '' ? null : parseScore(cells)));
    const invalidRow = rows.find((_, index) => !Number.isFinite(values[index] ?? 0));
    if (invalidRow)
      throw await invalidRow.createError(`${formatValue(invalidRow.cells)} is not a number`);
    return { ...getRowKeys(rows), values };
  });
}
