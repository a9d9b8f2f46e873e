// The CSV, Parquet and Arrow formats: tables of nodes, edges and graphs. The node and edge columns
// are declared in native/core/write/graph_columns.cc.

import type { Job } from '../../jobs/job.ts';
import { getTableFiles } from '../../jobs/table-files.ts';
import { omitProgress } from '../../runtime/task.ts';
import { appendCells } from '../../sinks/column-writer.ts';
import { type EncoderFormat, loadTableEncoder } from '../../sinks/table-encoders.ts';
import { estimateWeightBytes, type FormatContext, type GraphFormat } from './format.ts';
import { createGraphCells, openRowTables } from './plan-tables.ts';

const tableNames = ['nodes', 'edges', 'graphs'] as const;
type TableName = (typeof tableNames)[number];

export function createTableFormat(format: EncoderFormat, context: FormatContext): GraphFormat {
  const { shape, shardSuffix, options } = context;
  const isSharded = shardSuffix !== '';
  const getFileName = (table: TableName, batch: number) =>
    isSharded
      ? `${table}/part${shardSuffix}-${String(batch).padStart(5, '0')}.${format}`
      : `${table}.${format}`;
  const finishTables = async (job: Job, batch: number) => {
    const encoder = await loadTableEncoder(format);
    for (const table of tableNames)
      await encoder.finish(getTableFiles(job, getFileName(table, batch)), options);
  };

  return {
    reservedNames: tableNames.map((table) => getFileName(table, 0)),

    estimateBytes: (nameBytes, idBytes) => ({
      graph: 3 * nameBytes + 120,
      node: nameBytes + idBytes + 120,
      edge: estimateWeightBytes(context) + (format === 'csv' ? nameBytes + 1 + 2 * idBytes : 20),
    }),

    async append(job, graphs, plan, batch) {
      const encoder = await loadTableEncoder(format);
      const getFiles = (table: TableName) => getTableFiles(job, getFileName(table, batch));
      using tables = openRowTables(graphs, plan, shape, isSharded ? 0 : job.sumParts('graphs'));
      const listExpectedCategories = isSharded ? undefined : job.listGraphNames;
      const { nodes, edges } = tables;
      await encoder.append(
        getFiles('nodes'),
        { ...nodes, listExpectedCategories },
        omitProgress(options),
      );
      await encoder.append(getFiles('edges'), { ...edges, listExpectedCategories }, options);
      await appendCells(getFiles('graphs'), format, createGraphCells(graphs, plan, shape), options);
      if (isSharded) await finishTables(job, batch);
    },

    async finish(job) {
      if (!isSharded) await finishTables(job, 0);
    },
  };
}
