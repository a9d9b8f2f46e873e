// Builds the query that selects a table's cells, and the format that describes them to the core.

import type { NativeFormat } from '../../../runtime/addon/index.ts';
import type { InputFile } from '../../files/input-files.ts';
import {
  type Field,
  hasTimeType,
  type SelectedColumn,
  type Shape,
  type Tolerance,
} from '../../formats/shape.ts';
import type { Columns } from '../schema/columns.ts';
import { createScanFormat } from './scan-format.ts';

export interface ScanQuery {
  sql: string;
  selectList: string;
  /** The result's columns after column 0, which is the file index. */
  columns: SelectedColumn[];
  format: NativeFormat;
}

const listSources = (fields: readonly (Field | undefined)[]) =>
  fields.flatMap((field) => field?.sources ?? field ?? []);

/** Integer amounts are selected as text, since a double would round them before they are scaled. */
function selectColumn(field: Field, role: string): SelectedColumn {
  const { type } = field;
  // Input data can be long, and its prefix tells whether it is empty.
  if (role === 'input') return { field, conversion: 'text', maxLength: type === 'BLOB' ? 4 : 12 };
  if (role === 'timestamp' && hasTimeType(field)) return { field, conversion: 'seconds' };
  const isNumeric = /^(amount|amountOut|tokenAmount|refundAmount)$/.test(role)
    ? type === 'DOUBLE'
    : /^(timestamp|block|transactionIndex|nonce)$/.test(role) && /INT|DOUBLE|DECIMAL/.test(type);
  return { field, conversion: isNumeric ? 'number' : 'text' };
}

function formatSelectItem({ field: { sql, type }, conversion, maxLength }: SelectedColumn): string {
  if (conversion === 'seconds') return `epoch_us((${sql})::TIMESTAMP) / 1e6`;
  if (conversion === 'number') return `(${sql})::DOUBLE`;
  if (type === 'BLOB') return maxLength ? `(${sql})[:${maxLength}]` : sql;
  return maxLength ? `left((${sql})::VARCHAR, ${maxLength})` : `(${sql})::VARCHAR`;
}

/** Adds the columns that detect a CSV row with too few or too many fields. */
function addShapeColumns(
  shape: Shape,
  { layout, roles, statuses, kinds }: Columns,
  tolerance: Tolerance,
  addColumn: (field: Field) => number,
): Partial<NativeFormat> {
  if (!shape.listOverflowFields) return {};
  const { from, to, amount, timestamp } = roles;
  const requiredFields = listSources([
    ...Object.values(roles),
    ...kinds,
    ...statuses.map(({ field }) => field),
  ]);
  const lastField = shape.fields.findLast((field) => requiredFields.includes(field));
  const overflowFields = shape.listOverflowFields(tolerance, layout.hasTrailingField ? 1 : 0);
  // DuckDB ignores an empty extra field, so a row whose last cell may be empty can be shifted
  // undetected, except at a tolerance that pads rows.
  const mayShift = ![from, to, amount, timestamp].includes(shape.fields.at(-1));
  const afterAmount =
    amount && mayShift ? shape.fields[shape.fields.indexOf(amount) + 1] : undefined;
  const overflow = tolerance === 'regular' ? undefined : overflowFields[0];
  return {
    hasBlankRows: true,
    lastColumn: lastField ? addColumn(lastField) : 0,
    trailingColumns: overflowFields.map((field) => addColumn(field)),
    afterAmountColumn: afterAmount ? addColumn(afterAmount) : 0,
    overflowColumn: overflow ? addColumn(overflow) : 0,
  };
}

export function createScanQuery(
  shape: Shape,
  columns: Columns,
  files: readonly InputFile[],
  tolerance: Tolerance,
  collectsActivity = false,
): ScanQuery {
  const items = ['file_index::UBIGINT'];
  const selectedColumns: SelectedColumn[] = [];
  const addColumn = (field: Field, role = '') => {
    const column = selectColumn(field, role);
    const item = formatSelectItem(column);
    if (!items.includes(item)) {
      items.push(item);
      selectedColumns.push(column);
    }
    return items.indexOf(item);
  };
  const format = {
    ...createScanFormat(columns, addColumn, collectsActivity),
    ...addShapeColumns(shape, columns, tolerance, addColumn),
  };
  return {
    sql: `SELECT ${items.join()} FROM ${shape.formatRelation(files, listSources(selectedColumns.map(({ field }) => field)), tolerance)}`,
    selectList: items.join(),
    columns: selectedColumns,
    format,
  };
}
