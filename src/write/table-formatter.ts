// Formats numeric tables, which have one or more rows per graph, as text or as columns.

import type { GraphSet } from '../extract/graph-set.ts';
import type { WriteResult } from '../jobs/run-job.ts';
import { addon, type TableCells } from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { type ColumnSchema, columnarFormats } from '../sinks/columns.ts';
import {
  jsonRowSyntaxes,
  type RowChunk,
  type TextFormat,
  textFormats,
} from '../sinks/text-table.ts';
import { range } from '../util/collections.ts';

export const tableFormats = [...textFormats, ...columnarFormats] as const;
export type TableFormat = (typeof tableFormats)[number];

/** Computes one kind of table, a batch of graphs at a time. */
export interface TableSource {
  schema: ColumnSchema;
  /** The options that determine the rows. They are stored in the manifest. */
  settings: object;
  computeBatch(graphs: GraphSet): Promise<{ table: NumberTable; result: WriteResult }>;
}

export interface NumberTable {
  graphs: readonly string[];
  /** If set, each graph has one row per variant. */
  variants?: readonly string[];
  /** The table's numbers in row-major order. */
  values: Float64Array;
  /** The JSON key of each number in a row. Without them, the numbers are the array `vector`. */
  columns?: readonly string[];
}

/** A chunk takes a few milliseconds to format. */
const valuesPerChunk = 1 << 17;

/** Returns the JSON text around the numbers of a row. */
function createJsonSyntax(
  { graphs, variants = [], values, columns }: NumberTable,
  format: keyof typeof jsonRowSyntaxes,
) {
  const { prefix, suffix } = jsonRowSyntaxes[format];
  const width = values.length / graphs.length;
  const vectorStart = ',"vector":[';
  return {
    formatGraph: (graph: string) => `${prefix}{"graph":${JSON.stringify(graph)}`,
    variants: variants.map((variant) => `"variant":${JSON.stringify(variant)}`),
    json: {
      valuePrefixes:
        columns?.map((name) => `,${JSON.stringify(name)}:`) ??
        range(0, width).map((index) => (index === 0 ? vectorStart : ',')),
      rowSuffix: `${columns ? '' : width === 0 ? `${vectorStart}]` : ']'}}${suffix}`,
    },
  };
}

/** One string crosses into the core several times faster than an array of them. */
function joinTexts(texts: readonly string[]): { text: string; byteCounts: Uint32Array } {
  const joined = texts.join('');
  const isAscii = Buffer.byteLength(joined) === joined.length;
  const byteCounts = texts.map((text) => (isAscii ? text.length : Buffer.byteLength(text)));
  // Lone surrogates at the ends of two neighbouring texts must not form a pair.
  const text = isAscii ? joined : texts.map((part) => part.toWellFormed()).join('');
  return { text, byteCounts: new Uint32Array(byteCounts) };
}

/** Yields the rows of `table` in chunks. */
export async function* formatRows(
  table: NumberTable,
  format: TextFormat,
  options: CallOptions,
): AsyncGenerator<RowChunk> {
  const { graphs, variants = [], values } = table;
  if (graphs.length === 0) return;
  const valuesPerGraph = values.length / graphs.length;
  const syntax = format === 'csv' ? undefined : createJsonSyntax(table, format);
  const graphsPerChunk = Math.ceil(valuesPerChunk / valuesPerGraph);
  for (let begin = 0; begin < graphs.length; begin += graphsPerChunk) {
    const end = Math.min(graphs.length, begin + graphsPerChunk);
    const names = graphs.slice(begin, end);
    const chunk = {
      graphs: joinTexts(syntax ? names.map(syntax.formatGraph) : names),
      variants: syntax?.variants ?? variants,
      values: values.subarray(begin * valuesPerGraph, end * valuesPerGraph),
      json: syntax?.json,
    };
    yield await runTask('write', omitProgress(options), (task) =>
      addon.formatNumberTable(task, chunk, 'spreadsheet'),
    );
  }
}

/** Returns the cells of `table`, whose text columns are `graph` and, if it has variants, `variant`. */
export function toTableCells(
  schema: ColumnSchema,
  { graphs, variants, values }: NumberTable,
): TableCells {
  const texts = variants
    ? [graphs.flatMap((graph) => variants.map(() => graph)), graphs.flatMap(() => variants)]
    : [graphs];
  const rowCount = graphs.length * (variants?.length ?? 1);
  return { schema, rowCount, texts, numbers: values, validity: new Uint8Array() };
}
