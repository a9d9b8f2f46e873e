// Every split preserves the class proportions, and keeps the examples of an address in one partition.

import { range } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { createRandom, toShuffled } from '../util/random.ts';

export interface Split<T> {
  train: T[];
  test: T[];
}

interface LabelledExample {
  address: string;
  label: number;
}

/** Groups `examples` by label and then by address. The result is indexed [class][account][example]. */
function groupAccounts<T extends LabelledExample>(examples: readonly T[]): T[][][] {
  const accounts = Map.groupBy(examples, ({ address }) => address).values();
  const accountsByLabel = Map.groupBy(accounts, ([first]) => first?.label);
  const classes = [...accountsByLabel.values()];
  if (classes.length === 2 && classes.every((members) => members.length >= 2)) return classes;
  const expected = 'two or more accounts of each class';
  const [negativeCount, positiveCount] = [0, 1].map(
    (label) => accountsByLabel.get(label)?.length ?? 0,
  );
  const received = `${positiveCount} with label 1 and ${negativeCount} with label 0`;
  throw new TsgnError('INVALID_INPUT', `A split needs ${expected}, received ${received}.`, {
    option: 'labels',
    expected,
    received,
  });
}

/** Trains on the first `trainFraction` of each class. Both partitions get at least one account. */
function splitClasses<T>(classes: readonly T[][][], trainFraction: number): Split<T> {
  const classSplits = classes.map((members) => {
    const trainCount = Math.min(
      members.length - 1,
      Math.max(1, Math.round(members.length * trainFraction)),
    );
    return { train: members.slice(0, trainCount), test: members.slice(trainCount) };
  });
  return {
    train: classSplits.flatMap(({ train }) => train.flat()),
    test: classSplits.flatMap(({ test }) => test.flat()),
  };
}

export function* generateStratifiedSplits<T extends LabelledExample>(
  examples: readonly T[],
  trainFraction: number,
  repeatCount: number,
  seed: number,
): Generator<Split<T>> {
  const classes = groupAccounts(examples);
  for (let repeat = 0; repeat < repeatCount; repeat++) {
    const random = createRandom(seed, repeat);
    yield splitClasses(
      classes.map((members) => toShuffled(members, random)),
      trainFraction,
    );
  }
}

/** Tests each example once. The fold count is `maxFoldCount`, or the smaller class's account count. */
export function createStratifiedFolds<T extends LabelledExample>(
  examples: readonly T[],
  maxFoldCount: number,
  seed: number,
): Split<T>[] {
  const random = createRandom(seed);
  const classes = groupAccounts(examples).map((members) => toShuffled(members, random));
  const foldCount = Math.min(maxFoldCount, ...classes.map(({ length }) => length));
  const selectFolds = (isSelected: (fold: number) => boolean) =>
    classes.flatMap((members) =>
      members.filter((_, index) => isSelected(index % foldCount)).flat(),
    );
  return range(0, foldCount).map((testFold) => ({
    train: selectFolds((fold) => fold !== testFold),
    test: selectFolds((fold) => fold === testFold),
  }));
}

/** Trains on the accounts of each class that have the earliest `firstTimestamp`. */
export function splitChronologically<T extends LabelledExample & { firstTimestamp: number }>(
  examples: readonly T[],
  trainFraction: number,
): Split<T> {
  const sortedExamples = examples.toSorted((a, b) => a.firstTimestamp - b.firstTimestamp || 0);
  return splitClasses(groupAccounts(sortedExamples), trainFraction);
}
