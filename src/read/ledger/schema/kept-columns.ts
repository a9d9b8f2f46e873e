// The option `keep`: input columns whose text each transfer carries through to the output.

import { TsgnError } from '../../../util/errors.ts';
import { formatList, formatValue } from '../../../util/format.ts';
import { citeOption, msg } from '../../../util/message.ts';
import { createArgumentError, createOptionError } from '../../../util/validation.ts';
import type { Field } from '../../formats/shape.ts';
import { findAmountRole } from './amount-cells.ts';
import type { Columns } from './columns.ts';

export interface KeepOptions {
  /** Input columns to carry, as text, to the nodes of `multiple` and the edges of `transfers`. */
  keep?: string | readonly string[];
}

const maxKeptColumnCount = 256;

/** Returns the names in `keep`, or undefined if there are none. */
export function checkKeptColumns({ keep = [] }: KeepOptions): string[] | undefined {
  const names: unknown[] = [keep].flat();
  const isName = (name: unknown): name is string => typeof name === 'string' && name !== '';
  if (!names.every(isName) || names.length > maxKeptColumnCount)
    throw createOptionError(
      'keep',
      `a column name, or a list of at most ${maxKeptColumnCount}`,
      keep,
    );
  const keys = names.map((name) => name.toLowerCase());
  const repeated = names.find((name, index) => keys.indexOf(name.toLowerCase()) < index);
  if (repeated !== undefined)
    throw createArgumentError(
      msg`${citeOption('keep')} names the column ${formatValue(repeated)} twice.`,
      { option: 'keep', expected: 'names that differ, ignoring case', received: repeated },
    );
  return names.length > 0 ? names : undefined;
}

/** Throws if there are `tables`, and none of them has one of the `keptColumns`. */
export function checkKeptColumnsExist(
  keptColumns: readonly string[] | undefined,
  tables: readonly { fields: readonly Field[]; columns: Columns }[],
): void {
  const missing = keptColumns?.find(
    (name, index) => !findAmountRole(name) && tables.every(({ columns }) => !columns.kept[index]),
  );
  if (missing === undefined || tables.length === 0) return;
  const names = new Set(
    tables.flatMap(({ fields }) => fields.map(({ name }) => formatValue(name))),
  );
  throw new TsgnError(
    'INVALID_INPUT',
    msg`${citeOption('keep')} names the column ${formatValue(missing)}, which no input has. Found: ${formatList([...names], 20)}.`,
    { option: 'keep', expected: 'a column of the input', received: missing },
  );
}
