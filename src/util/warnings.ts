import type { DiagnosticDetails } from './errors.ts';
import { Message, type OptionFormatter } from './message.ts';

/** docs/api.md gives the meaning of each code. */
export type WarningCode =
  | 'ROWS_SKIPPED'
  | 'FILES_SKIPPED'
  | 'COLUMNS_SKIPPED'
  | 'UNIT_INFERRED'
  | 'INCOMPLETE_INPUT'
  | 'ACCOUNTS_MISSING'
  | 'HUBS_CAPPED'
  | 'GRAPHS_REJECTED'
  | 'TEST_OVERLAP'
  | 'FEW_NEGATIVES'
  | 'FEATURES_ESTIMATED'
  | 'JOB_RESUMED'
  | 'JOB_COMPLETE'
  | 'OUTPUT_KEPT'
  | 'OUTPUT_REMOVED'
  | 'PARALLEL_EDGES'
  | 'NO_EDGES';

/** A condition that did not stop a call. `code` is stable; the wording of `message` is not. */
export class TsgnWarning implements DiagnosticDetails {
  readonly code: WarningCode;
  readonly message: string;
  declare readonly option?: string;
  declare readonly expected?: string;
  declare readonly received?: unknown;
  readonly #template: Message;

  constructor(code: WarningCode, message: string | Message, details?: DiagnosticDetails) {
    this.#template = Message.from(message);
    this.code = code;
    this.message = this.#template.format();
    Object.assign(this, details);
  }

  /** Returns `message` with each option that it mentions rendered by `formatOption`. */
  formatMessage(formatOption: OptionFormatter): string {
    return this.#template.format(formatOption);
  }
}

export interface WarningOptions {
  /** Receives each warning's text and its structured form. Without it, warnings are discarded. */
  onWarning?: (message: string, warning: TsgnWarning) => void;
}

export function emitWarning({ onWarning }: WarningOptions, warning: TsgnWarning): void {
  onWarning?.(warning.message, warning);
}
