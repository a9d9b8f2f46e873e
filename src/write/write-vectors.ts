import {
  type EmbedOptions,
  embedBatch,
  embedInChunks,
  findTransductiveMethod,
  resolveEmbedder,
} from '../detector/embed.ts';
import type { GraphSource } from '../extract/graph-stream.ts';
import { reportRejects } from '../jobs/rejects.ts';
import type { Embedding } from '../methods/core/method.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { writeCellFile } from '../sinks/column-writer.ts';
import { type ColumnSchema, isColumnarFormat } from '../sinks/columns.ts';
import { writeTextChunks } from '../sinks/text-output.ts';
import { frameRows, type TextFormat } from '../sinks/text-table.ts';
import { range } from '../util/collections.ts';
import {
  getShardSuffix,
  insertShardSuffix,
  requireFilePath,
  resolveFormat,
} from './output-name.ts';
import {
  formatRows,
  type TableFormat,
  type TableSource,
  tableFormats,
  toTableCells,
} from './table-formatter.ts';
import { writeNpy } from './write-npy.ts';
import { type TableOptions, type TableSummary, writeTable } from './write-table.ts';

export interface WriteVectorsOptions extends EmbedOptions, Omit<TableOptions, 'format'> {
  /**
   * Default: the format of the file's extension, else `csv`. `npy` also writes the graph names to
   * `NAME.graphs.csv`.
   */
  format?: TableFormat | 'npy';
}

function createVectorSchema(width: number): ColumnSchema {
  const columns = range(0, width).map((index) => ({ name: `v${index}`, type: 'float64' }) as const);
  return [{ name: 'graph', type: 'text' }, ...columns];
}

function createVectorSource(options: WriteVectorsOptions): TableSource {
  const embedder = resolveEmbedder(options);
  return {
    schema: createVectorSchema(embedder.vectors.width),
    settings: embedder.getIdentity(),
    async computeBatch(graphs) {
      const part = await embedBatch(embedder, graphs, options);
      return {
        table: part,
        result: { graphs: part.graphs.length, nodes: 0, edges: 0, rejects: part.rejects },
      };
    },
  };
}

function formatEmbeddings(
  parts: AsyncIterable<Embedding>,
  format: TextFormat,
  options: WriteVectorsOptions,
) {
  let width = 0;
  async function* formatParts() {
    for await (const part of parts) {
      width = part.width;
      yield* formatRows(part, format, options);
    }
  }
  return frameRows(formatParts(), () => createVectorSchema(width), format);
}

async function* convertToCells(parts: AsyncIterable<Embedding>) {
  for await (const { graphs, values, width } of parts)
    yield toTableCells(createVectorSchema(width), { graphs, values });
}

/** Writes `parts` in a single pass, which cannot be resumed. */
function writeEmbeddings(
  parts: AsyncIterable<Embedding>,
  format: TableFormat | 'npy',
  options: WriteVectorsOptions,
): Promise<void> {
  if (format !== 'npy' && !isColumnarFormat(format))
    return writeTextChunks(formatEmbeddings(parts, format, options), options);
  const out = requireFilePath(options.out, format);
  return format === 'npy'
    ? writeNpy(parts, out, options.overwrite ?? false)
    : writeCellFile(convertToCells(parts), { ...options, out, format });
}

/** Writes the vectors that `embed` returns. They are streamed if the method works in batches. */
export async function writeVectors(
  source: GraphSource,
  options: WriteVectorsOptions,
): Promise<TableSummary> {
  checkOptionNames(options);
  const format = resolveFormat(options, [...tableFormats, 'npy']);
  if (format !== 'npy' && !findTransductiveMethod(options))
    return await writeTable(source, createVectorSource(options), { ...options, format });

  const summary: TableSummary = { graphs: 0, rejects: [] };
  async function* generateParts(): AsyncGenerator<Embedding> {
    for await (const part of embedInChunks(source, options)) {
      summary.graphs += part.graphs.length;
      summary.rejects = summary.rejects.concat(part.rejects);
      yield part;
    }
    reportRejects(summary.rejects, summary.graphs, options);
  }
  const out =
    typeof options.out === 'string'
      ? insertShardSuffix(options.out, getShardSuffix(source))
      : options.out;
  await writeEmbeddings(generateParts(), format, { ...options, out });
  return summary;
}
