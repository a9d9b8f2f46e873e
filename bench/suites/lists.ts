import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Blocklist,
  computeExposure,
  createScorer,
  findCampaigns,
  loadDetector,
  readBlocklist,
  readGraphs,
} from 'tsgn';
import { getElement } from '../../src/util/collections.ts';
import { createRandom } from '../../src/util/random.ts';
import type { Context } from '../context.ts';
import { generateAccounts, toApiRows } from '../service/requests.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { median } from '../timing.ts';

const formatShare = (part: number, total: number) =>
  `${((100 * part) / total).toFixed(1)}% (${formatCount(part)} of ${formatCount(total)})`;

async function measureReach(directory: string): Promise<void> {
  const inputs = ['transactions.parquet', 'tokens.parquet'].map((name) => join(directory, name));
  const labels = join(directory, 'labels.csv');
  const rows = readFileSync(labels, 'utf8').trim().split(/\r?\n/).slice(1);
  const selectAddresses = (label: string) =>
    rows.filter((row) => row.endsWith(`,${label}`)).map((row) => row.slice(0, row.indexOf(',')));
  const random = createRandom(1);
  const phishing = selectAddresses('1')
    .map((address) => ({ address, key: random() }))
    .toSorted((a, b) => a.key - b.key)
    .map(({ address }) => address);
  const blocklist = phishing.slice(0, phishing.length >> 1);
  const [unlisted, ordinary] = [phishing.slice(blocklist.length), selectAddresses('0')];

  using graphs = await readGraphs(inputs, { labels, activity: true });
  const exposures = await computeExposure(graphs, { blocklist });
  const exposed = new Set(graphs.names.filter((_, index) => exposures[index]?.length));
  printHeader(
    'legacy, with half of its phishing accounts listed',
    'Flagged by',
    'Other phishing accounts reached',
    'Ordinary accounts reached',
    'Campaigns',
    'Members that are phishing',
  );
  for (const [name, detector] of [
    ['The list alone', false],
    ['With the bundled model, which was trained on these accounts', undefined],
  ] as const) {
    const members = await findCampaigns(inputs, { labels, blocklist, detector });
    const memberSet = new Set(members.map(({ address }) => address));
    const reached = exposed.union(memberSet);
    const formatReach = (addresses: string[]) =>
      formatShare(reached.intersection(new Set(addresses)).size, addresses.length);
    printRow(
      name,
      formatReach(unlisted),
      formatReach(ordinary),
      formatCount(members.at(-1)?.campaign ?? 0),
      formatShare(memberSet.intersection(new Set(phishing)).size, memberSet.size),
    );
  }
}

/** Returns the median seconds of a call without and with `blocklist`, which are sampled alternately. */
async function timeScorers(blocklist: Blocklist, usesApiRows: boolean): Promise<number[]> {
  using detector = await loadDetector();
  const scorers = [createScorer(detector), createScorer(detector, { blocklist })];
  const requests = generateAccounts(1000).map(({ address, transactions }) => ({
    address,
    rows: usesApiRows ? toApiRows(transactions) : transactions,
  }));
  const samples = scorers.map((): number[] => []);
  for (let round = 0; round < 8; round++) {
    // Each request goes to one scorer per round, so that neither finds it in the processor's cache.
    for (const [index, { address, rows }] of requests.entries()) {
      const scorerIndex = (index + round) % 2;
      const startMs = performance.now();
      await getElement(scorers, scorerIndex)(address, rows);
      if (round > 1) getElement(samples, scorerIndex).push((performance.now() - startMs) / 1000);
    }
  }
  return samples.map(median);
}

async function measureOverhead(tempDirectory: string): Promise<void> {
  const addresses = Array.from(
    { length: 1e6 },
    (_, seed) => `0x${createHash('sha1').update(String(seed)).digest('hex')}`,
  );
  // One account in 20 has a listed counterparty.
  for (const [index, { address, transactions }] of generateAccounts(50).entries()) {
    const { from, to } = getElement(transactions, 0);
    addresses[index] = from === address ? to : from;
  }
  const path = join(tempDirectory, 'blocklist.txt');
  writeFileSync(path, addresses.join('\n'));
  const startMs = performance.now();
  const blocklist = await readBlocklist(path);
  const loadSeconds = (performance.now() - startMs) / 1000;
  printHeader(
    `A scorer's call on 100 rows; ${formatCount(blocklist.size)} addresses load in ${formatDuration(loadSeconds)}`,
    'Rows',
    'Without a list',
    'With the list',
    'Added',
  );
  for (const usesApiRows of [false, true]) {
    const [without = NaN, withList = NaN] = await timeScorers(blocklist, usesApiRows);
    printRow(
      usesApiRows ? "An explorer's transactions and token transfers" : 'Transactions',
      formatDuration(without),
      formatDuration(withList),
      `${(100 * (withList / without - 1)).toFixed(1)}%`,
    );
  }
}

export async function runListsSuite({ dataDirectory, tempDirectory }: Context): Promise<void> {
  await measureOverhead(tempDirectory);
  if (dataDirectory) await measureReach(join(dataDirectory, 'cohorts', 'legacy'));
  else console.log('The reach of a block list needs TSGN_DATA.');
}
