import { checkAddresses, createAddressSet } from '../extract/selection.ts';
import {
  type Moment,
  parseTimeBound,
  type ReadOptions,
  resolveReadSettings,
} from '../read/ledger/options.ts';
import { amountCellNames } from '../read/ledger/schema/amount-cells.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { TraceDirection } from '../util/trace-types.ts';
import { checkChoice, checkLimit, checkNumber, createOptionError } from '../util/validation.ts';
import { type BlocklistOptions, prepareBlocklist } from './blocklist.ts';

export interface TraceOptions extends Omit<ReadOptions, 'keep' | 'activity'>, BlocklistOptions {
  /** The sources, whose transfers are traced in full. */
  addresses: readonly string[];
  /** `forward` follows what the sources sent, and `backward` what they received. Default: `forward`. */
  direction?: TraceDirection;
  /** The most transfers on a path that is followed. Default: no limit. */
  hops?: number;
  /** The smallest carried amount that is followed. Default: 0. */
  minAmount?: number;
  /** Addresses, such as exchanges, whose transfers are not followed. A source is never a stop. */
  stop?: readonly string[];
  /**
   * The time of the sources' first traced transfer, or of the last one in a backward trace. Unlike
   * with `since` and `until`, the other rows still count in the balances.
   */
  start?: Moment;
  /** Whether to keep the carrying transfers. Default: true. */
  transfers?: boolean;
  /** Keeps every digit of the amounts for `writeTraceReport`, at about 60 bytes a row. Default: false. */
  exactAmounts?: boolean;
}

/** The validated options of a trace. A limit that is not set is infinite, or 0 for `minAmount`. */
export type TraceSettings = ReturnType<typeof resolveTraceSettings>;

function checkBoolean(option: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw createOptionError(option, 'true or false', value);
}

export function resolveTraceSettings(options: TraceOptions) {
  checkOptionNames(options);
  const { addresses, hops = Infinity, minAmount = 0, stop = [], start, transfers = true } = options;
  const sources = [...new Set(checkAddresses('addresses', addresses))];
  if (sources.length === 0) throw createOptionError('addresses', 'at least one address', addresses);
  const keep = checkBoolean('exactAmounts', options.exactAmounts ?? false)
    ? amountCellNames
    : undefined;
  const direction = checkChoice('direction', options.direction ?? 'forward', [
    'forward',
    'backward',
  ]);
  const isBackward = direction === 'backward';
  const unlimitedStart = isBackward ? Infinity : -Infinity;
  const isAmount = (amount: number) => amount >= 0 && amount < Infinity;
  return {
    reading: { ...resolveReadSettings(options), keep },
    sources,
    direction,
    maxHops: checkLimit('hops', hops, 1),
    minAmount: checkNumber('minAmount', minAmount, 'a number of 0 or more', isAmount),
    stops: [...createAddressSet('stop', stop)],
    start: start === undefined ? unlimitedStart : parseTimeBound('start', start, isBackward),
    blocklist: prepareBlocklist(options.blocklist),
    logsTransfers: checkBoolean('transfers', transfers),
  };
}
