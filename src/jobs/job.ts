// A resumable job. Parts are appended to files in a work directory, and a journal records the file
// sizes after each part. A rerun truncates the files to the last journal entry and continues. Only a
// complete result is renamed into the output directory, with the manifest last.

import { statSync } from 'node:fs';
import { mkdir, readdir, truncate, writeFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { OpenGraphs } from '../extract/from-files.ts';
import type { Reject } from '../extract/graph-set.ts';
import { checkReplaceable } from '../runtime/atomic-file.ts';
import type { CallOptions } from '../runtime/task.ts';
import { type WorkDirectory, withDirectoryMutex } from '../runtime/work-directory.ts';
import { compareText, sum } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { type Destination, findPreviousResults, type PreviousResult } from './destination.ts';
import { Journal, type JournalEntry } from './journal.ts';
import type { JobIdentity, Manifest, Part } from './manifest.ts';
import {
  assertInputsPreserved,
  createJobChangedError,
  type PublishOptions,
  publishResult,
  selectReplacedResults,
} from './publication.ts';
import { formatRejectLine, rejectColumns } from './rejects.ts';
import { manifestFormat, manifestVersion } from './versions.ts';

const getFileSize = (path: string) => statSync(path, { throwIfNoEntry: false })?.size;

function describeChange(previous: JobIdentity, current: JobIdentity): string | undefined {
  if (!isDeepStrictEqual(previous.options, current.options)) return 'different options';
  return previous.inputs === current.inputs ? undefined : 'inputs that have changed';
}

export class Job {
  readonly workDirectory: WorkDirectory;
  readonly listGraphNames: OpenGraphs['listGraphNames'];
  readonly #destination: Destination;
  readonly #identity: JobIdentity;
  readonly #options: PublishOptions & CallOptions;
  readonly #journal: Journal;
  #entries: JournalEntry[] = [];
  #committedSizes = new Map<string, number>();
  readonly #uncommittedNames = new Set<string>();

  constructor(
    workDirectory: WorkDirectory,
    destination: Destination,
    identity: JobIdentity,
    options: PublishOptions & CallOptions,
    listGraphNames: OpenGraphs['listGraphNames'],
  ) {
    this.listGraphNames = listGraphNames;
    this.workDirectory = workDirectory;
    this.#destination = destination;
    // The JSON round trip makes the identity comparable with one that is read from a file.
    this.#identity = JSON.parse(JSON.stringify(identity));
    this.#options = options;
    this.#journal = new Journal(workDirectory.getPath('journal'));
  }

  get parts(): Part[] {
    return this.#entries.map(({ part }) => part);
  }

  get rejects(): Reject[] {
    return this.#entries.flatMap(({ rejects }) => rejects);
  }

  /** Returns the sum of the count `key` over the committed parts. */
  sumParts(key: Exclude<keyof Part, 'batch'>): number {
    return sum(this.parts.map((part) => part[key]));
  }

  /** Starts or resumes the job. Returns the manifest if a previous run completed it. */
  begin(): Promise<Manifest | undefined> {
    return this.#withReplacedResults(async (replaced) => {
      const destination = this.#destination;
      const { shardSuffix, rejectsName, reservedNames } = destination;
      const { overwrite } = this.#options;
      const names = [destination.getManifestName(shardSuffix), rejectsName, ...reservedNames];
      assertInputsPreserved(destination, names, replaced);
      const entries = await this.#recoverEntries();

      const shardResults = replaced.filter((result) => result.shardSuffix === shardSuffix);
      const pendingManifest = shardResults.find(({ isPublished }) => !isPublished)?.manifest;
      if (
        pendingManifest &&
        entries.length > 0 &&
        !describeChange(pendingManifest, this.#identity)
      ) {
        await publishResult(
          this.workDirectory,
          destination,
          pendingManifest,
          replaced,
          this.#options,
        );
        return pendingManifest;
      }
      const published = shardResults.find(({ isPublished }) => isPublished);
      if (published && !overwrite) return this.#checkPublished(published);
      for (const name of names) checkReplaceable(join(destination.directory, name), overwrite);
      if (!(await this.#restoreCheckpoint(entries))) {
        await this.#journal.remove();
        await this.workDirectory.reset('files');
      }
      return undefined;
    });
  }

  /**
   * Returns the path of the file `name` in the work directory, and creates it with `header` if it
   * is new. The next `commit` records the file's size.
   */
  async prepareAppend(name: string, header = ''): Promise<string> {
    const path = this.workDirectory.getPath('files', name);
    if (!this.#committedSizes.has(name) && !this.#uncommittedNames.has(name)) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, header);
    }
    this.#uncommittedNames.add(name);
    return path;
  }

  /** Records `part`, and the sizes of the files that it was appended to, in the journal. */
  async commit(part: Part, rejects: Reject[]): Promise<void> {
    const sizes = [...this.#uncommittedNames].map(
      (name) => [name, getFileSize(this.workDirectory.getPath('files', name)) ?? 0] as const,
    );
    const entry = { part, files: Object.fromEntries(sizes), rejects };
    // The journal is created at the first commit, because cleanup keeps a directory that has one.
    if (this.#entries.length === 0) await this.#journal.start(this.#identity);
    await this.#journal.append(entry);
    this.#entries.push(entry);
    for (const [name, size] of sizes) this.#committedSizes.set(name, size);
    this.#uncommittedNames.clear();
  }

  /** Publishes the files under `files/out/` in the work directory, and returns the manifest. */
  async finish(): Promise<Manifest> {
    const { parts, rejects } = this;
    const stagingDirectory = this.workDirectory.getPath('files', 'out');
    await mkdir(stagingDirectory, { recursive: true });
    if (rejects.length > 0) {
      await writeFile(
        join(stagingDirectory, this.#destination.rejectsName),
        `${rejectColumns.join()}\n${rejects.map(formatRejectLine).join('')}`,
      );
    }
    const files = (await readdir(stagingDirectory, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map(
        (path) =>
          [relative(stagingDirectory, path).replaceAll(sep, '/'), getFileSize(path) ?? 0] as const,
      )
      .toSorted(([a], [b]) => compareText(a, b));

    const manifest: Manifest = {
      format: manifestFormat,
      version: manifestVersion,
      ...this.#identity,
      graphs: this.sumParts('graphs'),
      nodes: this.sumParts('nodes'),
      edges: this.sumParts('edges'),
      parts,
      files: Object.fromEntries(files),
      rejects,
    };
    // Another shard may have published since `begin`.
    await this.#withReplacedResults((replaced) =>
      publishResult(this.workDirectory, this.#destination, manifest, replaced, this.#options),
    );
    return manifest;
  }

  /** Deletes the journal, so that the work directory is removed when it is unlocked. */
  discardJournal(): Promise<void> {
    return this.#journal.remove();
  }

  #withReplacedResults<Result>(operation: (replaced: PreviousResult[]) => Promise<Result>) {
    const destination = this.#destination;
    return withDirectoryMutex(destination.directory, this.#options, async () => {
      const results = await findPreviousResults(destination);
      return operation(
        selectReplacedResults(results, destination, this.#identity, this.#options.overwrite),
      );
    });
  }

  /** Returns the journal entries of previous runs that have the same identity. */
  async #recoverEntries(): Promise<JournalEntry[]> {
    const previous = await this.#journal.recover();
    if (!previous?.entries.length) return [];
    const change = describeChange(previous.identity, this.#identity);
    if (!change) return previous.entries;
    if (this.#options.overwrite) return [];
    throw new TsgnError(
      'JOB_CHANGED',
      msg`${this.#destination.name} has an unfinished job with ${change}. Add ${citeOption('overwrite', true)} to restart it.`,
      { option: 'overwrite' },
    );
  }

  /** Returns the manifest of a published result if it matches this job, and throws otherwise. */
  #checkPublished({ manifest, manifestPath }: PreviousResult): Manifest {
    const changedFile = Object.entries(manifest.files).find(
      ([name, size]) => getFileSize(join(this.#destination.directory, name)) !== size,
    );
    const change =
      describeChange(manifest, this.#identity) ??
      (changedFile && `the file ${changedFile[0]}, which is now missing or modified`);
    if (!change) return manifest;
    throw createJobChangedError(manifestPath, change);
  }

  /** Truncates the files to their sizes in `entries`. Returns false if the job cannot resume. */
  async #restoreCheckpoint(entries: JournalEntry[]): Promise<boolean> {
    const sizes = new Map(entries.flatMap(({ files }) => Object.entries(files)));
    const isValid = [...sizes].every(
      ([name, size]) => (getFileSize(this.workDirectory.getPath('files', name)) ?? -1) >= size,
    );
    if (entries.length === 0 || !isValid) return false;
    for (const [name, size] of sizes)
      await truncate(this.workDirectory.getPath('files', name), size);
    this.#entries = entries;
    this.#committedSizes = sizes;
    return true;
  }
}
