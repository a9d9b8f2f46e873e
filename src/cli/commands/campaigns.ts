import type { Command } from 'commander';
import type { CampaignMember, WriteRecordsOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import { readBlocklistFlag } from '../blocklist-flag.ts';
import { addGraphFlags, addRecordFlags, resolveOutput } from '../flags.ts';
import { formatTable } from '../format.ts';
import { addDeviceFlags, addPrefilterFlags } from '../method-flags.ts';
import { parseNumber } from '../value-parsers.ts';
import { addPolicyFlags, readAllowList, type VerdictFlags } from '../verdict-flags.ts';

type Flags = Omit<VerdictFlags, 'model'> &
  Pick<WriteRecordsOptions, 'format' | 'overwrite'> & {
    model?: string | false;
    out?: string;
    servicePayers?: number;
  };

function formatMembers(members: readonly CampaignMember[]): string {
  if (members.length === 0) return 'No campaign was found.\n';
  const rows = members.map(({ campaign, address, sharedRecipient, score, list }) => [
    String(campaign),
    address,
    sharedRecipient ?? '',
    score?.toFixed(3) ?? '',
    list ?? '',
  ]);
  return formatTable([['campaign', 'address', 'sharedRecipient', 'score', 'list'], ...rows]);
}

export function addCampaignsCommand(program: Command): void {
  const command = program
    .command('campaigns')
    .description('group flagged or listed accounts that share their funds');
  addRecordFlags(command);
  addPolicyFlags(command)
    .option('--no-model', 'group only the accounts of --blocklist')
    .option(
      '--service-payers <n>',
      'a recipient that this many unflagged accounts pay is a service (default: 5)',
      parseNumber,
    );
  addGraphFlags(command, '<inputs...>', 'every account is a candidate');
  for (const option of command.options) option.hidden ||= option.long === '--shard';
  addPrefilterFlags(addDeviceFlags(command));

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, terminal, options } = context;
    const { model, format, overwrite, signal, threads } = options;
    const members = await tsgn.findCampaigns(inputs, {
      ...options,
      detector: model !== false && (await tsgn.loadDetector(model, options)),
      allow: await readAllowList(context),
      blocklist: await readBlocklistFlag(context),
    });
    const out = resolveOutput(options);
    if (typeof out !== 'string' && process.stdout.isTTY && !format)
      terminal.print(formatMembers(members));
    else await tsgn.writeCampaigns(members, { out, overwrite, format, signal, threads });
  });
}
