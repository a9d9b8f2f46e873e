// Finds campaigns in two passes over the inputs, so that memory grows only with the flagged accounts.
// The first flags accounts and finds their main recipients, and the second finds the payers of both.

import type { ReadGraphsOptions } from '../extract/from-files.ts';
import type { GraphSet } from '../extract/graph-set.ts';
import { type GraphExtractor, openRereadableLedger } from '../extract/rereadable-ledger.ts';
import {
  type Blocklist,
  type BlocklistOptions,
  createAddressSet,
  prepareBlocklist,
} from '../investigate/blocklist.ts';
import { groupMembers } from '../investigate/campaign-groups.ts';
import { screenGraphs } from '../investigate/exposure.ts';
import type { Transactions } from '../read/ledger/memory/transactions.ts';
import type { Inputs } from '../read/ledger/session.ts';
import { addon, type MainRecipient, type Payers } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { omitProgress, runTask } from '../runtime/task.ts';
import { TempDirectory } from '../runtime/temp-directory.ts';
import { getElement, range } from '../util/collections.ts';
import { formatList, pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { checkLimit, createArgumentError } from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import { prepareAllowList } from './allow-list.ts';
import { checkDetector, type Detector } from './detector.ts';
import { loadDetector } from './load-detector.ts';
import type { VerdictOptions } from './verdict-policy.ts';

/** Without an option that selects accounts, every account is a candidate. */
export interface CampaignOptions
  extends Omit<ReadGraphsOptions, 'shard' | 'keep' | 'activity'>,
    BlocklistOptions,
    Pick<VerdictOptions, 'falseAlarmRate' | 'allow'> {
  /** The model that flags accounts, or `false` for the block list alone. Default: the bundled one. */
  detector?: Detector | false;
  /** A recipient that this many unflagged accounts pay is a service. Default: 5. */
  servicePayers?: number;
}

export interface CampaignMember {
  /** Campaigns are numbered from 1, by descending size and then by their first addresses. */
  campaign: number;
  address: string;
  /** The address to which this account and another member forward most of their funds. */
  sharedRecipient: string | null;
  /** The campaign's member count. */
  size: number;
  /** Null if the account was not scored. */
  score: number | null;
  /** The account's listing, if it is on the block list. */
  list: string | null;
  category: string | null;
}

interface Candidate {
  score: number | null;
  recipients: MainRecipient[];
}

/** Returns the scores of the flagged or listed targets of `graphs`, by graph index. */
type Flagger = (graphs: GraphSet) => Promise<Map<number, number | null>>;

const defaultServicePayerCount = 5;
/** Tokens are minted from, and burned at, these addresses. */
const burnAddresses = new Set(['0', 'dead'].map((digits) => `0x${digits.padStart(40, '0')}`));

function createListFlagger(blocklist: Blocklist): Flagger {
  return (graphs) => {
    const listings = blocklist.findAll(graphs.requireTargets());
    const indices = range(0, graphs.size).filter((index) => listings[index]);
    return Promise.resolve(new Map(indices.map((index) => [index, null])));
  };
}

function createModelFlagger(detector: Detector, options: CampaignOptions): Flagger {
  const { falseAlarmRate, allow, blocklist } = options;
  const policy = detector.createPolicy({ falseAlarmRate, allow, blocklist, reasons: 'none' });
  return async (graphs) => {
    const { asset } = graphs.provenance;
    if (!policy.blocklist && asset !== detector.asset)
      throw createArgumentError(
        msg`The transactions are in ${asset}, and the model knows only ${detector.asset}. Pass a ${citeOption('detector')} for that asset, or a ${citeOption('blocklist')}.`,
        { option: 'detector', expected: `a model of ${asset}`, received: detector.asset },
      );
    const verdicts = await detector.scoreGraphs(graphs, policy, options);
    const indices = range(0, graphs.size).filter((index) => verdicts[index]?.status === 'flagged');
    return new Map(indices.map((index) => [index, getElement(verdicts, index).score]));
  };
}

/** Returns the flagged targets, and the listed addresses with which they have real transfers. */
async function collectCandidates(
  batches: AsyncIterable<GraphSet>,
  flagTargets: Flagger,
  blocklist: Blocklist | undefined,
  options: CampaignOptions,
): Promise<Map<string, Candidate>> {
  const candidates = new Map<string, Candidate>();
  const rejectedNames: string[] = [];
  for await (const graphs of batches) {
    for (const { graph } of graphs.rejects) rejectedNames.push(graph);
    const scoreByIndex = await flagTargets(graphs);
    using flagged = graphs.select([...scoreByIndex.keys()]);
    const targets = flagged.requireTargets();
    const recipientLists = await runTask('describe', omitProgress(options), (task) =>
      addon.findMainRecipients(task, flagged.handle, targets, graphs.provenance.asset),
    );
    for (const [index, score] of [...scoreByIndex.values()].entries()) {
      const recipients = getElement(recipientLists, index);
      candidates.set(getElement(targets, index), { score, recipients });
    }
    if (!blocklist) continue;
    for (const { exposure } of (await screenGraphs(flagged, blocklist, false, options)).values()) {
      for (const { address } of exposure.flatMap(({ counterparties }) => counterparties))
        candidates.getOrInsert(address, { score: null, recipients: [] });
    }
  }
  if (rejectedNames.length > 0) {
    const message = msg`Skipped ${pluralize(rejectedNames.length, 'account')} over the budget of ${citeOption('memory')}: ${formatList(rejectedNames)}.`;
    emitWarning(options, new TsgnWarning('GRAPHS_REJECTED', message, { option: 'memory' }));
  }
  return candidates;
}

/** Returns the payers of each of `addresses` whose graph fits in memory, in all the inputs. */
async function collectPayers(
  extractGraphs: GraphExtractor,
  addresses: ReadonlySet<string>,
  members: readonly string[],
  options: CampaignOptions,
): Promise<Map<string, Payers[]>> {
  const memberSet = createAddressSet(members);
  const overrides: ReadGraphsOptions = {
    addresses: [...addresses],
    perFile: undefined,
    allAccounts: undefined,
    minTransactions: undefined,
    maxTransactions: undefined,
    form: 'star',
    hops: 1,
    hubCap: undefined,
    // The first pass has emitted the warnings about the inputs.
    onWarning: undefined,
  };
  const payersByAddress = new Map<string, Payers[]>();
  for await (const graphs of extractGraphs(overrides, 'required')) {
    const targets = graphs.requireTargets();
    const payerLists = await runTask('describe', omitProgress(options), (task) =>
      addon.findPayers(task, graphs.handle, targets, graphs.provenance.asset, memberSet.handle),
    );
    for (const [index, target] of targets.entries())
      if (addresses.has(target)) payersByAddress.set(target, getElement(payerLists, index));
  }
  return payersByAddress;
}

/** Returns the options of the first pass, which default to every account in the model's extent. */
function selectAccounts(options: CampaignOptions, detector: Detector | false): ReadGraphsOptions {
  if (options.perFile) return {};
  const hasTargets = (options.addresses ?? options.targets ?? options.labels) !== undefined;
  return {
    ...(!hasTargets && { allAccounts: true }),
    ...(detector && detector.resolveExtent(options)),
  };
}

function createFlagger(detector: Detector | false, options: CampaignOptions): Flagger {
  if (detector !== false) {
    checkDetector(detector);
    return createModelFlagger(detector, options);
  }
  const blocklist = prepareBlocklist(options.blocklist);
  if (blocklist) return createListFlagger(blocklist);
  throw createArgumentError(
    msg`${citeOption('detector', false)} requires a ${citeOption('blocklist')}.`,
    { option: 'blocklist' },
  );
}

/**
 * Returns the members of each campaign: a connected group of flagged or listed accounts that pay each
 * other, or forward most of their funds to one recipient that is not a service.
 */
export async function findCampaigns(
  input: Inputs | Transactions,
  options: CampaignOptions = {},
): Promise<CampaignMember[]> {
  checkOptionNames(options);
  if (Reflect.get(options, 'shard') !== undefined) {
    const message = msg`${citeOption('shard')} does not apply to campaigns, whose links cross shards.`;
    throw createArgumentError(message, { option: 'shard' });
  }
  const { servicePayers = defaultServicePayerCount } = options;
  const servicePayerCount = checkLimit('servicePayers', servicePayers, 1);
  const blocklist = prepareBlocklist(options.blocklist);
  const allowed = prepareAllowList(options.allow, blocklist);
  using ownDetector = options.detector === undefined ? await loadDetector() : undefined;
  const detector = ownDetector ?? options.detector ?? false;
  const flagTargets = createFlagger(detector, options);
  await using tempDirectory = new TempDirectory();
  const extractGraphs = await openRereadableLedger(input, options, tempDirectory);

  // With `required`, a model that reads no activity would score other accounts than in `score`.
  const activityMode = detector && detector.activityMode === 'none' ? 'optional' : 'required';
  const batches = extractGraphs(selectAccounts(options, detector), activityMode);
  const candidates = await collectCandidates(batches, flagTargets, blocklist, options);
  for (const address of burnAddresses) candidates.delete(address);
  if (candidates.size < 2) return [];
  const members = [...candidates.keys()];
  const recipients = [...candidates.values()]
    .flatMap((candidate) => candidate.recipients.map(({ address }) => address))
    .filter((address) => !allowed.has(address) && !burnAddresses.has(address));
  const addresses = new Set([...members, ...recipients]);
  const groups = groupMembers({
    recipientsByMember: new Map([...candidates].map(([key, value]) => [key, value.recipients])),
    payersByAddress: await collectPayers(extractGraphs, addresses, members, options),
    listedMembers: new Set(members.filter((address) => blocklist?.has(address))),
    servicePayerCount,
  });
  return groups.flatMap((group, index) =>
    group.map(({ address, sharedRecipient }) => {
      const { list = null, category = null } = blocklist?.find(address) ?? {};
      const score = candidates.get(address)?.score ?? null;
      const campaign = index + 1;
      return { campaign, address, sharedRecipient, size: group.length, score, list, category };
    }),
  );
}
