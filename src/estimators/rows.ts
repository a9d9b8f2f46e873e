import type { Matrix } from '../runtime/addon/index.ts';
import { range, sum } from '../util/collections.ts';
import { createArgumentError, createOptionError } from '../util/validation.ts';

/** Returns a view of each row. */
export function splitRows({ values, width }: Matrix): Float64Array[] {
  return range(0, values.length / width).map((row) =>
    values.subarray(row * width, (row + 1) * width),
  );
}

export function concatenate(parts: readonly Float64Array[]): Float64Array {
  const values = new Float64Array(sum(parts.map(({ length }) => length)));
  let offset = 0;
  for (const part of parts) {
    values.set(part, offset);
    offset += part.length;
  }
  return values;
}

/** Validates a user's 0/1 labels for a matrix of `rowCount` rows, which must not be empty. */
export function toLabels(labels: ArrayLike<number>, rowCount: number): Uint8Array {
  if (rowCount === 0) throw createOptionError('rows.values.length', 'above 0', 0);
  if (typeof labels !== 'object' || typeof labels?.length !== 'number')
    throw createOptionError('labels', 'an array of 0 and 1', labels);
  if (labels.length !== rowCount)
    throw createOptionError('labels.length', `the row count ${rowCount}`, labels.length);
  for (let row = 0; row < rowCount; row++)
    if (labels[row] !== 0 && labels[row] !== 1)
      throw createOptionError(`labels[${row}]`, '0 or 1', labels[row]);
  return Uint8Array.from(labels);
}

/** Stacks vectors of equal length into a matrix. */
export function joinRows(rows: readonly Float64Array[]): Matrix {
  const width = rows[0]?.length ?? 0;
  const mismatch = rows.find(({ length }) => length !== width);
  if (!mismatch) return { values: concatenate(rows), width };
  throw createArgumentError(
    `All vectors must have one width, received the widths ${width} and ${mismatch.length}.`,
    { expected: `vectors of width ${width}`, received: mismatch.length },
  );
}
