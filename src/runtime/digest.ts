import { createHash, type Hash } from 'node:crypto';
import { type CallOptions, createEventLoopYielder } from './task.ts';

function updateHash(hash: Hash, part: unknown): void {
  if (ArrayBuffer.isView(part))
    hash.update(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  else hash.update(JSON.stringify(part ?? null));
}

/** Returns the hexadecimal SHA-256 of a sequence of typed arrays and JSON-serializable values. */
export function computeDigest(parts: Iterable<unknown>): string {
  const hash = createHash('sha256');
  for (const part of parts) updateHash(hash, part);
  return hash.digest('hex');
}

/** Returns the same digest as `computeDigest`, and yields to the event loop between the parts. */
export async function computeDigestAsync(
  parts: Iterable<unknown>,
  options: CallOptions,
): Promise<string> {
  const hash = createHash('sha256');
  const yieldIfDue = createEventLoopYielder(options);
  for (const part of parts) {
    updateHash(hash, part);
    await yieldIfDue();
  }
  return hash.digest('hex');
}
