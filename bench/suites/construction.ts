import { availableParallelism } from 'node:os';
import { buildTsgn, type GraphSet, type Variant } from 'tsgn';
import {
  type Context,
  exportColumns,
  iterateSets,
  lineVariants,
  listTransactions,
} from '../context.ts';
import { buildInGraphology } from '../peers/graphology.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { type Timing, timeCall, timePeer, verifyAnswer } from '../timing.ts';

async function timeGraphology(graphs: GraphSet, variant: Variant): Promise<Timing> {
  const transactions = listTransactions(graphs);
  let edges = 0;
  const seconds = await timeCall(() => {
    edges = transactions.reduce(
      (total, graph) => total + buildInGraphology(graph, variant).size,
      0,
    );
  }, 1);
  return { seconds, answer: [edges] };
}

async function summarize(graphs: GraphSet, variant: Variant) {
  const { edgeCount, nodeCount, weight = [] } = await buildTsgn(graphs, { variant });
  let weightSum = 0;
  for (let edge = 0; edge < edgeCount; edge++) weightSum += weight[edge] ?? 0;
  return { edgeCount, weightSum, bytes: 8 * edgeCount + 28 * nodeCount };
}

export async function runConstructionSuite(context: Context): Promise<void> {
  const rates: [string, number][] = [];
  printHeader(
    'Construction with weights, from the same parsed, unmerged transactions',
    'Set',
    'Variant',
    'Edges',
    'tsgn',
    'SciPy, graph by graph',
    'igraph',
    'SciPy, one product',
    'graphology',
  );
  for await (const set of iterateSets(context)) {
    const directory = exportColumns(set, context);
    for (const variant of lineVariants) {
      const { edgeCount, weightSum, bytes } = await summarize(set.graphs, variant);
      const seconds = await timeCall(() => buildTsgn(set.graphs, { variant }));
      const peers = {
        SciPy: timePeer('scipy_build', [directory, variant, 'each']),
        igraph: timePeer('igraph_set', [directory, variant, 'build'], context.isSlow ? 120 : 10),
        'SciPy, one product': timePeer('scipy_build', [directory, variant, 'union']),
        graphology:
          edgeCount < (context.isSlow ? 4e6 : 5e5)
            ? await timeGraphology(set.graphs, variant)
            : undefined,
      };
      const cells = Object.entries(peers).map(([name, peer]) =>
        formatComparison(verifyAnswer(peer, [edgeCount, weightSum], name), seconds),
      );
      printRow(set.name, variant, formatCount(edgeCount), formatDuration(seconds), ...cells);
      if (edgeCount > 2e7) rates.push([`${set.name} ${variant}`, bytes / seconds]);
    }
  }

  const [fresh, reused] = timePeer('bandwidth', [availableParallelism()])?.answer ?? [];
  if (!fresh || !reused || rates.length === 0) return;
  const formatBandwidth = (rate: number) => `${(rate / 1e9).toFixed(1)} GB/s`;
  printHeader(
    'Fraction of the write bandwidth that memset reaches on all cores',
    'Build',
    'Written',
    `Fresh huge pages, ${formatBandwidth(fresh)}`,
    `Reused pages, ${formatBandwidth(reused)}`,
  );
  for (const [name, rate] of rates)
    printRow(
      name,
      formatBandwidth(rate),
      ...[fresh, reused].map((maxRate) => `${formatCount((100 * rate) / maxRate)}%`),
    );
}
