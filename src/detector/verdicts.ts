// Converts a model's assessment of an account to a verdict.

import type { GraphSet, Reject } from '../extract/graph-set.ts';
import { formatStoredReject } from '../extract/rejects.ts';
import { formatListing, type Listing } from '../investigate/blocklist.ts';
import type { Exposure } from '../investigate/exposure.ts';
import type { PoisoningAttempt } from '../investigate/poisoning.ts';
import type { Calibration } from '../methods/core/calibration.ts';
import type { Completeness, HistoryStatus } from '../methods/core/history-status.ts';
import type { Assessment, Explanation, Reason } from '../methods/core/method.ts';
import { TsgnError } from '../util/errors.ts';
import { pluralize } from '../util/format.ts';
import type { Model } from './model-file.ts';
import type { ReasonScope, VerdictPolicy } from './verdict-policy.ts';

export interface Verdict {
  address: string;
  /** From 0 to 1. Null if the history is insufficient or out of scope, also for a listed account. */
  score: number | null;
  status: 'flagged' | 'not-flagged' | 'insufficient-history' | 'out-of-scope';
  /** Explains the score if the option `reasons` selects it, and always explains a missing score. */
  reasons: string[];
  /** The score above which this account is flagged. It may depend on the inputs and on `history`. */
  threshold: number;
  /** Whether the input had all of the account's transactions. `unknown` if it does not show that. */
  history: Completeness;
  /** The `id` of the detector. */
  model: string;
  /** With the option `evidence`, the model's reasons with their contributions and transactions. */
  evidence?: Reason[];
  /** Set if the account is on the option `blocklist`. It is then flagged, whatever its score. */
  listing?: Listing;
  /**
   * With the option `blocklist`, one element for each asset in which the account has transfers with
   * listed addresses. Null if its graph exceeds the memory budget.
   */
  exposure?: Exposure[] | null;
  /** The attempts at address poisoning, if the option `reasons` selects the account and it has any. */
  poisoning?: PoisoningAttempt[];
}

/** @internal */
export interface CalibratedModel {
  model: Model;
  modelId: string;
  calibration: Calibration | undefined;
}

const allowListReason = 'on the allow list';

const unknownHistory: HistoryStatus = {
  completeness: 'unknown',
  calibrationGroup: 'default',
  notes: [],
};

const truncatedHistory: HistoryStatus = {
  completeness: 'partial',
  calibrationGroup: 'partial',
  notes: ["history may be partial: an input stops at its source's row cap or has a next page"],
};

/** @internal Returns what the reader knows, for a method that does not assess histories. */
export const getInputHistory = (graphs: GraphSet, index: number) =>
  graphs.mayBePartial(index) ? truncatedHistory : unknownHistory;

/** @internal Adds the note only to a verdict whose score is explained. */
export function addUnknownStatusNote({ score, reasons }: Verdict): void {
  if (score !== null && reasons.some((reason) => reason !== allowListReason))
    reasons.push('status unknown: failed transactions may be counted');
}

/** @internal Creates the verdicts of one model under one policy. */
export class VerdictFactory {
  readonly #source: CalibratedModel;
  readonly policy: VerdictPolicy;

  constructor(source: CalibratedModel, policy: VerdictPolicy) {
    this.#source = source;
    this.policy = policy;
  }

  createRejectVerdict(reject: Reject, address = reject.graph, history = unknownHistory): Verdict {
    return this.#createUnscored(address, 'out-of-scope', formatStoredReject(reject), history);
  }

  /** Returns a verdict without a score if `graphs` is in another asset than the model's. */
  findOutOfScopeVerdict(graphs: GraphSet, index: number): Verdict | undefined {
    const { asset } = this.#source.model;
    if (graphs.provenance.asset === asset) return undefined;
    const reason = `the transactions are in ${graphs.provenance.asset}, and the model knows only ${asset}`;
    const history = getInputHistory(graphs, index);
    return this.#createUnscored(graphs.targetOf(index), 'out-of-scope', reason, history);
  }

  /** Returns a verdict without a score if the target of graph `index` has too few transactions. */
  findShortHistoryVerdict(graphs: GraphSet, index: number): Verdict | undefined {
    const { minTransactions } = this.#source.model;
    const count = graphs.targetTransactions(index);
    if (count >= minTransactions) return undefined;
    const reason = `${pluralize(count, 'transaction')}, and a verdict needs ${minTransactions}`;
    const history = getInputHistory(graphs, index);
    return this.#createUnscored(graphs.targetOf(index), 'insufficient-history', reason, history);
  }

  /** Returns a verdict whose score is not explained. `addReasons` explains it. */
  createVerdict(
    address: string,
    assessment: Assessment | Reject,
    inputHistory = unknownHistory,
  ): Verdict {
    if ('graph' in assessment) return this.createRejectVerdict(assessment, address, inputHistory);
    const { model, modelId, calibration } = this.#source;
    const { transactionCount, history = inputHistory } = assessment;
    if (history.unscoredReason !== undefined || transactionCount < model.minTransactions) {
      const reason =
        history.unscoredReason ??
        `${pluralize(transactionCount, 'transaction')} besides incoming dust and self-transfers, and a verdict needs ${model.minTransactions}`;
      return this.#createUnscored(address, 'insufficient-history', reason, history);
    }
    const score = calibration?.apply(assessment.score) ?? assessment.score;
    if (!(score >= 0 && score <= 1)) {
      const message = `The model is damaged: its score must be from 0 to 1, received ${score}.`;
      throw new TsgnError('INVALID_MODEL', message, { expected: 'from 0 to 1', received: score });
    }
    const { thresholds, allowedAddresses, evidenceMode } = this.policy;
    const threshold = thresholds[history.calibrationGroup];
    const isAllowed = allowedAddresses.size > 0 && allowedAddresses.has(address);
    const verdict: Verdict = {
      address,
      score,
      status: this.#isAboveThreshold(score, threshold) && !isAllowed ? 'flagged' : 'not-flagged',
      reasons: isAllowed ? [allowListReason] : [],
      threshold,
      history: history.completeness,
      model: modelId,
    };
    if (evidenceMode) verdict.evidence = [];
    return verdict;
  }

  /** Tests whether `verdict` has a score, and `scope` selects it. */
  isInScope({ score, threshold }: Verdict, scope: ReasonScope): boolean {
    if (score === null || scope === 'none') return false;
    return scope === 'all' || this.#isAboveThreshold(score, threshold);
  }

  /** Explains the score of `verdict`, which `createVerdict` has returned for `explanation`. */
  addReasons(verdict: Verdict, explanation: Explanation, inputHistory = unknownHistory): void {
    const { model, calibration } = this.#source;
    const { evidenceMode } = this.policy;
    const { transactionCount, history = inputHistory } = explanation;
    const evidence = explanation.getReasons(this.isInScope(verdict, 'flagged'), evidenceMode);
    for (const reason of evidence) {
      reason.logOdds *= calibration?.slope ?? 1;
      verdict.reasons.push(reason.text);
    }
    if (evidence.length === 0) {
      verdict.reasons.push(
        `what the ${model.settings.method} model makes of its graph of ${pluralize(transactionCount, 'transaction')}`,
      );
    }
    verdict.reasons.push(...history.notes);
    if (evidenceMode) verdict.evidence = evidence;
  }

  /** Reverts `addReasons` for a verdict that has a score. */
  removeReasons(verdict: Verdict): void {
    const { allowedAddresses, evidenceMode } = this.policy;
    verdict.reasons = allowedAddresses.has(verdict.address) ? [allowListReason] : [];
    if (verdict.listing) verdict.reasons.push(formatListing(verdict.listing));
    if (evidenceMode) verdict.evidence = [];
  }

  #isAboveThreshold(score: number, threshold: number): boolean {
    return score > threshold || this.policy.isPreselected === true;
  }

  #createUnscored(
    address: string,
    status: Verdict['status'],
    reason: string,
    history: HistoryStatus,
  ): Verdict {
    return {
      address,
      score: null,
      status,
      reasons: [reason, ...history.notes],
      threshold: this.policy.thresholds[history.calibrationGroup],
      history: history.completeness,
      model: this.#source.modelId,
    };
  }
}
