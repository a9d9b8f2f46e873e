// The latency of scoring one account, and the throughput of the example service.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import autocannon from 'autocannon';
import { createScorer, loadDetector, type Transactions } from 'tsgn';
import { getElement, range } from '../../src/util/collections.ts';
import type { Context } from '../context.ts';
import { generateAccounts, toApiRows, toJson } from '../service/requests.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';

const root = join(import.meta.dirname, '..', '..');
const accounts = generateAccounts(200);

async function printLatency(): Promise<void> {
  const detector = await loadDetector();
  const allow = range(0, 200_000).map((id) => `0x${id.toString(16).padStart(40, '0')}`);
  const allowLists = [
    ['None', undefined],
    ['200,000 addresses', allow],
    ['The same, frozen', Object.freeze([...allow])],
  ] as const;
  printHeader(
    'One account of 100 transactions, with reasons',
    'Allow list',
    'First call',
    'Median',
    '99th percentile',
  );
  for (const [name, list] of allowLists) {
    const seconds = new Float64Array(10_000);
    for (const call of seconds.keys()) {
      const { address, transactions } = getElement(accounts, call % accounts.length);
      const start = performance.now();
      await detector.score(transactions, { addresses: [address], allow: list });
      seconds[call] = (performance.now() - start) / 1000;
    }
    const sorted = seconds.toSorted();
    const times = [getElement(seconds, 0), getElement(sorted, 5000), getElement(sorted, 9900)];
    printRow(name, ...times.map(formatDuration));
  }
}

async function printLatencyByRowForm(): Promise<void> {
  const scoreAccount = createScorer(await loadDetector());
  const forms = [
    ['Plain objects', accounts.map(({ transactions }) => transactions)],
    [
      "An explorer's rows of all three kinds",
      accounts.map(({ transactions }) => toApiRows(transactions)),
    ],
  ] as const;
  printHeader('One account of 100 rows, through a scorer', 'Rows', 'Median');
  for (const [name, histories] of forms) {
    const seconds = new Float64Array(3000);
    for (const call of seconds.keys()) {
      const index = call % accounts.length;
      const start = performance.now();
      await scoreAccount(
        getElement(accounts, index).address,
        getElement<Transactions>(histories, index),
      );
      seconds[call] = (performance.now() - start) / 1000;
    }
    printRow(name, formatDuration(getElement(seconds.toSorted(), seconds.length / 2)));
  }
}

/** Starts the server `script` and loads it for `seconds`, sampling its resident memory six times. */
async function runLoadTest(script: string, seconds: number) {
  const server = spawn(process.execPath, [join(root, script)], {
    env: { ...process.env, PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const megabytes: number[] = [];
  const readMemory = () => {
    const status = process.platform === 'linux' ? readFileSync(`/proc/${server.pid}/status`) : '';
    megabytes.push(Number(/VmRSS:\s*(\d+)/.exec(String(status))?.[1]) / 1000);
  };
  let timer: NodeJS.Timeout | undefined;
  try {
    const url = `${/http:\S+/.exec(String(await once(server.stdout, 'data')))?.[0]}/score`;
    const settings = {
      url,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      connections: 16,
      requests: accounts.map((account) => ({ body: toJson(account) })),
    } as const;
    await autocannon({ ...settings, duration: 2 });
    timer = setInterval(readMemory, (1000 * seconds) / 6.05);
    const result = await autocannon({ ...settings, duration: seconds });
    return { ...result, perSecond: result.requests.total / result.duration, megabytes };
  } finally {
    clearInterval(timer);
    server.kill();
  }
}

export async function runServiceSuite({ isSlow }: Context): Promise<void> {
  await printLatency();
  await printLatencyByRowForm();
  const seconds = isSlow ? 60 : 6;
  const empty = await runLoadTest('bench/service/empty-route.mjs', seconds);
  const scoring = await runLoadTest('examples/service.mjs', seconds);
  printHeader(
    `16 connections on loopback for ${seconds} s`,
    'Route',
    'Requests a second',
    'Of the empty one',
    '99th percentile',
    'Errors',
    'Memory through the run, MB',
  );
  for (const [name, result] of Object.entries({ Empty: empty, Scoring: scoring })) {
    printRow(
      name,
      formatCount(result.perSecond),
      `${formatCount((100 * result.perSecond) / empty.perSecond)}%`,
      formatDuration(result.latency.p99 / 1000),
      result.errors + result.non2xx,
      result.megabytes.map(formatCount).join(', '),
    );
  }
}
