import { lstatSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { convertWriteError, TsgnError } from '../util/errors.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import { assertNotInputs, runInFileScope } from './file-scope.ts';
import { checkOptionNames } from './option-names.ts';
import type { CallOptions } from './task.ts';
import { getWorkPath, reserveWorkDirectory, withWorkDirectory } from './work-directory.ts';

/** Throws if `path` is a file and `overwrite` is false, or if it is a directory, link or device. */
export function checkReplaceable(path: string, overwrite: boolean): void {
  let stats;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw convertWriteError(path, error);
  }
  if (!stats || (overwrite && stats.isFile())) return;
  const remedy = stats.isFile()
    ? msg`Choose another output path, or set ${citeOption('overwrite', true)}`
    : 'It is not a plain file, so choose another output path';
  throw new TsgnError('OUTPUT_EXISTS', msg`${path} exists already. ${remedy}.`);
}

export interface ReserveOptions extends Pick<CallOptions, 'signal'> {
  /** Allow paths that exist. */
  overwrite?: boolean;
}

/**
 * Makes several calls one job. While `operation` runs, no other job can write the files `paths`,
 * and no call in it can replace or remove a file that another call in it reads.
 */
export async function reserveOutputs<Result>(
  paths: readonly string[],
  options: ReserveOptions,
  operation: () => Promise<Result>,
): Promise<Result> {
  checkOptionNames(options);
  if (!Array.isArray(paths) || !paths.every((path) => typeof path === 'string' && path !== ''))
    throw createArgumentError('paths must be an array of file paths.');
  const repeated = paths.find((path, index) =>
    paths.slice(0, index).some((other) => resolve(other) === resolve(path)),
  );
  if (repeated !== undefined) throw createArgumentError(`${repeated} is named for two outputs.`);
  for (const path of paths) checkReplaceable(path, options.overwrite === true);
  const reserveFrom = (index: number): Promise<Result> => {
    const path = paths[index];
    if (path === undefined) return runInFileScope(paths, operation);
    return reserveWorkDirectory(path, options, () => reserveFrom(index + 1));
  };
  return await reserveFrom(0);
}

/** `write` fills a temporary path beside `path`, which is renamed only if it succeeds. */
export async function writeAtomically(
  path: string,
  overwrite: boolean,
  write: (temporary: string) => Promise<void>,
): Promise<void> {
  const check = () => {
    assertNotInputs([path]);
    checkReplaceable(path, overwrite);
  };
  check();
  try {
    await withWorkDirectory(getWorkPath(path), path, {}, async (work) => {
      await work.reset('scratch');
      const temporary = work.getPath('scratch', basename(path));
      await runInFileScope([path], () => write(temporary));
      check();
      await rename(temporary, path);
    });
  } catch (error) {
    throw convertWriteError(path, error);
  }
}
