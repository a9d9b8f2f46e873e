// Parsers for flag values. The library validates the ranges.

import { extname } from 'node:path';
import { InvalidArgumentError } from 'commander';

const groupedDigitsPattern = /^[1-9]\d{0,2}([_,]\d{3})+$/;

/** Parses a number such as 1000, 1,000, 1_000 or 1e3. */
export function parseNumber(text: string): number {
  const number = Number(groupedDigitsPattern.test(text) ? text.replaceAll(/[_,]/g, '') : text);
  if (text.trim() !== '' && !Number.isNaN(number)) return number;
  throw new InvalidArgumentError('The value must be a number, such as 0.5, 1000 or 1e6.');
}

/** Parses a fraction such as 0.01 or 1%. */
export function parseFraction(text: string): number {
  return text.endsWith('%') ? parseNumber(text.slice(0, -1)) / 100 : parseNumber(text);
}

/** Collects the values of a repeatable flag. */
export const appendValue = (text: string, previous: string[] = []) => [...previous, text];

/** Creates a parser for a repeatable flag whose value is a comma-separated list. */
export const createListParser =
  <Value>(parse: (text: string) => Value) =>
  (text: string, previous: Value[] = []) => [
    ...previous,
    ...text.split(',').map((item) => parse(item.trim())),
  ];

/** Rejects a repeated flag. By default, Commander silently keeps the last value. */
export function parseSingleFile(text: string, previous: string | undefined): string {
  if (previous === undefined) return text;
  throw new InvalidArgumentError('The flag accepts one file. Concatenate the files first.');
}

/** Checks the extension of a CSV output up front, because the file is written after a long run. */
export function parseCsvPath(text: string): string {
  if (['', '.csv', '.txt'].includes(extname(text).toLowerCase())) return text;
  throw new InvalidArgumentError('The output is CSV, so the path must end in .csv.');
}
