import { TsgnError } from '../util/errors.ts';

/** The fitted parameters of a model, by the array names under which a model file stores them. */
export type ModelArrays = Record<string, Float64Array | Float32Array | Uint32Array>;

function describeArray(array: ModelArrays[string] | undefined): string {
  return array ? `${array.constructor.name}(${array.length})` : 'no such array';
}

/**
 * Creates the error for a stored array that does not match the model's method:
 * `Model array "axes" must be a Float64Array of length 200, received Float64Array(180).`
 *
 * @param expected Completes "must be".
 * @param received The stored array, which is reported by type and length, `undefined` if the model
 * lacks the array, or a description of the invalid content.
 */
export function createModelMismatchError(
  arrayName: string,
  expected: string,
  received: ModelArrays[string] | string | number | undefined,
): TsgnError {
  const summary =
    typeof received === 'string' || typeof received === 'number'
      ? received
      : describeArray(received);
  return new TsgnError(
    'INVALID_MODEL',
    `Model array "${arrayName}" must be ${expected}, received ${summary}.`,
    { expected, received: summary },
  );
}
