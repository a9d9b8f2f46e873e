// Transaction evolution graphs: a graph's time span is divided into equal slices with separate links.

import type { GraphSet, Reject } from '../extract/graph-set.ts';
import { createReject } from '../extract/rejects.ts';
import { addon, type NativeCalendarSlicing, type NativeSlicing } from '../runtime/addon/index.ts';
import { callNative } from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import { integerConstants, realConstants } from '../util/constants.ts';
import { defaultSliceCount } from '../util/defaults.ts';
import { formatCount } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkInteger, checkLimit, createArgumentError } from '../util/validation.ts';

export interface SliceOptions {
  /** The number of equal periods between a graph's first and last transaction. Default: 10. */
  slices?: number;
  /** The maximum link count of a slice; the latest are kept. Default: no limit, or 2,000 for a neural network. */
  maxLinks?: number;
}

export interface CalendarSliceOptions extends SliceOptions {
  /** Instead of `slices`: the duration of a slice. Slices start at its multiples in Unix time. */
  sliceSeconds?: number;
}

/** A fixed number of slices for each graph, or calendar slices of a fixed duration. */
export type Slicing = Pick<NativeSlicing, 'slices'> | Pick<NativeCalendarSlicing, 'sliceSeconds'>;

/** The time slices of one graph, which are consecutive and of equal duration. */
export interface SliceRange {
  startTime: number;
  sliceSeconds: number;
  sliceCount: number;
}

export function checkSlicing(
  { slices = defaultSliceCount, maxLinks = Infinity }: SliceOptions,
  maxSliceCount: number = integerConstants.maxSliceCount,
): NativeSlicing {
  return {
    slices: checkInteger('slices', slices, 1, maxSliceCount),
    maxLinks: checkLimit('maxLinks', maxLinks, 1),
  };
}

export function checkCalendarSlicing(
  options: CalendarSliceOptions,
): NativeSlicing | NativeCalendarSlicing {
  const { sliceSeconds } = options;
  const slicing = checkSlicing(options);
  if (sliceSeconds === undefined) return slicing;
  if (options.slices !== undefined)
    throw createArgumentError(
      msg`Set either ${citeOption('slices')} or ${citeOption('sliceSeconds')}, not both.`,
      { option: 'sliceSeconds', received: sliceSeconds },
    );
  return {
    sliceSeconds: checkInteger('sliceSeconds', sliceSeconds, 1, realConstants.maxUnixSeconds),
    maxLinks: slicing.maxLinks,
  };
}

/** Returns each graph's target in the addon's format: an empty string if the graph has none. */
export const getNativeTargets = (graphs: GraphSet) =>
  graphs.graphs.map(({ target }) => target ?? '');

/** Returns the start time, the total duration and the count of the slices of a non-empty graph. */
function measureSlices(graphs: GraphSet, index: number, slicing: Slicing) {
  const firstTime = graphs.firstTimestamp(index);
  if (firstTime === Infinity) return undefined;
  const lastTime = callNative(() => addon.getLastTimestamp(graphs.handle, index));
  if ('slices' in slicing)
    return { startTime: firstTime, duration: lastTime - firstTime, sliceCount: slicing.slices };
  const { sliceSeconds } = slicing;
  const firstSlice = Math.floor(firstTime / sliceSeconds);
  const sliceCount = Math.floor(lastTime / sliceSeconds) - firstSlice + 1;
  return { startTime: firstSlice * sliceSeconds, duration: sliceCount * sliceSeconds, sliceCount };
}

/** Returns the slices of graph `index`, or undefined for an empty graph. */
export function getSliceRange(
  graphs: GraphSet,
  index: number,
  slicing: Slicing,
): SliceRange | undefined {
  const slices = measureSlices(graphs, index, slicing);
  if (!slices) return undefined;
  const { startTime, duration, sliceCount } = slices;
  return { startTime, sliceSeconds: duration / sliceCount, sliceCount };
}

/** Returns the start time of each slice and the end time of the last, or [] for an empty graph. */
export function getSliceBounds(graphs: GraphSet, index: number, slicing: Slicing): number[] {
  const slices = measureSlices(graphs, index, slicing);
  if (!slices) return [];
  const { startTime, duration, sliceCount } = slices;
  return range(0, sliceCount + 1).map((slice) => startTime + (slice * duration) / sliceCount);
}

/** Returns a reject if graph `index` spans more calendar slices than the limit. */
export function findSliceCountReject(
  graphs: GraphSet,
  index: number,
  slicing: Slicing,
): Reject | undefined {
  if ('slices' in slicing) return undefined;
  const { maxSliceCount } = integerConstants;
  const size = measureSlices(graphs, index, slicing)?.sliceCount ?? 0;
  if (size <= maxSliceCount) return undefined;
  return createReject(
    { graph: getElement(graphs.graphs, index).name, measure: 'slices', size },
    msg`the limit is ${formatCount(maxSliceCount)}; raise ${citeOption('sliceSeconds')}, or shorten the time span with ${citeOption('since')} and ${citeOption('until')}`,
  );
}
