import type { CampaignMember } from '../detector/campaigns.ts';
import { type RecordColumn, type WriteRecordsOptions, writeRecords } from './write-records.ts';

const columnTypes = [
  ['campaign', 'int32'],
  ['address', 'text'],
  ['sharedRecipient', 'text'],
  ['size', 'int32'],
  ['score', 'float64'],
  ['list', 'text'],
  ['category', 'text'],
] as const;

const columns = columnTypes.map(
  ([name, type]): RecordColumn<CampaignMember> => ({
    name,
    type,
    getCell: (member) => member[name],
  }),
);

/** Writes the result of `findCampaigns` to `options.out`, with one row for each member. */
export function writeCampaigns(
  members: readonly CampaignMember[],
  options: WriteRecordsOptions,
): Promise<void> {
  return writeRecords([members], () => ({ columns }), options);
}
