// The types of native/binding/lists.cc. An absent listing id is 2^32 - 1.

import type { Handle, Task } from './handles.ts';

export interface NativeExposure {
  /** Empty for the graph's asset. */
  token: string;
  totalReceived: number;
  totalSent: number;
  counterparties: { address: string; listingId: number; received: number; sent: number }[];
  /** Arguments for `getGraphRows`. */
  rows: Uint32Array;
}

/** In this and in `Payers`, `token` is empty for the graph's asset and for the widely used tokens. */
export interface MainRecipient {
  token: string;
  address: string;
}

export interface Payers {
  token: string;
  members: string[];
  otherCount: number;
}

export interface ListsAddon {
  createBlocklist(): Handle<'open blocklist'>;
  /** In `addresses`, a newline follows each address. */
  extendBlocklist(list: Handle<'open blocklist'>, addresses: string, listingIds: Uint32Array): void;
  sealBlocklist(list: Handle<'open blocklist'>): { handle: Handle<'blocklist'>; size: number };
  findListingIds(list: Handle<'blocklist'>, addresses: readonly string[]): Uint32Array;
  /** Returns an element for each graph whose target is listed or exposed. */
  screenTargets(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: readonly string[],
    asset: string,
    list: Handle<'blocklist'>,
  ): Promise<{ index: number; listingId: number; exposures: NativeExposure[] }[]>;
  findMainRecipients(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: readonly string[],
    asset: string,
  ): Promise<MainRecipient[][]>;
  findPayers(
    task: Task,
    graphs: Handle<'graphs'>,
    targets: readonly string[],
    asset: string,
    members: Handle<'blocklist'>,
  ): Promise<Payers[][]>;
}
