import { computeFeatures } from 'tsgn';
import { type Context, exportColumns, iterateSets, lineVariants } from '../context.ts';
import { formatComparison, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCall, timePeer, verifyAnswer } from '../timing.ts';

export async function runFeaturesSuite(context: Context): Promise<void> {
  printHeader(
    'The ten features, from the same parsed transactions',
    'Set',
    'Variant',
    'tsgn',
    'igraph',
  );
  for await (const set of iterateSets(context)) {
    const directory = exportColumns(set, context);
    for (const variant of lineVariants) {
      const rows = [...(await computeFeatures(set.graphs, { variant }))];
      const totals = (['edges', 'largestEigenvalue', 'averageBetweenness'] as const).map((name) =>
        rows.reduce((total, row) => total + row[name], 0),
      );
      const seconds = await timeCall(() => computeFeatures(set.graphs, { variant }));
      const peer = timePeer(
        'igraph_set',
        [directory, variant, 'features'],
        context.isSlow ? 1800 : 40,
      );
      printRow(
        set.name,
        variant,
        formatDuration(seconds),
        formatComparison(verifyAnswer(peer, totals, 'igraph'), seconds),
      );
    }
  }
}
