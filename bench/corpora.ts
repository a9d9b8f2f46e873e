// Exports the node labels and walks that tsgn trains on, so that gensim trains on the same tokens.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  type GraphSet,
  generateLedger,
  labelNodes,
  type MethodOptions,
  type RandomWalksOptions,
  randomWalks,
  readGraphs,
  type Variant,
} from 'tsgn';
import type { Context } from './context.ts';

/** Each method's defaults, stated explicitly so that tsgn and gensim use the same values. */
export const skipGramSettings = {
  graph2vec: {
    height: 3,
    minCount: 5,
    dimensions: 1024,
    epochs: 1000,
    negatives: 5,
    subsample: 1e-4,
  },
  deepkernel: {
    height: 2,
    minCount: 1,
    dimensions: 10,
    epochs: 5,
    negatives: 0,
    subsample: 1e-3,
    window: 5,
  },
  deepwalk: { dimensions: 64, epochs: 5, negatives: 0, subsample: 1e-3, window: 5 },
  node2vec: { dimensions: 128, epochs: 1, negatives: 5, subsample: 1e-3, window: 10 },
  trans2vec: { dimensions: 64, epochs: 5, negatives: 0, subsample: 1e-3, window: 10 },
  tedge: { dimensions: 128, epochs: 5, negatives: 0, subsample: 1e-3, window: 10 },
} satisfies Record<string, MethodOptions>;

function createDirectory({ tempDirectory }: Context, name: string): string {
  const directory = join(tempDirectory, name);
  mkdirSync(directory, { recursive: true });
  return directory;
}

export async function exportLabels(
  graphs: GraphSet,
  variant: Variant,
  height: number,
  context: Context,
): Promise<string> {
  const directory = createDirectory(context, 'labels');
  for (const [step, name] of (['tn', variant] as const).entries()) {
    const labels = await labelNodes(graphs, { variant: name, height });
    writeFileSync(
      join(directory, `labels${step}`),
      Buffer.concat(
        labels.map(
          ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength),
        ),
      ),
    );
    writeFileSync(
      join(directory, `sizes${step}`),
      Uint32Array.from(labels, ({ length }) => length),
    );
  }
  return directory;
}

export async function exportWalks(
  ledger: GraphSet,
  options: RandomWalksOptions,
  context: Context,
): Promise<string> {
  const directory = createDirectory(context, 'walks');
  const { addresses, steps, walkLength } = await randomWalks(ledger, options);
  writeFileSync(join(directory, 'steps'), steps);
  writeFileSync(join(directory, 'walks.json'), JSON.stringify({ walkLength, addresses }));
  return directory;
}

/** Reads the T-EDGE authors' network or, without TSGN_DATA, generates a ledger of similar size. */
export async function readWalkLedger({
  dataDirectory,
  tempDirectory,
}: Context): Promise<{ name: string; ledger: GraphSet }> {
  if (dataDirectory)
    return {
      name: 'tedge',
      ledger: await readGraphs(join(dataDirectory, 'tedge', 'transactions.csv')),
    };
  const out = join(tempDirectory, 'walked.parquet');
  await generateLedger({ transactions: 100_000, out, overwrite: true });
  return { name: 'generated', ledger: await readGraphs(out) };
}
