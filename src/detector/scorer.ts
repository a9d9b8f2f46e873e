import { checkAddresses } from '../extract/selection.ts';
import { isHistoryExplainer } from '../methods/core/capabilities.ts';
import { rowsPerCall } from '../read/ledger/memory/append-objects.ts';
import { arePlainRows } from '../read/ledger/memory/plain-rows.ts';
import {
  isRowArray,
  type Transaction,
  type Transactions,
} from '../read/ledger/memory/transactions.ts';
import { hasLogs } from '../read/ledger/memory/transfer-logs.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { getElement } from '../util/collections.ts';
import { checkDetector, type Detector } from './detector.ts';
import { HistoryBatch } from './history-batch.ts';
import { getScoringDefaults } from './scoring-input.ts';
import type { VerdictOptions } from './verdict-policy.ts';
import type { Verdict } from './verdicts.ts';

export type ScorerOptions = VerdictOptions;

/** Scores the account `address` from `transactions` alone, independently of concurrent calls. */
export type Scorer = (address: string, transactions: Transactions) => Promise<Verdict>;

/**
 * Whether `rows` are top-level transactions of `address` alone, without logs. A batch assumes the
 * coverage of such rows. A false negative only costs time.
 */
function areOwnTransactions(rows: readonly Transaction[], address: string): boolean {
  const isHex = /^0x[0-9a-f]+$/.test(address);
  const isAddress = (identifier: unknown) =>
    identifier === address ||
    (isHex && typeof identifier === 'string' && identifier.toLowerCase() === address);
  return rows.every(
    (row) =>
      (isAddress(row?.to ?? row?.contractAddress) || isAddress(row?.from)) &&
      (row.parentHash ?? null) === null &&
      !hasLogs(row),
  );
}

/**
 * Creates a function for many concurrent calls, with the same verdicts as `detector.score`. The
 * scorer owns no resources, and throws RELEASED after `detector` is released.
 */
export function createScorer(detector: Detector, options: ScorerOptions = {}): Scorer {
  checkOptionNames(options);
  checkDetector(detector);
  const policy = detector.createPolicy(options);
  const { blocklist } = policy;
  const pipeline = detector.createPipeline(policy);
  const explainer = isHistoryExplainer(pipeline.classifier) ? pipeline.classifier : undefined;
  const collectsActivity = getScoringDefaults(detector, policy).defaultActivity !== 'none';
  let batch: HistoryBatch | undefined;

  return async (address, rows) => {
    using _ = detector.retain();
    const target = getElement(checkAddresses('address', [address]), 0);
    const isBatchable =
      isRowArray(rows) &&
      rows.length <= rowsPerCall &&
      arePlainRows<Transaction>(rows) &&
      (!collectsActivity || areOwnTransactions(rows, target));
    if (explainer && isBatchable) {
      if (!batch?.isOpen) batch = new HistoryBatch(pipeline, explainer);
      const verdict = await batch.add(target, rows, collectsActivity);
      if (verdict) return verdict;
    }
    return getElement(
      await detector.score(rows, { ...options, blocklist, addresses: [target] }),
      0,
    );
  };
}
