// Tables II and III: the scores of each method, and of TEGDetector's ablations.

import { generateStratifiedSplits } from '../../estimators/splits.ts';
import type { CustomMethod } from '../../evaluation/custom.ts';
import { type EvaluateOptions, evaluate } from '../../evaluation/evaluate.ts';
import { findBestThreshold, scaleToScore } from '../../methods/rules/rule.ts';
import { compareText, getElement, range, sum } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { formatComparison, formatMarkdownTable } from '../markdown.ts';
import {
  averageScores,
  type ExperimentContext,
  repeatCount,
  type Scores,
  type Section,
  toPercentages,
} from './context.ts';
import { ablations, type MethodRow, publishedScores, trainFractions } from './published.ts';

/** A baseline that flags the accounts whose total received ether is below a fitted threshold. */
const receivedRule: CustomMethod = {
  name: 'received',
  describe: (graphs) =>
    range(0, graphs.size).map((index) => {
      const { addresses, to, amount } = graphs.transactions(index);
      const target = addresses.indexOf(graphs.targetOf(index));
      return 1 / (1 + Math.log1p(sum(amount.filter((_, row) => to[row] === target))));
    }),
  fit(items, labels) {
    const threshold = findBestThreshold(items.map(Number), labels);
    return (testItems) => testItems.map((value) => scaleToScore(Number(value), threshold));
  },
};

async function evaluateRuns(
  { stars, callOptions }: ExperimentContext,
  options: EvaluateOptions,
): Promise<Scores[]> {
  const { runs } = await evaluate(stars.graphs, { ...callOptions, ...options });
  return runs.map(({ precision, recall, f1 }) => ({ precision, recall, f1 }));
}

function evaluateAtFraction(
  context: ExperimentContext,
  name: string,
  trainShare: number,
  options: EvaluateOptions,
) {
  const settings = { ...options, trainShare, repeats: repeatCount };
  const title = `${name}, ${100 * trainShare}% for training`;
  return context.getCell(title, context.stars, settings, () => evaluateRuns(context, settings));
}

/** Walk methods use no labels, so one embedding serves the splits of all training fractions. */
function evaluateWalkMethod(
  context: ExperimentContext,
  options: EvaluateOptions & { method: string },
) {
  const accounts = context.stars.graphs.graphs
    .map(({ name, target = name, label = 0 }) => ({ address: target, label }))
    .toSorted((a, b) => compareText(a.address, b.address));
  const getAddresses = (partition: typeof accounts) => partition.map(({ address }) => address);
  const splits = trainFractions.flatMap((fraction) =>
    [...generateStratifiedSplits(accounts, fraction, repeatCount, context.callOptions.seed)].map(
      ({ train, test }) => ({
        train: getAddresses(train),
        test: getAddresses(test),
      }),
    ),
  );
  return context.getCell(
    options.method,
    context.stars,
    { trainShares: trainFractions, repeats: repeatCount },
    async () => {
      const runs = await evaluateRuns(context, { ...options, splits });
      return trainFractions.map((_, index) =>
        runs.slice(index * repeatCount, (index + 1) * repeatCount),
      );
    },
  );
}

function evaluateAtAllFractions(context: ExperimentContext, row: MethodRow): Promise<Scores[][]> {
  if (row === 'deepwalk' || row === 'node2vec' || row === 'trans2vec' || row === 'tedge')
    return evaluateWalkMethod(context, { method: row });
  const getOptions = (fraction: number): EvaluateOptions => {
    if (row === 'received') return { method: receivedRule };
    if (row === 'repeat') return { method: row, earlyShare: fraction };
    return row === 'density' ? { method: row } : { method: row, ...context.schedule };
  };
  return mapConcurrently(trainFractions, 1, (fraction) =>
    evaluateAtFraction(context, row, fraction, getOptions(fraction)),
  );
}

const formatScoreCells = (runs: Scores[][], published: readonly number[]) =>
  runs
    .flatMap((fractionRuns) => toPercentages(averageScores(fractionRuns)))
    .map((value, column) => formatComparison(value, published[column]));

export async function reproduceTableTwo(context: ExperimentContext): Promise<Section> {
  const results = await mapConcurrently(context.methods, 1, async (method) => ({
    method,
    runs: await evaluateAtAllFractions(context, method),
  }));
  const header = trainFractions.flatMap((fraction) => [
    `${100 * fraction}%: precision`,
    'recall',
    'F1',
  ]);
  const tableRows = results.map(({ method, runs }) =>
    [method === 'received' ? 'One threshold on ether received' : method].concat(
      formatScoreCells(runs, publishedScores[method]),
    ),
  );
  return {
    markdown: [
      '## Table II: detection',
      "The paper's 2,000 accounts in xblock-first-order/, with one hop. Each figure is the mean of five splits, for the phishing class.",
      formatMarkdownTable(['Method', ...header], tableRows),
    ],
    results: { tableTwo: { trainShares: trainFractions, rows: results } },
  };
}

export async function reproduceTableThree(context: ExperimentContext): Promise<Section> {
  const results = await mapConcurrently(ablations, 1, async ({ name, options }) => {
    // The full model reuses its cell of Table II.
    const title = name === 'TEGDetector' ? 'tegdetector' : name;
    const settings = { method: 'tegdetector', ...context.schedule, ...options } as const;
    return { name, runs: await evaluateAtFraction(context, title, 0.7, settings) };
  });
  const tableRows = results.map(({ name, runs }, row) => {
    const f1s = runs.map(({ f1 }) => 100 * f1);
    const f1Range = `${Math.min(...f1s).toFixed(1)} to ${Math.max(...f1s).toFixed(1)}`;
    return [name, ...formatScoreCells([runs], getElement(ablations, row).published), f1Range];
  });
  return {
    markdown: [
      '## Table III: ablations',
      'The same accounts, with 70% for training.',
      formatMarkdownTable(['Model', 'Precision', 'Recall', 'F1', 'F1 of the splits'], tableRows),
    ],
    results: { tableThree: results },
  };
}
