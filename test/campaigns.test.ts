import { join } from 'node:path';
import * as fc from 'fast-check';
import { createGraphs, findCampaigns, loadDetector } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, parseCsv, readParquet, runCli, toCsv } from './support/files.ts';
import { createCollectorHistory, createMinerHistory } from './support/histories.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';
import {
  classifyTransfers,
  createMixedLedgerArbitrary,
  createPayment,
  forgedToken,
  usdt,
} from './support/real-transfers.ts';

const summarize = (members) =>
  members.map(({ campaign, address, sharedRecipient }) => [
    campaign,
    Number(address),
    sharedRecipient && Number(sharedRecipient),
  ]);

/** Compares all pairs of `listed`, and merges groups until none changes. */
function computeOracle(rows, listed: string[], servicePayers: number) {
  const listGroups = (account: string) =>
    classifyTransfers(rows, account).map((group) => ({
      token: group.isKnown ? '' : group.asset,
      order: group.asset === 'ETH' ? '' : group.asset,
      isUsed: group.isUsed,
      transfers: group.transfers.filter(({ isDust }) => !isDust),
    }));
  const listPayers = (groups) =>
    groups.flatMap(({ transfers }) =>
      transfers.flatMap((t) => (t.isOutgoing ? [] : t.counterparty)),
    );
  const isService = (address: string, token: string) =>
    !listed.includes(address) &&
    ['', token].some((key) => {
      const payers = listPayers(listGroups(address).filter((group) => group.token === key));
      return new Set(payers).difference(new Set(listed)).size >= servicePayers;
    });
  const listForwards = (account: string) =>
    listGroups(account)
      .filter(({ isUsed }) => isUsed)
      .toSorted((a, b) => Number(a.order > b.order) - Number(a.order < b.order))
      .flatMap(({ token, transfers }) => {
        const sumIf = (isMatch) =>
          transfers.reduce((sum, t) => sum + (isMatch(t) ? t.amount : 0), 0);
        const funds = Math.max(
          sumIf((t) => t.isOutgoing),
          sumIf((t) => !t.isOutgoing),
        );
        return [...new Set<string>(transfers.map(({ counterparty }) => counterparty))]
          .filter((address) => sumIf((t) => t.isOutgoing && t.counterparty === address) > funds / 2)
          .filter((address) => !isService(address, token))
          .map((address) => `${address} ${token}`);
      });
  const isPaidBy = (a: string, b: string) =>
    listPayers(listGroups(a).filter(({ isUsed }) => isUsed)).includes(b);
  const areLinked = (a: string, b: string) =>
    isPaidBy(a, b) ||
    isPaidBy(b, a) ||
    listForwards(a).some((key) => listForwards(b).includes(key));

  let groups: string[][] = [];
  for (const address of listed) {
    const linked = groups.filter((group) => group.some((other) => areLinked(address, other)));
    groups = groups.filter((group) => !linked.includes(group));
    groups.push([address, ...linked.flat()].toSorted());
  }
  return groups
    .filter((group) => group.length > 1)
    .toSorted((a, b) => b.length - a.length || Number(a[0]) - Number(b[0]))
    .flatMap((group, index) =>
      group.map((address) => {
        const shared = listForwards(address).find((key) =>
          group.some((other) => other !== address && listForwards(other).includes(key)),
        );
        return [index + 1, Number(address), shared ? Number(shared.split(' ')[0]) : null];
      }),
    );
}

test('the campaigns of listed accounts match the oracle, in any row order', async () => {
  const blocklist = [1, 2, 3, 4, 5, 6].map(createAddress);
  let sharedCount = 0;
  await fc.assert(
    fc.asyncProperty(
      createMixedLedgerArbitrary(10, 40),
      fc.integer({ min: 1, max: 2 }),
      fc.boolean(),
      async (rows, servicePayers, isReversed) => {
        const options = { blocklist, addresses: blocklist, detector: false, servicePayers };
        const members = await findCampaigns(isReversed ? rows.toReversed() : rows, options);
        expect(summarize(members)).toEqual(computeOracle(rows, blocklist, servicePayers));
        sharedCount += members.filter(({ sharedRecipient }) => sharedRecipient).length;
      },
    ),
  );
  expect(sharedCount).toBeGreaterThan(10);
});

describe('two listed accounts', () => {
  const blocklist = [1, 2, 3].map(createAddress);
  const funding = [createPayment(0, [11, 1], 5), createPayment(1, [12, 2], 5)].flat();
  const forwarding = [createPayment(2, [1, 50], 4), createPayment(3, [2, 50], 4)].flat();
  const createCustomers = (amount: number) =>
    createArray(5, (id) => createPayment(4 + id, [20 + id, 50], amount)).flat();
  const findMembers = async (rows, options = {}) =>
    summarize(
      await findCampaigns([...funding, ...rows], { blocklist, detector: false, ...options }),
    );
  const pair = [1, 2].map((id) => [1, id, 50]);

  test('are linked by a recipient, in ether or a token, which dust does not make a service', async () => {
    expect(await findMembers([...forwarding, ...createCustomers(0.0001)])).toEqual(pair);
    const rows = [createPayment(2, [1, 50], 4), createPayment(3, [2, 50], 900, usdt, 2)].flat();
    expect(await findMembers(rows)).toEqual(pair);
  });

  test('are not linked by a service, even if its customers are not selected', async () => {
    const rows = [...forwarding, ...createCustomers(1)];
    expect(await findMembers(rows, { addresses: blocklist })).toEqual([]);
    expect(await findMembers(rows, { servicePayers: 6 })).toEqual(pair);
    expect(await findMembers(forwarding, { allow: [createAddress(50)] })).toEqual([]);
  });

  test('are not linked by a contract that both call', async () => {
    const addCallData = (row) => ({ ...row, input: row.asset === 'ETH' ? '0x12345678' : '0x' });
    expect(await findMembers(forwarding.map(addCallData))).toEqual([]);
    const createTransfers = (callee: string) =>
      [1, 2].flatMap((id) => {
        const [call, transfer] = createPayment(id + 1, [id, 50], 900, usdt, id);
        return [{ ...call, to: callee }, transfer].map(addCallData);
      });
    expect(await findMembers(createTransfers(createAddress(60)))).toEqual([]);
    expect(await findMembers(createTransfers(usdt))).toEqual(pair);
  });

  test("are not linked by a third one's dust, zero-value or forged transfers", async () => {
    const rows = [1, 2].flatMap((id) => [
      ...createPayment(10 * id, [3, id], 0.0001),
      ...createPayment(10 * id + 2, [id, 3], 0, usdt, 3),
      ...createPayment(10 * id + 4, [3, id], 900, forgedToken, 3),
      ...createPayment(10 * id + 6, [id, 50], 900, forgedToken, 3),
    ]);
    expect(await findMembers(rows)).toEqual([]);
  });
});

describe('with the bundled model', () => {
  // Both collectors sweep into the account 999.
  const rows = [1, 5].flatMap(createCollectorHistory).concat(createMinerHistory(2));

  test('a flagged recipient with very many payers is a service, unless it is listed', async () => {
    const customers = createArray(60, (id) => createTransfer(7000 + id, 999, 900 * id, 1.37 + id));
    const ledger = [...rows, ...customers, createTransfer(999, 998, 60_000, 1895)];
    const options = { addresses: [1, 5, 999].map(createAddress), falseAlarmRate: 0.5 };
    const verdicts = await (await loadDetector()).score(ledger, options);
    expect(verdicts.map(({ status }) => status)).toEqual(['flagged', 'flagged', 'flagged']);
    expect(await findCampaigns(ledger, options)).toEqual([]);
    const blocklist = [createAddress(999)];
    expect(await findCampaigns(ledger, { ...options, blocklist })).toHaveLength(3);
  });

  test('the command gives the same rows from a pipe, in batches, and for each file', async () => {
    const members = await findCampaigns(rows);
    expect(summarize(members)).toEqual([1, 5].map((id) => [1, id, 999]));
    const cwd = createTempDirectory({
      'files/a.csv': toCsv(createCollectorHistory(1)),
      'files/b.csv': toCsv(createCollectorHistory(5)),
    });
    const args = ['campaigns', '-', '--memory', '1MB'];
    const { stdout } = runCli(args, { input: toCsv(rows) });
    expect(stdout).toMatch(/^campaign,address,sharedRecipient,size,score,list,category\n/);
    expect(parseCsv(stdout).map(({ address }) => Number(address))).toEqual([1, 5]);
    runCli(['campaigns', 'files', '--per-file', '--out', 'out.parquet'], { cwd });
    expect(summarize(await readParquet(join(cwd, 'out.parquet')))).toEqual(summarize(members));
  });

  test('invalid options are errors that name them', async () => {
    const cases = [
      ['blocklist', rows, { detector: false }],
      ['shard', rows, { shard: '1/2' }],
      ['servicePayers', rows, { servicePayers: 0 }],
      ['since', rows, { since: '2030-01-01' }],
      ['perFile', rows, { perFile: true }],
      ['detector', createPayment(0, [1, 2], 5, usdt), { asset: usdt }],
      ['inputs', await createGraphs(rows), {}],
    ];
    for (const [option, input, options] of cases)
      await expect(findCampaigns(input, options)).rejects.toMatchObject({ option });
  });
});
