// Converts an error into the message, the code and the exit status that the CLI reports.

import type { ErrorCode, OptionFormatter, TsgnError } from '../index.ts';
import { escapeControlCharacters } from './format.ts';
import { UsageError } from './usage-error.ts';

export interface Failure {
  /** A library error code, or the code of a failed system call, such as ENOENT. */
  code: ErrorCode | (string & {});
  message: string;
  exitStatus: number;
}

/** Spark includes only the last 2,048 bytes of a worker's standard error in its exception. */
const maxRecordBytes = 2000;

export function createUsageFailure(message: string): Failure {
  return { code: 'INVALID_ARGUMENT', message, exitStatus: 2 };
}

function createBugFailure(error: unknown): Failure {
  const details = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return {
    code: 'INTERNAL',
    message: `internal error. This is a bug in tsgn, not a problem with the input. Please report it with this stack trace:\n${details}`,
    exitStatus: 1,
  };
}

/** `libraryErrorClass` is a parameter because the CLI imports the library lazily. */
export function describeFailure(
  error: unknown,
  libraryErrorClass: typeof TsgnError,
  formatOption: OptionFormatter,
): Failure {
  if (error instanceof UsageError) return createUsageFailure(error.message);
  if (error instanceof libraryErrorClass && error.code !== 'INTERNAL') {
    const message = error.formatMessage(formatOption);
    return { code: error.code, message, exitStatus: error.isInputError ? 2 : 1 };
  }
  if (error instanceof Error && 'syscall' in error && 'code' in error)
    return { code: String(error.code), message: error.message, exitStatus: 1 };
  return createBugFailure(error);
}

/**
 * Formats `failure` as one line of JSON, which the Spark driver reads from a worker's standard error.
 * The message is truncated so that the line fits in `maxRecordBytes`.
 */
export function formatErrorRecord(failure: Failure): string {
  let { message } = failure;
  for (;;) {
    const record = escapeControlCharacters(JSON.stringify({ tsgnError: { ...failure, message } }));
    if (Buffer.byteLength(record) <= maxRecordBytes) return record;
    message = `${message.slice(0, Math.floor(0.9 * message.length)).toWellFormed()}...`;
  }
}
