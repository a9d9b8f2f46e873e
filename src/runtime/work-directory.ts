// Each output has a hidden work directory beside or inside it. Whoever holds its lock owns the output.

import { AsyncLocalStorage } from 'node:async_hooks';
import { mkdir, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { convertWriteError, TsgnError } from '../util/errors.ts';
import { computeDigest } from './digest.ts';
import { LockedDirectory, removeAbandonedDirectories } from './locked-directory.ts';
import { type CallOptions, throwIfAborted } from './task.ts';

export const workPrefix = '.tsgn-work';
const maxNameBytes = 255;
const maxPollMs = 50;

/** The work directory of the output file `path`. */
export function getWorkPath(path: string): string {
  const name = `${workPrefix}-${basename(path)}`;
  const isTooLong = Buffer.byteLength(name) > maxNameBytes;
  return join(dirname(path), isTooLong ? `${workPrefix}-${computeDigest([name])}` : name);
}

/** Runs the short `step` in mutual exclusion with this user's other steps on `directory`. */
export async function withDirectoryMutex<Result>(
  directory: string,
  options: CallOptions,
  step: () => Promise<Result>,
): Promise<Result> {
  // In a shared directory such as /tmp, one user cannot remove what another's kill left.
  const path = resolve(directory, `.tsgn-mutex-${process.getuid?.() ?? 0}`);
  for (let pollMs = 1; ; pollMs = Math.min(maxPollMs, 2 * pollMs)) {
    const mutex = LockedDirectory.tryLock(path, 'private');
    if (mutex) return await step().finally(() => mutex.release());
    await sleep(pollMs);
    throwIfAborted(options);
  }
}

export class WorkDirectory {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  getPath(...steps: string[]): string {
    return join(this.path, ...steps);
  }

  /** Makes `name` an empty subdirectory. */
  async reset(name: string): Promise<void> {
    await rm(this.getPath(name), { recursive: true, force: true });
    await mkdir(this.getPath(name));
  }
}

/** The work directories that enclosing calls have locked for this one, and whether each is free. */
const reservations = new AsyncLocalStorage<ReadonlyMap<string, { isFree: boolean }>>();

function lockWorkDirectory(path: string, output: string, options: CallOptions) {
  // A cleanup locks other outputs' directories for a moment, which their jobs must not observe.
  return withDirectoryMutex(dirname(path), options, async () => {
    await removeAbandonedDirectories(dirname(path), workPrefix);
    const lock = LockedDirectory.tryLock(path, 'shared');
    if (lock) return lock;
    throw new TsgnError('OUTPUT_EXISTS', `Another job is writing to ${output}.`);
  });
}

/** Removes `directory` and its parents up to `outermost`, as far as they are empty. */
async function removeEmptyDirectories(directory: string, outermost: string): Promise<void> {
  for (let path = directory; path.startsWith(outermost); path = dirname(path))
    await rmdir(path).catch(() => {});
}

/** Runs `operation` as the only owner of `output`, whose work directory is `workPath`. */
export async function withWorkDirectory<Result>(
  workPath: string,
  output: string,
  options: CallOptions,
  operation: (work: WorkDirectory) => Promise<Result>,
): Promise<Result> {
  const path = resolve(workPath);
  const work = new WorkDirectory(path);
  const reservation = reservations.getStore()?.get(path);
  if (reservation?.isFree) {
    reservation.isFree = false;
    return await operation(work).finally(() => (reservation.isFree = true));
  }
  const created = await mkdir(dirname(path), { recursive: true }).catch((error: unknown) => {
    throw convertWriteError(output, error);
  });
  try {
    const lock = await lockWorkDirectory(path, output, options);
    return await operation(work).finally(() => lock.release());
  } finally {
    if (created !== undefined) await removeEmptyDirectories(dirname(path), created);
  }
}

/** Owns the output file `path` while `operation` runs, and lends it to one writer in there at a time. */
export function reserveWorkDirectory<Result>(
  path: string,
  options: CallOptions,
  operation: () => Promise<Result>,
): Promise<Result> {
  return withWorkDirectory(getWorkPath(path), path, options, async (work) => {
    const entries = new Map(reservations.getStore()).set(work.path, { isFree: true });
    try {
      return await reservations.run(entries, operation);
    } finally {
      // A callback that outlives `operation` keeps its async context.
      entries.delete(work.path);
    }
  });
}
