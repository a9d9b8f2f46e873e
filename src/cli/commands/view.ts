import type { Command } from 'commander';
import { setAction } from '../action.ts';
import { createOverwriteFlag, resolveOutput } from '../flags.ts';
import { OutputFlag } from '../output-flag.ts';
import { parseNumber } from '../value-parsers.ts';
import { addVerdictFlags, prepareScoring, type VerdictFlags } from '../verdict-flags.ts';

type Flags = VerdictFlags & { out: string; overwrite?: boolean; slices?: number; maxRows?: number };

export function addViewCommand(program: Command): void {
  const command = program
    .command('view')
    .description("write an account's verdict, transactions and graphs as an offline HTML page")
    .addOption(
      new OutputFlag('--out <file>', 'the HTML file to write', {
        mandatory: true,
        acceptsStdout: true,
      }),
    )
    .option('--slices <n>', 'steps of the time slider (default: 10)', parseNumber)
    .option('--max-rows <n>', 'the most transactions to list (default: 250000)', parseNumber)
    .addOption(createOverwriteFlag());
  addVerdictFlags(command);

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, options } = context;
    const { slices, maxRows, overwrite } = options;
    const { detector, graphs, scoreOptions } = await prepareScoring(context, inputs);
    await tsgn.writeView(graphs, {
      ...scoreOptions,
      detector,
      slices,
      maxRows,
      overwrite,
      out: resolveOutput(options),
    });
  });
}
