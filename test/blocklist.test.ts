import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { tableFromIPC } from '@uwdata/flechette';
import * as fc from 'fast-check';
import {
  computeExposure,
  createBlocklist,
  createGraphs,
  createScorer,
  loadDetector,
  planClusterJob,
  readBlocklist,
  streamGraphs,
  toArrowTable,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  readParquet,
  root,
  runCli,
  runSql,
  toCsv,
} from './support/files.ts';
import { createCollectorHistory, createMinerHistory } from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';
import {
  classifyTransfers,
  createMixedLedgerArbitrary,
  createPayment,
  forgedToken,
  rareToken,
  usdt,
} from './support/real-transfers.ts';

const bundled = await loadDetector();
const [first, second, absent] = [0xabc1, 0xabc2, 0xabc3].map(createAddress);
const checksummed = first.replace('abc', 'AbC');

describe('a block list file', () => {
  test.each([
    ['lines', `\uFEFF# scams\r\n\r\n${checksummed}  # seen twice\r\n${second}\r\n${first}`, null],
    ['lines with a category', `${first},fake wallet\n${second}\tdrainer\n`, 'fake wallet'],
    ['addresses without 0x', `${first.slice(2)}\n${second.slice(2)}\n`, null],
    ['a JSON array', `\uFEFF${JSON.stringify([checksummed, second], null, 2)}`, null],
    ['gzip', gzipSync(JSON.stringify([first, second])), null],
    ['an object of arrays', JSON.stringify({ domains: ['a.io'], address: [first, second] }), null],
    ['an object by address', JSON.stringify({ [first]: 'scam', [second]: {} }), 'scam'],
    [
      "MyEtherWallet's records",
      JSON.stringify([
        { address: checksummed, comment: 'Fake\nsale', date: '2018-01-01' },
        { address: second, comment: '', date: '' },
      ]),
      'Fake sale',
    ],
    ['JSON Lines', `{"address":"${first}","category":"scam"}\n{"address":"${second}"}\n`, 'scam'],
    [
      "Forta's phishing table",
      `address,etherscan_tag,etherscan_labels,is_contract\n${first},"Fake, 1",phish-hack,False\n${second},,,True\n`,
      'phish-hack',
    ],
    [
      "Forta's table of tags",
      `banned_address,wallet_tag,data_source\n${first},Fake_Phishing1,x\n${second},,x\n`,
      'Fake_Phishing1',
    ],
    [
      "Forta's table of contracts",
      `contract_address,contract_tag,contract_creator,contract_creator_etherscan_label\n${first},,${absent},heist\n${second},,${absent},heist\n`,
      'heist',
    ],
    [
      'a table with row numbers',
      `# list\nId;Category;Address\n1;scam;${first}\n2;;${second}`,
      'scam',
    ],
    ['labels', `address,label\n${first},1\n${absent},0\n${second},1\n`, null],
  ])('can be %s', async (_, contents, category) => {
    const warnings = [];
    const blocklist = await readBlocklist(createTempFile(contents, 'scams'), {
      onWarning: (message) => warnings.push(message),
    });
    expect(blocklist.find(checksummed)).toEqual({ list: 'scams', category });
    expect([blocklist.size, blocklist.has(second), blocklist.has(absent)]).toEqual([
      2,
      true,
      false,
    ]);
    expect(warnings).toEqual([]);
  });

  test('can be Parquet, and the first file that has an address names it', async () => {
    const directory = createTempDirectory({ 'z.txt': first });
    const table = join(directory, 'a.parquet');
    await runSql(
      `COPY (SELECT unnest(['${first}', '${second}']) AS address, 'scam' AS category) TO '${table}'`,
    );
    const blocklist = await readBlocklist([join(directory, 'z.txt'), table]);
    expect([first, second].map((address) => blocklist.find(address))).toEqual([
      { list: 'z.txt', category: null },
      { list: 'a.parquet', category: 'scam' },
    ]);
  });

  test('keeps every address of a long list, and warns of malformed ones', async () => {
    const addresses = createArray(10_000, (id) => createAddress(id));
    const warnings = [];
    const blocklist = await readBlocklist(
      createTempFile(`${addresses.join('\n')}\n0x123\nscam.eth\n`, 'list.txt'),
      { onWarning: (message) => warnings.push(message) },
    );
    expect(addresses.filter((address) => !blocklist.has(address))).toEqual([]);
    expect(blocklist.size).toBe(10_000);
    expect(warnings).toEqual([expect.stringMatching(/2 entries .*list.txt: "0x123", "scam.eth"/)]);
  });

  test('without a hex address causes a warning, unless it has integers', async () => {
    const codes = [];
    const onWarning = (_, { code }) => codes.push(code);
    await readBlocklist(createTempFile('17\n42\n'), { onWarning });
    await readBlocklist(createTempFile(`${first.slice(0, -1)}\n`), { onWarning });
    expect(codes).toEqual(['INCOMPLETE_INPUT']);
  });

  test('whose path is undefined is an error', async () => {
    await expect(readBlocklist(undefined)).rejects.toMatchObject({ option: 'inputs' });
  });

  test.each([
    ['domains', '["scam.io", "drainer.xyz"]'],
    ['an error page', '<html><body>404: Not Found</body></html>'],
    ['a ledger', toCsv([createTransfer(1, 2, 0)])],
    ['unrelated JSON', '{"message": "rate limit"}'],
    ['only comments', '# none yet\n'],
    ['UTF-16', Buffer.from(first, 'utf16le')],
  ])('of %s is an error that names it', async (_, contents) => {
    await expect(readBlocklist(createTempFile(contents, 'scams'))).rejects.toMatchObject({
      code: 'INVALID_INPUT',
      message: expect.stringContaining('scams'),
    });
  });

  test('of arbitrary text is read, or rejected as invalid input', async () => {
    const pieces = [
      first,
      second,
      '0x',
      'address',
      'label',
      '1',
      ...'\n\r,;"[]{}:# \uFEFF\0é'.split(''),
    ];
    await fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), async (parts) => {
        const result = await readBlocklist(createTempFile(parts.join(''))).catch((error) => error);
        expect(result instanceof Error ? result.isInputError : result.size > 0).toBe(true);
      }),
      { numRuns: 60 },
    );
  });
});

test.each([['scams.txt'], [['lists/scams.txt']], [['']], [[{ category: 'scam' }]], [null]])(
  'the option blocklist: %j is an error',
  async (blocklist) => {
    await expect(bundled.score(createMinerHistory(2), { blocklist })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option: 'blocklist',
    });
  },
);

describe('exposure', () => {
  function computeOracle(rows, account: string, listed: string[]) {
    const exposures = classifyTransfers(rows, account).flatMap((group) => {
      const counted = group.transfers.filter(({ isDust, isSolicited }) => !isDust || isSolicited);
      const exposed = counted.filter(({ counterparty }) => listed.includes(counterparty));
      if (exposed.length === 0 || !(group.isUsed || group.isFunded)) return [];
      const sumAmounts = (transfers, isOutgoing: boolean) =>
        transfers.reduce((sum, row) => sum + (row.isOutgoing === isOutgoing ? row.amount : 0), 0);
      const [received, sent] = [sumAmounts(exposed, false), sumAmounts(exposed, true)];
      const exposure = {
        received,
        receivedShare: received && received / sumAmounts(counted, false),
        sent,
        sentShare: sent && sent / sumAmounts(counted, true),
        hashes: exposed.map(({ hash }) => hash).toSorted(),
      };
      return [[group.asset, exposure]];
    });
    return Object.fromEntries(exposures);
  }

  test('matches the oracle', async () => {
    const addresses = [1, 2, 3, 4].map(createAddress);
    const blocklist = addresses.slice(2);
    await fc.assert(
      fc.asyncProperty(createMixedLedgerArbitrary(5, 30), async (rows) => {
        using graphs = await createGraphs(rows, { addresses, activity: true });
        const exposures = await computeExposure(graphs, { blocklist, evidence: 'all' });
        for (const [index, address] of graphs.names.entries()) {
          const entries = exposures[index].map((exposure) => {
            const { asset, received, receivedShare, sent, sentShare, transactions } = exposure;
            expect(exposure.transactionCount).toBe(transactions.length);
            const hashes = transactions.map(({ hash }) => hash).toSorted();
            return [asset, { received, receivedShare, sent, sentShare, hashes }];
          });
          expect(Object.fromEntries(entries)).toEqual(computeOracle(rows, address, blocklist));
        }
      }),
    );
  });

  test.each([
    ['the bundled model', undefined],
    ['a model that reads no tokens', join(root, 'test', 'fixtures', 'flow-v1.model')],
  ])('has real tokens, and no dust, zero-value or forged rows, with %s', async (_, modelPath) => {
    const rows = [
      createPayment(0, [5, 1], 3),
      createPayment(2, [9, 1], 0.0001),
      createPayment(4, [9, 1], 0.01, usdt),
      createPayment(6, [1, 9], 0, usdt),
      createPayment(8, [1, 5], 2),
      // In the block of the account's own transaction.
      createPayment(9, [1, 9], 500, forgedToken),
      createPayment(10, [1, 8], 300, usdt),
      createPayment(12, [1, 5], 100, usdt, 1),
      createPayment(14, [1, 8], 7, rareToken, 1),
    ].flat();
    using detector = await loadDetector(modelPath);
    const [{ exposure }] = await detector.score(rows, {
      addresses: [createAddress(1)],
      blocklist: [8, 9].map(createAddress),
    });
    expect(exposure).toMatchObject([
      { asset: rareToken, received: 0, sent: 7, sentShare: 1 },
      { asset: usdt, received: 0, sent: 300, sentShare: 0.75, counterparties: [{ sent: 300 }] },
    ]);
  });
});

describe('a verdict with a block list', () => {
  const [collector, miner, pool, unknown] = [1, 2, 997, 3].map(createAddress);
  const rows = [...createCollectorHistory(1), ...createMinerHistory(2)];
  const addresses = [collector, miner, pool, unknown];
  const blocklist = createBlocklist([{ address: pool, list: 'scams', category: 'heist' }, unknown]);

  test('keeps its score, is flagged if listed, and is the same from the scorer', async () => {
    const plain = await bundled.score(rows, { addresses, evidence: true });
    const verdicts = await bundled.score(rows, { addresses, blocklist, evidence: true });
    expect(verdicts.map(({ score }) => score)).toEqual(plain.map(({ score }) => score));
    expect(verdicts[0]).toEqual({ ...plain[0], exposure: [] });
    expect(verdicts[1]).toMatchObject({
      ...plain[1],
      exposure: [{ asset: 'ETH', receivedShare: 1, sent: 0, transactionCount: 108 }],
    });
    expect(verdicts[1].exposure[0].transactions).toHaveLength(5);
    expect(verdicts[2]).toMatchObject({
      status: 'flagged',
      reasons: ['on the block list scams as heist', ...plain[2].reasons],
      listing: { list: 'scams', category: 'heist' },
    });
    expect(verdicts[3]).toMatchObject({ status: 'flagged', score: null });

    const scoreAccount = createScorer(bundled, { blocklist, evidence: true });
    for (const address of addresses) {
      const history = rows.filter(({ from, to }) => from === address || to === address);
      const options = { addresses: [address], blocklist, evidence: true };
      expect([await scoreAccount(address, history)]).toEqual(await bundled.score(history, options));
    }
  });

  test('keeps its listing where a large run drops the reasons', async () => {
    const others = createArray(1100, (id) => createTransfer(5000 + id, 4000, id));
    const ledger = createTempFile(toCsv([...rows, ...others]));
    const graphs = streamGraphs(ledger, { allAccounts: true, memory: '1MB' });
    const verdicts = await bundled.score(graphs, { blocklist: [miner] });
    expect(verdicts.find(({ address }) => address === miner)).toMatchObject({
      status: 'flagged',
      reasons: ['on the block list'],
    });
  });

  test('is refused for an address on the allow list too, and in a cluster job', async () => {
    expect(() => createScorer(bundled, { blocklist, allow: [miner, pool] })).toThrow(
      `${pool} is on both allow and blocklist (scams)`,
    );
    const job = { command: 'score', options: { blocklist } };
    await expect(
      planClusterJob(job, ['from', 'to', 'value', 'timestamp'], { allAccounts: true }),
    ).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', option: 'blocklist' });
  });

  test('has the same further columns in every table format', async () => {
    const cwd = createTempDirectory({
      'ledger.csv': toCsv([createTransfer(7, 2, 0, 1), createTransfer(8, 2, 1, 3)]),
      'a.csv': `address,category\n${createAddress(7)},=heist\n`,
      'b.json': JSON.stringify([absent]),
    });
    const args = 'score ledger.csv --all-accounts --blocklist a.csv --blocklist b.json'.split(' ');
    const lines = runCli(args, { cwd }).stdout.trim().split('\n');
    expect(lines[0]).toMatch(
      /,model,list,category,exposureReceived,exposureReceivedShare,exposureSent,exposureSentShare,exposure$/,
    );
    const text = `received 1 ETH (25%) from listed ${createAddress(7)}`;
    expect(lines[1]).toContain(`,,,1,0.25,0,0,${text}`);
    expect(lines[2]).toMatch(/,flagged,.*,a\.csv,"?'=heist"?,0,0,0,0,$/);

    for (const name of ['out.parquet', 'out.arrow']) runCli([...args, '--out', name], { cwd });
    const table = await readParquet(join(cwd, 'out.parquet'));
    expect(table).toMatchObject([
      { list: null, exposureReceived: 1, exposureReceivedShare: 0.25, exposure: text },
      { status: 'flagged', list: 'a.csv', category: '=heist' },
      { list: null, exposureSent: 0 },
    ]);
    expect(tableFromIPC(readFileSync(join(cwd, 'out.arrow'))).toArray()).toEqual(table);
    const verdicts = JSON.parse(runCli([...args, '--json'], { cwd }).stdout);
    expect((await toArrowTable(verdicts)).toArray()).toEqual(table);
  });
});
