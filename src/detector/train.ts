import { concatenate } from '../estimators/rows.ts';
import { createStratifiedFolds } from '../estimators/splits.ts';
import type { GraphSource } from '../extract/graph-stream.ts';
import {
  Calibration,
  defaultFalseAlarmRate,
  minDefaultThreshold,
} from '../methods/core/calibration.ts';
import {
  isAddressVectorLearner,
  isCalibratable,
  isGroupScorer,
  isItemWeighter,
  isMonitorable,
} from '../methods/core/capabilities.ts';
import {
  collectExamples,
  compareExamples,
  type Example,
  type ExampleSet,
  getItems,
  getLabels,
  type LearnOptions,
  requireBothClasses,
  selectUnseenExamples,
} from '../methods/core/examples.ts';
import { type Classifier, type Method, minTransactions } from '../methods/core/method.ts';
import { createTransductiveError } from '../methods/embeddings/walk-method.ts';
import { createMethod, type MethodOptions } from '../methods/registry.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, scaleProgress } from '../runtime/task.ts';
import {
  checkNumber,
  checkOpenUnitInterval,
  checkSeed,
  createOptionError,
} from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import { createUncalibratedError, Detector } from './detector.ts';

/** Labelled graphs from one source. */
export interface Cohort {
  graphs: GraphSource;
  /** The weight of each account, where one of the main source has the weight 1. Default: 1. */
  weight?: number;
}

export interface TrainOptions extends MethodOptions, LearnOptions {
  /** The fraction of ordinary accounts that a `flow` model aims to flag. Default: 0.01. */
  falseAlarmRate?: number;
  /** Additional graphs with label 0. They are used for training, but not for the threshold. */
  hardNegatives?: GraphSource;
  /** Further labelled sources. Their weights apply to the fit and to the false-alarm rate. */
  cohorts?: readonly Cohort[];
}

const calibrationFoldCount = 5;
/** One fit for each calibration fold, and the final fit. */
const fitCount = calibrationFoldCount + 1;

type FitFunction = (examples: readonly Example[], callOptions: CallOptions) => Promise<Classifier>;

/** Returns the examples of `options.cohorts`, except for accounts that an earlier source has. */
async function collectCohorts(
  training: ExampleSet,
  method: Method,
  options: TrainOptions,
): Promise<Example[]> {
  const { cohorts = [] } = options;
  if (!Array.isArray(cohorts) || !cohorts.every((cohort) => cohort?.graphs))
    throw createOptionError('cohorts', 'an array of objects with graphs', cohorts);
  let examples = training.examples;
  for (const [index, { graphs, weight = 1 }] of (cohorts as readonly Cohort[]).entries()) {
    const option = `cohorts[${index}].weight`;
    checkNumber(option, weight, 'from 0.001 to 1000', (value) => value >= 1e-3 && value <= 1e3);
    if (weight !== 1 && !isItemWeighter(method))
      throw createOptionError(option, '1, except for flow without a prefilter', weight);
    const cohort = await collectExamples(graphs, method, options);
    const unseen = selectUnseenExamples({ ...training, examples }, cohort, 'cohorts');
    examples = examples.concat(
      isItemWeighter(method)
        ? unseen.map((example) => ({
            ...example,
            weight,
            item: method.weightItem(example.item, weight),
          }))
        : unseen,
    );
  }
  return examples.toSorted(compareExamples);
}

/** Fits a calibration to the out-of-fold scores of `examples`. */
async function fitCalibration(
  examples: Example[],
  fitClassifier: FitFunction,
  seed: number,
  options: CallOptions,
): Promise<Calibration> {
  const parts: Record<'scores' | 'peaks' | 'etherOnly' | 'partial', Float64Array[]> = {
    scores: [],
    peaks: [],
    etherOnly: [],
    partial: [],
  };
  const folds = createStratifiedFolds(examples, calibrationFoldCount, seed);
  for (const [index, fold] of folds.entries()) {
    using classifier = await fitClassifier(fold.train, scaleProgress(options, index, fitCount));
    parts.scores.push(await classifier.predict(getItems(fold.test), options));
    const negativeItems = getItems(fold.test.filter(({ label }) => label === 0));
    if (isMonitorable(classifier))
      parts.peaks.push(await classifier.computePeakScores(negativeItems, options));
    if (!isGroupScorer(classifier)) continue;
    for (const group of ['etherOnly', 'partial'] as const)
      parts[group].push(await classifier.predictGroup(negativeItems, group, options));
  }
  const tested = folds.flatMap(({ test }) => test);
  return Calibration.fit(
    [...concatenate(parts.scores)],
    tested.map(({ label }) => label),
    {
      ordinaryPeaks: [...concatenate(parts.peaks)],
      etherOnlyScores: [...concatenate(parts.etherOnly)],
      fragmentScores: [...concatenate(parts.partial)],
    },
    tested.filter(({ label }) => label === 0).map(({ weight = 1 }) => weight),
  );
}

/** Fits a method to all the labelled graphs of `source`. */
export async function train(source: GraphSource, options: TrainOptions = {}): Promise<Detector> {
  checkOptionNames(options);
  const method = createMethod(options);
  if (isAddressVectorLearner(method)) throw createTransductiveError(method.settings.method);
  const seed = checkSeed(options.seed);
  const requestedRate = checkOpenUnitInterval(
    'falseAlarmRate',
    options.falseAlarmRate ?? defaultFalseAlarmRate,
  );
  if (!isCalibratable(method) && options.falseAlarmRate !== undefined)
    throw createUncalibratedError(method, requestedRate);
  const training = await collectExamples(source, method, options);
  const { asset, form, hubCap } = training;
  const examples = await collectCohorts(training, method, options);
  requireBothClasses(examples);
  const negativeSet =
    options.hardNegatives && (await collectExamples(options.hardNegatives, method, options, [0]));
  const negatives = negativeSet
    ? selectUnseenExamples({ ...training, examples }, negativeSet, 'hardNegatives')
    : [];
  const fitClassifier: FitFunction = (subset, callOptions) => {
    const rows = [...subset, ...negatives];
    return method.fit(getItems(rows), getLabels(rows), seed, callOptions);
  };
  const metadata = { settings: method.settings, asset, form, hubCap, minTransactions };
  if (!isCalibratable(method)) {
    const { arrays } = await fitClassifier(examples, options);
    return new Detector({ ...metadata, threshold: 0.5, arrays }, options);
  }

  const calibration = await fitCalibration(examples, fitClassifier, seed, options);
  const rate = Math.max(requestedRate, calibration.minFalseAlarmRate);
  if (rate > requestedRate) {
    const message = `With so few ordinary accounts, the threshold aims at ${(100 * rate).toPrecision(2)}% false alarms.`;
    const details = {
      option: 'falseAlarmRate',
      expected: `at least ${rate}`,
      received: requestedRate,
    };
    emitWarning(options, new TsgnWarning('FEW_NEGATIVES', message, details));
  }
  using classifier = await fitClassifier(examples, scaleProgress(options, fitCount - 1, fitCount));
  const minThreshold = options.falseAlarmRate ? 0 : minDefaultThreshold;
  const threshold = Math.max(calibration.getThreshold(rate), minThreshold);
  const arrays = { ...classifier.arrays, ...calibration.arrays };
  return new Detector({ ...metadata, threshold, arrays }, options);
}
