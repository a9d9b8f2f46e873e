// Embeds vectors in two dimensions with UMAP (McInnes, Healy and Melville, 2018).

import type { Matrix } from '../runtime/addon/index.ts';
import { type CallOptions, createEventLoopYielder } from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import { createRandom } from '../util/random.ts';
import { fitPca, projectRows } from './pca.ts';
import { splitRows } from './rows.ts';

// Small graphs often have equal vectors, which form disconnected clusters with fewer neighbours.
const maxNeighborCount = 40;
const maxComponentCount = 32;

/** Replaces each value by its quantile in its column: features span many orders of magnitude. */
async function toRanks({ values, width }: Matrix, callOptions: CallOptions): Promise<Matrix> {
  const rowCount = values.length / width;
  const ranks = new Float64Array(values.length);
  const yieldIfDue = createEventLoopYielder(callOptions);
  for (let column = 0; column < width; column++) {
    const columnValues = Float64Array.from(range(0, rowCount), (row) =>
      getElement(values, row * width + column),
    );
    const rankByValue = new Map(
      [...columnValues.toSorted().entries()].map(([rank, value]) => [value, rank / rowCount]),
    );
    for (const [row, value] of columnValues.entries())
      ranks[row * width + column] = rankByValue.get(value) ?? 0;
    await yieldIfDue();
  }
  return { values: ranks, width };
}

async function reduceDimensions(rows: Matrix, callOptions: CallOptions): Promise<Matrix> {
  if (rows.width <= maxComponentCount) return rows;
  const width = Math.min(maxComponentCount, rows.values.length / rows.width);
  return projectRows(await fitPca(rows, width, callOptions), rows, callOptions);
}

/** Exact k-nearest neighbours, with yields: the search of umap-js blocks the event loop for seconds. */
async function findNeighbors(
  rows: readonly Float64Array[],
  neighborCount: number,
  callOptions: CallOptions,
) {
  const yieldIfDue = createEventLoopYielder(callOptions);
  const [indices, distances]: [number[][], number[][]] = [[], []];
  for (const row of rows) {
    const rowDistances = Float64Array.from(rows, (other) => {
      let total = 0;
      for (let column = 0; column < row.length; column++)
        total += ((row[column] ?? 0) - (other[column] ?? 0)) ** 2;
      return Math.sqrt(total);
    });
    const maxDistance = getElement(rowDistances.toSorted(), neighborCount - 1);
    const nearest = range(0, rows.length)
      .filter((other) => getElement(rowDistances, other) <= maxDistance)
      .toSorted((a, b) => getElement(rowDistances, a) - getElement(rowDistances, b))
      .slice(0, neighborCount);
    indices.push(nearest);
    distances.push(nearest.map((other) => getElement(rowDistances, other)));
    await yieldIfDue();
  }
  return { indices, distances };
}

/** Returns an [x, y] point for each of three or more rows, in O(rowCount^2) time. */
export async function computeUmapLayout(
  vectors: Matrix,
  seed: number,
  callOptions: CallOptions,
): Promise<number[][]> {
  const { UMAP } = await import('umap-js');
  const rows = splitRows(await reduceDimensions(await toRanks(vectors, callOptions), callOptions));
  const nNeighbors = Math.min(maxNeighborCount, rows.length - 1);
  const { indices, distances } = await findNeighbors(rows, nNeighbors, callOptions);
  const umap = new UMAP({ nNeighbors, nEpochs: 200, minDist: 0.9, random: createRandom(seed) });
  umap.setPrecomputedKNN(indices, distances);
  const yieldIfDue = createEventLoopYielder(callOptions);
  for (
    let remainingEpochCount = umap.initializeFit(rows.map((row) => [...row]));
    remainingEpochCount > 0;
    remainingEpochCount--
  ) {
    umap.step();
    await yieldIfDue();
  }
  return umap.getEmbedding();
}
