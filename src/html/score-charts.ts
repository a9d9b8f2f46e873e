// Charts of a classifier's test scores against the true labels.

import { computeMean, getElement, sum } from '../util/collections.ts';
import type { Chart, Series } from './chart-data.ts';

interface LabelledScore {
  label: 0 | 1;
  /** Null for an account without a score. */
  score: number | null;
}

type ScoredAccount = LabelledScore & { score: number };

const selectScored = (accounts: readonly LabelledScore[]) =>
  accounts.filter((account): account is ScoredAccount => account.score !== null);

export const classNames = ['ordinary', 'phishing'] as const;
const calibrationBinCount = 10;
/** The minimum distance between the points of a curve: about half a pixel. */
const minPointDistance = 1 / 1000;

const createReferenceLine = (name: string, ...endpoints: [number, number][]): Series => ({
  name,
  isReference: true,
  points: endpoints.map(([x, y]) => ({ x, y })),
});

/**
 * Computes the rates at each distinct score, in descending order. Omits a point that is closer than
 * `minPointDistance` to the previous point in ROC space. No threshold flags an unscored account.
 */
function sweepThresholds(accounts: readonly LabelledScore[]) {
  const positiveCount = sum(accounts.map(({ label }) => label));
  const negativeCount = accounts.length - positiveCount;
  const ranked = selectScored(accounts).toSorted((a, b) => b.score - a.score);
  const points: { recall: number; falsePositiveRate: number; precision: number }[] = [];
  let [truePositiveCount, lastPosition] = [0, -Infinity];
  for (const [index, { label, score }] of ranked.entries()) {
    truePositiveCount += label;
    const [recall, falsePositiveRate] = [
      truePositiveCount / positiveCount,
      (index + 1 - truePositiveCount) / negativeCount,
    ];
    const next = ranked[index + 1];
    if (
      next &&
      (next.score === score || recall + falsePositiveRate - lastPosition < minPointDistance)
    )
      continue;
    lastPosition = recall + falsePositiveRate;
    points.push({ recall, falsePositiveRate, precision: truePositiveCount / (index + 1) });
  }
  return points;
}

export function createCalibrationChart(accounts: readonly LabelledScore[]): Chart {
  const bins = Map.groupBy(selectScored(accounts), ({ score }) =>
    Math.min(calibrationBinCount - 1, Math.floor(score * calibrationBinCount)),
  );
  const points = [...bins.values()].map((bin) => ({
    x: computeMean(bin.map(({ score }) => score)),
    y: computeMean(bin.map(({ label }) => label)),
  }));
  return {
    kind: 'lines',
    title: 'Calibration',
    note: `In ${calibrationBinCount} score bins, at the prevalence of phishing in this data set.`,
    x: { label: 'mean score' },
    y: { label: 'fraction that is phishing' },
    hasDots: true,
    series: [
      { name: 'test accounts', points: points.toSorted((a, b) => a.x - b.x) },
      createReferenceLine('calibrated', [0, 0], [1, 1]),
    ],
  };
}

/** `threshold` names the threshold that `isFlagged` applies. Unscored accounts get their own column. */
export function createConfusionChart<Account extends LabelledScore>(
  accounts: readonly Account[],
  isFlagged: (account: Account) => boolean,
  { title, threshold }: { title: string; threshold: string },
): Chart {
  const getColumn = (account: Account) =>
    account.score === null ? 'unscored' : classNames[isFlagged(account) ? 1 : 0];
  const hasUnscored = accounts.some(({ score }) => score === null);
  const columns = [...classNames.toReversed(), ...(hasUnscored ? ['unscored'] : [])];
  const cells = ([1, 0] as const).flatMap((actual) => {
    const classAccounts = accounts.filter(({ label }) => label === actual);
    if (classAccounts.length === 0) return [];
    return columns.map((column) => {
      const count = classAccounts.filter((account) => getColumn(account) === column).length;
      return { row: classNames[actual], column, count, share: count / classAccounts.length };
    });
  });
  return {
    kind: 'matrix',
    title,
    note: `At ${threshold}. Percentages are relative to each row.`,
    rows: 'label',
    columns: 'prediction',
    cells,
  };
}

/** Creates the precision-recall and ROC charts. Each set has the same labels, of both classes. */
export function createCurveCharts(
  accountSets: readonly { name: string; accounts: readonly LabelledScore[] }[],
): Chart[] {
  const prevalence = computeMean(getElement(accountSets, 0).accounts.map(({ label }) => label));
  const sweeps = accountSets.map(({ name, accounts }) => ({
    name,
    points: sweepThresholds(accounts),
  }));
  // A step function, whose area is the average precision.
  const precisionSeries = sweeps.map(({ name, points }) => ({
    name,
    points: points.flatMap(({ recall, precision }, index) =>
      [points[index - 1]?.recall ?? 0, recall].map((x) => ({ x, y: precision })),
    ),
  }));
  const rocSeries = sweeps.map(({ name, points }) => ({
    name,
    points: [
      { x: 0, y: 0 },
      ...points.map(({ falsePositiveRate, recall }) => ({ x: falsePositiveRate, y: recall })),
    ],
  }));
  const hasUnscored = accountSets.some(({ accounts }) =>
    accounts.some(({ score }) => score === null),
  );
  const note = `As the threshold decreases.${hasUnscored ? ' A curve ends at the lowest score: unscored accounts are never flagged.' : ''}`;
  return [
    {
      kind: 'lines',
      title: 'Precision and recall',
      note,
      x: { label: 'recall' },
      y: { label: 'precision' },
      series: [...precisionSeries, createReferenceLine('chance', [0, prevalence], [1, prevalence])],
    },
    {
      kind: 'lines',
      title: 'ROC',
      note,
      x: { label: 'false positive rate' },
      y: { label: 'recall' },
      series: [...rocSeries, createReferenceLine('chance', [0, 0], [1, 1])],
    },
  ];
}
