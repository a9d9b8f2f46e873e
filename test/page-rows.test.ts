// Tests the rows of the account page, and the browser code that selects and exports them.

import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  createGraphs,
  findPoisoning,
  loadDetector,
  readGraphs,
  streamGraphs,
  writeVerdicts,
  writeView,
} from 'tsgn';
import { expect, test } from 'vitest';
import { formatCsvField } from '../pages/table/query.ts';
import { selectRows } from '../pages/view/selection.ts';
import { rowFlags } from '../src/html/view-data.ts';
import { createTempDirectory, createTempFile, readText, root, runSql } from './support/files.ts';
import { createAddress, createArray, createSkewedLedger } from './support/ledgers.ts';
import { createHash, readPageData } from './support/pages.ts';

const account = createAddress(1);
const readView = (source, options = {}) =>
  readPageData((output) => writeView(source, { ...output, ...options }));

test.each([
  ['all rows are listed', undefined],
  ['most rows are unlisted', 100],
])('every combination of reason, node and slice has its true count if %s', async (_, maxRows) => {
  const ledger = createSkewedLedger(3000, 300).map((transfer, index) => ({
    ...transfer,
    ...(index % 4 === 0 && { [index % 3 ? 'to' : 'from']: account }),
    timestamp: 1_600_000_000 + 3600 * (transfer.timestamp % 3000),
  }));
  const graphs = await createGraphs(ledger, { addresses: [account], hops: 2 });
  const [{ evidence }] = await (await loadDetector()).score(graphs, { evidence: 'all' });
  const { rows, reasons, accounts, links, slices } = await readView(graphs, { maxRows });
  const { addresses, from, to, timestamp } = graphs.transactions(0);
  expect(rows.time).toHaveLength(maxRows ?? from.length);

  const allRows = [...from.keys()];
  const rowSets = [
    { flag: rowFlags.edge, members: allRows },
    ...evidence.map(({ text, transactions }) => ({
      flag: reasons.find((reason) => reason.text === text).flag,
      members: transactions.map(({ row }) => row),
    })),
  ];
  expect(Math.max(...rowSets.slice(1).map(({ members }) => members.length))).toBeGreaterThan(100);
  const linkKeys = links.map((link) => [accounts[link.from], accounts[link.to]].join());
  const rowKeys = allRows.map((row) => [addresses[from[row]], addresses[to[row]]].join());
  const collapsedLinks = [...linkKeys.keys()].filter((link) => /^,|,$/.test(linkKeys[link]));
  const nodes = [
    { node: undefined, includes: () => true },
    ...accounts.slice(0, -1).map((address, index) => ({
      node: { links: [], account: index },
      includes: (key) => key.includes(address),
    })),
    ...linkKeys.slice(0, -2).map((linkKey, link) => ({
      node: { links: [link] },
      includes: (key) => key === linkKey,
    })),
    {
      node: { links: collapsedLinks },
      includes: (key) => key.split(account).length === 2 && !linkKeys.includes(key),
    },
  ];
  const [counts, expectedCounts] = [[], []];
  for (const { flag, members } of rowSets) {
    for (const { node, includes } of nodes) {
      const nodeRows = members.filter((row) => includes(rowKeys[row]));
      for (const slice of [undefined, 0, 4, 9]) {
        const { begin = -Infinity, end = Infinity } = slices[slice] ?? {};
        const isInSlice = (row) => timestamp[row] >= begin && (timestamp[row] < end || slice === 9);
        expectedCounts.push(nodeRows.filter(isInSlice).length);
        counts.push(selectRows(rows, { flag, node, slice }).totalCount);
      }
    }
  }
  expect(counts).toEqual(expectedCounts);
});

const formatWei = (wei: bigint) =>
  `${wei / 10n ** 18n}.${String(wei % 10n ** 18n).padStart(18, '0')}`.replace(/\.?0*$/, '');

test.each([
  ['wei', 'wei', String],
  ['hex', 'wei', (wei) => `0x${wei.toString(16)}`],
  ['ether', 'ether', formatWei],
  ['decimal commas', 'ether', (wei) => `"${formatWei(wei).replace('.', ',')}"`],
  ['scientific notation', 'ether', (wei) => `${wei}e-18`],
  ['a unit suffix', 'ether', (wei) => `${wei} wei`],
] as const)('amounts in %s keep every digit', async (_, unit, formatCell) => {
  const sample = await fc.sample(fc.bigInt(0n, 10n ** 25n), { numRuns: 200, seed: 1 });
  const amounts = [0n, 1n, 10n ** 18n + 1n, 10n ** 19n - 1n, 10n ** 21n, ...sample];
  const lines = amounts.map(
    (wei, index) => `${createAddress(2)},${account},${formatCell(wei)},${index + 1e9}\n`,
  );
  const input = createTempFile(`from,to,value,timestamp\n${lines.join('')}`);
  const { rows } = await readView(streamGraphs(input, { unit, addresses: [account] }));
  expect(rows.amount).toEqual(amounts.map(formatWei));
  expect(rows.flags.some((flags) => flags & rowFlags.rounded)).toBe(false);
});

test('a decimal column of Parquet is exact, and an amount in memory is marked as rounded', async () => {
  const input = join(createTempDirectory(), 'ledger.parquet');
  const row = { from: createAddress(2), to: account, value: 10n ** 18n + 1n, timestamp: 1e9 };
  await runSql(
    `COPY (SELECT '${row.from}' AS "from", '${account}' AS "to", ${row.value}::DECIMAL(38, 0) AS value, 1000000000 AS timestamp) TO '${input}'`,
  );
  const { rows } = await readView(streamGraphs(input, { unit: 'wei', addresses: [account] }));
  expect(rows.amount).toEqual(['1.000000000000000001']);
  const { rows: memoryRows } = await readView(await createGraphs([row], { addresses: [account] }));
  expect([memoryRows.amount, memoryRows.flags[0] & rowFlags.rounded]).toEqual([
    ['1'],
    rowFlags.rounded,
  ]);
});

test('failed rows, tokens and dust are listed and flagged, and skipped rows are stated', async () => {
  const token = createAddress(99);
  const formatRows = (cells: string[]) =>
    cells
      .map((text, index) => `${createHash(index)},${createAddress(2 + index)},${account},${text}\n`)
      .join('');
  const directory = createTempDirectory({
    'transactions.csv': `hash,from,to,value,timeStamp,isError\n${formatRows([
      '2000000000000000000,1500000000,0',
      '3000000000000000000,1600000000,0',
      '4000000000000000001,1600100000,1',
      '7,1600200000,0',
      '5000000000000000000,1600300000,0',
      'invalid,1600300000,0',
    ])}`,
    'tokens.csv': `hash,from,to,value,timeStamp,contractAddress,tokenSymbol,tokenDecimal\n${formatRows(
      [`441755207557784083757,1600250000,${token},SAFE,18`],
    )}`,
  });
  const readOptions = { addresses: [account], since: '2020-01-01', skipBadRows: true };
  const { rows, inputNotes } = await readView(streamGraphs(directory, readOptions));
  const { edge, failed, uncounted, otherAsset, firstReason } = rowFlags;
  expect(
    createArray(rows.time.length, (row) => [
      rows.hash[row],
      rows.amount[row],
      rows.assets[rows.asset[row]],
      rows.flags[row] % firstReason,
    ]),
  ).toEqual([
    [createHash(1), '3', 'ETH', edge],
    [createHash(2), '4.000000000000000001', 'ETH', failed],
    [createHash(3), '0.000000000000000007', 'ETH', edge | uncounted],
    [createHash(0), '441.755207557784083757', token, otherAsset],
    [createHash(4), '5', 'ETH', edge],
  ]);
  expect(inputNotes).toEqual([
    'Only the time window from 2020-01-01T00:00:00Z was read.',
    'Skipped rows, of any account in the inputs: 1 outside the time window, 1 unreadable.',
    'No internal transfers were read.',
  ]);
});

test('the page of a token has the poisoning attempts in other tokens, or says that it lacks them', async () => {
  const usdc = '0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48';
  const text = readText(root, 'examples', 'poisoned.csv').replaceAll(/,$/gm, `,${usdc}`);
  const input = createTempFile(text);
  const [{ kind, hash, lookalike, genuine, payments }] = await findPoisoning(streamGraphs(input));
  const streamed = await readView(streamGraphs(input, { asset: usdc }));
  expect(streamed.attempts).toMatchObject([{ kind, hash, lookalike, genuine, payments }]);
  expect(streamed.rows.flags.filter((flags) => flags & rowFlags.lookalike)).toHaveLength(1);
  const { attempts, inputNotes } = await readView(await readGraphs(input, { asset: usdc }));
  expect(attempts).toEqual([]);
  expect(inputNotes).toContain('Other assets were not searched for address poisoning.');
});

test("the page escapes CSV fields as the core's writers do", async () => {
  const text = fc.string({
    unit: fc.constantFrom(...'=+-@\t\r\n,;"\' .eE01a'.split('')),
    minLength: 1,
    maxLength: 6,
  });
  const fields = ['-1.5e-3', ...(await fc.sample(text, { numRuns: 2000, seed: 1 }))];
  const verdict = {
    score: null,
    status: 'out-of-scope',
    reasons: [],
    threshold: 0,
    history: 'unknown',
    model: '',
  };
  const out = join(createTempDirectory(), 'verdicts.csv');
  await writeVerdicts([fields.map((address) => ({ ...verdict, address }))], { out });
  const [header, firstLine] = readText(out).split('\n');
  const suffix = firstLine.slice(fields[0].length);
  const lines = fields.map((field) => `${formatCsvField(field)}${suffix}\n`);
  expect(readText(out)).toBe(`${header}\n${lines.join('')}`);
});
