import { createAddressSet } from '../extract/selection.ts';
import type { Blocklist } from '../investigate/blocklist.ts';
import { memoizeByArray } from '../util/array-cache.ts';
import { getElement } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';

const emptySet: ReadonlySet<string> = new Set();
const createAllowedSet = memoizeByArray(
  (allow: readonly string[]): ReadonlySet<string> => createAddressSet('allow', allow),
);
/** For each allow list, the last block list that was found to be disjoint from it. */
const disjointBlocklists = new WeakMap<ReadonlySet<string>, WeakRef<Blocklist>>();

function checkDisjoint(allowed: ReadonlySet<string>, blocklist: Blocklist): void {
  if (disjointBlocklists.get(allowed)?.deref() === blocklist) return;
  const addresses = [...allowed];
  const conflicts = blocklist
    .findAll(addresses)
    .flatMap((listing, index) => (listing ? { address: addresses[index], ...listing } : []));
  if (conflicts.length > 0) {
    const { address = '', list } = getElement(conflicts, 0);
    const others =
      conflicts.length > 1
        ? `, as ${conflicts.length > 2 ? 'are' : 'is'} ${pluralize(conflicts.length - 1, 'other address', 'other addresses')}`
        : '';
    throw new TsgnError(
      'INVALID_INPUT',
      msg`${address} is on both ${citeOption('allow')} and ${citeOption('blocklist')} (${list})${others}. Remove it from one.`,
      { option: 'allow', expected: 'no address of the block list', received: address },
    );
  }
  disjointBlocklists.set(allowed, new WeakRef(blocklist));
}

/** Returns the canonical addresses of `allow`, cached for each array. Throws if `blocklist` has one. */
export function prepareAllowList(
  allow: readonly string[] | undefined,
  blocklist: Blocklist | undefined,
): ReadonlySet<string> {
  if (allow === undefined) return emptySet;
  const allowed = createAllowedSet(allow);
  if (blocklist && allowed.size > 0) checkDisjoint(allowed, blocklist);
  return allowed;
}
