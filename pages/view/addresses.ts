import type { ViewData, ViewListing } from '../../src/html/view-data.ts';
import { createLabel, escapeInvisible, markDifferences } from '../labels.ts';
import { formatListing } from './format.ts';

export type MarkKind = 'listed' | 'look-alike';

/** Marks the addresses that are on a block list, or that imitate another one. */
export class AddressMarks {
  readonly #listings: Map<string, ViewListing>;
  readonly #genuineByLookalike: Map<string, string>;

  constructor({ accounts, listings, attempts }: ViewData) {
    // The target is in nearly every row, and the verdict states its listing.
    const otherListings = listings.filter(({ address }) => address !== accounts[0]);
    this.#listings = new Map(otherListings.map((listing) => [listing.address, listing]));
    this.#genuineByLookalike = new Map(
      attempts.map(({ lookalike, genuine }) => [lookalike, genuine]),
    );
  }

  getKind(address: string): MarkKind | undefined {
    if (this.#listings.has(address)) return 'listed';
    return this.#genuineByLookalike.has(address) ? 'look-alike' : undefined;
  }

  /** Returns the marks of `address` in full, for the filter and the CSV file. */
  getNotes(address: string): string[] {
    const [listing, genuine] = [this.#listings.get(address), this.#genuineByLookalike.get(address)];
    return [
      ...(listing ? [`listed in ${formatListing(listing)}`] : []),
      ...(genuine ? [`look-alike of ${genuine}`] : []),
    ];
  }

  createContent(address: string): Node | string {
    const genuine = this.#genuineByLookalike.get(address);
    return genuine ? markDifferences(address, genuine) : escapeInvisible(address);
  }

  createLabels(address: string): HTMLElement[] {
    const listing = this.#listings.get(address);
    return [
      ...(listing ? [createLabel('danger', `listed in ${formatListing(listing)}`)] : []),
      ...(this.#genuineByLookalike.has(address) ? [createLabel('warning', 'look-alike')] : []),
    ];
  }
}
