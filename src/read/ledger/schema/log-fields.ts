// Raw event logs, as nodes and ETL tools save them. A token transfer is encoded in topics and data.

import { type Field, findField, toField } from '../../formats/shape.ts';

/** The Keccak-256 hash of `Transfer(address,address,uint256)`. */
export const transferTopic = 'ddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef';

const formatHexSql = ({ sql, type }: Field) =>
  type === 'BLOB' ? `hex(${sql})` : `(${sql})::VARCHAR`;

/** Returns `fields` with derived transfer fields, or undefined if they are not a table of raw logs. */
export function decodeLogFields(fields: readonly Field[]): Field[] | undefined {
  const topics = fields.filter(({ key }) => /^topic(s|[0-4])$/.test(key));
  const data = findField(fields, ['data']);
  if (topics.length === 0 || !data) return undefined;
  const words = `regexp_extract_all(lower(concat_ws(',', ${topics.map(formatHexSql).join()})), '[0-9a-f]{64}')`;
  const isTransfer = `${words}[1] = '${transferTopic}' AND len(${words}) >= 3`;
  const isNft = `len(${words}) > 3`;
  const deriveField = (key: string, source: Field, sql: string, fallbackSql = 'NULL'): Field => ({
    ...toField(
      source.name,
      'VARCHAR',
      `CASE WHEN ${isTransfer} THEN ${sql} ELSE ${fallbackSql} END`,
    ),
    key,
    sources: [...topics, data],
  });
  const [topic = data] = topics;
  const amount = `'0x' || regexp_replace(${formatHexSql(data)}, '^[0\\\\]x', '')`;
  return [
    deriveField('from', topic, `'0x' || ${words}[2][25:]`),
    deriveField('to', topic, `'0x' || ${words}[3][25:]`),
    deriveField('value', data, `CASE WHEN ${isNft} THEN '1' ELSE ${amount} END`),
    deriveField('type', topic, `'token'`, `'log'`),
    ...fields.filter((field) => !topics.includes(field)),
  ];
}
