import { type Command, Option } from 'commander';
import type { ExplorerOptions, HistoryOptions } from '../index.ts';
import { parseNumber } from './value-parsers.ts';

export type ExplorerFlags = ExplorerOptions &
  Pick<HistoryOptions, 'internal' | 'tokens'> & { explorer?: string };

/** `--tokens` is hidden: it exists so that `--no-tokens` has no default, and the model decides. */
export function addExplorerFlags(command: Command): Command {
  return command
    .optionsGroup('Fetching (the key is ETHERSCAN_API_KEY, or TSGN_EXPLORER_KEY for a URL):')
    .option('--explorer <name>', 'fetch from etherscan, or from the URL of a compatible API')
    .option('--chain-id <n>', "the chain (default: the URL's, or 1 for etherscan)", parseNumber)
    .option('--internal', 'fetch internal transfers even for a model that was trained without them')
    .option('--no-internal', 'omit internal transfers, which contracts make')
    .addOption(new Option('--tokens').hideHelp())
    .option('--no-tokens', 'omit token transfers')
    .option('--calls-per-second <n>', "your API plan's rate limit (default: 3)", parseNumber)
    .option('--retries <n>', 'the maximum retries of a failed request (default: 5)', parseNumber);
}
