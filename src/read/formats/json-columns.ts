// The default layout of pandas' `to_json`: for each column, an object from row labels to cells.

import type { Database } from '../../duckdb/database.ts';
import { quoteLiteral } from '../../duckdb/sql.ts';
import type { InputFile } from '../files/input-files.ts';
import { type FieldPredicate, type Probe, type Shape, toField } from './shape.ts';

const itemType = quoteLiteral('MAP(VARCHAR, MAP(VARCHAR, VARCHAR))');

export const isColumnOriented = (head: string) =>
  /^\s*\{\s*"(\\.|[^"\\])*"\s*:\s*\{\s*"\d+"\s*:\s*[^\s[{]/.test(head);

/** `formatJsonScan` returns the FROM item that reads each value of `files` as `item` of the given type. */
export async function probeColumns(
  database: Database,
  file: InputFile,
  formatJsonScan: (files: readonly InputFile[], type: string) => string,
  isMatch: FieldPredicate,
): Promise<Probe> {
  const rows = await database.queryRows(
    `SELECT unnest(map_keys(item)) FROM ${formatJsonScan([file], itemType)}`,
  );
  const fields = rows.map(([name], index) => toField(name ?? '', 'VARCHAR', `column${index}`));
  if (!isMatch(fields)) return { shapes: [], closestFields: fields };
  const shape: Shape = {
    format: 'json',
    chooseStreamMode: () => 'serial',
    key: JSON.stringify([formatJsonScan([], itemType), rows]),
    fields,
    formatRelation(files, usedFields) {
      const columns = fields.filter((field) => usedFields.includes(field));
      const getColumn = (index: number) => `item[${quoteLiteral(columns[index]?.name ?? '')}]`;
      // Cells are paired by position, so every column must have the same row labels.
      const items = columns.map(
        (
          { sql },
          index,
        ) => `unnest(CASE WHEN map_keys(${getColumn(index)}) = map_keys(${getColumn(0)})
          THEN map_values(${getColumn(index)}) ELSE error('the columns do not have the same row labels.') END) AS ${sql}`,
      );
      return `(SELECT file_index, ${items.join()} FROM ${formatJsonScan(files, itemType)})`;
    },
    locateRecord: (_, record) => Promise.resolve(`record ${record}`),
  };
  return { shapes: [shape], closestFields: fields };
}
