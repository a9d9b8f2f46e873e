import type { Estimate } from '../estimators/intervals.ts';
import type { Metrics } from '../estimators/metrics.ts';
import { formatCount } from '../util/format.ts';
import type { ComparedModel, ModelComparison } from './compare-models.ts';
import type { Evaluation } from './evaluate.ts';

const formatPercent = (fraction: number) => `${Number((100 * fraction).toPrecision(6))}%`;
const formatRecallLabel = (rate: number) => `recall at ${formatPercent(rate)} false alarms`;

/** Formats an evaluation's metrics as rows of text cells, after a header row. */
export function tabulateEvaluation(evaluation: Evaluation): string[][] {
  const formatRow = (name: keyof Metrics, label: string = name) => [
    label,
    evaluation[name].mean.toFixed(4),
    evaluation[name].std.toFixed(4),
  ];
  return [
    ['', 'mean', 'std'],
    ...(['f1', 'precision', 'recall', 'accuracy', 'rocAuc', 'prAuc'] as const).map((name) =>
      formatRow(name),
    ),
    formatRow('recallAtFalseAlarmRate', formatRecallLabel(evaluation.falseAlarmRate)),
    formatRow(
      'precisionAtPrevalence',
      `its precision at ${formatPercent(evaluation.prevalence)} prevalence`,
    ),
  ];
}

function formatEstimate(estimate: Estimate | null, isSigned = false): string {
  if (!estimate) return '-';
  const [value, low, high] = [estimate.value, estimate.low, estimate.high].map(
    (number) => `${isSigned && number >= 0 ? '+' : ''}${number.toFixed(4)}`,
  );
  return `${value} [${low}, ${high}]`;
}

/** Formats a comparison as rows of text cells, with a column for each model, after a header row. */
export function tabulateComparison({ models, falseAlarmRate }: ModelComparison): string[][] {
  const createRow = (label: string, formatCell: (model: ComparedModel) => string) => [
    label,
    ...models.map(formatCell),
  ];
  const countRows = (['flagged', 'unscored'] as const).flatMap((count) =>
    (['phishing', 'ordinary'] as const).map((name) =>
      createRow(`${name} ${count}`, (model) => formatCount(model[count][name])),
    ),
  );
  const metrics = [
    ['recall', 'recall'],
    ['falseAlarmRate', 'false alarm rate'],
    ['rocAuc', 'rocAuc'],
    ['prAuc', 'prAuc'],
    ['recallAtFalseAlarmRate', formatRecallLabel(falseAlarmRate)],
  ] as const;
  const differenceRows = metrics.map(([name, label]) =>
    createRow(`difference in ${label}`, ({ difference }) =>
      difference ? formatEstimate(difference[name], true) : '',
    ),
  );
  return [
    createRow('', ({ name }) => name),
    createRow('model', ({ model }) => model),
    ...countRows,
    createRow('precision', ({ precision }) => formatEstimate(precision)),
    ...metrics.map(([name, label]) => createRow(label, (model) => formatEstimate(model[name]))),
    ...(models.length > 1 ? differenceRows : []),
  ];
}
