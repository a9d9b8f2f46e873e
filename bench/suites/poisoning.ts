// The recall and the false findings of the search for address poisoning, and the time of a recipient check.

import { hash } from 'node:crypto';
import { join } from 'node:path';
import * as tsgn from 'tsgn';
import { range } from '../../src/util/collections.ts';
import type { Context } from '../context.ts';
import { measurePlantedAttempts } from '../poisoning/planted-attempts.ts';
import { formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCall } from '../timing.ts';

const deriveAddress = (seed: number) => `0x${hash('sha256', String(seed)).slice(0, 40)}`;

async function printRecipientCheck(): Promise<void> {
  const sender = deriveAddress(-1);
  const history = range(0, 10_000).map((index) => ({
    from: sender,
    to: deriveAddress(index),
    amount: 1 + index / 1000,
    timestamp: 1_700_000_000 + 12 * index,
  }));
  const loadHistory = async () => (await tsgn.createRecipientChecker(sender, history)).release();
  using checker = await tsgn.createRecipientChecker(sender, history);
  printHeader('A recipient check against 10,000 transfers', 'Call', 'Time');
  printRow('Loading the history', formatDuration(await timeCall(loadHistory)));
  for (const [status, createRecipient] of Object.entries({
    known: (payee: string) => payee,
    lookalike: (payee: string) => `${payee.slice(0, 5)}${sender.slice(5, -4)}${payee.slice(-4)}`,
    new: (payee: string) => `0x${hash('sha1', payee)}`,
  })) {
    const recipients = history.slice(0, 1000).map(({ to }) => createRecipient(to));
    const checkAll = () => recipients.map((recipient) => checker.check(recipient));
    if (checkAll().filter((check) => check.status === status).length < 990)
      throw new Error(`Fewer than 99% of the recipients have the expected status ${status}.`);
    const seconds = (await timeCall(checkAll)) / recipients.length;
    printRow(`One check, status ${status}`, `${(seconds * 1e6).toPrecision(2)} µs`);
  }
}

async function printRecall(dataDirectory: string): Promise<void> {
  printHeader(
    'Real look-alike pairs, planted in real histories',
    'Histories',
    'Kind',
    'Found',
    'Planted',
  );
  for (const cohort of ['legacy', 'matched']) {
    for (const { kind, foundCount, plantedCount } of await measurePlantedAttempts(
      dataDirectory,
      cohort,
      8,
    ))
      printRow(cohort, kind, formatCount(foundCount), formatCount(plantedCount));
  }
}

async function printFindings(dataDirectory: string): Promise<void> {
  const kinds = ['dust', 'zero-value', 'fake-token'];
  printHeader(
    'Attempts in real data',
    'Input',
    ...kinds,
    'Victims',
    'Unverified genuine address',
    'Look-alikes paid',
  );
  const findInCohort = (cohort: string, options: tsgn.ReadGraphsOptions) => {
    const directory = join(dataDirectory, 'cohorts', cohort);
    const labels = options.allAccounts ? undefined : join(directory, 'labels.csv');
    const readOptions = { ...options, labels, onWarning() {} };
    return tsgn.findPoisoning(tsgn.streamGraphs(join(directory, '*.parquet'), readOptions));
  };
  for (const [name, attempts] of Object.entries({
    'legacy, before 2022': await findInCohort('legacy', { until: '2021-12-31' }),
    'legacy, all': await findInCohort('legacy', {}),
    matched: await findInCohort('matched', {}),
    'blocks-2026': await findInCohort('blocks-2026', { allAccounts: true }),
    'etherscan-new.csv': await tsgn.findPoisoning(
      tsgn.streamGraphs(join(dataDirectory, 'exports', 'tokens', 'etherscan-new.csv')),
    ),
  })) {
    const paidAttempts = attempts.filter(({ payments }) => payments.length > 0);
    const counts = [
      ...kinds.map((kind) => attempts.filter((attempt) => attempt.kind === kind).length),
      new Set(attempts.map(({ victim }) => victim)).size,
      attempts.filter(({ isGenuineVerified }) => !isGenuineVerified).length,
      new Set(paidAttempts.map(({ lookalike }) => lookalike)).size,
    ];
    printRow(name, ...counts.map(formatCount));
  }
}

export async function runPoisoningSuite({ dataDirectory }: Context): Promise<void> {
  await printRecipientCheck();
  if (!dataDirectory) {
    console.log('\nThe findings in real data need TSGN_DATA.');
    return;
  }
  await printRecall(dataDirectory);
  await printFindings(dataDirectory);
}
