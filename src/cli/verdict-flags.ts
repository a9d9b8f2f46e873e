// The flags and the setup of the commands that score accounts.

import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { Detector, DeviceOptions, GraphStream, ReadGraphsOptions } from '../index.ts';
import type { CommandContext } from './action.ts';
import { isAddress, readAddressListFlag } from './address-list-flag.ts';
import { addBlocklistFlag, type BlocklistFlags, readBlocklistFlag } from './blocklist-flag.ts';
import { addExplorerFlags, type ExplorerFlags } from './explorer-flags.ts';
import { createFlagFormatter } from './flag-formatter.ts';
import { addGraphFlags } from './flags.ts';
import { addDeviceFlags, addFalseAlarmFlag, addPrefilterFlags } from './method-flags.ts';
import { UsageError } from './usage-error.ts';
import { createListParser } from './value-parsers.ts';

export type VerdictFlags = ReadGraphsOptions &
  ExplorerFlags &
  BlocklistFlags &
  DeviceOptions & { model?: string; falseAlarmRate?: number; allow?: string[] };

/** Adds the flags that decide which accounts are flagged. */
export function addPolicyFlags(command: Command): Command {
  addFalseAlarmFlag(command)
    .option('--model <file>', 'a model from tsgn train (default: the bundled one)')
    .option(
      '--allow <file|addresses>',
      'an allow list of accounts that are never flagged',
      createListParser(String),
    );
  return addBlocklistFlag(command);
}

export function addVerdictFlags(command: Command): Command {
  addGraphFlags(addExplorerFlags(addPolicyFlags(command)), '[inputs...]');
  return addPrefilterFlags(addDeviceFlags(command));
}

/** Returns the addresses that `--allow` lists directly or through files. */
export const readAllowList = (context: CommandContext<Pick<VerdictFlags, 'allow'>>) =>
  readAddressListFlag(context, context.options.allow);

/** Adds the extent that `model` was trained with to `flags`, for graphs extracted from a ledger. */
export function resolveReadOptions(model: Detector, flags: ReadGraphsOptions): ReadGraphsOptions {
  const { perFile, addresses, targets, labels, allAccounts } = flags;
  const isLedger = !perFile && (addresses ?? targets ?? labels ?? allAccounts) !== undefined;
  return { ...flags, ...(isLedger && model.resolveExtent(flags)) };
}

/** Opens the input files, or the histories that `--explorer` fetches. */
export function openGraphs(
  { command, tsgn, options }: CommandContext<ExplorerFlags>,
  inputs: string[],
  readOptions: ReadGraphsOptions,
): GraphStream {
  if (options.explorer !== undefined) {
    if (inputs.length === 0)
      return tsgn.streamHistories(new tsgn.Explorer(options.explorer, options), readOptions);
    throw new UsageError(
      '--explorer cannot be combined with input files. Select accounts with --address, or save their histories with tsgn fetch.',
    );
  }
  if (inputs.length === 0)
    throw new UsageError('No input. Pass input files, or --address with --explorer etherscan.');
  const address = inputs.find((input) => isAddress(input) && !existsSync(input));
  if (address) {
    throw new UsageError(
      `${address} is not a file. Pass it as --address, with a ledger or with --explorer etherscan.`,
    );
  }
  const explorerOption = (
    ['chainId', 'internal', 'tokens', 'callsPerSecond', 'retries'] as const
  ).find((name) => options[name] !== undefined);
  if (explorerOption) {
    const negation = options[explorerOption] === false ? false : undefined;
    const flag = createFlagFormatter(command)(explorerOption, negation);
    throw new UsageError(`${flag} requires --explorer.`);
  }
  return tsgn.streamGraphs(inputs, readOptions);
}

/** Loads the model, opens the graphs, and collects the options for `Detector.score`. */
export async function prepareScoring(context: CommandContext<VerdictFlags>, inputs: string[]) {
  const { tsgn, options } = context;
  const { signal, onProgress, onWarning, threads, falseAlarmRate } = options;
  const detector = await tsgn.loadDetector(options.model, options);
  const graphs = openGraphs(context, inputs, resolveReadOptions(detector, options));
  const allow = await readAllowList(context);
  const blocklist = await readBlocklistFlag(context);
  return {
    detector,
    graphs,
    scoreOptions: { signal, onProgress, onWarning, threads, falseAlarmRate, allow, blocklist },
  };
}
