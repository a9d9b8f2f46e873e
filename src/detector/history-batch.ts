// The scorer's fast path. A busy service receives several requests in each iteration of its event
// loop. Scored as a batch, they share one native job and its SIMD lanes, which about halves the cost
// of each.

import type { HistoryExplainer } from '../methods/core/capabilities.ts';
import { appendObjects } from '../read/ledger/memory/append-objects.ts';
import type { Transaction } from '../read/ledger/memory/transactions.ts';
import { addon } from '../runtime/addon/index.ts';
import { callNative } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { suppressUnhandledRejection } from '../util/concurrency.ts';
import { annotateVerdicts } from './annotate-verdicts.ts';
import { findIneligibleVerdict, type Pipeline } from './score-graphs.ts';
import { addUnknownStatusNote, type Verdict } from './verdicts.ts';

/** The core's SIMD lane count. Larger batches would leave its threads idle. */
const maxBatchSize = 8;

/**
 * @internal Histories that are scored together: when the batch is full, or else at the next
 * `setImmediate`. The callers of `add` must retain the detector.
 */
export class HistoryBatch {
  /** File `i` is the history of target `i`. */
  readonly #ledger = addon.createLedger();
  readonly #targets: string[] = [];
  /** False for a history that does not mark failed transactions. */
  readonly #hasStatus: boolean[] = [];
  readonly #verdicts: Promise<Verdict[]>;
  readonly #start: () => void;
  isOpen = true;

  constructor(pipeline: Pipeline, explainer: HistoryExplainer) {
    const { promise, resolve } = Promise.withResolvers<Verdict[]>();
    const immediate = setImmediate(() => this.#start());
    this.#start = () => {
      clearImmediate(immediate);
      this.isOpen = false;
      resolve(this.#scoreHistories(pipeline, explainer));
    };
    // If the batch's only history is invalid, no caller awaits the verdicts.
    this.#verdicts = suppressUnhandledRejection(promise);
  }

  /** Returns undefined if an amount exceeds the supply of ether, which a batch cannot score. */
  async add(
    target: string,
    rows: readonly Transaction[],
    collectsActivity: boolean,
  ): Promise<Verdict | undefined> {
    // An invalid history keeps its file index, so that its valid rows join no other history.
    const file = this.#targets.push(target) - 1;
    let isEther = true;
    const onHugeAmount = () => (isEther = false);
    this.#hasStatus[file] = callNative(() =>
      appendObjects(this.#ledger, rows, 0, rows.length, { file, onHugeAmount, collectsActivity }),
    ).hasStatus;
    if (this.#targets.length >= maxBatchSize) this.#start();
    return isEther ? getElement(await this.#verdicts, file) : undefined;
  }

  async #scoreHistories(pipeline: Pipeline, explainer: HistoryExplainer): Promise<Verdict[]> {
    const { factory } = pipeline;
    const scope = factory.policy.reasonScope ?? 'all';
    const { graphs, explanations } = await explainer.explainHistories(this.#ledger, this.#targets);
    using _ = graphs;
    const verdicts = this.#targets.map((target, index) => {
      const explanation = getElement(explanations, index);
      const verdict =
        findIneligibleVerdict(pipeline, graphs, index) ??
        factory.createVerdict(target, explanation);
      if (factory.isInScope(verdict, scope)) factory.addReasons(verdict, explanation);
      if (!this.#hasStatus[index]) addUnknownStatusNote(verdict);
      return verdict;
    });
    await annotateVerdicts(pipeline, verdicts, graphs, scope, { threads: 1 });
    return verdicts;
  }
}
