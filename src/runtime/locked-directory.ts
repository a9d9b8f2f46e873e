import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { addon, type Handle } from './addon/index.ts';
import { callNative, releaseOnPool } from './task.ts';

/** `process.exit()` destroys no handle by itself. */
const heldLocks = new Set<Handle<'directory'>>();
const releaseAll = () => heldLocks.forEach((handle) => addon.release(handle));

/** A directory of temporary files with one owner; see native/core/runtime/locked_directory.h. */
export class LockedDirectory {
  readonly path: string;
  readonly #handle: Handle<'directory'>;

  private constructor(path: string, handle: Handle<'directory'>) {
    this.path = path;
    this.#handle = handle;
    if (heldLocks.size === 0) process.on('exit', releaseAll);
    heldLocks.add(handle);
  }

  /** Undefined if the directory at the absolute `path` has another owner. */
  static tryLock(path: string, access: 'private' | 'shared'): LockedDirectory | undefined {
    const handle = callNative(() => addon.tryLockDirectory(path, access === 'private'));
    return handle && new LockedDirectory(path, handle);
  }

  /** Removes the temporary files and unlocks. The end of the worker or process does so too. */
  async release(): Promise<void> {
    await releaseOnPool(this.#handle);
    heldLocks.delete(this.#handle);
    if (heldLocks.size === 0) process.off('exit', releaseAll);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }
}

const cleanupIntervalMs = 60_000;
const recentCleanups = new Set<string>();
let nextResetMs = 0;

/** Listing a large directory for each file written to it would take quadratic time. */
function isCleanupDue(key: string): boolean {
  if (performance.now() >= nextResetMs) {
    recentCleanups.clear();
    nextResetMs = performance.now() + cleanupIntervalMs;
  }
  return !recentCleanups.has(key) && recentCleanups.add(key).has(key);
}

async function removeIfAbandoned(path: string): Promise<void> {
  const stats = lstatSync(path);
  const isOwn = stats.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid);
  // A directory with no lock file, such as the Spark job's, may be in use.
  if (isOwn && existsSync(join(path, 'lock')))
    await LockedDirectory.tryLock(path, 'private')?.release();
}

/** Cleans up after killed owners of the directories in `parent` that start with `prefix`. Never fails. */
export async function removeAbandonedDirectories(parent: string, prefix: string): Promise<void> {
  if (!isCleanupDue(join(parent, prefix))) return;
  let names: string[];
  try {
    // Synchronous, because reading never waits for libuv's thread pool, which the host may fill.
    names = readdirSync(parent);
  } catch {
    return;
  }
  for (const name of names) {
    if (name.startsWith(prefix)) await removeIfAbandoned(join(parent, name)).catch(() => {});
  }
}
