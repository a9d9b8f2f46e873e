import {
  computeThresholdMetrics,
  type Metrics,
  type Spread,
  summarizeMetrics,
} from '../../estimators/metrics.ts';
import { generateStratifiedSplits, type Split } from '../../estimators/splits.ts';
import { checkGraphSet, type GraphSet } from '../../extract/graph-set.ts';
import { isAddressVectorLearner, isDifferentiable } from '../../methods/core/capabilities.ts';
import { collectExamples, getLabels, requireBothClasses } from '../../methods/core/examples.ts';
import { keepAllItems, type Method } from '../../methods/core/method.ts';
import { createMethod } from '../../methods/registry.ts';
import { checkOptionNames } from '../../runtime/option-names.ts';
import { getThreadCount } from '../../runtime/task.ts';
import { computeMean, getElement, range, sum } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { checkRobustness, type Perturbation, type RobustnessOptions } from './options.ts';
import { countAdded, noTransactions, summarizeGraph } from './perturb.ts';
import { type FittedMethod, type Sample, type Setup, Trial } from './trial.ts';

export type RobustnessScores = Pick<Metrics<Spread>, 'accuracy' | 'f1' | 'precision' | 'recall'>;

export interface RobustnessPoint extends RobustnessScores {
  /** For `ratio`, the central ratio to dilute below; for `gradient`, the link rate. */
  budget: number;
  /** The mean number of added transactions in a test graph. */
  addedPerGraph: number;
  /** The fraction of the test graphs with at least one added transaction. */
  changedShare: number;
}

export interface Robustness {
  method: string;
  graphs: number;
  phishing: number;
  repeats: number;
  trainShare: number;
  seed: number;
  trainedOn: 'clean' | 'perturbed';
  /** The scores on the unperturbed test graphs. */
  clean: RobustnessScores;
  curves: {
    perturbation: Perturbation;
    /** For `gradient`: the method whose gradient ranked the links. */
    gradientOf?: string;
    /** For `gradient`: the value of the option `ranking`. */
    ranking?: string;
    /** In increasing order of strength. */
    points: RobustnessPoint[];
  }[];
}

interface Outcome {
  metrics: Metrics;
  addedPerGraph: number;
  changedShare: number;
}

/** The paper's code truncates every graph to this many nodes, and its rates are fractions of them. */
const maxNodeCount = 2000;

/** Replaces the `describe` of a walk method, which is costly and rejects no graph. */
const placeholderMethod: Pick<Method, 'describe'> = {
  describe: async ({ size }) => keepAllItems(range(0, size)),
};

async function collectSamples(graphs: GraphSet, method: Method, options: RobustnessOptions) {
  const indexByName = new Map(graphs.names.map((name, index) => [name, index]));
  const { examples } = await collectExamples(
    graphs,
    isAddressVectorLearner(method) ? placeholderMethod : method,
    options,
  );
  requireBothClasses(examples);
  return examples.map(({ name, address, label }, rank): Sample => {
    const index = indexByName.get(name) ?? -1;
    return {
      address,
      label,
      index,
      rank,
      summary: summarizeGraph(graphs, index),
      added: noTransactions,
    };
  });
}

async function measureOutcome(fitted: FittedMethod, test: readonly Sample[]): Promise<Outcome> {
  const counts = test.map(({ added }) => countAdded(added));
  return {
    metrics: computeThresholdMetrics(await fitted.score(test), getLabels(test)),
    addedPerGraph: computeMean(counts),
    changedShare: computeMean(counts.map(Math.sign)),
  };
}

async function runTrial(
  trial: Trial,
  { method, rankingMethod, attacks, ranking }: Setup,
  { train, test }: Split<Sample>,
  trainsPerturbed: boolean,
) {
  const needsGradient = attacks.some(({ perturbation }) => perturbation === 'gradient');
  const surrogate = needsGradient ? await trial.fit(rankingMethod, train) : undefined;
  const fitted = trainsPerturbed
    ? await trial.fit(method, await trial.augment(train, surrogate?.ranker))
    : ((rankingMethod === method ? surrogate : undefined) ?? (await trial.fit(method, train)));
  // Test links are ranked by the model under test, if that model has a gradient.
  const ranker = fitted.ranker ?? surrogate?.ranker;
  const curves: Outcome[][] = [];
  for (const attack of attacks) {
    const perturb = await trial.createPerturber(attack, test, ranker, ranking);
    const measureBudget = (budget: number) =>
      measureOutcome(
        fitted,
        test.map((_, row) => perturb(row, budget)),
      );
    curves.push(await mapConcurrently(attack.budgets, 1, measureBudget));
  }
  return { clean: await measureOutcome(fitted, test), curves };
}

function summarizeOutcomes(outcomes: readonly Outcome[]): RobustnessScores {
  const { accuracy, f1, precision, recall } = summarizeMetrics(
    outcomes.map(({ metrics }) => metrics),
  );
  return { accuracy, f1, precision, recall };
}

/** Trains a method, and scores it on unseen graphs of both classes as transactions are added. */
export async function measureRobustness(
  graphs: GraphSet,
  options: RobustnessOptions = {},
): Promise<Robustness> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  const method = createMethod(options);
  const name = method.settings.method;
  const plan = checkRobustness(method, options);
  const { attacks, ranking, repeats, trainShare, seed } = plan;
  const { device, onDevice, signal, onProgress } = options;
  const rankingMethod =
    isDifferentiable(method) && method.linkGradient === 'own'
      ? method
      : createMethod({ method: 'i2bgnn', device, onDevice });
  const samples = await collectSamples(graphs, method, options);
  const maxAddressCount = samples.reduce(
    (max, { summary }) => Math.max(max, summary.addressCount),
    0,
  );
  const setup = {
    ...plan,
    graphs,
    method,
    rankingMethod,
    nodeCount: Math.min(maxNodeCount, maxAddressCount),
  };

  const { runsFitsConcurrently } = method.evaluationDefaults;
  const concurrency = runsFitsConcurrently ? Math.min(getThreadCount(options), repeats) : 1;
  const callOptions = { signal, threads: Math.floor(getThreadCount(options) / concurrency) };
  const trainsPerturbed = options.trainPerturbed === true;
  let [startedCount, done] = [0, 0];
  onProgress?.({ stage: 'learn', done, total: repeats });
  const splits = generateStratifiedSplits(samples, trainShare, repeats, seed);
  const results = await mapConcurrently(splits, concurrency, async (split) => {
    const trial = new Trial(setup, (seed % 2 ** 32) + startedCount++, callOptions);
    const result = await runTrial(trial, setup, split, trainsPerturbed);
    onProgress?.({ stage: 'learn', done: ++done, total: repeats });
    return result;
  });

  const createPointBuilder = (curve: number) => (budget: number, step: number) => {
    const outcomes = results.map(({ curves }) => getElement(getElement(curves, curve), step));
    return {
      budget,
      addedPerGraph: computeMean(outcomes.map(({ addedPerGraph }) => addedPerGraph)),
      changedShare: computeMean(outcomes.map(({ changedShare }) => changedShare)),
      ...summarizeOutcomes(outcomes),
    };
  };
  return {
    method: name,
    graphs: samples.length,
    phishing: sum(getLabels(samples)),
    repeats,
    trainShare,
    seed,
    trainedOn: trainsPerturbed ? 'perturbed' : 'clean',
    clean: summarizeOutcomes(results.map(({ clean }) => clean)),
    curves: attacks.map(({ perturbation, budgets }, curve) => ({
      perturbation,
      ...(perturbation === 'gradient' && { gradientOf: rankingMethod.settings.method, ranking }),
      points: budgets.map(createPointBuilder(curve)),
    })),
  };
}
