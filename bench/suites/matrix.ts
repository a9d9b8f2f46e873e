import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Detector, generateLedger, readGraphs, TsgnError, train } from 'tsgn';
import type { Context } from '../context.ts';
import { type Shape, shapes } from '../matrix/inputs.ts';
import {
  minimalTraining,
  type Operation,
  operations,
  savedMethods,
  type Trial,
} from '../matrix/operations.ts';
import { timeFormats } from '../matrix/time-formats.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { runCli } from '../timing.ts';

const timeoutSeconds = 30;

interface Cell {
  seconds: number;
  outcome: '' | 'rejected in ' | '> ';
}

async function timeOnce(
  operation: Operation,
  trial: Omit<Trial, 'callOptions' | 'out'>,
  tempDirectory: string,
): Promise<Cell> {
  const out = mkdtempSync(join(tempDirectory, 'out-'));
  const start = performance.now();
  const createCell = (outcome: Cell['outcome']) => ({
    outcome,
    seconds: (performance.now() - start) / 1000,
  });
  try {
    const fullTrial = {
      ...trial,
      out,
      callOptions: { signal: AbortSignal.timeout(1000 * timeoutSeconds) },
    };
    if ('run' in operation) return await operation.run(fullTrial).then(() => createCell(''));
    const { isTimedOut, isRejected } = runCli(operation.getArguments(fullTrial), timeoutSeconds);
    return createCell(isTimedOut ? '> ' : isRejected ? 'rejected in ' : '');
  } catch (error) {
    if (error instanceof TsgnError && error.code === 'LIMIT_EXCEEDED')
      return createCell('rejected in ');
    if (error instanceof TsgnError && error.code === 'ABORTED') return createCell('> ');
    throw error;
  } finally {
    rmSync(out, { recursive: true });
  }
}

async function trainModels(
  { tempDirectory, rowFilter }: Context,
  seed: number,
): Promise<Map<string, Detector>> {
  const [out, labels] = [
    join(tempDirectory, 'training.csv'),
    join(tempDirectory, 'training-labels.csv'),
  ];
  await generateLedger({ transactions: 3000, labelled: 120, seed, out, labelsOut: labels });
  const graphs = await readGraphs(out, { labels });
  const models = new Map<string, Detector>();
  for (const method of savedMethods) {
    if (shapes.some(({ name }) => rowFilter.test(`${name}: score ${method}`)))
      models.set(method, await train(graphs, { method, ...minimalTraining }));
  }
  return models;
}

async function timeShape(
  shape: Shape,
  models: Trial['models'],
  seed: number,
  { tempDirectory, rowFilter }: Context,
): Promise<void> {
  const selected = operations.filter(
    ({ name, shapeNames }) =>
      (shapeNames?.includes(shape.name) ?? true) && rowFilter.test(`${shape.name}: ${name}`),
  );
  if (selected.length === 0) return;
  const trials = [];
  for (const size of shape.sizes) {
    const input = await shape.write(mkdtempSync(join(tempDirectory, 'in-')), size, seed);
    trials.push({ ...input, models, graphs: await readGraphs(input.path, input.selection) });
  }
  printHeader(
    `The shape ${shape.name}, from the seed ${seed}`,
    'Call or command',
    ...shape.sizes.map(formatCount),
    'Last over middle',
  );
  for (const operation of selected) {
    const cells: Cell[] = [];
    for (const trial of trials) {
      const first = await timeOnce(operation, trial, tempDirectory);
      // The first run includes module loading, JIT compilation and page faults, so short runs repeat.
      const second = first.seconds < 2 ? await timeOnce(operation, trial, tempDirectory) : first;
      cells.push(second.seconds < first.seconds ? second : first);
    }
    const [, typical, large] = cells;
    const growth =
      typical && large && typical.outcome + large.outcome === ''
        ? (large.seconds / typical.seconds).toFixed(1)
        : '';
    printRow(
      operation.name,
      ...cells.map(({ outcome, seconds }) => outcome + formatDuration(seconds)),
      growth,
    );
  }
  for (const { graphs } of trials) graphs.release();
}

export async function runMatrixSuite(context: Context): Promise<void> {
  const seed = randomInt(2 ** 31);
  const models = await trainModels(context, seed + 1);
  for (const shape of shapes) await timeShape(shape, models, seed, context);
  await timeFormats(context, seed);
}
