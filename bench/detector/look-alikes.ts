// Generated ordinary accounts that collect payments and sweep them, as phishing accounts do.

import { createRandom } from '../../src/util/random.ts';
import { type History, secondsPerDay } from './histories.ts';

const fee = 0.00042;

interface CollectorPlan {
  paymentCount: number;
  dayCount: number;
  createPayment(index: number): { counterparty: number; amount: number };
  sweepDelaySeconds: number;
}

function generateCollector(
  seed: number,
  createPlan: (drawLogUniform: (min: number, max: number) => number) => CollectorPlan,
): History {
  const random = createRandom(seed);
  const plan = createPlan((min, max) => min * (max / min) ** random());
  const times = Array.from({ length: Math.round(plan.paymentCount) }, () =>
    Math.floor(plan.dayCount * secondsPerDay * random()),
  ).toSorted((a, b) => a - b);
  const history: History = [];
  let [balance, sweepTime] = [0, Infinity];
  for (const [index, timestamp] of times.entries()) {
    const payment = plan.createPayment(index);
    history.push({ direction: 'in', timestamp, ...payment });
    balance += payment.amount;
    sweepTime = Math.min(sweepTime, timestamp + Math.ceil(plan.sweepDelaySeconds));
    if (sweepTime >= (times[index + 1] ?? Infinity)) continue;
    history.push({
      direction: 'out',
      counterparty: 0,
      amount: balance - fee,
      timestamp: sweepTime,
    });
    [balance, sweepTime] = [0, Infinity];
  }
  return history;
}

/** 10 to 300 customers who pay once, at prices in another currency; swept every 1 to 14 days. */
export const generateMerchant = (seed: number, dayRange: [number, number]) =>
  generateCollector(seed, (draw) => {
    const price = draw(0.02, 1);
    return {
      paymentCount: draw(10, 300),
      dayCount: draw(...dayRange),
      createPayment: (index) => ({
        counterparty: 1 + index,
        amount: Number((price * draw(0.3, 3)).toFixed(6)),
      }),
      sweepDelaySeconds: draw(1, 14) * secondsPerDay,
    };
  });

/** 2 to 40 deposits from up to three wallets, each swept to the exchange within two hours. */
export const generateDepositAddress = (seed: number) =>
  generateCollector(seed, (draw) => {
    const size = draw(0.1, 20);
    return {
      paymentCount: draw(2, 40),
      dayCount: draw(10, 700),
      createPayment: () => ({
        counterparty: Math.floor(draw(1, 4)),
        amount: Number((size * draw(0.3, 3)).toFixed(2)),
      }),
      sweepDelaySeconds: draw(120, 7200),
    };
  });
