import { checkSlicing } from '../../map/slices.ts';
import { isDifferentiable, type Ranking, rankings } from '../../methods/core/capabilities.ts';
import type { LearnOptions } from '../../methods/core/examples.ts';
import type { Method } from '../../methods/core/method.ts';
import { networkDefinitions } from '../../methods/neural/models/registry.ts';
import type { MethodOptions } from '../../methods/registry.ts';
import {
  checkChoice,
  checkInteger,
  checkNumber,
  checkOpenUnitInterval,
  checkPositiveFraction,
  checkSeed,
  createArgumentError,
  createOptionError,
} from '../../util/validation.ts';

export const perturbations = ['ratio', 'gradient'] as const;
export type Perturbation = (typeof perturbations)[number];

export interface RobustnessOptions extends MethodOptions, LearnOptions {
  /** How transactions are added. Default: both kinds for a neural network, else `ratio`. */
  perturbation?: Perturbation;
  /** For `ratio`: the central ratios to dilute below. Default: 0.8, 0.6, 0.4 and 0.2. */
  ratios?: readonly number[];
  /** For `gradient`: links to add, as fractions of the largest graph's nodes. Default: 0.1 to 0.5. */
  rates?: readonly number[];
  /** `absolute`, the default, follows the paper's code. `positive` adds only links that raise the loss. */
  ranking?: Ranking;
  /** Also train on perturbed copies of the training graphs. */
  trainPerturbed?: boolean;
  /** The number of random splits. Default: 5. */
  repeats?: number;
  /** The fraction of the accounts to train on. Default: 0.7. */
  trainShare?: number;
}

export interface Attack {
  perturbation: Perturbation;
  /** In increasing order of strength. */
  budgets: number[];
}

function checkBudgets(option: string, budgets: unknown, check: (budget: unknown) => number) {
  if (!Array.isArray(budgets) || budgets.length === 0)
    throw createOptionError(option, 'a non-empty list of numbers', budgets);
  return [...new Set(budgets.map(check))].toSorted((a, b) => a - b);
}

function checkAttacks(method: Method, options: RobustnessOptions): Attack[] {
  const {
    perturbation,
    ratios = [0.8, 0.6, 0.4, 0.2],
    rates = [0.1, 0.2, 0.3, 0.4, 0.5],
  } = options;
  const isNetwork = isDifferentiable(method);
  const defaultKinds = isNetwork ? perturbations : ['ratio'];
  const kinds = perturbation
    ? [checkChoice('perturbation', perturbation, perturbations)]
    : defaultKinds;
  if (!isNetwork && (kinds.includes('gradient') || (options.rates ?? options.ranking))) {
    const received = method.settings.method;
    const expected = `one of ${networkDefinitions.map(({ name }) => name).join(', ')}`;
    throw createArgumentError(`${received} has no gradient. The method must be ${expected}.`, {
      option: 'method',
      expected,
      received,
    });
  }
  const checkRatio = (ratio: unknown) =>
    checkNumber('ratios', ratio, 'from 0.01 to 1', (value) => value >= 0.01 && value <= 1);
  const attacks: Attack[] = [
    { perturbation: 'ratio', budgets: checkBudgets('ratios', ratios, checkRatio).toReversed() },
    {
      perturbation: 'gradient',
      budgets: checkBudgets('rates', rates, (rate) => checkPositiveFraction('rates', rate)),
    },
  ];
  return attacks.filter((attack) => kinds.includes(attack.perturbation));
}

export function checkRobustness(method: Method, options: RobustnessOptions) {
  return {
    attacks: checkAttacks(method, options),
    ranking: checkChoice('ranking', options.ranking ?? 'absolute', rankings),
    slices: checkSlicing(options).slices,
    repeats: checkInteger('repeats', options.repeats ?? 5, 1, 1e6),
    trainShare: checkOpenUnitInterval('trainShare', options.trainShare ?? 0.7),
    seed: checkSeed(options.seed),
  };
}

export type RobustnessPlan = ReturnType<typeof checkRobustness>;
