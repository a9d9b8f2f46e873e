// Addresses that the user knows to be malicious, in native memory.

import { basename } from 'node:path';
import { checkAddress } from '../extract/selection.ts';
import { toPathList } from '../read/ledger/options.ts';
import { type Inputs, ReadSession } from '../read/ledger/session.ts';
import { readBlocklistFile } from '../read/tables/blocklist-file.ts';
import { addon, type Handle } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, callNative } from '../runtime/task.ts';
import { memoizeByArray } from '../util/array-cache.ts';
import { createOptionError } from '../util/validation.ts';
import type { WarningOptions } from '../util/warnings.ts';

/** The first list that has an address, and the category that it gives. */
export interface Listing {
  readonly list: string;
  readonly category: string | null;
}

/** An address, alone or with its listing. The default of `list` is `blocklist`. */
export type BlocklistEntry = string | { address: string; list?: string; category?: string | null };

export interface BlocklistOptions {
  /** Addresses that are known to be malicious. Pass the same array to prepare it once. */
  blocklist?: Blocklist | readonly BlocklistEntry[];
}

/** An immutable set of addresses, from `readBlocklist` or `createBlocklist`. */
export class Blocklist {
  /** The number of distinct addresses. */
  readonly size: number;
  /** @internal */
  readonly handle: Handle<'blocklist'>;
  readonly #listings: readonly Listing[];

  /** @internal */
  constructor(native: { handle: Handle<'blocklist'>; size: number }, listings: readonly Listing[]) {
    this.handle = native.handle;
    this.size = native.size;
    this.#listings = listings;
  }

  has(address: string): boolean {
    return this.find(address) !== undefined;
  }

  /** Returns the listing of `address`, in any letter case. */
  find(address: string): Listing | undefined {
    return this.findAll([checkAddress('address', address)])[0];
  }

  /** @internal */
  findAll(addresses: readonly string[]): (Listing | undefined)[] {
    const ids = callNative(() => addon.findListingIds(this.handle, addresses));
    return Array.from(ids, (id) => this.getListing(id));
  }

  /** @internal Returns undefined for the core's id of an address that is not listed. */
  getListing(id: number): Listing | undefined {
    return this.#listings[id];
  }
}

const addressesPerCall = 4096;

class BlocklistBuilder {
  readonly #handle = addon.createBlocklist();
  readonly #listings: Listing[] = [];
  readonly #idsByList = new Map<string, Map<string | null, number>>();
  readonly #pendingAddresses: string[] = [];
  readonly #pendingIds = new Uint32Array(addressesPerCall);

  /** `address` must not contain a newline. */
  add(address: string, list: string, category: string | null): void {
    const idByCategory = this.#idsByList.getOrInsertComputed(list, () => new Map());
    let id = idByCategory.get(category);
    if (id === undefined) {
      // A substring would keep the entire text that it was parsed from in memory.
      const listing = Object.freeze({ list, category: structuredClone(category) });
      id = this.#listings.push(listing) - 1;
      idByCategory.set(listing.category, id);
    }
    this.#pendingIds[this.#pendingAddresses.length] = id;
    if (this.#pendingAddresses.push(address) === addressesPerCall) this.#flush();
  }

  build(): Blocklist {
    this.#flush();
    return new Blocklist(addon.sealBlocklist(this.#handle), this.#listings);
  }

  #flush(): void {
    const ids = this.#pendingIds.subarray(0, this.#pendingAddresses.length);
    const text = `${this.#pendingAddresses.splice(0).join('\n')}\n`;
    callNative(() => addon.extendBlocklist(this.#handle, text, ids));
  }
}

/** A list that is given as paths would otherwise match no account, without an error. */
const pathPattern = /[\n/]|.\\|\.(txt|csv|tsv|json|jsonl|parquet|gz|zst|zip|xlsx)$/i;

/** Creates a block list from addresses in memory. */
export function createBlocklist(entries: readonly BlocklistEntry[]): Blocklist {
  const expected = 'the awaited result of readBlocklist, or an array of addresses';
  const isArray: boolean = Array.isArray(entries);
  if (!isArray) throw createOptionError('blocklist', expected, entries);
  const builder = new BlocklistBuilder();
  for (const entry of entries) {
    const record = typeof entry === 'object' && entry !== null ? entry : { address: entry };
    const { list = 'blocklist', category = null } = record;
    const address = checkAddress('blocklist', record.address);
    if (pathPattern.test(address)) throw createOptionError('blocklist', expected, address);
    if (typeof list !== 'string' || (category !== null && typeof category !== 'string'))
      throw createOptionError('blocklist', 'entries whose list and category are strings', entry);
    builder.add(address, list, category || null);
  }
  return builder.build();
}

/** @internal Creates a set for the core from addresses that it has returned. */
export function createAddressSet(addresses: readonly string[]): Blocklist {
  const builder = new BlocklistBuilder();
  for (const address of addresses) if (!address.includes('\n')) builder.add(address, '', null);
  return builder.build();
}

/** Reads block list files into one list. Each address is listed under the name of its first file. */
export async function readBlocklist(
  inputs: Inputs,
  options: CallOptions & WarningOptions = {},
): Promise<Blocklist> {
  checkOptionNames(options);
  // An empty list would clear every account.
  if (inputs === undefined) throw createOptionError('inputs', 'a path or a list of paths', inputs);
  return await ReadSession.use(options, async (session) => {
    const builder = new BlocklistBuilder();
    // One path at a time, so that the order of `inputs` decides between listings.
    for (const path of toPathList('inputs', inputs)) {
      for (const file of await session.findAuxiliaryFiles([path])) {
        const list = basename(file.name);
        await readBlocklistFile(session, file, (address, category) =>
          builder.add(address, list, category),
        );
      }
    }
    return builder.build();
  });
}

const createCachedBlocklist = memoizeByArray(createBlocklist);

/** @internal Converts the option `blocklist`. The result is cached for each array. */
export function prepareBlocklist(blocklist: BlocklistOptions['blocklist']): Blocklist | undefined {
  if (blocklist === undefined || blocklist instanceof Blocklist) return blocklist;
  return createCachedBlocklist(blocklist);
}

/** @internal */
export function formatListing({ list, category }: Listing): string {
  const name = list === 'blocklist' ? '' : ` ${list}`;
  return `on the block list${name}${category === null ? '' : ` as ${category}`}`;
}
