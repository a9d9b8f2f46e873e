// Bounds the number of reads in progress. Each holds buffers and possibly a database, and more of
// them than the cores can run would only multiply that memory.

import { addAbortListener } from 'node:events';
import { type CallOptions, getThreadCount, throwIfAborted } from '../../runtime/task.ts';

/** Enough for a few long reads not to delay the short ones. */
let freeSlotCount = Math.max(8, getThreadCount({}));
/** The calls that wait for a slot, in order of arrival. */
const waiters = new Set<() => void>();

function releaseSlot(): void {
  const [grantSlot] = waiters;
  if (grantSlot) grantSlot();
  else freeSlotCount++;
}

/** Waits for a slot, or for an abort. Its holder must not wait for the caller's code or a second slot. */
export async function acquireReadSlot(options: CallOptions): Promise<Disposable> {
  throwIfAborted(options);
  if (freeSlotCount > 0) freeSlotCount--;
  else {
    const { signal } = options;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const endWait = (isGranted: boolean) => {
      waiters.delete(grantSlot);
      abortListener?.[Symbol.dispose]();
      resolve(isGranted);
    };
    const grantSlot = () => endWait(true);
    waiters.add(grantSlot);
    // A dependent signal, since many listeners on the caller's would cause a leak warning.
    const abortListener =
      signal && addAbortListener(AbortSignal.any([signal]), () => endWait(false));
    if (!(await promise)) throwIfAborted(options);
  }
  return { [Symbol.dispose]: releaseSlot };
}
