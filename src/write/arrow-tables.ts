// The library's results as Arrow tables in memory.

import { FeatureTable } from '../describe/feature-table.ts';
import { FlowTable } from '../describe/flow-features.ts';
import type { Verdict } from '../detector/verdicts.ts';
import { checkGraphSet, type GraphSet } from '../extract/graph-set.ts';
import { throwIfRejected } from '../extract/rejects.ts';
import { type BuildOptions, computeEdgeLimit } from '../map/build-tsgn.ts';
import { createEdgeLimitError, withPlan } from '../map/plan.ts';
import { checkShape } from '../map/shape.ts';
import { findSliceCountReject } from '../map/slices.ts';
import { type WeightName, weightNames } from '../map/variants.ts';
import type { Embedding } from '../methods/core/method.ts';
import type { TableCells } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, omitProgress } from '../runtime/task.ts';
import { withMemoryTable } from '../sinks/column-writer.ts';
import { type EncodedTable, estimateRowBytes } from '../sinks/columns.ts';
import { checkChoice, checkLimit, createOptionError } from '../util/validation.ts';
import { createGraphCells, openRowTables } from './graph-formats/plan-tables.ts';
import { toTableCells } from './table-formatter.ts';
import { getVerdictColumns, isVerdictList } from './verdict-columns.ts';
import { flowSchema, handcraftedSchema } from './write-features.ts';
import { packRecords } from './write-records.ts';

/**
 * The common members of a Flechette `Table`. Flechette's own declaration is not exposed, because it
 * fails to compile under `strict` in projects that do not set `skipLibCheck`.
 */
export interface ArrowOutputTable extends Iterable<Record<string, unknown>> {
  readonly numRows: number;
  readonly numCols: number;
  readonly names: readonly PropertyKey[];
  at(index: number): Record<string, unknown>;
  getChild(name: string): Iterable<unknown> & { toArray(): ArrayLike<unknown> };
  toArray(): Record<string, unknown>[];
  toColumns(): Record<string, ArrayLike<unknown>>;
}

export interface ArrowTablesOptions extends Omit<BuildOptions, 'weight'> {
  /** Default: `log10`. */
  weight?: WeightName;
}

/** The tables that `writeGraphs` writes in the format `arrow`. */
export interface GraphTables {
  nodes: ArrowOutputTable;
  edges: ArrowOutputTable;
  graphs: ArrowOutputTable;
}

async function convertTable(table: EncodedTable, options: CallOptions): Promise<ArrowOutputTable> {
  const { createArrowTable } = await import('../sinks/arrow-table.ts');
  return await createArrowTable(table, options);
}

function convertCells(cells: TableCells, options: CallOptions): Promise<ArrowOutputTable> {
  return withMemoryTable(cells, (table) => convertTable(table, omitProgress(options)));
}

/** Builds one variant as Arrow tables, which view the core's output without copying it. */
export async function buildArrowTables(
  graphs: GraphSet,
  options: ArrowTablesOptions = {},
): Promise<GraphTables> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  const shape = checkShape(options);
  const weight = checkChoice('weight', options.weight ?? 'log10', weightNames);
  const maxEdges = checkLimit('maxEdges', options.maxEdges ?? Infinity);
  if (shape.variant === 'teg')
    throwIfRejected(
      graphs.graphs.flatMap((_, index) => findSliceCountReject(graphs, index, shape) ?? []),
    );
  return await withPlan(graphs, shape, weight, options, async (plan) => {
    using tables = openRowTables(graphs, plan, shape, 0);
    const { schema, rowCount, extraRowBytes = 0 } = tables.edges;
    const limit = computeEdgeLimit(estimateRowBytes(schema) + extraRowBytes, maxEdges);
    if (rowCount > limit.maxEdgeCount)
      throw await createEdgeLimitError(
        graphs,
        shape,
        rowCount,
        limit.formatReason(rowCount),
        options,
      );
    return {
      nodes: await convertTable(tables.nodes, omitProgress(options)),
      edges: await convertTable(tables.edges, options),
      graphs: await convertCells(createGraphCells(graphs, plan, shape), options),
    };
  });
}

const isEmbedding = (value: Embedding) =>
  Array.isArray(value?.graphs) &&
  value.values instanceof Float64Array &&
  value.values.length === value.graphs.length * value.width;

async function convertEmbedding({ graphs, values, width }: Embedding): Promise<ArrowOutputTable> {
  const arrow = await import('@uwdata/flechette');
  const type = arrow.fixedSizeList(arrow.float64(), width);
  const vectors = new (arrow.batchType(type))({
    type,
    length: graphs.length,
    nullCount: 0,
    validity: new Uint8Array(),
    children: [...arrow.columnFromArray(values).data],
  });
  return arrow.tableFromColumns({
    graph: arrow.columnFromArray(graphs, arrow.utf8()),
    vector: new arrow.Column(graphs.length > 0 ? [vectors] : [], type),
  });
}

/**
 * Converts features, verdicts or vectors to an Arrow table. The first two have the columns of their
 * files. Vectors have `graph` and `vector`, a fixed-size list that shares the memory of `values`.
 */
export async function toArrowTable(
  result: FeatureTable | FlowTable | Embedding | readonly Verdict[],
  options: CallOptions = {},
): Promise<ArrowOutputTable> {
  checkOptionNames(options);
  if (result instanceof FeatureTable)
    return await convertCells(toTableCells(handcraftedSchema, result), options);
  if (result instanceof FlowTable)
    return await convertCells(toTableCells(flowSchema, result), options);
  if (isVerdictList(result))
    return await convertCells(packRecords(result, getVerdictColumns(result[0])), options);
  if (isEmbedding(result)) return await convertEmbedding(result);
  const expected = 'the result of computeFeatures, computeFlowFeatures, embed or Detector.score';
  throw createOptionError('result', expected, result);
}
