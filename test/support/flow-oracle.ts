// A reference implementation of the flow features, with explicit edge lists.

const sum = (values) => values.reduce((a, b) => a + b, 0);
const divideOrMissing = (numerator, denominator) =>
  denominator > 0 ? numerator / denominator : -1;
const sumAmounts = (events) => sum(events.map(({ amount }) => amount));

function computeQuantile(values, fraction) {
  if (values.length === 0) return -1;
  const sorted = values.toSorted((a, b) => a - b);
  const position = fraction * (sorted.length - 1);
  const lower = sorted[Math.floor(position)];
  return lower + (position % 1) * (sorted[Math.ceil(position)] - lower);
}

const describeDistribution = (name, values) => ({
  [`${name}Least`]: computeQuantile(values, 0),
  [`${name}LowerQuartile`]: computeQuantile(values, 0.25),
  [`${name}Median`]: computeQuantile(values, 0.5),
  [`${name}UpperQuartile`]: computeQuantile(values, 0.75),
  [`${name}Greatest`]: computeQuantile(values, 1),
});

const groupByCounterparty = (events) =>
  [...new Set(events.map(({ other }) => other))].map((other) =>
    events.filter((event) => event.other === other),
  );

function describeDirection([amountTopic, counterpartyTopic, timingTopic], events) {
  const groups = groupByCounterparty(events);
  const countInWindow = (first, seconds) =>
    events.filter(({ time }) => time >= first.time && time <= first.time + seconds).length;
  return {
    [`${amountTopic}Count`]: events.length,
    [`${amountTopic}Total`]: sumAmounts(events),
    [`${amountTopic}WholeShare`]: divideOrMissing(
      events.filter((e) => e.amount % 1 === 0).length,
      events.length,
    ),
    [`${amountTopic}DistinctShare`]: divideOrMissing(
      new Set(events.map((e) => e.amount)).size,
      events.length,
    ),
    ...describeDistribution(
      `${amountTopic}Amount`,
      events.map(({ amount }) => amount),
    ),
    [`${counterpartyTopic}Count`]: groups.length,
    [`${counterpartyTopic}Once`]: groups.filter(({ length }) => length === 1).length,
    [`${counterpartyTopic}TopAmountShare`]: divideOrMissing(
      Math.max(0, ...groups.map(sumAmounts)),
      sumAmounts(events),
    ),
    ...describeDistribution(
      `${timingTopic}Gap`,
      events.slice(1).map(({ time }, i) => time - events[i].time),
    ),
    [`${timingTopic}MostInHour`]: Math.max(0, ...events.map((first) => countInWindow(first, 3600))),
  };
}

function describeOnwardEdges(name, inflows, outflows) {
  const edges = inflows.flatMap((a) => outflows.filter((b) => a.time < b.time).map((b) => [a, b]));
  const products = sum(edges.map(([a, b]) => a.amount * b.amount));
  return {
    [`${name}Edges`]: edges.length,
    [`${name}AmountDensity`]: divideOrMissing(products, sumAmounts(inflows) * sumAmounts(outflows)),
    [`${name}MeanGap`]: divideOrMissing(sum(edges.map(([a, b]) => b.time - a.time)), edges.length),
    [`${name}FedShare`]: divideOrMissing(new Set(edges.map(([, b]) => b)).size, outflows.length),
  };
}

export function computeReferenceFlowFeatures(transactions, account) {
  const listEvents = (accountField, other) =>
    transactions
      .filter((row) => row[accountField] === account && row[other] !== account)
      .map((row) => ({ other: row[other], amount: row.amount, time: row.timestamp }))
      .toSorted((a, b) => a.time - b.time);
  const [inflows, outflows] = [listEvents('to', 'from'), listEvents('from', 'to')].map((list) =>
    list.filter(({ amount }) => amount > 0.001),
  );
  const mergePairs = (list) =>
    groupByCounterparty(list).map((group) => ({
      amount: sumAmounts(group),
      time: group.at(-1).time,
    }));
  const findNextOut = ({ time }) => outflows.find((out) => out.time >= time);
  const spent = inflows.filter(findNextOut);
  const merged = outflows.map((out) => spent.filter((event) => findNextOut(event) === out).length);
  return {
    ...describeDirection(['inflow', 'senders', 'arrivals'], inflows),
    ...describeDirection(['outflow', 'receivers', 'departures'], outflows),
    ...describeOnwardEdges('tsgnMultiple', inflows, outflows),
    ...describeOnwardEdges('tsgnTemporal', mergePairs(inflows), mergePairs(outflows)),
    ...describeDistribution(
      'holdingWait',
      spent.map((event) => findNextOut(event).time - event.time),
    ),
    tsgnCount: merged.filter(Boolean).length,
    tsgnMostPayments: Math.max(0, ...merged),
    tsgnUnmerged: inflows.length - spent.length,
    callsCount: listEvents('from', 'to').length - outflows.length,
    mutualCount: groupByCounterparty(inflows).filter(([{ other }]) =>
      outflows.some((e) => e.other === other),
    ).length,
  };
}
