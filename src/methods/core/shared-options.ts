// Options that several method families take. Where a lower layer has the same option, its check
// provides the range.

import { checkTreeCount } from '../../estimators/trees.ts';
import { checkMapping, variants } from '../../map/variants.ts';
import { defaultForestTreeCount } from '../../util/defaults.ts';
import { checkNumber, checkPositiveFraction } from '../../util/validation.ts';
import {
  defineBooleanOption,
  defineChoiceOption,
  defineIntegerOption,
  defineNumberOption,
  type OptionSpec,
} from './option-spec.ts';

/** Defines a numeric option that `checkValue`, a check of a lower layer, validates. */
export function defineDelegatedOption(
  help: string,
  checkValue: (value: number) => unknown,
  type: 'number' | 'fraction' = 'number',
): OptionSpec<number> {
  const check = (name: string, value: unknown) => {
    const number = checkNumber(name, value, 'a number', () => true);
    checkValue(number);
    return number;
  };
  return { type, help, check };
}

export const variantOption = {
  ...defineChoiceOption('the graph variant that the method reads in addition to tn', variants),
  default: 'temporal',
};

export const gapOptions = {
  maxGapSeconds: defineDelegatedOption(
    'for temporal and multiple: the maximum time between linked transactions',
    (maxGapSeconds) => checkMapping('temporal', { maxGapSeconds }),
  ),
  gapQuantile: defineDelegatedOption(
    "for temporal and multiple: the fraction of each graph's edges to keep, shortest gaps first",
    (gapQuantile) => checkMapping('temporal', { gapQuantile }),
    'fraction',
  ),
  linkEqualTimes: defineBooleanOption(
    'for temporal and multiple: also link transactions of the same second',
  ),
};

export const treesOption = {
  ...defineDelegatedOption('the number of trees', checkTreeCount),
  default: defaultForestTreeCount,
};

export const componentsOption = {
  ...defineIntegerOption('the maximum number of PCA components that the forest reads', 1),
  defaultDescription: 'the value of dimensions',
};

export const epochsOption = defineIntegerOption('the maximum number of training epochs', 1, 1e6);

export const learningRateOption = defineNumberOption('the step size', checkPositiveFraction);
