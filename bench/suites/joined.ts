// Measures whether an ensemble with a graph network improves on the bundled detector's method.

import { join } from 'node:path';
import { type EvaluateOptions, evaluate, type GraphSet, readGraphs, type ScoredRun } from 'tsgn';
import type { Context } from '../context.ts';
import { printHeader, printRow } from '../table.ts';

/** The test accounts of each fold. */
type Folds = ScoredRun['test'][];

const networks = {
  TEGDetector: { method: 'tegdetector' },
  Diffpool: { method: 'diffpool', classifier: 'network' },
} as const;
const weights = [0, 0.25, 0.5, 1, 2, 4];

async function scoreFolds(graphs: GraphSet, options: EvaluateOptions): Promise<Folds> {
  const folds: Folds = [];
  const onRun = ({ split, test }: ScoredRun) => void (folds[split] = test);
  await evaluate(graphs, { ...options, folds: 5, device: 'cpu', onRun });
  return folds;
}

const computeMean = (values: number[]) => values.reduce((a, b) => a + b, 0) / values.length;
const logit = (score: number) => Math.log(score / (1 - score));

function computeRecallAtOnePercent(fold: Folds[number]): number {
  const getScores = (label: number) =>
    fold.filter((row) => row.label === label).map(({ score }) => score);
  const negativeScores = getScores(0).toSorted((a, b) => b - a);
  const threshold = negativeScores[Math.floor(0.01 * negativeScores.length)] ?? 1;
  return computeMean(getScores(1).map((score) => Number(score > threshold)));
}

/** Scores each account by the log-odds of `base` plus `weight` times the mean log-odds of `others`. */
function joinFolds(base: Folds, others: Folds[], weight: number): Folds {
  return base.map((rows, fold) =>
    rows.map((account, row) => {
      const extra = computeMean(others.map((other) => logit(other[fold]?.[row]?.score ?? NaN)));
      const score = 1 / (1 + Math.exp(-logit(account.score) - weight * extra));
      return { ...account, score };
    }),
  );
}

/** Combines each fold with the weight that has the best recall on the other four folds. */
function joinBest(base: Folds, others: Folds[]): Folds {
  const options = weights.map((weight) => joinFolds(base, others, weight));
  return base.map((rows, fold) => {
    const recalls = options.map((folds) =>
      computeMean(folds.toSpliced(fold, 1).map(computeRecallAtOnePercent)),
    );
    return options[recalls.indexOf(Math.max(...recalls))]?.[fold] ?? rows;
  });
}

export async function runJoinedSuite({ dataDirectory, isSlow }: Context): Promise<void> {
  if (!dataDirectory || !isSlow) {
    console.log('\nJoining the networks to the detector needs TSGN_DATA and --slow.');
    return;
  }
  const graphs = await readGraphs(join(dataDirectory, 'accounts', 'transactions.parquet'), {
    labels: join(dataDirectory, 'accounts', 'labels.csv'),
  });
  printHeader(
    'The networks beside the method of the bundled detector, in five folds of accounts/',
    'Scores',
    'F1',
    'ROC AUC',
    'Recall at 1% false alarms',
    'In each fold',
  );
  const printMetrics = async (name: string, folds: Folds) => {
    const all = folds.flat();
    const scores = { graphs: all.map(({ graph }) => graph), values: all.map(({ score }) => score) };
    const { f1, rocAuc, recallAtFalseAlarmRate, runs } = await evaluate(graphs, {
      scores,
      folds: 5,
    });
    const formatPercent = (fraction: number) => (100 * fraction).toFixed(1);
    const means = [f1, rocAuc, recallAtFalseAlarmRate].map((metric) => formatPercent(metric.mean));
    printRow(
      name,
      ...means,
      runs.map((run) => formatPercent(run.recallAtFalseAlarmRate)).join(', '),
    );
  };
  const flow = await scoreFolds(graphs, { method: 'flow' });
  await printMetrics('flow', flow);
  const scored: Folds[] = [];
  for (const [name, options] of Object.entries(networks)) {
    const folds = await scoreFolds(graphs, options);
    // As with the flow method, an account that `score` leaves unscored counts as a miss.
    const scoredFolds = folds.map((rows, fold) =>
      rows.map((account, row) =>
        flow[fold]?.[row]?.score === 0 ? { ...account, score: 0 } : account,
      ),
    );
    scored.push(folds);
    await printMetrics(name, scoredFolds);
    await printMetrics(`flow + ${name}`, joinBest(flow, [folds]));
  }
  await printMetrics('flow + both', joinBest(flow, scored));
}
