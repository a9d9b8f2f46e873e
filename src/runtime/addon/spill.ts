// The types of native/binding/spill.cc.

import type { ExtractAddon } from './extract.ts';
import type { Handle, Task } from './handles.ts';
import type { NativeLedger } from './ledger.ts';

export interface SpillAddon {
  /** Appends `ledger` to the spill file at `path`, and releases its handle. */
  spillLedger(task: Task, ledger: Handle<'open ledger'>, path: string): Promise<void>;
  /** Writes the rows of the spill file at `path` as TSV. */
  exportSpill(task: Task, path: string, textPath: string): Promise<void>;
  /** Removes the spill file. */
  summarizeSpill(
    task: Task,
    path: string,
    maxLedgerBytes: number,
  ): Promise<Omit<NativeLedger, 'handle'>>;
  /**
   * Replaces the spill file by files for consecutive ranges of targets. A range starts at an index
   * into `targets` or, if all accounts are targets, at an address.
   */
  partitionSpill(
    task: Task,
    path: string,
    maxLedgerBytes: number,
    targets: readonly string[] | undefined,
    extent: Parameters<ExtractAddon['indexNeighborhoods']>[3],
  ): Promise<{ handle: Handle<'partitions'>; rangeStarts: (number | string)[] }>;
  /** Loads a range once. If `oversized` is set, it is the only target, and the ledger is empty. */
  loadSpilledRange(
    task: Task,
    partitions: Handle<'partitions'>,
    range: number,
    maxTransactionCount: number,
    maxBytes: number,
    countsSupplement: boolean,
  ): Promise<{
    ledger: Handle<'open ledger'>;
    oversized?: {
      address: string;
      degree: number;
      transactionCount: number;
      maxTransactionCount: number;
    };
  }>;
}
