import { type Command, Option } from 'commander';
import type { Paper, ReproduceOptions, TimingOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import { addRunFlags, createOverwriteFlag } from '../flags.ts';
import { OutputFlag } from '../output-flag.ts';
import { UsageError } from '../usage-error.ts';
import { createListParser, parseNumber } from '../value-parsers.ts';

export function addReproduceCommand(program: Command): void {
  const command = program
    .command('reproduce')
    .description("run a paper's experiments, and compare with its published results")
    .argument('<paper>', 'tsgn or tegdetector')
    .addOption(
      new Option('--data <directory>', "the paper's data; without it, --timing generates sets").env(
        'TSGN_DATA',
      ),
    )
    .addOption(
      new OutputFlag(
        '--out <directory>',
        'the directory for tables and measurements; a rerun resumes',
        { isResumable: true },
      ),
    )
    .option(
      '--timing',
      'for tsgn: print Tables II and V, on sizes and construction times; --data and --out are optional',
    )
    .option('--full', "use the paper's epoch and repeat counts, which is much slower")
    .option('--methods <methods>', 'run only these methods', createListParser(String))
    .option(
      '--sets <numbers>',
      'for tsgn: use only these of the sets 1 to 6',
      createListParser(parseNumber),
    )
    .option('--seed <n>', 'the random seed (default: 0)', parseNumber)
    .option(
      '--device <device>',
      'for neural networks: auto (the default), cpu, cuda, cuda:N or webgpu',
    )
    .addOption(createOverwriteFlag());
  addRunFlags(command);

  setAction<ReproduceOptions | TimingOptions>(command, async ({ tsgn, terminal, options }) => {
    const paper: Paper = command.processedArgs[0];
    // An empty TSGN_DATA is the same as an unset one.
    if (options.timing && options.data === '') delete options.data;
    for (const flag of options.timing ? [] : (['data', 'out'] as const))
      if (options[flag] === undefined)
        throw new UsageError(`reproduce requires --${flag} DIRECTORY, except with --timing.`);
    const { markdown } = await tsgn.reproduce(paper, {
      ...options,
      onCell: ({ name, seconds, isResumed }) =>
        terminal.printStatus(
          `${name}: ${isResumed ? 'from a previous run' : `${seconds.toFixed(1)} s`}`,
        ),
    });
    terminal.print(markdown);
  });
}
