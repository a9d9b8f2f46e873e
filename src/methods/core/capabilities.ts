// The capabilities that only some methods and classifiers have, each with its type guard.

import type { GraphSet, Reject } from '../../extract/graph-set.ts';
import type { Handle, Matrix } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import type { CalibrationGroup } from './history-status.ts';
import type { Assessment, Classifier, DescribedGraphs, Explanation, Method } from './method.ts';

/** Maps each item to a vector of `width` elements. */
export interface Vectorizer<Item = unknown> {
  width: number;
  compute(items: readonly Item[], callOptions: CallOptions): Promise<Matrix>;
}

/** A method whose vectors need no fitting, or a classifier that has learned vectors. */
export interface VectorProvider<Item = unknown> {
  vectors: Vectorizer<Item>;
}

export const isVectorProvider = (owner: object): owner is VectorProvider => 'vectors' in owner;

// Capabilities of methods

/** A method whose items are cheaper to compute if they are only converted to vectors. */
export interface VectorItemDescriber<Item = unknown> {
  describeForVectors(graphs: GraphSet, callOptions: CallOptions): Promise<DescribedGraphs<Item>>;
}

export const isVectorItemDescriber = (method: Method): method is Method & VectorItemDescriber =>
  'describeForVectors' in method;

/** A method that learns a vector for each of a set of graphs, without labels. */
export interface GraphVectorLearner<Item = unknown> {
  learnGraphVectors(items: readonly Item[], callOptions: CallOptions): Promise<Matrix>;
}

export const isGraphVectorLearner = (method: Method): method is Method & GraphVectorLearner =>
  'learnGraphVectors' in method;

/**
 * A method that learns a vector for each address of one network, without labels. Its `describe`
 * merges its graphs into that network, so the items of two calls are not comparable.
 */
export interface AddressVectorLearner {
  /**
   * Returns a row for each of `addresses`, with zeros for an address that `network` lacks. Without
   * `addresses`, returns a row for each address of `network`.
   */
  learnAddressVectors(
    network: GraphSet,
    addresses: readonly string[] | undefined,
    callOptions: CallOptions,
  ): Promise<{ values: Float32Array; width: number }>;
}

export const isAddressVectorLearner = <T extends object>(
  method: T,
): method is T & AddressVectorLearner => 'learnAddressVectors' in method;

/** Fits a classifier with `seed`, and returns its scores for the test items of one split. */
export type SplitScorer = (seed: number) => Promise<Float64Array>;

/** A method with a costly encoder before a cheap classifier, so that repeats can share the encoder. */
export interface TwoStageFitter<Item = unknown> {
  fitFirstStage(
    trainItems: readonly Item[],
    labels: Uint8Array,
    testItems: readonly Item[],
    seed: number,
    callOptions: CallOptions,
  ): Promise<SplitScorer>;
}

export const isTwoStageFitter = (method: Method): method is Method & TwoStageFitter =>
  'fitFirstStage' in method;

/** A method whose scores `train` calibrates, and whose threshold targets a false-alarm rate. */
export interface Calibratable {
  isCalibratable: true;
}

export const isCalibratable = (method: Method): method is Method & Calibratable =>
  'isCalibratable' in method;

/** A method whose training items can have unequal weights. */
export interface ItemWeighter<Item = unknown> {
  /** Returns a copy of `item` whose weight in `fit` is multiplied by `factor`. */
  weightItem(item: Item, factor: number): Item;
}

export const isItemWeighter = (method: Method): method is Method & ItemWeighter =>
  'weightItem' in method;

/** A neural network. `measureRobustness` can perturb its graphs by a gradient. */
export interface Differentiable {
  /** `own` if its classifiers are `LinkRanker`s, `surrogate` if another network must rank links. */
  linkGradient: 'own' | 'surrogate';
}

export const isDifferentiable = (method: Method): method is Method & Differentiable =>
  'linkGradient' in method;

// Capabilities of classifiers

/** A classifier that gives reasons for its scores. */
export interface Explainer {
  /** Returns an explanation for each graph, or a reject for a graph that exceeds a limit. */
  explain(graphs: GraphSet, callOptions: CallOptions): Promise<(Explanation | Reject)[]>;
}

export const isExplainer = (classifier: Classifier): classifier is Classifier & Explainer =>
  'explain' in classifier;

/** A classifier whose scores are much cheaper without reasons, and that decides which to withhold. */
export interface Assessor {
  /** Returns what `explain` returns, without the reasons. */
  assess(graphs: GraphSet, callOptions: CallOptions): Promise<Assessment[]>;
}

export const isAssessor = (classifier: Classifier): classifier is Classifier & Assessor =>
  'assess' in classifier;

/** A classifier that can extract, describe and explain account histories in one native job. */
export interface HistoryExplainer {
  /** File `i` of `ledger` is the history of `targets[i]`. */
  explainHistories(
    ledger: Handle<'open ledger'>,
    targets: readonly string[],
  ): Promise<{ graphs: GraphSet; explanations: Explanation[] }>;
}

export const isHistoryExplainer = (
  classifier: Classifier,
): classifier is Classifier & HistoryExplainer => 'explainHistories' in classifier;

/** A classifier that a monitor can run. */
export interface Monitorable<Item = unknown> {
  treesHandle: Handle<'trees'>;
  /** Returns each item's maximum score over the prefixes of its history. */
  computePeakScores(items: readonly Item[], callOptions: CallOptions): Promise<Float64Array>;
}

export const isMonitorable = (classifier: Classifier): classifier is Classifier & Monitorable =>
  'treesHandle' in classifier;

/** A classifier whose thresholds are calibrated separately for each kind of input. */
export interface GroupScorer<Item = unknown> {
  /** Returns the score that each item would have if its input were of the kind `group`. */
  predictGroup(
    items: readonly Item[],
    group: CalibrationGroup,
    callOptions: CallOptions,
  ): Promise<Float64Array>;
}

export const isGroupScorer = (classifier: Classifier): classifier is Classifier & GroupScorer =>
  'predictGroup' in classifier;

/** `absolute` ranks by the gradient's magnitude; `positive` keeps only links that raise the loss. */
export const rankings = ['absolute', 'positive'] as const;
export type Ranking = (typeof rankings)[number];

/** A network on slices, which has a gradient for each link. */
export interface LinkRanker<Item = unknown> {
  sliceCount: number;
  /** Returns each item's `count` highest-ranked absent links, as (slice, source, target) triples. */
  rankLinks(
    items: readonly Item[],
    labels: Uint8Array,
    request: { count: number; ranking: Ranking },
    callOptions: CallOptions,
  ): Promise<Uint32Array[]>;
}

export const isLinkRanker = (classifier: Classifier): classifier is Classifier & LinkRanker =>
  'rankLinks' in classifier;

/** The constructor arguments of ONNX Runtime's `Tensor`. */
export interface OnnxInput {
  type: 'float32' | 'int32';
  data: Float32Array | Int32Array;
  dims: number[];
}

/** A classifier that can be exported as an ONNX model. */
export interface OnnxExporter<Item = unknown> {
  encodeOnnxModel(): Promise<Uint8Array>;
  /** Returns the exported model's inputs by name, with `items` as one batch. */
  createOnnxInputs(
    items: readonly Item[],
    callOptions: CallOptions,
  ): Promise<Record<string, OnnxInput>>;
}

export const isOnnxExporter = (classifier: Classifier): classifier is Classifier & OnnxExporter =>
  'encodeOnnxModel' in classifier;
