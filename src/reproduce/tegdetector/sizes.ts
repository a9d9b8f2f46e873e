// Table I: the sizes of the graphs.

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { GraphSet } from '../../extract/graph-set.ts';
import { readGraphs } from '../../extract/graph-stream.ts';
import { buildTsgn } from '../../map/build-tsgn.ts';
import { type CallOptions, omitProgress } from '../../runtime/task.ts';
import { computeMean, getElement, range, sum } from '../../util/collections.ts';
import { formatCount } from '../../util/format.ts';
import { formatMarkdownTable } from '../markdown.ts';
import type { ExperimentContext, Section } from './context.ts';
import { publishedSizes } from './published.ts';

/** Returns the address count, transaction count and average degree of each graph. */
async function measureSizes(graphs: GraphSet, callOptions: CallOptions): Promise<number[][]> {
  const built = await buildTsgn(graphs, { ...callOptions, variant: 'tn', weight: 'none' });
  return [...built].map(({ nodeCount, edgeCount }, index) => [
    nodeCount,
    getElement(graphs.transactionCounts, index),
    (2 * edgeCount) / Math.max(1, nodeCount),
  ]);
}

/** Each sample is a subdirectory named by its account, with a file per account and counterparty. */
async function measureSampleSizes(
  directory: string,
  callOptions: CallOptions,
): Promise<number[][]> {
  const sizes: number[][] = [];
  const entries = existsSync(directory) ? readdirSync(directory, { withFileTypes: true }) : [];
  for (const { name } of entries.filter((entry) => entry.isDirectory())) {
    using graphs = await readGraphs(join(directory, name), {
      ...callOptions,
      addresses: [name],
      hops: 2,
    });
    sizes.push(...(await measureSizes(graphs, callOptions)));
  }
  return sizes;
}

function summarizeSizes(sizes: readonly number[][]): typeof publishedSizes {
  const columns = range(0, 3).map((column) => sizes.map((size) => getElement(size, column)));
  return {
    Sum: columns.map(sum).with(2, NaN),
    Average: columns.map(computeMean),
    Maximum: columns.map((values) => values.reduce((a, b) => Math.max(a, b))),
    Minimum: columns.map((values) => values.reduce((a, b) => Math.min(a, b))),
  };
}

export async function reproduceTableOne({
  dataDirectory,
  stars,
  twoHops,
  callOptions,
}: ExperimentContext): Promise<Section> {
  const sizeOptions = omitProgress(callOptions);
  const sets = {
    'xblock-first-order/, one hop': await measureSizes(stars.graphs, sizeOptions),
    'tedge/, two hops': await measureSizes(twoHops.graphs, sizeOptions),
    'second-order-sample/, two hops': await measureSampleSizes(
      join(dataDirectory, 'second-order-sample'),
      sizeOptions,
    ),
  };
  const results = Object.entries(sets)
    .filter(([, sizes]) => sizes.length > 0)
    .map(([name, sizes]) => ({ name, graphs: sizes.length, sizes: summarizeSizes(sizes) }));
  const paper = { name: 'The paper, two hops', graphs: 2000, sizes: publishedSizes };
  const formatCell = ([addresses = 0, transactions = 0, degree = NaN]: number[]) =>
    [formatCount(addresses), formatCount(transactions)]
      .concat(Number.isNaN(degree) ? [] : [degree.toFixed(2)])
      .join('; ');
  const tableRows = [paper, ...results].map(({ name, graphs, sizes }) =>
    [name, formatCount(graphs)].concat(Object.values(sizes).map(formatCell)),
  );
  return {
    markdown: [
      '## Table I: the graphs',
      'Each cell has addresses, transactions and average degree. A row of tedge/ is a merged pair.',
      formatMarkdownTable(['Set', 'Graphs', ...Object.keys(publishedSizes)], tableRows),
    ],
    results: { tableOne: results },
  };
}
