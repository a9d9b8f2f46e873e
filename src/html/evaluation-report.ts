import type { Evaluation, ScoredRun } from '../evaluation/evaluate.ts';
import { tabulateEvaluation } from '../evaluation/evaluation-table.ts';
import type { MappedAccount } from '../evaluation/vector-map.ts';
import type { TextOutput } from '../sinks/text-output.ts';
import { formatCount, pluralize } from '../util/format.ts';
import { createOptionError } from '../util/validation.ts';
import type { Chart } from './chart-data.ts';
import {
  classNames,
  createCalibrationChart,
  createConfusionChart,
  createCurveCharts,
} from './score-charts.ts';
import { writeCharts } from './write-charts.ts';

/** The result of `evaluate`, and the values that it passed to `onRun` and `onMap`. */
export interface EvaluationReport {
  evaluation: Evaluation;
  runs: readonly ScoredRun[];
  map?: readonly MappedAccount[];
}

function createMapChart(accounts: readonly MappedAccount[], graphCount: number): Chart {
  const sampleNote =
    accounts.length < graphCount
      ? `A random sample of ${formatCount(accounts.length)} of ${pluralize(graphCount, 'graph')}. `
      : '';
  return {
    kind: 'map',
    title: 'The vectors, by UMAP',
    note: `${sampleNote}Solid points are the test set of the first repeat; faint points are its training set.`,
    points: accounts.map(({ x, y, graph, label, isTested }) => ({
      x,
      y,
      name: graph,
      group: classNames[label],
      isFaint: !isTested,
    })),
  };
}

function formatUnscoredNote({ unscored: { phishing, ordinary } }: Evaluation): string {
  if (phishing + ordinary === 0) return '';
  return ` Unscored, and counted as not flagged: ${pluralize(phishing + ordinary, 'test graph')}, ${formatCount(phishing)} of them phishing.`;
}

/** Writes the metrics, curves, calibration, confusion matrix and map as a self-contained page. */
export async function writeEvaluationReport(
  { evaluation, runs, map }: EvaluationReport,
  output: TextOutput,
): Promise<void> {
  if (!runs?.length)
    throw createOptionError(
      'runs',
      'a non-empty array of the runs that evaluate passed to onRun',
      runs,
    );
  const { method, variant, graphs, phishing, split, repeats } = evaluation;
  const accounts = runs
    .flatMap(({ test }) => test)
    .map(({ label, score, isScored }) => ({ label, score: isScored ? score : null }));
  const scoreCount = accounts.filter(({ score }) => score !== null).length;
  const scoreCharts = [
    ...createCurveCharts([{ name: 'test accounts', accounts }]),
    createCalibrationChart(accounts),
    createConfusionChart(accounts, ({ score }) => (score ?? 0) > 0.5, {
      title: 'Confusion matrix',
      threshold: 'a threshold of 0.5',
    }),
  ];
  await writeCharts(
    {
      title: `Evaluation of ${method}${variant ? ` on ${variant}` : ''}`,
      subtitle:
        `${pluralize(graphs, 'graph')}, ${formatCount(phishing)} of them phishing; split: ${split}. ` +
        `The charts pool ${pluralize(scoreCount, 'test score')} from ${pluralize(repeats, 'repeat')}.` +
        formatUnscoredNote(evaluation),
      table: { title: 'Over the repeats', rows: tabulateEvaluation(evaluation) },
      charts: [...scoreCharts, ...(map ? [createMapChart(map, graphs)] : [])],
    },
    output,
  );
}
