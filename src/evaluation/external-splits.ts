import type { Split } from '../estimators/splits.ts';
import { checkAddresses } from '../extract/selection.ts';
import { type Example, type LearnOptions, requireBothClasses } from '../methods/core/examples.ts';
import type { AddressSplit } from '../read/tables/splits.ts';
import { addon } from '../runtime/addon/index.ts';
import { TsgnError } from '../util/errors.ts';
import { formatList, pluralize } from '../util/format.ts';
import { createOptionError } from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';

export function checkSplits(splits: readonly AddressSplit[]): Map<number, AddressSplit> {
  const isList: boolean = Array.isArray(splits);
  if (!isList || splits.length === 0)
    throw createOptionError('splits', 'a path, or a non-empty array of { train, test }', splits);
  return new Map(
    splits.map((split, id) => [
      id,
      { train: checkAddresses('train', split?.train), test: checkAddresses('test', split?.test) },
    ]),
  );
}

/** Matches each split's names to examples, by address or graph name. Unnamed examples are unused. */
export function applyExternalSplits(
  examples: readonly Example[],
  splits: ReadonlyMap<number, AddressSplit>,
  options: LearnOptions,
): (Split<Example> & { id: number })[] {
  const keys = examples.map(({ name, address }) => [addon.canonicalizeAddress(name), address]);
  const knownNames = new Set(keys.flat());
  const unknownNames = new Set<string>();
  const selectExamples = (names: readonly string[]) => {
    for (const name of names) if (!knownNames.has(name)) unknownNames.add(name);
    const nameSet = new Set(names);
    return examples.filter((_, row) => keys[row]?.some((key) => nameSet.has(key)));
  };
  const partitions = [...splits].map(([id, { train, test }]) => ({
    id,
    train: selectExamples(train),
    test: selectExamples(test),
  }));
  if (unknownNames.size > 0) {
    const message = `The splits name ${pluralize(unknownNames.size, 'account')} with no labelled graph: ${formatList([...unknownNames])}.`;
    emitWarning(options, new TsgnWarning('ACCOUNTS_MISSING', message, { option: 'splits' }));
  }
  for (const { id, train, test } of partitions) {
    const trainAddresses = new Set(train.map(({ address }) => address));
    const leaked = test.find(({ address }) => trainAddresses.has(address));
    if (leaked) {
      const message = `Split ${id} both trains and tests on ${leaked.address}.`;
      throw new TsgnError('INVALID_INPUT', message, { option: 'splits', received: leaked.address });
    }
    requireBothClasses(train, `the training accounts of split ${id}`);
    requireBothClasses(test, `the test accounts of split ${id}`);
  }
  return partitions;
}
