import { join } from 'node:path';
import * as fc from 'fast-check';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { createGraphs, embed, evaluate, loadDetector, readGraphs, train } from 'tsgn';
import { describe, expect, test, vi } from 'vitest';
import { createTempDirectory, parseCsv, root, runCli } from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
} from './support/ledgers.ts';
import { computeScores, getMaxDifference, saveModel } from './support/networks.ts';
import { getTransactionRows } from './support/oracle.ts';
import { readDenseNetwork } from './support/sliced-networks.ts';
import { createTwoHopSet } from './support/slices.ts';

const smallOptions = { width: 6, clusters: 3, slices: 4, batchSize: 16, epochs: 3, device: 'cpu' };
const dataDirectory = process.env.TSGN_DATA;

function createLabelledGraphs(first?, getLabel?) {
  const { rows, labels } = createTwoHopSet(first, getLabel);
  return createGraphs(rows, { labels, hops: 2 });
}

test.each(
  [
    { method: 'tegdetector', slices: 10 },
    { method: 'tegdetector', maxLinks: 3, timeWeights: 'equal' },
    { method: 'tegdetector', pooling: 'mean' },
    { method: 'tegdetector', pooling: 'max', slices: 1 },
    { method: 'i2bgnn', maxLinks: 12 },
    { method: 'mcgc' },
  ].flatMap((options) => [
    [options, 'cpu'],
    [options, 'cuda'],
  ]),
)('%o, lowered for %s, matches its dense reference', async (options, lowering) => {
  vi.stubEnv('TSGN_CPU_LOWERING', lowering);
  const model = await train(await createLabelledGraphs(), { ...smallOptions, ...options });
  const reference = readDenseNetwork(await saveModel(model));
  const check = async (rows) => {
    const graphs = await createGraphs(rows, { addresses: [rows[0].from], hops: 2 });
    const { vector, score, alpha, contributions } = reference(
      getTransactionRows(graphs),
      rows[0].from,
    );
    expect(getMaxDifference((await embed(graphs, { model })).values, vector)).toBeLessThan(1e-4);
    const [verdict] = await model.score(graphs, { evidence: true });
    if (verdict.score === null) return;
    expect(Math.abs(verdict.score - score)).toBeLessThan(1e-4);
    const periods = verdict.evidence[0]?.periods ?? [];
    const actual = periods.flatMap(({ coefficient, logOdds }) => [coefficient, logOdds]);
    expect(
      getMaxDifference(actual, alpha?.flatMap((a, t) => [a, contributions[t]]) ?? []),
    ).toBeLessThan(1e-4);
  };
  const nonEmptyLedger = arbitraryLedger.filter((rows) => rows.length > 0);
  await fc.assert(fc.asyncProperty(nonEmptyLedger, check), { numRuns: 25 });
  await check(
    createSkewedLedger(400, 40).map((row) => ({ ...row, timestamp: 3000 * (row.timestamp % 50) })),
  );
});

describe.each(['tegdetector', 'i2bgnn', 'mcgc'])('%s', (method) => {
  const options = { ...smallOptions, method, width: 16, epochs: 25 };

  test('learns, and no label, date, batch or thread count changes a score', async () => {
    const model = await train(await createLabelledGraphs(), options);
    const unseen = await createLabelledGraphs(200);
    const scores = await computeScores(model, unseen);
    expect(scores.map(Math.round)).toEqual(unseen.graphs.map(({ label }) => label));
    expect(
      await computeScores(model, await createLabelledGraphs(200, (id) => 1 - (id % 2))),
    ).toEqual(scores);
    const { rows, labels } = createTwoHopSet(200);
    const later = rows.map((row) => Object.assign(row, { timestamp: row.timestamp + 1e9 }));
    expect(await computeScores(model, later, { labels })).toEqual(scores);
    expect((await computeScores(model, unseen.select([7])))[0]).toBeCloseTo(scores[7], 5);
    const reloaded = await loadDetector(
      await saveModel(await train(await createLabelledGraphs(), { ...options, threads: 1 })),
    );
    expect(await computeScores(reloaded, unseen, { threads: 1 })).toEqual(scores);
  });

  test('exports to ONNX for any thread count, with an empty graph in the batch', async () => {
    const model = await train(await createLabelledGraphs(), { ...options, epochs: 1 });
    const path = join(createTempDirectory(), 'model.onnx');
    await model.exportOnnx(path);
    // Enough rows for ONNX Runtime to divide an operator among its threads.
    const graphs = await createGraphs(createSkewedLedger(6000, 300), {
      addresses: [...createArray(60, createAddress), createAddress(999)],
      hops: 2,
    });
    const feeds = Object.entries(await model.onnxInputs(graphs)).map(([name, input]) => [
      name,
      new Tensor(input.type, input.data, input.dims),
    ]);
    const session = await InferenceSession.create(path, { intraOpNumThreads: 4 });
    const { vector } = await session.run(Object.fromEntries(feeds));
    expect(getMaxDifference(vector.data, (await embed(graphs, { model })).values)).toBeLessThan(
      1e-4,
    );
  });
});

test('flipping the test labels changes no score of an evaluation', async () => {
  const splits = [
    { train: createArray(60, createAddress), test: createArray(20, (i) => createAddress(60 + i)) },
  ];
  const scoresWith = async (getLabel) => {
    const scores = [];
    const onRun = ({ test: rows }) => scores.push(...rows.map(({ score }) => score));
    await evaluate(await createLabelledGraphs(0, getLabel), {
      ...smallOptions,
      method: 'tegdetector',
      splits,
      onRun,
    });
    return scores;
  };
  const scores = await scoresWith((id) => id % 2);
  expect(scores).toHaveLength(20);
  expect(await scoresWith((id) => (id + Number(id >= 60)) % 2)).toEqual(scores);
});

test('a stored model keeps its score, and its verdict lists each period', async () => {
  const model = join(root, 'test', 'fixtures', 'tegdetector-v1.model');
  const file = join(root, 'examples', 'export.csv');
  const graphs = await readGraphs(file);
  const { score, contributions } = readDenseNetwork(model)(
    getTransactionRows(graphs),
    graphs.targetOf(0),
  );
  const [verdict] = parseCsv(runCli(['score', file, '--model', model]).stdout);
  expect(Number(verdict.score)).toBeCloseTo(score, 4);
  const [, weights] = /4 periods from \d{4}-\d\d-\d\d to \d{4}-\d\d-\d\d: ([-+. \d]+)/.exec(
    verdict.reasons,
  );
  expect(getMaxDifference(weights.split(' ').map(Number), contributions)).toBeLessThan(0.0051);
});

test('out-of-range options are rejected', async () => {
  const graphs = await createLabelledGraphs();
  for (const [option, value] of Object.entries({
    slices: 51,
    clusters: 33,
    maxLinks: 0,
    pooling: 'sum',
  }))
    await expect(train(graphs, { method: 'tegdetector', [option]: value })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option,
      received: value,
    });
});

test.runIf(dataDirectory)("I2BGNN is above its published F1 on the paper's accounts", async () => {
  const graphs = await readGraphs(join(dataDirectory, 'xblock-first-order'), {
    perFile: true,
    labels: join(dataDirectory, 'tegdetector-labels.csv'),
  });
  const { f1 } = await evaluate(graphs, {
    method: 'i2bgnn',
    trainShare: 0.7,
    repeats: 1,
    epochs: 10,
  });
  expect(f1.mean).toBeGreaterThan(0.904);
});
