// Handles failed DuckDB scans: retries CSV files at a higher tolerance, or else reports the cause.

import { QueryError } from '../../duckdb/database.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatBytes } from '../../util/format.ts';
import type { InputFile } from '../files/input-files.ts';
import { maxLineBytes } from './csv-scanner.ts';
import type { Shape, Tolerance } from './shape.ts';

/** Files of one shape, which a single query scans. */
export interface FileGroup {
  shape: Shape;
  files: InputFile[];
  tolerance: Tolerance;
}

/** Classifies a scan error by DuckDB's message, since DuckDB has no codes for these causes. */
function parseScanError({ message }: QueryError) {
  return {
    summary: (message.split('\n')[0] ?? '').replace(/^[\w ]+ Error: /, ''),
    line: /CSV Error on Line: (\d+)/.exec(message)?.[1],
    hasLongLine: message.includes('Maximum line size'),
    hasUnclosedQuote: message.includes('unterminated quote'),
    hasExtraFields: message.includes('Expected Number of Columns'),
    hasInvalidUtf8: message.includes('Invalid unicode'),
    mayHaveUnclosedQuote: /Maximum line size|unterminated quote|state machine/i.test(message),
    mayHaveMixedNewlines: /state machine|new line|unterminated quote/i.test(message),
  };
}

/** Returns the file whose path DuckDB's message contains, or else the first of `files`. */
function findFailedFile(error: QueryError, files: readonly InputFile[]): InputFile | undefined {
  const mentionedFiles = files.filter(({ path }) => error.message.includes(path));
  return mentionedFiles.toSorted((a, b) => b.path.length - a.path.length)[0] ?? files[0];
}

export const createLongRowError = (location: string) =>
  new TsgnError('LIMIT_EXCEEDED', `${location}: a row is over ${formatBytes(maxLineBytes)}.`, {
    expected: `at most ${maxLineBytes} bytes`,
  });

/** Converts a `QueryError` to an error that names one of `files`. Returns any other unchanged. */
export function convertScanError(error: unknown, files: readonly InputFile[]): unknown {
  if (!(error instanceof QueryError)) return error;
  const { summary, line, ...causes } = parseScanError(error);
  const location = `${findFailedFile(error, files)?.name}${line ? `, line ${line}` : ''}`;
  if (causes.hasLongLine) return createLongRowError(location);
  let reason = summary;
  if (causes.hasUnclosedQuote) reason = 'a quoted value is not closed.';
  else if (causes.hasExtraFields) reason = 'the row has too many fields.';
  else if (causes.hasInvalidUtf8) reason = 'the text is not UTF-8.';
  return new TsgnError('INVALID_INPUT', `${location}: ${reason}`, { cause: error });
}

/** Raises `group.tolerance` if a retry may avoid `error`. Otherwise throws the converted error. */
function increaseTolerance(group: FileGroup, error: unknown): void {
  const isCsvError = error instanceof QueryError && group.shape.format === 'csv';
  if (isCsvError && group.tolerance === 'regular') group.tolerance = 'ragged';
  else if (isCsvError && group.tolerance === 'ragged' && parseScanError(error).mayHaveMixedNewlines)
    group.tolerance = 'mixed-newlines';
  else throw convertScanError(error, group.files);
}

/**
 * Raises `group.tolerance` for a retry after `error`, or throws. Checks for an unclosed quote first,
 * since the slower scans of a large file would fail on that too.
 */
export async function recoverFromScanError(
  group: FileGroup,
  error: unknown,
  options: CallOptions,
): Promise<undefined> {
  const mayHaveUnclosedQuote =
    error instanceof QueryError &&
    group.tolerance !== 'mixed-newlines' &&
    parseScanError(error).mayHaveUnclosedQuote;
  const file = mayHaveUnclosedQuote ? findFailedFile(error, group.files) : undefined;
  if (file) await group.shape.checkQuotes?.(file, options);
  increaseTolerance(group, error);
}

/** Calls `runQuery` until it succeeds, and raises `group.tolerance` after each failure. */
export async function retryWithTolerance<T>(
  group: FileGroup,
  runQuery: () => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      return await runQuery();
    } catch (error) {
      increaseTolerance(group, error);
    }
  }
}
