// Validates and converts the fields of in-memory transactions. `row` is the transaction's index.

import { realConstants } from '../../../util/constants.ts';
import { TsgnError } from '../../../util/errors.ts';
import { formatValue } from '../../../util/format.ts';
import { etherSupply } from '../inference/unit-choice.ts';

const { maxAmount, maxUnixSeconds, maxUnixMilliseconds, maxUnixMicroseconds } = realConstants;

/** Creates the error for an invalid `field`, or for the transaction itself if `field` is empty. */
export function createRowError(
  row: number,
  field: string,
  expected: string,
  received: unknown,
  remedy?: string,
): TsgnError {
  const path = `transactions[${row}]${field && `.${field}`}`;
  const message = `${path} must be ${expected}, received ${formatValue(received)}.`;
  return new TsgnError('INVALID_INPUT', remedy ? `${message} ${remedy}` : message, {
    expected,
    received,
  });
}

export function parseIdentifier(row: number, field: string, value: unknown): string {
  if (typeof value === 'string' && value.trim() !== '') return value;
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return String(value);
  throw createRowError(row, field, 'an address or an integer', value);
}

/** An `amount` above the supply of ether calls `onHugeAmount`, or throws if that is undefined. */
export function parseAmount(row: number, amount: unknown, onHugeAmount?: () => void): number {
  if (typeof amount !== 'number' || !(amount >= 0 && amount <= maxAmount))
    throw createRowError(row, 'amount', 'a number from 0 to 1e78', amount);
  if (amount <= etherSupply) return amount;
  if (!onHugeAmount) {
    const expected = `at most ${etherSupply} ether`;
    throw createRowError(row, 'amount', expected, amount, 'Pass wei as a bigint in value.');
  }
  onHugeAmount();
  return amount;
}

export function convertWeiToEther(row: number, wei: unknown): number {
  const ether = typeof wei === 'bigint' ? Number(`${wei}e-18`) : NaN;
  if (ether >= 0 && ether <= maxAmount) return ether;
  throw createRowError(row, 'value', 'a non-negative bigint of wei', wei, 'Pass ether as amount.');
}

/**
 * Converts a Date or a Unix time to seconds. As in a file, the magnitude of a number distinguishes
 * seconds, milliseconds, microseconds and nanoseconds. Returns NaN for any other value.
 */
export function toUnixSeconds(time: unknown): number {
  if (time instanceof Date) return time.getTime() / 1000;
  const ticks = typeof time === 'bigint' ? Number(time) : time;
  if (typeof ticks !== 'number' || !Number.isFinite(ticks)) return NaN;
  if (ticks < maxUnixSeconds) return ticks;
  if (ticks < maxUnixMilliseconds) return ticks / 1e3;
  return ticks / (ticks < maxUnixMicroseconds ? 1e6 : 1e9);
}

export function parseTimestamp(row: number, time: unknown): number {
  const seconds = toUnixSeconds(time);
  if (Number.isNaN(seconds)) throw createRowError(row, 'timestamp', 'Unix seconds', time);
  return seconds;
}
