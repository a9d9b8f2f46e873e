// Reads a ledger from files or from memory, and runs the core's trace on it.

import { emitReadWarnings, LedgerFiles } from '../read/ledger/ledger-files.ts';
import { createLedgerFromMemory } from '../read/ledger/memory/in-memory.ts';
import type { Transactions } from '../read/ledger/memory/transactions.ts';
import { getSpillPath, type StoredRows } from '../read/ledger/scan/row-store.ts';
import { type Inputs, isInputs, ReadSession } from '../read/ledger/session.ts';
import { addon, type NativeTrace, type NativeTraceOptions } from '../runtime/addon/index.ts';
import { attachInputs } from '../runtime/file-scope.ts';
import { getInstalledMemory } from '../runtime/memory.ts';
import { releaseOnPool, runTask } from '../runtime/task.ts';
import { TempDirectory } from '../runtime/temp-directory.ts';
import { TsgnError } from '../util/errors.ts';
import { formatBytes, formatList, formatValue } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import { Trace, type TraceContext } from './trace.ts';
import { resolveTraceSettings, type TraceOptions, type TraceSettings } from './trace-options.ts';

/** Above this fraction of the budget, the ledger is spilled. A trace has no batches that need half. */
const ledgerFraction = 2 / 3;
/** The memory that the threads of a scan used beside the budget, which is free during the trace. */
const extraBytes = 64e6;
/** The size of a logged transfer with a hash, a token and a position. */
const bytesPerLoggedTransfer = 130;
/** Larger partitions of a spilled ledger are no faster. */
const maxPartitionBytes = 128e6;
const fileOptionNames = ['columns', 'dateOrder', 'receipts', 'blocks', 'skipBadRows'] as const;

type TraceResult = Omit<TraceContext, 'settings' | 'warnings'> & {
  native: NativeTrace;
  inputPaths?: readonly string[];
  mayHaveOtherAssets: boolean;
};

function toNativeOptions(settings: TraceSettings, logPath?: string): NativeTraceOptions {
  const { reading, blocklist, ...rest } = settings;
  const { since, until } = reading;
  return { ...rest, since, until, blocklist: blocklist?.handle, ...(logPath && { logPath }) };
}

const isLimitError = (error: unknown): error is TsgnError =>
  error instanceof TsgnError && error.code === 'LIMIT_EXCEEDED';

function createMemoryError(error: TsgnError, budgetBytes: number): TsgnError {
  return new TsgnError(
    'LIMIT_EXCEEDED',
    msg`${error.message} The budget is ${formatBytes(budgetBytes)}. Raise ${citeOption('memory')}, or read a shorter period with ${citeOption('since')} and ${citeOption('until')}.`,
    { option: 'memory' },
  );
}

/** Traces `rows`, and releases them. */
async function traceStoredRows(session: ReadSession, rows: StoredRows, settings: TraceSettings) {
  const { options, memoryBytes } = session;
  const ledger = typeof rows === 'string' ? undefined : rows;
  // As for one large graph, the default budget does not limit what cannot be spilled.
  const budgetBytes = options.memory === undefined ? getInstalledMemory() : memoryBytes;
  const maxLogBytes = (ledger?.transactions ?? Infinity) * bytesPerLoggedTransfer;
  const logsToFile = settings.logsTransfers && maxLogBytes > memoryBytes / 10;
  const logDirectory = logsToFile ? new TempDirectory() : undefined;
  const logBytes = settings.logsTransfers && !logsToFile ? maxLogBytes : 0;
  const maxBytes = budgetBytes + extraBytes - logBytes;
  try {
    const nativeOptions = toNativeOptions(settings, logDirectory?.createPath());
    const partitionBytes = Math.ceil(Math.min(memoryBytes / 4, maxPartitionBytes));
    const native = await runTask('trace', options, (task) =>
      ledger
        ? addon.traceLedger(task, ledger.handle, nativeOptions, maxBytes)
        : addon.traceSpill(task, getSpillPath(session), nativeOptions, maxBytes, partitionBytes),
    );
    return { native, logDirectory };
  } catch (error) {
    await logDirectory?.remove();
    throw isLimitError(error) ? createMemoryError(error, budgetBytes) : error;
  } finally {
    if (ledger) await releaseOnPool(ledger.handle);
  }
}

async function traceFiles(
  session: ReadSession,
  inputs: Inputs,
  settings: TraceSettings,
): Promise<TraceResult> {
  const { options, memoryBytes, inputPaths } = session;
  const sources = await session.findSources(inputs);
  const mode = { isPerFile: false, activity: 'none', readsChainOrder: true } as const;
  const files = await LedgerFiles.open(session, sources, settings.reading, mode);
  const reading = await files.read({ bytes: ledgerFraction * memoryBytes, maySpill: true });
  const result = await traceStoredRows(session, reading.rows, settings).catch(
    async (error: unknown) => {
      if (!isLimitError(error) || reading.rows === 'spilled') throw error;
      // The addresses may still fit in the budget if the rows are on disk.
      const { rows } = await files.read({ bytes: memoryBytes / 10, maySpill: true });
      return await traceStoredRows(session, rows, settings);
    },
  );
  reading.skipped.duplicate ||= result.native.duplicateCount;
  emitReadWarnings(reading, options.onWarning);
  const knowsFailures = files.tables.every((table) => files.hasStatus(table));
  const mayHaveOtherAssets = reading.skipped.otherAsset > 0;
  return { ...result, asset: files.asset, knowsFailures, inputPaths, mayHaveOtherAssets };
}

async function traceTransactions(
  transactions: Transactions,
  settings: TraceSettings,
  options: TraceOptions,
): Promise<TraceResult> {
  const { unit = 'ether' } = options;
  const option = unit === 'ether' ? fileOptionNames.find((name) => options[name]) : 'unit';
  if (option)
    throw createArgumentError(
      msg`${citeOption(option, options[option])} applies only to files, not to transactions in memory.`,
      { option, received: options[option] },
    );
  const { ledger, asset, knowsFailures, hasTokens } = await createLedgerFromMemory(transactions, {
    ...options,
    activityMode: 'none',
    readsChainOrder: true,
    keptColumns: settings.reading.keep,
    onHugeAmount: options.unit && (() => {}),
    assetChoice: { asset: settings.reading.asset },
  });
  const native = await runTask('trace', options, (task) =>
    addon.traceLedger(task, ledger.handle, toNativeOptions(settings), Infinity),
  ).finally(() => addon.release(ledger.handle));
  return { native, asset, knowsFailures, mayHaveOtherAssets: hasTokens };
}

function createMissingSourceWarning({
  native,
  asset,
  mayHaveOtherAssets,
}: TraceResult): TsgnWarning {
  const addresses = formatList(native.missingSources.map(formatValue));
  const remedy = mayHaveOtherAssets ? msg` ${citeOption('asset')} selects another asset.` : '';
  return new TsgnWarning(
    'ACCOUNTS_MISSING',
    msg`The inputs have no transfer of ${asset} from or to ${addresses}.${remedy}`,
    { option: 'addresses', received: native.missingSources },
  );
}

/**
 * Follows one asset from `options.addresses` along time-respecting paths, by the proportional
 * policy. `source` is the paths of a ledger's files, or transactions in memory.
 */
export async function traceFunds(
  source: Inputs | Transactions,
  options: TraceOptions,
): Promise<Trace> {
  const settings = resolveTraceSettings(options);
  const warnings: string[] = [];
  const callOptions: TraceOptions = {
    ...options,
    onWarning(message, warning) {
      warnings.push(message);
      emitWarning(options, warning);
    },
  };
  const result = isInputs(source)
    ? await ReadSession.use(callOptions, (session) => traceFiles(session, source, settings))
    : await traceTransactions(source, settings, callOptions);
  const { native, inputPaths = [], mayHaveOtherAssets: _, ...context } = result;
  if (native.missingSources.length > 0)
    emitWarning(callOptions, createMissingSourceWarning(result));
  return attachInputs(new Trace(native, { ...context, settings, warnings }), inputPaths);
}
