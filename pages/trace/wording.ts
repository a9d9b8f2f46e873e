// The wording that the parts of a trace's page share.

import type { FlowNode, TracePageData } from '../../src/html/trace-data.ts';
import { pluralize } from '../../src/util/format.ts';
import { abbreviate, formatAmount, formatDecimal } from '../format.ts';

export const formatAddressCount = (count: number) => pluralize(count, 'address', 'addresses');

/** Returns every digit of `amount`. Below one wei, the zeros would only widen the table. */
export const formatExactAmount = (amount: number) =>
  amount < 1e-18 ? String(amount) : formatDecimal(amount);

/** A token amount has no unit, because the heading gives the token's contract address. */
export const formatFunds = ({ summary }: TracePageData, amount: number) =>
  formatAmount(amount) + (summary.asset.startsWith('0x') ? '' : ` ${summary.asset}`);

export const formatNodeName = ({ address, addressCount }: FlowNode) =>
  address === undefined ? pluralize(addressCount, 'other') : abbreviate(address);

const wordsByDirection = {
  forward: {
    sent: 'sent',
    received: 'received',
    onward: 'outgoing',
    passedOn: 'passed on',
    reached: 'reached',
  },
  backward: {
    sent: 'received',
    received: 'funded',
    onward: 'incoming',
    passedOn: 'traced further',
    reached: 'came from',
  },
};

export const getWords = ({ summary }: TracePageData) => wordsByDirection[summary.direction];
