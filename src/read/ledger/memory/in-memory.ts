// Builds a ledger from in-memory transactions, by the fastest path that applies to them.

import {
  addon,
  type Handle,
  type ListedKinds,
  type NativeLedger,
} from '../../../runtime/addon/index.ts';
import {
  type CallOptions,
  callNative,
  createEventLoopYielder,
  runTask,
} from '../../../runtime/task.ts';
import { TsgnError } from '../../../util/errors.ts';
import { citeOption, msg } from '../../../util/message.ts';
import { createArgumentError } from '../../../util/validation.ts';
import { parseAsset } from '../inference/asset-choice.ts';
import { etherSupply } from '../inference/unit-choice.ts';
import type { ActivityMode } from '../options.ts';
import { ColumnAppender } from './append-columns.ts';
import { appendObjects, rowsPerCall } from './append-objects.ts';
import { convertArrowTable, isArrowTable } from './arrow-table.ts';
import { type ApiRow, arePlainRows } from './plain-rows.ts';
import { scanObjects } from './scan-objects.ts';
import {
  isRowArray,
  type TransactionColumns,
  type Transactions,
  type UntimedTransaction,
} from './transactions.ts';
import { decodeTransferLogs, hasLogs } from './transfer-logs.ts';

interface FillOptions extends CallOptions {
  /** Called for an amount above the supply of ether. If undefined, such an amount is an error. */
  onHugeAmount?: () => void;
  activityMode: ActivityMode;
  keptColumns?: readonly string[];
  /** Stores each transfer's block and transaction index. `keptColumns` then apply only to objects. */
  readsChainOrder?: boolean;
  /** The option `asset`. If this is undefined, as in a monitor, a coin other than ether is an error. */
  assetChoice?: { asset: string | undefined };
  allowsAmbiguousAsset?: boolean;
}

interface RowSummary extends ListedKinds {
  /** The coin's symbol, or a token's contract address. */
  asset: string;
  /** False if the status of any row is unknown. */
  knowsFailures: boolean;
}

async function scanRows(
  ledger: Handle<'open ledger'>,
  rows: readonly unknown[],
  options: FillOptions,
  blockTime: number | undefined,
): Promise<RowSummary> {
  const { assetChoice, onHugeAmount } = options;
  const requestedToken = assetChoice ? parseAsset(assetChoice.asset) : '';
  const { asset, hasStatus, largestAssumedEther, ...kinds } = await scanObjects(ledger, rows, {
    ...options,
    requestedToken,
    blockTime,
    activity: options.activityMode,
    // A block with only token transfers is valid, and must not stop a stream.
    mayLackAsset: blockTime !== undefined,
    ignoresDecimals: !assetChoice,
  });
  if (!assetChoice && asset !== 'ETH') {
    const message = `transactions must be in ETH, received transactions in ${asset}.`;
    throw new TsgnError('INVALID_INPUT', message, { expected: 'ETH', received: asset });
  }
  if (largestAssumedEther > etherSupply) {
    const expected = `at most ${etherSupply} ether`;
    if (!onHugeAmount)
      throw new TsgnError(
        'INVALID_INPUT',
        `Each amount must be ${expected}, received ${largestAssumedEther}. Pass wei as a bigint in value.`,
        { expected, received: largestAssumedEther },
      );
    onHugeAmount();
  }
  return { asset, knowsFailures: hasStatus, ...kinds };
}

/** Calls `appendRange` for each batch of `rowCount` rows, and yields to the event loop in between. */
async function appendInBatches(
  rowCount: number,
  appendRange: (begin: number, end: number) => void,
  options: CallOptions,
): Promise<void> {
  const yieldIfDue = createEventLoopYielder(options);
  for (let begin = 0; begin < rowCount; begin += rowsPerCall) {
    if (begin > 0) await yieldIfDue();
    const end = Math.min(rowCount, begin + rowsPerCall);
    callNative(() => appendRange(begin, end));
    options.onProgress?.({ stage: 'read', done: end, total: rowCount });
  }
}

async function appendPlainRows(
  ledger: Handle<'open ledger'>,
  rows: readonly UntimedTransaction[],
  options: FillOptions,
  blockTime: number | undefined,
): Promise<RowSummary> {
  const { onHugeAmount, activityMode } = options;
  const appendOptions = { blockTime, onHugeAmount, collectsActivity: activityMode !== 'none' };
  const summary = { asset: 'ETH', knowsFailures: true, hasInternal: false, hasTokens: false };
  const appendRange = (begin: number, end: number) => {
    const { hasStatus, hasInternal } = appendObjects(ledger, rows, begin, end, appendOptions);
    summary.knowsFailures &&= hasStatus;
    summary.hasInternal ||= hasInternal;
  };
  await appendInBatches(rows.length, appendRange, options);
  return summary;
}

const hasChainOrder = (row: unknown) =>
  typeof row === 'object' && row !== null && ('blockNumber' in row || 'transactionIndex' in row);

/** Appends `rows` to `ledger`. If `blockTime` is set, it is the timestamp of every object. */
export async function fillLedger(
  ledger: Handle<'open ledger'>,
  rows: readonly (UntimedTransaction | ApiRow)[] | TransactionColumns,
  options: FillOptions,
  blockTime?: number,
): Promise<RowSummary> {
  const { assetChoice, onHugeAmount, activityMode, keptColumns } = options;
  const requestedToken = parseAsset(assetChoice?.asset);
  if (!isRowArray(rows)) {
    const appender = new ColumnAppender(ledger, rows, onHugeAmount);
    if (requestedToken)
      throw createArgumentError(
        msg`${citeOption('asset')} requires transactions as objects; columns are in ether.`,
        { option: 'asset', received: requestedToken },
      );
    if (keptColumns && !options.readsChainOrder)
      throw createArgumentError(
        msg`${citeOption('keep')} requires transactions as objects or files, not as columns.`,
        {
          option: 'keep',
          received: keptColumns,
        },
      );
    await appendInBatches(appender.rowCount, (begin, end) => appender.append(begin, end), options);
    return { asset: 'ETH', knowsFailures: true, hasInternal: false, hasTokens: false };
  }
  const needsChainOrder = options.readsChainOrder && rows.some(hasChainOrder);
  const summary =
    requestedToken || keptColumns || needsChainOrder || !arePlainRows<UntimedTransaction>(rows)
      ? await scanRows(ledger, rows, options, blockTime)
      : await appendPlainRows(ledger, rows, options, blockTime);
  if (requestedToken || activityMode === 'none' || !rows.some(hasLogs)) return summary;
  await scanObjects(ledger, decodeTransferLogs(rows, blockTime), {
    signal: options.signal,
    requestedToken: '',
    blockTime,
    activity: activityMode,
    mayLackAsset: true,
  });
  return { ...summary, hasTokens: true };
}

export async function createLedgerFromMemory(
  transactions: Transactions,
  options: FillOptions,
): Promise<RowSummary & { ledger: NativeLedger }> {
  const openLedger = addon.createLedger();
  try {
    const rows = isArrowTable(transactions)
      ? await convertArrowTable(transactions, createEventLoopYielder(options))
      : transactions;
    const summary = await fillLedger(openLedger, rows, options);
    const ledger = await runTask('read', options, (task) => addon.sealLedger(task, openLedger));
    return { ...summary, ledger };
  } finally {
    addon.release(openLedger);
  }
}
