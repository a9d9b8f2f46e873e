import * as fc from 'fast-check';
import { createGraphs, createScorer, loadDetector, streamGraphs, train } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { Calibration } from '../src/methods/core/calibration.ts';
import { type ActivityRow, writeApiFiles } from './support/activity.ts';
import { createTempFile, toCsv } from './support/files.ts';
import { createCollectorHistory, createMinerHistory } from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

const [hour, day] = [3600, 86_400];
const bundled = await loadDetector();
const account = createAddress(1);

async function scoreRows(rows) {
  const [verdict] = await bundled.score(rows, { addresses: [account] });
  return verdict;
}

/** Scores account 1 from one Etherscan API file for each kind of row. */
async function scoreFiles(rows: ActivityRow[], options = {}) {
  const directory = writeApiFiles(rows);
  const graphs = streamGraphs(directory, { addresses: [account], ...options });
  const [verdict] = await bundled.score(graphs, { evidence: true });
  return verdict;
}

const createRow = (from: number, to: number, offset: number, amount: number, fields = {}) =>
  ({
    kind: 'transaction',
    ...createTransfer(from, to, 1.7e9 + offset, amount),
    ...fields,
  }) as ActivityRow;

const walletRows = [
  createRow(2, 1, 0, 2, { nonce: 40 }),
  createRow(3, 1, 5 * day, 1, { nonce: 7 }),
  createRow(1, 4, 9 * day, 2.5, { nonce: 0 }),
];

describe('cheap transfers', () => {
  const historyArbitrary = fc.constantFrom(
    createCollectorHistory(1),
    createMinerHistory(1),
    createMinerHistory(1).slice(0, 3),
  );
  const timestampArbitrary = fc.integer({ min: 0, max: 1000 * day });

  test('do not change a score if they are under 0.005 ETH, in either direction', async () => {
    const paddingArbitrary = fc.array(
      fc.tuple(
        fc.boolean(),
        fc.integer({ min: 995, max: 1005 }),
        timestampArbitrary,
        fc.double({ min: 1e-9, max: 0.00499, noNaN: true }),
      ),
      { minLength: 1, maxLength: 60, size: 'max' },
    );
    await fc.assert(
      fc.asyncProperty(historyArbitrary, paddingArbitrary, async (history, padding) => {
        const added = padding.map(([isOutgoing, other, timestamp, amount]) =>
          isOutgoing
            ? createTransfer(1, other, timestamp, amount)
            : createTransfer(other, 1, timestamp, amount),
        );
        const { score, status } = await scoreRows(history);
        expect(await scoreRows([...history, ...added])).toMatchObject({ score, status });
      }),
      { numRuns: 25, seed: 1 },
    );
  });

  test('do not change a score if they are round trips of any size', async () => {
    const tripsArbitrary = fc.array(fc.double({ min: 0.006, max: 50, noNaN: true }), {
      minLength: 1,
      maxLength: 30,
    });
    await fc.assert(
      fc.asyncProperty(
        historyArbitrary,
        tripsArbitrary,
        timestampArbitrary,
        async (history, amounts, start) => {
          const trips = amounts.flatMap((amount, index) => [
            createTransfer(77, 1, start + index * hour, amount),
            createTransfer(1, 77, start + index * hour + 60, amount * 0.99),
          ]);
          const padded = await scoreRows([...history, ...trips]);
          expect(padded.score).toBe((await scoreRows(history)).score);
          expect(padded.reasons).toContain(
            `not counted: ${trips.length} small or round-trip payments`,
          );
        },
      ),
      { numRuns: 25, seed: 1 },
    );
  });

  test('count relative to the turnover of the account', async () => {
    const payment = createTransfer(55, 1, 6 * hour + 1, 0.02);
    const scaleAmounts = (factor) =>
      createCollectorHistory(1).map((row) => ({ ...row, amount: row.amount * factor }));
    for (const [factor, isCounted] of [
      [0.1, true],
      [10, false],
    ] as const) {
      const history = scaleAmounts(factor);
      const [before, after] = [await scoreRows(history), await scoreRows([...history, payment])];
      expect(after.score !== before.score, `factor ${factor}`).toBe(isCounted);
    }
  });

  test('give an unused address no score', async () => {
    const payments = createArray(3, (i) => createTransfer(10 + i, 1, i * hour, 0.0011));
    expect(await scoreRows(payments)).toMatchObject({
      status: 'insufficient-history',
      reasons: [expect.any(String), 'not counted: 3 small or round-trip payments'],
    });
  });
});

describe('token transfers', () => {
  const usedTokenRows = [
    ...walletRows,
    createRow(5, 1, 2 * day, 100, { kind: 'token', token: 0 }),
    createRow(1, 6, 10 * day, 0, { nonce: 1, hasCallData: true }),
    createRow(1, 7, 10 * day, 100, { kind: 'token', token: 0 }),
  ];

  test('count if the account sends the token', async () => {
    const withoutTokens = usedTokenRows.filter(({ kind }) => kind !== 'token');
    expect((await scoreFiles(usedTokenRows)).score).not.toBe(
      (await scoreFiles(withoutTokens)).score,
    );
  });

  test('do not count if they are airdrops, dust or forged transfers from the account', async () => {
    const spam = createArray(12, (i) => [
      createRow(100 + i, 1, i * day + 1, 1e6, { kind: 'token', token: 1 }),
      createRow(100 + i, 1, i * day + 2, 0.5, { kind: 'token', token: 0 }),
      createRow(1, 100 + i, i * day + 3, 100, { kind: 'token', token: 1 }),
      createRow(1, 100 + i, i * day + 4, 0, { kind: 'token', token: 0 }),
      createRow(100, 1, i * day + 5, 0, { hasCallData: true }),
    ]).flat();
    expect(await scoreFiles([...usedTokenRows, ...spam])).toEqual(await scoreFiles(usedTokenRows));
  });
});

describe('a contract', () => {
  const createCalls = (fields) =>
    createArray(8, (i) => createRow(10 + (i % 3), 1, (i + 1) * hour, 0, fields));

  test('that only receives calls is scored, with its calls as evidence', async () => {
    const creation = createRow(10, 1, 0, 0, { isCreation: true, hasCallData: true });
    const verdict = await scoreFiles([creation, ...createCalls({ hasCallData: true })]);
    expect(verdict).toMatchObject({ score: expect.any(Number), history: 'complete' });
    expect(verdict.evidence.find(({ topic }) => topic === 'contract')).toMatchObject({
      text: expect.stringContaining('9 calls from 3 addresses over 8 hours'),
      transactions: [10, 11, 12].map((id) => ({ from: createAddress(id), to: account })),
    });
  });

  test('is not inferred from calls alone in a source that would show its creation', async () => {
    const { score, reasons } = await scoreFiles(createCalls({ hasCallData: true }));
    expect([score, reasons[1]]).toEqual([null, expect.stringContaining('lacks its creation')]);
  });

  test('that is inferred from a table without call data has that caveat in its reasons', async () => {
    const caveat = expect.stringMatching(/^may not be a contract.*call data or method column/);
    const rows = createArray(5, (i) => createTransfer(10 + (i % 4), 1, i * hour, 0));
    const verdict = await scoreRows(rows);
    expect(verdict.reasons).toContainEqual(caveat);
    expect(await createScorer(bundled)(account, rows)).toEqual(verdict);
    const creation = createRow(10, 1, 0, 0, { isCreation: true, hasCallData: true });
    const created = await scoreFiles([creation, ...createCalls({ hasCallData: true })]);
    expect(created.reasons).not.toContainEqual(caveat);
  });

  test('is not inferred from zero-value transactions without call data', async () => {
    expect(await scoreFiles(createCalls({ hasCallData: false }))).toMatchObject({ score: null });
  });

  test('that pays out by internal transfers is described by those payments', async () => {
    const receipts = walletRows.slice(0, 2);
    const verdict = await scoreFiles([
      ...receipts,
      createRow(9, 1, 9 * day, 0, { hasCallData: true }),
      createRow(1, 4, 9 * day, 2.5, { kind: 'internal' }),
    ]);
    expect(verdict.score).toBe((await scoreFiles(walletRows)).score);
    expect(verdict.score).not.toBe((await scoreFiles(receipts)).score);
  });
});

describe('the history of a verdict', () => {
  const [receipt, , payment] = walletRows;

  test.each([
    ['complete', 'starts with nonce 0', walletRows, {}],
    ['unknown', 'has no outgoing transaction', walletRows.slice(0, 2), {}],
    ['partial', 'starts with nonce 5', [receipt, { ...payment, amount: 1, nonce: 5 }], {}],
    ['partial', 'spends more than it receives', [receipt, { ...payment, amount: 9 }], {}],
    ['partial', 'is read with since', walletRows, { since: 1.6e9 }],
  ])('is %s if it %s', async (history, _, rows, options) => {
    expect(await scoreFiles(rows, options)).toMatchObject({ history, score: expect.any(Number) });
  });

  test('in a ledger of one hour is partial, and scored only if the account starts there', async () => {
    const createLedger = (nonce) => [
      createRow(8, 9, 0, 1),
      createRow(2, 1, 60, 1),
      createRow(3, 1, 600, 1),
      createRow(1, 4, hour, 2, { nonce }),
    ];
    expect(await scoreFiles(createLedger(0))).toMatchObject({
      history: 'partial',
      score: expect.any(Number),
    });
    for (const rows of [createLedger(500), createLedger(0).slice(0, 3)]) {
      expect(await scoreFiles(rows)).toMatchObject({
        history: 'partial',
        status: 'insufficient-history',
        reasons: [expect.stringContaining('too short a time')],
      });
    }
  });
});

describe('reasons', () => {
  async function findReasonTexts(rows) {
    const [{ evidence }] = await bundled.score(rows, { addresses: [account], evidence: true });
    return evidence.map(({ text }) => text).join('; ');
  }

  test('quote no balance for an account that only makes calls', async () => {
    const texts = await findReasonTexts(createArray(6, (i) => createTransfer(1, 5, i * day, 0)));
    expect(texts).toMatch(/6 (calls|payments or calls)/);
    expect(texts).not.toContain('0 ETH');
  });

  test('count every outgoing payment of a merge', async () => {
    const createHistory = (id) =>
      id % 2
        ? [
            ...createArray(19, (i) => createTransfer(100 + i, id, i * hour)),
            ...createArray(3, (i) => createTransfer(id, 200, (20 + i) * hour, 6)),
          ]
        : createMinerHistory(id);
    const ids = createArray(20, (id) => id);
    const graphs = await createGraphs(ids.flatMap(createHistory), {
      labels: ids.map((id) => ({ address: createAddress(id), label: id % 2 })),
    });
    const omit = [
      'life mutual calls inflow outflow senders receivers arrivals departures holding sweep',
      'first last contract actions usage failures internal payers tokens',
    ].flatMap((names) => names.split(' '));
    using detector = await train(graphs, { trees: 20, omit });
    const [{ reasons }] = await detector.score(createHistory(1), { addresses: [account] });
    expect(reasons[0]).toBe(
      'collected up to 19 payments before paying out, with 19 in and 3 out in all',
    );
  });
});

describe('calibration', () => {
  const scores = createArray(200, (i) => (i + 1) / 202);
  const labels = createArray(200, (i) => Number(i % 2 === 1 && i > 20));
  const negatives = scores.filter((_, row) => labels[row] === 0);

  test('weights the false-alarm rate by account', () => {
    const weights = negatives.map((score) => (score > 0.5 ? 4 : 1));
    const calibration = Calibration.fit(scores, labels, {}, weights);
    const threshold = calibration.getThreshold(0.2);
    const sumWeights = (isIncluded) =>
      weights.reduce((total, weight, row) => total + (isIncluded(negatives[row]) ? weight : 0), 0);
    const flaggedWeight = sumWeights((score) => calibration.apply(score) > threshold);
    expect(flaggedWeight / sumWeights(() => true)).toBeCloseTo(0.19, 1);
  });

  test('has a threshold for each group, and never a lower one for partial histories', () => {
    const higher = negatives.map(Math.sqrt);
    const lower = negatives.map((score) => score ** 2);
    const getThresholds = (conditional) =>
      Calibration.restore(Calibration.fit(scores, labels, conditional).arrays).getGroupThresholds(
        0.9,
        0.1,
      );
    const raised = getThresholds({ etherOnlyScores: lower, fragmentScores: higher });
    expect(raised.etherOnly).toBeLessThan(raised.default);
    expect(raised.partial).toBeGreaterThan(raised.default);
    expect(getThresholds({ fragmentScores: lower })).toEqual({
      default: raised.default,
      etherOnly: raised.default,
      partial: raised.default,
    });
  });
});

describe('train', () => {
  const createCohort = (firstId: number, createHistory, label: number) => {
    const ids = createArray(20, (i) => firstId + i);
    return createGraphs(ids.flatMap(createHistory), {
      labels: ids.map((id) => ({ address: createAddress(id), label })),
    });
  };

  test('lets the weight of a cohort decide between conflicting labels', async () => {
    const miners = await createCohort(10, createMinerHistory, 0);
    const phishing = await createCohort(30, createCollectorHistory, 1);
    const shops = await createCohort(50, createCollectorHistory, 0);
    const scoreCollector = async (weight: number) => {
      const cohorts = [{ graphs: phishing }, { graphs: shops, weight }];
      using detector = await train(miners, { cohorts, trees: 20 });
      const [{ score }] = await detector.score(createCollectorHistory(1));
      return score;
    };
    expect(await scoreCollector(0.05)).toBeGreaterThan(await scoreCollector(20));
    for (const [options, option] of [
      [{ cohorts: [{ weight: 2 }] }, 'cohorts'],
      [{ cohorts: [{ graphs: phishing, weight: 0 }] }, 'cohorts[0].weight'],
      [{ cohorts: [{ graphs: phishing, weight: 2 }], method: 'density' }, 'cohorts[0].weight'],
    ])
      await expect(train(miners, options)).rejects.toMatchObject({ option });
  });

  test('refuses more accounts than fit in memory', async () => {
    const ids = createArray(2000, (id) => id + 1);
    const ledger = createTempFile(toCsv(ids.map((id) => createTransfer(0, id, id))));
    const labels = ids.map((id) => ({ address: createAddress(id), label: id % 2 }));
    await expect(train(streamGraphs(ledger, { labels, memory: '128MB' }))).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      option: 'memory',
    });
  });
});
