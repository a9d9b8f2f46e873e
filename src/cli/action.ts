import { constants } from 'node:os';
import type { Command } from 'commander';
import type * as Library from '../index.ts';
import { describeFailure, formatErrorRecord } from './failures.ts';
import { createFlagFormatter } from './flag-formatter.ts';
import { listOutputFiles } from './output-flag.ts';
import { formatResourceUsage } from './resource-usage.ts';
import { Terminal } from './terminal.ts';

interface SharedFlags {
  quiet?: boolean;
  overwrite?: boolean;
  resourceUsage?: boolean;
  threads?: number;
}

export interface CommandContext<Flags = object> {
  command: Command;
  tsgn: typeof Library;
  terminal: Terminal;
  /** The flags, the abort signal and the terminal's listeners, as options for a library call. */
  options: Flags & Terminal['listeners'] & { signal: AbortSignal };
}

/** Returns the name of the flag that sets the library option `option`. */
export function getFlagName(command: Command, option: string): string {
  return createFlagFormatter(command)(option);
}

/** Flags that the commands handle themselves. The library would reject them as unknown options. */
const commandFlags = [
  'quiet',
  'resourceUsage',
  'json',
  'dryRun',
  'explorer',
  'report',
  'splitsOut',
  'scoresOut',
  'transfersOut',
  'testLabels',
  'testPerFile',
];

/** Makes `commandFlags` non-enumerable, so that they are readable but not passed to the library. */
export function hideCommandFlags<Options extends object>(options: Options): Options {
  for (const name of commandFlags)
    if (name in options) Object.defineProperty(options, name, { enumerable: false });
  return options;
}

/** Creates a signal that aborts on SIGINT, SIGTERM or SIGHUP. Its reason is the exit status. */
function createInterruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    const exitStatus = 128 + constants.signals[name];
    // npx and timeout deliver a signal twice. process.exit() still removes the temporary files.
    process.on(name, () =>
      controller.signal.aborted ? process.exit(exitStatus) : controller.abort(exitStatus),
    );
  }
  return controller.signal;
}

const isBrokenPipe = (error: unknown): boolean =>
  error instanceof Error &&
  (('code' in error && error.code === 'EPIPE') || isBrokenPipe(error.cause));

/**
 * Makes `run` the action of `command`, and converts a failure into a message and an exit status. With
 * `printsErrorRecord`, a JSON error record follows the message.
 */
export function setAction<Flags>(
  command: Command,
  run: (context: CommandContext<Flags>, inputs: string[]) => Promise<void>,
  { printsErrorRecord = false } = {},
): void {
  command.action(async () => {
    const flags = command.opts<Flags & SharedFlags>();
    const formatOption = createFlagFormatter(command);
    const terminal = new Terminal(flags.quiet === true, formatOption);
    // Imported lazily, so that --help loads neither the library nor its addon.
    const tsgn = await import('../index.ts');
    const signal = createInterruptSignal();
    const options = hideCommandFlags({ ...flags, ...terminal.listeners, signal });
    const reportFailure = (error: unknown) => {
      // A reader that closes the pipe early, such as head, is not a failure.
      if (process.exitCode || isBrokenPipe(error)) return;
      const failure = signal.aborted
        ? { code: 'ABORTED', message: 'interrupted.', exitStatus: Number(signal.reason) }
        : describeFailure(error, tsgn.TsgnError, formatOption);
      terminal.warn(`tsgn: ${failure.message}`);
      if (printsErrorRecord) terminal.warn(formatErrorRecord(failure));
      process.exitCode = failure.exitStatus;
    };
    process.stdout.on('error', reportFailure);
    process.stderr.on('error', () => {});
    try {
      await tsgn.reserveOutputs(
        listOutputFiles(command),
        { overwrite: flags.overwrite, signal },
        () => run({ command, tsgn, terminal, options }, command.args),
      );
    } catch (error) {
      reportFailure(error);
    }
    terminal.clearProgress();
    if (flags.resourceUsage) terminal.warn(formatResourceUsage(flags.threads));
  });
}
