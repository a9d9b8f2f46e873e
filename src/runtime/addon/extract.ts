// The types of native/binding/extract.cc.

import type { Handle, Task } from './handles.ts';
import type { NativeColumns } from './ledger.ts';

/** The addresses from `firstAddress` up to, but not including, `endAddress`, in UTF-8 byte order. */
export interface AddressRange {
  firstAddress?: string;
  endAddress?: string;
}

export interface NativeGraphs {
  handle: Handle<'graphs'>;
  transactionCounts: Uint32Array;
}

/** What identifies a transfer besides its addresses, amount and time. */
export interface TransferDetails {
  /** `unknown` where the input does not tell a transaction from an internal transfer. */
  kind: 'transaction' | 'internal' | 'token' | 'unknown';
  /** The hash of the transaction that made the transfer. */
  hash: string | null;
  /** The position in the transaction: a trace address such as `0,2`, a log index or a row index. */
  position: string | null;
  /** The token's contract address, or else its symbol. Null for the native coin. */
  token: string | null;
}

/** The kinds of transfer that an input lists, besides transactions. */
export interface ListedKinds {
  /** An input of internal transfers was given, even if it has no row of this account. */
  hasInternal: boolean;
  /** An input of token transfers was given, even if it has no row of this account. */
  hasTokens: boolean;
}

/** What the reader knows about the input of one account. */
export interface Coverage extends ListedKinds {
  /** Rows may be missing, because of a row cap, a next page or `since`. */
  isTruncated: boolean;
  /** The time span of a ledger of many accounts. Infinity for the account's own export. */
  windowSeconds: number;
}

/** A row in which an account takes part, from that account's perspective. */
export interface AccountTransfer {
  kind: 'transaction' | 'internal' | 'token';
  counterparty: string;
  /** True for a self-transfer too. */
  isOutgoing: boolean;
  amount: number;
  timestamp: number;
  /** A number that is equal for all transfers of one token. Null for the native coin. */
  tokenDigest: number | null;
  /** The sender's nonce. Null if it is unknown, or the row is no top-level transaction. */
  nonce: number | null;
  /** Null if it is unknown, or the row is no top-level transaction. */
  hasCallData: boolean | null;
  isFailed: boolean;
  /** The row deploys its receiver. */
  isCreation: boolean;
}

/** Everything that the inputs record of one account. */
export interface AccountActivity extends Coverage {
  /** Sorted by time. */
  transfers: AccountTransfer[];
}

export interface ExtractAddon {
  extractFullLedger(task: Task, ledger: Handle<'ledger'>): Promise<NativeGraphs>;
  extractFiles(task: Task, ledger: Handle<'ledger'>, fileCount: number): Promise<NativeGraphs>;

  indexNeighborhoods(
    task: Task,
    ledger: Handle<'ledger'>,
    targets:
      | readonly string[]
      | ({ minTransactions: number; maxTransactions: number } & AddressRange),
    extent: { form: string; hubCap: number },
  ): Promise<{ handle: Handle<'neighborhoods'>; size: number }>;
  /** Returns the addresses as concatenated UTF-8, with the end offset of each. */
  getTargetAddresses(
    task: Task,
    index: Handle<'neighborhoods'>,
    indices: Uint32Array,
  ): Promise<{ bytes: Uint8Array; ends: Float64Array }>;
  /** Returns four counts for each target: its transactions, its graph's, capped counterparties and supplemental rows. */
  measureNeighborhoods(
    task: Task,
    index: Handle<'neighborhoods'>,
    indices: Uint32Array,
  ): Promise<Uint32Array>;
  extractNeighborhoods(
    task: Task,
    index: Handle<'neighborhoods'>,
    indices: Uint32Array,
  ): Promise<NativeGraphs>;

  shareGraphs(graphs: Handle<'graphs'>): Handle<'graphs'>;
  selectGraphs(graphs: Handle<'graphs'>, indices: Uint32Array): NativeGraphs;
  /** Returns each graph's supplemental rows as a graph. */
  selectSupplements(graphs: Handle<'graphs'>): NativeGraphs;
  /** Returns a copy of `graphs`. `coverage` has the four members of each graph's `Coverage`. */
  attachCoverage(graphs: Handle<'graphs'>, coverage: Float64Array): NativeGraphs;
  getActivity(graphs: Handle<'graphs'>, index: number, address: string): AccountActivity;
  mergeGraphs(task: Task, graphs: Handle<'graphs'>): Promise<NativeGraphs>;
  /** For each graph, four numbers for each new transaction: from, to, amount and time. */
  extendGraphs(
    task: Task,
    graphs: Handle<'graphs'>,
    additions: readonly Float64Array[],
  ): Promise<NativeGraphs>;

  getGraphAddresses(graphs: Handle<'graphs'>, index: number): string[];
  getGraphColumns(graphs: Handle<'graphs'>, index: number): NativeColumns;
  getGraphDetails(graphs: Handle<'graphs'>, index: number): TransferDetails[];
  getFirstTimestamp(graphs: Handle<'graphs'>, index: number): number;
  getLastTimestamp(graphs: Handle<'graphs'>, index: number): number;
  findSharedAddress(graphs: Handle<'graphs'>, index: number): string | undefined;
  countAddressTransactions(graphs: Handle<'graphs'>, index: number, address: string): number;
}
