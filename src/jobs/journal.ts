import { appendFile, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import type { Reject } from '../extract/graph-set.ts';
import type { JobIdentity, Part } from './manifest.ts';
import { batchingVersion, manifestVersion } from './versions.ts';

export interface JournalEntry {
  part: Part;
  /** The size in bytes, after the part, of each file that the part wrote to. */
  files: Record<string, number>;
  rejects: Reject[];
}

/**
 * A JSON Lines log with a header for the job and an entry for each completed part. Recovery discards
 * an incomplete last line.
 */
export class Journal {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  async start(identity: JobIdentity): Promise<void> {
    await writeFile(
      this.#path,
      `${JSON.stringify({ version: manifestVersion, batchingVersion, ...identity })}\n`,
    );
  }

  async append(entry: JournalEntry): Promise<void> {
    await appendFile(this.#path, `${JSON.stringify(entry)}\n`);
  }

  async remove(): Promise<void> {
    await rm(this.#path, { force: true });
  }

  /** Reads the journal. Returns undefined if it is missing, corrupt or of another version. */
  async recover(): Promise<{ identity: JobIdentity; entries: JournalEntry[] } | undefined> {
    const bytes = await readFile(this.#path).catch(() => Buffer.alloc(0));
    const length = bytes.lastIndexOf('\n') + 1;
    if (length === 0) return undefined;
    await truncate(this.#path, length);
    const { journalEntrySchema, journalHeaderSchema, parseJson } = await import('./schemas.ts');
    const [header = '', ...lines] = bytes.toString('utf8', 0, length - 1).split('\n');
    const identity = parseJson(journalHeaderSchema, header);
    const entries = lines.map((line) => parseJson(journalEntrySchema, line));
    return identity && entries.every((entry) => entry !== undefined)
      ? { identity, entries }
      : undefined;
  }
}
