import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fitBoostedTrees, fitForest, type Matrix } from 'tsgn';
import { createRandom } from '../../src/util/random.ts';
import type { Context } from '../context.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { type Timing, timeCall, timePeer } from '../timing.ts';

/** Generates rows whose noisy labels depend on interactions of four columns, so that trees are deep. */
function generateExamples(rowCount: number, width: number, seed: number) {
  const random = createRandom(seed);
  const values = Float64Array.from({ length: rowCount * width }, () => 2 * random() - 1);
  const labels = Uint8Array.from({ length: rowCount }, (_, row) => {
    const [a = 0, b = 0, c = 0, d = 0] = values.subarray(row * width);
    return Number(a + 2 * b * c + d * d + random() > 0.83);
  });
  return { rows: { values, width }, labels };
}

interface Comparison {
  name: string;
  rowCount: number;
  width: number;
  fit(rows: Matrix, labels: Uint8Array): Promise<{ predict(rows: Matrix): Promise<Float64Array> }>;
  timePeer(threads: number): Timing | undefined;
}

async function compare(comparison: Comparison, tempDirectory: string): Promise<void> {
  const { name, rowCount, width } = comparison;
  const parts = {
    train: generateExamples(rowCount, width, 1),
    test: generateExamples(5000, width, 2),
  };
  for (const [part, { rows, labels }] of Object.entries(parts)) {
    writeFileSync(join(tempDirectory, `${part}-rows`), rows.values);
    writeFileSync(join(tempDirectory, `${part}-labels`), labels);
  }
  const fit = () => comparison.fit(parts.train.rows, parts.train.labels);
  const scores = await (await fit()).predict(parts.test.rows);
  const correct = scores.filter((score, row) => Number(score > 0.5) === parts.test.labels[row]);
  const seconds = await timeCall(fit, 3);
  const [peer] = (rowCount < 10_000 ? [1, availableParallelism()] : [availableParallelism()])
    .map((threads) => comparison.timePeer(threads))
    .toSorted((a, b) => (a?.seconds ?? 0) - (b?.seconds ?? 0));
  printRow(
    name,
    `${formatCount(rowCount)} x ${width}`,
    formatDuration(seconds),
    formatComparison(peer, seconds),
    [correct.length / scores.length, ...(peer?.answer ?? [])]
      .map((accuracy) => accuracy.toFixed(3))
      .join(', '),
  );
}

export async function runTreesSuite({ tempDirectory }: Context): Promise<void> {
  printHeader(
    'Training trees, beside scikit-learn and LightGBM at their best thread counts',
    'Model',
    'Rows x columns',
    'tsgn',
    'Peer',
    'Test accuracy: tsgn, peer',
  );
  for (const [rowCount, width] of [
    [630, 10],
    [6300, 20],
    [63_000, 20],
  ] as const) {
    const peer = (threads: number) => timePeer('sklearn_forest', [tempDirectory, width, threads]);
    await compare(
      { name: 'Forest of 100', rowCount, width, fit: fitForest, timePeer: peer },
      tempDirectory,
    );
  }
  for (const [rowCount, width, featureShare] of [
    [6300, 240, 0.2],
    [63_000, 240, 0.2],
    [630_000, 20, 1],
  ] as const) {
    const trees = 200;
    // Both libraries use every row in every tree. By default tsgn samples a quarter, which is faster.
    const fit: Comparison['fit'] = (rows, labels) =>
      fitBoostedTrees(rows, labels, { trees, featureShare, rowShare: 1 });
    const peer = (threads: number) =>
      timePeer('lightgbm_train', [tempDirectory, width, threads, trees, featureShare]);
    await compare(
      { name: `${trees} boosted`, rowCount, width, fit, timePeer: peer },
      tempDirectory,
    );
  }
}
