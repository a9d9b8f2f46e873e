// The evaluation settings of each cell of the TSGN paper's tables.

import type { Spread } from '../../estimators/metrics.ts';
import type { EvaluateOptions } from '../../evaluation/evaluate.ts';
import { isTimed, type Variant } from '../../map/variants.ts';
import type { PaperMethod } from './published.ts';

export interface CellResult {
  set: number;
  method: PaperMethod;
  variant: Variant;
  /** The name of one of `authorsChoices`, or undefined for the unmodified method. */
  choice: string | undefined;
  settings: EvaluateOptions;
  graphs: number;
  f1: Spread;
  accuracy: Spread;
  runs: { f1: number; accuracy: number }[];
}

/** `full` is the paper's epoch count. Otherwise nodes times epochs is limited to `budget`. */
const schedules = {
  graph2vec: { full: 1000, max: 200, min: 100, budget: 1.5e7 },
  deepkernel: { full: 5, max: 5, min: 5, budget: Infinity },
  diffpool: { full: 100, max: 40, min: 15, budget: 2e6 },
  u2gnn: { full: 50, max: 40, min: 5, budget: 2e6 },
};

/** `nodeCount` is the total node count of `variant` over the data set. */
export function getEvaluateOptions(
  method: PaperMethod,
  variant: Variant,
  nodeCount: number,
  isFull: boolean,
): EvaluateOptions {
  if (method === 'handcrafted') return { method, variant, repeats: 300 };

  const { full, max, min, budget } = schedules[method];
  const epochs = isFull ? full : Math.max(min, Math.min(max, Math.round(budget / nodeCount)));
  return { method, variant, folds: 5, repeats: isFull ? 300 : 100, epochs };
}

interface Choice {
  name: string;
  options: EvaluateOptions;
  needsTime: boolean;
}

/** The ways in which the authors' code differs from the text of their paper. */
export const authorsChoices: Choice[] = [
  { name: 'the weighted eigenvalue', options: { weightedEigenvalue: true }, needsTime: false },
  { name: 'links between equal times', options: { linkEqualTimes: true }, needsTime: true },
  { name: 'the shortest 30% of gaps', options: { gapQuantile: 0.3 }, needsTime: true },
  {
    name: 'all three',
    options: { weightedEigenvalue: true, linkEqualTimes: true, gapQuantile: 0.3 },
    needsTime: true,
  },
];

export function getApplicableChoices(method: PaperMethod, variant: Variant): Partial<Choice>[] {
  if (method !== 'handcrafted') return [{}];
  return [{}, ...authorsChoices.filter(({ needsTime }) => isTimed(variant) || !needsTime)];
}
