import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Database, QueryError } from '../duckdb/database.ts';
import { quoteLiteral } from '../duckdb/sql.ts';
import { type CallOptions, reportProgressUntil } from '../runtime/task.ts';
import { TempDirectory } from '../runtime/temp-directory.ts';
import { TsgnError } from '../util/errors.ts';

const memoryLimitBytes = 600e6;

/**
 * Writes the rows of `query` to `path`, in order. `copyOptions` are options of DuckDB's COPY
 * statement. DuckDB spills to a temporary directory under `tempParent`.
 */
export async function copyToFile(
  query: string,
  path: string,
  copyOptions: string,
  tempParent: string,
  options: CallOptions,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await using tempDirectory = new TempDirectory(tempParent);
  const database = new Database(tempDirectory, memoryLimitBytes, options);
  const reportProgress = () =>
    options.onProgress?.({ stage: 'write', done: database.progress, total: 1 });
  try {
    const completion = database.run(
      `COPY (${query}) TO ${quoteLiteral(path)} (${copyOptions}, USE_TMP_FILE false)`,
    );
    await reportProgressUntil(completion, options.onProgress && reportProgress);
  } catch (cause) {
    throw cause instanceof QueryError
      ? new TsgnError('WRITE_FAILED', cause.message, { cause })
      : cause;
  } finally {
    await database.close();
  }
}
