// The choice of device for whole commands, and how a GPU's time grows with one graph.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readGraphs, train } from 'tsgn';
import { getElement } from '../../src/util/collections.ts';
import type { Context } from '../context.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { runCli } from '../timing.ts';
import { timeInference } from './networks.ts';

/** Accounts that each exchange `paymentCount` payments with as many other addresses. */
function writeHubs({ tempDirectory }: Context, accountCount: number, paymentCount: number) {
  const [ledger, labels] = [join(tempDirectory, 'hubs.csv'), join(tempDirectory, 'hub-labels.csv')];
  const accounts = Array.from({ length: accountCount }, (_, account) => account);
  const rows = accounts.flatMap((account) =>
    Array.from({ length: paymentCount }, (_, payment) => {
      const ends = [`a${account}`, `p${account}-${payment}`];
      const amount = 1 + ((7 * payment + account) % 13);
      return [
        ...(payment % 3 === 0 ? ends : ends.toReversed()),
        amount,
        1.6e9 + 60 * payment,
      ].join();
    }),
  );
  writeFileSync(ledger, ['from,to,amount,timestamp', ...rows].join('\n'));
  writeFileSync(
    labels,
    ['address,label', ...accounts.map((account) => `a${account},${account % 2}`)].join('\n'),
  );
  return { ledger, labels };
}

function timeChoices(context: Context): void {
  printHeader(
    '`tsgn train` for 30 epochs on each device, process wall time',
    'Accounts x payments',
    'Method',
    'Threads',
    'cpu',
    'cuda',
    'auto',
    'Its choice',
    'Over the faster',
  );
  const cases = [
    [640, 16, 'diffpool', undefined],
    [320, 1024, 'diffpool', undefined],
    [320, 1024, 'diffpool', 2],
    [320, 1024, 'i2bgnn', undefined],
    [160, 8192, 'u2gnn', undefined],
    [160, 8192, 'tegdetector', 2],
  ] as const;
  for (const [accountCount, paymentCount, method, threads] of cases) {
    const { ledger, labels } = writeHubs(context, accountCount, paymentCount);
    const flags = [
      [
        'train',
        ledger,
        '--labels',
        labels,
        '--method',
        method,
        '--epochs',
        '30',
        '--patience',
        '30',
      ],
      ['--out', join(context.tempDirectory, 'hubs.model'), '--overwrite'],
      threads ? ['--threads', String(threads)] : [],
    ].flat();
    const runOn = (device: string) => runCli([...flags, '--device', device], 600);
    const [cpu, cuda, auto] = [runOn('cpu'), runOn('cuda'), runOn('auto')];
    printRow(
      `${formatCount(accountCount)} x ${formatCount(paymentCount)}`,
      method,
      threads ?? 'all',
      ...[cpu, cuda, auto].map(({ seconds }) => formatDuration(seconds)),
      /Device: (\w+)/.exec(auto.stderr)?.[1] ?? '',
      `${(auto.seconds / Math.min(cpu.seconds, cuda.seconds)).toFixed(2)}x`,
    );
  }
}

async function timeGrowth(context: Context): Promise<void> {
  const sizes = [25_000, 250_000];
  const { device } = context;
  printHeader(
    `Inference for one graph on ${device}`,
    'Method',
    ...sizes.map((size) => `${formatCount(size)} nodes`),
    'Ratio',
    'Ratio from transactions',
  );
  const { ledger, labels } = writeHubs(context, 20, 8);
  const examples = await readGraphs(ledger, { labels });
  const hubs = [];
  for (const size of sizes)
    hubs.push(await readGraphs(writeHubs(context, 1, size - 1).ledger, { addresses: ['a0'] }));
  const unlimited = { maxLinks: 250_000 };
  for (const options of [
    { method: 'diffpool', variant: 'tsgn', classifier: 'network' },
    { method: 'diffpool', variant: 'temporal', classifier: 'network' },
    { method: 'u2gnn', variant: 'tsgn', classifier: 'network' },
    { method: 'tegdetector', ...unlimited },
    { method: 'i2bgnn', ...unlimited },
    { method: 'mcgc', ...unlimited },
  ] as const) {
    const model = await train(examples, { ...options, device, epochs: 1 });
    const timings = [];
    for (const graphs of hubs) timings.push(await timeInference(graphs, model));
    const [small, large] = [getElement(timings, 0), getElement(timings, 1)];
    const ratios = [large.network / small.network, large.total / small.total];
    const name = 'variant' in options ? `${options.method}, ${options.variant}` : options.method;
    printRow(
      name,
      formatDuration(small.network),
      formatDuration(large.network),
      ...ratios.map((ratio) => `${ratio.toFixed(1)}x`),
    );
  }
}

export async function runDevicesSuite(context: Context): Promise<void> {
  if (context.rowFilter.test('growth')) await timeGrowth(context);
  if (context.device === 'cuda' && context.rowFilter.test('choice')) timeChoices(context);
}
