import {
  addon,
  type NativeTable,
  type NativeTrace,
  type TraceTables,
} from '../runtime/addon/index.ts';
import { recordAttachedInputs } from '../runtime/file-scope.ts';
import { callNative } from '../runtime/task.ts';
import type { TempDirectory } from '../runtime/temp-directory.ts';
import { readRows } from '../sinks/table-rows.ts';
import { citeOption, msg } from '../util/message.ts';
import type { CarryingTransfer, TracedAddress, TraceSummary } from '../util/trace-types.ts';
import {
  checkInteger,
  checkLimit,
  createArgumentError,
  createOptionError,
} from '../util/validation.ts';
import type { TraceSettings } from './trace-options.ts';

/** @internal */
export interface TraceContext {
  settings: TraceSettings;
  asset: string;
  knowsFailures: boolean;
  /** The messages of the warnings that the trace emitted. */
  warnings: readonly string[];
  /** Holds the file of the carrying transfers. */
  logDirectory?: TempDirectory | undefined;
}

/** The result of `traceFunds`. Its tables are in native memory or in a temporary file. */
export class Trace implements Disposable {
  readonly summary: TraceSummary;
  /** @internal */
  readonly context: TraceContext;
  /** @internal The ascending indices of the listed rows of the address table. */
  readonly listedRows: Uint32Array;
  /** @internal The sources that occur in the ledger. */
  readonly presentSources: readonly string[];
  readonly #native: NativeTrace;
  readonly #tables: TraceTables;

  /** @internal */
  constructor(native: NativeTrace, context: TraceContext) {
    const { settings, asset, knowsFailures } = context;
    const { sources, direction, blocklist } = settings;
    const { sent, reachedCount, transferCount, cutOff, listedAddresses } = native;
    const listings = blocklist?.findAll(listedAddresses);
    this.#native = native;
    this.context = context;
    this.listedRows = native.listedRows;
    this.presentSources = [...new Set(sources).difference(new Set(native.missingSources))];
    this.#tables = callNative(() =>
      addon.createTraceTables(
        native.handle,
        listings && {
          lists: listings.map((listing) => listing?.list ?? null),
          categories: listings.map((listing) => listing?.category ?? null),
        },
      ),
    );
    const listedCount = new Set(listedAddresses).difference(new Set(sources)).size;
    this.summary = {
      sources,
      direction,
      asset,
      sent,
      reachedCount,
      transferCount,
      cutOff,
      openEnded: { addressCount: native.openEndedCount, amount: native.openEndedAmount },
      ...(blocklist && { listed: { addressCount: listedCount, amount: native.listedAmount } }),
      knowsFailures,
    };
  }

  /** The number of rows of the address table. */
  get addressCount(): number {
    return this.#tables.addresses.rowCount;
  }

  /** Returns the addresses from index `begin` up to `end`, by hops and then by descending `received`. */
  getAddresses(begin = 0, end = Infinity): TracedAddress[] {
    return readRange(this.getTable('addresses'), begin, end);
  }

  /** Returns the carrying transfers from index `begin` up to `end`, in the order of the trace. */
  getTransfers(begin = 0, end = Infinity): CarryingTransfer[] {
    return readRange(this.getTable('transfers'), begin, end);
  }

  /** @internal */
  getTable(name: keyof TraceTables): NativeTable {
    if (name === 'addresses' || this.context.settings.logsTransfers) return this.#tables[name];
    throw createArgumentError(
      msg`The trace has no transfers, because it was made with ${citeOption('transfers', false)}.`,
      { option: 'transfers', expected: 'true', received: false },
    );
  }

  /** Frees the tables at once. Otherwise a temporary file remains until the process ends. */
  release(): void {
    const { addresses, transfers, links } = this.#tables;
    for (const { handle } of [addresses, transfers, links, this.#native]) addon.release(handle);
    // After a failure here, the next run in the same parent removes the directory.
    this.context.logDirectory?.remove().catch(() => {});
  }

  [Symbol.dispose](): void {
    this.release();
  }
}

function readRange<Row>(table: NativeTable, begin: number, end: number): Row[] {
  const rowCount = checkLimit('end', end, checkInteger('begin', begin, 0)) - begin;
  return readRows(table, begin, rowCount);
}

/** Checks the argument of a writer, and protects the files that it was read from. */
export function checkTrace(trace: Trace): void {
  if (!(trace instanceof Trace))
    throw createOptionError('trace', 'the result of traceFunds', trace);
  recordAttachedInputs(trace);
}
