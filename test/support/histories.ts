import { createArray, createTransfer } from './ledgers.ts';

const [hour, day] = [3600, 86_400];

/** Twelve distinct senders pay irregular amounts within hours, and one payment sweeps the balance. */
export const createCollectorHistory = (id: number) => [
  ...createArray(12, (i) =>
    createTransfer(1000 * (id + 1) + i, id, i * hour, [0.5, 2, 1.37, 5, 0.8214][(i + id) % 5]),
  ),
  createTransfer(id, 999, 13 * hour, 21.5),
];

/** A pool pays weekly for over two years, and every tenth transaction is an outgoing payment. */
export const createMinerHistory = (id: number) =>
  createArray(120, (i) =>
    i % 10 === 9
      ? createTransfer(id, 998, (7 * i + id) * day, 9)
      : createTransfer(997, id, (7 * i + id) * day, 1.0012345678 + i / 7919),
  );

/** Groups `transactions` into one block for each timestamp, numbered from `first`. */
export function toBlocks(transactions, first = 0) {
  const blocks = [];
  for (const transaction of transactions.toSorted((a, b) => a.timestamp - b.timestamp)) {
    const { timestamp } = transaction;
    if (blocks.at(-1)?.timestamp !== timestamp)
      blocks.push({ number: first + blocks.length, timestamp, transactions: [] });
    blocks.at(-1).transactions.push(transaction);
  }
  return blocks;
}

export async function pushBlocks(monitor, blocks) {
  const alerts = [];
  for (const block of blocks) alerts.push(...(await monitor.push(block)).alerts);
  return alerts;
}

export const rareToken = `0x${'7'.repeat(40)}`;

/** A collector with hashes, whose sweep also sends a rare token, and which has a failed payment. */
export const createHashedHistory = (id: number) =>
  [
    ...createCollectorHistory(id),
    { ...createTransfer(id, 996, 12 * hour, 3), status: 'reverted' },
    { ...createTransfer(id, 999, 13 * hour, 700), asset: rareToken },
  ].map((row) => ({
    status: 'success',
    ...row,
    hash: `0x${(row.timestamp + id).toString(16).padStart(64, 'a')}`,
  }));
