// Reference implementations of TEGDetector, I2BGNN and MCGC: one graph, dense matrices, 64-bit floats.

import { readText } from './files.ts';
import { createArray } from './ledgers.ts';
import {
  addVectors,
  concatColumns,
  layerNorm,
  matmul,
  relu,
  softmax,
  sumValues,
  transpose,
} from './networks.ts';
import { computeNaiveLinks } from './slices.ts';

const combineElements = (a, b, combine) =>
  a.map((row, i) => row.map((x, j) => combine(x, b[i][j])));
const mapElements = (rows, change) => rows.map((row) => row.map(change));
const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const reduceMax = (rows) => transpose(rows).map((column) => Math.max(...column));

const sumAmounts = (rows) => sumValues(rows.map(({ amount }) => amount));
const getSpanHours = (rows) =>
  rows.length > 0 ? (rows.at(-1).timestamp - rows[0].timestamp) / 3600 : 0;
const scaleLog = (value) => Math.log1p(value) / 4;
const involvesAddress = (address) => (row) => row.from === address || row.to === address;

function computeAddressInputs(rows, address, target) {
  const [received, sent] = ['to', 'from'].map((end) => rows.filter((row) => row[end] === address));
  const groups = [
    received,
    sent,
    ...[sent, received].map((subset, direction) =>
      subset.filter((row) => row[direction ? 'from' : 'to'] === target),
    ),
  ];
  const values = groups.flatMap((subset) => [sumAmounts(subset), subset.length]);
  return [
    Number(address === target),
    ...[...values, getSpanHours(rows.filter(involvesAddress(address)))].map(scaleLog),
  ];
}

function computeTimingStatistics(rows) {
  const gaps = rows
    .slice(1)
    .map((row, i) => getSpanHours([rows[i], row]))
    .toSorted((a, b) => a - b);
  return [rows.length, getSpanHours(rows), gaps[Math.floor(gaps.length / 2)] ?? 0];
}

function computeTargetInputs(all, target) {
  const rows = all.filter(involvesAddress(target));
  const rowsByDirection = ['to', 'from'].map((end) => rows.filter((row) => row[end] === target));
  const [received, sent] = rowsByDirection.map(sumAmounts);
  const partners = rowsByDirection.map(
    (subset) => new Set(subset.map(({ from, to }) => from + to)).size,
  );
  const getAmountPerPartner = (direction) =>
    sumAmounts(rowsByDirection[direction]) / Math.max(1, partners[direction]);
  const columns = rowsByDirection.flatMap((subset, direction) =>
    [
      sumAmounts(subset),
      subset.length,
      partners[direction],
      Math.max(0, ...subset.map(({ amount }) => amount)),
      getAmountPerPartner(direction),
      Math.max(0, direction === 0 ? received - sent : sent - received),
      getSpanHours(subset),
    ].concat(
      [0.1, 1, 10, 100].flatMap((maxAmount) =>
        computeTimingStatistics(subset.filter(({ amount }) => amount <= maxAmount)),
      ),
    ),
  );
  const waits = rows.flatMap((row, index) => {
    const latest = rows.slice(0, index).findLast(({ to }) => to === target);
    return row.from === target && latest ? [getSpanHours([latest, row])] : [];
  });
  let [balance, peak] = [0, 0];
  for (const { to, amount } of rows) {
    balance = Math.max(0, balance + (to === target ? amount : -amount));
    peak = Math.max(peak, balance);
  }
  const ramps = [received, sent, getAmountPerPartner(0), peak, getSpanHours(rows)].flatMap(
    (value) => createArray(5, (i) => Math.min(1, Math.max(0, Math.log10(value) + 1 - i))),
  );
  const wait = sumValues(waits) / Math.max(1, waits.length);
  return [...[...columns, getSpanHours(rows), wait, peak].map(scaleLog), ...ramps];
}

function normalizeAdjacency(adjacency) {
  const looped = adjacency.map((row, i) => row.map((weight, j) => weight + Number(i === j)));
  const roots = looped.map((row) => Math.sqrt(sumValues(row)));
  return looped.map((row, i) => row.map((weight, j) => weight / roots[i] / roots[j]));
}

/** Equations (7) and (8). An address that is not in the slice has weight 0 in every cluster. */
function pool({ adjacency, isMember }, logits, x) {
  const assignment = logits.map((row, i) =>
    softmax(row).map((weight) => (isMember[i] ? weight : 0)),
  );
  const left = transpose(assignment);
  return { x: matmul(left, x), adjacency: matmul(left, matmul(adjacency, assignment)) };
}

function runTegDetector({ multiplyWeights, linear, getParameter }, settings, x, slices) {
  const gcn = (name, adjacency, h) => {
    const a = normalizeAdjacency(adjacency);
    return matmul(
      a,
      multiplyWeights(`${name}.1`, matmul(a, multiplyWeights(`${name}.0`, h)).map(relu)),
    );
  };
  const gru = (name, z, h) => {
    const gate = (part, state, activate) =>
      combineElements(
        multiplyWeights(`${name}.${part}.input`, z),
        multiplyWeights(`${name}.${part}.state`, state),
        (a, b) => activate(a + b),
      );
    const [update, reset] = [gate('update', h, sigmoid), gate('reset', h, sigmoid)];
    const candidate = gate(
      'candidate',
      combineElements(reset, h, (r, old) => r * old),
      Math.tanh,
    );
    return h.map((row, i) =>
      row.map((old, j) => (1 - update[i][j]) * old + update[i][j] * candidate[i][j]),
    );
  };
  let [h, memory] = [x, createArray(settings.clusters, () => x[0].map(() => 0))];
  const pooled = slices.map((slice) => {
    const { adjacency, isMember } = slice;
    h = gru('nodes.gru', gcn('nodes.gcn', adjacency, h), h).map((row, i) =>
      isMember[i] ? row : h[i],
    );
    const subset = h.filter((_, i) => isMember[i]);
    if (settings.pooling === 'max') return reduceMax(subset);
    if (settings.pooling === 'mean')
      return transpose(subset).map((all) => sumValues(all) / subset.length);
    const clusters = pool(slice, gcn('assign', adjacency, h), h);
    memory = gru(
      'clusters.gru',
      gcn('clusters.gcn', clusters.adjacency, clusters.x).map(layerNorm),
      memory,
    );
    return transpose(memory).map(sumValues);
  });
  const alpha =
    settings.timeWeights === 'equal' ? pooled.map(() => 1) : getParameter('time').map((a) => 1 + a);
  const head = (weights) =>
    relu(
      linear(
        'vector',
        mapElements(matmul([weights], pooled), (v) => v / pooled.length),
      )[0],
    );
  return { vector: head(alpha), alpha, head };
}

function runStaticNetwork({ multiplyWeights, linear, getParameter }, { method }, x, [slice]) {
  const applyLayers = (name, count, adjacency, first) => {
    let h = first;
    return createArray(count, (i) => {
      const rows = matmul(normalizeAdjacency(adjacency), multiplyWeights(`${name}.${i}`, h));
      h = rows.map((row) => layerNorm(relu(addVectors(row, getParameter(`${name}.${i}.bias`)))));
      return h;
    });
  };
  const head = (row) => ({ vector: relu(linear('vector', [layerNorm(row)])[0]) });
  const poolMaxima = (rows) => reduceMax(rows.filter((_, i) => slice.isMember[i]));
  if (method === 'i2bgnn') return head(poolMaxima(applyLayers('gcn', 2, slice.adjacency, x)[1]));
  const applyBlock = (name, adjacency, h) => concatColumns(...applyLayers(name, 3, adjacency, h));
  const rows = applyBlock('nodes', slice.adjacency, x);
  const clusters = pool(
    slice,
    linear('assign.out', applyBlock('assign', slice.adjacency, x)),
    rows,
  );
  return head([
    ...poolMaxima(rows),
    ...reduceMax(applyBlock('clusters', clusters.adjacency, clusters.x)),
  ]);
}

/** Builds a graph's inputs and adjacency matrices, with its addresses in lexicographic order. */
export function buildDenseGraph(rows, target, { slices = 1, maxLinks }) {
  const addresses = [...new Set(rows.flatMap(({ from, to }) => [from, to]))].toSorted();
  const payments = rows.filter(({ from, to }) => from !== to);
  return {
    inputs: addresses.map((address) => computeAddressInputs(payments, address, target)),
    target: computeTargetInputs(payments, target),
    slices: computeNaiveLinks(rows, { slices, maxLinks }).map((links) => {
      const [adjacency, isLinked] = [0, false].map((initialValue) =>
        addresses.map(() => addresses.map(() => initialValue)),
      );
      for (const { from, to, amount } of links) {
        adjacency[addresses.indexOf(from)][addresses.indexOf(to)] = Math.log1p(amount);
        isLinked[addresses.indexOf(from)][addresses.indexOf(to)] = true;
      }
      const isMember = addresses.map(
        (address) => address === target || links.some(involvesAddress(address)),
      );
      return { adjacency, isLinked, isMember };
    }),
  };
}

/** Returns a function from a dense graph to its outputs. `getParameter` returns a parameter by name. */
export function createDenseNetwork(settings, getParameter: (name: string) => number[]) {
  const multiplyWeights = (name, rows) => {
    const weights = getParameter(`${name}.weight`);
    const width = weights.length / rows[0].length;
    return matmul(
      rows,
      rows[0].map((_, i) => weights.slice(i * width, (i + 1) * width)),
    );
  };
  const linear = (name, rows) =>
    multiplyWeights(name, rows).map((row) => addVectors(row, getParameter(`${name}.bias`)));
  const computeLogOdds = (vector) => linear('classes', [vector])[0].reduce((no, yes) => yes - no);
  return ({ inputs, target, slices }) => {
    const [shared] = linear('target', [target]);
    const x = multiplyWeights('input', inputs).map((row) => addVectors(row, shared));
    const body = settings.method === 'tegdetector' ? runTegDetector : runStaticNetwork;
    const { vector, alpha, head } = body(
      { multiplyWeights, linear, getParameter },
      settings,
      x,
      slices,
    );
    const logOdds = computeLogOdds(vector);
    // A period's contribution is the derivative of the log-odds as its coefficient is scaled.
    const contributions = alpha?.map(
      (a, t) => (computeLogOdds(head(alpha.with(t, a * (1 + 1e-7)))) - logOdds) / 1e-7,
    );
    return { vector, logOdds, score: sigmoid(logOdds), alpha, contributions };
  };
}

export function readDenseNetwork(path: string) {
  const { settings, arrays } = JSON.parse(readText(path)).model;
  const network = createDenseNetwork(settings, (name) => [
    ...new Float32Array(new Uint8Array(Buffer.from(arrays[`teg/${name}`].base64, 'base64')).buffer),
  ]);
  return (rows, target) => network(buildDenseGraph(rows, target, settings));
}
