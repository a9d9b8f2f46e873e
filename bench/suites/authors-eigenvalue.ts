// The TSGN authors' code computes its weighted eigenvalue on the directed graph, with a self-loop on
// each isolated node. SciPy computes that value here, and it is appended to the ten features.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  buildTsgn,
  embed,
  evaluate,
  featureNames,
  type GapOptions,
  type GraphSet,
  type Variant,
} from 'tsgn';
import { published } from '../../src/reproduce/tsgn/published.ts';
import { computeBestMeanAccuracy } from '../../src/reproduce/tsgn/tables.ts';
import { type Context, iterateLabelledSets } from '../context.ts';
import { printHeader, printRow } from '../table.ts';
import { peerVersions, timePeer } from '../timing.ts';

const choices: [Variant, GapOptions][] = [
  ['tn', {}],
  ['directed', {}],
  ['temporal', { linkEqualTimes: true }],
  ['multiple', { linkEqualTimes: true, gapQuantile: 0.3 }],
];

async function computeEigenvalues(
  graphs: GraphSet,
  variant: Variant,
  gaps: GapOptions,
  { tempDirectory }: Context,
): Promise<number[]> {
  // The nodes of `directed` are the edges of a directed `tn`.
  const built = await buildTsgn(graphs, {
    variant: variant === 'tn' ? 'directed' : variant,
    ...gaps,
  });
  for (const name of [
    'nodeOffsets',
    'edgeOffsets',
    'target',
    'weight',
    'from',
    'to',
    'amount',
  ] as const)
    writeFileSync(join(tempDirectory, name), built[name] ?? '');
  return timePeer('scipy_eigenvalue', [tempDirectory, variant])?.answer ?? [];
}

export async function runAuthorsEigenvalueSuite(context: Context): Promise<void> {
  if (!context.dataDirectory || !peerVersions) return;
  const rows = choices.map(() => ({ f1: 0, best: 0, paper: 0 }));
  for await (const { graphs, number } of iterateLabelledSets(context)) {
    const tnEigenvalues = await computeEigenvalues(graphs, 'tn', {}, context);
    for (const [index, [variant, gaps]] of choices.entries()) {
      const extra =
        variant === 'tn'
          ? [tnEigenvalues]
          : [tnEigenvalues, await computeEigenvalues(graphs, variant, gaps, context)];
      const { values, width } = await embed(graphs, { method: 'handcrafted', variant, ...gaps });
      const joined = graphs.names.flatMap((_, row) => [
        ...values.subarray(row * width, (row + 1) * width),
        ...extra.map((column) => column[row] ?? NaN),
      ]);
      const vectors = { graphs: graphs.names, values: joined, width: width + extra.length };
      const result = await evaluate(graphs, {
        vectors,
        components: featureNames.length + 1,
        repeats: 300,
      });
      const { f1 = 0, best = 0, paper = 0 } = rows[index] ?? {};
      rows[index] = {
        f1: f1 + 100 * result.f1.mean,
        best: best + computeBestMeanAccuracy(result),
        paper: paper + (published.handcrafted[variant][number - 1] ?? NaN),
      };
    }
  }
  printHeader(
    "The handcrafted rows with the authors' own eigenvalue, equal times and gaps; means over the sets",
    'Graphs',
    'F1',
    'Best of 30 accuracies',
    'The paper',
  );
  for (const [index, [variant]] of choices.entries())
    printRow(
      variant === 'tn' ? 'tn' : `+ ${variant}`,
      ...Object.values(rows[index] ?? {}).map((total) => (total / context.sets.length).toFixed(1)),
    );
}
