// A naive proportional trace. Amounts must be multiples of 0.001, so that balances are exact integers.

const toUnits = (amount: number) => Math.round(amount * 1000);

/** Returns the sets of simultaneous rows, in the order of the trace and in its direction. */
function listSteps(rows, isBackward: boolean) {
  const getKey = ({ timestamp, blockNumber = 0, transactionIndex = 0 }) =>
    (timestamp * 1000 + blockNumber) * 1000 + transactionIndex;
  const steps = [...Map.groupBy(rows, getKey)].toSorted(([a], [b]) => a - b);
  if (!isBackward) return steps.map(([, step]) => step);
  return steps
    .toReversed()
    .map(([, step]) => step.map((row) => ({ ...row, from: row.to, to: row.from })));
}

export function traceNaively(rows, options) {
  const { addresses: sources, hops: maxHops = Infinity, minAmount = 0 } = options;
  const { stop = [], blocklist = [], start } = options;
  const isBackward = options.direction === 'backward';
  const steps = listSteps(rows, isBackward);
  const accounts = new Map();
  const getAccount = (address: string) =>
    accounts.getOrInsert(address, { balance: 0, traced: 0, unlisted: 0, cutOff: 0 });
  const carrying = [];
  /** The fewest carrying transfers on a path to `address` that ends before the step `stepIndex`. */
  const countHops = (address: string, stepIndex: number) =>
    sources.includes(address)
      ? 0
      : Math.min(
          ...carrying
            .filter((transfer) => transfer.to === address && transfer.stepIndex < stepIndex)
            .map(({ hops }) => hops),
        );
  let [sent, listedAmount] = [0, 0];

  for (const [stepIndex, allRows] of steps.entries()) {
    const step = allRows.filter(({ from, to, amount }) => from !== to && amount > 0);
    const before = structuredClone(accounts);
    const getOutflow = (address: string) =>
      step.reduce((total, row) => total + (row.from === address ? toUnits(row.amount) : 0), 0);
    for (const from of new Set(step.map((row) => row.from))) {
      const account = getAccount(from);
      const balance = Math.max(account.balance - getOutflow(from), 0);
      const retainedShare = sources.includes(from) ? 1 : balance && balance / account.balance;
      account.traced *= retainedShare;
      account.unlisted *= retainedShare;
      account.balance = balance;
    }
    for (const row of step) {
      const { from, to, amount, timestamp } = row;
      const { balance = 0, traced = 0, unlisted = 0 } = before.get(from) ?? {};
      const share = toUnits(amount) / Math.max(balance, getOutflow(from));
      const isSource = sources.includes(from);
      const isStarted =
        start === undefined || (isBackward ? timestamp <= start : timestamp >= start);
      const sourceAmount = isStarted ? amount : 0;
      const carried = isSource ? sourceAmount : traced * share;
      if (isSource) sent += carried;
      getAccount(to).balance += toUnits(amount);
      if (carried === 0) continue;
      const hops = countHops(from, stepIndex) + 1;
      if (hops > maxHops || carried < minAmount || (stop.includes(from) && !isSource)) {
        getAccount(from).cutOff += carried;
        continue;
      }
      carrying.push({ ...row, carried, hops, stepIndex });
      getAccount(to).traced += carried;
      const carriedUnlisted = isSource ? carried : unlisted * share;
      if (blocklist.includes(to) && !sources.includes(to)) listedAmount += carriedUnlisted;
      else getAccount(to).unlisted += carriedUnlisted;
    }
  }

  const addresses = [...accounts].flatMap(([address, { traced, cutOff }]) => {
    const incoming = carrying.filter(({ to }) => to === address);
    const times = incoming.map(({ timestamp }) => timestamp);
    if (incoming.length === 0 && cutOff === 0) return [];
    return {
      address,
      hops: countHops(address, Infinity),
      received: incoming.reduce((total, { carried }) => total + carried, 0),
      remaining: traced + cutOff,
      firstTimestamp: times.length > 0 ? Math.min(...times) : null,
      lastTimestamp: times.length > 0 ? Math.max(...times) : null,
      onwardRows: steps.flat().filter(({ from }) => from === address).length,
      cutOff,
    };
  });
  const transfers = carrying.map((row) =>
    isBackward ? { ...row, from: row.to, to: row.from } : row,
  );
  return { addresses, transfers, sent, listedAmount };
}
