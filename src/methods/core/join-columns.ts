import type { Matrix } from '../../runtime/addon/index.ts';
import { getElement, sum } from '../../util/collections.ts';

/** Concatenates row-major matrices horizontally. Each has `partWidth` columns and equal length. */
export function joinColumns(parts: readonly Float32Array[], partWidth: number): Matrix {
  const width = parts.length * partWidth;
  if (parts.length === 1) return { values: new Float64Array(getElement(parts, 0)), width };
  const values = new Float64Array(sum(parts.map(({ length }) => length)));
  for (const [index, part] of parts.entries()) {
    for (let start = 0; start < part.length; start += partWidth)
      values.set(part.subarray(start, start + partWidth), start * parts.length + index * partWidth);
  }
  return { values, width };
}
