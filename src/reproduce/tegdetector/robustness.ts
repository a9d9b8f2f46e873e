// Figures 5 and 6: accuracy as transactions are added to the test graphs.

import { measureRobustness, type Robustness } from '../../evaluation/robustness/measure.ts';
import type { Perturbation, RobustnessOptions } from '../../evaluation/robustness/options.ts';
import { getElement } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { formatMarkdownTable } from '../markdown.ts';
import { type ExperimentContext, repeatCount, type Section } from './context.ts';
import { type MethodRow, publishedLosses } from './published.ts';

function listConfigurations({ schedule, isFull, methods }: ExperimentContext) {
  // A walk method retrains all its vectors for each budget of each split.
  const walkOptions = { repeats: isFull ? repeatCount : 1 };
  const configurations: Record<string, RobustnessOptions & { method: MethodRow }> = {
    'TEGDetector, trained on perturbed graphs': {
      method: 'tegdetector',
      ...schedule,
      trainPerturbed: true,
    },
    TEGDetector: { method: 'tegdetector', ...schedule },
    TEGDetector_S: { method: 'tegdetector', ...schedule, timeWeights: 'equal' },
    mcgc: { method: 'mcgc', ...schedule },
    i2bgnn: { method: 'i2bgnn', ...schedule },
    trans2vec: { method: 'trans2vec', ...walkOptions },
    tedge: { method: 'tedge', ...walkOptions },
  };
  return Object.entries(configurations).filter(([, { method }]) => methods.includes(method));
}

const formatPercent = ({ mean }: { mean: number }) => (100 * mean).toFixed(1);

function formatCurveTable(
  results: (Robustness & { name: string })[],
  kind: Perturbation,
): string[] {
  const rows = results.flatMap(({ curves, ...result }) =>
    curves
      .filter(({ perturbation }) => perturbation === kind)
      .map(({ points }) => ({ result, points })),
  );
  if (rows.length === 0) return [];
  const tableRows = rows.map(({ result: { name, clean, repeats: splitCount }, points }) => {
    const last = getElement(points, points.length - 1);
    return [
      name,
      splitCount,
      ...[clean, ...points].map(({ accuracy }) => formatPercent(accuracy)),
      formatPercent({ mean: clean.accuracy.mean - last.accuracy.mean }),
      publishedLosses[name]?.[kind] ?? '',
      [last.precision, last.recall, last.f1].map(formatPercent).join('; '),
      `${last.addedPerGraph.toFixed(0)}, in ${formatPercent({ mean: last.changedShare })}%`,
    ];
  });
  const budgets = getElement(rows, 0).points.map(({ budget }) => String(budget));
  const summaryHeaders = [
    'Points lost',
    'In the paper',
    'Precision, recall and F1 at the last',
    'Mean added, and graphs changed',
  ];
  return [
    formatMarkdownTable(['Method', 'Splits', 'Clean', ...budgets, ...summaryHeaders], tableRows),
  ];
}

export async function reproduceFiguresFiveAndSix(context: ExperimentContext): Promise<Section> {
  const results = await mapConcurrently(
    listConfigurations(context),
    1,
    async ([name, options]) => ({
      name,
      ...(await context.getCell(`Robustness of ${name}`, context.twoHops, options, () =>
        measureRobustness(context.twoHops.graphs, { ...context.callOptions, ...options }),
      )),
    }),
  );
  return {
    markdown: [
      '## Figure 5: accuracy as the central ratio is lowered',
      'tedge/, two hops, with 70% for training. Test graphs of both classes are perturbed; the paper perturbs only phishing ones.',
      ...formatCurveTable(results, 'ratio'),
      '## Figure 6: accuracy as links are added by gradient',
      'The same splits and models, by the rate of links.',
      ...formatCurveTable(results, 'gradient'),
    ],
    results: { robustness: results },
  };
}
