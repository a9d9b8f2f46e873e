import type { Slice, ViewListing } from '../../src/html/view-data.ts';
import { formatAmount, formatTime } from '../format.ts';
import { escapeInvisible } from '../labels.ts';

export const formatSigned = (value: number) =>
  `${value < 0 ? '−' : '+'}${Math.abs(value).toFixed(1)}`;

/** A token is named by its whole contract address, of which an abbreviation can be forged. */
export const formatQuantity = (amount: number, asset: string) =>
  `${formatAmount(amount)} ${escapeInvisible(asset)}`;

export const formatSlice = ({ begin, end }: Slice) => `${formatTime(begin)} to ${formatTime(end)}`;

export const formatListing = ({ list, category }: ViewListing) =>
  category ? `${list}: ${category}` : list;
