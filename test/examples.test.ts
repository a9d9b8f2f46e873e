import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { JsonRpcProvider } from 'ethers';
import { createMonitor, loadDetector } from 'tsgn';
import { createPublicClient, http } from 'viem';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createExplorerRow, startMockExplorer } from './support/explorer.ts';
import { createTempDirectory, createTempFile, root } from './support/files.ts';
import { createCollectorHistory, createMinerHistory, toBlocks } from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';
import { startMockNode, toWei } from './support/node.ts';
import { createLookalike, deriveAddress, usdt } from './support/poisoning.ts';

const detector = await loadDetector();
const scoreAccount = async (rows, id: number) =>
  (await detector.score(rows, { addresses: [createAddress(id)] }))[0];
const waitUntil = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

function spawnExample(name: string, env) {
  const child = spawn(process.execPath, [join(root, 'examples', name)], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const example = {
    stdout: '',
    stderr: '',
    getEvents: () =>
      example.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    stop: async () => child.kill() && (await closed)[0],
  };
  for (const stream of ['stdout', 'stderr'])
    child[stream].on('data', (text) => (example[stream] += text));
  return example;
}

test('the service scores on loopback, rejects invalid and oversized bodies, and exits on SIGTERM', async () => {
  const service = spawnExample('service.mjs', { PORT: '0' });
  const [url] = await waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(service.stdout));
  const postBody = async (body) => {
    const response = await fetch(`${url}/score`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return [response.status, await response.json()];
  };
  const postTransactions = (transactions) => postBody({ address: createAddress(1), transactions });
  const createWeiHistory = (formatWei) =>
    createCollectorHistory(1).map(({ amount, ...row }) => ({
      ...row,
      value: formatWei(toWei(amount)),
    }));
  const histories = [
    createCollectorHistory(1),
    createWeiHistory(String),
    createWeiHistory((wei) => `0x${wei.toString(16)}`),
    createMinerHistory(1),
    [],
  ];
  expect(await Promise.all(histories.map(postTransactions))).toEqual(
    await Promise.all(
      [
        createCollectorHistory(1),
        createCollectorHistory(1),
        createCollectorHistory(1),
        createMinerHistory(1),
        [],
      ].map(async (rows) => [200, await scoreAccount(rows, 1)]),
    ),
  );

  const row = createTransfer(2, 1, 1);
  const createBadRequestMatcher = (message) => [400, { message: expect.stringMatching(message) }];
  expect(await postTransactions([row, { ...row, amount: -1 }])).toMatchObject(
    createBadRequestMatcher(/(Transaction 1: |transactions\[1\]\.)amount/),
  );
  expect(await postTransactions([{ ...row, value: 1e18 }])).toMatchObject(
    createBadRequestMatcher(/transactions\[0\]\.value must be/),
  );
  expect(await postTransactions([{ ...row, from: 'a\0b' }])).toMatchObject(
    createBadRequestMatcher(/NUL/),
  );
  expect(await postTransactions([null])).toMatchObject(createBadRequestMatcher(/must be object/));
  expect(await postTransactions(createArray(10_001, () => ({})))).toMatchObject(
    createBadRequestMatcher(/10000 items/),
  );
  expect(await postBody({ transactions: [] })).toMatchObject(createBadRequestMatcher(/address/));
  expect(await postBody('{"address":')).toMatchObject(createBadRequestMatcher(/JSON/));
  const oversizedRequest = request(`${url}/score`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'content-length': 3e6 },
  });
  oversizedRequest.on('error', () => {}).flushHeaders();
  expect((await once(oversizedRequest, 'response'))[0].statusCode).toBe(413);
  oversizedRequest.destroy();
  expect([await service.stop(), service.stderr]).toEqual([0, '']);
});

test('the service checks recipients, and applies its block list to both routes', async () => {
  const [sender, genuine, listed] = ['sender', 'genuine', 'listed'].map(deriveAddress);
  const lookalike = createLookalike(genuine);
  const service = spawnExample('service.mjs', {
    PORT: '0',
    BLOCKLIST: createTempFile(`${listed}\n`, 'scams.txt'),
  });
  const [url] = await waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(service.stdout));
  const transactions = [
    { from: sender, to: genuine, value: '5000000000', timestamp: 1, tokenAddress: usdt },
    { from: lookalike, to: sender, value: '5000', timestamp: 2, asset: usdt },
    { from: sender, to: listed, value: '2000000000000000000', timestamp: 3 },
  ];
  const postBody = async (route: string, fields: object) => {
    const headers = { 'content-type': 'application/json' };
    const body = JSON.stringify({ ...fields, transactions });
    return (await fetch(`${url}/${route}`, { method: 'POST', headers, body })).json();
  };
  const recipients = [genuine, lookalike, listed, 'name.eth'];
  expect(
    await Promise.all(recipients.map((recipient) => postBody('recipient', { sender, recipient }))),
  ).toMatchObject([
    { status: 'known', warning: null },
    { status: 'poisoned', genuine, attempts: [{ kind: 'dust', amount: 5000 }] },
    { status: 'listed' },
    { statusCode: 400, code: 'INVALID_ARGUMENT' },
  ]);
  expect(await postBody('score', { address: sender })).toMatchObject({ exposure: [{ sent: 2 }] });
  expect([await service.stop(), service.stderr]).toEqual([0, '']);
});

test('the watcher prints an attempt at address poisoning, and its retraction', async () => {
  const [victim, genuine] = ['victim', 'genuine'].map(deriveAddress);
  const genesis = { timestamp: 0, transactions: [] };
  const node = await startMockNode([genesis]);
  const watcher = spawnExample('watcher.mjs', { RPC_URL: node.url, POLL_MS: '10' });
  await waitUntil(() => node.polls >= 2);
  const rows = [
    { from: victim, to: genuine, amount: 1, timestamp: 12 },
    { from: createLookalike(genuine), to: victim, amount: 1e-6, timestamp: 24 },
  ];
  node.setChain([genesis, ...toBlocks(rows)]);
  await waitUntil(() => watcher.getEvents().length === 1);
  node.setChain([genesis, ...toBlocks(rows.slice(0, 1)), { timestamp: 36, transactions: [] }]);
  await waitUntil(() => watcher.getEvents().length === 2);
  expect(watcher.getEvents()).toMatchObject([
    { event: 'poisoning', victim, genuine, kind: 'dust', block: 2 },
    { event: 'replaced', block: 2 },
  ]);
});

test('the watcher handles failed transactions, a reorganisation, an outage and a restart', async () => {
  const genesis = { timestamp: 0, transactions: [] };
  const failedRows = createCollectorHistory(3).map((row) => ({ ...row, isFailed: true }));
  const shiftTimestamps = (rows) => rows.map((row) => ({ ...row, timestamp: row.timestamp + 1e5 }));
  const node = await startMockNode([genesis]);
  const env = {
    RPC_URL: `${node.url}/secret`,
    STATE: join(createTempDirectory(), 'state'),
    POLL_MS: '10',
  };
  // The second poll starts only after the blocks of the first are processed.
  const waitForWatcher = () => {
    const initialPollCount = node.polls;
    return waitUntil(() => node.polls >= initialPollCount + 2);
  };

  const firstRun = spawnExample('watcher.mjs', env);
  await waitForWatcher();
  node.setChain([
    genesis,
    ...toBlocks(shiftTimestamps([...createCollectorHistory(1), ...failedRows])),
  ]);
  await waitForWatcher();
  const branch = [genesis, ...createArray(13, (i) => ({ timestamp: i + 1, transactions: [] }))];
  node.setChain(branch);
  await waitForWatcher();
  node.isDown = true;
  await waitUntil(() => firstRun.stderr);
  node.isDown = false;
  expect(await firstRun.stop()).toBe(0);
  expect(firstRun.stderr).not.toContain('secret');
  expect(firstRun.getEvents()).toMatchObject([
    { event: 'alert', address: createAddress(1), history: 'partial' },
    { event: 'retracted', address: createAddress(1) },
  ]);

  // The explorer has one additional payment, which precedes the block stream.
  const earlyPayment = createTransfer(77, 5, 97_000, 2);
  const rows = [earlyPayment, ...shiftTimestamps(createCollectorHistory(5))];
  const explorer = await startMockExplorer(
    rows.map(({ from, to, amount, timestamp }, i) =>
      createExplorerRow(i, i, from, to, {
        value: String(toWei(amount)),
        timeStamp: String(timestamp),
      }),
    ),
  );
  node.setChain([...branch, ...toBlocks(rows.slice(1))]);
  const secondRun = spawnExample('watcher.mjs', { ...env, EXPLORER: explorer.url });
  await waitForWatcher();
  expect([await secondRun.stop(), secondRun.stderr]).toEqual([0, '']);
  const [alert] = secondRun.getEvents();
  const knownRows = rows
    .slice(0, alert.block - branch.length + 2)
    .map((row) => ({ ...row, nonce: 0, input: '0x' }));
  const { score } = await scoreAccount(knownRows, 5);
  expect(alert).toMatchObject({ address: createAddress(5), history: 'complete', score });
});

test('viem and ethers objects give the same verdicts as plain objects', async () => {
  const accountId = 0xabcdef;
  const expectedRows = [
    createTransfer(2, accountId, 50, 1.5),
    createTransfer(3, accountId, 50, 0.25),
    createTransfer(accountId, 4, 50, 1),
  ];
  const chainRows = [
    ...expectedRows.slice(0, 2),
    { ...expectedRows[2], to: null, created: createAddress(4) },
    { ...expectedRows[0], isFailed: true },
  ];
  const { url } = await startMockNode([{ timestamp: 50, transactions: chainRows }]);
  const plainRows = [
    ...expectedRows.slice(0, 2),
    { ...expectedRows[2], to: null, contractAddress: createAddress(4) },
    { ...expectedRows[0], status: 0 },
  ].map((row) => ({ status: 1, nonce: 0, input: '0x', ...row }));
  const expected = await scoreAccount(plainRows, accountId);

  const client = createPublicClient({ transport: http(url) });
  const viemBlock = await client.getBlock({ includeTransactions: true });
  const provider = new JsonRpcProvider(url);
  onTestFinished(() => provider.destroy());
  const ethersBlock = await provider.getBlock(0, true);
  for (const [block, transactions, receipts] of [
    [
      viemBlock,
      viemBlock.transactions,
      await client.getBlockReceipts({ blockHash: viemBlock.hash }),
    ],
    [
      ethersBlock,
      ethersBlock.prefetchedTransactions,
      await Promise.all(
        ethersBlock.transactions.map((hash) => provider.getTransactionReceipt(hash)),
      ),
    ],
  ]) {
    const rows = transactions.map((row) => ({ ...row, timestamp: block.timestamp }));
    const rowsWithStatus = rows.map((row, i) => ({
      ...row,
      status: receipts[i].status,
      contractAddress: receipts[i].contractAddress,
    }));
    expect(await scoreAccount(rowsWithStatus, accountId)).toEqual(expected);
    expect((await scoreAccount(rows, accountId)).reasons.at(-1)).toMatch(/status unknown/);

    const monitor = await createMonitor({ detector });
    await monitor.push(block, { receipts });
    expect(await monitor.verdicts([createAddress(accountId)])).toMatchObject([
      { score: expected.score },
    ]);
  }
  const monitor = await createMonitor({ detector });
  await expect(monitor.push(await provider.getBlock(0))).rejects.toThrow(/prefetchTxs/);
});
