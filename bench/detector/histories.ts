// Account histories as plain lists of ether transfers, and the changes that the model card makes to
// them.

import { createGraphs, type GraphSet } from 'tsgn';
import { getElement, range } from '../../src/util/collections.ts';
import { createRandom } from '../../src/util/random.ts';

export interface Transfer {
  direction: 'in' | 'out' | 'self';
  counterparty: number;
  amount: number;
  timestamp: number;
}

export type History = Transfer[];

export const secondsPerDay = 86_400;
/** Above the counterparty ids of any real history. */
const firstStrangerId = 1e6;

/** Returns the ether transfers of each graph's target, in time order. */
export function extractHistories(graphs: GraphSet): History[] {
  return range(0, graphs.size).map((index) => {
    const { addresses, from, to, amount, timestamp } = graphs.transactions(index);
    const target = addresses.indexOf(graphs.targetOf(index));
    return Array.from(from, (sender, row): Transfer => {
      const receiver = getElement(to, row);
      return {
        direction: sender !== target ? 'in' : receiver === target ? 'self' : 'out',
        counterparty: sender === target ? receiver : sender,
        amount: getElement(amount, row),
        timestamp: getElement(timestamp, row),
      };
    });
  });
}

/** Returns one ledger of all `histories`, in which the address of an account is its index. */
export function mergeHistories(histories: readonly History[]) {
  const counterpartyOffset = 1e7;
  const [from, to, amount, timestamp]: [number[], number[], number[], number[]] = [[], [], [], []];
  for (const [index, history] of histories.entries()) {
    for (const transfer of history) {
      const counterparty = counterpartyOffset + transfer.counterparty;
      from.push(transfer.direction === 'in' ? counterparty : index);
      to.push(transfer.direction === 'out' ? counterparty : index);
      amount.push(transfer.amount);
      timestamp.push(transfer.timestamp);
    }
  }
  return { from, to, amount, timestamp };
}

export const createStarGraphs = (histories: readonly History[]): Promise<GraphSet> =>
  createGraphs(mergeHistories(histories), { addresses: range(0, histories.length).map(String) });

/** Adds eight payments from strangers, from `minAmount` to `maxAmount`, in the following week. */
export function addStrangerPayments(
  history: History,
  seed: number,
  [minAmount, maxAmount]: [number, number],
): History {
  const random = createRandom(seed);
  const start = history.at(-1)?.timestamp ?? 0;
  const payments = range(0, 8).map(
    (index): Transfer => ({
      direction: 'in',
      counterparty: firstStrangerId + index,
      amount: minAmount + (maxAmount - minAmount) * random(),
      timestamp: Math.floor(start + 7 * secondsPerDay * random()),
    }),
  );
  return [...history, ...payments];
}

/** Adds 20 to 30 round trips with one wallet, one a day, before or after the history. */
export function addRoundTrips(
  history: History,
  seed: number,
  [minAmount, maxAmount]: [number, number],
): History {
  const random = createRandom(seed);
  const count = 20 + Math.floor(11 * random());
  const start =
    random() < 0.5
      ? (history[0]?.timestamp ?? 0) - (count + 1) * secondsPerDay
      : (history.at(-1)?.timestamp ?? 0) + secondsPerDay;
  const roundTrips = range(0, count).flatMap((index): Transfer[] => {
    const amount = minAmount + (maxAmount - minAmount) * random();
    const timestamp = start + index * secondsPerDay;
    return [
      { direction: 'in', counterparty: firstStrangerId, amount, timestamp },
      { direction: 'out', counterparty: firstStrangerId, amount, timestamp: timestamp + 3600 },
    ];
  });
  return [...history, ...roundTrips];
}

/** Adds 20 zero-value calls by the account, one a day after the history. */
export function addOwnCalls(history: History): History {
  const start = history.at(-1)?.timestamp ?? 0;
  const calls = range(1, 21).map(
    (day): Transfer => ({
      direction: 'out',
      counterparty: firstStrangerId + (day % 3),
      amount: 0,
      timestamp: start + day * secondsPerDay,
    }),
  );
  return [...history, ...calls];
}
