import { range } from './collections.ts';

/** Returns `promise`, marked as handled, for a caller that awaits other work first. */
export function suppressUnhandledRejection<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}

/** Maps `items` with at most `concurrency` pending calls. No call starts after a rejection. */
export async function mapConcurrently<Item, Result>(
  items: Iterable<Item>,
  concurrency: number,
  mapItem: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  let nextIndex = 0;
  // A loop that throws closes the shared generator, which ends the other loops.
  const queue = (function* () {
    yield* items;
  })();
  const drainQueue = async () => {
    for (const item of queue) {
      const index = nextIndex++;
      results[index] = await mapItem(item);
    }
  };
  await Promise.all(range(0, concurrency).map(drainQueue));
  return results;
}

/**
 * Yields the items of `source`, and requests the next one while the consumer processes the current.
 * If the iteration ends early, `discard` receives the item that was requested but not yielded.
 */
export async function* prefetch<Item>(
  source: AsyncIterable<Item>,
  discard: (item: Item) => void,
): AsyncGenerator<Item> {
  const iterator = source[Symbol.asyncIterator]();
  let pending = iterator.next();
  try {
    for (let result = await pending; !result.done; result = await pending) {
      pending = suppressUnhandledRejection(iterator.next());
      yield result.value;
    }
  } finally {
    const result = await pending.catch(() => undefined);
    if (result && !result.done) discard(result.value);
    await iterator.return?.();
  }
}
