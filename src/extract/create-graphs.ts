import { computeWindowSeconds } from '../read/ledger/coverage.ts';
import { createLedgerFromMemory } from '../read/ledger/memory/in-memory.ts';
import { type Transactions } from '../read/ledger/memory/transactions.ts';
import {
  type ActivityOptions,
  checkAsset,
  type ReadDefaults,
  resolveActivityMode,
} from '../read/ledger/options.ts';
import { checkKeptColumns, type KeepOptions } from '../read/ledger/schema/kept-columns.ts';
import { addon } from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import type { WarningOptions } from '../util/warnings.ts';
import { type Extraction, loadSingleBatch, noLimits } from './batches.ts';
import { extractFullLedger } from './full-ledger.ts';
import { type GraphSet, unknownUnitProvenance } from './graph-set.ts';
import { NeighborhoodExtractor } from './neighborhoods.ts';
import { allowsAmbiguousAsset, checkSelection, type SelectionOptions } from './selection.ts';

export interface CreateGraphsOptions
  extends SelectionOptions,
    ActivityOptions,
    KeepOptions,
    CallOptions,
    WarningOptions {
  /** Declares that amounts are in ether. Otherwise one above the ether supply sets `isUnitUnknown`. */
  unit?: 'ether';
  /** A token's contract address. Default: the native coin. */
  asset?: string;
}

/** Creates graphs from in-memory transactions. Their fields determine the asset, as columns do in a file. */
export function createGraphs(
  transactions: Transactions,
  options: CreateGraphsOptions = {},
): Promise<GraphSet> {
  return createGraphsWithDefaults(transactions, options, { defaultActivity: 'optional' });
}

/** @internal Like `createGraphs`, for a known consumer. */
export async function createGraphsWithDefaults(
  transactions: Transactions,
  options: CreateGraphsOptions,
  defaults: ReadDefaults,
): Promise<GraphSet> {
  const selection = checkSelection(options);
  const activity = resolveActivityMode(options, defaults.defaultActivity);
  const keptColumns = checkKeptColumns(options);
  let isUnitUnknown = false;
  const { ledger, knowsFailures, asset, hasInternal, hasTokens } = await createLedgerFromMemory(
    transactions,
    {
      ...options,
      activityMode: activity,
      keptColumns,
      onHugeAmount: () => (isUnitUnknown = options.unit !== 'ether'),
      assetChoice: { asset: activity === 'merged' ? undefined : checkAsset(options.asset) },
      allowsAmbiguousAsset: allowsAmbiguousAsset(defaults, selection),
    },
  );
  const rowSpan =
    activity === 'none'
      ? undefined
      : await runTask('read', omitProgress(options), (task) =>
          addon.measureRowSpan(task, ledger.handle),
        );
  const extraction: Extraction = {
    selection,
    limits: noLimits,
    options,
    activity,
    createCoverageFinder: () =>
      rowSpan &&
      (({ name, target = name }) => ({
        hasInternal,
        hasTokens,
        isTruncated: false,
        windowSeconds: computeWindowSeconds(rowSpan, target),
      })),
    getProvenance: (form) => ({
      asset,
      form,
      knowsFailures,
      isLabelled: selection.labels !== undefined,
      ...(keptColumns && { keptColumns }),
      ...(isUnitUnknown && unknownUnitProvenance),
    }),
  };
  if (!selection.targets && !selection.allAccounts) {
    return extractFullLedger(ledger, extraction).finally(() => addon.release(ledger.handle));
  }
  const extractor = new NeighborhoodExtractor(extraction);
  const graphs = await loadSingleBatch(
    extractor.generateBatches(ledger, selection.targets, () => {}),
  );
  extractor.emitWarnings();
  return graphs;
}
