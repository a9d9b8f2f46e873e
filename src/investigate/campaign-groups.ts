// Joins flagged accounts into campaigns: the connected components of their links, by union-find.

import type { MainRecipient, Payers } from '../runtime/addon/index.ts';
import { compareText } from '../util/collections.ts';

export interface CampaignLinks {
  /** The main recipients of each flagged or listed account, that of the graph's asset first. */
  recipientsByMember: ReadonlyMap<string, readonly MainRecipient[]>;
  /** The payers of each member and of each main recipient. One that has no entry joins nothing. */
  payersByAddress: ReadonlyMap<string, readonly Payers[]>;
  listedMembers: ReadonlySet<string>;
  /** A recipient with at least this many payers that are not members is a service. */
  servicePayerCount: number;
}

export interface GroupMember {
  address: string;
  sharedRecipient: string | null;
}

class DisjointSets {
  readonly #parents = new Map<string, string>();

  findRoot(item: string): string {
    const path: string[] = [];
    let root = item;
    for (
      let parent = this.#parents.get(root);
      parent !== undefined;
      parent = this.#parents.get(root)
    ) {
      path.push(root);
      root = parent;
    }
    for (const node of path) this.#parents.set(node, root);
    return root;
  }

  join(first: string, second: string): void {
    const [firstRoot, secondRoot] = [this.findRoot(first), this.findRoot(second)];
    if (firstRoot !== secondRoot) this.#parents.set(firstRoot, secondRoot);
  }
}

/** A flagged account's payers are usually its victims, so it takes this many times more to be a service. */
const flaggedServiceFactor = 10;

/** Whether `address` is known not to be a service, for the known assets and for `token`. */
function canJoinPayers({ token, address }: MainRecipient, links: CampaignLinks): boolean {
  const payers = links.payersByAddress.get(address);
  if (!payers) return false;
  if (links.listedMembers.has(address)) return true;
  const factor = links.recipientsByMember.has(address) ? flaggedServiceFactor : 1;
  return payers
    .filter((entry) => entry.token === '' || entry.token === token)
    .every(({ otherCount }) => otherCount < factor * links.servicePayerCount);
}

/** Returns the groups of two or more members: the largest first, and each in address order. */
export function groupMembers(links: CampaignLinks): GroupMember[][] {
  const { recipientsByMember, payersByAddress } = links;
  const members = [...recipientsByMember.keys()].toSorted(compareText);
  const sets = new DisjointSets();
  // An account can create a token and forward it anywhere, so a rare token joins only its own senders.
  const getKey = ({ token, address }: MainRecipient) => JSON.stringify([token, address]);
  const sendersByKey = new Map<string, Set<string>>();
  for (const member of members) {
    const isLinkable = canJoinPayers({ token: '', address: member }, links);
    for (const payers of (isLinkable && payersByAddress.get(member)) || [])
      for (const payer of payers.members) sets.join(payer, member);
    for (const recipient of recipientsByMember.get(member) ?? []) {
      if (!canJoinPayers(recipient, links)) continue;
      const senders = sendersByKey.getOrInsertComputed(getKey(recipient), () => new Set());
      const [first = member] = senders.add(member);
      sets.join(member, first);
    }
  }
  const isShared = (recipient: MainRecipient) =>
    (sendersByKey.get(getKey(recipient))?.size ?? 0) > 1;
  // The sort is stable, so groups of equal size stay in the order of their first addresses.
  return [...Map.groupBy(members, (member) => sets.findRoot(member)).values()]
    .filter((group) => group.length > 1)
    .toSorted((a, b) => b.length - a.length)
    .map((group) =>
      group.map((address) => ({
        address,
        sharedRecipient: recipientsByMember.get(address)?.find(isShared)?.address ?? null,
      })),
    );
}
