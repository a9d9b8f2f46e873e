import type { NativeMapping } from '../runtime/addon/index.ts';
import { getElement } from '../util/collections.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  checkChoice,
  checkNumber,
  checkOptions,
  checkPositiveFraction,
  createArgumentError,
  createOptionError,
} from '../util/validation.ts';

export const variants = ['tn', 'tsgn', 'directed', 'temporal', 'multiple'] as const;
export type Variant = (typeof variants)[number];

/** `teg`, a sequence of graphs, and `transfers`, a multigraph, can be built but have no features. */
export const builtVariants = [...variants, 'teg', 'transfers'] as const;
export type BuiltVariant = (typeof builtVariants)[number];

export const weightNames = ['log10', 'log1p', 'mean', 'minimum', 'none'] as const;
export type WeightName = (typeof weightNames)[number];

export const isDirected = (variant: BuiltVariant) => variant !== 'tn' && variant !== 'tsgn';
export const isTimed = (variant: BuiltVariant) => variant === 'temporal' || variant === 'multiple';
/** True for the variants that have one node or one edge for each transfer. */
export const hasTransferRows = (variant: BuiltVariant) =>
  variant === 'multiple' || variant === 'transfers';
/** True for the variants that may have parallel edges and self-loops. */
export const isMultigraph = (variant: BuiltVariant) => variant === 'teg' || variant === 'transfers';
/** True for the variants whose nodes are addresses and whose edges carry an amount. */
export const hasAddressNodes = (variant: BuiltVariant) => variant === 'tn' || isMultigraph(variant);

/** True if the weights are logarithms, which are 32-bit. Other weights are 64-bit. */
export const isLogarithm = (variant: BuiltVariant, weight: WeightName) =>
  !hasAddressNodes(variant) && weight.startsWith('log');

/** Limits on the time between linked transactions, for `temporal` and `multiple`. */
export interface GapOptions {
  maxGapSeconds?: number;
  /** Keeps this fraction of each graph's edges, those with the shortest gaps. */
  gapQuantile?: number;
  /** Also links transactions with equal timestamps, as the code of the TSGN paper's authors does. */
  linkEqualTimes?: boolean;
}

export interface Mapping extends NativeMapping {
  variant: Variant;
}

/** Validates the gap options. One that is not at its default requires a variant with timestamps. */
export function checkGapOptions(
  selectedVariants: readonly BuiltVariant[],
  options: GapOptions,
): Omit<Mapping, 'variant'> {
  checkOptions(options);
  const { maxGapSeconds = Infinity, gapQuantile = 1, linkEqualTimes = false } = options;
  checkChoice('linkEqualTimes', linkEqualTimes, [true, false]);
  checkNumber('maxGapSeconds', maxGapSeconds, '0 or more', (gap) => gap >= 0);
  checkPositiveFraction('gapQuantile', gapQuantile);
  const option =
    (maxGapSeconds < Infinity && 'maxGapSeconds') ||
    (gapQuantile < 1 && 'gapQuantile') ||
    (linkEqualTimes && 'linkEqualTimes');
  if (option && !selectedVariants.some(isTimed)) {
    throw createArgumentError(
      msg`${citeOption(option)} requires the variant temporal or multiple, received ${selectedVariants.join(', ')}.`,
      { option, received: options[option] },
    );
  }
  // `linkEqualTimes: false` is omitted, because manifests store these fields and lack it.
  return { maxGapSeconds, gapQuantile, ...(linkEqualTimes && { linkEqualTimes }) };
}

/** Returns one mapping for each distinct variant. Only those with timestamps use the gap options. */
export function checkMappings(requested: readonly unknown[], options: GapOptions): Mapping[] {
  const selected = [...new Set(requested.map((name) => checkChoice('variant', name, variants)))];
  if (selected.length === 0) throw createOptionError('variant', 'at least one variant', requested);
  const gapSettings = checkGapOptions(selected, options);
  return selected.map((variant) => ({ variant, ...gapSettings }));
}

export function checkMapping(variant: unknown, options: GapOptions): Mapping {
  return getElement(checkMappings([variant], options), 0);
}
