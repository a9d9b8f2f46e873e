import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  buildTsgn,
  computeFeatures,
  createGraphs,
  embed,
  evaluate,
  fitBoostedTrees,
  fitForest,
  loadDetector,
  readGraphs,
  toGraphology,
  train,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import { computeMetrics } from '../src/estimators/metrics.ts';
import {
  createStratifiedFolds,
  generateStratifiedSplits,
  splitChronologically,
} from '../src/estimators/splits.ts';
import { createTempDirectory, createTempFile, readText, root } from './support/files.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

/** Both classes have equal stars. Odd accounts receive and then send; even accounts send first. */
const createHistory = (id: number) =>
  createArray(4 + (Math.floor(id / 2) % 7), (i) =>
    i < 2 === (id % 2 === 1)
      ? createTransfer(1000 * (i + 1) + id, id, i)
      : createTransfer(id, 1000 * (i + 1) + id, i),
  );
const transactions = createArray(120, createHistory).flat();
const createLabelledGraphs = (getLabel = (id) => id % 2, rows = transactions) =>
  createGraphs(rows, {
    labels: createArray(120, (id) => ({ address: createAddress(id), label: getLabel(id) })),
  });

describe('evaluate', () => {
  test('separates classes that differ only in time order with the temporal variant', async () => {
    const graphs = await createLabelledGraphs();
    expect((await evaluate(graphs, { variant: 'temporal', repeats: 10 })).f1).toEqual({
      mean: 1,
      std: 0,
    });
    expect((await evaluate(graphs, { variant: 'tsgn', repeats: 10 })).rocAuc.mean).toBeLessThan(
      0.6,
    );
  });

  test('is deterministic for a seed, for any thread count and label order', async () => {
    const labels = createArray(120, (id) => ({
      address: createAddress(id),
      label: Number(id % 3 === 0),
    }));
    const runEvaluation = async (list, options) =>
      evaluate(await createGraphs(transactions, { labels: list }), {
        method: 'handcrafted',
        repeats: 5,
        ...options,
      });
    const result = await runEvaluation(labels, { seed: 7, threads: 1 });
    expect(await runEvaluation(labels.toReversed(), { seed: 7, threads: 3 })).toEqual(result);
    expect((await runEvaluation(labels, { seed: 8 })).rocAuc).not.toEqual(result.rocAuc);
  });

  test('requires both classes', async () => {
    await expect(evaluate(await createLabelledGraphs(() => 1))).rejects.toThrow(
      '120 phishing graphs and 0 others',
    );
  });
});

describe('splits', () => {
  const examples = createArray(200, (row) => ({
    address: `a${row % 100}`,
    label: Number(row % 100 < 30),
    firstTimestamp: ((row * 37) % 100) + (row % 100 < 30 ? 1000 : 0),
  }));
  const expectValidSplit = (split) => {
    const phishing = split.test.filter(({ label }) => label);
    expect([split.train.length, split.test.length, phishing.length]).toEqual([160, 40, 12]);
    const trainAddresses = new Set(split.train.map((example) => example.address));
    expect(split.test.filter((example) => trainAddresses.has(example.address))).toEqual([]);
  };

  test('preserve the class proportions, and keep each address in one partition', () => {
    const splits = [...generateStratifiedSplits(examples, 0.8, 20, 1)];
    for (const split of splits) expectValidSplit(split);
    expect(new Set(splits.map((split) => JSON.stringify(split.test))).size).toBe(20);
  });

  test('into folds test each example once', () => {
    const folds = createStratifiedFolds(examples, 5, 1);
    for (const fold of folds) expectValidSplit(fold);
    expect(new Set(folds.flatMap((fold) => fold.test)).size).toBe(200);
  });

  test('by time test the later accounts of each class', () => {
    const split = splitChronologically(examples, 0.8);
    expectValidSplit(split);
    for (const label of [0, 1]) {
      const getTimestamps = (partition) =>
        partition
          .filter((example) => example.label === label)
          .map((example) => example.firstTimestamp);
      expect(Math.max(...getTimestamps(split.train))).toBeLessThan(
        Math.min(...getTimestamps(split.test)),
      );
    }
  });
});

test('metrics match their definitions, ties included', async () => {
  const scores = fc.array(
    fc.nat(10).map((tenths) => tenths / 10),
    { minLength: 1, maxLength: 15 },
  );
  await fc.assert(
    fc.property(scores, scores, (positive, negative) => {
      const all = [...positive, ...negative];
      const countAtLeast = (list, threshold) => list.filter((score) => score >= threshold).length;
      const mean = (values) => values.reduce((a, b) => a + b) / values.length;
      const [truePositiveCount, flaggedCount] = [
        countAtLeast(positive, 0.55),
        countAtLeast(all, 0.55),
      ];
      const result = computeMetrics(
        all,
        all.map((_, row) => Number(row < positive.length)),
        { falseAlarmRate: 0.2, prevalence: 0.1 },
      );
      const validThresholds = all.filter(
        (threshold) => countAtLeast(negative, threshold) / negative.length <= 0.2,
      );
      const recall = countAtLeast(positive, Math.min(...validThresholds)) / positive.length;
      expect(result).toEqual({
        precision: expect.closeTo(truePositiveCount / flaggedCount || 0, 12),
        recall: expect.closeTo(truePositiveCount / positive.length, 12),
        accuracy: expect.closeTo(
          mean(all.map((score, row) => Number(score > 0.5 === row < positive.length))),
          12,
        ),
        f1: expect.closeTo(
          truePositiveCount &&
            2 / (flaggedCount / truePositiveCount + positive.length / truePositiveCount),
          12,
        ),
        rocAuc: expect.closeTo(
          mean(positive.flatMap((p) => negative.map((n) => (Math.sign(p - n) + 1) / 2))),
          12,
        ),
        prAuc: expect.closeTo(
          mean(positive.map((p) => countAtLeast(positive, p) / countAtLeast(all, p))),
          12,
        ),
        recallAtFalseAlarmRate: recall,
        precisionAtPrevalence: expect.closeTo(recall / (recall + 1.8), 12),
      });
    }),
  );
});

const toMatrix = (points) => ({ values: Float64Array.from(points.flat()), width: 2 });

test('a forest learns a circular decision boundary', async () => {
  const createGrid = (offset) =>
    createArray(900, (i) => [((i % 30) + offset) / 15 - 1, (Math.floor(i / 30) + offset) / 15 - 1]);
  const getLabel = ([x, y]) => Number(x * x + y * y < 0.5);
  const forest = await fitForest(toMatrix(createGrid(0)), createGrid(0).map(getLabel));
  const scores = await forest.predict(toMatrix(createGrid(0.3)));
  expect(
    createGrid(0.3).filter((point, row) => Number(scores[row] > 0.5) === getLabel(point)).length,
  ).toBeGreaterThan(870);
});

describe.each(Object.entries({ fitForest, fitBoostedTrees }))('%s', (_, fit) => {
  const rows = toMatrix([[1, 2]]);

  test.each([
    ['rows', undefined, [1]],
    ['rows', [[1, 2]], [1]],
    ['rows.values', { values: [1, 2], width: 2 }, [1]],
    ['rows.width', { ...rows, width: 0 }, [1]],
    ['rows.values.length', { ...rows, width: 3 }, [1]],
    ['rows.values.length', toMatrix([]), []],
    ['labels', rows, undefined],
    ['labels.length', rows, [1, 0]],
    ['labels[0]', rows, [0.5]],
    ['labels[0]', rows, [2]],
  ])('rejects invalid %s (case %#)', async (option, matrix, labels) => {
    await expect(fit(matrix, labels)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', option });
  });

  test('rejects a value that is not finite', async () => {
    await expect(fit(toMatrix([[1, NaN]]), [1])).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining('finite'),
    });
  });

  test('returns a model that rejects rows of another width', async () => {
    using model = await fit(rows, [1], { trees: 2 });
    await expect(model.predict({ values: new Float64Array(3), width: 3 })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option: 'rows.width',
      received: 3,
    });
  });

  test('returns a model that is released at the end of a using block', async () => {
    const model = await fit(rows, [1], { trees: 2 });
    {
      using scoped = model;
      expect(await scoped.predict(rows)).toHaveLength(1);
    }
    await expect(model.predict(rows)).rejects.toMatchObject({ code: 'RELEASED' });
  });
});

test.each([
  ['weights', [1]],
  ['weights.length', Float64Array.of(1, 1)],
  ['weights[0]', Float64Array.of(-1)],
])('fitBoostedTrees rejects invalid %s', async (option, weights) => {
  await expect(fitBoostedTrees(toMatrix([[1, 2]]), [1], { weights })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    option,
  });
});

describe('a detector', () => {
  const unseen = [...createHistory(501), ...createHistory(502), createTransfer(503, 9, 1)];
  const addresses = [501, 502, 503, 504].map(createAddress);
  const statuses = ['flagged', 'not-flagged', 'insufficient-history', 'insufficient-history'];

  test('scores unseen accounts, with equal verdicts after saving and loading', async () => {
    const detector = await train(await createLabelledGraphs(), { method: 'handcrafted' });
    const verdicts = await detector.score(unseen, { addresses });
    expect(verdicts.map(({ status }) => status)).toEqual(statuses);
    expect(verdicts.map(({ score }) => score === null)).toEqual([false, false, true, true]);
    const path = join(createTempDirectory(), 'model.json');
    await detector.save(path);
    expect(await (await loadDetector(path)).score(unseen, { addresses })).toEqual(verdicts);
    await expect(detector.save(path)).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
  });

  test('infers the target from the common address, or throws NO_TARGET', async () => {
    const detector = await train(await createLabelledGraphs(), { method: 'handcrafted', trees: 5 });
    expect(await detector.score(createHistory(501))).toMatchObject([
      { address: createAddress(501), status: 'flagged' },
    ]);
    await expect(detector.score(unseen)).rejects.toMatchObject({ code: 'NO_TARGET' });
    await expect(
      detector.score([createTransfer(1, 2, 1), createTransfer(2, 1, 2)]),
    ).rejects.toMatchObject({
      code: 'NO_TARGET',
      option: 'addresses',
    });
  });

  test('reports another asset as out of scope', async () => {
    const graphs = await readGraphs(
      createTempFile('from,to,value,timestamp\na,b,1 BNB,1\nb,c,1 BNB,2\n'),
    );
    expect(
      await (await train(await createLabelledGraphs(), { trees: 5 })).score(graphs),
    ).toMatchObject([{ status: 'out-of-scope', score: null }]);
  });

  test('loads from format version 1', async () => {
    const detector = await loadDetector(join(root, 'test', 'fixtures', 'handcrafted-v1.model'));
    expect((await detector.score(unseen, { addresses })).map(({ status }) => status)).toEqual(
      statuses,
    );
  });

  test('that is truncated, corrupt or of a newer version is INVALID_MODEL', async () => {
    const text = readText(root, 'test', 'fixtures', 'handcrafted-v1.model');
    const path = join(createTempDirectory(), 'model');
    for (const [contents, message] of [
      [text.slice(0, 500), 'cut or damaged'],
      [text.replace('"threshold":0.5', '"threshold":0.1'), 'checksum'],
      [text.replace('"version":1', '"version":99'), 'format version 99'],
      ['{"hello": 1}', 'not a tsgn model'],
    ]) {
      writeFileSync(path, contents);
      await expect(loadDetector(path)).rejects.toMatchObject({
        code: 'INVALID_MODEL',
        message: expect.stringContaining(message),
      });
    }
  });
});

test('a misplaced argument is reported by name, and not as a model error', async () => {
  const graphs = await readGraphs(join(root, 'examples', 'export.csv'));
  for (const operation of [buildTsgn, computeFeatures, train, evaluate, embed])
    await expect(operation(graphs, 'temporal')).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option: 'options',
    });
  await expect(embed(graphs, { method: 'density' })).rejects.toThrow('density gives no vectors');
  await expect(loadDetector(undefined, { prefilter: true })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
  });
  const built = await buildTsgn(graphs);
  expect(() => toGraphology(built)).toThrow('built.graph(0)');
});
