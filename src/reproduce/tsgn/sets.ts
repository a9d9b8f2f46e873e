// The TSGN paper's six data sets on disk.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../../util/collections.ts';
import { TsgnError } from '../../util/errors.ts';
import { citeOption, msg } from '../../util/message.ts';
import { checkInteger, createOptionError } from '../../util/validation.ts';

/** Returns the distinct set numbers. Default: all six. */
export function checkSets(sets: readonly number[] = range(1, 7)): number[] {
  if (!Array.isArray(sets) || sets.length === 0)
    throw createOptionError('sets', 'a list of one or more set numbers', sets);
  return [...new Set<unknown>(sets)].map((set) => checkInteger('sets', set, 1, 6));
}

export function findSet(data: string, set: number) {
  const name = `Ethereum${set}_TN`;
  const root = [join(data, 'etherg'), data].find((directory) => existsSync(join(directory, name)));
  if (root !== undefined)
    return { set, directory: join(root, name), labels: join(root, `label${set}.Label`) };
  const expected = `a directory that contains ${name} or etherg/${name}`;
  throw new TsgnError(
    'INVALID_INPUT',
    msg`${citeOption('data')} must be ${expected}, received ${data}.`,
    { option: 'data', expected, received: data },
  );
}
