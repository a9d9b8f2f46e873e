import { createInternalError } from './errors.ts';

/** Returns `items[index]`, which must exist. Validate a user's index with `checkIndex` first. */
export function getElement<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  if (item === undefined)
    throw createInternalError(
      `No element at index ${index} of an array of length ${items.length}.`,
    );
  return item;
}

/** Returns the integers from `begin` up to, but not including, `end`. */
export function range(begin: number, end: number): number[] {
  const numbers: number[] = [];
  for (let number = begin; number < end; number++) numbers.push(number);
  return numbers;
}

export function sum(numbers: Iterable<number>): number {
  let total = 0;
  for (const number of numbers) total += number;
  return total;
}

export const computeMean = (numbers: readonly number[]) => sum(numbers) / numbers.length;

/**
 * Returns the `maxCount` items with the largest values, in descending order, with ties in input
 * order. Takes one pass and O(maxCount) memory.
 */
export function selectLargest<T>(
  items: Iterable<T>,
  maxCount: number,
  getValue: (item: T) => number,
): T[] {
  const truncate = (list: T[]) =>
    list.toSorted((a, b) => getValue(b) - getValue(a)).slice(0, maxCount);
  let candidates: T[] = [];
  let threshold = -Infinity;
  for (const item of items) {
    if (getValue(item) <= threshold || candidates.push(item) < 2 * maxCount) continue;
    candidates = truncate(candidates);
    threshold = Math.min(...candidates.map(getValue));
  }
  return truncate(candidates);
}

/** Compares by UTF-16 code unit, so that the order does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/**
 * Splits `items` into consecutive batches of at most `maxItemCount` items and `maxWeight` in total.
 * An item that is heavier than `maxWeight` forms its own batch.
 */
export function packInOrder<T>(
  items: Iterable<T>,
  getWeight: (item: T) => number,
  maxWeight: number,
  maxItemCount: number,
): T[][] {
  const batches: T[][] = [];
  let batch: T[] = [];
  let weight = 0;
  for (const item of items) {
    if (
      batch.length === 0 ||
      batch.length >= maxItemCount ||
      weight + getWeight(item) > maxWeight
    ) {
      batch = [];
      batches.push(batch);
      weight = 0;
    }
    batch.push(item);
    weight += getWeight(item);
  }
  return batches;
}
