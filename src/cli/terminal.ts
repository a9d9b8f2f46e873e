import { createRequire } from 'node:module';
import { Writable } from 'node:stream';
import type { SingleBar } from 'cli-progress';
import type { OptionFormatter, Progress, Stage, TsgnWarning } from '../index.ts';
import { escapeControlCharacters } from './format.ts';

const stageLabels: Record<Stage, string> = {
  job: 'working',
  read: 'reading',
  extract: 'extracting',
  map: 'mapping',
  describe: 'describing',
  trace: 'tracing',
  learn: 'learning',
  write: 'writing',
};

/** Opens standard output. Control characters are escaped on a terminal, but not in a pipe or file. */
export function openStandardOutput(): Writable {
  if (!process.stdout.isTTY) return process.stdout;
  const escapingStream = new Writable({
    // The library writes complete lines, so no chunk ends inside a character.
    write: (chunk: Buffer, _, callback) =>
      process.stdout.write(escapeControlCharacters(chunk.toString()), callback),
  });
  // A write error reaches the writer's callback and the listener on process.stdout.
  return escapingStream.on('error', () => {});
}

/** Prints a command's results, warnings and status lines, and manages its progress bar. */
export class Terminal {
  readonly #isQuiet: boolean;
  readonly #formatOption: OptionFormatter;
  #bar: SingleBar | undefined;
  #jobFraction: number | undefined;
  #device: string | undefined;

  constructor(isQuiet: boolean, formatOption: OptionFormatter) {
    this.#formatOption = formatOption;
    this.#isQuiet = isQuiet;
  }

  /** The library's callback options, which print to this terminal. */
  get listeners() {
    const showsProgress = process.stderr.isTTY && !this.#isQuiet;
    return {
      onProgress: showsProgress ? (progress: Progress) => this.#showProgress(progress) : undefined,
      onWarning: (_: string, warning: TsgnWarning) =>
        this.warn(warning.formatMessage(this.#formatOption)),
      onDevice: (device: string, reason?: string) => {
        if (device !== this.#device)
          this.printStatus(`Device: ${device}${reason ? ` (${reason})` : ''}`);
        this.#device = device;
      },
    };
  }

  warn(message: string): void {
    this.clearProgress();
    process.stderr.write(`${escapeControlCharacters(message)}\n`);
  }

  /** Prints `message` to standard error, unless --quiet is set. */
  printStatus(message: string): void {
    if (!this.#isQuiet) this.warn(message);
  }

  print(text: string): void {
    this.clearProgress();
    openStandardOutput().write(text);
  }

  clearProgress(): void {
    this.#bar?.stop();
    this.#bar = undefined;
  }

  #showProgress({ stage, done, total }: Progress): void {
    const fraction = total > 0 ? done / total : 1;
    if (stage === 'job') this.#jobFraction = fraction;
    // Results may follow a completed stage on the same terminal, so the bar is removed.
    if (
      fraction >= 1 &&
      (this.#jobFraction === undefined || process.stdout.isTTY) &&
      stage !== 'read'
    ) {
      this.clearProgress();
      return;
    }
    const payload = { stage: stageLabels[stage].padEnd(10) };
    if (!this.#bar) {
      const { SingleBar }: typeof import('cli-progress') = createRequire(import.meta.url)(
        'cli-progress',
      );
      this.#bar = new SingleBar({
        format: '{stage} [{bar}] {percentage}%',
        clearOnComplete: true,
        linewrap: true,
        gracefulExit: false,
      });
      this.#bar.start(1, this.#jobFraction ?? fraction, payload);
    }
    this.#bar.update(this.#jobFraction ?? fraction, payload);
  }
}
