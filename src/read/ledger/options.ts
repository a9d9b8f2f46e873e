import { addon } from '../../runtime/addon/index.ts';
import { type CallOptions, callNative } from '../../runtime/task.ts';
import { formatValue } from '../../util/format.ts';
import { citeOption, msg } from '../../util/message.ts';
import { checkChoice, createArgumentError, createOptionError } from '../../util/validation.ts';
import type { WarningOptions } from '../../util/warnings.ts';
import type { DateOrder } from './inference/format-inference.ts';
import { toUnixSeconds } from './memory/row-values.ts';
import { type ColumnNames, checkColumnNames } from './schema/columns.ts';
import { checkKeptColumns, type KeepOptions } from './schema/kept-columns.ts';
import type { Unit } from './schema/layouts.ts';

/** Unix seconds, a Date, or an ISO date or time, which is UTC unless it names a zone. */
export type Moment = number | Date | string;

export interface ActivityOptions {
  /**
   * Whether to keep what a flow model uses besides the graph: failed transactions, token transfers,
   * nonces and call data. By default they are kept unless the call that consumes a stream ignores them.
   */
  activity?: boolean;
}

/**
 * `optional` keeps the activity for a consumer that is not known yet. `required` also selects the
 * accounts that have no edge, and does not report the activity's rows as skipped. `merged` is
 * like `required`, but ignores the option `asset` and makes the transfers of every asset edges, so
 * only a consumer that tells the assets apart may read its graphs.
 */
export type ActivityMode = 'none' | 'optional' | 'required' | 'merged';

/** How a consumer of graphs reads its inputs, where the user's options leave that open. */
export interface ReadDefaults {
  /** @internal The mode if the option `activity` is not set. Default: `none`. */
  defaultActivity?: ActivityMode;
  /** @internal Inputs with several tokens and no coin give graphs of the coin, which have no edges. */
  allowsAmbiguousAsset?: boolean;
}

export const isActivityRequired = (mode: ActivityMode) => mode === 'required' || mode === 'merged';

export function resolveActivityMode(
  { activity }: ActivityOptions,
  defaultMode: ActivityMode = 'none',
): ActivityMode {
  if (activity === undefined) return defaultMode;
  const requiredMode = isActivityRequired(defaultMode) ? defaultMode : 'required';
  if (typeof activity === 'boolean') return activity ? requiredMode : 'none';
  throw createOptionError('activity', 'true or false', activity);
}

export interface ReadOptions extends ActivityOptions, KeepOptions, CallOptions, WarningOptions {
  /** A token's contract address. Default: the native coin. */
  asset?: string;
  /** The unit of the amounts, for files whose layout does not state one. */
  unit?: Unit;
  columns?: ColumnNames;
  /** The order of day and month. Required only where every date of a column is ambiguous. */
  dateOrder?: DateOrder;
  /** Files that give each transaction's status and created contract. */
  receipts?: string | readonly string[];
  /** Files that give each block's time. */
  blocks?: string | readonly string[];
  /** The inclusive start of the time window. */
  since?: Moment;
  /** The inclusive end of the time window. A date with no time includes that entire day. */
  until?: Moment;
  /** Count rows that cannot be read, instead of stopping at the first. */
  skipBadRows?: boolean;
  /** A budget in bytes, or text such as "4GB". Default: 2 GB. */
  memory?: number | string;
}

/** The validated options that determine which rows are read and how they are parsed. */
export interface ReadSettings {
  asset: string | undefined;
  unit: Unit | undefined;
  columns: ColumnNames;
  dateOrder: DateOrder | undefined;
  since: number;
  until: number;
  skipBadRows: boolean;
  keep: string[] | undefined;
}

export const defaultMemoryBytes = 2e9;
const minMemoryBytes = 1e6;

export function toPathList(
  option: string,
  paths: string | readonly string[] | undefined,
): string[] {
  const list: unknown[] = paths === undefined ? [] : [paths].flat();
  if (list.every((path) => typeof path === 'string')) return list;
  throw createOptionError(option, 'a path or a list of paths', paths);
}

export function parseMemory(memory: number | string): number {
  const [, number, prefix = '', binary] =
    /^([\d.]+) *([kmgt]?)(i?)b?$/i.exec(String(memory).trim()) ?? [];
  const exponent = prefix === '' ? 0 : 'kmgt'.indexOf(prefix.toLowerCase()) + 1;
  const bytes = Number(number) * (binary ? 1024 : 1000) ** exponent;
  if (bytes >= minMemoryBytes) return bytes;
  throw createOptionError('memory', '1MB or more, written as in 512MB or 4GB', memory);
}

/** Returns Unix seconds. A date without a time is the end of that day if `isEnd`, else its start. */
export function parseTimeBound(option: string, bound: Moment, isEnd = option === 'until'): number {
  let seconds = bound instanceof Date ? bound.getTime() / 1000 : NaN;
  const text = String(bound).trim();
  const [, day, timeOfDay, zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*) ?(?:UTC|(Z|[-+]\d\d:\d\d))?)?$/.exec(text) ?? [];
  if (typeof bound === 'string' && /^(19|20)\d\d(\d{4})?$/.test(text)) {
    throw createArgumentError(
      msg`${citeOption(option, text)} could be a date or Unix seconds. Write a date as in 2021-03-04, or seconds as ${text}.0.`,
      { option, received: bound },
    );
  }
  if (typeof bound === 'number' || /^\d+(\.\d+)?$/.test(text)) {
    seconds = Math.abs(Number(bound)) === Infinity ? Number(bound) : toUnixSeconds(Number(bound));
  } else if (day !== undefined && new Date(day).toJSON()?.startsWith(day)) {
    const defaultTime = isEnd ? '23:59:59.999' : '00:00';
    seconds = Date.parse(`${day}T${timeOfDay ?? defaultTime}${zone}`) / 1000;
  }
  if (!Number.isNaN(seconds)) return seconds;
  throw createOptionError(option, 'Unix seconds or a date such as 2021-03-04', bound);
}

export function checkAsset(asset: unknown): string | undefined {
  if (asset === undefined) return undefined;
  if (typeof asset === 'string') return callNative(() => addon.canonicalizeAddress(asset));
  throw createOptionError('asset', 'one contract address', asset);
}

export function resolveReadSettings(options: ReadOptions): ReadSettings {
  const { asset, unit, dateOrder } = options;
  const since = options.since === undefined ? -Infinity : parseTimeBound('since', options.since);
  const until = options.until === undefined ? Infinity : parseTimeBound('until', options.until);
  if (since > until) {
    throw createArgumentError(
      msg`${citeOption('since')} must be at or before ${citeOption('until')}, received ${formatValue(options.since)} and ${formatValue(options.until)}.`,
      { option: 'since', expected: 'at or before until', received: options.since },
    );
  }
  return {
    asset: checkAsset(asset),
    unit: unit === undefined ? undefined : checkChoice('unit', unit, ['ether', 'gwei', 'wei']),
    columns: checkColumnNames(options.columns ?? {}),
    dateOrder:
      dateOrder === undefined ? undefined : checkChoice('dateOrder', dateOrder, ['dmy', 'mdy']),
    since,
    until,
    skipBadRows: options.skipBadRows === true,
    keep: checkKeptColumns(options),
  };
}
