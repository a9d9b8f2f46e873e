// Reads the metadata that an API response has around its records: the chain and a next-page key.

import type { ColumnType } from '../../duckdb/column-types.ts';
import type { Database } from '../../duckdb/database.ts';
import { quoteLiteral } from '../../duckdb/sql.ts';
import {
  formatFieldAccess,
  formatTextType,
  listScalarFields,
  type NestedField,
} from './records.ts';
import type { Probe } from './shape.ts';

const nextPagePattern =
  /^(pagekey|cursor|hasmore|hasnextpage|next(page|pageparams|pagetoken|cursor|offset|uri|url)?)$/i;
const chainPattern = /^(chainid|chain|blockchain|network)$/i;

const hasKey = ({ path }: NestedField, pattern: RegExp) =>
  path.some((key) => pattern.test(key?.replaceAll('_', '') ?? ''));

/** `formatJsonScan` returns the FROM item that reads the file's values as `item` of the given type. */
export async function readWrapper(
  database: Database,
  root: ColumnType,
  formatJsonScan: (type: string) => string,
): Promise<Pick<Probe, 'hasNextPage' | 'chain'>> {
  // A field that is always null has the type JSON.
  const fields = listScalarFields(root, []).filter(({ type }) => type !== 'JSON');
  const pageKeys = fields.filter((field) => hasKey(field, nextPagePattern));
  const chains = fields.filter((field) => hasKey(field, chainPattern));
  if (pageKeys.length === 0 && chains.length === 0) return {};
  const usedFields = [...pageKeys, ...chains];
  const items = usedFields.map(({ path }) => formatFieldAccess('item', path));
  const source = formatJsonScan(quoteLiteral(formatTextType(usedFields.map(({ path }) => path))));
  // Of several pages in one file, only the last tells whether more pages exist.
  const lastRow = (await database.queryRows(`SELECT ${items.join()} FROM ${source}`)).at(-1) ?? [];
  return {
    hasNextPage: lastRow
      .slice(0, pageKeys.length)
      .some((cell) => cell !== null && cell !== '' && cell !== 'false'),
    chain: lastRow.slice(pageKeys.length).find((cell) => cell !== null) ?? undefined,
  };
}
