import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { basename, join, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { addon } from '../../runtime/addon/index.ts';
import { recordInputs } from '../../runtime/file-scope.ts';
import {
  type CallOptions,
  createEventLoopYielder,
  omitProgress,
  runTask,
  throwIfAborted,
} from '../../runtime/task.ts';
import type { TempDirectory } from '../../runtime/temp-directory.ts';
import { compareText, getElement } from '../../util/collections.ts';
import { createReadError, TsgnError } from '../../util/errors.ts';
import { createOptionError } from '../../util/validation.ts';
import { expandGlob, isGlobPattern } from './glob.ts';

export interface InputFile {
  /** An absolute path. For a pipe or an unpacked file, the path of a temporary copy. */
  path: string;
  /** The path as the user would write it, for messages. */
  name: string;
  bytes: number;
  /** Changes with the contents: the modification time, or a pipe's SHA-256 digest. */
  revision: number | string;
  /** False for a file that was found only through a directory or a glob. */
  isExplicit: boolean;
  /** The original format of a file that was converted to CSV. */
  format?: 'xlsx' | 'arrow';
  /** The name of the workbook, if this file is one of several sheets. */
  workbook?: string;
}

/** A file of a directory or an archive, or a sheet of a workbook, that is not read. */
export interface SkippedFile {
  name: string;
  reason: string;
}

type FileLocation = Pick<InputFile, 'path' | 'name'>;

/** Whether the extension of `name` is one that DuckDB can scan without conversion. */
export const isScannableName = (name: string) =>
  /\.(csv|tsv|txt|json|jsonl|ndjson|parquet|pq)(\.(gz|zst|zstd))?$/i.test(name);

export const isDataName = (name: string) =>
  isScannableName(name) || /\.(zip|xlsx|xlsm|arrow|arrows|feather|ipc)$/i.test(name);

export const createNonDataEntry = (name: string): SkippedFile => ({
  name,
  reason: 'not named as CSV, JSON, Parquet, Arrow, .xlsx or .zip',
});

export function getFileStem(file: InputFile): string {
  return basename(file.name)
    .replace(/\.(gz|zst|zstd)$/i, '')
    .replace(/(?<=.)\.[^.]*$/, '');
}

/** Sorts by `name`, comparing runs of digits numerically: 2.csv comes before 10.csv. */
export function sortNaturally<Item extends { name: string }>(items: readonly Item[]): Item[] {
  const createSortKey = (name: string) =>
    name.replaceAll(/\d+/g, (digits) => digits.padStart(12, '0'));
  return items
    .map((item) => ({ item, key: createSortKey(item.name) }))
    .toSorted((a, b) => compareText(a.key, b.key) || compareText(a.item.name, b.item.name))
    .map(({ item }) => item);
}

/** Matches dotfiles, Office lock files, __MACOSX, and the side files of Spark and Dask. */
export const isIgnoredFileName = (name: string) =>
  /^(\.|~\$|__MACOSX$|_SUCCESS$|_temporary$|(_common)?_metadata$)/.test(name);

const getStats = (path: string) => statSync(path, { throwIfNoEntry: false });
const toLocation = (name: string): FileLocation => ({ name, path: resolve(name) });

/** Lists files recursively. Follows symbolic links, and visits each real directory once. */
async function listDirectory(
  directory: string,
  locations: FileLocation[] = [],
  visited = new Set<string>(),
): Promise<FileLocation[]> {
  const realPath = await realpath(directory);
  if (visited.has(realPath)) return locations;
  visited.add(realPath);
  const [namePrefix, pathPrefix] = [join(directory, sep), join(resolve(directory), sep)];
  for (const entry of sortNaturally(await readdir(directory, { withFileTypes: true }))) {
    if (isIgnoredFileName(entry.name)) continue;
    const [name, path] = [namePrefix + entry.name, pathPrefix + entry.name];
    if ((entry.isSymbolicLink() ? getStats(path) : entry)?.isDirectory())
      await listDirectory(name, locations, visited);
    else locations.push({ name, path });
  }
  return locations;
}

async function listGlobMatches(pattern: string, options: CallOptions): Promise<FileLocation[]> {
  if (!isGlobPattern(pattern)) throw createReadError(pattern, { code: 'ENOENT' });
  // The pattern decides about dotfiles, and may name any other ignored directory literally.
  const literalSegments = new Set(pattern.split(/[/\\]/));
  const isIgnored = (segment: string) =>
    !segment.startsWith('.') && isIgnoredFileName(segment) && !literalSegments.has(segment);
  const matches = await expandGlob(pattern, options);
  return sortNaturally(matches.filter((path) => !path.split(sep).some(isIgnored)).map(toLocation));
}

/** Copies a pipe, which can be read only once, to a file, which is scanned several times. */
async function copyPipe(input: string, tempDirectory: TempDirectory, options: CallOptions) {
  // Standard input may be redirected from a file.
  if (input === '-') recordInputs(['/dev/stdin']);
  const path = tempDirectory.createPath();
  const digest = createHash('sha256');
  const source = input === '-' ? process.stdin : createReadStream(input);
  const copied = pipeline(source, createWriteStream(path), { signal: options.signal });
  source.on('data', (bytes: Buffer) => digest.update(bytes));
  await copied;
  const name = input === '-' ? 'stdin' : input;
  return { path, name, digest: digest.digest('hex') };
}

async function statFiles(
  locations: readonly (FileLocation & { digest?: string })[],
  explicitPaths: ReadonlySet<string>,
  options: CallOptions,
): Promise<InputFile[]> {
  const paths = locations.map(({ path }) => path);
  const sizesAndTimes = await runTask('read', omitProgress(options), (task) =>
    addon.measureFiles(task, paths),
  );
  return locations.map(({ path, name, digest }, index) => ({
    path,
    name,
    bytes: getElement(sizesAndTimes, 2 * index),
    revision: digest ?? getElement(sizesAndTimes, 2 * index + 1),
    isExplicit: digest !== undefined || explicitPaths.has(path),
  }));
}

/**
 * Expands paths, directories, globs and `-` to distinct files. A directory or glob does not yield
 * `excludedPaths`, such as a label file among the data. The files of a directory that have no data
 * extension are appended to `skippedFiles`.
 */
export async function findFiles(
  inputs: readonly string[],
  excludedPaths: readonly string[],
  skippedFiles: SkippedFile[],
  tempDirectory: TempDirectory,
  options: CallOptions,
): Promise<InputFile[]> {
  if (inputs.length === 0) throw createOptionError('inputs', 'at least one input file', inputs);
  const excluded = new Set(excludedPaths.map((path) => resolve(path)));
  const explicitPaths = new Set(inputs.map((input) => resolve(input)));
  const yieldIfDue = createEventLoopYielder(options);
  const locations = new Map<string, FileLocation>();
  const expandInput = async (input: string): Promise<FileLocation[]> => {
    const stats = input === '-' ? undefined : getStats(input);
    if (stats?.isFile()) return [toLocation(input)];
    if (input === '-' || stats?.isDirectory() === false)
      return [await copyPipe(input, tempDirectory, options)];
    const matches = await (stats ? listDirectory(input) : listGlobMatches(input, options));
    const candidates = matches.filter(({ path }) => !excluded.has(path));
    const dataFiles = stats ? candidates.filter(({ name }) => isDataName(name)) : candidates;
    for (const { name, path } of stats ? candidates : [])
      if (!isDataName(name) && !explicitPaths.has(path))
        skippedFiles.push(createNonDataEntry(name));
    if (dataFiles.length > 0) return dataFiles;
    const suffix =
      matches.length > candidates.length ? ", besides this run's labels and other side files" : '';
    const remedy =
      candidates.length > 0
        ? ` To read files with any name, pass the pattern ${join(input, '*')}.`
        : '';
    throw new TsgnError(
      'INVALID_INPUT',
      `No CSV, JSON, Parquet, Arrow, .xlsx or .zip file was found in ${input}${suffix}.${remedy}`,
    );
  };
  for (const input of new Set(inputs)) {
    try {
      for (const location of await expandInput(input)) locations.set(location.path, location);
    } catch (error) {
      throwIfAborted(options);
      throw createReadError(input, error);
    }
    await yieldIfDue();
  }
  return statFiles([...locations.values()], explicitPaths, options);
}
