import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect as describeValue } from 'node:util';
import * as fc from 'fast-check';
import {
  createGraphs,
  Explorer,
  inspect,
  loadDetector,
  readGraphs,
  streamHistories,
  writeHistories,
} from 'tsgn';
import { expect, test, vi } from 'vitest';
import {
  computeExpectedTransfers,
  createActivityRows,
  getSortedTransfers,
  toApiTables,
  toLoggedRows,
} from './support/activity.ts';
import { createApiError, createExplorerRow, startMockExplorer } from './support/explorer.ts';
import {
  cliPath,
  createTempDirectory,
  createTempFile,
  parseCsv,
  readText,
  root,
} from './support/files.ts';
import { createAddress } from './support/ledgers.ts';

const [account, counterparty] = [createAddress(1), createAddress(2)];
const apiKey = 'SECRET+KEY/123';
const fastRetryOptions = { callsPerSecond: 1e6, retryDelayMs: 1, retries: 2, apiKey };
const createRowsInBlocks = (blocks: number[]) =>
  blocks.map((block, i) =>
    i % 4 === 3
      ? createExplorerRow(i, block, account, counterparty)
      : createExplorerRow(i, block, createAddress(3 + i), account),
  );
const twelveRows = createRowsInBlocks([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
const getHashes = (rows) => rows.map(({ hash }) => hash);

/** Runs the CLI asynchronously, because `spawnSync` would block the mock server. */
function runCliAsync(args: string[], env = {}) {
  return new Promise((resolve) => {
    execFile(process.execPath, [cliPath, ...args], { env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

test('a history is complete for any page boundaries and any unannounced page size', async () => {
  const mock = await startMockExplorer([]);
  const explorer = new Explorer(mock.url, fastRetryOptions);
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.nat(5), { maxLength: 20, size: 'max' }),
      fc.integer({ min: 1, max: 8 }),
      async (blocks, maxPageSize) => {
        Object.assign(mock, {
          rows: createRowsInBlocks(blocks.toSorted((a, b) => a - b)),
          maxPageSize,
        });
        expect(getHashes(await explorer.history(account))).toEqual(getHashes(mock.rows));
      },
    ),
    { numRuns: 40 },
  );
});

test('a history may exceed the result window of 10,000 rows, but a single block may not', async () => {
  const mock = await startMockExplorer(
    createRowsInBlocks(Array.from({ length: 10_500 }, (_, i) => i >> 3)),
  );
  const explorer = new Explorer(mock.url, fastRetryOptions);
  expect(getHashes(await explorer.history(account))).toEqual(getHashes(mock.rows));
  expect(mock.queries.filter(({ action }) => action === 'txlist')).toHaveLength(11);
  expect(mock.queries[0]).toMatchObject({ chainid: '1', module: 'account', apikey: apiKey });

  mock.rows = mock.rows.map((row) => ({ ...row, blockNumber: '7' }));
  await expect(explorer.history(account)).rejects.toThrow(/Result window is too large/);
});

const transientFailures = {
  'a rate limit with HTTP 200': () =>
    createApiError('Max calls per sec rate limit reached (3/sec)'),
  'a rate limit that mentions keys': () =>
    createApiError('Max rate limit reached, please use API Key for higher rate limit'),
  'a timeout with no rows': () => ({ status: '0', message: 'Query Timeout occured.', result: [] }),
  'incomplete indexing': () => ({ status: '2', message: 'Not yet processed', result: [] }),
  'HTTP 429': (response) => Boolean(response.writeHead(429).end()),
  'HTTP 502': (response) => Boolean(response.writeHead(502).end(apiKey)),
  'an HTML response': () => `<html>${apiKey}</html>`,
  'truncated JSON': () => '{"status":"1","message":"OK","result":[{"blockNumber":',
  'a dropped connection': (response) => Boolean(response.destroy()),
  'no response': () => true,
  'an invalid row': () => ({ status: '1', result: [{ ...twelveRows[4], value: '-1' }] }),
  'missing rows': () => ({ status: '0', message: 'No transactions found', result: [] }),
  'an error that echoes the request': () =>
    createApiError(`Busy: ${apiKey} ${encodeURIComponent(apiKey)}`),
};

test.each(Object.entries(transientFailures))(
  '%s is retried and, if it persists, throws an error without the API key',
  async (name, injectFailure) => {
    let lastFailingRequest = 3;
    const interceptRequest = (_, requestCount, response) =>
      requestCount > 1 && requestCount <= lastFailingRequest ? injectFailure(response) : undefined;
    const mock = await startMockExplorer(twelveRows, { maxPageSize: 5, interceptRequest });
    const timeoutMs = name === 'no response' ? 300 : undefined;
    const explorer = new Explorer(mock.url, { ...fastRetryOptions, timeoutMs });
    expect(getHashes(await explorer.history(account))).toEqual(getHashes(twelveRows));

    mock.queries.length = 0;
    lastFailingRequest = Infinity;
    const error = await explorer.history(account).catch((failure) => failure);
    expect(error).toMatchObject({
      code: 'FETCH_FAILED',
      message: expect.stringContaining('3 attempts'),
    });
    expect(describeValue([error, explorer], { depth: 9, showHidden: true })).not.toContain(
      'SECRET',
    );
  },
);

test.each([
  ['Invalid API Key (#err2)', 'INVALID_ARGUMENT'],
  ['Too many invalid api key attempts, please try again later', 'INVALID_ARGUMENT'],
  ['Missing or unsupported chainid parameter (required for v2 api)', 'INVALID_ARGUMENT'],
  ['Max daily rate limit reached', 'FETCH_FAILED'],
])('"%s" is not retried', async (apiError, code) => {
  const mock = await startMockExplorer(twelveRows, {
    interceptRequest: () => createApiError(apiError),
  });
  await expect(new Explorer(mock.url, fastRetryOptions).history(account)).rejects.toMatchObject({
    code,
    message: expect.stringContaining(apiError),
  });
  expect(mock.queries).toHaveLength(1);
});

test.each([
  ['startblock', '0', /block range/],
  ['page', '1', /page number/],
])('a server that ignores %s causes an error instead of a loop', async (name, value, message) => {
  const interceptRequest = (query) => void Object.assign(query, { [name]: value });
  const mock = await startMockExplorer(createRowsInBlocks([1, 2, 2, 2, 2]), {
    maxPageSize: 2,
    interceptRequest,
  });
  await expect(new Explorer(mock.url, fastRetryOptions).history(account)).rejects.toThrow(message);
});

test('a redirect is not followed', async () => {
  const redirectTarget = await startMockExplorer(twelveRows);
  const interceptRequest = (_, __, response) =>
    Boolean(response.writeHead(302, { location: redirectTarget.url }).end());
  const mock = await startMockExplorer(twelveRows, { interceptRequest });
  await expect(new Explorer(mock.url, fastRetryOptions).history(account)).rejects.toThrow(
    /redirect/,
  );
  expect(redirectTarget.queries).toEqual([]);
});

test('concurrent calls share one rate limit', async () => {
  const mock = await startMockExplorer(twelveRows);
  const explorer = new Explorer(mock.url, { callsPerSecond: 20 });
  const startTime = performance.now();
  await Promise.all([explorer.history(account), explorer.history(account)]);
  expect(mock.requestTimes[3] - startTime).toBeGreaterThan(145);
});

/** Starts a mock that responds to its first request with HTTP 429 and `headers`. */
const startRateLimitedExplorer = (headers: Record<string, string>) =>
  startMockExplorer(twelveRows, {
    interceptRequest: (_, requestCount, response) =>
      requestCount === 1 ? Boolean(response.writeHead(429, headers).end()) : undefined,
  });

test.each([
  [{ 'retry-after': '1' }, 1000],
  [{ 'x-ratelimit-reset': '400' }, 400],
])('%o delays the retry by %i ms', async (headers, delayMs) => {
  const mock = await startRateLimitedExplorer(headers);
  expect(await new Explorer(mock.url, fastRetryOptions).history(account)).toHaveLength(12);
  expect(mock.queries[1]).toEqual(mock.queries[0]);
  // Timers have a resolution of 1 ms, and start from the event loop's cached time.
  expect(mock.requestTimes[1] - mock.requestTimes[0]).toBeGreaterThan(0.95 * delayMs);
});

test('an abort ends the Retry-After delay without another request', async () => {
  const mock = await startRateLimitedExplorer({ 'retry-after': '50' });
  const controller = new AbortController();
  const history = new Explorer(mock.url, fastRetryOptions).history(account, {
    signal: controller.signal,
  });
  await vi.waitUntil(() => mock.queries.length > 0, { timeout: 60_000 });
  await sleep(200);
  const abortTime = performance.now();
  controller.abort();
  await expect(history).rejects.toMatchObject({ code: 'ABORTED' });
  expect(performance.now() - abortTime).toBeLessThan(20_000);
  expect(mock.queries).toHaveLength(1);
});

test.each([{ 'retry-after': '90' }, { 'x-ratelimit-reset': '90000' }])(
  '%o exceeds the maximum delay, and fails without a retry',
  async (headers) => {
    const mock = await startRateLimitedExplorer(headers);
    await expect(new Explorer(mock.url, fastRetryOptions).history(account)).rejects.toMatchObject({
      code: 'FETCH_FAILED',
      message: expect.stringContaining('retry after 90 s'),
    });
    expect(mock.queries).toHaveLength(1);
  },
);

test.each(['-1', '1800000000'])('an x-ratelimit-reset of %s is not a delay', async (reset) => {
  const mock = await startRateLimitedExplorer({ 'x-ratelimit-reset': reset });
  expect(await new Explorer(mock.url, fastRetryOptions).history(account)).toHaveLength(12);
});

test.each([
  ['/v2/api?chain_id=100', 100, 'XDAI'],
  ['/v2/api?chainid=56', 56, 'BNB'],
  ['/100/api', 100, 'XDAI'],
  ['/v2/network/mainnet/evm/43114/etherscan/api', 43_114, 'AVAX'],
  ['/1/api', 1, 'ETH'],
])('the chain ID of %s is parsed from the URL', async (path, chainId, coin) => {
  const mock = await startMockExplorer(twelveRows);
  const url = new URL(path, mock.url).href;
  const explorer = new Explorer(url, fastRetryOptions);
  const out = join(createTempDirectory(), 'history.csv');
  await writeHistories(explorer, { addresses: [account], out });
  const { provenance } = await createGraphs(await explorer.history(account));
  expect([explorer.coin, provenance.asset, (await inspect(out)).asset]).toEqual([coin, coin, coin]);
  expect(mock.queries[0].chainid).toBe(String(chainId));
  expect(() => new Explorer(url, { chainId: 137 })).toThrow(`chains ${chainId} and 137`);
});

test('a third-party URL without a chain ID does not default to Ethereum', async () => {
  const url = 'https://explorer.invalid/api';
  const explorer = new Explorer(url);
  expect([explorer.coin, new Explorer(url, { chainId: 1 }).coin]).toEqual(['NATIVE', 'ETH']);
  // The signal is aborted, so that no request is sent even if the check is missing.
  await expect(explorer.history(account, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    option: 'chainId',
  });
});

test('a saved history preserves failures, creations and equal internal transfers', async () => {
  const createInternalRow = (overrides) =>
    createExplorerRow(3, 4, counterparty, account, { traceId: '0_1', ...overrides });
  const mock = await startMockExplorer([
    createExplorerRow(0, 0, 'GENESIS', account, { hash: 'GENESIS_01', txreceipt_status: '' }),
    createExplorerRow(1, 1, account, counterparty, { isError: '1', txreceipt_status: '0' }),
    createExplorerRow(2, 2, account, '', { contractAddress: createAddress(9) }),
    createExplorerRow(3, 4, account, counterparty),
    createInternalRow({}),
    createInternalRow({}),
    createInternalRow({ isError: '1' }),
    createInternalRow({ type: 'delegatecall' }),
  ]);
  const explorer = new Explorer(mock.url, fastRetryOptions);
  const out = join(createTempDirectory(), 'history.csv');
  await writeHistories(explorer, { addresses: [account, counterparty], internal: true, out });
  expect(await inspect(out)).toMatchObject({
    transactions: 5,
    addresses: 4,
    totalAmount: expect.closeTo(0.1 + 0.3 + 3 * 0.4),
    asset: 'ETH',
    unit: 'wei',
  });
  const history = await explorer.history(account, { internal: true });
  for (const chainId of [1, 10])
    expect((await createGraphs(history.map((row) => ({ ...row, chainId })))).transactionCount).toBe(
      5,
    );
  const copy = createTempFile(readText(out));
  expect((await inspect([out, copy])).transactions).toBe(5);
});

test('a history has the activity of the oracle, in memory, saved and streamed', async () => {
  const rows = (await createActivityRows(120, 4)).toSorted((a, b) => a.timestamp - b.timestamp);
  const apiRows = Object.values(toApiTables(rows)).flat();
  const mock = await startMockExplorer(
    apiRows.map((row) => ({ ...row, blockNumber: row.timeStamp })),
  );
  const explorer = new Explorer(mock.url, fastRetryOptions);
  const addresses = [account, counterparty];
  const out = join(createTempDirectory(), 'history.csv');
  await writeHistories(explorer, { addresses, out });
  const sets = [
    await createGraphs(await explorer.history(account), { addresses }),
    await readGraphs(out, { addresses }),
    ...(await Array.fromAsync(streamHistories(explorer, { addresses }))),
  ];
  for (const graphs of sets) {
    expect(getSortedTransfers(graphs, 0)).toEqual(
      computeExpectedTransfers(toLoggedRows(rows), account),
    );
    expect(graphs.getActivity(0)).toMatchObject({
      hasInternal: true,
      hasTokens: true,
      windowSeconds: Infinity,
    });
  }
});

test.each([
  [[], ['txlist', 'txlistinternal', 'tokentx']],
  [['--no-tokens'], ['txlist', 'txlistinternal']],
  [['--no-internal', '--no-tokens'], ['txlist']],
])(
  'fetch %j requests %j, and its file states that even if they are empty',
  async (flags, actions) => {
    const mock = await startMockExplorer(twelveRows);
    const { stdout } = await runCliAsync([
      'fetch',
      '--address',
      account,
      '--explorer',
      mock.url,
      '--calls-per-second=1000',
      ...flags,
    ]);
    expect([...new Set(mock.queries.map(({ action }) => action))]).toEqual(actions);
    expect((await readGraphs(createTempFile(stdout))).getActivity(0)).toMatchObject({
      hasInternal: actions.includes('txlistinternal'),
      hasTokens: actions.includes('tokentx'),
    });
  },
);

test('a block list adds tokens for a model without activity, and no internal transfers', async () => {
  const mock = await startMockExplorer(twelveRows);
  const detector = await loadDetector(join(root, 'test', 'fixtures', 'flow-v1.model'));
  const explorer = new Explorer(mock.url, fastRetryOptions);
  await detector.score(streamHistories(explorer, { addresses: [account] }), { blocklist: [] });
  expect([...new Set(mock.queries.map(({ action }) => action))]).toEqual(['txlist', 'tokentx']);
});

test('a model that does not use the activity gets only transactions', async () => {
  const mock = await startMockExplorer(twelveRows);
  const detector = await loadDetector(join(root, 'test', 'fixtures', 'flow-v1.model'));
  await detector.score(
    streamHistories(new Explorer(mock.url, fastRetryOptions), { addresses: [account] }),
  );
  expect(new Set(mock.queries.map(({ action }) => action))).toEqual(new Set(['txlist']));
});

test('score --explorer, fetch then score, and the library agree', async () => {
  const mock = await startMockExplorer(twelveRows, { maxPageSize: 5 });
  const flags = ['--explorer', mock.url, '--calls-per-second', '1000'];
  const env = { TSGN_EXPLORER_KEY: `${apiKey}\n`, ETHERSCAN_API_KEY: 'not for this server' };
  const targets = createTempFile(`${account}\n${createAddress(99)}\n`);
  const liveRun = await runCliAsync(['score', '--targets', targets, '--json', ...flags], env);
  expect(new Set(mock.queries.map(({ apikey }) => apikey))).toEqual(new Set([apiKey]));
  const [verdict, emptyVerdict] = JSON.parse(liveRun.stdout);
  expect([verdict.score, emptyVerdict.status]).toEqual([
    expect.any(Number),
    'insufficient-history',
  ]);

  const fetchRun = await runCliAsync(['fetch', '--address', account, ...flags], {
    ...env,
    TSGN_EXPLORER_KEY: '',
  });
  expect(mock.queries.at(-1)).not.toHaveProperty('apikey');
  expect(parseCsv(fetchRun.stdout).map(({ value }) => value)).toEqual(
    twelveRows.map(({ value }) => value),
  );
  expect(
    JSON.parse((await runCliAsync(['score', createTempFile(fetchRun.stdout), '--json'])).stdout),
  ).toEqual([verdict]);

  const history = await new Explorer(mock.url, fastRetryOptions).history(account);
  expect(
    await (await loadDetector()).score(history, { addresses: [account], evidence: true }),
  ).toEqual([verdict]);
});

test('streamHistories yields the graphs of the labelled accounts, in the coin of their chain', async () => {
  const mock = await startMockExplorer(twelveRows);
  const explorer = new Explorer(mock.url, { ...fastRetryOptions, chainId: 56 });
  const labels = [account, createAddress(99)].map((name) => ({ address: name, label: 1 }));
  const actual = [];
  for await (const graphs of streamHistories(explorer, { labels }))
    actual.push([graphs.provenance.asset, graphs.graphs, [...graphs.transactionCounts]]);
  expect(actual).toMatchObject([['BNB', [{ name: account, label: 1 }], [12]]]);
});

test("another chain's coin is out of scope", async () => {
  const mock = await startMockExplorer(twelveRows);
  const { stdout } = await runCliAsync([
    'score',
    '--address',
    account,
    '--explorer',
    mock.url,
    '--chain-id',
    '56',
  ]);
  expect(stdout).toMatch(/out-of-scope.*in BNB/);
  expect(mock.queries[0].chainid).toBe('56');
});

test('an incomplete history produces no verdict, no file and no rows', async () => {
  const interceptRequest = (query) =>
    query.address === account && query.startblock > 0 ? createApiError(apiKey) : undefined;
  const mock = await startMockExplorer(twelveRows, { maxPageSize: 5, interceptRequest });
  const directory = createTempDirectory();
  const flags = [
    '--address',
    `${counterparty},${account}`,
    '--explorer',
    mock.url,
    '--retries=0',
    '--calls-per-second=1000',
  ];
  for (const command of [['score'], ['fetch'], ['fetch', '--out', join(directory, 'out.csv')]]) {
    expect(
      await runCliAsync([...command, ...flags], { TSGN_EXPLORER_KEY: apiKey, TMPDIR: directory }),
    ).toEqual({
      status: 1,
      stdout: '',
      stderr: `tsgn: Cannot fetch the complete history of ${account} from ${new URL(mock.url).host}: "[key]".\n`,
    });
  }
  expect(readdirSync(directory)).toEqual([]);
});

test('invalid arguments are rejected before any request', async () => {
  const mock = await startMockExplorer(twelveRows);
  const explorer = ['--explorer', mock.url];
  for (const [args, message] of [
    [['score', '--address', account], /Pass input files, or --address with --explorer/],
    [['score', 'file.csv', '--no-tokens'], /--no-tokens requires --explorer/],
    [['score', ...explorer], /Set --address or --targets/],
    [['score', '--address', `${account},name.eth`, ...explorer], /40 hex digits/],
    [['score', '--address', account, '--hops', '2', ...explorer], /--hops 2 is not supported/],
    [['score', '--address', account, '--chain-id', '0', ...explorer], /--chain-id must be/],
    [
      ['fetch', '--address', account, '--calls-per-second', '0', ...explorer],
      /--calls-per-second must/,
    ],
    [
      ['score', 'file.csv', '--address', account, ...explorer],
      /cannot be combined with input files/,
    ],
    [['fetch', '--address', account, ...explorer, '--out', createTempFile('existing')], /exists/],
    [
      ['fetch', '--address', account, '--explorer', mock.url.replace('//', '//a:SECRET@')],
      /^tsgn: --explorer must be/,
    ],
  ]) {
    expect(await runCliAsync(args)).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  }
  expect(mock.queries).toEqual([]);
});
