import type { Provenance } from '../../extract/graph-set.ts';
import { type GraphSource, GraphStream, iterateBatches } from '../../extract/graph-stream.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { compareText, getElement } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatBytes, formatValue, pluralize } from '../../util/format.ts';
import { citeOption, msg } from '../../util/message.ts';
import type { WarningOptions } from '../../util/warnings.ts';
import { getActivityMode } from './activity-mode.ts';
import { emitSkipWarnings, selectByLabel } from './labelled-graphs.ts';
import type { Method } from './method.ts';

export interface LearnOptions extends CallOptions, WarningOptions {
  /** The seed of every random choice. Default: 0. */
  seed?: number;
}

export interface Example {
  address: string;
  name: string;
  label: 0 | 1;
  /** The time of the graph's first transaction. Only chronological splits read it. */
  firstTimestamp: number;
  item: unknown;
  /** The weight of its cohort, which `item` already includes. Default: 1. */
  weight?: number;
}

export interface ExampleSet {
  /** Sorted by address, so that no result depends on the order of the inputs. */
  examples: Example[];
  asset: string;
  /** The form to extract for the accounts that a model of these examples will score. */
  form: Exclude<Provenance['form'], 'whole'>;
  hubCap?: number;
}

export const compareExamples = (a: Example, b: Example) =>
  compareText(a.address, b.address) || compareText(a.name, b.name);

/** Training on a few graphs is never refused, however small the budget for reading them is. */
const minTrainingBytes = 128e6;

/** Throws if `source` has a `memory` option that the examples of `graphCount` graphs would exceed. */
function checkTrainingMemory(source: GraphSource, graphCount: number, bytesPerGraph = 0): void {
  const memoryBytes = source instanceof GraphStream ? source.memoryBytes : undefined;
  const requiredBytes = graphCount * bytesPerGraph;
  if (memoryBytes === undefined || requiredBytes <= Math.max(memoryBytes, minTrainingBytes)) return;
  const expected = `at least ${formatBytes(requiredBytes)}`;
  throw new TsgnError(
    'LIMIT_EXCEEDED',
    msg`Training holds ${formatBytes(bytesPerGraph)} for each account, so the first ${pluralize(graphCount, 'account')} need ${expected}, but ${citeOption('memory')} is ${formatBytes(memoryBytes)}. Raise it, or train on a sample of the accounts.`,
    { option: 'memory', expected, received: memoryBytes },
  );
}

/** Describes the graphs whose label is in `labels`, and emits a warning for each rejected graph. */
export async function collectExamples(
  source: GraphSource,
  method: Pick<Method, 'describe' | 'trainingBytesPerGraph'> & Partial<Pick<Method, 'settings'>>,
  options: LearnOptions,
  labels: readonly (0 | 1)[] = [0, 1],
): Promise<ExampleSet> {
  const examples: Example[] = [];
  let asset = 'ETH';
  let form: ExampleSet['form'] = 'star';
  let hubCap: number | undefined;
  const defaultActivity = getActivityMode(method.settings);
  for await (const graphs of iterateBatches(source, { ...options, defaultActivity })) {
    using labelled = selectByLabel(graphs, labels);
    checkTrainingMemory(source, examples.length + labelled.size, method.trainingBytesPerGraph);
    const { items, keptIndices, rejects } = await method.describe(labelled, options);
    emitSkipWarnings([...graphs.rejects, ...rejects], options);
    ({ asset, hubCap } = graphs.provenance);
    if (graphs.provenance.form !== 'whole') form = graphs.provenance.form;
    for (const [row, index] of keptIndices.entries()) {
      const { name, target = name, label = 0 } = getElement(labelled.graphs, index);
      const firstTimestamp = labelled.firstTimestamp(index);
      examples.push({ address: target, name, label, firstTimestamp, item: items[row] });
      if (
        form === 'star' &&
        labelled.targetTransactions(index) < getElement(labelled.transactionCounts, index)
      )
        form = 'net';
    }
  }
  examples.sort(compareExamples);
  return { examples, asset, form, hubCap };
}

/** `subject` is a plural noun phrase that names `examples` in the error message. */
export function requireBothClasses(examples: readonly Example[], subject = 'the inputs'): void {
  const positiveCount = examples.filter(({ label }) => label === 1).length;
  if (positiveCount > 0 && positiveCount < examples.length) return;
  const received = `${pluralize(positiveCount, 'phishing graph')} and ${pluralize(examples.length - positiveCount, 'other')}`;
  throw new TsgnError(
    'INVALID_INPUT',
    msg`${citeOption('labels')} must include graphs of both classes, but ${subject} have ${received}.`,
    { option: 'labels', expected: 'graphs of both classes', received },
  );
}

/** Returns the examples of `other`, the value of `option`, whose accounts are not in `training`. */
export function selectUnseenExamples(
  training: ExampleSet,
  other: ExampleSet,
  option: string,
): Example[] {
  if (other.examples.length > 0 && other.asset !== training.asset) {
    throw new TsgnError(
      'INVALID_INPUT',
      msg`${citeOption(option)} must have the training set's asset ${formatValue(training.asset)}, received ${formatValue(other.asset)}.`,
      { option, expected: training.asset, received: other.asset },
    );
  }
  const addresses = new Set(training.examples.map(({ address }) => address));
  return other.examples.filter(({ address }) => !addresses.has(address));
}

export const getItems = (examples: readonly Example[]) => examples.map(({ item }) => item);
export const getLabels = (examples: readonly Pick<Example, 'label'>[]) =>
  Uint8Array.from(examples, ({ label }) => label);
