import { freemem, totalmem } from 'node:os';

/** Returns the bytes of physical memory, or the container's limit if that is lower. */
export function getInstalledMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

const cacheLifetimeMs = 20;
let lastReading = { bytes: 0, time: -Infinity };

/** Returns the bytes that the process can still allocate. The query is slow, so it is cached. */
export function getAvailableMemory(): number {
  const time = performance.now();
  if (time - lastReading.time > cacheLifetimeMs) {
    lastReading = {
      bytes: Math.min(freemem(), getInstalledMemory() - process.memoryUsage.rss()),
      time,
    };
  }
  return lastReading.bytes;
}
