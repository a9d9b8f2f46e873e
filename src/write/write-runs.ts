import type { ScoredRun } from '../evaluation/evaluate.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { formatCsvLine } from '../sinks/csv-line.ts';
import { writeTextChunks } from '../sinks/text-output.ts';
import { createOptionError } from '../util/validation.ts';
import { resolveFormat } from './output-name.ts';

interface RunOutputOptions {
  out: string;
  overwrite?: boolean;
}

function writeRuns(
  runs: readonly ScoredRun[],
  header: string,
  getRows: (run: ScoredRun) => (string | number | null)[][],
  options: RunOutputOptions,
): Promise<void> {
  checkOptionNames(options);
  if (typeof options.out !== 'string') throw createOptionError('out', 'a file path', options.out);
  resolveFormat({ out: options.out }, ['csv']);
  function* formatLines() {
    yield `${header}\n`;
    for (const run of runs.toSorted((a, b) => a.repeat - b.repeat))
      yield getRows(run)
        .map((row) => formatCsvLine(row))
        .join('');
  }
  return writeTextChunks(formatLines(), {
    out: options.out,
    overwrite: options.overwrite === true,
  });
}

/** Writes `split,address,part` as CSV for the runs that `evaluate` passed to `onRun`. */
export async function writeSplits(
  runs: readonly ScoredRun[],
  options: RunOutputOptions,
): Promise<void> {
  const writtenSplits = new Set<number>();
  await writeRuns(
    runs,
    'split,address,part',
    ({ split, train, test }) => {
      if (writtenSplits.has(split)) return [];
      writtenSplits.add(split);
      const testAddresses = [...new Set(test.map(({ address }) => address))];
      return [
        ...train.map((address) => [split, address, 'train']),
        ...testAddresses.map((address) => [split, address, 'test']),
      ];
    },
    options,
  );
}

/** Writes `repeat,split,graph,address,label,score` for the runs that `evaluate` passed to `onRun`. */
export async function writeScores(
  runs: readonly ScoredRun[],
  options: RunOutputOptions,
): Promise<void> {
  await writeRuns(
    runs,
    'repeat,split,graph,address,label,score',
    ({ repeat, split, test }) =>
      test.map(({ graph, address, label, score, isScored }) => [
        repeat,
        split,
        graph,
        address,
        label,
        isScored ? score : null,
      ]),
    options,
  );
}
