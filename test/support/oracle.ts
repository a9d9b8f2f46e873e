// Naive implementations of the definitions: they test every pair of nodes, and store every edge.

const compare = (a, b) => Number(a > b) - Number(a < b);
const sum = (values) => values.reduce((a, b) => a + b, 0);

function createNodes(transactions, variant) {
  const nodes = new Map();
  for (const [row, { amount, timestamp, ...endpoints }] of transactions.entries()) {
    const isOrdered = variant !== 'tn' && variant !== 'tsgn';
    const [from, to] = isOrdered
      ? [endpoints.from, endpoints.to]
      : [endpoints.from, endpoints.to].toSorted(compare);
    const key = variant === 'multiple' ? row : `${from} ${to}`;
    const node = nodes.get(key) ?? { from, to, amount: 0, timestamp };
    nodes.set(key, {
      from,
      to,
      amount: node.amount + amount,
      timestamp: Math.max(node.timestamp, timestamp),
    });
  }
  return [...nodes.values()];
}

export function buildNaiveGraph(
  transactions,
  variant,
  { maxGapSeconds = Infinity, gapQuantile = 1, linkEqualTimes = false } = {},
) {
  const nodes = createNodes(transactions, variant);
  if (variant === 'tn') {
    const addresses = [...new Set(nodes.flatMap(({ from, to }) => [from, to]))].toSorted(compare);
    const edges = nodes
      .filter(({ from, to }) => from !== to)
      .map(({ from, to, amount }) => [addresses.indexOf(from), addresses.indexOf(to), amount]);
    return { nodes: addresses, edges, directed: false };
  }
  let edges = [];
  for (const [i, a] of nodes.entries()) {
    for (const [j, b] of nodes.entries()) {
      const isLinked =
        variant === 'tsgn'
          ? i < j && [a.from, a.to].some((end) => end === b.from || end === b.to)
          : i !== j &&
            a.to === b.from &&
            (variant === 'directed' ||
              a.timestamp < b.timestamp ||
              (linkEqualTimes && a.timestamp === b.timestamp));
      if (isLinked)
        edges.push([i, j, a.amount + b.amount === 0 ? 0 : Math.log10((a.amount + b.amount) / 2)]);
    }
  }
  if (variant === 'temporal' || variant === 'multiple') {
    const getGap = ([i, j]) => nodes[j].timestamp - nodes[i].timestamp;
    const quantileGap = edges.map(getGap).toSorted(compare)[
      Math.ceil(gapQuantile * edges.length) - 1
    ];
    edges = edges.filter((edge) => getGap(edge) <= Math.min(quantileGap, maxGapSeconds));
  }
  return { nodes, edges, directed: variant !== 'tsgn' };
}

/** Uses bisection: bound * I - A has a Cholesky factor exactly if bound exceeds every eigenvalue. */
export function computeLargestEigenvalue(matrix) {
  const n = matrix.length;
  const isUpperBound = (bound) => {
    const m = matrix.map((row, i) =>
      Float64Array.from(row, (entry, j) => (i === j ? bound : -Number(entry))),
    );
    for (let k = 0; k < n; k++) {
      if (m[k][k] <= 0) return false;
      for (let i = k + 1; i < n; i++) {
        for (let j = k + 1; j < n && m[i][k] !== 0; j++) m[i][j] -= (m[i][k] * m[k][j]) / m[k][k];
      }
    }
    return true;
  };
  let [low, high] = [0, Math.max(0, ...matrix.map((row) => sum(row.map(Math.abs)))) + 1];
  while (high - low > 1e-10 * Math.max(1, high / n))
    [low, high] = isUpperBound((low + high) / 2)
      ? [low, (low + high) / 2]
      : [(low + high) / 2, high];
  return low;
}

function computeDistances(target, predecessors) {
  const distances = new Map([[target, 0]]);
  for (const [node, distance] of distances) {
    for (const other of predecessors[node])
      if (!distances.has(other)) distances.set(other, distance + 1);
  }
  return [...distances.values()].slice(1);
}

export function computeNaiveFeatures({ nodes, edges, directed }) {
  const n = nodes.length;
  const successors = nodes.map(() => new Set());
  const predecessors = directed ? nodes.map(() => new Set()) : successors;
  for (const [i, j] of edges) {
    successors[i].add(j);
    predecessors[j].add(i);
  }
  const neighbors = nodes.map((_, i) => new Set([...successors[i], ...predecessors[i]]));
  const getDegree = (i) => successors[i].size + (directed ? predecessors[i].size : 0);
  const countLinks = (i, j) =>
    Number(successors[i].has(j)) + (directed ? Number(predecessors[i].has(j)) : 0);
  const averageOverNodes = (getValue) => sum(nodes.map((_, i) => getValue(i) || 0)) / (n || 1);
  const computeClustering = (i) => {
    let closedWalkCount = 0;
    for (const j of neighbors[i])
      for (const k of neighbors[i])
        closedWalkCount += countLinks(i, j) * countLinks(j, k) * countLinks(k, i);
    const reciprocalCount = directed ? getDegree(i) - neighbors[i].size : 0;
    return (
      closedWalkCount /
      ((directed ? 2 : 1) * (getDegree(i) * (getDegree(i) - 1) - 2 * reciprocalCount))
    );
  };
  const distances = nodes.map((_, i) => computeDistances(i, predecessors));
  return {
    nodes: n,
    edges: edges.length,
    averageDegree: averageOverNodes(getDegree),
    leafShare: averageOverNodes((i) => Number(getDegree(i) === 1)),
    density: averageOverNodes((i) => successors[i].size / (n - 1)),
    averageNeighborDegree: averageOverNodes(
      (i) => sum([...successors[i]].map((j) => successors[j].size)) / successors[i].size,
    ),
    averageClustering: averageOverNodes(computeClustering),
    largestEigenvalue: computeLargestEigenvalue(
      neighbors.map((adjacent) => nodes.map((_, j) => Number(adjacent.has(j)))),
    ),
    averageBetweenness: averageOverNodes(
      (i) => (sum(distances[i]) - distances[i].length) / ((n - 1) * (n - 2)),
    ),
    averageCloseness: averageOverNodes(
      (i) => distances[i].length ** 2 / (sum(distances[i]) * (n - 1)),
    ),
  };
}

/** Returns a target's transactions: a star, a net, or two hops with each counterparty's latest `hubCap`. */
export function extractNaiveNeighborhood(
  transactions,
  target,
  { form = 'star', hops = 1, hubCap = Infinity },
) {
  const hasEndpoint =
    (address) =>
    ({ from, to }) =>
      from === address || to === address;
  const star = transactions.filter(hasEndpoint(target));
  const counterparties = new Set(
    star.flatMap(({ from, to }) => [from, to]).filter((address) => address !== target),
  );
  const getLatestRows = (address) =>
    sortRows(transactions.filter(hasEndpoint(address))).slice(-hubCap);
  const counterpartyRows = transactions.filter(
    ({ from, to }) => from !== to && counterparties.has(from) && counterparties.has(to),
  );
  const outerRows =
    hops === 2
      ? [...counterparties].flatMap(getLatestRows)
      : form === 'net'
        ? counterpartyRows
        : [];
  return sortRows([...new Set([...star, ...outerRows])]);
}

export function sortRows(transactions) {
  return transactions.toSorted(
    (a, b) =>
      a.timestamp - b.timestamp ||
      compare(a.from, b.from) ||
      compare(a.to, b.to) ||
      a.amount - b.amount,
  );
}

/** Returns the transactions of graph `index` of a `GraphSet` as objects. */
export function getTransactionRows(graphs, index = 0) {
  const { addresses, from, to, amount, timestamp } = graphs.transactions(index);
  return Array.from(from, (_, row) => ({
    from: addresses[from[row]],
    to: addresses[to[row]],
    amount: amount[row],
    timestamp: timestamp[row],
  }));
}
