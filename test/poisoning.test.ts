import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  checkRecipient,
  createGraphs,
  createMonitor,
  createRecipientChecker,
  createScorer,
  Explorer,
  findPoisoning,
  loadDetector,
  loadMonitor,
  readGraphs,
  streamGraphs,
  streamHistories,
  writeView,
} from 'tsgn';
import { getAddress } from 'viem';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { measurePlantedAttempts } from '../bench/poisoning/planted-attempts.ts';
import { createExplorerRow, startMockExplorer } from './support/explorer.ts';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readParquet,
  root,
  runCli,
  toCsv,
} from './support/files.ts';
import { createMinerHistory } from './support/histories.ts';
import { createArray } from './support/ledgers.ts';
import { createHash, readPageData } from './support/pages.ts';
import { createLookalike, deriveAddress, findAttemptsNaively, usdt } from './support/poisoning.ts';

const [victim, genuine, forgedToken, otherToken] = ['victim', 'genuine', 'forged', 'other'].map(
  deriveAddress,
);
const lookalike = createLookalike(genuine);
const startTime = 1_700_000_000;

const send = (to: string, amount: number, seconds: number, tokenAddress?: string) => ({
  from: victim,
  to,
  amount,
  timestamp: startTime + seconds,
  tokenAddress: tokenAddress ?? null,
});
const receive = (from: string, amount: number, seconds: number, tokenAddress?: string) => ({
  ...send(victim, amount, seconds, tokenAddress),
  from,
});
const addHashes = (rows) =>
  rows.map((row, index) => ({ ...row, hash: `0x${index.toString(16).padStart(64, '0')}` }));
const findAttempts = (rows, options = {}) =>
  findPoisoning(rows, { addresses: [victim], ...options });
const findKinds = async (rows) => (await findAttempts(rows)).map(({ kind }) => kind);
const sortByHash = (attempts) => attempts.toSorted((a, b) => a.hash.localeCompare(b.hash));
const toTokenCsv = (rows) =>
  `hash,from,to,value,timestamp,token_address\n${rows
    .map(
      (row) =>
        `${[row.hash, row.from, row.to, row.amount, row.timestamp, row.tokenAddress].join()}\n`,
    )
    .join('')}`;

const parties = [
  genuine,
  ...[
    [3, 4],
    [0, 7],
    [7, 0],
    [4, 4],
    [8, 6],
    [3, 3],
  ].map(([prefix, suffix], seed) => createLookalike(genuine, prefix, suffix, seed)),
  otherToken,
  victim,
];
const arbitraryHistory = fc
  .array(
    fc.record({
      party: fc.constantFrom(...parties),
      isOutgoing: fc.boolean(),
      amount: fc.constantFrom(0, 2 ** -20, 2 ** -8, 2, 20, 5000, 8e6, 5e9),
      seconds: fc.nat(8),
      token: fc.constantFrom(undefined, undefined, usdt, forgedToken, otherToken),
      input: fc.constantFrom('0x', '0x', '0x', '0xa9059cbb'),
      isFailed: fc.nat(9).map((value) => value === 0),
    }),
    { minLength: 1, maxLength: 30, size: 'max' },
  )
  .map((rows) =>
    addHashes(
      rows.map(({ party, isOutgoing, amount, seconds, token, input, isFailed }) => ({
        ...(isOutgoing ? send : receive)(
          party,
          token ? amount : Math.min(amount, 5000),
          seconds,
          token,
        ),
        input,
        status: isFailed && !token ? 0 : 1,
      })),
    ),
  );

describe('findPoisoning', () => {
  test('equals the all-pairs oracle, in any row order and from graphs with a supplement', async () => {
    const foundKinds = new Set();
    await fc.assert(
      fc.asyncProperty(arbitraryHistory, async (rows) => {
        const attempts = await findAttempts(rows, { asset: 'ETH', onWarning() {} });
        expect(sortByHash(attempts)).toMatchObject(sortByHash(findAttemptsNaively(rows, victim)));
        const options = { addresses: [victim], activity: true, onWarning() {} };
        using graphs = await createGraphs(
          [...rows.toReversed(), { ...send(victim, 0, 0), status: 1 }],
          options,
        );
        expect(sortByHash(await findPoisoning(graphs, { asset: 'ETH' }))).toEqual(
          sortByHash(attempts),
        );
        for (const { kind, paid } of attempts) foundKinds.add(paid > 0 ? 'paid' : kind);
      }),
    );
    expect(foundKinds.size).toBe(4);
  });

  test('finds each kind in the block of the genuine payment, for every split of 7 digits', async () => {
    for (let prefixLength = 0; prefixLength <= 7; prefixLength++) {
      const [first, second, third] = createArray(3, (seed) =>
        createLookalike(genuine, prefixLength, 7 - prefixLength, seed),
      );
      const attempts = await findAttempts([
        receive(first, 1e-9, 0),
        send(second, 0, 0, usdt),
        send(third, 2.5, 0, forgedToken),
        send(genuine, 2.5, 0),
      ]);
      expect(
        Object.fromEntries(attempts.map((attempt) => [attempt.lookalike, attempt])),
      ).toMatchObject({
        [first]: { genuine, kind: 'dust', asset: 'ETH', hash: null, prefixLength },
        [second]: { genuine, kind: 'zero-value', asset: usdt, suffixLength: 7 - prefixLength },
        [third]: { genuine, kind: 'fake-token', asset: forgedToken, isGenuineVerified: true },
      });
    }
  });

  test('sums the real payments after each attempt, by asset', async () => {
    const rows = [
      send(genuine, 100, 0, usdt),
      send(lookalike, 100, 1, forgedToken),
      send(lookalike, 0.5, 2),
      send(lookalike, 700, 3, usdt),
      send(lookalike, 700, 4, forgedToken),
      send(lookalike, 50, 5, usdt),
      { ...send(lookalike, 9, 6), status: 0 },
    ];
    const payments = [
      { asset: 'ETH', amount: 0.5 },
      { asset: usdt, amount: 750 },
    ];
    expect(await findAttempts(rows)).toMatchObject([
      { paid: 0.5, paidAsset: 'ETH', payments },
      { paid: 50, paidAsset: usdt },
    ]);
    expect(await findAttempts(rows, { asset: getAddress(usdt) })).toMatchObject([
      { paid: 750 },
      { paid: 50 },
    ]);
  });

  test('finds token dust in whole tokens and in the smallest unit', async () => {
    expect(await findKinds([send(genuine, 1, 0), receive(lookalike, 0.01, 1, usdt)])).toEqual([
      'dust',
    ]);
    expect(await findKinds([send(genuine, 1, 0), receive(lookalike, 10_000, 1, usdt)])).toEqual([
      'dust',
    ]);
    expect(
      await findKinds([send(genuine, 9000, 0, usdt), receive(lookalike, 4000, 1, usdt)]),
    ).toEqual([]);
  });

  test('does not report similarity alone', async () => {
    const [vanity, otherVanity] = ['a', 'b'].map(
      (seed) => `0x0000000000${deriveAddress(seed).slice(12)}`,
    );
    for (const rows of [
      [send(genuine, 1, 0), send(lookalike, 1, 1), receive(lookalike, 1e-9, 2)],
      [send(genuine, 1, 0), receive(lookalike, 1, 1)],
      [send(genuine, 100, 0, usdt), send(lookalike, 100, 1, usdt)],
      [send(genuine, 1, 0), { ...send(lookalike, 0, 1), input: '0x095ea7b3' }],
      [send(genuine, 1, 0), { ...receive(lookalike, 1e-9, 1), status: 0 }],
      [send(genuine, 1, 0), receive(createLookalike(genuine, 3, 3), 1e-9, 1)],
      [receive(genuine, 1e-9, 0), receive(lookalike, 1e-9, 1)],
      [receive(lookalike, 1e-9, 0), send(genuine, 1, 1)],
      [send(vanity, 1, 0), receive(otherVanity, 1e-9, 1)],
    ])
      expect(await findKinds(rows)).toEqual([]);
    const zeroAddress = `0x${'0'.repeat(40)}`;
    const mints = [send(genuine, 1, 0, otherToken), send(lookalike, 1, 1, forgedToken)];
    expect(
      await findAttempts(
        mints.map((row) => ({ ...row, from: zeroAddress })),
        { addresses: [zeroAddress] },
      ),
    ).toEqual([]);
    const imitation = createLookalike(vanity, 10, 4);
    expect(await findKinds([send(vanity, 1, 0), receive(imitation, 1e-9, 1)])).toEqual(['dust']);
  });

  test('protects a busy account, and attributes a weak match with an old payee to chance', async () => {
    const payees = createArray(10_000, (index) => deriveAddress(`payee ${index}`));
    const [weak, strong, recent] = [
      createLookalike(payees[0]),
      createLookalike(payees[1], 4, 5),
      createLookalike(payees[9990]),
    ];
    const senders = [
      ...createArray(10_000, (index) => deriveAddress(`sender ${index}`)),
      weak,
      strong,
      recent,
    ];
    const attempts = await findAttempts([
      ...payees.map((payee, index) => send(payee, 1, index)),
      ...senders.map((sender, index) => receive(sender, 1e-6, 10_000 + index)),
    ]);
    expect(attempts.map((attempt) => attempt.lookalike)).toEqual([strong, recent]);
  });

  test('selects token-only accounts from a ledger, also when it is spilled', async () => {
    const rows = createArray(3000, (index) => {
      const [from, payee] = [deriveAddress(`victim ${index}`), deriveAddress(`payee ${index}`)];
      return [
        { ...send(payee, 12.5, index, usdt), from },
        { ...send(createLookalike(payee, 4, 4), 12.5, index + 1, forgedToken), from },
      ];
    });
    const path = createTempFile(toTokenCsv(addHashes(rows.flat())));
    const attempts = await findPoisoning(streamGraphs(path, { allAccounts: true }));
    expect(attempts).toHaveLength(3000);
    expect(await findPoisoning(streamGraphs(path, { allAccounts: true, memory: '1MB' }))).toEqual(
      attempts,
    );
  });

  test('fetches token transfers from an explorer', async () => {
    const token = { contractAddress: usdt, tokenDecimal: '6', tokenSymbol: 'USDT', value: '0' };
    const { url } = await startMockExplorer([
      createExplorerRow(0, 1, victim, genuine),
      createExplorerRow(1, 2, victim, lookalike, token),
    ]);
    const histories = streamHistories(new Explorer(url, { callsPerSecond: 1000 }), {
      addresses: [victim],
    });
    expect(await findPoisoning(histories)).toMatchObject([
      { genuine, kind: 'zero-value', asset: usdt },
    ]);
  });

  test('rejects a selection with graphs, a symbol as the asset, and an input without a target', async () => {
    using graphs = await createGraphs([send(genuine, 1, 0)]);
    await expect(findAttempts(graphs)).rejects.toMatchObject({ option: 'addresses' });
    await expect(findPoisoning(graphs, { asset: 'USDT' })).rejects.toMatchObject({
      option: 'asset',
    });
    await expect(findPoisoning(graphs)).rejects.toMatchObject({ code: 'NO_TARGET' });
  });
});

describe('tsgn poisoning', () => {
  test('reads a plain table with checksummed addresses', () => {
    const rows = [
      send(getAddress(genuine), 2, 0),
      send(getAddress(lookalike), 0, 12),
      send(lookalike, 3, 99),
    ];
    const { stdout, stderr, status } = runCli(['poisoning', createTempFile(toCsv(rows))]);
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout.split('\n').map((line) => line.split(',').slice(0, 7).join())).toEqual([
      'victim,lookalike,genuine,kind,hash,timestamp,paid',
      `${victim},${lookalike},${genuine},zero-value,,${startTime + 12},3`,
      '',
    ]);
  });

  test("joins an account's files, and writes Parquet and JSON", async () => {
    const [payment, attempt] = addHashes([
      send(genuine, 2, 0),
      send(lookalike, 2, 12, forgedToken),
    ]);
    const directory = createTempDirectory({
      [`export-${victim}.csv`]: toCsv([payment]),
      [`tokens-${victim}.csv`]: `hash,from,to,value,timeStamp,contractAddress,tokenSymbol,tokenDecimal\n${attempt.hash},${victim},${lookalike},2000000,${attempt.timestamp},${forgedToken},ETH,6\n`,
    });
    const expected = [{ victim, lookalike, kind: 'fake-token', hash: attempt.hash, amount: 2 }];
    const out = join(createTempDirectory(), 'attempts.parquet');
    expect(runCli(['poisoning', directory, '--per-file', '--out', out]).status).toBe(0);
    expect(await readParquet(out)).toMatchObject(expected);
    expect(JSON.parse(runCli(['poisoning', directory, '--format', 'json']).stdout)).toMatchObject(
      expected,
    );
  });

  test('escapes a forged symbol in CSV and on a terminal', () => {
    const path = createTempFile(
      `from,to,value,timestamp,symbol\n${victim},${genuine},5,${startTime},USDT\n${victim},${lookalike},5,${startTime + 1},=USD\u0422\u001b[2J\n`,
    );
    expect(parseCsv(runCli(['poisoning', path]).stdout)[0].asset).not.toMatch(/^"?=/);
    const env = {
      ...process.env,
      NODE_OPTIONS: '--import data:text/javascript,process.stdout.isTTY=true',
    };
    expect(runCli(['poisoning', path], { env }).stdout).toContain('5 =USD\\u0422\\u001b[2J');
  });
});

describe('score and view', () => {
  const tokenRows = addHashes([
    send(genuine, 500.5, 0, usdt),
    send(lookalike, 500.5, 24, forgedToken),
    receive(deriveAddress('payer'), 7, 48, otherToken),
  ]);
  const etherRows = [receive(deriveAddress('payer'), 3, -900), send(genuine, 2, -60)];
  const writeTokenFile = (rows, assetColumn = 'token_address') =>
    createTempFile(
      [`hash,from,to,amount,timestamp,${assetColumn}`]
        .concat(
          rows.map((row) =>
            [row.hash, row.from, row.to, row.amount, row.timestamp, row.tokenAddress].join(),
          ),
        )
        .join('\n'),
    );
  let tokenFile: string;
  let etherFile: string;
  beforeEach(() => {
    tokenFile = writeTokenFile(tokenRows);
    etherFile = createTempFile(toCsv(etherRows));
  });
  const loadOldModel = () => loadDetector(join(root, 'test', 'fixtures', 'flow-v1.model'));

  test('report the attempts and no score for several tokens without ether', async () => {
    const detector = await loadDetector();
    const verdicts = await detector.score(streamGraphs(tokenFile));
    expect(verdicts).toMatchObject([
      {
        address: victim,
        score: null,
        status: 'insufficient-history',
        poisoning: await findAttempts(tokenRows),
      },
    ]);
    expect(verdicts[0].reasons[1]).toContain('the input has none of its transactions');
    expect([await createScorer(detector)(victim, tokenRows)]).toEqual(verdicts);
    const page = await readPageData((output) => writeView(streamGraphs(tokenFile), output));
    expect(page).toMatchObject({ asset: 'ETH', attempts: [{ lookalike }] });
    expect(page.rows.time).toHaveLength(tokenRows.length);
    // No account has a transfer of ether, so the result would be empty.
    await expect(
      detector.score(streamGraphs(tokenFile, { allAccounts: true })),
    ).rejects.toMatchObject({ option: 'asset' });
  });

  test.each([
    ['ether', loadDetector, undefined],
    ['ether, with a model that reads no tokens', loadOldModel, undefined],
    ['one token', loadDetector, usdt],
  ])('give the same reasons for %s, with the attempts in every asset', async (_, load, asset) => {
    const detector = await load();
    const graphs = streamGraphs([etherFile, tokenFile], { addresses: [victim], asset });
    const [verdict] = await detector.score(graphs);
    expect(verdict.poisoning).toMatchObject([{ kind: 'fake-token', lookalike }]);
    const page = await readPageData((output) => writeView(graphs, { ...output, detector }));
    expect(page.reasons.map(({ text }) => text)).toEqual(verdict.reasons);
    expect(page.attempts).toMatchObject([{ lookalike }]);
  });

  test('keep the score of a model that reads no tokens', async () => {
    const detector = await loadOldModel();
    const [{ score }] = await detector.score(streamGraphs([etherFile, tokenFile]));
    expect(score).toBe((await detector.score(etherRows, { reasons: 'none' }))[0].score);
    expect(score).toEqual(expect.any(Number));
  });

  test('apply the dust limit of a token to one that has only a symbol', async () => {
    const rows = addHashes([send(genuine, 20.5, 0, 'USDC'), receive(lookalike, 0.5, 24, 'USDC')]);
    const graphs = streamGraphs(writeTokenFile(rows, 'symbol'));
    const [{ poisoning }] = await (await loadDetector()).score(graphs);
    expect(poisoning).toMatchObject([{ kind: 'dust', asset: 'USDC' }]);
  });

  test("warn of another account's tokens, and a page asks for one account", async () => {
    const otherFile = createTempFile(toCsv(createMinerHistory(1)));
    const onWarning = vi.fn<() => void>();
    await (await loadDetector()).score(streamGraphs([otherFile, tokenFile], { onWarning }));
    expect(onWarning.mock.lastCall[0]).toMatch(/^Skipped 3 rows of tokens/);
    await expect(
      readPageData((output) => writeView(streamGraphs([otherFile, etherFile]), output)),
    ).rejects.toMatchObject({
      code: 'NO_TARGET',
      message: expect.not.stringContaining('allAccounts'),
    });
  });

  test('a search of graphs that lack an asset warns', async () => {
    const onWarning = vi.fn<() => void>();
    await findPoisoning(await readGraphs([etherFile, tokenFile]), { onWarning });
    expect(onWarning).not.toHaveBeenCalled();
    expect(
      await findPoisoning(await readGraphs(tokenFile, { asset: usdt, addresses: [victim] }), {
        onWarning,
      }),
    ).toEqual([]);
    expect(onWarning.mock.lastCall[1]).toMatchObject({ code: 'INCOMPLETE_INPUT' });
  });
});

describe('the recipient check', () => {
  const history = [
    send(genuine, 5, 0),
    send(lookalike, 5, 12, forgedToken),
    send(lookalike, 1, 99),
  ];

  test('warns for attackers, absent look-alikes and listed addresses, and not for the genuine one', async () => {
    const listed = deriveAddress('listed');
    using checker = await createRecipientChecker(getAddress(victim), history, {
      blocklist: [listed],
    });
    expect(checker.check(getAddress(genuine))).toMatchObject({ status: 'known', warning: null });
    expect(checker.check(deriveAddress('new'))).toMatchObject({ status: 'new', warning: null });
    expect(checker.check(listed)).toMatchObject({ status: 'listed', warning: expect.any(String) });
    expect(checker.check(lookalike)).toMatchObject({
      status: 'poisoned',
      genuine,
      attempts: [{ paid: 1 }],
    });
    expect(checker.check(createLookalike(genuine, 1, 7, 1))).toMatchObject({
      status: 'lookalike',
      genuine,
      prefixLength: 1,
      warning: expect.stringContaining(genuine),
    });
    checker.release();
    expect(() => checker.check(genuine)).toThrow(expect.objectContaining({ code: 'RELEASED' }));
  });

  test('warns for a look-alike that precedes the genuine payment, or pays more than dust', async () => {
    for (const row of [
      receive(lookalike, 1e-9, -5),
      receive(lookalike, 0.5, 5),
      send(lookalike, 7, -5, forgedToken),
    ]) {
      using checker = await createRecipientChecker(victim, [row, send(genuine, 5, 0)]);
      expect([lookalike, genuine].map((address) => checker.check(address).status)).toEqual([
        'lookalike',
        'known',
      ]);
    }
  });

  test('warns for every attacker, and for no address that the sender has only paid in ether', async () => {
    await fc.assert(
      fc.asyncProperty(arbitraryHistory, async (rows) => {
        const payment = { ...send(genuine, 1, -1), status: 1 };
        using checker = await createRecipientChecker(victim, [payment, ...rows]);
        expect(checker.check(genuine).warning).toBeNull();
        for (const attempt of checker.attempts)
          expect(checker.check(attempt.lookalike).status).toBe('poisoned');
      }),
      { numRuns: 50 },
    );
  });

  test('accepts files and an empty history, and rejects what is no address', async () => {
    const path = createTempFile(toTokenCsv(addHashes(history)));
    using graphs = await readGraphs(path, { addresses: [genuine, victim] });
    for (const source of [graphs, streamGraphs(path)])
      expect(await checkRecipient(victim, lookalike, source)).toMatchObject({ status: 'poisoned' });
    expect(await checkRecipient(victim, genuine, [])).toMatchObject({ status: 'new' });
    await expect(checkRecipient(victim, 'name.eth', history)).rejects.toMatchObject({
      option: 'recipient',
    });
    await expect(checkRecipient(lookalike, genuine, graphs)).rejects.toMatchObject({
      option: 'history',
    });
  });
});

describe('the monitor', () => {
  const toBlock = (number: number, ...transactions) => ({
    number,
    timestamp: startTime + number,
    transactions,
  });

  test('reports the attempts of a batch search, each in its block', async () => {
    await fc.assert(
      fc.asyncProperty(arbitraryHistory, async (rows) => {
        const monitor = await createMonitor({ addresses: [victim] });
        const alerts = [];
        for (let number = 0; number <= 8; number++) {
          const blockRows = rows.filter(({ timestamp }) => timestamp === startTime + number);
          alerts.push(...(await monitor.push(toBlock(number, ...blockRows))).poisoning);
        }
        const expected = findAttemptsNaively(rows, victim).map(({ paid: _paid, ...attempt }) => ({
          ...attempt,
          block: attempt.timestamp - startTime,
        }));
        expect(sortByHash(alerts)).toMatchObject(sortByHash(expected));
      }),
      { numRuns: 60 },
    );
  });

  test('forgets an undone payment, and remembers a saved or backfilled one', async () => {
    const [payment, attempt] = [send(genuine, 1, 1), send(lookalike, 0, 2, usdt)];
    const monitor = await createMonitor({ addresses: [victim] });
    await monitor.push(toBlock(0));
    await monitor.push(toBlock(1, payment));
    const path = join(createTempDirectory(), 'state');
    await monitor.save(path);
    const expected = { alerts: [], poisoning: [{ lookalike, genuine, asset: usdt }] };
    expect(await monitor.push(toBlock(2, attempt))).toMatchObject({
      ...expected,
      replacedFrom: null,
    });
    expect(await monitor.push(toBlock(1))).toMatchObject({ poisoning: [], replacedFrom: 1 });
    expect((await monitor.push(toBlock(2, attempt))).poisoning).toEqual([]);
    await monitor.backfill(victim, [send(genuine, 1, -50)]);
    expect(await monitor.push(toBlock(3, attempt))).toMatchObject(expected);

    const restored = await loadMonitor(path);
    expect(await restored.push(toBlock(2, attempt))).toMatchObject(expected);
  });

  test('does not take a contract with the hash of a known token for that token', async () => {
    // A search found this address, whose 31-bit hash equals that of USDC's contract.
    const collidingToken = '0x7c1e5b93d04a68f2e9b7135ac8d6f04207f68cfd';
    const rows = [send(genuine, 1, 0), send(lookalike, 500, 1, collidingToken)];
    const monitor = await createMonitor({ addresses: [victim] });
    await monitor.push(toBlock(0, rows[0]));
    const { poisoning } = await monitor.push(toBlock(1, rows[1]));
    expect(poisoning).toMatchObject([{ kind: 'fake-token', lookalike }]);
    expect(await findKinds(rows)).toEqual(['fake-token']);
  });

  test('forgets an undone attempt', async () => {
    const monitor = await createMonitor({ addresses: [victim] });
    await monitor.push(toBlock(0, send(genuine, 1, 0)));
    await monitor.push(toBlock(1, receive(lookalike, 1e-9, 1)));
    await monitor.rollback(0);
    await monitor.push(toBlock(1, send(lookalike, 1, 1)));
    expect((await monitor.push(toBlock(2, receive(lookalike, 1e-9, 2)))).poisoning).toEqual([]);
  });

  test('forgets the counterparties of an evicted account', async () => {
    const monitor = await createMonitor({ memory: '1MB' });
    await monitor.push(toBlock(0, send(genuine, 1, 0)));
    const others = createArray(3000, (index) => ({
      from: `a${index}`,
      to: `b${index}`,
      amount: 1,
    }));
    await monitor.push(toBlock(1, ...others));
    expect((await monitor.push(toBlock(2, receive(lookalike, 1e-9, 2)))).poisoning).toEqual([]);
  });

  test('alerts once on a listed account, and reports exposure other than dust', async () => {
    const listed = deriveAddress('listed');
    const monitor = await createMonitor({
      blocklist: [{ address: listed, category: 'drainer' }],
    });
    expect(await monitor.push(toBlock(0, receive(listed, 1e-9, 0)))).toMatchObject({
      alerts: [{ address: listed, status: 'flagged', listing: { category: 'drainer' } }],
      exposed: [],
    });
    expect(await monitor.push(toBlock(1, send(listed, 3, 1), send(genuine, 1, 1)))).toMatchObject({
      alerts: [],
      exposed: [
        { address: victim, block: 1, exposure: [{ asset: 'ETH', sent: 3, sentShare: 0.75 }] },
      ],
    });
    expect(await monitor.rollback(0)).toEqual([]);
    expect(await monitor.verdicts([victim])).toMatchObject([{ exposure: [] }]);
    expect((await monitor.push(toBlock(0))).retracted).toEqual([listed]);
  });

  test('cites the transfers of an exposure with the option evidence', async () => {
    const monitor = await createMonitor({ blocklist: [genuine], evidence: true });
    const rows = [{ ...send(genuine, 5e9, 0, usdt), hash: createHash(1) }];
    const { exposed } = await monitor.push(toBlock(0, ...rows));
    expect(exposed).toMatchObject([
      { exposure: [{ asset: usdt, transactions: [{ hash: rows[0].hash, token: usdt }] }] },
    ]);
  });
});

const dataDirectory = process.env.TSGN_DATA ?? '';

describe.skipIf(!dataDirectory)('real data', () => {
  test("finds the attempt in Etherscan's token export", () => {
    const { stdout } = runCli([
      'poisoning',
      join(dataDirectory, 'exports/tokens/etherscan-new.csv'),
    ]);
    expect(parseCsv(stdout)).toMatchObject([
      {
        lookalike: '0xaed3507030170846c248ebbf03037e6d58bdaca5',
        genuine: '0xaedd76e8e68edac3ee0bfc75b02161e0e3bdaca5',
        kind: 'fake-token',
        paid: '0',
      },
    ]);
  });

  test('finds 99% of the real pairs when they are planted in real histories', async () => {
    for (const { plantedCount, foundCount } of await measurePlantedAttempts(
      dataDirectory,
      'matched',
      1,
    )) {
      expect(plantedCount).toBeGreaterThan(100);
      expect(foundCount / plantedCount).toBeGreaterThanOrEqual(0.99);
    }
  });

  test('finds at most 5 attempts before the attack was in use', async () => {
    const directory = join(dataDirectory, 'cohorts', 'legacy');
    const options = { labels: join(directory, 'labels.csv'), until: '2021-12-31', onWarning() {} };
    const attempts = await findPoisoning(streamGraphs(join(directory, '*.parquet'), options));
    expect(attempts.length).toBeLessThanOrEqual(5);
  });
});
