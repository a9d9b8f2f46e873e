import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { createMonitor, loadDetector, loadMonitor, readGraphs, train } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createRandom } from '../src/util/random.ts';
import { createTempDirectory, createTempFile, root } from './support/files.ts';
import {
  createCollectorHistory,
  createHashedHistory,
  createMinerHistory,
  pushBlocks,
  rareToken,
  toBlocks,
} from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';
import { createHash as createTransactionHash } from './support/pages.ts';

const detector = await loadDetector();
const fixtures = join(root, 'test', 'fixtures');
const startMonitor = (options = {}) => createMonitor({ detector, fromStart: true, ...options });
const computeBatchScore = async (rows, id: number) =>
  (await detector.score(rows, { addresses: [createAddress(id)] }))[0].score;
const getVerdict = async (monitor, id: number) => (await monitor.verdicts([createAddress(id)]))[0];
const createBlock = (number: number, overrides = {}) => ({
  number,
  timestamp: number,
  transactions: [],
  ...overrides,
});

/** Makes a ledger span years, so that it is not a short window. A monitor from the start never is. */
const distantRow = createTransfer(50, 51, 1e9);

/** The oracle: stores every block, and rescores all accounts after each. */
class NaiveMonitor {
  blocks = [];

  get rows() {
    return this.blocks.flatMap(({ transactions }) => transactions);
  }

  undoFrom(number: number): string[] {
    return this.blocks.splice(number).flatMap(({ alerted }) => alerted);
  }

  async push(block, threshold: number) {
    const retracted = this.undoFrom(block.number);
    const known = this.blocks.flatMap(({ alerted }) => alerted);
    this.blocks.push(block);
    const verdicts = await detector.score([...this.rows, distantRow], { allAccounts: true });
    block.alerted = verdicts
      .filter((verdict) => verdict.score > threshold && !known.includes(verdict.address))
      .map((verdict) => verdict.address);
    return { retracted: retracted.toSorted(), alerted: block.alerted };
  }
}

test('alerts, retractions and scores match batch scoring across reorganisations and restarts', async () => {
  const amount = fc.constantFrom(0, 0.0005, 0.001, 0.3, 1, 1, 2.5, 17.123456789);
  const step = fc.record({
    rows: fc.array(fc.tuple(fc.nat(6), fc.nat(6), amount), { maxLength: 20 }),
    gap: fc.constantFrom(0, 12, 3600, 1e6),
    revertCount: fc.constantFrom(0, 0, 0, 1, 3),
    action: fc.constantFrom('push', 'push', 'push', 'rollback', 'restart'),
  });
  const path = join(createTempDirectory(), 'state');
  const totals = { alerted: 0, retracted: 0 };
  const checkProperty = async (steps, threshold: number) => {
    let monitor = await startMonitor({ threshold });
    const naive = new NaiveMonitor();
    for (const { rows, gap, revertCount, action } of steps) {
      const number = Math.max(0, naive.blocks.length - revertCount);
      if (action === 'restart') {
        await monitor.save(path, { overwrite: true });
        monitor = await loadMonitor(path, { detector, threshold });
      }
      const retractedByRollback =
        action === 'rollback' && number > 0 ? await monitor.rollback(number - 1) : [];
      const timestamp = (naive.blocks[number - 1]?.timestamp ?? 0) + gap;
      const transactions = rows.map(([from, to, value]) =>
        createTransfer(from, to, timestamp, value),
      );
      const { alerts, retracted } = await monitor.push({ number, timestamp, transactions });
      expect({
        alerted: alerts.map((alert) => alert.address).toSorted(),
        retracted: [...retractedByRollback, ...retracted].toSorted(),
      }).toEqual(await naive.push({ number, timestamp, transactions }, threshold));
      totals.alerted += alerts.length;
      totals.retracted += retracted.length;
    }
    const addresses = createArray(7, createAddress);
    const batch = await detector.score([...naive.rows, distantRow], { addresses });
    expect(
      (await monitor.verdicts(addresses)).map(({ score, history }) => [score, history]),
    ).toEqual(batch.map(({ score }) => [score, 'complete']));
  };
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 8 }), fc.constantFrom(0.2, 0.6), checkProperty),
    { numRuns: 60 },
  );
  expect(totals.alerted).toBeGreaterThan(50);
  expect(totals.retracted).toBeGreaterThan(10);
});

describe('a monitor', () => {
  test('alerts once on a collector, with evidence, and not on a miner or an allowed account', async () => {
    const monitor = await startMonitor({ allow: [createAddress(3)], evidence: true });
    const alerts = await pushBlocks(
      monitor,
      toBlocks([
        ...createCollectorHistory(1),
        ...createMinerHistory(2),
        ...createCollectorHistory(3),
      ]),
    );
    expect(alerts).toMatchObject([
      { address: createAddress(1), status: 'flagged', history: 'complete' },
    ]);
    expect(alerts[0].score).toBeGreaterThan(monitor.threshold);
    expect(alerts[0].evidence[0].transactions[0].to).toBe(createAddress(1));
    expect(monitor.threshold).toBeGreaterThan(detector.threshold());
    expect((await startMonitor({ falseAlarmRate: 0.05 })).threshold).toBeLessThan(
      monitor.threshold,
    );
  });

  test('alerts on an account that is removed from the allow list on loading', async () => {
    const blocks = toBlocks(createCollectorHistory(1));
    const threshold = detector.threshold();
    const first = await startMonitor({ allow: [createAddress(1)], threshold });
    expect(await pushBlocks(first, blocks.slice(0, -1))).toEqual([]);
    await first.backfill(createAddress(1), createCollectorHistory(1));
    expect((await getVerdict(first, 1)).score).toBeGreaterThan(first.threshold);
    const path = join(createTempDirectory(), 'state');
    await first.save(path);
    const resume = async (allow) =>
      pushBlocks(await loadMonitor(path, { detector, allow, threshold }), blocks.slice(-1));
    expect(await resume([createAddress(1)])).toEqual([]);
    expect(await resume([])).toMatchObject([{ address: createAddress(1), status: 'flagged' }]);
  });

  test("scores no account by unsolicited tokens, and rejects another chain's coin", async () => {
    const monitor = await startMonitor();
    const rows = createCollectorHistory(1).map((row, index) => ({
      ...row,
      hash: `0x${index + 1}`,
    }));
    const receipts = rows.map(({ hash }) => ({ hash, status: 1, contractAddress: null }));
    const tokens = rows.map((row) => ({ ...row, contractAddress: createAddress(777) }));
    await monitor.push({ number: 0, timestamp: 1e9, transactions: tokens }, { receipts });
    await monitor.push({ number: 1, timestamp: 1e9, transactions: tokens });
    await expect(monitor.backfill(createAddress(1), tokens)).rejects.toThrow(
      'only token transfers. Add its transactions',
    );
    const bnbRows = rows.map((row) => ({ ...row, chainId: 56 }));
    await expect(
      monitor.push({ number: 2, timestamp: 1e9, transactions: bnbRows }),
    ).rejects.toThrow('in BNB');
    await expect(monitor.backfill(createAddress(1), bnbRows)).rejects.toThrow('in BNB');
    expect((await monitor.verdicts()).filter(({ score }) => score !== null)).toEqual([]);
    expect((await monitor.status()).head).toBe(1);
  });

  test('scores only the listed accounts in a block, and long histories at growing intervals', async () => {
    const monitor = await startMonitor({
      addresses: [createAddress(1), createAddress(2)],
      threshold: 0.999999,
    });
    const results = await Promise.all(
      toBlocks(createArray(4096, (i) => createTransfer(5, 1, i))).map((block) =>
        monitor.push(block),
      ),
    );
    const scoredLengths = results.flatMap(({ scored }, index) =>
      createArray(scored, () => index + 1),
    );
    expect(scoredLengths.slice(0, 129)).toEqual([...createArray(127, (i) => i + 2), 132, 136]);
    expect(scoredLengths.slice(-2)).toEqual([4032, 4096]);
    expect(await monitor.verdicts()).toMatchObject([{ address: createAddress(1) }]);
    expect((await getVerdict(monitor, 5)).history).toBe('partial');
  });

  test('ignores a duplicate block, and rejects a block whose parent is unknown', async () => {
    const monitor = await startMonitor();
    const createLinkedBlock = (number, hash, parentHash) =>
      createBlock(number, {
        hash,
        parentHash,
        transactions: createArray(2, () => ({ ...createTransfer(2, 1, 0), hash })),
      });
    await pushBlocks(monitor, [
      createLinkedBlock(0, 'a', ''),
      createLinkedBlock(1, 'b', 'a'),
      createLinkedBlock(2, 'c', 'b'),
      createLinkedBlock(1, 'B', 'a'),
    ]);
    await expect(monitor.push(createLinkedBlock(3, 'z', 'y'))).rejects.toMatchObject({
      code: 'UNKNOWN_PARENT',
    });
    expect((await monitor.status()).head).toBe(2);
    expect((await getVerdict(monitor, 1)).score).toBe(
      await computeBatchScore(
        createArray(3, (i) => createTransfer(2, 1, i)),
        1,
      ),
    );
    await pushBlocks(monitor, [createLinkedBlock(2, 'y', 'b'), createLinkedBlock(3, 'z', 'y')]);
    expect((await monitor.status()).head).toBe(3);
  });

  test('reverts up to 128 blocks, and throws LIMIT_EXCEEDED for more', async () => {
    const monitor = await startMonitor();
    await pushBlocks(
      monitor,
      createArray(200, (number) => createBlock(number)),
    );
    await expect(monitor.rollback(70)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
    await monitor.rollback(71n);
    expect((await monitor.status()).head).toBe(71);
  });

  test.each([
    [{ number: null }, /number must be an integer/],
    [{ timestamp: '5' }, /must be Unix seconds/],
    [{ timestamp: 0 }, /earlier time than block 1/],
    [{ transactions: ['0xab'] }, /includeTransactions/],
    [
      { transactions: [createTransfer(1, 2, 0), createTransfer(1, 2, 0, -1)] },
      /transactions\[1\]\.amount/,
    ],
    [{ receipts: [], transactions: [{ ...createTransfer(1, 2, 0), hash: '0x1' }] }, /no receipt/],
  ])(
    'rejects an invalid block without changing its state: %j',
    async ({ receipts, ...change }, message) => {
      const monitor = await startMonitor();
      await pushBlocks(monitor, [
        createBlock(1),
        createBlock(2, { transactions: [createTransfer(1, 2, 0)] }),
      ]);
      const before = await monitor.status();
      await expect(monitor.push(createBlock(2, change), { receipts })).rejects.toMatchObject({
        code: 'INVALID_INPUT',
        message: expect.stringMatching(message),
      });
      expect(await monitor.status()).toEqual(before);
    },
  );

  test('completes pending calls before release, and rejects later calls', async () => {
    const monitor = await startMonitor();
    const calls = [monitor.push(createBlock(1)), monitor.release(), monitor.push(createBlock(2))];
    expect(await Promise.allSettled(calls)).toMatchObject([
      { value: { scored: 0 } },
      { status: 'fulfilled' },
      { reason: { code: 'RELEASED' } },
    ]);
  });

  test('is released at the end of an await using block, after its pending calls', async () => {
    const monitor = await startMonitor();
    let pending;
    {
      // oxlint-disable-next-line await-thenable -- tests are linted without the esnext types.
      await using scoped = monitor;
      pending = scoped.push(createBlock(1));
    }
    expect(await pending).toMatchObject({ scored: 0 });
    await expect(monitor.status()).rejects.toMatchObject({ code: 'RELEASED' });
    await expect(monitor.release()).resolves.toBeUndefined();
  });

  test('requires a flow model, and a threshold if the model has no monitor calibration', async () => {
    const [flow, handcrafted] = await Promise.all(
      ['flow', 'handcrafted'].map((name) => loadDetector(join(fixtures, `${name}-v1.model`))),
    );
    await expect(startMonitor({ detector: handcrafted })).rejects.toThrow(/needs a flow model/);
    await expect(startMonitor({ detector: flow })).rejects.toThrow(
      /Train it again, or give a threshold/,
    );
    expect((await startMonitor({ detector: flow, threshold: 0.9 })).threshold).toBe(0.9);
  });
});

describe('a partial history', () => {
  const rows = createMinerHistory(2);
  const blocks = toBlocks(rows);

  test.each([
    ['a cold start, from a source that lags', { fromStart: false }, blocks.slice(60, 100), 80],
    ['a cold start, from a source that is ahead', { fromStart: false }, blocks.slice(60, 100), 120],
    ['skipped blocks', {}, [...blocks.slice(0, 50), ...blocks.slice(60, 100)], 100],
    ['exclusion from addresses', { addresses: [] }, blocks.slice(0, 100), 120],
  ])(
    'after %s is marked, and can be backfilled',
    async (_, options, pushedBlocks, backfillCount) => {
      const monitor = await startMonitor(options);
      await pushBlocks(monitor, pushedBlocks);
      expect((await getVerdict(monitor, 2)).history).toBe('partial');
      const getExpected = async (count) => ({
        history: 'complete',
        score: await computeBatchScore(rows.slice(0, count), 2),
      });
      expect(await monitor.backfill(createAddress(2), rows.slice(0, backfillCount))).toMatchObject(
        await getExpected(100),
      );
      await monitor.rollback(89);
      expect(await getVerdict(monitor, 2)).toMatchObject(await getExpected(90));
      await pushBlocks(monitor, blocks.slice(90));
      expect(await getVerdict(monitor, 2)).toMatchObject(await getExpected(120));
    },
  );

  test.each([
    ['before a cold start', { fromStart: false }, blocks.slice(60, 100)],
    ['that were skipped', {}, [...blocks.slice(0, 50), ...blocks.slice(60, 100)]],
  ])(
    'that was backfilled counts blocks %s once, if they come later',
    async (_, options, pushedBlocks) => {
      const first = await startMonitor(options);
      await pushBlocks(first, pushedBlocks);
      await first.backfill(createAddress(2), rows);
      const path = join(createTempDirectory(), 'state');
      await first.save(path);
      for (const monitor of [first, await loadMonitor(path, { detector })]) {
        await pushBlocks(monitor, blocks.slice(50));
        expect(await getVerdict(monitor, 2)).toMatchObject({
          history: 'complete',
          score: await computeBatchScore(rows, 2),
        });
      }
    },
  );

  test('keeps every streamed transaction, however far each backfill lags', async () => {
    const count = fc.nat(120);
    const checkProperty = async (gapStart: number, gapLength: number, lengths: number[]) => {
      const isStreamed = (index: number) =>
        index < 100 && (index < gapStart || index >= gapStart + gapLength);
      const monitor = await startMonitor({ fromStart: gapStart > 0 });
      await pushBlocks(
        monitor,
        blocks.filter((_, index) => isStreamed(index)),
      );
      let maxLength = 0;
      for (const length of lengths) {
        maxLength = Math.max(maxLength, length);
        // A source may round amounts.
        const source = rows
          .slice(0, length)
          .map((row, index) =>
            isStreamed(index) ? { ...row, amount: row.amount * (1 + 1e-9) } : row,
          );
        const known = rows.filter(
          (_, index) => isStreamed(index) || index < Math.min(maxLength, 100),
        );
        expect(await monitor.backfill(createAddress(2), source)).toMatchObject({
          score: await computeBatchScore(known, 2),
          history: maxLength > gapStart + gapLength ? 'complete' : 'partial',
        });
      }
    };
    const lengths = fc.array(fc.oneof(fc.constant(0), count), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(fc.nat(50), fc.integer({ min: 1, max: 40 }), lengths, checkProperty),
      {
        numRuns: 40,
      },
    );
  });

  test('accepts a second backfill after a complete one', async () => {
    const monitor = await startMonitor({ fromStart: false });
    await pushBlocks(monitor, blocks.slice(60));
    await monitor.backfill(createAddress(2), rows.slice(30));
    expect(await monitor.backfill(createAddress(2), rows)).toMatchObject({
      history: 'complete',
      score: await computeBatchScore(rows, 2),
    });
  });

  test('results from eviction, which enforces the memory budget and retains active accounts', async () => {
    const monitor = await startMonitor({ memory: '1MB' });
    const backgroundRows = createArray(20_000, (i) =>
      createTransfer(1e4 + i, 1e5 + i, 5e4 + Math.floor(i / 4) * 100),
    );
    const activeRows = createArray(100, (i) => createTransfer(3, 4, 5e4 + 5000 * i));
    const lateRows = [createTransfer(7, 1, 1e6), createTransfer(8, 1, 1e6)];
    let maxBytes = 0;
    for (const block of toBlocks([
      ...createCollectorHistory(1),
      ...backgroundRows,
      ...activeRows,
      ...lateRows,
    ])) {
      await monitor.push(block);
      maxBytes = Math.max(maxBytes, (await monitor.status()).bytes);
    }
    expect(maxBytes).toBeGreaterThan(9e5);
    expect(maxBytes).toBeLessThanOrEqual(1e6);
    expect(await getVerdict(monitor, 4)).toMatchObject({
      history: 'complete',
      score: await computeBatchScore(activeRows, 4),
    });
    expect(await getVerdict(monitor, 1)).toMatchObject({
      history: 'partial',
      score: await computeBatchScore(lateRows, 1),
    });
    const fullHistory = [...createCollectorHistory(1), ...lateRows];
    expect(await monitor.backfill(createAddress(1), fullHistory)).toMatchObject({
      history: 'complete',
      score: await computeBatchScore(fullHistory, 1),
    });
  });

  test('results from truncating a hub at 100,000 transactions', async () => {
    const monitor = await startMonitor({ addresses: [createAddress(1)] });
    const hubRows = createArray(125_000, (i) =>
      createTransfer(2 + (i % 50), 1, 86_400 * Math.floor(i / 25_000)),
    );
    await pushBlocks(monitor, toBlocks(hubRows));
    expect(await getVerdict(monitor, 1)).toMatchObject({
      history: 'partial',
      score: await computeBatchScore(hubRows.slice(75_000), 1),
    });
  });
});

describe('with the option evidence', () => {
  const account = createAddress(1);
  const scoreOptions = { evidence: 'all', blocklist: [createAddress(999)] };
  const options = { ...scoreOptions, detector, threshold: detector.threshold() };
  const rows = createHashedHistory(1);
  const blocks = toBlocks(rows);
  const selectEvidence = ({ evidence, exposure }) => ({ evidence, exposure });

  test('an alert cites hashes', async () => {
    const [{ evidence }] = await pushBlocks(await startMonitor({ evidence: true }), blocks);
    expect(evidence[0].transactions[0]).toMatchObject({ from: rows[0].from, hash: rows[0].hash });
  });

  test('a verdict cites what batch scoring does, after a backfill, a rollback and a restart', async () => {
    const [expected] = await detector.score(rows, {
      ...scoreOptions,
      addresses: [account],
    });
    expect(expected.exposure[1].transactions).toMatchObject([
      { token: rareToken, hash: rows.at(-1).hash },
    ]);
    const path = join(createTempDirectory(), 'state');
    const index = fc.nat(blocks.length - 1);
    const checkProperty = async (firstIndex: number, undoneIndex: number, sourceRows) => {
      const monitor = await createMonitor(options);
      await pushBlocks(monitor, blocks.slice(firstIndex));
      await monitor.backfill(account, sourceRows);
      const keptNumber = Math.max(firstIndex, undoneIndex);
      await monitor.rollback(keptNumber);
      await monitor.save(path, { overwrite: true });
      const loaded = await loadMonitor(path, options);
      await pushBlocks(loaded, blocks.slice(keptNumber + 1));
      expect(selectEvidence(await getVerdict(loaded, 1))).toEqual(selectEvidence(expected));
    };
    const shuffledRows = fc.shuffledSubarray(rows, { minLength: rows.length });
    await fc.assert(fc.asyncProperty(index, index, shuffledRows, checkProperty), { numRuns: 25 });
  });

  test('the hashes count towards the budget, and are freed with their transfers', async () => {
    const measureBytes = async (evidence: boolean) => {
      const monitor = await startMonitor({ evidence });
      await pushBlocks(monitor, toBlocks(rows, 1));
      const { bytes } = await monitor.status();
      await monitor.rollback(0);
      return [bytes, (await monitor.status()).bytes];
    };
    const [plain, hashed] = [await measureBytes(false), await measureBytes(true)];
    expect(hashed[0]).toBeGreaterThan(plain[0] + 2 * 32 * rows.length);
    expect(hashed[1]).toBe(plain[1]);
  });
});

describe('a state file', () => {
  // The state after the transactions of collector(1), in blocks numbered from 10.
  const fixture = join(fixtures, 'monitor-v1.state');
  const saved = readFileSync(fixture);
  // The state after createHashedHistory(1), in blocks numbered from 10.
  const secondFixture = join(fixtures, 'monitor-v2.state');

  test('of format version 2 loads with its activity, and only later transfers have hashes', async () => {
    const rows = createHashedHistory(1);
    const replayed = await startMonitor();
    await pushBlocks(replayed, toBlocks(rows, 10));
    const copy = join(createTempDirectory(), 'copy');
    await (await loadMonitor(secondFixture, { detector })).save(copy);
    for (const path of [secondFixture, copy]) {
      const loaded = await loadMonitor(path, { detector });
      expect(await getVerdict(loaded, 1)).toEqual(await getVerdict(replayed, 1));
      expect(await loaded.status()).toMatchObject({ head: 23, accounts: 15 });
      expect(await loaded.rollback(10)).toEqual([createAddress(1)]);
    }
    const options = { detector, evidence: 'all', blocklist: [createAddress(999)] };
    const monitor = await loadMonitor(secondFixture, options);
    const row = { ...createTransfer(1, 999, 1e5), hash: createTransactionHash(1) };
    const { exposed } = await monitor.push({ number: 24, timestamp: 1e5, transactions: [row] });
    expect(exposed[0].exposure[0].transactions.map(({ hash }) => hash)).toEqual([null, row.hash]);
  });

  test('of format version 1 loads with its histories, alerts and revertible blocks', async () => {
    const monitor = await loadMonitor(fixture, { detector });
    expect(await monitor.status()).toMatchObject({ head: 22, accounts: 14 });
    expect(await getVerdict(monitor, 1)).toMatchObject({
      history: 'complete',
      score: await computeBatchScore(createCollectorHistory(1), 1),
    });
    const copy = join(createTempDirectory(), 'copy');
    await monitor.save(copy);
    expect(readFileSync(copy, 'latin1')).toMatch(/^tsgn-monitor 3\n/);
    const migrated = await loadMonitor(copy, { detector });
    expect([await migrated.status(), await migrated.verdicts()]).toEqual([
      await monitor.status(),
      await monitor.verdicts(),
    ]);
    expect(await migrated.rollback(10)).toEqual([createAddress(1)]);
    await expect(monitor.save(copy)).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
    expect(await monitor.rollback(10)).toEqual([createAddress(1)]);
  });

  test.each([
    ['', /is not a monitor state file/],
    ['tsgn-monitor 4\n', /format version 4.*upgrade/],
    [saved.subarray(0, 20), /truncated or corrupt/],
    [saved.subarray(0, -1), /truncated or corrupt/],
  ])('with an invalid header or checksum is rejected (case %#)', async (contents, message) => {
    await expect(loadMonitor(createTempFile(contents), { detector })).rejects.toThrow(message);
  });

  test('that is mutated under a valid checksum is either rejected or usable', async () => {
    const path = join(createTempDirectory(), 'state');
    const random = createRandom(Number(process.env.TSGN_SEED ?? 1));
    const drawInteger = (bound: number) => Math.floor(bound * random());
    const codes = new Set();
    const hashed = await startMonitor({ evidence: true });
    await pushBlocks(hashed, toBlocks(createHashedHistory(1), 10));
    await hashed.save(path);
    const versions = [saved, readFileSync(secondFixture), readFileSync(path)];
    for (let run = 0; run < 400; run++) {
      const body = [...versions[run % versions.length].subarray(0, -32)];
      for (let editCount = 1 + drawInteger(2); editCount > 0; editCount--) {
        const deleteCount = [1, 1, 1, 1, 0, drawInteger(40)][drawInteger(6)];
        body.splice(
          15 + drawInteger(body.length - 15),
          deleteCount,
          [0, 1, 255, drawInteger(256)][drawInteger(4)],
        );
      }
      const bytes = Buffer.from(body);
      writeFileSync(path, Buffer.concat([bytes, createHash('sha256').update(bytes).digest()]));
      const exerciseMonitor = async (monitor) => {
        await monitor.verdicts();
        await monitor.backfill(createAddress(1), createCollectorHistory(1));
        await monitor.rollback(15);
        await monitor.push({ number: 16, timestamp: 1e9, transactions: createCollectorHistory(1) });
        return 'usable';
      };
      codes.add(
        await loadMonitor(path, { detector })
          .then(exerciseMonitor)
          .catch(({ code }) => code),
      );
    }
    codes.delete('LIMIT_EXCEEDED');
    expect(codes).toEqual(new Set(['usable', 'INVALID_INPUT']));
  });
});

const dataDirectory = process.env.TSGN_DATA;

test.skipIf(!dataDirectory)(
  'on real accounts unseen in training, at most 2% of ordinary ones ever get an alert',
  async () => {
    const graphs = await readGraphs(join(dataDirectory, 'accounts', 'transactions.parquet'), {
      labels: join(dataDirectory, 'accounts', 'labels.csv'),
    });
    const indices = createArray(graphs.size, (index) => index);
    const model = await train(graphs.select(indices.filter((index) => index % 2 === 0)), {
      trees: 60,
    });
    const unseen = graphs.select(indices.filter((index) => index % 8 === 1));
    const alerted = [0, 0];
    const [scores, batchScores] = [[], []];
    // One at a time, since a star lacks the transactions of its neighbours.
    for (const [index, { name, label }] of unseen.graphs.entries()) {
      const { addresses, from, to, amount, timestamp } = unseen.transactions(index);
      const rows = createArray(from.length, (i) => ({
        from: addresses[from[i]],
        to: addresses[to[i]],
        amount: amount[i],
        timestamp: timestamp[i],
      }));
      const monitor = await startMonitor({ detector: model, addresses: [name] });
      alerted[label] += (await pushBlocks(monitor, toBlocks(rows))).length;
      scores.push((await monitor.verdicts([name]))[0].score);
      batchScores.push((await model.score(rows, { addresses: [name] }))[0].score);
    }
    const getAlertRate = (classLabel) =>
      alerted[classLabel] / unseen.graphs.filter(({ label }) => label === classLabel).length;
    expect(getAlertRate(0)).toBeLessThanOrEqual(0.02);
    expect(getAlertRate(1)).toBeGreaterThan(0.4);
    expect(scores).toEqual(batchScores);
  },
);
