import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  createGraphs,
  createMonitor,
  createScorer,
  embed,
  evaluate,
  loadDetector,
  readGraphs,
  train,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import { Calibration } from '../src/methods/core/calibration.ts';
import { createRandom } from '../src/util/random.ts';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readText,
  root,
  runCli,
  toCsv,
} from './support/files.ts';
import { createCollectorHistory, createMinerHistory } from './support/histories.ts';
import { arbitraryLedger, createAddress, createArray, createTransfer } from './support/ledgers.ts';

const bundled = await loadDetector();

describe('the bundled detector', () => {
  test('is under 5 MB, separates a collector from a miner, and cites their statistics', async () => {
    expect(statSync(join(root, 'models', 'flow.model')).size).toBeLessThan(5e6);
    const [phishing, ordinary] = await bundled.score(
      [...createCollectorHistory(1), ...createMinerHistory(2)],
      {
        addresses: [createAddress(1), createAddress(2)],
      },
    );
    expect([phishing.status, ordinary.status]).toEqual(['flagged', 'not-flagged']);
    expect(phishing.score).toBeGreaterThan(bundled.threshold());
    expect(phishing.reasons.join()).toMatch(/12 (addresses|payments|incoming)/);
    expect(ordinary.reasons[0]).toContain('like ordinary use');
  });

  test('gives no score to an account with fewer than two counted transactions', async () => {
    const dust = createArray(20, (i) => createTransfer(100 + i, 1, i, i % 2 ? 0 : 1e-4));
    for (const rows of [[], [createTransfer(2, 1, 1)], dust, [...dust, createTransfer(2, 1, 1)]]) {
      expect(await bundled.score(rows, { addresses: [createAddress(1)] })).toMatchObject([
        { status: 'insufficient-history', score: null },
      ]);
    }
  });

  test('gives every verdict reasons, with evidence from its own transactions', async () => {
    const invalidValuePattern = /NaN|undefined|Infinity|(^|\s)-\d/;
    await fc.assert(
      fc.asyncProperty(arbitraryLedger, async (rows) => {
        for (const verdict of await bundled.score(rows, { allAccounts: true, evidence: true })) {
          expect(verdict.reasons.length).toBeGreaterThan(0);
          expect(verdict.reasons.join(' ')).not.toMatch(invalidValuePattern);
          const accountRows = rows.filter(({ from, to }) => [from, to].includes(verdict.address));
          const evidenceRows = verdict.evidence?.flatMap(({ transactions }) => transactions) ?? [];
          const expected = accountRows.map((row) => ({ ...row, hash: null }));
          expect(expected).toEqual(expect.arrayContaining(evidenceRows));
        }
      }),
      { numRuns: 60 },
    );
  });

  test('scores an account the same alone and in a batch', async () => {
    const addresses = createArray(90, createAddress);
    const rows = createArray(90, (id) =>
      id % 2 ? createCollectorHistory(id) : createMinerHistory(id),
    ).flat();
    const verdicts = await bundled.score(rows, { addresses, evidence: true });
    expect(await bundled.score(createCollectorHistory(77), { evidence: true, threads: 1 })).toEqual(
      [verdicts[77]],
    );
  });

  test('derives its threshold from falseAlarmRate', async () => {
    expect(bundled.threshold(0.01)).toBe(bundled.threshold());
    expect(bundled.threshold(0.001)).toBeGreaterThan(bundled.threshold(0.05));
    expect(await bundled.score(createMinerHistory(2), { falseAlarmRate: 0.999 })).toMatchObject([
      { status: 'flagged' },
    ]);
    for (const received of [1e-6, 5]) {
      expect(() => bundled.threshold(received)).toThrow(
        expect.objectContaining({ code: 'INVALID_ARGUMENT', option: 'falseAlarmRate', received }),
      );
    }
  });

  test('scores the example through the CLI, and never flags an allowed account', () => {
    const example = join(root, 'examples', 'export.csv');
    const scoreWith = (...flags) =>
      JSON.parse(runCli(['score', example, '--json', ...flags]).stdout)[0];
    const verdict = scoreWith();
    expect(verdict.status).toBe('flagged');
    expect(verdict.evidence[0].transactions.length).toBeGreaterThan(0);
    const upperCaseAddress = `0x${verdict.address.slice(2).toUpperCase()}`;
    for (const list of [
      upperCaseAddress,
      createTempFile(`${upperCaseAddress.slice(2)}\n0x${'c'.repeat(40)}\n`),
      createTempFile(`name,address\nshop,${upperCaseAddress}\n`),
    ]) {
      const { status, score, reasons } = scoreWith('--allow', list);
      expect([status, score, reasons[0]]).toEqual([
        'not-flagged',
        verdict.score,
        'on the allow list',
      ]);
    }
    const truncatedAddress = verdict.address.slice(0, -1);
    const mistypedList = createTempFile(
      `${'ab'.repeat(20)}\n0x${'c'.repeat(40)}, ${truncatedAddress}\n`,
    );
    expect(runCli(['score', example, '--allow', mistypedList]).stderr).toContain(
      `has 1 entry that is not 40 hex digits: "${truncatedAddress}"`,
    );
    expect(scoreWith('--false-alarm-rate', '0.03%').status).toBe('not-flagged');
    const tokens = createTempFile(readText(example).replace('value', 'value (BNB)'));
    expect(parseCsv(runCli(['score', tokens]).stdout)).toMatchObject([
      { score: '', status: 'out-of-scope' },
    ]);
  });
});

describe('the flow method', () => {
  const createHistory = (id) => (id % 2 ? createCollectorHistory(id) : createMinerHistory(id));
  const createLabelledGraphs = (ids, getLabel = (id) => id % 2) =>
    createGraphs(ids.flatMap(createHistory), {
      labels: ids.map((id) => ({ address: createAddress(id), label: getLabel(id) })),
    });
  const ids = createArray(60, (id) => id);

  test('keeps its verdicts after save and load, and warns about too few negatives', async () => {
    const warnings = [];
    const detector = await train(await createLabelledGraphs(ids), {
      trees: 30,
      onWarning: (text) => warnings.push(text),
    });
    expect(warnings).toEqual([expect.stringContaining('3.2% false alarms')]);
    const path = join(createTempDirectory(), 'model');
    await detector.save(path);
    const loaded = await loadDetector(path);
    for (const [id, status] of [
      [101, 'flagged'],
      [102, 'not-flagged'],
    ]) {
      const verdicts = await loaded.score(createHistory(id));
      expect(verdicts).toMatchObject([{ status }]);
      expect(verdicts).toEqual(await detector.score(createHistory(id)));
    }
  });

  test('loads a version 1 model file with its original score', async () => {
    const detector = await loadDetector(join(root, 'test', 'fixtures', 'flow-v1.model'));
    const [{ score }] = await detector.score(
      await readGraphs(join(root, 'test', 'fixtures', 'export-v1.csv')),
    );
    expect(score).toBeCloseTo(0.9857328139798445, 12);
  });

  test('trains on hard negatives, and omits topics', async () => {
    const createShopHistory = (id) =>
      createCollectorHistory(id).map((row) => ({ ...row, amount: row.amount * 1e4 }));
    const shopIds = createArray(30, (i) => 201 + 2 * i);
    const hardNegatives = await createGraphs(shopIds.flatMap(createShopHistory), {
      labels: shopIds.map((id) => ({ address: createAddress(id), label: 0 })),
    });
    const omit = ['senders', 'arrivals'];
    const detector = await train(await createLabelledGraphs(ids), {
      trees: 60,
      hardNegatives,
      omit,
    });
    const [{ status, evidence }] = await detector.score(createShopHistory(301), { evidence: true });
    expect(status).toBe('not-flagged');
    expect(evidence.filter(({ topic }) => omit.includes(topic))).toEqual([]);
  });

  test('excludes training accounts from an external test set', async () => {
    const warnings = [];
    const swapped = await createLabelledGraphs(
      createArray(30, (i) => 50 + i),
      (id) => 1 - (id % 2),
    );
    const options = { trees: 20, test: swapped, onWarning: (text) => warnings.push(text) };
    expect(await evaluate(await createLabelledGraphs(ids), options)).toMatchObject({
      split: 'test-set',
      testedGraphs: 20,
      rocAuc: { mean: 0 },
    });
    expect(warnings).toEqual([expect.stringContaining('10 test graphs')]);
  });

  test('is evaluated through the CLI, chronologically or on an external test set', () => {
    const writeInputFiles = (accountIds) => [
      createTempFile(toCsv(accountIds.flatMap(createHistory))),
      createTempFile(
        `address,label\n${accountIds.map((id) => `${createAddress(id)},${id % 2}\n`).join('')}`,
      ),
    ];
    const [[trainPath, labels], [testPath, testLabels]] = [ids, createArray(8, (i) => 100 + i)].map(
      writeInputFiles,
    );
    const runEvaluate = (...flags) =>
      JSON.parse(
        runCli(['evaluate', trainPath, '--labels', labels, '--trees', '20', '--json', ...flags])
          .stdout,
      );
    expect(runEvaluate('--split', 'chronological', '--prevalence', '0.5')).toMatchObject({
      method: 'flow',
      repeats: 1,
      recallAtFalseAlarmRate: { mean: 1 },
      precisionAtPrevalence: { mean: expect.closeTo(1 / 1.01, 12) },
    });
    expect(runEvaluate('--test', testPath, '--test-labels', testLabels)).toMatchObject({
      testedGraphs: 8,
      f1: { mean: 1 },
    });
  });
});

test('calibration corrects overconfidence, and its threshold gives the requested rate', () => {
  const random = createRandom(1);
  const drawSample = () => {
    const probabilities = createArray(20_000, random);
    const labels = probabilities.map((probability) => Number(random() < probability));
    return { labels, scores: probabilities.map((p) => p ** 3 / (p ** 3 + (1 - p) ** 3)) };
  };
  const [training, unseen] = [drawSample(), drawSample()];
  const calibration = Calibration.fit(training.scores, training.labels);
  expect(calibration.slope).toBeCloseTo(1 / 3, 1);
  const ordinary = unseen.scores.filter((_, row) => unseen.labels[row] === 0);
  const flagged = ordinary.filter(
    (score) => calibration.apply(score) > calibration.getThreshold(0.05),
  );
  expect(flagged.length / ordinary.length).toBeCloseTo(0.05, 2);
});

test('an amount in wei is out of scope', async () => {
  const rows = createArray(4, (i) => createTransfer(i + 1, 0, i, 1e19));
  const [verdict] = await bundled.score(rows);
  expect(verdict).toMatchObject({ score: null, status: 'out-of-scope' });
  expect(await createScorer(bundled)(createAddress(0), rows)).toEqual(verdict);
  expect((await bundled.score(rows, { unit: 'ether' }))[0].score).toBeGreaterThan(0);
  const monitor = await createMonitor();
  await expect(monitor.push({ number: 1, timestamp: 1, transactions: rows })).rejects.toThrow(
    'wei as a bigint',
  );
  await monitor.release();
});

const readExampleGraphs = () =>
  readGraphs('examples/ledger.csv', { labels: 'examples/labels.csv' });

describe('disposal', () => {
  const releasedError = expect.objectContaining({ code: 'RELEASED' });

  test.each(['flow', 'handcrafted', 'graph2vec', 'tegdetector'])(
    'of a %s detector lets calls in progress finish, and rejects later calls',
    async (method) => {
      const graphs = await readExampleGraphs();
      const history = createCollectorHistory(1);
      const startCalls = (model) => [
        model.score(graphs),
        model.score(history),
        createScorer(model)(createAddress(1), history),
        embed(graphs, { model }),
      ];
      const path = join(root, 'test', 'fixtures', `${method}-v1.model`);
      using reference = await loadDetector(path);
      const expected = await Promise.all(startCalls(reference));

      const detector = await loadDetector(path);
      const scorer = createScorer(detector);
      const pendingCalls = startCalls(detector);
      detector[Symbol.dispose]();
      detector.release();
      expect(await Promise.all(pendingCalls)).toEqual(expected);

      for (const call of [
        () => detector.score(graphs),
        () => detector.score(history),
        () => scorer(createAddress(1), history),
        () => embed(graphs, { model: detector }),
        () => detector.save(join(createTempDirectory(), 'model')),
        () => createMonitor({ detector }),
      ])
        await expect(call()).rejects.toEqual(releasedError);
      expect(() => detector.threshold()).toThrow(releasedError);
      expect(await reference.score(graphs)).toEqual(expected[0]);
    },
  );

  test('frees the native vectors of a detector', async () => {
    const detector = await loadDetector(join(root, 'test', 'fixtures', 'graph2vec-v1.model'));
    const { vectors } = detector.embedder;
    expect((await vectors.compute([], {})).values).toHaveLength(0);
    detector.release();
    await expect(vectors.compute([], {})).rejects.toEqual(releasedError);
  });
});

describe('a model file', () => {
  test('keeps an unlimited setting', async () => {
    const graphs = await readExampleGraphs();
    const detector = await train(graphs, { method: 'i2bgnn', maxLinks: Infinity, epochs: 1 });
    const path = join(createTempDirectory(), 'model');
    await detector.save(path);
    expect(await (await loadDetector(path)).score(graphs)).toEqual(await detector.score(graphs));
  });

  test.each([
    ['handcrafted', 'center', 'Float64Array(3)'],
    ['handcrafted', 'axes', 'Float64Array(3)'],
    ['deepkernel', 'tokenVectors1', 'Float32Array(6)'],
  ])('of %s with a truncated array %s reports its length', async (method, name, received) => {
    const file = JSON.parse(readText(root, 'test', 'fixtures', `${method}-v1.model`));
    file.model.arrays[name].base64 = Buffer.alloc(24).toString('base64');
    file.sha256 = hash('sha256', JSON.stringify(file.model));
    await expect(loadDetector(createTempFile(JSON.stringify(file)))).rejects.toMatchObject({
      code: 'INVALID_MODEL',
      message: expect.stringContaining(`"${name}"`),
      expected: expect.stringMatching(/length.* \d+$/),
      received,
    });
  });
});
