// Detection of a row's asset, chain and status, in files and in memory.

import * as fc from 'fast-check';
import { createGraphs, createMonitor, createScorer, inspect, loadDetector, readGraphs } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, runCli } from './support/files.ts';
import { createAddress, createArray } from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';
import {
  createRows,
  describeTransfer,
  formatRows,
  selectTransfers,
  sources,
  type Transfer,
  toLog,
} from './support/sources.ts';

const [a, b, c, tokenSender] = [0xa, 0xb, 0xc, 0xd].map(createAddress);
const stablecoin = { address: createAddress(0x1001), symbol: 'USDX' };
const spoofedToken = { address: createAddress(0x1002), symbol: 'ETH' };
const history: Transfer[] = [
  { from: a, to: b, amount: 1500 },
  { from: b, to: c, amount: 250 },
  { from: c, to: b, amount: 9000, hasFailed: true },
  { from: tokenSender, to: b, amount: 70_500, token: stablecoin },
  { from: tokenSender, to: stablecoin.address, amount: 2000, token: stablecoin },
  { from: tokenSender, to: b, amount: 800_000, token: spoofedToken },
].map((transfer, id) => ({ ...transfer, id, time: 1_700_000_000 + 60 * id }));

const toGraphRows = (transfers: Transfer[]) =>
  transfers.map(({ from, to, amount, time }) => ({
    from,
    to,
    amount: amount / 1000,
    timestamp: time,
  }));
const createFile = (rows, wrap?) => createTempFile(formatRows(rows, wrap));
const createPlainFile = (name: string, cells: unknown[]) =>
  createFile(
    cells.map((cell, id) => ({ from: a, to: b, value: 2 ** id + 0.5, time: id, [name]: cell })),
  );

describe.each(Object.entries(sources))('%s', (name, source) => {
  const transfers = selectTransfers(source, history);
  const rows = createRows(source, transfers);
  const selectRows = (token) =>
    toGraphRows(transfers.filter((transfer) => transfer.token === token && !transfer.hasFailed));
  // This source names a token by its symbol alone.
  const asset = name === 'Etherscan advanced filter' ? 'Ethereum(USDX)' : stablecoin.address;

  test.runIf(source.categories.includes('coin'))(
    'yields the ether transfers by default',
    async () => {
      const graphs = await readGraphs(createFile(rows, source.wrap));
      expect([graphs.provenance.asset, getTransactionRows(graphs)]).toEqual([
        'ETH',
        selectRows(undefined),
      ]);
    },
  );

  test.runIf(source.categories.includes('token'))(
    'yields the token that asset selects',
    async () => {
      const graphs = await readGraphs(createFile(rows, source.wrap), { asset });
      expect([graphs.provenance.asset, getTransactionRows(graphs)]).toEqual([
        asset,
        selectRows(stablecoin),
      ]);
    },
  );

  test('reads in memory as it does from a file', async () => {
    const options = source.categories.includes('coin') ? {} : { asset };
    const [fromFile, fromMemory] = [
      await readGraphs(createFile(rows, source.wrap), options),
      await createGraphs(rows, options),
    ];
    expect(getTransactionRows(fromMemory)).toEqual(getTransactionRows(fromFile));
    expect(fromMemory.getTransferDetails(0)).toEqual(fromFile.getTransferDetails(0));
    expect(fromMemory.provenance.asset).toBe(fromFile.provenance.asset);
  });
});

test('after a column is added or renamed, every row is counted and no token is read as ether', async () => {
  const transferLists = fc
    .array(
      fc.record({
        amount: fc.integer({ min: 1, max: 1e6 }),
        token: fc.constantFrom(undefined, stablecoin, spoofedToken),
        hasFailed: fc.boolean(),
      }),
      { minLength: 2, maxLength: 8 },
    )
    .map((list) =>
      list.map((transfer, id) => ({
        ...transfer,
        id,
        from: transfer.token ? tokenSender : a,
        to: b,
        time: 1_700_000_000 + id,
      })),
    );
  const names = fc.oneof(
    fc.stringMatching(/^x[a-z]{2,5}$/),
    fc.constantFrom(
      'address',
      'contract',
      'token_address',
      'asset_id',
      'mint',
      'standard',
      'state',
      'network',
      'index',
      'success',
      'log_index',
    ),
  );
  const getCell = fc.constantFrom<(transfer: Transfer) => unknown>(
    ({ token }) => token?.address,
    ({ token }) => (token ? 'ERC-20' : 'native'),
    ({ hasFailed }) => (hasFailed ? 'reverted' : 'ok'),
    ({ to }) => to,
    ({ id }) => id,
    () => 'polygon',
    () => undefined,
  );
  const changes = fc.record({
    name: names,
    getCell,
    renamedIndex: fc.option(fc.nat(20), { freq: 2 }),
  });
  const outcomes = { accepted: 0, rejected: 0 };
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.values(sources)),
      transferLists,
      changes,
      async (source, list, change) => {
        const transfers = selectTransfers(source, list);
        const rows = createRows(source, transfers);
        const keys = [...new Set(rows.flatMap((row) => Object.keys(row)))];
        fc.pre(rows.length > 0 && !keys.includes(change.name));
        const renamed =
          change.renamedIndex === null ? undefined : keys[change.renamedIndex % keys.length];
        // A name that states another role makes the file incorrect, not merely unrecognized.
        fc.pre(renamed === undefined || !['network', 'log_index', 'success'].includes(change.name));
        const changed = rows.map((row, index) => {
          if (renamed === undefined)
            return { ...row, [change.name]: change.getCell(transfers[index]) };
          const { [renamed]: cell, ...others } = row;
          return { ...others, [change.name]: cell };
        });
        const path = createFile(changed, source.wrap);
        const result = await inspect(path).catch((error) => error);
        const isRejected = result instanceof Error;
        outcomes[isRejected ? 'rejected' : 'accepted']++;
        // The error must name a column.
        if (isRejected) {
          if (result.code === 'INVALID_INPUT' && /column/.test(result.message)) return true;
          throw result;
        }
        const skipped = Object.values<number>(result.skipped).reduce(
          (total, count) => total + count,
        );
        expect(result.transactions + skipped).toBe(rows.length);
        return (
          result.asset !== 'ETH' || !(await readGraphs(path)).addresses(0).includes(tokenSender)
        );
      },
    ),
  );
  expect(outcomes.accepted).toBeGreaterThan(outcomes.rejected);
}, 600_000);

describe('raw logs', () => {
  const logs = history
    .filter(({ token }) => token === stablecoin)
    .map((transfer) => toLog(describeTransfer(transfer)));
  const [first] = logs;
  const others = [
    { ...first, logIndex: '0x20', removed: true },
    { ...first, logIndex: '0x21', topics: [`0x${'1'.repeat(64)}`] },
    {
      ...first,
      logIndex: '0x22',
      address: spoofedToken.address,
      topics: [...first.topics, first.data],
      data: '0x',
    },
  ];
  const toColumns = ({ topics, ...log }) => ({
    ...log,
    ...Object.fromEntries(createArray(4, (i) => [`topic${i}`, topics[i]])),
  });

  test.each([
    ['as a node lists them', formatRows([...logs, ...others], (result) => ({ result }))],
    ['with a column for each topic', formatRows([...logs, ...others].map(toColumns))],
  ])('give transfers in base units, %s', async (_, text) => {
    expect(await inspect(createTempFile(text), { asset: stablecoin.address })).toMatchObject({
      transactions: 2,
      totalAmount: 72_500_000,
      skipped: { failed: 1, noTransfer: 1, otherAsset: 1 },
    });
    expect(
      getTransactionRows(await readGraphs(createTempFile(text), { asset: spoofedToken.address })),
    ).toMatchObject([{ from: tokenSender, to: b, amount: 1 }]);
  });
});

describe('a column with no role', () => {
  test.each([
    ['asset', stablecoin.address],
    ['symbol', 'USDT'],
    ['kind', 'ERC-721'],
    ['status', 'Reverted'],
  ])('that holds a %s is an error until it is assigned a role or ignored', async (role, cell) => {
    const path = createPlainFile('extra', ['', cell]);
    await expect(inspect(path, { skipBadRows: true })).rejects.toMatchObject({
      code: 'INVALID_INPUT',
      option: 'columns',
      received: cell,
      message: expect.stringMatching(`line 3, column "extra".*columns: { ${role}: "extra" }`),
    });
    expect(runCli(['inspect', path]).stderr).toMatch(new RegExp(`--column ['"]?${role}=extra`));
    expect(await inspect(path, { columns: { [role]: 'extra' } })).toMatchObject({
      totalAmount: 1.5,
    });
    const result = runCli([
      'inspect',
      path,
      '--json',
      '--column',
      'ignore=extra',
      '--column',
      'ignore=extra',
    ]);
    expect(JSON.parse(result.stdout).totalAmount).toBe(4);
  });

  test.each([
    ['tx_failed', [0, 1]],
    ['isSuccessful', [true, false]],
    ['execution_status', ['confirmed', 'rejected']],
    ['revert_reason', ['', 'too late']],
  ])('named %s is a status', async (name, cells) => {
    expect(await inspect(createPlainFile(name, cells))).toMatchObject({
      totalAmount: 1.5,
      skipped: { failed: 1 },
    });
  });

  test.each([
    ['address', [a, b]],
    ['miner', [c, c]],
    ['note', ['USDT', 'failed']],
    ['score', [0, 1]],
  ])('named %s changes nothing', async (name, cells) => {
    expect(await inspect(createPlainFile(name, cells))).toMatchObject({
      asset: 'ETH',
      totalAmount: 4,
    });
  });
});

test('a contract column beside an empty receiver is a creation', async () => {
  const path = createFile([
    { from: a, to: '', value: 1.5, time: 1, contract_address: c },
    { from: a, to: b, value: 1, time: 2, contract_address: '' },
  ]);
  expect(getTransactionRows(await readGraphs(path)).map(({ to }) => to)).toEqual([c, b]);
});

test('a lone token is never reported as ether', async () => {
  const row = { from: a, to: b, value: 1, time: 1 };
  expect((await inspect(createFile([{ ...row, type: 'erc20', symbol: 'ETH' }]))).asset).toBe(
    'token named ETH',
  );
  expect((await inspect(createFile([{ ...row, log_index: 4 }]))).asset).toBe('unnamed token');
});

test('inspect lists every asset, and other commands accept only one', async () => {
  const path = createFile(createRows(sources.Moralis, history.slice(3)));
  expect(await inspect(path)).toMatchObject({
    asset: null,
    transactions: 0,
    assets: [
      { asset: stablecoin.address, symbol: 'USDX', isToken: true, rows: 2 },
      { asset: spoofedToken.address, symbol: 'ETH', isToken: true, rows: 1 },
    ],
    warnings: [expect.stringContaining('only tokens')],
  });
  expect(runCli(['inspect', path]).stdout).toContain(`${stablecoin.address} "USDX", 2 rows`);
  expect(
    runCli(['features', path, '--asset', stablecoin.address, '--asset', spoofedToken.address]),
  ).toMatchObject({ status: 2, stderr: expect.stringContaining('one asset') });
});

test.each([
  [{ value: 5_000_000_000 }, /column "value".*could be gwei/],
  [
    { value: 1_500_000, token_address: stablecoin.address, decimals: 6 },
    /column "value".*whole tokens/,
  ],
])(
  'integer amounts that are plausible in several units require unit (case %#)',
  async (cells, message) => {
    const path = createFile([{ from: a, to: b, time: 1, ...cells }]);
    await expect(inspect(path)).rejects.toThrow(message);
    expect((await inspect(path, { unit: 'ether' })).totalAmount).toBe(cells.value);
  },
);

describe('chains', () => {
  test.each([
    ['chain_id', 137, 'POL'],
    ['chainId', '0x38', 'BNB'],
    ['network', 'eth-mainnet', 'ETH'],
    ['blockchain', 'base', 'ETH'],
    ['chain_id', 424_242, 'NATIVE'],
  ])('%s %s has the coin %s', async (name, cell, coin) => {
    expect((await inspect(createPlainFile(name, [cell, '']))).asset).toBe(coin);
  });

  test('two chains are rejected, in one file or in two', async () => {
    await expect(inspect(createPlainFile('chain', ['ethereum', 'base']))).rejects.toThrow(
      /two chains.*column "chain"/,
    );
    await expect(
      inspect([createPlainFile('chain', [1]), createPlainFile('chain_id', [10])]),
    ).rejects.toThrow('two chains');
    expect((await inspect(createPlainFile('chain', [1, 'Ethereum', 0]))).transactions).toBe(3);
  });

  test('the chain is read from the wrapper of an API response', async () => {
    const rows = createRows(sources.Covalent, history.slice(0, 2));
    expect(
      (await inspect(createFile(rows, (items) => ({ data: { chain_id: 100, items } })))).asset,
    ).toBe('XDAI');
  });
});

describe('in memory', () => {
  const payments = createArray(8, (id) => ({
    from: createAddress(100 + id),
    to: b,
    value: 10n ** 18n,
    timestamp: 1_700_000_000 + id,
  }));

  test.each([
    [{ chainId: 137 }, 'POL'],
    [{ tokenAddress: stablecoin.address }, stablecoin.address],
    [{ contractAddress: stablecoin.address }, stablecoin.address],
    [{ type: 'erc20' }, 'unnamed token'],
  ])('rows with %o are not scored as ether', async (fields, asset) => {
    const rows = payments.map((row) => ({ ...row, ...fields }));
    const detector = await loadDetector();
    const expected = { status: 'out-of-scope', reasons: [expect.stringContaining(asset)] };
    expect(await createScorer(detector)(b, rows)).toMatchObject(expected);
    expect(await detector.score(rows)).toMatchObject([expected]);
  });

  test("a monitor does not count tokens as ether, and rejects another chain's coin", async () => {
    const monitor = await createMonitor();
    const token = { ...payments[0], to: c, tokenAddress: stablecoin.address };
    await monitor.push({ number: 1, timestamp: 1_700_000_000, transactions: [...payments, token] });
    expect((await monitor.verdicts([c]))[0].reasons[0]).toMatch(/^0 transactions/);
    await expect(
      monitor.push({
        number: 2,
        timestamp: 1_700_000_012,
        transactions: [{ ...payments[0], chainId: 56 }],
      }),
    ).rejects.toThrow('in BNB');
    await monitor.release();
  });

  test("a number in amount is ether, even beside an API's fields", async () => {
    const [row] = createRows(sources['Etherscan API lists, joined'], history);
    expect(getTransactionRows(await createGraphs([{ ...row, amount: 1.5 }]))).toMatchObject([
      { amount: 1.5 },
    ]);
  });

  test('the scanned and the copied rows agree', async () => {
    const rows = fc.array(
      fc.record({
        from: fc.constantFrom(a, b, 7),
        to: fc.constantFrom(a, c, null),
        value: fc.bigInt(0n, 10n ** 22n),
        timestamp: fc.oneof(
          fc.integer({ min: 0, max: 2e9 }),
          fc.constant(new Date(1_700_000_000_500)),
        ),
        hash: fc.constantFrom('0xab', '0xCD', null),
        status: fc.constantFrom('success', 0n, 1, false, null),
      }),
      { minLength: 1 },
    );
    const describeGraphs = async (list) => {
      const graphs = await createGraphs(list);
      return [getTransactionRows(graphs), graphs.getTransferDetails(0)];
    };
    await fc.assert(
      fc.asyncProperty(rows, async (list) => {
        expect(await describeGraphs(list.map((row) => ({ ...row, chain: 'ethereum' })))).toEqual(
          await describeGraphs(list),
        );
      }),
    );
  });

  test.each([
    [{ value: '1.5' }, /transactions\[0\]\.value must be .*received "1.5"/],
    [{ value: 2, chainId: 10 }, /transactions\[0\]\.value must be .*received 2/],
    [{ extra: stablecoin.address }, /transactions\[0\], column "extra".*tokenAddress/],
    [{ timestamp: 'soon' }, /transactions\[0\], column "timestamp"/],
  ])('a row with %o is rejected', async (fields, message) => {
    await expect(createGraphs([{ ...payments[0], ...fields }])).rejects.toThrow(message);
  });
});

test('a missing status is unknown, in a receipt and in memory', async () => {
  const row = { hash: '0x01', from: a, to: b, value: 1, time: 1 };
  const receipts = createTempDirectory({
    'null.json': JSON.stringify([{ transactionHash: '0x01', root: '0x02', status: null }]),
    'root.json': JSON.stringify([{ transactionHash: '0x01', root: '0x02' }]),
    'other.json': JSON.stringify([{ transactionHash: '0x03', status: '0x1' }]),
  });
  expect((await inspect(createFile([row]), { receipts })).layouts).toMatchObject([
    { status: 'unknown' },
  ]);
  const graphs = await createGraphs([{ from: a, to: b, amount: 1, timestamp: 1, status: null }]);
  expect(graphs.provenance.knowsFailures).toBe(false);
});
