import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Metrics } from '../../estimators/metrics.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { readGraphs } from '../../extract/graph-stream.ts';
import { omitProgress } from '../../runtime/task.ts';
import { computeMean } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { citeOption, msg } from '../../util/message.ts';
import { checkChoice, createArgumentError } from '../../util/validation.ts';
import { type CellStore, computeGraphDigest } from '../cell-store.ts';
import { getStudyCallOptions, type StudyOptions } from '../study.ts';
import { methodRows } from './published.ts';

interface DataSet {
  graphs: GraphSet;
  digest: string;
}

/** One table or figure of the paper: its Markdown blocks and its measurements. */
export interface Section {
  markdown: string[];
  results: object;
}

export const repeatCount = 5;

export type Scores = Pick<Metrics, 'precision' | 'recall' | 'f1'>;

export function averageScores(runs: readonly Scores[]): Scores {
  const averageMetric = (name: keyof Scores) => computeMean(runs.map((run) => run[name]));
  return {
    precision: averageMetric('precision'),
    recall: averageMetric('recall'),
    f1: averageMetric('f1'),
  };
}

export const toPercentages = ({ precision, recall, f1 }: Scores) =>
  [precision, recall, f1].map((fraction) => 100 * fraction);

function findDataPath(dataDirectory: string, ...segments: string[]): string {
  const path = join(dataDirectory, ...segments);
  if (existsSync(path)) return path;
  const expected = `a directory that contains ${join(...segments)}`;
  throw new TsgnError(
    'INVALID_INPUT',
    msg`${citeOption('data')} must be ${expected}, received ${dataDirectory}.`,
    { option: 'data', expected, received: dataDirectory },
  );
}

const toDataSet = async (graphs: GraphSet) => ({
  graphs,
  digest: await computeGraphDigest(graphs),
});

/** Loads the data sets and settings that all experiments share. Adds the graphs to `resources`. */
export async function createExperimentContext(
  cells: CellStore,
  options: StudyOptions,
  resources: DisposableStack,
) {
  const { data } = options;
  if (options.sets)
    throw createArgumentError(msg`${citeOption('sets')} applies only to the paper tsgn.`, {
      option: 'sets',
      received: options.sets,
    });
  const callOptions = getStudyCallOptions(options);
  const methods = (options.methods ?? methodRows).map((name) =>
    checkChoice('methods', name, methodRows),
  );
  const stars = await readGraphs(findDataPath(data, 'xblock-first-order'), {
    ...omitProgress(options),
    perFile: true,
    labels: findDataPath(data, 'tegdetector-labels.csv'),
  });
  resources.use(stars);
  const twoHops = await readGraphs(findDataPath(data, 'tedge', 'transactions.csv'), {
    ...omitProgress(options),
    hops: 2,
    labels: findDataPath(data, 'tedge', 'labels.csv'),
  });
  resources.use(twoHops);
  return {
    dataDirectory: data,
    methods: methodRows.filter((name) => methods.includes(name)),
    callOptions,
    /** The authors' code runs 200 epochs, and never stops early. */
    schedule: options.full ? { epochs: 200, patience: 200 } : {},
    isFull: options.full === true,
    stars: await toDataSet(stars),
    twoHops: await toDataSet(twoHops),
    /** Returns a cached measurement, whose key is `name`, the data set, the seed and `settings`. */
    getCell: <Value>(name: string, set: DataSet, settings: object, measure: () => Promise<Value>) =>
      cells.get(name, { name, data: set.digest, seed: callOptions.seed, ...settings }, measure),
  };
}

export type ExperimentContext = Awaited<ReturnType<typeof createExperimentContext>>;
