import * as fc from 'fast-check';

export const createAddress = (id: number) => `0x${id.toString(16).padStart(40, '0')}`;

export const createTransfer = (from: number, to: number, timestamp: number, amount = 1) => ({
  from: createAddress(from),
  to: createAddress(to),
  amount,
  timestamp,
});

export const createArray = <T>(length: number, createElement: (index: number) => T) =>
  Array.from({ length }, (_, index) => createElement(index));

const amounts = fc.constantFrom(0, 0, 1e-18, 0.001, 0.25, 1, 1.5, 7, 123_456.789);
const generateRows = (endpoints, maxTimestamp: number, maxLength: number) =>
  fc.array(
    fc
      .tuple(endpoints, fc.nat(maxTimestamp), amounts)
      .map(([[from, to], timestamp, amount]) => createTransfer(from, to, timestamp, amount)),
    { maxLength, size: 'max' },
  );
const generatePairs = (accountCount: number, firstId = 0) =>
  fc
    .tuple(fc.nat(accountCount - 1), fc.nat(accountCount - 1))
    .map((ids) => ids.map((id) => id + firstId));
const hubPairs = fc
  .tuple(fc.nat(9), fc.boolean())
  .map(([other, isOutgoing]) => (isOutgoing ? [0, other] : [other, 0]));
const paths = fc.nat(30).map((length) => createArray(length, (i) => createTransfer(i, i + 1, i)));
const concatenate = (...parts) => fc.tuple(...parts).map((lists) => lists.flat());

/**
 * A fast-check arbitrary of small ledgers: dense, disconnected, hub-heavy and path-like, with
 * self-loops, equal timestamps, zero amounts and parallel transfers.
 */
export const arbitraryLedger = fc.oneof(
  generateRows(generatePairs(4), 4, 25),
  generateRows(generatePairs(12), 30, 40),
  generateRows(generatePairs(40), 100, 45),
  generateRows(hubPairs, 20, 35),
  concatenate(generateRows(hubPairs, 20, 25), generateRows(generatePairs(10), 20, 5)),
  concatenate(generateRows(generatePairs(4), 9, 12), generateRows(generatePairs(5, 50), 9, 12)),
  concatenate(paths, generateRows(generatePairs(30), 30, 4)),
);

/** Creates a seeded random ledger in which the accounts with low ids are hubs. */
export function createSkewedLedger(transactionCount: number, accountCount: number, seed = 1) {
  let state = seed;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const drawAccount = () => Math.floor(accountCount * random() ** 2);
  return createArray(transactionCount, () =>
    createTransfer(
      drawAccount(),
      drawAccount(),
      1_600_000_000 + Math.floor(random() * transactionCount),
      Math.round(1e4 * random()) / 100,
    ),
  );
}
