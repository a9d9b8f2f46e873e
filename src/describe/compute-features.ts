import { checkGraphSet, type GraphSet, type Reject } from '../extract/graph-set.ts';
import { createReject, throwIfRejected } from '../extract/rejects.ts';
import {
  checkMappings,
  type GapOptions,
  type Mapping,
  type Variant,
  variants,
} from '../map/variants.ts';
import { addon } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { formatCount } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkInteger, checkNumber } from '../util/validation.ts';
import { FeatureTable, featureNames } from './feature-table.ts';

export interface FeatureOptions extends GapOptions, CallOptions {
  /** The variants to describe. Default: all five. */
  variant?: Variant | readonly Variant[];
  /** The maximum number of search steps for a graph's exact betweenness and closeness. Default: 2e10. */
  maxSearchSteps?: number;
  /** Above `maxSearchSteps`, estimates both from this many nodes instead of rejecting the graph. */
  sampleNodes?: number;
}

export interface FeatureSettings {
  mappings: Mapping[];
  maxSearchSteps: number;
  /** 0 if sampling is off. */
  sampleNodes: number;
}

export function resolveFeatureSettings(options: FeatureOptions): FeatureSettings {
  const { maxSearchSteps = 2e10, sampleNodes } = options;
  return {
    mappings: checkMappings([options.variant ?? variants].flat(), options),
    maxSearchSteps: checkNumber(
      'maxSearchSteps',
      maxSearchSteps,
      '0 or more',
      (steps) => steps >= 0,
    ),
    sampleNodes: sampleNodes === undefined ? 0 : checkInteger('sampleNodes', sampleNodes, 1),
  };
}

/** Returns the features and the indices of the graphs within the limit, and a reject for each other. */
export async function describeGraphs(
  graphs: GraphSet,
  settings: FeatureSettings,
  options: CallOptions,
): Promise<{ table: FeatureTable; keptIndices: number[]; rejects: Reject[] }> {
  const { mappings, maxSearchSteps, sampleNodes } = settings;
  const remedy = msg`estimate it with ${citeOption('sampleNodes', 1000)}, or raise ${citeOption('maxSearchSteps')}`;
  const { values: allValues, overLimitMappings } = await runTask('describe', options, (task) =>
    addon.describeGraphs(task, graphs.handle, mappings, settings),
  );
  const graphWidth = mappings.length * featureNames.length;
  const isSampled = sampleNodes > 0;
  const keptIndices: number[] = [];
  const rejects: Reject[] = [];
  overLimitMappings.forEach((mappingIndex, index) => {
    const isOverLimit = mappingIndex < mappings.length;
    if (isSampled || !isOverLimit) keptIndices.push(index);
    if (!isOverLimit) return;
    const { variant } = getElement(mappings, mappingIndex);
    const graph = getElement(graphs.graphs, index).name;
    const size = getElement(allValues, index * graphWidth + mappingIndex * featureNames.length);
    const reason = msg`exact closeness of its ${variant} graph takes over ${formatCount(maxSearchSteps)} search steps; ${remedy}`;
    rejects.push(createReject({ graph, measure: 'nodes', size }, reason));
  });

  let values = allValues;
  if (keptIndices.length < graphs.size) {
    for (const [position, index] of keptIndices.entries())
      values.copyWithin(position * graphWidth, index * graphWidth, (index + 1) * graphWidth);
    values = values.slice(0, keptIndices.length * graphWidth);
  }
  const table = new FeatureTable(
    keptIndices.map((index) => getElement(graphs.graphs, index).name),
    mappings.map(({ variant }) => variant),
    values,
    isSampled ? rejects.map(({ graph }) => graph) : [],
  );
  return { table, keptIndices, rejects: isSampled ? [] : rejects };
}

/** Computes the TSGN paper's ten features exactly, without materialising any edge. */
export async function computeFeatures(
  graphs: GraphSet,
  options: FeatureOptions = {},
): Promise<FeatureTable> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  const { table, rejects } = await describeGraphs(graphs, resolveFeatureSettings(options), options);
  throwIfRejected(rejects);
  return table;
}
