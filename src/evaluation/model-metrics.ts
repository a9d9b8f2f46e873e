// The metrics of several models' verdicts on the same accounts, with 95% confidence intervals.

import type { Verdict } from '../detector/verdicts.ts';
import {
  type Estimate,
  estimateFromReplicates,
  estimatePairedDifference,
  estimateProportion,
} from '../estimators/intervals.ts';
import { computeRankedMetrics, type Metrics, rankScores } from '../estimators/metrics.ts';
import { getLabels } from '../methods/core/examples.ts';
import { type CallOptions, createEventLoopYielder } from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import { createRandom } from '../util/random.ts';

export interface LabelledVerdict extends Pick<Verdict, 'address' | 'score' | 'status'> {
  graph: string;
  label: 0 | 1;
}

export interface ClassCounts {
  phishing: number;
  ordinary: number;
}

/** A metric is null if the accounts lack a class that it needs. */
export interface PairedMetrics {
  /** The fraction of the phishing accounts that are flagged. */
  recall: Estimate | null;
  /** The fraction of the ordinary accounts that are flagged. */
  falseAlarmRate: Estimate | null;
  rocAuc: Estimate | null;
  prAuc: Estimate | null;
  recallAtFalseAlarmRate: Estimate | null;
}

export interface ModelMetrics extends PairedMetrics {
  flagged: ClassCounts;
  unscored: ClassCounts;
  /** The fraction of the flagged accounts that are phishing. Null if none is flagged. */
  precision: Estimate | null;
  /** This model's metrics minus those of the first model, for which it is null. */
  difference: PairedMetrics | null;
}

type Verdicts = readonly LabelledVerdict[];

/** A model's metrics on the accounts, and on each bootstrap resample of them. */
interface Bootstrap {
  observed: Metrics;
  replicates: Metrics[];
}

const resampleCount = 1000;

const isFlagged = ({ status }: LabelledVerdict) => status === 'flagged';

export function countByClass(accounts: readonly { label: 0 | 1 }[]): ClassCounts {
  const phishing = accounts.filter(({ label }) => label === 1).length;
  return { phishing, ordinary: accounts.length - phishing };
}

const estimateIfDefined = (count: number, total: number) =>
  total > 0 ? estimateProportion(count, total) : null;

/** Resamples each class with replacement. All the models get the same resamples. */
async function runBootstrap(
  verdictLists: readonly Verdicts[],
  falseAlarmRate: number,
  seed: number,
  options: CallOptions,
): Promise<Bootstrap[] | undefined> {
  const labels = getLabels(getElement(verdictLists, 0));
  const rowsByClass = [0, 1].map((label) =>
    range(0, labels.length).filter((row) => labels[row] === label),
  );
  if (rowsByClass.some(({ length }) => length === 0)) return undefined;
  const operatingPoint = { falseAlarmRate, prevalence: 0.5 };
  const bootstraps = verdictLists.map((verdicts) => {
    const scores = Float64Array.from(verdicts, ({ score }) => score ?? 0);
    const ranking = rankScores(scores, labels);
    const replicates: Metrics[] = [];
    return { ranking, observed: computeRankedMetrics(ranking, operatingPoint), replicates };
  });
  const random = createRandom(seed);
  const yieldIfDue = createEventLoopYielder(options);
  const multiplicities = new Uint32Array(labels.length);
  for (let resample = 0; resample < resampleCount; resample++) {
    multiplicities.fill(0);
    for (const rows of rowsByClass) {
      for (let remaining = rows.length; remaining > 0; remaining--) {
        const row = rows[Math.floor(random() * rows.length)] ?? 0;
        multiplicities[row] = (multiplicities[row] ?? 0) + 1;
      }
    }
    for (const { ranking, replicates } of bootstraps)
      replicates.push(computeRankedMetrics(ranking, operatingPoint, multiplicities));
    await yieldIfDue();
  }
  return bootstraps;
}

/** Estimates the metrics that need no threshold, minus those of `baseline` if it is given. */
function estimateRankingMetrics(bootstrap: Bootstrap | undefined, baseline?: Bootstrap) {
  const estimate = (name: keyof Metrics) => {
    if (!bootstrap) return null;
    return estimateFromReplicates(
      bootstrap.observed[name] - (baseline?.observed[name] ?? 0),
      bootstrap.replicates.map(
        (metrics, index) => metrics[name] - (baseline?.replicates[index]?.[name] ?? 0),
      ),
    );
  };
  return {
    rocAuc: estimate('rocAuc'),
    prAuc: estimate('prAuc'),
    recallAtFalseAlarmRate: estimate('recallAtFalseAlarmRate'),
  };
}

function estimateFlagDifferences(verdicts: Verdicts, baseline: Verdicts) {
  const countExclusiveFlags = (a: Verdicts, b: Verdicts) =>
    countByClass(a.filter((verdict, row) => isFlagged(verdict) && !isFlagged(getElement(b, row))));
  const gains = countExclusiveFlags(verdicts, baseline);
  const losses = countExclusiveFlags(baseline, verdicts);
  const totals = countByClass(verdicts);
  const estimate = (name: keyof ClassCounts) =>
    totals[name] > 0 ? estimatePairedDifference(gains[name], losses[name], totals[name]) : null;
  return { recall: estimate('phishing'), falseAlarmRate: estimate('ordinary') };
}

/** Each of `verdictLists` must have the same accounts in the same order. */
export async function measureModels(
  verdictLists: readonly Verdicts[],
  falseAlarmRate: number,
  seed: number,
  options: CallOptions,
): Promise<ModelMetrics[]> {
  const bootstraps = await runBootstrap(verdictLists, falseAlarmRate, seed, options);
  return verdictLists.map((verdicts, index) => {
    const totals = countByClass(verdicts);
    const flagged = countByClass(verdicts.filter(isFlagged));
    const estimateDifferences = () => ({
      ...estimateFlagDifferences(verdicts, getElement(verdictLists, 0)),
      ...estimateRankingMetrics(bootstraps?.[index], bootstraps?.[0]),
    });
    return {
      flagged,
      unscored: countByClass(verdicts.filter(({ score }) => score === null)),
      recall: estimateIfDefined(flagged.phishing, totals.phishing),
      falseAlarmRate: estimateIfDefined(flagged.ordinary, totals.ordinary),
      precision: estimateIfDefined(flagged.phishing, flagged.phishing + flagged.ordinary),
      ...estimateRankingMetrics(bootstraps?.[index]),
      difference: index === 0 ? null : estimateDifferences(),
    };
  });
}
