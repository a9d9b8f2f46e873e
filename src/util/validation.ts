// Argument checks. Each `check` function returns the valid value or throws INVALID_ARGUMENT.

import { type DiagnosticDetails, TsgnError } from './errors.ts';
import { formatValue } from './format.ts';
import { citeOption, type Message, msg } from './message.ts';

export function createArgumentError(
  message: string | Message,
  details?: DiagnosticDetails,
): TsgnError {
  return new TsgnError('INVALID_ARGUMENT', message, details);
}

/** The error "`option` must be `expected`, received `received`." */
export function createOptionError(option: string, expected: string, received: unknown): TsgnError {
  return createArgumentError(
    msg`${citeOption(option)} must be ${expected}, received ${formatValue(received)}.`,
    { option, expected, received },
  );
}

/** Rejects a non-object, such as the string in `buildTsgn(graphs, 'temporal')`. */
export function checkOptions(options: unknown): void {
  if (typeof options !== 'object' || options === null)
    throw createOptionError('options', 'an object', options);
}

export function checkChoice<const T>(option: string, value: unknown, choices: readonly T[]): T {
  const match = choices.find((choice) => choice === value);
  if (match !== undefined) return match;
  throw createOptionError(option, `one of ${choices.join(', ')}`, value);
}

export function checkNumber(
  option: string,
  value: unknown,
  expected: string,
  isValid: (value: number) => boolean,
): number {
  if (typeof value === 'number' && isValid(value)) return value;
  throw createOptionError(option, expected, value);
}

/** Requires a safe integer with `min <= value <= max`. */
export function checkInteger(option: string, value: unknown, min: number, max = Infinity): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= min && value <= max)
    return value;
  const range = max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`;
  throw createOptionError(option, `an integer ${range}`, value);
}

/** Requires `0 < value < 1`. */
export function checkOpenUnitInterval(option: string, value: unknown): number {
  return checkNumber(option, value, 'between 0 and 1', (number) => number > 0 && number < 1);
}

/** Requires `0 < value <= 1`. */
export function checkPositiveFraction(option: string, value: unknown): number {
  return checkNumber(option, value, 'above 0 and at most 1', (number) => number > 0 && number <= 1);
}

export const checkSeed = (seed = 0) => checkInteger('seed', seed, 0);

/** Requires an integer of at least `min`, or Infinity for no limit. */
export function checkLimit(option: string, value: unknown, min = 0): number {
  return value === Infinity ? value : checkInteger(option, value, min);
}

/** Checks an index that a user passes for a collection of `length` elements. */
export function checkIndex(index: unknown, length: number): number {
  if (typeof index === 'number' && Number.isInteger(index) && index >= 0 && index < length)
    return index;
  throw createOptionError('index', `an integer of 0 or more and below ${length}`, index);
}
