// The inputs of the timing matrix: six graph shapes, each in three sizes.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateLedger, type ReadGraphsOptions } from 'tsgn';
import { createRandom } from '../../src/util/random.ts';

export interface Input {
  path: string;
  selection: Pick<ReadGraphsOptions, 'addresses' | 'perFile'> & { labels?: string };
}

export interface Shape {
  name: string;
  /** Transaction counts, or file counts for the shape `files`. `large` is ten times `typical`. */
  sizes: [tiny: number, typical: number, large: number];
  write(directory: string, size: number, seed: number): Input | Promise<Input>;
}

const formatAddress = (id: number) => `0x${id.toString(16).padStart(40, '0')}`;

function writeRows(
  path: string,
  rowCount: number,
  random: () => number,
  getEndpoints: (row: number) => number[],
): void {
  const lines = Array.from({ length: rowCount }, (_, row) => {
    const amount = (10 ** (4 * random() - 2)).toFixed(4);
    return `${getEndpoints(row).map(formatAddress).join()},${amount},${1_500_000_000 + 60 * row}\n`;
  });
  writeFileSync(path, `from,to,value,timestamp\n${lines.join('')}`);
}

function createGraphWriter(
  getEndpoints: (row: number, random: () => number) => number[],
  selection: Input['selection'],
): Shape['write'] {
  return (directory, size, seed) => {
    const [path, random] = [join(directory, 'rows.csv'), createRandom(seed)];
    writeRows(path, size, random, (row) => getEndpoints(row, random));
    return { path, selection };
  };
}

const orientRandomly = (a: number, b: number, probability: number, random: () => number) =>
  random() < probability ? [a, b] : [b, a];
const firstAccount = { addresses: [formatAddress(1)] };

export const shapes: Shape[] = [
  {
    name: 'ledger',
    sizes: [1000, 50_000, 500_000],
    async write(directory, transactions, seed) {
      const [path, labels] = [join(directory, 'ledger.parquet'), join(directory, 'labels.csv')];
      await generateLedger({
        transactions,
        seed,
        labelled: Math.max(30, transactions / 200),
        out: path,
        labelsOut: labels,
      });
      return { path, selection: { labels } };
    },
  },
  {
    name: 'hub',
    sizes: [20, 20_000, 200_000],
    write: createGraphWriter(
      (row, random) => orientRandomly(row + 2, 1, 0.8, random),
      firstAccount,
    ),
  },
  {
    name: 'chain',
    sizes: [20, 10_000, 100_000],
    write: createGraphWriter((row) => [row + 1, row + 2], {}),
  },
  {
    // Each address pays one leaf, and forwards the remainder to the next address.
    name: 'peel',
    sizes: [20, 10_000, 100_000],
    write: createGraphWriter((row) => [row - (row % 2), row + 1], {}),
  },
  {
    name: 'parallel',
    sizes: [20, 100_000, 1_000_000],
    write: createGraphWriter((_, random) => orientRandomly(1, 2, 0.5, random), firstAccount),
  },
  {
    name: 'files',
    sizes: [10, 10_000, 100_000],
    write(directory, size, seed) {
      const [path, random] = [join(directory, 'files'), createRandom(seed)];
      mkdirSync(path);
      for (let file = 0; file < size; file++)
        writeRows(join(path, `${file}.csv`), 4, random, (row) =>
          orientRandomly(5 * file + row + 1, 5 * file, 0.7, random),
        );
      return { path, selection: { perFile: true } };
    },
  },
];
