import { statfs } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { GraphSet, type Reject } from '../extract/graph-set.ts';
import { type GraphSource, GraphStream, iterateBatches } from '../extract/graph-stream.ts';
import { createReject } from '../extract/rejects.ts';
import type { Destination } from '../jobs/destination.ts';
import type { Job } from '../jobs/job.ts';
import type { Manifest } from '../jobs/manifest.ts';
import { type JobOptions, runJob, type WriteResult } from '../jobs/run-job.ts';
import { createEdgeLimitError, withPlan } from '../map/plan.ts';
import { checkShape, type Shape, type ShapeOptions } from '../map/shape.ts';
import { findSliceCountReject } from '../map/slices.ts';
import { digestTransferTexts, listTextColumns } from '../map/transfer-columns.ts';
import { hasTransferRows, type WeightName, weightNames } from '../map/variants.ts';
import { addon, type NativePlan } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { getThreadCount } from '../runtime/task.ts';
import { workPrefix } from '../runtime/work-directory.ts';
import { getElement, range, sum } from '../util/collections.ts';
import { formatBytes, formatCount } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkChoice, checkLimit, createOptionError } from '../util/validation.ts';
import { moveBatchWithEdgesLast, moveGraphWithEdgesLast } from './graph-formats/edges-last.ts';
import type { FormatContext, GraphFormat } from './graph-formats/format.ts';
import { createGexfFormat } from './graph-formats/gexf.ts';
import { createTableFormat } from './graph-formats/tables.ts';
import { createTuDatasetFormat, listTuDatasetCaches } from './graph-formats/tu-dataset.ts';
import { getShardSuffix } from './output-name.ts';

export const graphFormats = ['csv', 'parquet', 'arrow', 'gexf', 'tudataset'] as const;

export interface MeasureOptions extends ShapeOptions, JobOptions {
  /** Default: `csv`. */
  format?: (typeof graphFormats)[number];
  /** Default: `log10`, or `log1p` for a TUDataset. */
  weight?: WeightName;
  /** A graph with more edges is rejected. Default: 1,000,000,000. */
  maxEdges?: number;
}

export interface WriteGraphsOptions extends MeasureOptions {
  /** The output directory. */
  out: string;
}

/** The exact counts of what `writeGraphs` would write, and an upper estimate of its size. */
export interface GraphSizes extends WriteResult {
  estimatedBytes: number;
}

const formatFactories = {
  csv: (context: FormatContext) => createTableFormat('csv', context),
  parquet: (context: FormatContext) => createTableFormat('parquet', context),
  arrow: (context: FormatContext) => createTableFormat('arrow', context),
  gexf: createGexfFormat,
  tudataset: createTuDatasetFormat,
};

class GraphWriter {
  readonly shape: Shape;
  readonly format: GraphFormat;
  readonly settings;
  readonly #options: MeasureOptions;

  constructor(
    keptColumns: readonly string[] | undefined,
    options: MeasureOptions,
    directoryName: string,
    shardSuffix: string,
  ) {
    const format = checkChoice('format', options.format ?? 'csv', graphFormats);
    const weight = checkChoice(
      'weight',
      options.weight ?? (format === 'tudataset' ? 'log1p' : 'log10'),
      weightNames,
    );
    if (format === 'tudataset' && weight === 'log10') {
      // log10 is negative for an amount below 1 ether.
      const expected = 'a non-negative weight for a TUDataset, such as log1p';
      throw createOptionError('weight', expected, weight);
    }
    this.#options = options;
    this.shape = checkShape(options);
    // Reports a reserved name before any input is read.
    listTextColumns(this.shape.variant, keptColumns);
    this.settings = {
      ...this.shape,
      format,
      weight,
      maxEdges: checkLimit('maxEdges', options.maxEdges ?? 1e9),
    };
    this.format = formatFactories[format]({
      shape: this.shape,
      variant: this.shape.variant,
      weight,
      shardSuffix,
      directoryName,
      options,
    });
  }

  withPlan<T>(graphs: GraphSet, operation: (plan: NativePlan) => T | Promise<T>): Promise<T> {
    return withPlan(graphs, this.shape, this.settings.weight, this.#options, operation);
  }

  /** Estimates the bytes of a transfer's text cells and, for an edge, of its timestamp. */
  #estimateTransferBytes(graphs: GraphSet, plan: NativePlan): number {
    const { variant } = this.shape;
    const { textCellOverhead } = this.format;
    const overheads = listTextColumns(variant, graphs.keptColumns).map((name) =>
      textCellOverhead === undefined ? 4 : textCellOverhead + name.length,
    );
    return plan.textBytes + sum(overheads) + (variant === 'transfers' ? 20 : 0);
  }

  /** Returns the indices of the graphs to write, in output order, with their sizes and the rejects. */
  selectGraphs(graphs: GraphSet, plan: NativePlan): GraphSizes & { keptIndices: number[] } {
    const { shape } = this;
    const { format, maxEdges } = this.settings;
    const { nodes: nodeCounts, edges: plannedEdgeCounts } = addon.getPlanSizes(plan.handle);
    const edgeCounts = this.format.countEdges?.(plan) ?? plannedEdgeCounts;
    const rejects: Reject[] = [];
    const keptIndices = range(0, graphs.size).filter((index) => {
      const graph = getElement(graphs.graphs, index).name;
      const sliceReject = shape.variant === 'teg' && findSliceCountReject(graphs, index, shape);
      if (sliceReject) {
        rejects.push(sliceReject);
      } else if (getElement(edgeCounts, index) > maxEdges) {
        const reason = msg`the limit is ${formatCount(maxEdges)} (${citeOption('maxEdges')}); features needs no edges, and temporal has fewer`;
        rejects.push(
          createReject({ graph, measure: 'edges', size: getElement(edgeCounts, index) }, reason),
        );
      } else if (format === 'tudataset' && nodeCounts[index] === 0) {
        rejects.push({
          graph,
          measure: 'nodes',
          size: 0,
          reason: 'a TUDataset cannot hold an empty graph',
        });
      } else {
        return true;
      }
      return false;
    });
    const transferBytes = this.#estimateTransferBytes(graphs, plan);
    const transferCounts = shape.variant === 'transfers' ? edgeCounts : nodeCounts;
    const estimateGraphBytes = (index: number) => {
      const {
        graph = 0,
        node,
        edge,
      } = this.format.estimateBytes(
        getElement(graphs.graphs, index).name.length,
        String(nodeCounts[index]).length + 1,
      );
      return (
        graph +
        node * getElement(nodeCounts, index) +
        edge * getElement(edgeCounts, index) +
        transferBytes * getElement(transferCounts, index)
      );
    };
    return {
      keptIndices:
        format === 'tudataset' ? moveGraphWithEdgesLast(keptIndices, edgeCounts) : keptIndices,
      graphs: keptIndices.length,
      nodes: sum(keptIndices.map((index) => getElement(nodeCounts, index))),
      edges: sum(keptIndices.map((index) => getElement(edgeCounts, index))),
      estimatedBytes: sum(keptIndices.map(estimateGraphBytes)),
      rejects,
    };
  }

  write(job: Job, graphs: GraphSet, batch: number): Promise<WriteResult> {
    return this.withPlan(graphs, async (plan) => {
      const { keptIndices, estimatedBytes, ...result } = this.selectGraphs(graphs, plan);
      const { bavail, bsize } = await statfs(job.workDirectory.path);
      if (estimatedBytes > bavail * bsize) {
        const problem = `which need about ${formatBytes(estimatedBytes)} of disk, and ${formatBytes(bavail * bsize)} are free`;
        throw await createEdgeLimitError(graphs, this.shape, result.edges, problem, this.#options);
      }
      if (
        keptIndices.length === graphs.size &&
        keptIndices.every((index, position) => index === position)
      ) {
        await this.format.append(job, graphs, plan, batch);
      } else {
        using keptGraphs = graphs.select(keptIndices);
        await this.withPlan(keptGraphs, (keptPlan) =>
          this.format.append(job, keptGraphs, keptPlan, batch),
        );
      }
      return result;
    });
  }
}

/** Counts the nodes and edges that `writeGraphs` would write, without writing any file. */
export async function measureGraphs(
  source: GraphSource,
  options: MeasureOptions = {},
): Promise<GraphSizes> {
  checkOptionNames(options);
  const writer = new GraphWriter(source?.keptColumns, options, '', '');
  const total: GraphSizes = { graphs: 0, nodes: 0, edges: 0, estimatedBytes: 0, rejects: [] };
  for await (const graphs of iterateBatches(source, options)) {
    const sizes = await writer.withPlan(graphs, (plan) => writer.selectGraphs(graphs, plan));
    for (const key of ['graphs', 'nodes', 'edges', 'estimatedBytes'] as const)
      total[key] += sizes[key];
    total.rejects = total.rejects.concat(graphs.rejects, sizes.rejects);
  }
  return total;
}

/** Lowers `threads` until the chunks that they encode fit the `memory` of `source`, if it has one. */
function limitThreads(source: GraphSource, options: MeasureOptions): MeasureOptions {
  if (!(source instanceof GraphStream) || source.memoryBytes === undefined) return options;
  const bytesPerThread = options.format === 'parquet' ? 32e6 : 8e6;
  const maxThreadCount = Math.max(2, Math.floor(source.memoryBytes / bytesPerThread));
  return { ...options, threads: Math.min(getThreadCount(options), maxThreadCount) };
}

/** Streams one variant's nodes and edges to files. Repeating an interrupted call resumes it. */
export async function writeGraphs(
  source: GraphSource,
  options: WriteGraphsOptions,
): Promise<Manifest> {
  checkOptionNames(options);
  const { out } = options;
  if (typeof out !== 'string' || out === '')
    throw createOptionError('out', 'the path of a directory', out);
  const suffix = getShardSuffix(source);
  const writer = new GraphWriter(
    source?.keptColumns,
    limitThreads(source, options),
    basename(resolve(out)),
    suffix,
  );
  const destination: Destination = {
    directory: out,
    name: out,
    shardSuffix: suffix,
    includesUnsharded: true,
    getManifestName: (shardSuffix) => `manifest${shardSuffix}.json`,
    getWorkPath: (shardSuffix) => join(out, workPrefix + shardSuffix),
    rejectsName: `rejects${suffix}.csv`,
    reservedNames: writer.format.reservedNames,
    // Set for every format, because any format may replace a TUDataset.
    listCaches: listTuDatasetCaches,
  };
  const hasEdges = ({ graphs }: { graphs: GraphSet }) =>
    writer.withPlan(graphs, (plan) => writer.selectGraphs(graphs, plan).edges > 0);
  return await runJob(
    source,
    {
      destination,
      options: {
        ...writer.settings,
        // A stream's identity covers its files, but a set's only its addresses, amounts and times.
        ...(source instanceof GraphSet &&
          hasTransferRows(writer.shape.variant) && {
            texts: await digestTransferTexts(source, options),
          }),
      },
      write: (job, graphs, batch) => writer.write(job, graphs, batch),
      reorder:
        writer.settings.format === 'tudataset'
          ? (batches) => moveBatchWithEdgesLast(batches, hasEdges)
          : undefined,
      finish: async (job) => writer.format.finish?.(job),
    },
    options,
  );
}
