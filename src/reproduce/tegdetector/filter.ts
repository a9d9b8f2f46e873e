// Figure 4: the central ratio as a detector, and as a filter before TEGDetector.

import { computeCentralRatios, ratioKinds } from '../../describe/central-ratio.ts';
import { computeThresholdMetrics } from '../../estimators/metrics.ts';
import { evaluate, type ScoredRun } from '../../evaluation/evaluate.ts';
import { explainGraphs } from '../../methods/core/explain.ts';
import { createMethod } from '../../methods/registry.ts';
import { findHighRecallThreshold } from '../../methods/rules/prefilter.ts';
import { computeMean, getElement, sum } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { measureMedianMs } from '../durations.ts';
import { formatMarkdownTable } from '../markdown.ts';
import {
  averageScores,
  type ExperimentContext,
  repeatCount,
  type Section,
  toPercentages,
} from './context.ts';

type RatioKind = (typeof ratioKinds)[number];
type Accounts = Map<string, Record<RatioKind | 'label', number>>;

const thresholds = [0.001, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8];
const paperThreshold = 0.6;

/** The default `threshold` is the one that 99% of the phishing training graphs pass. */
const filters: { name: string; ratio?: RatioKind; threshold?: number }[] = [
  { name: 'None' },
  { name: 'By count, default', ratio: 'count' },
  { name: 'By amount, default', ratio: 'amount' },
  { name: 'By count, 0.02', ratio: 'count', threshold: 0.02 },
  { name: "By count, the paper's 0.6", ratio: 'count', threshold: paperThreshold },
];

async function readAccounts({
  twoHops: { graphs },
  callOptions,
}: ExperimentContext): Promise<Accounts> {
  const count = await computeCentralRatios(graphs, { ...callOptions, ratio: 'count' });
  const amount = await computeCentralRatios(graphs, { ...callOptions, ratio: 'amount' });
  return new Map(
    graphs.graphs.map(({ name, label = 0 }, row) => [
      name,
      { label, count: getElement(count, row), amount: getElement(amount, row) },
    ]),
  );
}

/** Evaluates the central ratio as a detector on its own. */
function evaluateThreshold(accounts: Accounts, ratio: RatioKind, threshold: number) {
  const values = [...accounts.values()];
  const flags = values.map((account) => Number(account[ratio] > threshold));
  const labels = values.map(({ label }) => label);
  return { ratio, threshold, ...averageScores([computeThresholdMetrics(flags, labels)]) };
}

function applyFilter(
  accounts: Accounts,
  { ratio, threshold }: (typeof filters)[number],
  { train, test }: Pick<ScoredRun, 'train' | 'test'>,
) {
  const getRatio = (address: string) => accounts.get(address)?.[ratio ?? 'count'] ?? NaN;
  const phishing = train.filter((address) => accounts.get(address)?.label === 1);
  const appliedThreshold = ratio
    ? (threshold ?? findHighRecallThreshold(phishing.map(getRatio)))
    : -1;
  const passes = test.map(({ address }) => Number(getRatio(address) > appliedThreshold));
  const scores = test.map(({ score }, row) => score * getElement(passes, row));
  const labels = test.map(({ label }) => label);
  return {
    ...computeThresholdMetrics(scores, labels),
    threshold: appliedThreshold,
    cleared: 1 - sum(passes) / test.length,
  };
}

/** Detection time does not depend on the weights, so one epoch of training is enough. */
async function timeFilters(
  context: ExperimentContext,
  selectedFilters: { ratio?: RatioKind; threshold: number }[],
) {
  const {
    twoHops: { graphs },
    callOptions,
  } = context;
  const options = { ...callOptions, method: 'tegdetector', epochs: 1 } as const;
  const unfiltered = createMethod(options);
  const labels = Uint8Array.from(graphs.graphs, ({ label }) => label ?? 0);
  const { arrays } = await unfiltered.fit(
    (await unfiltered.describe(graphs, callOptions)).items,
    labels,
    0,
    callOptions,
  );
  return mapConcurrently(selectedFilters, 1, ({ ratio, threshold: ratioThreshold }) => {
    const method = ratio
      ? createMethod({ ...options, prefilter: true, ratio, ratioThreshold })
      : unfiltered;
    const classifier = method.restore(arrays);
    return measureMedianMs(() => explainGraphs(method, classifier, graphs, callOptions), 9);
  });
}

async function evaluateFilters(context: ExperimentContext, accounts: Accounts) {
  const settings = {
    method: 'tegdetector',
    ...context.schedule,
    trainShare: 0.7,
    repeats: repeatCount,
  } as const;
  const runs = await context.getCell(
    'tegdetector on two hops',
    context.twoHops,
    settings,
    async () => {
      const scoredRuns: Pick<ScoredRun, 'train' | 'test'>[] = [];
      const onRun = ({ repeat, train, test }: ScoredRun) =>
        void (scoredRuns[repeat] = { train, test });
      await evaluate(context.twoHops.graphs, { ...context.callOptions, ...settings, onRun });
      return scoredRuns;
    },
  );
  const results = filters.map((filter) => {
    const filteredRuns = runs.map((run) => applyFilter(accounts, filter, run));
    const averageField = (name: 'threshold' | 'cleared') =>
      computeMean(filteredRuns.map((run) => run[name]));
    const { name, ratio } = filter;
    return {
      name,
      ratio,
      threshold: averageField('threshold'),
      cleared: averageField('cleared'),
      scores: averageScores(filteredRuns),
    };
  });
  const key = { threads: context.callOptions.threads, results };
  const durationsMs = await context.getCell('Time of the filters', context.twoHops, key, () =>
    timeFilters(context, results),
  );
  return results.map((result, row) =>
    Object.assign(result, { detectionMs: getElement(durationsMs, row) }),
  );
}

export async function reproduceFigureFour(context: ExperimentContext): Promise<Section> {
  const accounts = await readAccounts(context);
  const alone = ratioKinds.map((ratio) =>
    thresholds.map((threshold) => evaluateThreshold(accounts, ratio, threshold)),
  );
  const filtered = await evaluateFilters(context, accounts);
  const formatDecimals = (values: number[]) => values.map((value) => value.toFixed(1));
  const standaloneRows = alone.map((points, kind) =>
    [`By ${ratioKinds[kind]}`].concat(
      points.map((point) => formatDecimals(toPercentages(point).slice(0, 2)).join('; ')),
    ),
  );
  const filteredRows = filtered.map(({ name, ratio, threshold, cleared, scores, detectionMs }) => [
    name,
    ratio ? Number(threshold.toPrecision(2)) : '',
    ...formatDecimals([
      100 * cleared,
      ...toPercentages(scores),
      100 * (1 - detectionMs / getElement(filtered, 0).detectionMs),
    ]),
  ]);
  return {
    markdown: [
      '## Figure 4: the fast detector',
      'tedge/, two hops. Alone, on all the graphs: precision and recall. At 0.6 the paper has about 60 and 100.',
      formatMarkdownTable(['Threshold', ...thresholds.map(String)], standaloneRows),
      "As a filter before TEGDetector, over five splits with 70% for training. The paper's saves about 15% of the time.",
      formatMarkdownTable(
        ['Filter', 'Threshold', '% cleared', 'Precision', 'Recall', 'F1', '% of the time saved'],
        filteredRows,
      ),
    ],
    results: { figureFour: { alone: alone.flat(), filtered } },
  };
}
