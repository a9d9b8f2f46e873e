// What every method and classifier provides. capabilities.ts has what only some provide.

import type { CitationMode, EvidenceTransaction } from '../../describe/evidence-transactions.ts';
import type { ModelArrays } from '../../estimators/model-arrays.ts';
import type { GraphSet, Reject } from '../../extract/graph-set.ts';
import type { Matrix } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { range } from '../../util/collections.ts';
import type { HistoryStatus } from './history-status.ts';

export type { EvidenceTransaction };

/** One of the equal intervals between a graph's first and last transaction. */
export interface Period {
  /** The start of the period, in Unix seconds. */
  begin: number;
  /** The end of the period, in Unix seconds. */
  end: number;
  /** The model's learned weight for this period, which is the same for every account. */
  coefficient: number;
  /** The period's exact contribution to the log-odds of the account's score. */
  logOdds: number;
}

/** The contribution of one group of features to an account's score. */
export interface Reason {
  topic: string;
  text: string;
  /** The exact contribution to the log-odds of the score. A positive value indicates phishing. */
  logOdds: number;
  /** Up to five examples with `evidence: true`, and all of them with `'all'`, in time order. */
  transactions?: EvidenceTransaction[];
  /** @internal Replaces `transactions` in the mode `'rowIds'`. */
  rowIds?: Uint32Array;
  /** The number of transactions that the reason is about, whether or not they are all listed. */
  transactionCount?: number;
  /** With `evidence: true` and a `tegdetector` model, the contribution of each period. */
  periods?: Period[];
}

/** A raw score, before calibration. */
export interface Assessment {
  score: number;
  /** The number of transactions that the method takes into account. */
  transactionCount: number;
  /** Set by a method that can tell a fragment from an entire history. */
  history?: HistoryStatus;
}

export interface Explanation extends Assessment {
  /** Returns the largest positive contributions if `isFlagged`, else the largest in magnitude. */
  getReasons(isFlagged: boolean, evidence: CitationMode): Reason[];
}

/** A matrix with one row for each name in `graphs`. */
export interface Embedding extends Matrix {
  graphs: string[];
  /** The graphs that exceed a limit, which have no row. */
  rejects: Reject[];
}

export interface DescribedGraphs<Item> {
  /** One item for each index in `keptIndices`. */
  items: Item[];
  /** The indices of the graphs that are within the method's limits. */
  keptIndices: number[];
  rejects: Reject[];
  /** Frees the items' native memory now, instead of at garbage collection. */
  release?: () => void;
}

/** Creates the result of a `describe` that has an item for every graph. */
export function keepAllItems<Item>(items: Item[]): DescribedGraphs<Item> {
  return { items, keptIndices: range(0, items.length), rejects: [] };
}

/** A fitted method. Disposal frees its native resources, so no call may be in progress. */
export interface Classifier<Item = unknown> extends Disposable {
  arrays: ModelArrays;
  /** Returns a phishing score from 0 to 1 for each item. */
  predict(items: readonly Item[], callOptions: CallOptions): Promise<Float64Array>;
}

/** How `evaluate` runs a method, unless its options specify otherwise. */
export interface EvaluationDefaults {
  /** `folds` is for a method that is too costly to fit to many random splits. */
  split: 'random' | 'folds';
  /** The number of random splits. */
  repeats: number;
  /** True if one fit cannot use many threads, so that several fits should run concurrently. */
  runsFitsConcurrently: boolean;
}

export const randomSplitDefaults: EvaluationDefaults = {
  split: 'random',
  repeats: 10,
  runsFitsConcurrently: false,
};

/** For a method that trains an encoder: a graph embedding or a neural network. */
export const encoderDefaults: EvaluationDefaults = {
  split: 'folds',
  repeats: 5,
  runsFitsConcurrently: true,
};

/** A pipeline from graphs to scores, with fixed options. `Item` is its representation of a graph. */
export interface Method<Item = unknown> {
  /** The options that a model file stores, from which `createMethod` recreates this method. */
  settings: { method: string } & Record<string, string | number | boolean | undefined>;
  evaluationDefaults: EvaluationDefaults;
  /** The peak memory of training, if it is so large that the `memory` option must limit it. */
  trainingBytesPerGraph?: number;
  /** Converts graphs to items. Reads no label and fits nothing, so it may precede a split. */
  describe(graphs: GraphSet, callOptions: CallOptions): Promise<DescribedGraphs<Item>>;
  fit(
    items: readonly Item[],
    labels: Uint8Array,
    seed: number,
    callOptions: CallOptions,
  ): Promise<Classifier<Item>>;
  restore(arrays: ModelArrays): Classifier<Item>;
}

/** An account with fewer transactions gets no score. */
export const minTransactions = 2;
