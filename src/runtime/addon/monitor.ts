// The types of native/binding/monitor.cc.

import type { ListedKinds, NativeGraphs } from './extract.ts';
import type { Handle, Task } from './handles.ts';
import type { PoisoningRecord } from './poisoning.ts';

export type Chain = Handle<'chain'>;

export interface ChainSettings {
  trees: Handle<'trees'>;
  /** The alert threshold, in the trees' uncalibrated log-odds. */
  threshold: number;
  maxBytes: number;
  blocklist: Handle<'blocklist'> | undefined;
  /** Stores the hash and the token contract of each new transfer. */
  storesCitations: boolean;
}

/** The current history of each address, as one graph each. */
export interface Snapshot {
  addresses: string[];
  isComplete: Uint8Array;
  graphs: NativeGraphs;
  knowsFailures: boolean;
}

/** What a block has caused. A snapshot without accounts is undefined. */
export interface BlockEvents {
  scoredCount: number;
  replacedFrom: number | null;
  retracted: string[];
  alerted: Snapshot | undefined;
  exposed: Snapshot | undefined;
  victims: string[];
  attempts: PoisoningRecord[];
}

export interface MonitorAddon {
  createChain(settings: ChainSettings, isFromStart: boolean, hasWatchlist: boolean): Chain;
  addToWatchlist(chain: Chain, addresses: string[]): void;
  allowAccounts(chain: Chain, addresses: string[]): void;
  loadChain(
    task: Task,
    settings: ChainSettings,
    path: string,
    begin: number,
    end: number,
    version: number,
  ): Promise<Chain>;
  /** Appends the serialized chain to the file at `path`. */
  saveChain(task: Task, chain: Chain, path: string): Promise<void>;
  /** Returns only the count of scored accounts if the block has no other event. */
  pushBlock(
    task: Task,
    chain: Chain,
    rows: Handle<'open ledger'>,
    number: number,
    seconds: number,
    hash: string,
    parentHash: string,
    kinds: ListedKinds,
  ): Promise<number | BlockEvents>;
  undoBlocks(task: Task, chain: Chain, firstNumber: number): Promise<string[]>;
  backfillAccount(
    task: Task,
    chain: Chain,
    address: string,
    rows: Handle<'ledger'>,
    kinds: ListedKinds,
  ): Promise<Snapshot>;
  snapshotAccounts(task: Task, chain: Chain, addresses: string[]): Promise<Snapshot>;
  listTrackedAccounts(chain: Chain, firstId: number, endId: number): string[];
  recordMissingStatus(chain: Chain): void;
  getChainStatus(chain: Chain): {
    head: number | undefined;
    accounts: number;
    bytes: number;
    idBound: number;
  };
}
