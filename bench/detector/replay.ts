// Replays a ledger through a monitor, with one block for each timestamp.

import type { Block, GraphTransactions, Monitor } from 'tsgn';
import { getElement } from '../../src/util/collections.ts';

export function* generateBlocks(ledger: GraphTransactions): Generator<Block> {
  const { addresses, from, to, amount, timestamp } = ledger;
  for (let row = 0, number = 0; row < timestamp.length; number++) {
    const time = getElement(timestamp, row);
    const transactions: { from: string; to: string; amount: number }[] = [];
    for (; timestamp[row] === time; row++) {
      transactions.push({
        from: getElement(addresses, getElement(from, row)),
        to: getElement(addresses, getElement(to, row)),
        amount: getElement(amount, row),
      });
    }
    yield { number, timestamp: time, transactions };
  }
}

export async function replayBlocks(monitor: Monitor, blocks: Iterable<Block>) {
  const alertedAddresses = new Set<string>();
  let [transactionCount, scoreCount] = [0, 0];
  const start = performance.now();
  for (const block of blocks) {
    const { alerts, scored } = await monitor.push(block);
    for (const { address } of alerts) alertedAddresses.add(address);
    transactionCount += block.transactions.length;
    scoreCount += scored;
  }
  const seconds = (performance.now() - start) / 1000;
  return { alertedAddresses, transactionCount, scoreCount, seconds };
}
