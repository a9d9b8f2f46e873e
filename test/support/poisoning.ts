// Look-alike addresses, and a naive oracle of docs/poisoning.md that compares all pairs.

import { hash } from 'node:crypto';

export const usdt = '0xdac17f958d2ee523a2206206994597c13d831ec7';

/** Returns a pseudo-random address. */
export const deriveAddress = (seed: string | number) =>
  `0x${hash('sha256', String(seed)).slice(0, 40)}`;

/** Returns an address that equals `address` in exactly the given leading and trailing digits. */
export function createLookalike(address: string, prefixLength = 3, suffixLength = 4, seed = 0) {
  const randomDigits = deriveAddress(`${address} ${seed}`).slice(2);
  const digits = Array.from(address.slice(2), (digit, index) => {
    if (index < prefixLength || index >= 40 - suffixLength) return digit;
    const offset = 1 + (Number.parseInt(randomDigits[index], 16) % 15);
    return ((Number.parseInt(digit, 16) + offset) % 16).toString(16);
  });
  return `0x${digits.join('')}`;
}

/** The addresses must differ, and have no run of one digit at either end. */
function countMatchingDigits(a: string, b: string): number {
  const isDifferent = Array.from(a.slice(2), (digit, index) => digit !== b[index + 2]);
  return isDifferent.indexOf(true) + isDifferent.toReversed().indexOf(true);
}

/** A row from the victim's perspective, with the fields that the oracle adds to it. */
type Transfer = ReturnType<typeof JSON.parse>;

const [unverifiedPayer, unverifiedPayee, payer, payee] = [1, 2, 3, 4];

/**
 * Returns the attempts against `victim`. `rows` have too few counterparties for a chance match, and
 * their only known token is USDT.
 */
export function findAttemptsNaively(rows, victim: string) {
  const transfers = rows
    .filter(({ from, to, status }) => status !== 0 && (from === victim) !== (to === victim))
    .map((row) => ({
      ...row,
      isOutgoing: row.from === victim,
      party: row.from === victim ? row.to : row.from,
      token: row.tokenAddress ?? null,
    }));
  const [accepted, findings]: Transfer[][] = [[], []];
  const listReal = (party) => accepted.filter((row) => row.party === party && row.trust > 0);
  const getTrust = (party) => Math.max(0, ...listReal(party).map(({ trust }) => trust));
  const findImitated = (party) => {
    const own = findings.filter((row) => row.party === party);
    return own
      .map(({ genuine }) => genuine)
      .toSorted()
      .at(-1);
  };
  const isCall = (row) => row.isOutgoing && !row.token && row.input === '0xa9059cbb';
  const isListed = (token) => token === null || token === usdt;

  function getTokenState({ token, timestamp }) {
    const isContractCall = (row) =>
      row.isOutgoing && !row.token && row.amount === 0 && row.party === token;
    if (
      isListed(token) ||
      transfers.some((row) => row.timestamp <= timestamp && isContractCall(row))
    )
      return 'authentic';
    if (findings.some((row) => row.token === token && row.kind === 'fake-token')) return 'forged';
    const isReceipt = (row) => row.token === token && !row.isOutgoing && row.amount > 0;
    return accepted.some(isReceipt) ? 'received' : 'unknown';
  }
  function getDustLimit({ token, timestamp }) {
    if (token !== usdt) return token === null ? 0.001 : 1;
    const isFraction = (row) => row.tokenAddress && !Number.isInteger(row.amount);
    const isOwn = ({ from, to }) => from === victim || to === victim;
    return rows.some((row) => row.timestamp <= timestamp && isOwn(row) && isFraction(row))
      ? 3
      : 3e6;
  }
  function getStage(row): number {
    if (isCall(row)) return 0;
    if (!row.isOutgoing) return isListed(row.token) && row.amount > 10 * getDustLimit(row) ? 0 : 4;
    return row.amount === 0 ? 3 : ({ authentic: 0, received: 1 }[getTokenState(row)] ?? 2);
  }
  function classify(row, genuine) {
    if (row.stage === 0) return undefined;
    if (row.amount === 0) return 'zero-value';
    const state = getTokenState(row);
    const sameAsset = listReal(genuine).filter(({ token }) => token === row.token);
    const isCopy = listReal(genuine).some(({ amount }) => amount === row.amount);
    const isOtherToken = state !== 'authentic' && sameAsset.length === 0;
    if (state === 'forged' || (isOtherToken && isCopy)) return 'fake-token';
    const reference = Math.max(0, ...sameAsset.map(({ amount }) => amount));
    const isPaymentSized = row.token === usdt && row.amount > 3 && reference > 0 && reference < 1e6;
    const isDust =
      (row.amount <= getDustLimit(row) && !isPaymentSized) || row.amount <= 0.01 * reference;
    if (!row.isOutgoing && isDust) return 'dust';
    return isOtherToken && state === 'unknown' ? 'fake-token' : undefined;
  }
  function findGenuine(row) {
    const ownTrust = getTrust(row.party);
    if (ownTrust >= payer || accepted.some((other) => other.party === row.party && isCall(other)))
      return undefined;
    const candidates = [...new Set(accepted.map(({ party }) => party))].filter(
      (party) =>
        party !== row.party &&
        getTrust(party) >= (ownTrust > 0 ? payee : unverifiedPayer) &&
        !findImitated(party) &&
        countMatchingDigits(party, row.party) >= 7 &&
        classify(row, party),
    );
    const ranking = (a, b) =>
      getTrust(a) - getTrust(b) ||
      countMatchingDigits(a, row.party) - countMatchingDigits(b, row.party) ||
      listReal(b)[0].timestamp - listReal(a)[0].timestamp ||
      (a < b ? -1 : 1);
    return candidates.toSorted(ranking).at(-1);
  }
  function getRowTrust(row): number {
    if (row.amount === 0) return 0;
    if (row.isOutgoing) return row.stage === 2 ? unverifiedPayee : payee;
    if (row.amount <= getDustLimit(row)) return 0;
    return getTokenState(row) === 'authentic' ? payer : unverifiedPayer;
  }

  const sorted = transfers.toSorted((a, b) => a.timestamp - b.timestamp);
  for (const block of Map.groupBy<number, Transfer>(
    sorted,
    ({ timestamp }) => timestamp,
  ).values()) {
    for (const row of block) row.stage = getStage(row);
    for (let stage = 0; stage <= 4; stage++) {
      const staged = block.filter((row) => row.stage === stage);
      findings.push(
        ...staged.flatMap((row) => {
          const genuine = findImitated(row.party) ?? findGenuine(row);
          const isPayment = row.isOutgoing && row.amount > 0;
          const kind = genuine && (classify(row, genuine) ?? (isPayment && 'payment'));
          return kind ? { ...row, genuine, kind } : [];
        }),
      );
      const isAccepted = (row) =>
        !findImitated(row.party) && (getTokenState(row) !== 'forged' || row.amount === 0);
      accepted.push(
        ...staged.filter(isAccepted).map((row) => ({ ...row, trust: getRowTrust(row) })),
      );
    }
  }
  const sumPayments = ({ party, timestamp }) =>
    findings
      .filter((row) => row.kind === 'payment' && row.party === party && row.timestamp > timestamp)
      .reduce((total, { token, amount }) => total + (token === null ? amount : 0), 0);
  return findings
    .filter(({ kind }) => kind !== 'payment')
    .map((row) => {
      const { party: lookalike, genuine, kind, timestamp } = row;
      return {
        victim,
        lookalike,
        genuine,
        kind,
        hash: row.hash,
        timestamp,
        paid: sumPayments(row),
      };
    });
}
