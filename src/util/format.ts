/** Formats 1234567 as "1,234,567" in every locale, without the cost of loading `Intl`. */
export function formatCount(count: number): string {
  const digits = String(Math.round(count));
  return digits.length > 3 ? digits.replaceAll(/\B(?=(\d{3})+$)/g, ',') : digits;
}

/** Formats a count with its noun, as in "1 graph" or "1,200 graphs". */
export function pluralize(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatCount(count)} ${count === 1 ? singular : plural}`;
}

/** Returns the decimal 0.`digits` × 10^`integerLength`, without an exponent. */
export function insertDecimalPoint(digits: string, integerLength: number): string {
  if (integerLength >= digits.length) return digits.padEnd(integerLength, '0');
  return integerLength > 0
    ? `${digits.slice(0, integerLength)}.${digits.slice(integerLength)}`
    : `0.${'0'.repeat(-integerLength)}${digits}`;
}

/** Returns the shortest decimal that parses to the non-negative `value`, without an exponent. */
export function formatDecimal(value: number): string {
  const [mantissa = '', exponent] = String(value).split('e');
  return exponent === undefined
    ? mantissa
    : insertDecimalPoint(mantissa.replace('.', ''), Number(exponent) + 1);
}

/** Formats Unix `seconds` as in "2024-01-31T23:59:59Z", or as a number if no date has that value. */
export function formatIsoTime(seconds: number): string {
  return new Date(seconds * 1000).toJSON()?.replace('.000', '') ?? String(seconds);
}

/** Formats a size with three significant digits and a decimal unit, as in "1.25 MB". */
export function formatBytes(bytes: number): string {
  const units = ['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const exponent = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** exponent).toPrecision(3))} ${units[exponent]}`;
}

const isPlainObject = (value: unknown): value is object =>
  value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;

function formatScalar(value: unknown): string {
  if (typeof value === 'string')
    return JSON.stringify(value.length > 80 ? `${value.slice(0, 77)}...` : value);
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null && !(value instanceof Date)
    ? 'an object'
    : String(value);
}

/**
 * Formats a user's value for a message. A string is quoted, escaped and truncated to 80 characters.
 * An array or a plain object is expanded by one level, to at most 5 entries.
 */
export function formatValue(value: unknown): string {
  if (Array.isArray(value)) return `[${formatList(value.map(formatScalar))}]`;
  if (!isPlainObject(value)) return formatScalar(value);
  const entries = Object.entries(value).map(
    ([key, item]) => `${/^\w{1,80}$/.test(key) ? key : formatScalar(key)}: ${formatScalar(item)}`,
  );
  return entries.length > 0 ? `{ ${formatList(entries)} }` : '{}';
}

/** Joins the first `maxCount` items with commas, and appends the count of the others. */
export function formatList(items: readonly string[], maxCount = 5): string {
  const suffix = items.length > maxCount ? ` and ${formatCount(items.length - maxCount)} more` : '';
  return items.slice(0, maxCount).join(', ') + suffix;
}
