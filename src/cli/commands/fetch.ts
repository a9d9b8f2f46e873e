import type { Command } from 'commander';
import { setAction } from '../action.ts';
import { addExplorerFlags, type ExplorerFlags } from '../explorer-flags.ts';
import { createAddressFlag, createOverwriteFlag, resolveOutput } from '../flags.ts';
import { OutputFlag } from '../output-flag.ts';
import { UsageError } from '../usage-error.ts';
import { appendValue } from '../value-parsers.ts';

type Flags = ExplorerFlags & { addresses?: string[]; targets?: string[]; out?: string };

export function addFetchCommand(program: Command): void {
  const command = program
    .command('fetch')
    .description("save accounts' histories from Etherscan or a compatible explorer")
    .addOption(createAddressFlag('an account to fetch; repeatable'))
    .option('--targets <file>', 'a list of accounts to fetch', appendValue)
    .addOption(
      new OutputFlag('--out <file>', 'the CSV file to write (default: standard output)', {
        acceptsStdout: true,
      }),
    )
    .addOption(createOverwriteFlag())
    .option('-q, --quiet', 'print no progress');
  addExplorerFlags(command);

  setAction<Flags>(command, async ({ tsgn, options }) => {
    const { explorer, addresses = [], targets, signal, onWarning } = options;
    if (explorer === undefined)
      throw new UsageError('fetch requires --explorer etherscan or --explorer URL.');
    await tsgn.writeHistories(new tsgn.Explorer(explorer, options), {
      ...options,
      addresses: addresses.concat(
        targets ? await tsgn.readAddresses(targets, { signal, onWarning }) : [],
      ),
      out: resolveOutput(options),
    });
  });
}
