import type { Command } from 'commander';
import type { Blocklist } from '../index.ts';
import type { CommandContext } from './action.ts';
import { appendValue } from './value-parsers.ts';

export interface BlocklistFlags {
  blocklist?: string[];
}

export function addBlocklistFlag(command: Command): Command {
  return command.option(
    '--blocklist <file>',
    'a list of known malicious addresses: lines, a JSON array or a table (repeatable)',
    appendValue,
  );
}

export async function readBlocklistFlag({
  tsgn,
  options,
}: CommandContext<BlocklistFlags>): Promise<Blocklist | undefined> {
  const { blocklist: paths, signal, onWarning } = options;
  return paths && (await tsgn.readBlocklist(paths, { signal, onWarning }));
}
