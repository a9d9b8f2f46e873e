import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Device, type GraphSet, type GraphTransactions, readGraphs } from 'tsgn';
import { tableTwo } from '../src/reproduce/tsgn/published.ts';
import { writeSyntheticSet } from '../src/reproduce/tsgn/synthetic-sets.ts';

export interface Context {
  /** The EtherG sets to run, numbered from 1 to 6. */
  sets: number[];
  /** The device that runs the networks. */
  device: Exclude<Device, 'auto'>;
  /** Selects rows of the matrix, networks and devices suites by name. */
  rowFilter: RegExp;
  /** Also run the cells that take minutes. */
  isSlow: boolean;
  /** The value of TSGN_DATA, if it is set. */
  dataDirectory: string | undefined;
  tempDirectory: string;
}

export interface DataSet {
  number: number;
  name: string;
  directory: string;
  graphs: GraphSet;
}

export const lineVariants = ['tsgn', 'directed', 'temporal', 'multiple'] as const;

export async function* iterateSets({
  sets,
  dataDirectory,
  tempDirectory,
}: Context): AsyncGenerator<DataSet> {
  for (const [index, shape] of tableTwo.entries()) {
    const number = index + 1;
    if (!sets.includes(number)) continue;
    const directory = dataDirectory
      ? join(dataDirectory, 'etherg', `Ethereum${number}_TN`)
      : join(tempDirectory, `set${number}`);
    if (!dataDirectory && !existsSync(directory)) await writeSyntheticSet(directory, shape, number);
    const graphs = await readGraphs(directory, { perFile: true });
    yield { number, name: `${dataDirectory ? 'EtherG' : 'Synthetic'}${number}`, directory, graphs };
    graphs.release();
  }
}

export function listTransactions(graphs: GraphSet): GraphTransactions[] {
  return graphs.graphs.map((_, index) => graphs.transactions(index));
}

/** Writes the parsed columns of a set for the Python peers, and returns their directory. */
export function exportColumns(
  { graphs, name }: Pick<DataSet, 'graphs' | 'name'>,
  { tempDirectory }: Context,
): string {
  const directory = join(tempDirectory, `${name}-columns`);
  mkdirSync(directory, { recursive: true });
  const transactions = listTransactions(graphs);
  for (const column of ['from', 'to', 'amount', 'timestamp'] as const) {
    writeFileSync(
      join(directory, column),
      Buffer.concat(transactions.map((graph) => new Uint8Array(graph[column].buffer))),
    );
  }
  writeFileSync(join(directory, 'rows'), graphs.transactionCounts);
  writeFileSync(
    join(directory, 'addresses'),
    Uint32Array.from(transactions, ({ addresses }) => addresses.length),
  );
  return directory;
}

/** Yields the paper's sets with their labels. Without TSGN_DATA it yields nothing. */
export async function* iterateLabelledSets({
  sets,
  dataDirectory,
}: Context): AsyncGenerator<DataSet & { labels: string }> {
  if (!dataDirectory) return;
  for (const number of sets) {
    const directory = join(dataDirectory, 'etherg', `Ethereum${number}_TN`);
    const labels = join(dataDirectory, 'etherg', `label${number}.Label`);
    const graphs = await readGraphs(directory, { perFile: true, labels });
    yield { number, name: `EtherG${number}`, directory, labels, graphs };
    graphs.release();
  }
}
