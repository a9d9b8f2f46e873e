// The training data of the bundled model. docs/model-card.md describes it.

import { join } from 'node:path';
import { type Detector, type GraphSet, readGraphs, type TrainOptions, train } from 'tsgn';

export interface NamedCohort {
  name: string;
  graphs: GraphSet;
  weight: number;
}

/** The recent cohorts are small, and they are the ones that resemble a user's accounts. */
const cohortWeights = { legacy: 1, matched: 4, 'ordinary-2025': 3, 'phishing-2022': 2 };

/** Reads every table of each labelled cohort under `dataDirectory`. */
export function readCohorts(dataDirectory: string): Promise<NamedCohort[]> {
  return Array.fromAsync(Object.entries(cohortWeights), async ([name, weight]) => {
    const directory = join(dataDirectory, 'cohorts', name);
    const labels = join(directory, 'labels.csv');
    const graphs = await readGraphs(directory, { labels, activity: true });
    return { name, graphs, weight };
  });
}

export function trainOnCohorts(
  [first, ...others]: readonly NamedCohort[],
  options: TrainOptions = {},
): Promise<Detector> {
  if (!first) throw new Error('At least one cohort is required.');
  const cohorts = others.map(({ graphs, weight }) => ({ graphs, weight: weight / first.weight }));
  return train(first.graphs, { ...options, method: 'flow', cohorts });
}
