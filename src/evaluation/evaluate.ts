import {
  computeMetrics,
  type Metrics,
  type OperatingPoint,
  type Spread,
  summarizeMetrics,
} from '../estimators/metrics.ts';
import type { GraphSource } from '../extract/graph-stream.ts';
import type { NetworkOptions } from '../extract/network.ts';
import { defaultFalseAlarmRate } from '../methods/core/calibration.ts';
import { isAddressVectorLearner } from '../methods/core/capabilities.ts';
import {
  collectExamples,
  type Example,
  getItems,
  getLabels,
  type LearnOptions,
  requireBothClasses,
} from '../methods/core/examples.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { getThreadCount, type Progress } from '../runtime/task.ts';
import { getElement, sum } from '../util/collections.ts';
import { mapConcurrently } from '../util/concurrency.ts';
import { checkOpenUnitInterval } from '../util/validation.ts';
import { toRankedScore } from './evaluated-method.ts';
import { type ClassCounts, countByClass } from './model-metrics.ts';
import { type EvaluatedMethodOptions, resolveEvaluatedMethod } from './resolve-method.ts';
import { collectTransductiveExamples } from './transductive-examples.ts';
import { checkPlan, createTrials, type Plan, type SplitOptions, type Trial } from './trials.ts';
import { type MappedAccount, mapVectors } from './vector-map.ts';

export interface EvaluateOptions
  extends EvaluatedMethodOptions,
    SplitOptions,
    LearnOptions,
    NetworkOptions,
    Partial<OperatingPoint> {
  /** Receives each repeat with its accounts and scores when it ends. Repeats may end in any order. */
  onRun?: (run: ScoredRun) => void;
  /** Receives a 2D projection of the first split's vectors, if any. Learned vectors cost one more fit. */
  onMap?: (accounts: MappedAccount[]) => void;
}

/** The metrics of one repeat. */
export interface Run extends Metrics {
  /** The index of the repeat, from 0. */
  repeat: number;
  /** The number of the repeat's split, which several repeats may share. */
  split: number;
}

export interface ScoredRun extends Run {
  /** The addresses of the training accounts. */
  train: string[];
  /** If `isScored` is false, the method gave no score, and `score` is 0. */
  test: { graph: string; address: string; label: 0 | 1; score: number; isScored: boolean }[];
}

export interface Evaluation extends Metrics<Spread>, OperatingPoint, Plan {
  method: string;
  variant: string | undefined;
  graphs: number;
  phishing: number;
  /** The maximum number of test graphs in one repeat. */
  testedGraphs: number;
  /** The number of distinct test graphs without a score. They count as predicted ordinary. */
  unscored: ClassCounts;
  runs: Run[];
}

function toScoredRun(run: Run, { train, test }: Trial, scores: Float64Array): ScoredRun {
  return {
    ...run,
    train: [...new Set(train.map(({ address }) => address))],
    test: test.map(({ name, address, label }, row) => ({
      graph: name,
      address,
      label,
      score: toRankedScore(getElement(scores, row)),
      isScored: !Number.isNaN(scores[row]),
    })),
  };
}

/** Measures a method on accounts that it was not fitted to. Nothing is fitted to a test label. */
export async function evaluate(
  source: GraphSource,
  options: EvaluateOptions = {},
): Promise<Evaluation> {
  checkOptionNames(options);
  const operatingPoint: OperatingPoint = {
    falseAlarmRate: checkOpenUnitInterval(
      'falseAlarmRate',
      options.falseAlarmRate ?? defaultFalseAlarmRate,
    ),
    prevalence: checkOpenUnitInterval('prevalence', options.prevalence ?? 0.01),
  };
  const method = await resolveEvaluatedMethod(options);
  const { plan, externalSplits } = await checkPlan(options, method);
  const exampleSet = isAddressVectorLearner(method)
    ? await collectTransductiveExamples(source, method, options)
    : await collectExamples(source, method, options);
  requireBothClasses(exampleSet.examples);

  const { runsFitsConcurrently } = method.evaluationDefaults;
  const concurrency = runsFitsConcurrently
    ? Math.min(getThreadCount(options), plan.folds ?? plan.repeats, plan.repeats)
    : 1;
  const threads = Math.floor(getThreadCount(options) / concurrency);
  const getSeed = (repeat: number) => repeat + (plan.seed % 2 ** 32);
  const runs: Run[] = [];
  const trainFractions: number[] = [];
  const unscoredExamples = new Set<Example>();
  let [testedGraphs, done] = [0, 0];
  const trials = await createTrials(exampleSet, method, plan, externalSplits, options);
  await mapConcurrently(trials, concurrency, async (trial) => {
    let reportedFraction = 0;
    const reportProgress = (fraction: number) => {
      done += (fraction - reportedFraction) * trial.repeats.length;
      reportedFraction = fraction;
      options.onProgress?.({
        stage: 'learn',
        done: Number(done.toFixed(6)),
        total: plan.repeats,
      });
    };
    const onProgress = runsFitsConcurrently
      ? (progress: Progress) => reportProgress(progress.done / progress.total)
      : undefined;
    const { id, train, test } = trial;
    const scoreSplit = await method.fitSplit(
      { id, train: getItems(train), labels: getLabels(train), test: getItems(test) },
      getSeed(getElement(trial.repeats, 0)),
      { signal: options.signal, threads, onProgress },
    );
    for (const repeat of trial.repeats) {
      const scores = await scoreSplit(getSeed(repeat));
      const metrics = computeMetrics(scores.map(toRankedScore), getLabels(test), operatingPoint);
      const run = { repeat, split: id, ...metrics };
      for (const [row, example] of test.entries())
        if (Number.isNaN(scores[row])) unscoredExamples.add(example);
      runs[repeat] = run;
      trainFractions[repeat] = train.length / (train.length + test.length);
      options.onRun?.(toScoredRun(run, trial, scores));
    }
    if (options.onMap && trial.repeats.includes(0)) {
      const map = await mapVectors(method, trial, getSeed(0), {
        signal: options.signal,
        threads,
      });
      if (map) options.onMap(map);
    }
    testedGraphs = Math.max(testedGraphs, test.length);
    reportProgress(1);
  });
  return {
    method: method.settings.method,
    variant: method.settings.variant?.toString(),
    graphs: exampleSet.examples.length,
    phishing: sum(getLabels(exampleSet.examples)),
    testedGraphs,
    unscored: countByClass([...unscoredExamples]),
    ...plan,
    trainShare: externalSplits ? sum(trainFractions) / plan.repeats : plan.trainShare,
    ...operatingPoint,
    ...summarizeMetrics(runs),
    runs,
  };
}
