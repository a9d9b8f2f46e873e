import { addon, type Matrix, type Projection } from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { toNativeMatrix } from './native-matrix.ts';

/** Standardises the columns, and keeps at most `maxComponentCount` principal components. */
export async function fitPca(
  rows: Matrix,
  maxComponentCount: number,
  callOptions: CallOptions,
): Promise<Projection> {
  const matrix = await toNativeMatrix(rows, callOptions);
  return runTask('learn', omitProgress(callOptions), (task) =>
    addon.fitPca(task, matrix, maxComponentCount),
  );
}

/** Projects `rows` onto the principal components of `projection`. */
export async function projectRows(
  projection: Projection,
  rows: Matrix,
  callOptions: CallOptions,
): Promise<Matrix> {
  const matrix = await toNativeMatrix(rows, callOptions, projection.center.length);
  return runTask('learn', omitProgress(callOptions), (task) =>
    addon.applyProjection(task, projection, matrix),
  );
}
