import { formatCount, formatIsoTime } from '../src/util/format.ts';

export { formatDecimal, formatIsoTime } from '../src/util/format.ts';

/** Rounds `amount` to 4 significant digits, or to an integer from 1,000 on. */
export function formatAmount(amount: number): string {
  if (amount !== 0 && (amount < 1e-6 || amount >= 1e12)) return amount.toExponential(2);
  return amount < 1000 ? String(Number(amount.toPrecision(4))) : formatCount(amount);
}

/** Formats Unix `seconds` in UTC, as in "2024-01-31 23:59". */
export const formatTime = (seconds: number) =>
  formatIsoTime(seconds).replace(/T(\d\d:\d\d).*/, ' $1');

export const abbreviate = (name: string) =>
  name.length > 16 ? `${name.slice(0, 8)}…${name.slice(-4)}` : name;
