import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { LockedDirectory, removeAbandonedDirectories } from './locked-directory.ts';

const prefix = 'tsgn-tmp-';

/**
 * A private directory for temporary files, created on first use. It is removed with its worker or
 * process or, after a kill, by a later `TempDirectory` in the same parent.
 */
export class TempDirectory {
  readonly #parent: string;
  #directory: LockedDirectory | undefined;
  readonly #cleanup: Promise<void>;
  #count = 0;

  constructor(parent = tmpdir()) {
    // DuckDB would take a leading ~ for the home directory.
    this.#parent = resolve(parent);
    this.#cleanup = removeAbandonedDirectories(this.#parent, prefix);
  }

  /** A path in the directory that nothing uses yet. */
  createPath(name = String(this.#count++)): string {
    // Another cleanup may lock a new directory before its creator does.
    while (!this.#directory) {
      const path = join(this.#parent, prefix + randomUUID());
      this.#directory = LockedDirectory.tryLock(path, 'private');
    }
    return join(this.#directory.path, name);
  }

  async remove(): Promise<void> {
    await Promise.all([this.#directory?.release(), this.#cleanup]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.remove();
  }
}
