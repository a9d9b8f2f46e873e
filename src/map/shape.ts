import type { GraphSet } from '../extract/graph-set.ts';
import type { NativeCalendarSlicing, NativeShape, NativeSlicing } from '../runtime/addon/index.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkChoice, createArgumentError } from '../util/validation.ts';
import { type CalendarSliceOptions, checkCalendarSlicing, getNativeTargets } from './slices.ts';
import { toNativeTextColumns } from './transfer-columns.ts';
import {
  type BuiltVariant,
  builtVariants,
  checkGapOptions,
  checkMapping,
  type GapOptions,
  type Mapping,
} from './variants.ts';

export interface ShapeOptions extends GapOptions, CalendarSliceOptions {
  /** Default: `tsgn`. */
  variant?: BuiltVariant;
}

/** A buildable variant, with the options that determine its edges. */
export type Shape =
  | Mapping
  | { variant: 'transfers' }
  | ((NativeSlicing | NativeCalendarSlicing) & { variant: 'teg' });

export function checkShape(options: ShapeOptions): Shape {
  const variant = checkChoice('variant', options.variant ?? 'tsgn', builtVariants);
  if (variant === 'teg') {
    checkGapOptions([variant], options);
    return { variant, ...checkCalendarSlicing(options) };
  }
  for (const option of ['slices', 'sliceSeconds', 'maxLinks'] as const) {
    if (options[option] === undefined) continue;
    throw createArgumentError(
      msg`${citeOption(option)} requires ${citeOption('variant', 'teg')}, received ${citeOption('variant', variant)}.`,
      { option, received: options[option] },
    );
  }
  if (variant !== 'transfers') return checkMapping(variant, options);
  checkGapOptions([variant], options);
  return { variant };
}

export const toNativeShape = (shape: Shape, graphs: GraphSet): NativeShape =>
  shape.variant === 'teg'
    ? { ...shape, targets: getNativeTargets(graphs) }
    : { ...shape, textColumns: toNativeTextColumns(shape.variant, graphs) };
