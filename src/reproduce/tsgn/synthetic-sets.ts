// Seeded sets with the shapes of Table II, for machines that do not have the real ones.

import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createRandom } from '../../util/random.ts';
import type { SetShape } from './published.ts';

/** Returns `count` sizes that follow a power law of their rank, with the given mean and maximum. */
function createPowerLawSizes(count: number, [mean, max]: [number, number], min: number): number[] {
  const createSizes = (power: number) =>
    Array.from({ length: count }, (_, rank) =>
      Math.max(min, Math.round(max / (rank + 1) ** power)),
    );
  let [low, high] = [0, 3];
  while (high - low > 1e-4) {
    const power = (low + high) / 2;
    if (createSizes(power).reduce((a, b) => a + b) > mean * count) low = power;
    else high = power;
  }
  return createSizes(high);
}

function generateRows(
  graph: number,
  nodes: number,
  pairCount: number,
  rowCount: number,
  random: () => number,
): string[] {
  const formatAddress = (node: number) =>
    `0x${(graph * 1e6 + node).toString(16).padStart(40, '0')}`;
  const pickIndex = (count: number) => Math.floor(count * random() ** 2);
  const pairs = Array.from({ length: Math.max(pairCount, nodes - 1) }, (_, index) => {
    if (index >= nodes - 1) return [1 + pickIndex(nodes - 1), 1 + pickIndex(nodes - 1)];
    return random() < 0.75 ? [index + 1, 0] : [0, index + 1];
  });
  return Array.from({ length: Math.max(rowCount, pairs.length) }, (_, row) => {
    const [from = 0, to = 0] =
      pairs[row] ?? pairs[pairs.length - 1 - pickIndex(pairs.length)] ?? [];
    const amount = (10 ** (5 * random() - 3)).toFixed(6);
    return `${formatAddress(from)},${formatAddress(to)},${amount},${1_500_000_000 + Math.floor(3e7 * random())}\n`;
  });
}

/** Writes one CSV file for each graph. Returns early if `signal` aborts. */
export async function writeSyntheticSet(
  directory: string,
  shape: SetShape,
  seed: number,
  signal?: AbortSignal,
): Promise<void> {
  await mkdir(directory, { recursive: true });
  const random = createRandom(seed);
  const pairs = createPowerLawSizes(shape.graphs, shape.directed, 2);
  const rows = createPowerLawSizes(shape.graphs, shape.multiedge, 2);
  for (const [graph, nodes] of createPowerLawSizes(shape.graphs, shape.nodes, 3).entries()) {
    if (signal?.aborted) return;
    const lines = generateRows(graph, nodes, pairs[graph] ?? 0, rows[graph] ?? 0, random);
    await writeFile(
      join(directory, `${graph + 1}.csv`),
      `from,to,value,timestamp\n${lines.join('')}`,
    );
  }
}
