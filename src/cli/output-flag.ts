import { type Command, Option } from 'commander';
import { UsageError } from './usage-error.ts';

/** A flag whose value is the path of an output file or directory. */
export class OutputFlag extends Option {
  /** True if the value `-` selects standard output. */
  acceptsStdout = false;
  /** True if the library resumes a previous run's output at this path. */
  isResumable = false;

  constructor(flags: string, description: string, settings: OutputFlagSettings = {}) {
    super(flags, description);
    Object.assign(this, settings);
  }
}
type OutputFlagSettings = Partial<Pick<OutputFlag, 'acceptsStdout' | 'isResumable' | 'mandatory'>>;

/** Lists the output files to reserve before the command runs. A resumable job reserves its own. */
export function listOutputFiles(command: Command): string[] {
  return command.options
    .filter((flag) => flag instanceof OutputFlag)
    .flatMap((flag) => {
      const path: string | undefined = command.getOptionValue(flag.attributeName());
      if (path === undefined || (flag.acceptsStdout && path === '-')) return [];
      if (path === '' || path === '-')
        throw new UsageError(`${flag.long} must be a path, received "${path}".`);
      return flag.isResumable ? [] : [path];
    });
}
