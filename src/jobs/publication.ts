// Moves a job's files into the output directory, and removes the previous results that they replace.
// Each function must run under the directory's mutex, and is idempotent, so a killed run can repeat it.

import { existsSync, lstatSync, renameSync, unlinkSync } from 'node:fs';
import { copyFile, mkdir, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { checkReplaceable } from '../runtime/atomic-file.ts';
import { assertNotInputs } from '../runtime/file-scope.ts';
import { createEventLoopYielder } from '../runtime/task.ts';
import type { WorkDirectory } from '../runtime/work-directory.ts';
import { TsgnError } from '../util/errors.ts';
import { formatList } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../util/warnings.ts';
import { type Destination, describeConflict, type PreviousResult } from './destination.ts';
import type { JobIdentity, Manifest } from './manifest.ts';

export interface PublishOptions extends WarningOptions {
  overwrite: boolean;
}

/** The error for a result at `manifestPath` that differs from the current job by `difference`. */
export function createJobChangedError(manifestPath: string, difference: string): TsgnError {
  return new TsgnError(
    'JOB_CHANGED',
    msg`${manifestPath} records a job with ${difference}. Choose another ${citeOption('out')}, or add ${citeOption('overwrite', true)} to replace that job's files.`,
    { option: 'overwrite' },
  );
}

/** Selects the `results` that the job replaces. A conflicting shard requires `overwrite`. */
export function selectReplacedResults(
  results: readonly PreviousResult[],
  { shardSuffix }: Destination,
  identity: JobIdentity,
  overwrite: boolean,
): PreviousResult[] {
  return results.filter((result) => {
    if (result.shardSuffix === shardSuffix) return true;
    const conflict = describeConflict(result, shardSuffix, identity);
    if (conflict === undefined || overwrite) return conflict !== undefined;
    throw createJobChangedError(result.manifestPath, conflict);
  });
}

/** Throws if writing the files `names`, or removing those of `replaced`, would modify an input. */
export function assertInputsPreserved(
  destination: Destination,
  names: readonly string[],
  replaced: readonly PreviousResult[],
): void {
  const affectedNames = [
    ...names,
    ...replaced.flatMap(({ manifest }) => Object.keys(manifest.files)),
  ];
  const caches = affectedNames.flatMap((name) => destination.listCaches?.(name) ?? []);
  assertNotInputs([
    ...[...affectedNames, ...caches].map((name) => join(destination.directory, name)),
    ...replaced.map(({ manifestPath }) => manifestPath),
  ]);
}

/** Removes the files `names`, and the subdirectories that become empty. */
async function removeFiles(directory: string, names: readonly string[]): Promise<void> {
  const subdirectories = new Set<string>();
  const yieldIfDue = createEventLoopYielder({});
  for (const name of names) {
    const path = join(directory, name);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    unlinkSync(path);
    await yieldIfDue();
    for (let parent = dirname(name); parent !== '.'; parent = dirname(parent))
      subdirectories.add(parent);
  }
  for (const name of [...subdirectories].toSorted((a, b) => b.length - a.length))
    await rmdir(join(directory, name)).catch(() => {});
}

/** Lists the files of `replaced`, and the caches, that must not remain beside `manifest`'s files. */
function listStaleFiles(
  destination: Destination,
  manifest: Manifest,
  replaced: readonly PreviousResult[],
  { overwrite, onWarning }: PublishOptions,
): string[] {
  const staleNames = new Set(overwrite ? destination.reservedNames : []);
  const modifiedNames = new Set<string>();
  for (const [name, size] of replaced.flatMap((result) => Object.entries(result.manifest.files))) {
    const stats = lstatSync(join(destination.directory, name), { throwIfNoEntry: false });
    if (stats) (stats.size === size ? staleNames : modifiedNames).add(name);
  }
  const isReplaced = (name: string) => Object.hasOwn(manifest.files, name);
  const keptNames = [...modifiedNames].filter((name) => !isReplaced(name) && !staleNames.has(name));
  if (keptNames.length > 0)
    emitWarning(
      { onWarning },
      new TsgnWarning(
        'OUTPUT_KEPT',
        `Kept files of a previous job because they were modified: ${formatList(keptNames)}.`,
      ),
    );
  const caches = [...staleNames, ...Object.keys(manifest.files)].flatMap(
    (name) => destination.listCaches?.(name) ?? [],
  );
  return [...caches, ...[...staleNames].filter((name) => !isReplaced(name))];
}

/** Publishes `manifest`. Each of its files is under `files/out/`, or has been moved already. */
export async function publishResult(
  workDirectory: WorkDirectory,
  destination: Destination,
  manifest: Manifest,
  replaced: readonly PreviousResult[],
  options: PublishOptions,
): Promise<void> {
  const { directory, shardSuffix } = destination;
  const manifestName = destination.getManifestName(shardSuffix);
  const manifestPath = join(directory, manifestName);
  const names = Object.keys(manifest.files);
  const pendingNames = names.filter((name) =>
    existsSync(workDirectory.getPath('files', 'out', name)),
  );
  assertInputsPreserved(
    destination,
    [manifestName, ...destination.reservedNames, ...names],
    replaced,
  );
  for (const name of pendingNames) checkReplaceable(join(directory, name), options.overwrite);

  await removeFiles(directory, listStaleFiles(destination, manifest, replaced, options));
  const otherResults = replaced.filter((result) => result.shardSuffix !== shardSuffix);
  for (const other of otherResults) {
    await rm(join(destination.getWorkPath(other.shardSuffix), 'journal'), { force: true });
    await rm(other.manifestPath, { force: true });
  }
  if (otherResults.length > 0) {
    const paths = otherResults.map((other) => other.manifestPath);
    emitWarning(
      options,
      new TsgnWarning(
        'OUTPUT_REMOVED',
        `Removed the results of a different job: ${formatList(paths)}.`,
      ),
    );
  }

  // Commit point: a rerun that finds the manifest in the work directory completes the move.
  const tempPath = workDirectory.getPath('scratch', 'manifest');
  await writeFile(tempPath, `${JSON.stringify(manifest, null, 2)}\n`);
  await rename(tempPath, workDirectory.getPath('manifest'));
  await rm(manifestPath, { force: true });
  for (const parent of new Set(pendingNames.map((name) => dirname(join(directory, name)))))
    await mkdir(parent, { recursive: true });
  // GEXF has a file for each graph, and a round trip to libuv's pool costs more than a rename.
  const yieldIfDue = createEventLoopYielder({});
  for (const name of pendingNames) {
    renameSync(workDirectory.getPath('files', 'out', name), join(directory, name));
    await yieldIfDue();
  }
  await copyFile(workDirectory.getPath('manifest'), tempPath);
  await rename(tempPath, manifestPath);
}
