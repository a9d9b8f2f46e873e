import { addon, type Matrix, type TreeArrays } from '../runtime/addon/index.ts';
import { type CallOptions, callNative, runTask } from '../runtime/task.ts';
import { checkInteger } from '../util/validation.ts';
import { createModelMismatchError, type ModelArrays } from './model-arrays.ts';
import { toNativeMatrix } from './native-matrix.ts';

export const checkTreeCount = (trees: number) => checkInteger('trees', trees, 1, 100_000);

/** Selects and type-checks the tree arrays of a stored model. `cover` is optional. */
export function getTreeArrays(arrays: ModelArrays): TreeArrays {
  const getUint32Array = (name: string, array = arrays[name]) => {
    if (array instanceof Uint32Array) return array;
    throw createModelMismatchError(name, 'a Uint32Array', array);
  };
  const roots = getUint32Array('roots');
  const feature = getUint32Array('feature');
  const left = getUint32Array('left');
  const { value, cover = new Uint32Array() } = arrays;
  if (!(value instanceof Float64Array))
    throw createModelMismatchError('value', 'a Float64Array', value);
  return { roots, feature, left, value, cover: getUint32Array('cover', cover) };
}

/** Decision trees that the core has validated and holds in native memory. */
export class Trees implements Disposable {
  /** @internal */
  readonly arrays: TreeArrays;
  /** @internal */
  readonly featureCount: number;
  /** @internal */
  readonly handle;

  /** @internal */
  constructor(arrays: TreeArrays, featureCount: number) {
    this.arrays = arrays;
    this.featureCount = featureCount;
    this.handle = callNative(() => addon.loadTrees(arrays, featureCount));
  }

  /** Returns the sum of the trees' outputs for each row. */
  async sumOutputs(rows: Matrix, options: CallOptions = {}): Promise<Float64Array> {
    const matrix = await toNativeMatrix(rows, options, this.featureCount);
    return runTask('learn', options, (task) => addon.sumTrees(task, this.handle, matrix));
  }

  /** Frees the native memory now, instead of at garbage collection. */
  release(): void {
    addon.release(this.handle);
  }

  [Symbol.dispose](): void {
    this.release();
  }
}
