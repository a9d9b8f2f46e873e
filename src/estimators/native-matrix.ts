// Validates a user's matrix and passes it to the addon.

import { addon, type Matrix, type NativeMatrix } from '../runtime/addon/index.ts';
import { type CallOptions, callNative, createEventLoopYielder } from '../runtime/task.ts';
import { sum } from '../util/collections.ts';
import { checkInteger, createOptionError } from '../util/validation.ts';

/** 1 MiB, which is copied between two yields to the event loop. */
const elementsPerChunk = 1 << 17;

/** A row-major matrix in several arrays, which need not be concatenated in JavaScript. */
export interface ChunkedMatrix {
  parts: readonly Float64Array[];
  width: number;
}

const getParts = (rows: Matrix | ChunkedMatrix) => ('parts' in rows ? rows.parts : [rows.values]);
const countElements = (rows: Matrix | ChunkedMatrix) =>
  sum(getParts(rows).map(({ length }) => length));

/** Checks the types and the shape of `rows`, and returns its row count. The core checks the values. */
export function checkMatrixShape(rows: Matrix | ChunkedMatrix, expectedWidth?: number): number {
  if (typeof rows !== 'object' || rows === null || Array.isArray(rows))
    throw createOptionError('rows', 'an object with values and width', rows);
  for (const part of [getParts(rows)].flat())
    if (!(part instanceof Float64Array))
      throw createOptionError('rows.values', 'a Float64Array', part);
  const width = checkInteger('rows.width', rows.width, 1, 2 ** 32 - 1);
  if (expectedWidth !== undefined && width !== expectedWidth)
    throw createOptionError('rows.width', `${expectedWidth}, as in the training rows`, width);
  const elementCount = countElements(rows);
  if (elementCount % width !== 0)
    throw createOptionError('rows.values.length', `a multiple of the width ${width}`, elementCount);
  return elementCount / width;
}

/**
 * Validates `rows` and converts it to the argument of one addon job. A large matrix is copied to
 * native memory in chunks, so that the event loop is not blocked.
 */
export async function toNativeMatrix(
  rows: Matrix | ChunkedMatrix,
  callOptions: CallOptions,
  expectedWidth?: number,
): Promise<NativeMatrix> {
  const elementCount = checkMatrixShape(rows, expectedWidth) * rows.width;
  if (!('parts' in rows) && elementCount <= elementsPerChunk) return rows;
  const handle = callNative(() => addon.createCells(elementCount));
  const yieldIfDue = createEventLoopYielder(callOptions);
  try {
    for (const part of getParts(rows)) {
      for (let begin = 0; begin < part.length; begin += elementsPerChunk) {
        addon.appendCells(handle, part.subarray(begin, begin + elementsPerChunk));
        await yieldIfDue();
      }
    }
  } catch (error) {
    addon.release(handle);
    throw error;
  }
  return { values: handle, width: rows.width };
}
