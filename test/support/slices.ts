// A naive implementation of transaction evolution graphs. Rows must be in a graph's order, and
// timestamps must be integers, so that the slice boundaries are exact.

import { createAddress, createArray, createTransfer } from './ledgers.ts';

/** Returns the rows of each slice. */
export function computeNaiveSlices(rows, sliceCount: number) {
  const timestamps = rows.map(({ timestamp }) => timestamp);
  const [first, last] = [Math.min(...timestamps), Math.max(...timestamps)];
  const isInSlice = (slice, { timestamp }) => {
    if (first === last) return slice === 0;
    const [offset, duration] = [(timestamp - first) * sliceCount, last - first];
    return (
      offset >= slice * duration && (offset < (slice + 1) * duration || slice === sliceCount - 1)
    );
  };
  return createArray(sliceCount, (slice) => rows.filter((row) => isInSlice(slice, row)));
}

/** Returns the links of each slice. */
export function computeNaiveLinks(rows, { slices = 10, maxLinks = Infinity }) {
  return computeNaiveSlices(rows, slices).map((sliceRows) => {
    const links = new Map();
    for (const { from, to, amount } of sliceRows.toReversed()) {
      const key = `${from} ${to}`;
      links.set(key, { from, to, amount: amount + (links.get(key)?.amount ?? 0) });
    }
    return [...links.values()].slice(0, maxLinks);
  });
}

/** Odd accounts receive and then send. Even ones send first, and their counterparties send more. */
export const createTwoHopHistory = (id: number) =>
  createArray(4 + (Math.floor(id / 2) % 7), (i) => {
    const counterparty = 1000 * (i + 1) + id;
    const firstHop =
      i < 2 === (id % 2 === 1)
        ? createTransfer(counterparty, id, 1000 * i, 1 + (id % 5))
        : createTransfer(id, counterparty, 1000 * i, 1 + (id % 3));
    const secondHop = createArray(id % 2 === 1 ? i % 2 : 2, (k) =>
      createTransfer(counterparty, 1e5 * (k + 1) + counterparty, 900 * i),
    );
    return [firstHop].concat(secondHop);
  }).flat();

export function createTwoHopSet(firstId = 0, getLabel = (id: number) => id % 2) {
  const ids = createArray(80, (i) => firstId + i);
  const labels = ids.map((id) => ({ address: createAddress(id), label: getLabel(id) }));
  return { rows: ids.flatMap(createTwoHopHistory), labels };
}
