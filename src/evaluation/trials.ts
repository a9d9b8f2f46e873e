// Selects the training and test accounts of each repeat of an evaluation.

import {
  createStratifiedFolds,
  generateStratifiedSplits,
  type Split,
  splitChronologically,
} from '../estimators/splits.ts';
import type { GraphSource } from '../extract/graph-stream.ts';
import {
  collectExamples,
  compareExamples,
  type Example,
  type ExampleSet,
  type LearnOptions,
  requireBothClasses,
  selectUnseenExamples,
} from '../methods/core/examples.ts';
import { type AddressSplit, readSplits } from '../read/tables/splits.ts';
import { getElement, range } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  checkChoice,
  checkInteger,
  checkOpenUnitInterval,
  checkSeed,
  createArgumentError,
} from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import type { EvaluatedMethod } from './evaluated-method.ts';
import { applyExternalSplits, checkSplits } from './external-splits.ts';

export interface SplitOptions {
  /**
   * `folds` tests each account once. `chronological` trains on the earliest accounts of each class.
   * Default: `folds` for a method with an encoder, unless `trainShare` is set; else `random`.
   */
  split?: 'random' | 'folds' | 'chronological';
  /** The number of cross-validation folds. Default: 5. */
  folds?: number;
  /** A separate labelled test set. With `test`, all of the source is used for training. */
  test?: GraphSource;
  /** External splits, or the path of a file in the format of `writeSplits`. */
  splits?: string | readonly AddressSplit[];
  /**
   * The total number of runs, which cycle through the splits. An encoder is fitted once per split.
   * Default: 1 for each fold or fixed split; with random splits, 300 for `handcrafted` as in the
   * TSGN paper, 5 for a method with an encoder, and else 10.
   */
  repeats?: number;
  /** The fraction of the accounts to train on. Default: 0.9. */
  trainShare?: number;
}

export interface Plan {
  split: 'random' | 'folds' | 'chronological' | 'test-set' | 'given';
  folds: number | undefined;
  repeats: number;
  trainShare: number;
  seed: number;
}

type NumberedSplit = Split<Example> & { id: number };
type ExternalSplits = Map<number, AddressSplit>;

/** A split, with the repeats that share one fit to it. */
export type Trial = NumberedSplit & { repeats: number[] };

type Options = SplitOptions & LearnOptions;

/** Throws if any of the options `others` is set, which `option` excludes. */
function checkExclusive(options: Options, option: string, others: (keyof SplitOptions)[]): void {
  const other = others.find((name) => (options[name] ?? undefined) !== undefined);
  if (other === undefined) return;
  throw createArgumentError(
    msg`${citeOption(other)} cannot be combined with ${citeOption(option)}.`,
    { option: other, received: options[other] },
  );
}

function checkSplit(options: Options, method: EvaluatedMethod): Plan['split'] {
  const { test, splits, split, folds, trainShare } = options;
  if (test) {
    checkExclusive(options, 'test', ['splits', 'split', 'trainShare', 'folds']);
    return 'test-set';
  }
  if (splits !== undefined) {
    checkExclusive(options, 'splits', ['split', 'trainShare', 'folds']);
    return 'given';
  }
  const defaultSplit = trainShare === undefined ? method.evaluationDefaults.split : 'random';
  const kind = checkChoice('split', split ?? (folds === undefined ? defaultSplit : 'folds'), [
    'random',
    'folds',
    'chronological',
  ]);
  const excludedOption = kind === 'folds' ? 'trainShare' : 'folds';
  checkExclusive(options, split === undefined ? 'folds' : 'split', [excludedOption]);
  return kind;
}

export async function checkPlan(
  options: Options,
  method: EvaluatedMethod,
): Promise<{ plan: Plan; externalSplits: ExternalSplits | undefined }> {
  const split = checkSplit(options, method);
  const { splits } = options;
  const externalSplits =
    typeof splits === 'string' ? await readSplits(splits, options) : splits && checkSplits(splits);
  const folds = split === 'folds' ? checkInteger('folds', options.folds ?? 5, 2) : undefined;
  const defaultRepeats =
    split === 'random' ? method.evaluationDefaults.repeats : (folds ?? externalSplits?.size ?? 1);
  const trainShare = folds
    ? 1 - 1 / folds
    : checkOpenUnitInterval('trainShare', options.trainShare ?? 0.9);
  const plan = {
    split,
    folds,
    repeats: checkInteger('repeats', options.repeats ?? defaultRepeats, 1, 1e6),
    trainShare: options.test ? 1 : trainShare,
    seed: checkSeed(options.seed),
  };
  return { plan, externalSplits };
}

/** A forest's samples depend on the row order, which a split that is read from a file must reproduce. */
const sortSplit = ({ train, test }: Split<Example>) => ({
  train: train.toSorted(compareExamples),
  test: test.toSorted(compareExamples),
});

function* createSingleRepeatTrials(splits: Iterable<Split<Example>>): Generator<Trial> {
  let id = 0;
  for (const split of splits) yield { ...sortSplit(split), id, repeats: [id++] };
}

function createFolds({ examples }: ExampleSet, folds: number, seed: number): Split<Example>[] {
  const splits = createStratifiedFolds(examples, folds, seed);
  if (splits.length === folds) return splits.map(sortSplit);
  throw new TsgnError(
    'INVALID_INPUT',
    msg`${folds} folds need at least ${folds} accounts of each class; use ${citeOption('folds', splits.length)}.`,
    { option: 'folds', expected: `at most ${splits.length}`, received: folds },
  );
}

async function createTestSetSplit(
  exampleSet: ExampleSet,
  source: GraphSource,
  method: EvaluatedMethod,
  options: Options,
): Promise<Split<Example>> {
  const testSet = await collectExamples(source, method, options);
  const test = selectUnseenExamples(exampleSet, testSet, 'test');
  const overlapCount = testSet.examples.length - test.length;
  if (overlapCount > 0) {
    const message = `Skipped ${pluralize(overlapCount, 'test graph')} of accounts in the training set.`;
    const details = { option: 'test', received: overlapCount };
    emitWarning(options, new TsgnWarning('TEST_OVERLAP', message, details));
  }
  requireBothClasses(test, 'the unseen test inputs');
  return { train: exampleSet.examples, test };
}

export async function createTrials(
  exampleSet: ExampleSet,
  method: EvaluatedMethod,
  { split, folds, trainShare, repeats, seed }: Plan,
  externalSplits: ExternalSplits | undefined,
  options: Options,
): Promise<Iterable<Trial>> {
  const assignRepeats = (splits: (Split<Example> & { id?: number })[]): Trial[] => {
    const repeatsByFit = Map.groupBy(range(0, repeats), (repeat) =>
      method.sharesFit ? repeat % splits.length : repeat,
    );
    return [...repeatsByFit].map(([fitIndex, fitRepeats]) => ({
      id: fitIndex % splits.length,
      ...getElement(splits, fitIndex % splits.length),
      repeats: fitRepeats,
    }));
  };
  if (externalSplits)
    return assignRepeats(applyExternalSplits(exampleSet.examples, externalSplits, options));
  if (folds) return assignRepeats(createFolds(exampleSet, folds, seed));
  if (split === 'chronological')
    return assignRepeats([sortSplit(splitChronologically(exampleSet.examples, trainShare))]);
  if (options.test)
    return assignRepeats([await createTestSetSplit(exampleSet, options.test, method, options)]);
  return createSingleRepeatTrials(
    generateStratifiedSplits(exampleSet.examples, trainShare, repeats, seed),
  );
}
