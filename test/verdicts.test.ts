import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromIPC } from '@uwdata/flechette';
import {
  createGraphs,
  createMonitor,
  createScorer,
  loadDetector,
  readGraphs,
  streamGraphs,
  toArrowTable,
  train,
  writeVerdicts,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readParquet,
  root,
  runCli,
  toCsv,
} from './support/files.ts';
import {
  createCollectorHistory,
  createMinerHistory,
  pushBlocks,
  toBlocks,
} from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';
import { createLookalike, deriveAddress, usdt } from './support/poisoning.ts';

const bundled = await loadDetector();
const getFixturePath = (name: string) => join(root, 'test', 'fixtures', name);
const [ledger, labels] = ['ledger.csv', 'labels.csv'].map((name) => join(root, 'examples', name));
const [collector, miner] = [createAddress(1), createAddress(2)];
const rows = [...createCollectorHistory(1), ...createMinerHistory(2)];

describe('the threshold, history and model of a verdict', () => {
  test('are the same in the library, the scorer, CSV and JSON', async () => {
    const addresses = [collector, miner, createAddress(3)];
    const verdicts = await bundled.score(rows, { addresses, falseAlarmRate: 0.05 });
    const scoreAccount = createScorer(bundled, { falseAlarmRate: 0.05 });
    const selectFields = ({ threshold, history, model }) => [Number(threshold), history, model];
    const expected = verdicts.map(selectFields);
    expect(await scoreAccount(collector, rows)).toEqual(verdicts[0]);
    for (const { score, threshold, status, history, model } of verdicts) {
      expect(score !== null && score > threshold).toBe(status === 'flagged');
      expect(['complete', 'partial', 'unknown']).toContain(history);
      expect(model).toBe(bundled.id);
    }
    const path = createTempFile(toCsv(rows));
    const args = ['score', path, '--address', addresses.join(), '--false-alarm-rate', '5%'];
    const [, ...lines] = runCli(args).stdout.trim().split('\n');
    expect(lines.map((line) => line.split(',').slice(-3).join())).toEqual(expected.map(String));
    expect(JSON.parse(runCli([...args, '--json']).stdout).map(selectFields)).toEqual(expected);
  });

  test("are in a monitor's alert, with the monitor's threshold", async () => {
    const detector = await loadDetector(getFixturePath('flow-v1.model'));
    const monitor = await createMonitor({ detector, threshold: 1e-6, fromStart: true });
    const [alert] = await pushBlocks(monitor, toBlocks(createCollectorHistory(1)));
    expect(alert).toMatchObject({ threshold: 1e-6, history: 'complete', model: detector.id });
  });

  test('the model id survives saving, and differs between models', async () => {
    using graphs = await readGraphs(ledger, { labels });
    const [first, second] = await Promise.all(
      [1, 2].map((seed) => train(graphs, { method: 'handcrafted', trees: 3, seed })),
    );
    const path = join(createTempDirectory(), 'model');
    await first.save(path);
    expect((await loadDetector(path)).id).toBe(first.id);
    expect(second.id).not.toBe(first.id);
    expect((await loadDetector(getFixturePath('flow-v1.model'))).id).toBe('cf841ce069b0');
  });
});

describe('the option reasons', async () => {
  const detector = await loadDetector(getFixturePath('flow-v1.model'));
  const options = { falseAlarmRate: 0.3, evidence: true };
  using graphs = await readGraphs(ledger, { labels });
  const explained = await detector.score(graphs, { ...options, reasons: 'all' });
  const omitReasons = (verdict) =>
    verdict.score === null ? verdict : { ...verdict, reasons: [], evidence: [] };
  const keepFlaggedReasons = (verdict) =>
    verdict.status === 'flagged' ? verdict : omitReasons(verdict);

  test('changes nothing but the reasons of scored accounts', async () => {
    using labelled = await readGraphs(ledger, { labels });
    expect(new Set(explained.map(({ status }) => status))).toContain('flagged');
    expect(explained.every(({ reasons }) => reasons.length > 0)).toBe(true);
    const scoreWith = (reasons) => detector.score(labelled, { ...options, reasons });
    expect(await scoreWith(undefined)).toEqual(explained);
    expect(await scoreWith('flagged')).toEqual(explained.map(keepFlaggedReasons));
    expect(await scoreWith('none')).toEqual(explained.map(omitReasons));
    await expect(scoreWith('some')).rejects.toMatchObject({ option: 'reasons' });
  });

  test('gives the bundled model the same scores without reasons, for any thread count', async () => {
    using accounts = await readGraphs(ledger, { allAccounts: true });
    const expected = (await bundled.score(accounts, { evidence: true, reasons: 'all' })).map(
      omitReasons,
    );
    for (const threads of [1, 3]) {
      const verdicts = await bundled.score(accounts, { evidence: true, reasons: 'none', threads });
      expect(verdicts, `${threads} threads`).toEqual(expected);
    }
  });

  test.each([1000, 1001])('has a default for %i accounts that ignores batching', async (count) => {
    const known = explained.map(({ address }) => address);
    const addresses = [...known, ...createArray(count - known.length, createAddress)];
    const expected = count > 1000 ? explained.map(keepFlaggedReasons) : explained;
    const batchCounts = [];
    for (const memory of ['1GB', '1MB']) {
      const stream = streamGraphs(ledger, { addresses, memory, onWarning() {} });
      const batches = await Array.fromAsync(detector.scoreBatches(stream, options));
      expect(batches.flat().slice(0, known.length), `memory ${memory}`).toEqual(expected);
      batchCounts.push(batches.length);
    }
    expect(batchCounts[1]).toBeGreaterThan(batchCounts[0]);
  });

  test('is a flag of score', () => {
    const { stdout } = runCli(['score', ledger, '--labels', labels, '--reasons', 'none']);
    const scored = parseCsv(stdout).filter(({ score }) => score !== '');
    expect(new Set(scored.map(({ reasons }) => reasons))).toEqual(new Set(['']));
  });
});

describe('verdicts in Parquet and Arrow', () => {
  const readArrow = (path: string) => tableFromIPC(readFileSync(path)).toArray();
  const toRow = (verdict) => ({ ...verdict, reasons: verdict.reasons.join('; ') });

  test.each([
    ['parquet', readParquet],
    ['arrow', readArrow],
  ])('have the values of the library as %s, also without rows', async (format, readRows) => {
    const addresses = [collector, '=name, "quoted"', miner];
    const verdicts = await bundled.score(rows, { addresses });
    for (const batches of [[verdicts.slice(0, 1), [], verdicts.slice(1)], []]) {
      const out = join(createTempDirectory(), `verdicts.${format}`);
      await writeVerdicts(batches, { out });
      expect(await readRows(out), `${batches.length} batches`).toEqual(batches.flat().map(toRow));
    }
  });

  test('are an Arrow table in the library', async () => {
    const verdicts = await bundled.score(rows, { addresses: [collector, createAddress(3), miner] });
    expect((await toArrowTable(verdicts)).toArray()).toEqual(verdicts.map(toRow));
    expect((await toArrowTable([])).names).toEqual(Object.keys(verdicts[0]));
    await expect(toArrowTable([{ address: collector }])).rejects.toMatchObject({
      option: 'result',
    });
  });

  test('are skipped as earlier outputs, and need a file', () => {
    const cwd = createTempDirectory({ 'ledger.csv': toCsv(rows) });
    const run = (...flags) => runCli(['score', '.', '--address', collector, ...flags], { cwd });
    for (const out of ['v.csv', 'v.parquet'])
      expect(run('--out', out).status, `--out ${out}`).toBe(0);
    expect(run('--out', 'v.arrow').status).toBe(0);
    expect(readArrow(join(cwd, 'v.arrow'))).toMatchObject([{ address: collector }]);
    expect(run('--format', 'jsonl')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('3 files that tsgn wrote'),
    });
    expect(run('--format', 'arrow')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--out'),
    });
    expect(run('--json', '--out', 'w.parquet').status).toBe(2);
  });
});

test('an allow list is prepared once, and again after a mutation', async () => {
  using graphs = await createGraphs(rows, { addresses: [collector] });
  const isAllowed = async (allow) =>
    (await bundled.score(graphs, { allow }))[0].reasons.includes('on the allow list');
  const allow = [miner];
  expect(await isAllowed(allow)).toBe(false);
  allow[0] = collector.toUpperCase().replace('X', 'x');
  expect(await isAllowed(allow)).toBe(true);
  allow.pop();
  expect(await isAllowed(allow)).toBe(false);

  let readCount = 0;
  const frozen = new Proxy(Object.freeze([collector]), {
    get(target, key) {
      readCount++;
      return Reflect.get(target, key);
    },
  });
  expect(await isAllowed(frozen)).toBe(true);
  readCount = 0;
  expect(await isAllowed(frozen)).toBe(true);
  expect(readCount).toBe(0);
});

describe('an attempt at address poisoning', () => {
  const genuine = deriveAddress('exchange');
  const lookalike = createLookalike(genuine);
  const history = [
    ...createMinerHistory(2),
    { from: miner, to: genuine, amount: 3, timestamp: 1e8 },
  ];
  const poisoned = [...history, { from: lookalike, to: miner, amount: 1e-6, timestamp: 1e8 + 60 }];

  test('is the last reason, also from the scorer, and leaves the score unchanged', async () => {
    const [[clean], [verdict]] = [await bundled.score(history), await bundled.score(poisoned)];
    expect(clean).not.toHaveProperty('poisoning');
    expect(verdict).toEqual({
      ...clean,
      reasons: [...clean.reasons, expect.stringContaining(`${lookalike} imitates ${genuine}`)],
      poisoning: [expect.objectContaining({ kind: 'dust', lookalike, genuine })],
    });
    expect(await createScorer(bundled)(miner, poisoned)).toEqual(verdict);
  });

  test('is found in a forged token when another token is the asset', async () => {
    const path = createTempFile(
      `from,to,value,timestamp,token_address
${miner},${genuine},700,100,${usdt}
${miner},${lookalike},700,160,${deriveAddress('forged')}
`,
    );
    const [verdict] = await bundled.score(streamGraphs(path, { asset: usdt, addresses: [miner] }));
    expect(verdict.poisoning).toMatchObject([{ kind: 'fake-token', lookalike, genuine }]);
  });

  test('is omitted with the other reasons of a large run', async () => {
    const others = createArray(1100, (id) => createTransfer(5000 + id, 4000, id));
    const path = createTempFile(toCsv([...poisoned, ...others]));
    const verdicts = await bundled.score(streamGraphs(path, { allAccounts: true, memory: '1MB' }));
    const verdict = verdicts.find(({ address }) => address === miner);
    expect([verdict.reasons, verdict.poisoning]).toEqual([[], undefined]);
  });
});
