// One split of a robustness measurement.

import type { GraphSet } from '../../extract/graph-set.ts';
import { throwIfRejected } from '../../extract/rejects.ts';
import {
  isAddressVectorLearner,
  isLinkRanker,
  type LinkRanker,
  type Ranking,
} from '../../methods/core/capabilities.ts';
import { getLabels } from '../../methods/core/examples.ts';
import type { Method } from '../../methods/core/method.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { getElement, sum } from '../../util/collections.ts';
import { createInternalError, TsgnError } from '../../util/errors.ts';
import { formatCount } from '../../util/format.ts';
import { citeOption, msg } from '../../util/message.ts';
import { createRandom } from '../../util/random.ts';
import { toEvaluatedMethod, toRankedScore } from '../evaluated-method.ts';
import type { Attack, RobustnessPlan } from './options.ts';
import {
  type AddedTransactions,
  countAdded,
  countDilution,
  drawDilution,
  drawLinkTransactions,
  extendGraphs,
  type GraphSummary,
} from './perturb.ts';

/** A labelled graph, with the transactions that a perturbation has added. */
export interface Sample {
  address: string;
  label: 0 | 1;
  index: number;
  summary: GraphSummary;
  /** Selects the graph's stream of random numbers. */
  rank: number;
  added: AddedTransactions;
}

export interface Setup extends RobustnessPlan {
  graphs: GraphSet;
  method: Method;
  /** The network whose gradient ranks links: `method` itself, or a surrogate. */
  rankingMethod: Method;
  /** The node count that a link rate is a fraction of. */
  nodeCount: number;
}

export interface FittedMethod {
  score(test: readonly Sample[]): Promise<Float64Array>;
  ranker: LinkRanker | undefined;
}

const maxAddedCount = 50e6;

export class Trial {
  readonly #setup: Setup;
  readonly #seed: number;
  readonly #callOptions: CallOptions;

  constructor(setup: Setup, seed: number, callOptions: CallOptions) {
    this.#setup = setup;
    this.#seed = seed;
    this.#callOptions = callOptions;
  }

  async fit(method: Method, train: readonly Sample[]): Promise<FittedMethod> {
    const [seed, callOptions, labels] = [this.#seed, this.#callOptions, getLabels(train)];
    if (isAddressVectorLearner(method)) {
      // A walk method's vectors depend on all the graphs, so each perturbation needs a new fit.
      const score = async (test: readonly Sample[]) => {
        const items = await this.#describe(method, [...train, ...test]);
        const split = { id: 0, test: items.splice(train.length), train: items, labels };
        const scoreSplit = await toEvaluatedMethod(method).fitSplit(split, seed, callOptions);
        return (await scoreSplit(seed)).map(toRankedScore);
      };
      return { score, ranker: undefined };
    }
    const classifier = await method.fit(
      await this.#describe(method, train),
      labels,
      seed,
      callOptions,
    );
    return {
      score: async (test) => classifier.predict(await this.#describe(method, test), callOptions),
      ranker: isLinkRanker(classifier) ? classifier : undefined,
    };
  }

  /** Returns a function that perturbs the sample in `row` under `budget`. */
  async createPerturber(
    { perturbation, budgets }: Attack,
    samples: readonly Sample[],
    ranker: LinkRanker | undefined,
    ranking: Ranking,
  ): Promise<(row: number, budget: number) => Sample> {
    const { slices, rankingMethod, nodeCount } = this.#setup;
    const strongestBudget = getElement(budgets, budgets.length - 1);
    const toPerturber =
      (
        drawAdded: (
          summary: GraphSummary,
          row: number,
          budget: number,
          random: () => number,
        ) => AddedTransactions,
      ) =>
      (row: number, budget: number) => {
        const sample = getElement(samples, row);
        const random = createRandom(this.#seed, sample.rank);
        return { ...sample, added: drawAdded(sample.summary, row, budget, random) };
      };
    if (perturbation === 'ratio') {
      checkAddedCount(
        'ratios',
        sum(samples.map(({ summary }) => countDilution(summary, strongestBudget))),
      );
      return toPerturber((summary, _, ratio, random) =>
        drawDilution(summary, ratio, slices, random),
      );
    }
    if (!ranker) throw createInternalError(`${rankingMethod.settings.method} cannot rank links.`);
    const getLinkCount = (rate: number) => Math.max(1, Math.floor(rate * nodeCount + 1e-9));
    const request = { count: getLinkCount(strongestBudget), ranking };
    const getMaxLinkCount = ({ summary }: Sample) =>
      Math.min(request.count, slices * summary.addressCount ** 2);
    checkAddedCount('rates', sum(samples.map(getMaxLinkCount)));
    const items = await this.#describe(rankingMethod, samples);
    const links = await ranker.rankLinks(items, getLabels(samples), request, this.#callOptions);
    return toPerturber((summary, row, rate, random) =>
      drawLinkTransactions(
        summary,
        getElement(links, row),
        getLinkCount(rate),
        ranker.sliceCount,
        random,
      ),
    );
  }

  /** Returns `train`, and for each attack a copy of each sample under a random budget. */
  async augment(train: readonly Sample[], ranker: LinkRanker | undefined): Promise<Sample[]> {
    const random = createRandom(this.#seed, -1);
    const copies: Sample[][] = [];
    for (const attack of this.#setup.attacks) {
      // The gradient's magnitude does not depend on the label, so the links cannot leak the label.
      const perturb = await this.createPerturber(attack, train, ranker, 'absolute');
      const drawBudget = () =>
        getElement(attack.budgets, Math.floor(random() * attack.budgets.length));
      copies.push(train.map((_, row) => perturb(row, drawBudget())));
    }
    return [...train, ...copies.flat().filter(({ added }) => countAdded(added) > 0)];
  }

  async #describe(method: Method, samples: readonly Sample[]): Promise<unknown[]> {
    using selected = this.#setup.graphs.select(samples.map(({ index }) => index));
    const additions = samples.map(({ added }) => added);
    using graphs = await extendGraphs(selected, additions, this.#callOptions);
    const { items, rejects } = await method.describe(graphs, this.#callOptions);
    throwIfRejected(rejects);
    return items;
  }
}

function checkAddedCount(option: string, count: number): void {
  if (count <= maxAddedCount) return;
  throw new TsgnError(
    'LIMIT_EXCEEDED',
    msg`The strongest budget of ${citeOption(option)} adds ${formatCount(count)} transactions; the maximum is ${formatCount(maxAddedCount)}. Use a weaker budget, or fewer graphs.`,
    { option, expected: `at most ${maxAddedCount} added transactions`, received: count },
  );
}
