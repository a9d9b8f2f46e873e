// The types of native/binding/ledger.cc.

import type { Handle, Task } from './handles.ts';

export interface NativeLedger {
  handle: Handle<'ledger'>;
  transactions: number;
  addresses: number;
  duplicates: number;
  totalAmount: number;
  firstTimestamp: number;
  lastTimestamp: number;
}

/** The core's `RowSpan`. Without rows, `firstTimestamp` is greater than `lastTimestamp`. */
export interface RowSpan {
  firstTimestamp: number;
  lastTimestamp: number;
  /** The addresses that are an endpoint of every row. */
  commonAddresses: string[];
}

export interface NativeColumns {
  from: Uint32Array;
  to: Uint32Array;
  amount: Float64Array;
  timestamp: Float64Array;
}

export interface LedgerAddon {
  canonicalizeAddress(text: string): string;
  createLedger(): Handle<'open ledger'>;
  /** Appends copies of the rows of `source`. */
  appendLedger(ledger: Handle<'open ledger'>, source: Handle<'open ledger'>): void;
  internAddresses(ledger: Handle<'open ledger'>, texts: readonly string[]): Uint32Array;
  appendColumns(ledger: Handle<'open ledger'>, rows: NativeColumns): void;
  /**
   * `texts` has each row's sender, recipient, hash and input data, each terminated by NUL.
   * `numbers` has its amount, timestamp, nonce and flags. An empty recipient is an unnamed contract.
   */
  appendRows(
    ledger: Handle<'open ledger'>,
    texts: string,
    numbers: Float64Array,
    file: number,
  ): void;
  measureRowSpan(task: Task, ledger: Handle<'ledger'>): Promise<RowSpan>;
  sealLedger(task: Task, ledger: Handle<'open ledger'>): Promise<NativeLedger>;
}
