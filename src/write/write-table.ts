import { appendFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { GraphSet, Reject } from '../extract/graph-set.ts';
import { type GraphSource, iterateBatches } from '../extract/graph-stream.ts';
import type { Destination } from '../jobs/destination.ts';
import type { Job } from '../jobs/job.ts';
import { reportRejects } from '../jobs/rejects.ts';
import { type JobOptions, type JobWriter, runJob } from '../jobs/run-job.ts';
import { getTableFiles } from '../jobs/table-files.ts';
import { overlapStages } from '../runtime/task.ts';
import { getWorkPath } from '../runtime/work-directory.ts';
import { appendCells } from '../sinks/column-writer.ts';
import { type ColumnarFormat, isColumnarFormat } from '../sinks/columns.ts';
import { loadTableEncoder } from '../sinks/table-encoders.ts';
import { type TextOutput, writeTextChunks } from '../sinks/text-output.ts';
import {
  formatHeader,
  frameRows,
  getFooter,
  type TextFormat,
  toFirstChunk,
} from '../sinks/text-table.ts';
import { createStreamFormatError, getShardSuffix, insertShardSuffix } from './output-name.ts';
import { formatRows, type TableFormat, type TableSource, toTableCells } from './table-formatter.ts';

export interface TableOptions extends JobOptions {
  /** A file, which is written as a resumable job, or a stream, which is left open. */
  out: TextOutput['out'];
  /** Default: the format of the file's extension, else `csv`. */
  format?: TableFormat;
}

export interface TableSummary {
  graphs: number;
  rejects: Reject[];
}

type ResolvedTableOptions = TableOptions & { format: TableFormat };

type PartWriter = Pick<JobWriter, 'write' | 'finish'>;

function createTextWriter(
  name: string,
  format: TextFormat,
  tableSource: TableSource,
  options: JobOptions,
): PartWriter {
  const prepareText = (job: Job) =>
    job.prepareAppend(`out/${name}`, formatHeader(tableSource.schema, format));
  return {
    async write(job, graphs) {
      const { table, result } = await tableSource.computeBatch(graphs);
      const path = await prepareText(job);
      let hasRows = job.sumParts('graphs') > 0;
      for await (const chunk of overlapStages(formatRows(table, format, options), options)) {
        await appendFile(path, hasRows ? chunk : toFirstChunk(chunk, format));
        hasRows = true;
      }
      return result;
    },
    finish: async (job) => appendFile(await prepareText(job), getFooter(format)),
  };
}

function createColumnarWriter(
  name: string,
  format: ColumnarFormat,
  tableSource: TableSource,
  options: JobOptions,
): PartWriter {
  return {
    async write(job, graphs) {
      const { table, result } = await tableSource.computeBatch(graphs);
      const cells = toTableCells(tableSource.schema, table);
      await appendCells(getTableFiles(job, name), format, cells, options);
      return result;
    },
    finish: async (job) =>
      (await loadTableEncoder(format)).finish(getTableFiles(job, name), options),
  };
}

function createFileWriter(
  out: string,
  shardSuffix: string,
  tableSource: TableSource,
  options: ResolvedTableOptions,
): JobWriter {
  const { format } = options;
  const path = insertShardSuffix(out, shardSuffix);
  const name = basename(path);
  const destination: Destination = {
    directory: dirname(path),
    name: path,
    shardSuffix,
    includesUnsharded: false,
    getManifestName: (suffix) => `${basename(insertShardSuffix(out, suffix))}.manifest.json`,
    getWorkPath: (suffix) => getWorkPath(insertShardSuffix(out, suffix)),
    rejectsName: `${name}.rejects.csv`,
    reservedNames: [name],
  };
  const computations = new Map<GraphSet, ReturnType<TableSource['computeBatch']>>();
  const precompute = (graphs: GraphSet) =>
    computations.getOrInsertComputed(graphs, () => tableSource.computeBatch(graphs));
  const precomputedSource: TableSource = {
    ...tableSource,
    computeBatch: (graphs) => precompute(graphs).finally(() => computations.delete(graphs)),
  };
  const partWriter = isColumnarFormat(format)
    ? createColumnarWriter(name, format, precomputedSource, options)
    : createTextWriter(name, format, precomputedSource, options);
  return { destination, options: { ...tableSource.settings, format }, precompute, ...partWriter };
}

/** Streams the rows that `tableSource` computes for each graph of `source` to `options.out`. */
export async function writeTable(
  source: GraphSource,
  tableSource: TableSource,
  options: ResolvedTableOptions,
): Promise<TableSummary> {
  const { out, format } = options;
  if (typeof out === 'string') {
    const writer = createFileWriter(out, getShardSuffix(source), tableSource, options);
    const { graphs, rejects } = await runJob(source, writer, options);
    return { graphs, rejects };
  }

  if (isColumnarFormat(format)) throw createStreamFormatError(format);
  const textFormat = format;
  const summary: TableSummary = { graphs: 0, rejects: [] };
  async function* formatChunks() {
    for await (const graphs of iterateBatches(source, options)) {
      const { table, result } = await tableSource.computeBatch(graphs);
      summary.graphs += result.graphs;
      summary.rejects = summary.rejects.concat(graphs.rejects, result.rejects);
      yield* formatRows(table, textFormat, options);
    }
    reportRejects(summary.rejects, summary.graphs, options);
  }
  await writeTextChunks(
    frameRows(formatChunks(), () => tableSource.schema, format),
    { out },
  );
  return summary;
}
