// One small history, formatted in the layout of each source.

import { join } from 'node:path';
import { inspect, readGraphs } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, runSql } from './support/files.ts';
import { createAddress, createArray } from './support/ledgers.ts';
import { getTransactionRows } from './support/oracle.ts';

const [a, b, c, usdc, dai] = [0xaa, 0xbb, 0xcc, 0xdd, 0xee].map(createAddress);
const createHash = (id: number) => `0x${id.toString(16).padStart(64, 'f')}`;
const history = [
  {
    from: a,
    to: b,
    ether: '20.000000000000000123',
    wei: '20000000000000000123',
    time: 1_600_000_000,
    failed: false,
  },
  { from: b, to: c, ether: '0', wei: '0', time: 1_600_000_100, failed: false },
  { from: b, to: a, ether: '0.3', wei: '300000000000000000', time: 1_600_090_000, failed: false },
  { from: c, to: b, ether: '9', wei: '9000000000000000000', time: 1_600_099_000, failed: true },
].map((row, id) => ({
  ...row,
  id,
  hash: createHash(id),
  iso: new Date(row.time * 1000).toISOString(),
}));
const successes = history.filter(({ failed }) => !failed);
const expected = successes.map(({ from, to, ether, time }) => ({
  from,
  to,
  amount: Number(ether),
  timestamp: time,
}));

const toHex = (value) => `0x${BigInt(value).toString(16)}`;
const formatDateTime = (row) => row.iso.slice(0, 19).replace('T', ' ');
const formatCsv = (header: string, cells, rows = history) =>
  [header, ...rows.map((row) => cells(row).join())].join('\n');
const quoteCells = (cells) => cells.map((cell) => `"${cell}"`);
const getInOutAmounts = (row) => (row.to === b ? [row.ether, 0] : [0, row.ether]);
const toApiRow = (row) => ({
  blockNumber: `${row.id}`,
  timeStamp: `${row.time}`,
  hash: row.hash,
  from: row.from,
  to: row.to,
  value: row.wei,
  isError: `${Number(row.failed)}`,
  contractAddress: '',
  gasUsed: '1',
});
const formatEtherscanExport = (rows = history, coin = 'ETH') =>
  formatCsv(
    `"Txhash","UnixTimestamp","DateTime","From","To","ContractAddress","Value_IN(${coin})","Value_OUT(${coin})","CurrentValue @ $99.5/Eth","Status","ErrCode"`,
    (row) =>
      quoteCells([
        row.hash,
        row.time,
        formatDateTime(row),
        row.from,
        row.to,
        '',
        ...getInOutAmounts(row),
        5,
        row.failed ? 'Error(0)' : '',
        '',
        '',
      ]),
    rows,
  );
const formatInternalExport = (rows = history) =>
  formatCsv(
    'Transaction Hash,UnixTimestamp,ParentTxFrom,ParentTxTo,ParentTxETH_Value,From,TxTo,ContractAddress,Value_IN(ETH),Value_OUT(ETH),Status,Type',
    (row) => [
      row.hash,
      row.time,
      dai,
      dai,
      77,
      row.from,
      row.to,
      '',
      ...getInOutAmounts(row),
      Number(row.failed),
      'call',
    ],
    rows,
  );
const formatApiResponse = (rows = history) =>
  JSON.stringify({
    status: '1',
    page: { result: rows.map((row) => ({ ...toApiRow(row), txreceipt_status: '' })) },
  });
const formatInternalApiResponse = (rows = history) =>
  JSON.stringify(
    rows.map((row) => ({ ...toApiRow(row), type: 'call', traceId: row.trace ?? '0' })),
  );
const formatEtlCsv = (rows) =>
  formatCsv(
    'hash,nonce,block_hash,block_number,from_address,to_address,value,block_timestamp',
    (row) => [row.hash, 0, '0x1', row.id, row.from, row.to, row.wei, row.time],
    rows,
  );

const sources = {
  'Etherscan export': formatEtherscanExport(),
  'Etherscan internal export': formatInternalExport(),
  'Etherscan page download': formatCsv(
    '\uFEFFTransaction Hash,Status,Blockno,DateTime (UTC),From,From_Nametag,To,Value (USD),Amount,Txn Fee',
    (row) =>
      quoteCells([
        row.hash,
        row.failed ? 'Fail' : 'Success',
        row.id,
        formatDateTime(row),
        row.from,
        'Shop, Ltd',
        row.to,
        '$1,000.00',
        `${row.ether} ETH`,
        0.1,
      ]),
  ),
  'Etherscan API': formatApiResponse(),
  'Etherscan API internal': formatInternalApiResponse(),
  'ethereum-etl': history
    .map(
      (row) =>
        `{"type":"transaction","hash":"${row.hash}","nonce":1,"block_hash":"0x1","from_address":"${row.from}","to_address":"${row.to}","value":${row.wei},"block_timestamp":${row.time},"receipt_status":${Number(!row.failed)}}\n{"type":"block","hash":"0x1"}`,
    )
    .join('\n'),
  plain: formatCsv(
    'hash,from_address,to_address,value,block_timestamp',
    (row) => [row.hash, row.from, row.to, row.wei, `${formatDateTime(row)} UTC`],
    successes,
  ),
  EtherG: formatCsv(
    ',timestamp,transactionHash,from,to,fromIsContract,callType,callingFunction,value,isError',
    (row) => [
      row.id,
      row.time,
      row.hash,
      row.from,
      row.to,
      0,
      'call',
      '0x',
      row.ether,
      row.failed ? 'Reverted' : 'None',
    ],
  ),
  XBlock: formatCsv(
    ',TxHash,BlockHeight,TimeStamp,From,To,Value,ContractAddress,isError',
    (row) => [
      row.id,
      row.hash,
      row.id,
      row.time,
      row.from,
      ...(row.id === 1 ? ['NULL', row.ether, row.to] : [row.to, row.ether, 'NULL']),
      Number(row.failed),
    ],
  ),
  'XBlock-ETH': formatCsv(
    'timestamp,transactionHash,from,to,toCreate,toIsContract,value,isError',
    (row) => [
      row.time,
      row.hash,
      row.from,
      ...(row.id === 1 ? ['None', row.to] : [row.to, 'None']),
      0,
      row.wei,
      row.failed ? 'Out of gas' : 'None',
    ],
  ),
  Blockscout: formatCsv(
    'TxHash,UnixTimestamp,FromAddress,ToAddress,Type,Value,Fee,Status',
    (row) => [
      row.hash,
      `${formatDateTime(row)}.000000Z`,
      row.from.replaceAll('b', 'B'),
      row.to,
      'IN',
      row.wei,
      1,
      row.failed ? 'error' : 'ok',
    ],
  ),
  'Alchemy transfers': JSON.stringify({
    result: {
      transfers: [...successes, { ...history[3], token: usdc }].map((row) => ({
        uniqueId: `${row.hash}:${row.token ? 'log:3' : 'external'}`,
        hash: row.hash,
        from: row.from,
        to: row.to,
        value: 1,
        asset: 'ETH',
        rawContract: { value: toHex(row.wei), address: row.token ?? null, decimal: '0x12' },
        metadata: { blockTimestamp: row.iso },
      })),
    },
  }),
  'JSON-RPC': successes
    .map((row) =>
      JSON.stringify({
        result: {
          timestamp: toHex(row.time),
          uncles: [],
          transactions: [
            {
              blockHash: '0x1',
              nonce: '0x0',
              v: '0x1',
              hash: row.hash,
              from: row.from,
              to: row.to,
              value: toHex(row.wei),
            },
          ],
        },
      }),
    )
    .join('\n'),
};

test.each(Object.entries(sources))('%s reads with default options', async (layout, text) => {
  const path = createTempFile(text, 'export.txt');
  expect(getTransactionRows(await readGraphs(path))).toEqual(expected);
  expect(await inspect(path)).toMatchObject({
    layout,
    transactions: 3,
    addresses: 3,
    totalAmount: 20.3,
    firstTimestamp: 1_600_000_000,
    lastTimestamp: 1_600_090_000,
  });
});

test("Etherscan's Error(1) is a success, and Error(0) a failure", async () => {
  const path = createTempFile(formatEtherscanExport().replace('Error(0)', 'Error(1)'));
  expect(await inspect(path)).toMatchObject({ transactions: 4, skipped: { failed: 0 } });
  expect(await inspect(createTempFile(formatEtherscanExport()))).toMatchObject({
    skipped: { failed: 1 },
  });
});

test('a custom amount column is found by its unit, or through columns', async () => {
  const createDuneFile = (name) =>
    createTempFile(
      formatCsv(`block_time,from,to,${name},success`, (row) => [
        row.iso,
        row.from.replace('0x', '\\x'),
        row.to.replace('0x', '\\x'),
        row.ether,
        !row.failed,
      ]),
    );
  expect(getTransactionRows(await readGraphs(createDuneFile('total_eth')))).toEqual(expected);
  await expect(readGraphs(createDuneFile('moved'))).rejects.toThrow(
    /Missing columns: amount.*columns: { amount: "NAME" }/,
  );
  expect(
    getTransactionRows(await readGraphs(createDuneFile('moved'), { columns: { amount: 'Moved' } })),
  ).toEqual(expected);
  await expect(
    readGraphs(createDuneFile('value'), { columns: { amount: 'typo' } }),
  ).rejects.toThrow('No input has a column "typo"');
});

test('Parquet with binary cells takes its times from block files', async () => {
  const directory = createTempDirectory({
    'rows.csv': formatCsv('hash,block,a,b,wei,ok,time', (row) => [
      row.hash,
      row.id,
      row.from,
      row.to,
      BigInt(row.wei).toString(16).padStart(64, '0'),
      !row.failed,
      row.time,
    ]),
  });
  const rows = `read_csv('${directory}/rows.csv', all_varchar = true)`;
  await runSql(`COPY (SELECT unhex(hash[3:]) AS transaction_hash, block::UINTEGER AS block_number, unhex(a[3:]) AS from_address, unhex(b[3:]) AS to_address,
      unhex(wei) AS value_binary, ok::BOOLEAN AS success FROM ${rows}) TO '${directory}/transactions.parquet';
    COPY (SELECT block::UINTEGER AS block_number, time::UINTEGER AS timestamp FROM ${rows}) TO '${directory}/blocks.parquet'`);
  const [path, blocks] = [
    join(directory, 'transactions.parquet'),
    join(directory, 'blocks.parquet'),
  ];
  await expect(readGraphs(path)).rejects.toMatchObject({ option: 'blocks' });
  expect(getTransactionRows(await readGraphs(path, { blocks }))).toEqual(expected);
  await expect(
    readGraphs(path, { blocks: createTempFile('number,timestamp\n0,5\n') }),
  ).rejects.toThrow(/row 2.*not among the blocks/);
});

test('receipts supply the status and the created contract', async () => {
  const path = createTempFile(
    formatEtlCsv(history.map((row) => (row.id === 1 ? { ...row, to: '' } : row))),
  );
  expect(await inspect(path)).toMatchObject({
    transactions: 3,
    layouts: [{ status: 'unknown' }],
    skipped: { contractCreation: 1 },
  });
  const receipts = createTempFile(
    formatCsv('transaction_hash,contract_address,status', (row) => [
      row.hash,
      row.id === 1 ? row.to : '',
      Number(!row.failed),
    ]),
  );
  const emptyBlockReceipts = createTempFile('{"id": 1, "result": []}', 'empty.json');
  expect(
    getTransactionRows(await readGraphs(path, { receipts: [emptyBlockReceipts, receipts] })),
  ).toEqual(expected);
  expect(await inspect(path, { receipts })).toMatchObject({
    layouts: [{ status: 'known' }],
    skipped: { failed: 1 },
  });
});

describe('traces', () => {
  const createTraceFile = (calls) =>
    createTempFile(
      formatCsv(
        'transaction_hash,block_timestamp,trace_address,call_type,action_from,action_to,action_value,error,subtraces',
        ([position, kind, wei, error = '']) => [
          createHash(0),
          1_600_000_000,
          `"${position}"`,
          kind,
          a,
          b,
          wei,
          error,
          0,
        ],
        calls,
      ),
    );

  test('calls that transfer no value are skipped, even before their reverted parent', async () => {
    const path = createTraceFile([
      ['', 'call', 1],
      ['1,0,2', 'call', 2],
      ['1', 'call', 4, 'Reverted'],
      ['10', 'call', 8],
      ['2', 'delegatecall', 16],
      ['3', 'staticcall', ''],
      ['4', 'call', 8],
    ]);
    expect(await inspect(path)).toMatchObject({
      transactions: 3,
      totalAmount: expect.closeTo(17e-18, 25),
      skipped: { failed: 2, noTransfer: 2 },
    });
  });

  test('a root trace is its own transaction', async () => {
    const inspection = await inspect([
      createTraceFile([
        ['', 'call', history[0].wei],
        ['0', 'call', history[0].wei],
      ]),
      createTempFile(formatEtherscanExport()),
    ]);
    expect(inspection).toMatchObject({ transactions: 4, skipped: { duplicate: 1 } });
  });
});

describe('duplicates', () => {
  const countTransactions = async (files, options = {}) =>
    (await readGraphs(createTempDirectory(files), options)).transactionCount;
  const duplicatedRows = [history[0], { ...history[0], trace: '1' }];

  test('a transaction counts once across layouts and within a file', async () => {
    expect(
      await countTransactions({
        'a.csv': formatEtherscanExport(duplicatedRows),
        'b.json': formatApiResponse(),
        'c.csv': sources.Blockscout,
      }),
    ).toBe(3);
  });

  test('internal transfers merge across files and never within one', async () => {
    expect(await countTransactions({ 'a.csv': formatInternalExport(duplicatedRows) })).toBe(2);
    expect(
      await countTransactions({
        'a.csv': formatInternalExport(duplicatedRows),
        'b.csv': formatInternalExport(duplicatedRows.slice(1)),
        'c.json': formatInternalApiResponse(duplicatedRows),
      }),
    ).toBe(2);
    expect(
      await countTransactions({
        'a.csv': formatInternalExport(duplicatedRows),
        'b.csv': formatEtherscanExport(duplicatedRows),
      }),
    ).toBe(3);
  });

  test('files that are read one by one are never merged', async () => {
    const text = `from,to,value,timestamp\n${a},${b},1,5\n${a},${b},1,5\n`;
    expect(await countTransactions({ 'a.csv': text, 'b.csv': text }, { perFile: true })).toBe(4);
    expect(
      await countTransactions(
        { 'a.csv': formatEtherscanExport(), 'b.json': formatApiResponse() },
        { perFile: true },
      ),
    ).toBe(6);
  });
});

describe('assets', () => {
  const createTokenFile = (rows) =>
    createTempFile(
      formatCsv(
        'Txhash,UnixTimestamp,From,To,TokenValue,ContractAddress,TokenSymbol',
        ([token, symbol, value], id = value.length) =>
          quoteCells([createHash(id), 5, a, b, value, token, symbol]),
        rows,
      ),
    );
  const mixed = [
    [usdc, 'USDC', '3,634'],
    [dai, 'USDC', '1'],
    [usdc, 'USDC', '250,000'],
  ];

  test('several tokens are listed, and one is picked by its contract', async () => {
    await expect(readGraphs(createTokenFile(mixed))).rejects.toThrow(
      new RegExp(`asset:\n  ${usdc}  "USDC"  2 transfers\n  ${dai}`),
    );
    expect(await inspect(createTokenFile(mixed), { asset: usdc.toUpperCase() })).toMatchObject({
      asset: usdc,
      totalAmount: 253_634,
    });
    await expect(inspect(createTokenFile(mixed), { asset: 'USDC' })).rejects.toThrow(
      'no transfer of "USDC"',
    );
  });

  test('a lone token is read, and none is added to ether', async () => {
    expect(await inspect(createTokenFile([mixed[1]]))).toMatchObject({
      asset: dai,
      transactions: 1,
      unit: 'token',
    });
    expect(
      await inspect([createTokenFile(mixed), createTempFile(formatEtherscanExport())]),
    ).toMatchObject({
      asset: 'ETH',
      totalAmount: 20.3,
      skipped: { otherAsset: 3 },
    });
    expect(
      await inspect(createTempFile(`from,to,amount,time,currency\n1,2,3,4,ETH\n1,2,500,4,USDT`)),
    ).toMatchObject({ totalAmount: 3 });
  });

  test("a token's decimals scale it", async () => {
    const path = createTempFile(
      JSON.stringify([
        { ...toApiRow(history[2]), value: '2500000', tokenDecimal: '6', contractAddress: usdc },
      ]),
    );
    expect(await inspect(path)).toMatchObject({ asset: usdc, totalAmount: 2.5 });
  });

  test("another chain's coin is named, and not added to ether", async () => {
    expect(await inspect(createTempFile(formatEtherscanExport(history, 'BNB')))).toMatchObject({
      asset: 'BNB',
    });
    await expect(
      inspect([
        createTempFile(formatEtherscanExport(history, 'BNB')),
        createTempFile(formatEtherscanExport()),
      ]),
    ).rejects.toThrow('BNB and ETH');
  });
});

test("an export that stops at its source's cap gets a warning", async () => {
  const readWarnings = async (rows) =>
    (
      await inspect(
        createTempFile(
          formatEtherscanExport(
            createArray(rows, (id) => ({ ...history[id % 4], hash: createHash(id) })),
          ),
        ),
      )
    ).warnings;
  expect(await readWarnings(5000)).toEqual([expect.stringContaining('may be truncated')]);
  expect(await readWarnings(5001)).toEqual([]);
});

test('each warning of a read has the code of its cause', async () => {
  const directory = createTempDirectory({
    'a.csv': formatEtherscanExport(
      createArray(1000, (id) => ({ ...history[id % 4], hash: createHash(0x1000 + id) })),
    ),
    'b.csv': `from,to,value,timestamp\n${a},${b},${10n ** 18n},1\n`,
    'notes.md': '',
  });
  const warnings = [];
  await readGraphs(directory, { onWarning: (_, warning) => warnings.push(warning) });
  expect(warnings).toMatchObject([
    { code: 'FILES_SKIPPED' },
    { code: 'UNIT_INFERRED', option: 'unit' },
    { code: 'ROWS_SKIPPED', received: 250 },
    { code: 'INCOMPLETE_INPUT' },
  ]);
});

test.each([
  formatEtherscanExport([]),
  '[]',
  '{"status": "0", "message": "No transactions found", "result": []}',
])('no rows are an empty history (case %#)', async (text) => {
  expect(await inspect(createTempFile(text))).toMatchObject({
    transactions: 0,
    totalAmount: 0,
    firstTimestamp: null,
  });
});

test.each([
  [
    'transaction_hash,status\n0x1,1\n',
    /Missing columns: from, to, amount, timestamp\. Found: "transaction_hash", "status"/,
  ],
  ['{"result": {"timestamp": "0x1", "uncles": [], "transactions": ["0x12"]}}', /only hashes/],
  ['{"status": "0", "result": "Max rate limit reached"}', /holds no transactions/],
  ['', /has no header/],
])('the error for a file with no transactions names the cause (case %#)', async (text, message) => {
  await expect(inspect(createTempFile(text))).rejects.toThrow(message);
});
