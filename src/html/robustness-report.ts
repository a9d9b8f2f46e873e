import type { Robustness } from '../evaluation/robustness/measure.ts';
import type { TextOutput } from '../sinks/text-output.ts';
import { formatCount, pluralize } from '../util/format.ts';
import type { Chart } from './chart-data.ts';
import { writeCharts } from './write-charts.ts';

const scoreNames = ['accuracy', 'f1', 'precision', 'recall'] as const;

function createCurveChart(
  { perturbation, gradientOf, points }: Robustness['curves'][number],
  { clean }: Robustness,
): Chart {
  const isRatio = perturbation === 'ratio';
  const cleanBudget = isRatio ? 1 : 0;
  const allPoints = [{ ...clean, budget: cleanBudget }, ...points];
  return {
    kind: 'lines',
    title: isRatio ? 'Lowering the central ratio' : `Following the gradient of ${gradientOf}`,
    note: 'The perturbation increases from none at the left. Bars show one standard deviation.',
    x: {
      label: isRatio ? 'target central ratio' : 'rate of added links',
      domain: [cleanBudget, points.at(-1)?.budget ?? cleanBudget],
    },
    y: { label: 'score' },
    hasDots: true,
    series: scoreNames.map((name) => ({
      name,
      points: allPoints.map((point) => ({
        x: point.budget,
        y: point[name].mean,
        spread: point[name].std,
      })),
    })),
  };
}

/** Writes the result of `measureRobustness` as a self-contained page. */
export function writeRobustnessReport(result: Robustness, output: TextOutput): Promise<void> {
  const { method, graphs, phishing, trainedOn, repeats, curves } = result;
  const rows = curves.flatMap(({ perturbation, points }) =>
    points.map(({ budget, changedShare, addedPerGraph }) => [
      perturbation,
      String(budget),
      `${Math.round(100 * changedShare)}%`,
      addedPerGraph.toFixed(1),
    ]),
  );
  return writeCharts(
    {
      title: `Robustness of ${method}`,
      subtitle: `${pluralize(graphs, 'graph')}, ${formatCount(phishing)} of them phishing. Trained on ${trainedOn} graphs, over ${pluralize(repeats, 'repeat')}.`,
      table: {
        title: 'Added transactions',
        rows: [['perturbation', 'budget', 'graphs changed', 'added per graph'], ...rows],
      },
      charts: curves.map((curve) => createCurveChart(curve, result)),
    },
    output,
  );
}
