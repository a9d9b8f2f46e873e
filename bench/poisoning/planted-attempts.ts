// Plants the real look-alike pairs of cohorts/poisoning.csv in real histories. The genuine address
// of a pair replaces a random payee of a random account, and the attempt follows one of its payments.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as tsgn from 'tsgn';
import { getElement } from '../../src/util/collections.ts';
import { createRandom } from '../../src/util/random.ts';

const kinds = ['dust', 'zero-value', 'fake-token'] as const;
const usdt = '0xdac17f958d2ee523a2206206994597c13d831ec7';
const forgedToken = `0x${'f0'.repeat(20)}`;
/** From the same block to a year later. */
const delaysSeconds = [0, 12, 600, 86_400, 30 * 86_400, 365 * 86_400];

interface Row {
  from: string;
  to: string;
  amount: number;
  timestamp: number;
  tokenAddress: string | null;
  input: string | null;
}

function readPairs(dataDirectory: string) {
  const lines = readFileSync(join(dataDirectory, 'cohorts', 'poisoning.csv'), 'utf8')
    .trim()
    .split(/\r?\n/);
  return lines.slice(1).flatMap((line) => {
    const [, , lookalike = '', genuine = ''] = line.split(',');
    const isDifferent = Array.from(
      lookalike.slice(2),
      (digit, index) => digit !== genuine[index + 2],
    );
    const digitCount = isDifferent.indexOf(true) + isDifferent.toReversed().indexOf(true);
    return digitCount >= 7 ? { lookalike, genuine } : [];
  });
}

/** An activity has only the digests of its tokens, so every token becomes an unlisted one. */
function readHistory(graphs: tsgn.GraphSet, index: number): Row[] {
  const victim = graphs.targetOf(index);
  return graphs
    .getActivity(index)
    .transfers.filter(({ isFailed }) => !isFailed)
    .map(({ counterparty, isOutgoing, amount, timestamp, tokenDigest, hasCallData }) => ({
      from: isOutgoing ? victim : counterparty,
      to: isOutgoing ? counterparty : victim,
      amount,
      timestamp,
      tokenAddress: tokenDigest === null ? null : `0x${tokenDigest.toString(16).padEnd(40, 'a')}`,
      input: hasCallData ? '0xffffffff' : '0x',
    }));
}

function createAttempt(
  kind: tsgn.PoisoningKind,
  payment: Row,
  lookalike: string,
  random: () => number,
): Row {
  const delay = getElement(delaysSeconds, Math.floor(random() * delaysSeconds.length));
  const row = { ...payment, to: lookalike, timestamp: payment.timestamp + delay, input: null };
  const isVariant = random() < 0.5;
  if (kind === 'fake-token')
    return {
      ...row,
      tokenAddress: forgedToken,
      amount: isVariant ? 1 + 1e4 * random() : row.amount,
    };
  const tokenAddress = isVariant ? usdt : null;
  if (kind === 'zero-value') return { ...row, tokenAddress, amount: 0 };
  const amount = (isVariant ? 1 : 1e-3) * 10 ** (-6 * random());
  return { ...row, from: lookalike, to: payment.from, tokenAddress, amount };
}

/** Plants each pair `repeatCount` times for each kind. An attempt counts if its kind is right too. */
export async function measurePlantedAttempts(
  dataDirectory: string,
  cohort: string,
  repeatCount: number,
) {
  const directory = join(dataDirectory, 'cohorts', cohort);
  const options = { labels: join(directory, 'labels.csv'), activity: true, onWarning() {} };
  using graphs = await tsgn.readGraphs(join(directory, '*.parquet'), options);
  const random = createRandom(1);
  const pick = <Item>(items: readonly Item[]) => items[Math.floor(random() * items.length)];
  function pickPayment(): [Row[], Row] {
    for (;;) {
      const index = Math.floor(random() * graphs.size);
      const [rows, victim] = [readHistory(graphs, index), graphs.targetOf(index)];
      const payment = pick(rows.filter(({ to, amount }) => to !== victim && amount > 0));
      if (payment) return [rows, payment];
    }
  }
  const results = kinds.map((kind) => ({ kind, plantedCount: 0, foundCount: 0 }));
  const pairs = readPairs(dataDirectory);
  for (const { lookalike, genuine } of Array.from({ length: repeatCount }, () => pairs).flat()) {
    const [rows, payment] = pickPayment();
    const rename = (address: string) => (address === payment.to ? genuine : address);
    const history = rows.map((row) => ({ ...row, from: rename(row.from), to: rename(row.to) }));
    for (const result of results) {
      const planted = [...history, createAttempt(result.kind, payment, lookalike, random)];
      const attempts = await tsgn.findPoisoning(planted, { addresses: [payment.from] });
      const found = attempts.find((attempt) => attempt.lookalike === lookalike);
      result.plantedCount++;
      if (found?.genuine === genuine && found.kind === result.kind) result.foundCount++;
    }
  }
  return results;
}
