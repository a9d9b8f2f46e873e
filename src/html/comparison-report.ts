import type { ModelComparison } from '../evaluation/compare-models.ts';
import { tabulateComparison } from '../evaluation/evaluation-table.ts';
import type { LabelledVerdict } from '../evaluation/model-metrics.ts';
import type { TextOutput } from '../sinks/text-output.ts';
import { getElement } from '../util/collections.ts';
import { formatCount, pluralize } from '../util/format.ts';
import { createOptionError } from '../util/validation.ts';
import { createConfusionChart, createCurveCharts } from './score-charts.ts';
import { writeCharts } from './write-charts.ts';

/** The result of `compareModels`, and the arrays that it passed to `onVerdicts`. */
export interface ComparisonReport {
  comparison: ModelComparison;
  verdicts: readonly (readonly LabelledVerdict[])[];
}

/** Writes the models' metrics, curves and confusion matrices as a self-contained page. */
export async function writeComparisonReport(
  { comparison, verdicts }: ComparisonReport,
  output: TextOutput,
): Promise<void> {
  const { graphs, phishing, models } = comparison;
  if (verdicts?.length !== models.length)
    throw createOptionError(
      'verdicts',
      'the arrays that compareModels passed to onVerdicts',
      verdicts,
    );
  const accountSets = models.map(({ name }, index) => ({
    name,
    accounts: getElement(verdicts, index),
  }));
  const hasBothClasses = phishing > 0 && phishing < graphs;
  const confusionCharts = accountSets.map(({ name, accounts }) =>
    createConfusionChart(accounts, ({ status }) => status === 'flagged', {
      title: `Confusion matrix of ${name}`,
      threshold: "the model's thresholds",
    }),
  );
  await writeCharts(
    {
      title: `Evaluation of ${pluralize(models.length, 'saved model')}`,
      subtitle:
        `${pluralize(graphs, 'graph')}, ${formatCount(phishing)} of them phishing. ` +
        'An unscored account counts as not flagged, and is not a point of a curve.',
      table: {
        title: 'With 95% confidence intervals',
        rows: tabulateComparison(comparison),
        isWide: true,
      },
      charts: [...(hasBothClasses ? createCurveCharts(accountSets) : []), ...confusionCharts],
    },
    output,
  );
}
