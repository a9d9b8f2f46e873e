import {
  describeGraphs,
  type FeatureOptions,
  resolveFeatureSettings,
} from '../describe/compute-features.ts';
import { featureNames } from '../describe/feature-table.ts';
import { computeFlowFeatures, flowFeatureNames } from '../describe/flow-features.ts';
import type { GraphSource } from '../extract/graph-stream.ts';
import type { WriteResult } from '../jobs/run-job.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { ColumnSchema } from '../sinks/columns.ts';
import { getElement } from '../util/collections.ts';
import { formatList } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkChoice, createArgumentError } from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import { resolveFormat } from './output-name.ts';
import { type TableSource, tableFormats } from './table-formatter.ts';
import { type TableOptions, type TableSummary, writeTable } from './write-table.ts';

export interface WriteFeaturesOptions extends FeatureOptions, TableOptions {
  /** The feature set: the TSGN paper's ten features, or the flow features. Default: `handcrafted`. */
  method?: 'handcrafted' | 'flow';
}

export const handcraftedSchema: ColumnSchema = [
  { name: 'graph', type: 'text' },
  { name: 'variant', type: 'text' },
  ...featureNames.map(
    (name) => ({ name, type: name === 'nodes' || name === 'edges' ? 'int64' : 'float64' }) as const,
  ),
];

export const flowSchema: ColumnSchema = [
  { name: 'graph', type: 'text' },
  ...flowFeatureNames.map((name) => ({ name, type: 'float64' }) as const),
];

function createHandcraftedSource(options: WriteFeaturesOptions): TableSource {
  const settings = resolveFeatureSettings(options);
  return {
    schema: handcraftedSchema,
    settings,
    async computeBatch(graphs) {
      const { table, rejects } = await describeGraphs(graphs, settings, options);
      const { values, sampled } = table;
      if (sampled.length > 0)
        emitWarning(
          options,
          new TsgnWarning(
            'FEATURES_ESTIMATED',
            `Betweenness and closeness are estimated by sampling for ${formatList(sampled)}.`,
            { option: 'sampleNodes' },
          ),
        );
      const result: WriteResult = { graphs: table.graphs.length, nodes: 0, edges: 0, rejects };
      for (let offset = 0; offset < values.length; offset += featureNames.length) {
        result.nodes += getElement(values, offset);
        result.edges += getElement(values, offset + 1);
      }
      return { table, result };
    },
  };
}

function createFlowSource(options: WriteFeaturesOptions): TableSource {
  if (options.variant !== undefined)
    throw createArgumentError(
      msg`${citeOption('variant')} cannot be combined with ${citeOption('method', 'flow')}, which has no variants.`,
      { option: 'variant', received: options.variant },
    );
  return {
    schema: flowSchema,
    settings: { columns: flowFeatureNames.length, method: 'flow' },
    async computeBatch(graphs) {
      const table = await computeFlowFeatures(graphs, options);
      return {
        table,
        result: { graphs: table.length, nodes: 0, edges: 0, rejects: [] },
      };
    },
  };
}

/** Streams the features of every graph to a table. */
export async function writeFeatures(
  source: GraphSource,
  options: WriteFeaturesOptions,
): Promise<TableSummary> {
  checkOptionNames(options);
  const format = resolveFormat(options, tableFormats);
  const method = checkChoice('method', options.method ?? 'handcrafted', ['handcrafted', 'flow']);
  const tableSource = (method === 'flow' ? createFlowSource : createHandcraftedSource)(options);
  return await writeTable(source, tableSource, { ...options, format });
}
