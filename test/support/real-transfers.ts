// Ledgers with dust, failures and forged tokens, and the oracle of the transfers that are real.

import * as fc from 'fast-check';
import { createAddress } from './ledgers.ts';

export const usdt = '0xdac17f958d2ee523a2206206994597c13d831ec7';
export const [rareToken, forgedToken] = [createAddress(9001), createAddress(9002)];

export interface MixedRow {
  from: string;
  to: string;
  amount: number;
  timestamp: number;
  hash: string;
  status: 'success' | 'failed';
  /** `ETH`, or a token's contract. */
  asset: string;
}

const createHash = (id: number) => `0x${id.toString(16).padStart(64, '0')}`;

/** Returns one transaction. A token transfer has a call by `signer`, unless it is undefined. */
export function createPayment(
  id: number,
  [from, to]: number[],
  amount: number,
  asset = 'ETH',
  signer?: number,
): MixedRow[] {
  const common = { timestamp: 1.7e9 + 86_400 * (id >> 1), hash: createHash(id + 1) };
  const row: MixedRow = {
    ...common,
    from: createAddress(from),
    to: createAddress(to),
    amount,
    status: 'success',
    asset,
  };
  if (asset === 'ETH' || signer === undefined) return [row];
  return [{ ...row, from: createAddress(signer), to: asset, amount: 0, asset: 'ETH' }, row];
}

/** Rows among the accounts 1 to `accountCount`. Pairs of transactions share a timestamp. */
export function createMixedLedgerArbitrary(accountCount: number, maxLength: number) {
  const account = fc.integer({ min: 1, max: accountCount });
  const payment = fc.record({
    pair: fc.tuple(account, account),
    amount: fc.constantFrom(0, 1 / 2048, 0.25, 4, 16, 1024),
    asset: fc.constantFrom('ETH', 'ETH', 'ETH', usdt, rareToken, forgedToken),
    isSigned: fc.boolean(),
    isFailed: fc.constantFrom(false, false, false, false, true),
  });
  return fc.array(payment, { maxLength, size: 'max' }).map((payments) => [
    // Without a row of ether, a token would be the graph's asset.
    ...createPayment(0, [100, 101], 1),
    ...payments.flatMap(({ pair, amount, asset, isSigned, isFailed }, index) => {
      const signer = isSigned && asset !== forgedToken ? pair[0] : undefined;
      const rows = createPayment(index + 1, pair, amount, asset, signer);
      if (isFailed && asset === 'ETH') rows[0].status = 'failed';
      return rows;
    }),
  ]);
}

/** Returns, for each asset of `account`, how far it is trusted and its transfers. */
export function classifyTransfers(rows: readonly MixedRow[], account: string) {
  const successes = rows.filter(({ status }) => status === 'success');
  const ownHashes = successes
    .filter(({ from, asset }) => from === account && asset === 'ETH')
    .map(({ hash }) => hash);
  const moves = successes.filter(
    ({ from, to, amount }) => amount > 0 && (from === account) !== (to === account),
  );
  return [...Map.groupBy(moves, ({ asset }) => asset)].map(([asset, assetRows]) => {
    const maxAmount = Math.max(...assetRows.map(({ amount }) => amount));
    const maxDust = { ETH: 0.001, [usdt]: 3 }[asset] ?? maxAmount / 1000;
    const transfers = assetRows.map(({ from, to, amount, hash, timestamp }) => ({
      counterparty: from === account ? to : from,
      amount,
      hash,
      timestamp,
      isOutgoing: from === account,
      isDust: amount <= maxDust,
      isSolicited: from === account || (asset !== 'ETH' && ownHashes.includes(hash)),
    }));
    const isKnown = asset === 'ETH' || asset === usdt;
    const isUsed = isKnown || transfers.some(({ hash }) => ownHashes.includes(hash));
    const getBalance = (timestamp: number) =>
      transfers
        .filter((transfer) => transfer.timestamp <= timestamp)
        .reduce((total, { isOutgoing, amount }) => total + (isOutgoing ? -amount : amount), 0);
    const isFunded =
      ownHashes.length === 0 &&
      transfers.some(({ isOutgoing }) => isOutgoing) &&
      transfers.every(({ timestamp }) => getBalance(timestamp) >= 0);
    return { asset, transfers, isKnown, isUsed, isFunded };
  });
}
