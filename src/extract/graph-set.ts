import type { Skipped } from '../read/ledger/scan/skipped-rows.ts';
import {
  type AccountActivity,
  addon,
  type Coverage,
  type Handle,
  type NativeGraphs,
  type TransferDetails,
} from '../runtime/addon/index.ts';
import { callNative } from '../runtime/task.ts';
import { getElement, sum } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkIndex, createArgumentError, createOptionError } from '../util/validation.ts';

export interface GraphInfo {
  /** A target's address, a file's stem, or `all`. */
  name: string;
  /** The account at the centre of the graph, if one is known. */
  target: string | undefined;
  label: 0 | 1 | undefined;
}

/** A graph that was omitted because it exceeds a limit. */
export interface Reject {
  graph: string;
  /** The unit of `size`. */
  measure: 'transactions' | 'nodes' | 'edges' | 'slices';
  size: number;
  /** The limit and the remedy, as rejects.csv stores them. */
  reason: string;
}

/** One graph's transactions, sorted by time. `from` and `to` are indices into `addresses`. */
export interface GraphTransactions {
  addresses: string[];
  from: Uint32Array;
  to: Uint32Array;
  amount: Float64Array;
  timestamp: Float64Array;
}

/** The properties that all the graphs of a set have in common. */
export interface Provenance {
  /** The coin's symbol, or a token's contract address. With `isUnitUnknown`, a reserved name. */
  asset: string;
  /** An in-memory amount exceeds the ether supply, so models of a known asset do not apply. */
  isUnitUnknown?: true;
  /** `whole` is an entire file or ledger, with no extraction. */
  form: 'star' | 'net' | 'two-hops' | 'whole';
  /** The `hubCap` of the extraction. Defined only for the form `two-hops`. */
  hubCap?: number;
  /** False if the input has no transaction status, so that failed transactions may be included. */
  knowsFailures: boolean;
  /** True if labels were given, even if some graphs have none. */
  isLabelled: boolean;
  /** The names of the input columns that each transaction carries, from the option `keep`. */
  keptColumns?: readonly string[];
  /** The names or targets of the graphs whose input may be truncated. */
  partialGraphs?: 'all' | ReadonlySet<string>;
  /** @internal For files: the time window, and the rows of any account that were not stored. */
  reading?: { since: number; until: number; discarded: Skipped; hasActivity: boolean };
}

/**
 * @internal The provenance of amounts in an unknown unit. Its `asset` equals no real asset, so every
 * comparison of assets excludes such graphs. Model files and verdicts store it: it must not change.
 */
export const unknownUnitProvenance = {
  asset: 'units that are too many to be ether',
  isUnitUnknown: true,
} as const satisfies Partial<Provenance>;

/** Graphs in native memory. Their transactions are parsed, and not yet merged by address pair. */
export class GraphSet implements Disposable {
  readonly graphs: readonly GraphInfo[];
  readonly transactionCounts: Uint32Array;
  readonly provenance: Provenance;
  readonly rejects: readonly Reject[];
  /** @internal */
  readonly handle: Handle<'graphs'>;

  /** @internal */
  constructor(
    native: NativeGraphs,
    graphs: GraphInfo[],
    provenance: Provenance,
    rejects: Reject[] = [],
  ) {
    this.handle = native.handle;
    this.transactionCounts = native.transactionCounts;
    this.graphs = graphs;
    this.provenance = provenance;
    this.rejects = rejects;
  }

  get size(): number {
    return this.graphs.length;
  }

  get names(): string[] {
    return this.graphs.map(({ name }) => name);
  }

  /** @internal */
  get keptColumns(): readonly string[] {
    return this.provenance.keptColumns ?? [];
  }

  get transactionCount(): number {
    return sum(this.transactionCounts);
  }

  /** Returns the addresses of graph `index`, in lexicographic order. */
  addresses(index: number): string[] {
    checkIndex(index, this.size);
    return callNative(() => addon.getGraphAddresses(this.handle, index));
  }

  /** Returns a copy of the transactions of graph `index`. */
  transactions(index: number): GraphTransactions {
    return { addresses: this.addresses(index), ...addon.getGraphColumns(this.handle, index) };
  }

  /** Returns the kind, hash and position of each transaction, in the order of `transactions`. */
  getTransferDetails(index: number): TransferDetails[] {
    checkIndex(index, this.size);
    return callNative(() => addon.getGraphDetails(this.handle, index));
  }

  /** Returns all that the inputs record of the target of graph `index`, including rows that are no edges. */
  getActivity(index: number): AccountActivity {
    const target = this.targetOf(index);
    return callNative(() => addon.getActivity(this.handle, index, target));
  }

  /** @internal Returns the coverage of `getActivity` without the cost of its transfers. */
  getCoverage(index: number): Coverage {
    checkIndex(index, this.size);
    // No row has an empty address.
    return callNative(() => addon.getActivity(this.handle, index, ''));
  }

  /** @internal Returns, for each graph, its failed transactions and token transfers as a graph. */
  selectSupplements(): GraphSet {
    const native = callNative(() => addon.selectSupplements(this.handle));
    return new GraphSet(native, [...this.graphs], this.provenance);
  }

  /** Returns true if the input of graph `index` stops at a row cap, or has a next page. */
  mayBePartial(index: number): boolean {
    const { name, target = name } = this.#getInfo(index);
    const { partialGraphs } = this.provenance;
    if (partialGraphs === undefined || partialGraphs === 'all') return partialGraphs === 'all';
    return partialGraphs.has(name) || partialGraphs.has(target);
  }

  /** Returns the earliest timestamp of graph `index`, or Infinity if it has no transactions. */
  firstTimestamp(index: number): number {
    checkIndex(index, this.size);
    return callNative(() => addon.getFirstTimestamp(this.handle, index));
  }

  /** Returns the target of graph `index`. Throws NO_TARGET if it has none. */
  targetOf(index: number): string {
    const { name, target } = this.#getInfo(index);
    if (target !== undefined) return target;
    const problem = `Cannot infer the target account of ${name === 'all' ? 'the input' : name}`;
    const remedy = msg`Name one with ${citeOption('addresses')}`;
    throw new TsgnError(
      'NO_TARGET',
      this.transactionCounts[index] === 0
        ? msg`${problem}: it has no transactions after filtering. ${remedy}.`
        : msg`${problem}: no single address is in all its transactions. ${remedy}, or select every account with ${citeOption('allAccounts', true)}.`,
      { option: 'addresses' },
    );
  }

  /** @internal Returns the target of every graph. Throws NO_TARGET if one has none. */
  requireTargets(): string[] {
    return this.graphs.map((_, index) => this.targetOf(index));
  }

  /** Returns the number of transactions that the target of graph `index` sends or receives. */
  targetTransactions(index: number): number {
    const { target } = this.#getInfo(index);
    return target === undefined
      ? 0
      : callNative(() => addon.countAddressTransactions(this.handle, index, target));
  }

  /** Returns the graphs at `indices`, in that order. They share this set's native memory. */
  select(indices: readonly number[]): GraphSet {
    const isArray: boolean = Array.isArray(indices) || ArrayBuffer.isView(indices);
    if (!isArray) throw createOptionError('indices', 'an array of graph indices', indices);
    const graphs = Array.from(indices, (index) => this.#getInfo(index));
    const native = callNative(() => addon.selectGraphs(this.handle, Uint32Array.from(indices)));
    return new GraphSet(native, graphs, this.provenance);
  }

  /**
   * @internal Returns all graphs as a set that the caller must release. Unlike `select`, it does not
   * report their size to the garbage collector again, which would start a major collection.
   */
  share(): GraphSet {
    const handle = callNative(() => addon.shareGraphs(this.handle));
    const native = { handle, transactionCounts: this.transactionCounts };
    return new GraphSet(native, [...this.graphs], this.provenance);
  }

  /** Frees the native memory now, instead of at garbage collection. Running calls still finish. */
  release(): void {
    addon.release(this.handle);
  }

  [Symbol.dispose](): void {
    this.release();
  }

  #getInfo(index: number): GraphInfo {
    return getElement(this.graphs, checkIndex(index, this.size));
  }
}

/** @internal Wraps account histories in ether as a set in which each graph is named by its target. */
export function createAccountGraphs(
  native: NativeGraphs,
  targets: readonly string[],
  knowsFailures: boolean,
): GraphSet {
  const graphs = targets.map((name) => ({ name, target: name, label: undefined }));
  return new GraphSet(native, graphs, {
    asset: 'ETH',
    form: 'whole',
    knowsFailures,
    isLabelled: false,
  });
}

/** @internal Creates the error for a `graphs` argument that is not the result of `producers`. */
export function createGraphsTypeError(producers: string, received: unknown): TsgnError {
  const expected = `the result of ${producers}`;
  if (!(received instanceof Promise)) return createOptionError('graphs', expected, received);
  return createArgumentError(`graphs must be ${expected}, received a Promise. Await it first.`, {
    option: 'graphs',
    expected,
    received,
  });
}

export function checkGraphSet(graphs: unknown): void {
  if (!(graphs instanceof GraphSet))
    throw createGraphsTypeError('readGraphs or createGraphs', graphs);
}
