// The options that turn scores into verdicts, in validated form.

import {
  type CitationMode,
  checkEvidenceMode,
  type EvidenceOptions,
} from '../describe/evidence-transactions.ts';
import {
  type Blocklist,
  type BlocklistOptions,
  prepareBlocklist,
} from '../investigate/blocklist.ts';
import type { CalibrationGroup } from '../methods/core/history-status.ts';
import { checkChoice } from '../util/validation.ts';
import { prepareAllowList } from './allow-list.ts';

const reasonScopes = ['all', 'flagged', 'none'] as const;
export type ReasonScope = (typeof reasonScopes)[number];

export interface VerdictOptions extends BlocklistOptions, EvidenceOptions {
  /** The fraction of ordinary accounts to flag. Default: the model's, 0.01 in the bundled one. */
  falseAlarmRate?: number;
  /** Known accounts, which are scored but never flagged. Pass the same array to prepare it once. */
  allow?: readonly string[];
  /**
   * The scores to explain. `flagged` selects those above their threshold. Default: `all` if the
   * call has at most 1,000 accounts, else `flagged`.
   */
  reasons?: ReasonScope;
}

/** @internal */
export interface VerdictPolicy {
  thresholds: Record<CalibrationGroup, number>;
  /** True if the caller has selected the accounts by their thresholds, so that every score is above. */
  isPreselected?: boolean;
  allowedAddresses: ReadonlySet<string>;
  blocklist: Blocklist | undefined;
  /** If undefined, the number of accounts determines the scope. */
  reasonScope: ReasonScope | undefined;
  evidenceMode: CitationMode;
}

const maxExplainedAccountCount = 1000;

/** @internal Returns the default of `reasons` for a call with `accountCount` accounts in total. */
export const getDefaultReasonScope = (accountCount: number): ReasonScope =>
  accountCount <= maxExplainedAccountCount ? 'all' : 'flagged';

/** @internal */
export const checkReasonScope = (reasons: ReasonScope | undefined) =>
  reasons === undefined ? undefined : checkChoice('reasons', reasons, reasonScopes);

/** @internal */
export function createVerdictPolicy(
  thresholds: VerdictPolicy['thresholds'],
  options: VerdictOptions,
): VerdictPolicy {
  const { allow, reasons, evidence } = options;
  const blocklist = prepareBlocklist(options.blocklist);
  return {
    thresholds,
    allowedAddresses: prepareAllowList(allow, blocklist),
    blocklist,
    reasonScope: checkReasonScope(reasons),
    evidenceMode: checkEvidenceMode(evidence),
  };
}
