// Tables II and V of the TSGN paper: the sizes of the six sets, and the time to build their TSGNs.

import { cpus } from 'node:os';
import type { GraphSet } from '../../extract/graph-set.ts';
import { readGraphs } from '../../extract/graph-stream.ts';
import { buildTsgn } from '../../map/build-tsgn.ts';
import { withPlan } from '../../map/plan.ts';
import { checkMapping, type Variant } from '../../map/variants.ts';
import { addon } from '../../runtime/addon/index.ts';
import { type CallOptions, getThreadCount, omitProgress } from '../../runtime/task.ts';
import { TempDirectory } from '../../runtime/temp-directory.ts';
import { getElement, sum } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { pluralize } from '../../util/format.ts';
import { checkSeed } from '../../util/validation.ts';
import { measureMedianMs } from '../durations.ts';
import { formatMarkdownTable } from '../markdown.ts';
import type { StudyOptions } from '../study.ts';
import { type SetShape, tableTwo } from './published.ts';
import { checkSets, findSet } from './sets.ts';
import { writeSyntheticSet } from './synthetic-sets.ts';
import { type SetTiming, tabulateTimings } from './timing-tables.ts';

export interface TimingStudyOptions
  extends Omit<StudyOptions, 'data' | 'full' | 'methods' | 'device' | 'onDevice'> {
  /** The directory that contains the paper's data. Default: sets are generated with its sizes. */
  data?: string;
}

export interface TimingResults {
  /** True if the sets were generated, and false if they were read from `data`. */
  isSynthetic: boolean;
  /** The processor, the thread count and the version of Node.js. */
  machine: string;
  sets: SetTiming[];
}

const readRunCount = 3;
const buildRunCount = 9;

/** The links of a TN are the nodes of the corresponding TSGN, so each size is a node count. */
async function measureSizes(graphs: GraphSet, options: CallOptions): Promise<SetShape> {
  const measureNodes = (variant: Variant) =>
    withPlan(graphs, checkMapping(variant, {}), 'none', options, (plan): [number, number] => {
      const { nodes } = addon.getPlanSizes(plan.handle);
      return [sum(nodes) / nodes.length, nodes.reduce((a, b) => Math.max(a, b), 0)];
    });
  return {
    graphs: graphs.size,
    nodes: await measureNodes('tn'),
    plain: await measureNodes('tsgn'),
    directed: await measureNodes('directed'),
    multiedge: await measureNodes('multiple'),
  };
}

async function measureSet(directory: string, options: TimingStudyOptions) {
  const callOptions = omitProgress(options);
  const readOptions = { ...callOptions, perFile: true, activity: false };
  using graphs = await readGraphs(directory, { ...readOptions, onWarning: options.onWarning });
  // The first read has emitted the warnings.
  const reread = async () =>
    (await readGraphs(directory, { ...readOptions, onWarning: () => {} })).release();
  const timeBuild = async (variant: Variant) =>
    (await measureMedianMs(() => buildTsgn(graphs, { ...callOptions, variant }), buildRunCount)) /
    1000;
  return {
    sizes: await measureSizes(graphs, callOptions),
    seconds: {
      reading: (await measureMedianMs(reread, readRunCount)) / 1000,
      tsgn: await timeBuild('tsgn'),
      directed: await timeBuild('directed'),
      temporal: await timeBuild('temporal'),
    },
  };
}

function formatTimings({ isSynthetic, machine, sets }: TimingResults, seed: number): string {
  const source = isSynthetic
    ? `These are generated sets, not the paper's data. They have the sizes of its Table II, from the seed ${seed}.`
    : "These are the paper's real sets.";
  return [
    `${source} Measured on ${machine}.`,
    ...tabulateTimings(sets).flatMap(({ title, caption, columns, rows }) => [
      `## ${title}`,
      caption,
      formatMarkdownTable(columns, rows),
    ]),
  ].join('\n\n');
}

export async function runTimingStudy(
  options: TimingStudyOptions,
): Promise<{ markdown: string; results: TimingResults }> {
  const { data, signal, onCell } = options;
  const seed = checkSeed(options.seed);
  const machine = [
    cpus()[0]?.model.trim() ?? 'an unknown processor',
    pluralize(getThreadCount(options), 'thread'),
    `Node.js ${process.versions.node}`,
  ].join(', ');
  // Every set is located before the first is measured.
  const sources = checkSets(options.sets).map((set) =>
    data === undefined ? { set, directory: undefined } : findSet(data, set),
  );
  const sets = await mapConcurrently(sources, 1, async ({ set, directory }) => {
    const start = performance.now();
    await using tempDirectory = new TempDirectory();
    const path = directory ?? tempDirectory.createPath();
    if (directory === undefined)
      await writeSyntheticSet(path, getElement(tableTwo, set - 1), seed + set, signal);
    const name = `${directory === undefined ? 'Synthetic' : 'EtherG'}${set}`;
    const measured = await measureSet(path, options);
    onCell?.({ name, seconds: (performance.now() - start) / 1000, isResumed: false });
    return { set, name, ...measured };
  });
  const results = { isSynthetic: data === undefined, machine, sets };
  return { markdown: `${formatTimings(results, seed)}\n`, results };
}
