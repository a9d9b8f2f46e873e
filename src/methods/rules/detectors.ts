// The three detectors of TEGDetector's paper that consist of one measure and a threshold.

import {
  checkRatio,
  computeCentralRatios,
  type RatioOptions,
  ratioKinds,
} from '../../describe/central-ratio.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { checkSlicing, type SliceOptions } from '../../map/slices.ts';
import { addon } from '../../runtime/addon/index.ts';
import { runTask } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { citeOption, msg } from '../../util/message.ts';
import { checkNumber, checkOpenUnitInterval, createArgumentError } from '../../util/validation.ts';
import { defineMethod } from '../core/definition.ts';
import { defineChoiceOption, defineNumberOption, type OptionValues } from '../core/option-spec.ts';
import { defineDelegatedOption } from '../core/shared-options.ts';
import { createRuleMethod, type Rule } from './rule.ts';

export interface FastOptions extends RatioOptions {
  /** The central ratio above which an account is suspect. Default: fitted to the training graphs. */
  ratioThreshold?: number;
}

export interface RuleOptions extends FastOptions, SliceOptions {
  /** For `repeat`: the fraction of the slices whose pairs later slices may repeat. Default: 0.7. */
  earlyShare?: number;
}

export const ratioOptions = {
  ratio: {
    ...defineChoiceOption('what the central ratio measures', ratioKinds),
    default: checkRatio({}),
  },
  ratioThreshold: {
    ...defineNumberOption(
      'the central ratio above which an account is suspect',
      (name, value) => checkNumber(name, value, 'at least 0 and below 1', (x) => x >= 0 && x < 1),
      'fraction',
    ),
    defaultDescription: 'fitted in training',
  },
};

const slicesOption = {
  ...defineDelegatedOption('the number of equal periods in a history', (slices) =>
    checkSlicing({ slices }),
  ),
  default: checkSlicing({}).slices,
};

function requireTwoHops(graphs: GraphSet): void {
  const { form } = graphs.provenance;
  const isStar = (count: number, index: number) => graphs.targetTransactions(index) === count;
  const areStars =
    form === 'star' ||
    (form === 'whole' && graphs.size > 0 && graphs.transactionCounts.every(isStar));
  if (!areStars) return;
  throw new TsgnError(
    'INVALID_INPUT',
    msg`The central transaction ratio needs two hops: in a star it is always 1. Use inputs that include the counterparties' transactions, and set ${citeOption('hops', 2)}.`,
    { option: 'hops', expected: '2', received: 1 },
  );
}

export function createRatioRule(values: OptionValues<typeof ratioOptions>): Rule {
  const { ratio, ratioThreshold } = values;
  return {
    settings: { method: 'fast', ratio },
    measureName: `its central ratio by ${ratio}`,
    threshold: ratioThreshold,
    measure(graphs, callOptions) {
      requireTwoHops(graphs);
      return computeCentralRatios(graphs, { ...callOptions, ratio });
    },
  };
}

export const fast = defineMethod({
  name: 'fast',
  options: ratioOptions,
  create: (values) => createRuleMethod(createRatioRule(values)),
});

export const density = defineMethod({
  name: 'density',
  options: { slices: slicesOption },
  create: ({ slices }) =>
    createRuleMethod({
      settings: { method: 'density', slices },
      measureName: 'the share of its periods with a transaction',
      threshold: 0.5,
      measure: (graphs, callOptions) =>
        runTask('describe', callOptions, (task) =>
          addon.computeSliceDensities(task, graphs.handle, slices),
        ),
    }),
});

export const repeat = defineMethod({
  name: 'repeat',
  options: {
    slices: slicesOption,
    earlyShare: {
      ...defineNumberOption('the fraction of early slices', checkOpenUnitInterval, 'fraction'),
      default: 0.7,
    },
  },
  create({ slices, earlyShare }) {
    const earlySliceCount = Math.round(earlyShare * slices);
    if (earlySliceCount === 0 || earlySliceCount === slices) {
      throw createArgumentError(
        msg`repeat needs an early and a late slice, but ${citeOption('earlyShare', earlyShare)} makes ${earlySliceCount} of ${slices} early. Raise ${citeOption('slices')}.`,
        { option: 'slices', received: slices },
      );
    }
    return createRuleMethod({
      settings: { method: 'repeat', slices, earlyShare },
      measureName: 'the share of late transactions that repeat an early pair',
      threshold: 0.1,
      measure: (graphs, callOptions) =>
        runTask('describe', callOptions, (task) =>
          addon.computeRepeatFractions(task, graphs.handle, slices, earlySliceCount),
        ),
    });
  },
});
