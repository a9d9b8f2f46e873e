// The types of native/binding/trace.cc.

import type { Handle, Task } from './handles.ts';
import type { NativeTable } from './tables.ts';

/** The core's `TraceOptions`. */
export interface NativeTraceOptions {
  sources: readonly string[];
  direction: 'forward' | 'backward';
  maxHops: number;
  minAmount: number;
  stops: readonly string[];
  start: number;
  since: number;
  until: number;
  blocklist: Handle<'blocklist'> | undefined;
  logsTransfers: boolean;
  /** The file for the carrying transfers. Without it they are kept in memory. */
  logPath?: string;
}

/** The core's `Trace`. */
export interface NativeTrace {
  handle: Handle<'trace'>;
  transferCount: number;
  duplicateCount: number;
  sent: number;
  cutOff: number;
  reachedCount: number;
  openEndedCount: number;
  openEndedAmount: number;
  listedAmount: number;
  /** The listed addresses of the address table, and their ascending row indices. */
  listedAddresses: string[];
  listedRows: Uint32Array;
  missingSources: string[];
}

export interface TraceTables {
  addresses: NativeTable;
  transfers: NativeTable;
  /** The endpoints of each transfer as row indices. See `createTraceLinkTable` in the core. */
  links: NativeTable;
}

export interface TraceAddon {
  traceLedger(
    task: Task,
    ledger: Handle<'ledger'>,
    options: NativeTraceOptions,
    maxBytes: number,
  ): Promise<NativeTrace>;
  traceSpill(
    task: Task,
    path: string,
    options: NativeTraceOptions,
    maxBytes: number,
    partitionBytes: number,
  ): Promise<NativeTrace>;
  /** `listings` has one element for each of `listedRows`. */
  createTraceTables(
    trace: Handle<'trace'>,
    listings: { lists: (string | null)[]; categories: (string | null)[] } | undefined,
  ): TraceTables;
}
