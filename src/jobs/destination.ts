// The location of a job's output, and the results that other runs have left there.

import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type JobIdentity, type Manifest, readManifest } from './manifest.ts';

/** The files of one output. File names are relative to `directory`, with forward slashes. */
export interface Destination {
  directory: string;
  /** The output path as the user gave it, for messages. */
  name: string;
  /** A suffix such as "-2-of-8", or empty for an unsharded job. */
  shardSuffix: string;
  /** True if an unsharded result in `directory` belongs to the same output as the shards there. */
  includesUnsharded: boolean;
  getManifestName(shardSuffix: string): string;
  getWorkPath(shardSuffix: string): string;
  rejectsName: string;
  /** The files that the job may write, as far as they are known before it starts. */
  reservedNames: string[];
  /** Lists the files in which other programs cache the contents of the file `name`. */
  listCaches?(name: string): string[];
}

/** The result of a job that has finished, or that was killed during publication. */
export interface PreviousResult {
  manifestPath: string;
  manifest: Manifest;
  shardSuffix: string;
  /** False while the manifest is still in the work directory. */
  isPublished: boolean;
}

async function listShardSuffixes(destination: Destination): Promise<Set<string>> {
  const { directory, shardSuffix, includesUnsharded } = destination;
  if (shardSuffix === '' && !includesUnsharded) return new Set(['']);
  const suffixes = (await readdir(directory)).flatMap((name) => name.match(/-\d+-of-\d+/g) ?? []);
  return new Set([shardSuffix, ...suffixes, ...(includesUnsharded ? [''] : [])]);
}

/** Finds the results of this job's previous runs, and of the other shards of its output. */
export async function findPreviousResults(destination: Destination): Promise<PreviousResult[]> {
  const results: PreviousResult[] = [];
  for (const shardSuffix of await listShardSuffixes(destination)) {
    for (const isPublished of [true, false]) {
      const manifestPath = isPublished
        ? join(destination.directory, destination.getManifestName(shardSuffix))
        : join(destination.getWorkPath(shardSuffix), 'manifest');
      const manifest = await readManifest(manifestPath);
      if (manifest) results.push({ manifestPath, manifest, shardSuffix, isPublished });
    }
  }
  return results;
}

const getShardCount = (shardSuffix: string) => shardSuffix.split('-of-')[1];

/** Removes the options that may differ between shards. `memory` only affects batch boundaries. */
const omitShardOptions = (options: unknown): unknown =>
  JSON.parse(JSON.stringify(options ?? null), (key, value: unknown) =>
    key === 'shard' || key === 'memory' ? undefined : value,
  );

/** Describes why `other` and the job `identity` cannot form one output, or returns undefined. */
export function describeConflict(
  other: PreviousResult,
  shardSuffix: string,
  identity: JobIdentity,
): string | undefined {
  const { options, inputBytes = identity.inputBytes } = other.manifest;
  if (getShardCount(other.shardSuffix) !== getShardCount(shardSuffix))
    return 'a different shard count';
  if (!isDeepStrictEqual(omitShardOptions(options), omitShardOptions(identity.options)))
    return 'different options';
  return inputBytes === (identity.inputBytes ?? inputBytes) ? undefined : 'different inputs';
}
