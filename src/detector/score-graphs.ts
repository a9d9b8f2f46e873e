// Runs a classifier on graphs, and computes reasons only for the verdicts that need them.

import type { GraphSet, Reject } from '../extract/graph-set.ts';
import { isAssessor } from '../methods/core/capabilities.ts';
import { explainGraphs } from '../methods/core/explain.ts';
import type { Assessment, Classifier, Explanation, Method } from '../methods/core/method.ts';
import {
  type CallOptions,
  createEventLoopYielder,
  omitProgress,
  overlapStages,
} from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import { type AnnotationContext, annotateVerdicts, removePoisoning } from './annotate-verdicts.ts';
import { getDefaultReasonScope, type ReasonScope } from './verdict-policy.ts';
import {
  addUnknownStatusNote,
  getInputHistory,
  type Verdict,
  type VerdictFactory,
} from './verdicts.ts';

export interface Pipeline extends AnnotationContext {
  method: Method;
  classifier: Classifier;
}

const countAccounts = (graphs: GraphSet) => graphs.size + graphs.rejects.length;

/** Returns undefined if `indices`, which must be ascending and distinct, selects every graph. */
const selectProperSubset = (graphs: GraphSet, indices: readonly number[]) =>
  indices.length < graphs.size ? graphs.select(indices) : undefined;

/** Returns a verdict without a score if graph `index` must not reach the classifier. */
export function findIneligibleVerdict(
  { classifier, factory }: Pipeline,
  graphs: GraphSet,
  index: number,
): Verdict | undefined {
  return (
    factory.findOutOfScopeVerdict(graphs, index) ??
    (isAssessor(classifier) ? undefined : factory.findShortHistoryVerdict(graphs, index))
  );
}

/** Explains `verdicts[i]` by `explanations[i]`, for graph `i` of `graphs`, if `scope` selects it. */
async function addReasons(
  factory: VerdictFactory,
  graphs: GraphSet,
  verdicts: readonly Verdict[],
  explanations: readonly (Explanation | Reject)[],
  scope: ReasonScope,
  options: CallOptions,
): Promise<void> {
  const yieldIfDue = createEventLoopYielder(options);
  for (const [index, explanation] of explanations.entries()) {
    const verdict = getElement(verdicts, index);
    if ('graph' in explanation || !factory.isInScope(verdict, scope)) continue;
    factory.addReasons(verdict, explanation, getInputHistory(graphs, index));
    if (!graphs.provenance.knowsFailures) addUnknownStatusNote(verdict);
    if (index % 16 === 15) await yieldIfDue();
  }
}

async function createVerdicts(
  factory: VerdictFactory,
  graphs: GraphSet,
  assessments: readonly (Assessment | Reject)[],
  options: CallOptions,
): Promise<Verdict[]> {
  const yieldIfDue = createEventLoopYielder(options);
  const verdicts: Verdict[] = [];
  for (let index = 0; index < assessments.length; index++) {
    const assessment = getElement(assessments, index);
    const inputHistory = 'history' in assessment ? undefined : getInputHistory(graphs, index);
    verdicts.push(factory.createVerdict(graphs.targetOf(index), assessment, inputHistory));
    if (index % 4096 === 4095) await yieldIfDue();
  }
  return verdicts;
}

async function scoreEligibleGraphs(
  { method, classifier, factory }: Pipeline,
  graphs: GraphSet,
  scope: ReasonScope,
  options: CallOptions,
): Promise<Verdict[]> {
  if (scope === 'all' || !isAssessor(classifier)) {
    const explanations = await explainGraphs(method, classifier, graphs, options);
    const verdicts = await createVerdicts(factory, graphs, explanations, options);
    await addReasons(factory, graphs, verdicts, explanations, scope, options);
    return verdicts;
  }
  const assessments = await classifier.assess(graphs, options);
  const verdicts = await createVerdicts(factory, graphs, assessments, options);
  const indices = range(0, graphs.size).filter((index) =>
    factory.isInScope(getElement(verdicts, index), scope),
  );
  if (indices.length === 0) return verdicts;
  using selected = graphs.select(indices);
  const explanations = await explainGraphs(method, classifier, selected, omitProgress(options));
  const selectedVerdicts = indices.map((index) => getElement(verdicts, index));
  await addReasons(factory, selected, selectedVerdicts, explanations, scope, options);
  return verdicts;
}

/** Returns a verdict for each graph and then for each reject of `graphs`. */
export async function scoreGraphs(
  pipeline: Pipeline,
  graphs: GraphSet,
  requestedScope: ReasonScope | undefined,
  options: CallOptions,
): Promise<Verdict[]> {
  const scope = requestedScope ?? getDefaultReasonScope(countAccounts(graphs));
  const indices = range(0, graphs.size);
  const unscored = indices.map((index) => findIneligibleVerdict(pipeline, graphs, index));
  const eligibleIndices = indices.filter((index) => unscored[index] === undefined);
  using subset = selectProperSubset(graphs, eligibleIndices);
  const scored = await scoreEligibleGraphs(pipeline, subset ?? graphs, scope, options);
  let nextRow = 0;
  const verdicts = unscored
    .map((verdict) => verdict ?? getElement(scored, nextRow++))
    .concat(graphs.rejects.map((reject) => pipeline.factory.createRejectVerdict(reject)));
  await annotateVerdicts(pipeline, verdicts, graphs, scope, options);
  return verdicts;
}

/**
 * The default scope depends on the total number of accounts, so the first verdicts are buffered
 * until that number exceeds its limit or is final.
 */
async function* generateVerdictBatches(
  pipeline: Pipeline,
  batches: AsyncIterable<GraphSet>,
  requestedScope: ReasonScope | undefined,
  options: CallOptions,
): AsyncGenerator<Verdict[]> {
  const { factory } = pipeline;
  const buffer: Verdict[][] = [];
  let accountCount = 0;
  for await (const graphs of batches) {
    accountCount += countAccounts(graphs);
    const scope = requestedScope ?? getDefaultReasonScope(accountCount);
    if (requestedScope === undefined && scope === 'all') {
      buffer.push(await scoreGraphs(pipeline, graphs, scope, options));
      continue;
    }
    for (const verdicts of buffer.splice(0)) {
      for (const verdict of verdicts) {
        if (factory.isInScope(verdict, scope)) continue;
        removePoisoning(verdict);
        if (verdict.score !== null) factory.removeReasons(verdict);
      }
      yield verdicts;
    }
    yield await scoreGraphs(pipeline, graphs, scope, options);
  }
  yield* buffer;
}

/** Yields the verdicts of each of `batches`, and scores the next batch while one is consumed. */
export function scoreGraphBatches(
  pipeline: Pipeline,
  batches: AsyncIterable<GraphSet>,
  requestedScope: ReasonScope | undefined,
  options: CallOptions,
): AsyncIterable<Verdict[]> {
  return overlapStages(generateVerdictBatches(pipeline, batches, requestedScope, options), options);
}
