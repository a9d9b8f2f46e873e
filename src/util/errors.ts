import { citeOption, Message, msg, type OptionFormatter } from './message.ts';

const inputErrorCodes = [
  'INVALID_ARGUMENT',
  'INVALID_INPUT',
  'INVALID_MODEL',
  'LIMIT_EXCEEDED',
  'NO_TARGET',
  'OUTPUT_EXISTS',
  'JOB_CHANGED',
  'RELEASED',
  'UNKNOWN_PARENT',
] as const;
const errorCodes = [
  ...inputErrorCodes,
  'ABORTED',
  'UNAVAILABLE',
  'FETCH_FAILED',
  'DISK_FULL',
  'WRITE_FAILED',
  'OUT_OF_MEMORY',
  'INTERNAL',
] as const;

export type ErrorCode = (typeof errorCodes)[number];

/** The machine-readable fields of an error or a warning. Each is present only where it applies. */
export interface DiagnosticDetails {
  /** The option or argument that is invalid, or that would resolve the problem. */
  readonly option?: string;
  /** A description of the valid values, such as "an integer from 1 to 256". */
  readonly expected?: string;
  /** The value that was given or measured. */
  readonly received?: unknown;
}

/** Every failure that the library reports. `code` is stable; the wording of `message` is not. */
export class TsgnError extends Error implements DiagnosticDetails {
  readonly code: ErrorCode;
  declare readonly option?: string;
  declare readonly expected?: string;
  declare readonly received?: unknown;
  readonly #template: Message;

  constructor(
    code: ErrorCode,
    message: string | Message,
    options: ErrorOptions & DiagnosticDetails = {},
  ) {
    const template = Message.from(message);
    super(template.format(), options);
    const { cause: _, ...details } = options;
    this.#template = template;
    this.name = code === 'ABORTED' ? 'AbortError' : 'TsgnError';
    this.code = code;
    Object.assign(this, details);
  }

  /** True if the arguments or the data caused the error, so that a retry cannot succeed. */
  get isInputError(): boolean {
    return inputErrorCodes.some((code) => code === this.code);
  }

  /** @internal `message` with its option references, for embedding in another message. */
  get template(): Message {
    return this.#template;
  }

  /** Returns `message` with each option that it mentions rendered by `formatOption`. */
  formatMessage(formatOption: OptionFormatter): string {
    return this.#template.format(formatOption);
  }
}

/** For a broken invariant, which is a bug in the library and never the caller's fault. */
export function createInternalError(message: string, options?: ErrorOptions): TsgnError {
  return new TsgnError('INTERNAL', message, options);
}

export function getErrorCode(error: unknown): unknown {
  return error instanceof Object && 'code' in error ? error.code : undefined;
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Object && 'message' in error ? String(error.message) : String(error);
}

/** Converts an addon error with a known `code` to a `TsgnError`, and returns any other unchanged. */
export function convertNativeError(error: unknown): unknown {
  if (error instanceof TsgnError) return error;
  const code = errorCodes.find((knownCode) => knownCode === getErrorCode(error));
  if (code === undefined) return error;
  const message = getErrorMessage(error);
  if (!(error instanceof Object && 'optionToLower' in error)) return new TsgnError(code, message);
  const option = String(error.optionToLower);
  return new TsgnError(code, msg`${message} Lower ${citeOption(option)}.`, { option });
}

export function createReadError(path: string, cause: unknown): TsgnError {
  if (cause instanceof TsgnError) return cause;
  const reason =
    getErrorCode(cause) === 'ENOENT' ? 'no such file or directory' : getErrorMessage(cause);
  return new TsgnError('INVALID_INPUT', `Cannot read ${path}: ${reason}.`, { cause });
}

/** Converts a failed system call to an error about `path`, and returns any other error unchanged. */
export function convertWriteError(path: string, cause: unknown): unknown {
  if (!(cause instanceof Error && 'syscall' in cause)) return cause;
  const systemCode = getErrorCode(cause);
  if (systemCode === 'ENOTDIR' || (systemCode === 'EEXIST' && cause.syscall === 'mkdir')) {
    const message = `Cannot write ${path}: a path component is not a directory (${systemCode}).`;
    return new TsgnError('OUTPUT_EXISTS', message, { cause });
  }
  const code = systemCode === 'ENOSPC' ? 'DISK_FULL' : 'WRITE_FAILED';
  return new TsgnError(code, `Cannot write ${path}: ${cause.message}.`, { cause });
}
