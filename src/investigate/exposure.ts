// What accounts received from, and sent to, listed addresses.

import {
  type CitationMode,
  checkEvidenceMode,
  citeRows,
  type EvidenceOptions,
  type EvidenceTransaction,
  maxExampleCount,
} from '../describe/evidence-transactions.ts';
import { checkGraphSet, type GraphSet } from '../extract/graph-set.ts';
import { addon, type NativeExposure } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { sum } from '../util/collections.ts';
import { createInternalError } from '../util/errors.ts';
import { formatList } from '../util/format.ts';
import { createOptionError } from '../util/validation.ts';
import {
  type Blocklist,
  type BlocklistOptions,
  type Listing,
  prepareBlocklist,
} from './blocklist.ts';

export interface ListedCounterparty extends Listing {
  address: string;
  /** The amount that the account received from this address. */
  received: number;
  /** The amount that the account sent to this address. */
  sent: number;
}

/** An account's transfers with listed addresses in one asset. */
export interface Exposure {
  /** The coin's symbol, or a token's contract address. */
  asset: string;
  /** True for the asset of the account's graph, which comes first. */
  isGraphAsset: boolean;
  received: number;
  /** `received` as a fraction of all that the account received in this asset. */
  receivedShare: number;
  sent: number;
  /** `sent` as a fraction of all that the account sent in this asset. */
  sentShare: number;
  transactionCount: number;
  /** In descending order of `received + sent`. */
  counterparties: ListedCounterparty[];
  /** With the option `evidence`, the first five transfers or all of them. */
  transactions?: EvidenceTransaction[];
  /** @internal Replaces `transactions` in the mode `'rowIds'`. */
  rowIds?: Uint32Array;
}

export interface ExposureOptions extends BlocklistOptions, EvidenceOptions, CallOptions {}

/** @internal */
export interface Screening {
  listing: Listing | undefined;
  exposure: Exposure[];
}

function convertExposure(native: NativeExposure, asset: string, blocklist: Blocklist): Exposure {
  const counterparties = native.counterparties.map(({ address, listingId, received, sent }) => {
    const listing = blocklist.getListing(listingId);
    if (!listing) throw createInternalError(`The listing id ${listingId} is unknown.`);
    return { address, list: listing.list, category: listing.category, received, sent };
  });
  const received = sum(counterparties.map((counterparty) => counterparty.received));
  const sent = sum(counterparties.map((counterparty) => counterparty.sent));
  // The total is summed in another order, so rounding could put a share above 1.
  const computeShare = (part: number, total: number) => (part > 0 ? Math.min(1, part / total) : 0);
  return {
    asset: native.token || asset,
    isGraphAsset: native.token === '',
    received,
    receivedShare: computeShare(received, native.totalReceived),
    sent,
    sentShare: computeShare(sent, native.totalSent),
    transactionCount: native.rows.length,
    counterparties: counterparties.toSorted((a, b) => b.received + b.sent - (a.received + a.sent)),
  };
}

/** @internal Returns an entry, by graph index, for each target that is listed or exposed. */
export async function screenGraphs(
  graphs: GraphSet,
  blocklist: Blocklist,
  evidence: CitationMode,
  options: CallOptions,
): Promise<Map<number, Screening>> {
  const { asset } = graphs.provenance;
  const targets = graphs.requireTargets();
  const matches = await runTask('describe', omitProgress(options), (task) =>
    addon.screenTargets(task, graphs.handle, targets, asset, blocklist.handle),
  );
  return new Map(
    matches.map(({ index, listingId, exposures }) => {
      const exposure = exposures.map((native) => {
        const converted = convertExposure(native, asset, blocklist);
        const rowIds = native.rows.subarray(0, evidence === true ? maxExampleCount : undefined);
        if (evidence) Object.assign(converted, citeRows(graphs, index, rowIds, evidence));
        return converted;
      });
      return [index, { listing: blocklist.getListing(listingId), exposure }];
    }),
  );
}

/** Describes an exposure in one sentence for each direction in which it has an amount. */
export function formatExposure(exposure: Exposure): string[] {
  const { asset, counterparties } = exposure;
  const directions = [
    ['received', 'from', exposure.receivedShare],
    ['sent', 'to', exposure.sentShare],
  ] as const;
  return directions
    .filter(([verb]) => exposure[verb] > 0)
    .map(([verb, preposition, share]) => {
      const amount = Number(exposure[verb].toPrecision(6));
      const percentage = Number((100 * share).toPrecision(3));
      const addresses = counterparties
        .filter((counterparty) => counterparty[verb] > 0)
        .map(({ address }) => address);
      return `${verb} ${amount} ${asset} (${percentage}%) ${preposition} listed ${formatList(addresses, 2)}`;
    });
}

/** Returns the exposure of each graph's target, without a model: one element for each asset. */
export async function computeExposure(
  graphs: GraphSet,
  options: ExposureOptions,
): Promise<Exposure[][]> {
  checkGraphSet(graphs);
  checkOptionNames(options);
  const blocklist = prepareBlocklist(options.blocklist);
  if (!blocklist) throw createOptionError('blocklist', 'a block list', options.blocklist);
  const evidence = checkEvidenceMode(options.evidence);
  const screenings = await screenGraphs(graphs, blocklist, evidence, options);
  return graphs.graphs.map((_, index) => screenings.get(index)?.exposure ?? []);
}
