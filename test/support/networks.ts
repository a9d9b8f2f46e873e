// Reference implementations of Diffpool and U2GNN: one graph, explicit edges, 64-bit floats.

import { join } from 'node:path';
import { createTempDirectory, readText } from './files.ts';
import { createArray } from './ledgers.ts';

export const sumValues = (values) => values.reduce((a, b) => a + b, 0);
export const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
export const addVectors = (a, b) => a.map((value, i) => value + b[i]);
export const relu = (row) => row.map((value) => Math.max(0, value));
export const transpose = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));
export const concatColumns = (...parts) => parts[0].map((_, i) => parts.flatMap((rows) => rows[i]));

export function matmul(left, right) {
  const columns = transpose(right);
  return left.map((row) => columns.map((column) => dot(row, column)));
}

export function softmax(row) {
  const powers = row.map((value) => Math.exp(value - Math.max(...row)));
  return powers.map((power) => power / sumValues(powers));
}

export function layerNorm(row) {
  const centered = row.map((value) => value - sumValues(row) / row.length);
  const deviation = Math.sqrt(dot(centered, centered) / row.length + 1e-5);
  return centered.map((value) => value / deviation);
}

function forEachEdge({ source, target, directed }, visit) {
  for (let edge = 0; edge < source.length; edge++) {
    visit(source[edge], target[edge]);
    if (!directed) visit(target[edge], source[edge]);
  }
}

function sumNeighbors(graph, rows) {
  const width = rows[0].length;
  const [values, sums] = [Float64Array.from(rows.flat()), new Float64Array(rows.length * width)];
  forEachEdge(graph, (node, other) => {
    for (let i = 0; i < width; i++) sums[node * width + i] += values[other * width + i];
  });
  return rows.map((_, node) => [...sums.subarray(node * width, (node + 1) * width)]);
}

function runDiffpool(linear, graph, inputs) {
  let [x, multiplyByAdjacency] = [inputs, (rows) => sumNeighbors(graph, rows)];
  const applyBlock = (name) => {
    const degrees = multiplyByAdjacency(x.map(() => [1]));
    let rows = x;
    const layers = createArray(3, (layer) => {
      const means = multiplyByAdjacency(rows).map((row, i) =>
        row.map((sum) => sum / Math.max(1, degrees[i][0])),
      );
      rows = linear(`${name}.${layer}`, concatColumns(rows, means)).map(relu);
      if (layer < 2 || name.startsWith('embed')) rows = rows.map(layerNorm);
      return rows;
    });
    return concatColumns(...layers);
  };
  for (const depth of [0, 1]) {
    const coefficients = linear(`assign${depth}.out`, applyBlock(`assign${depth}`))
      .map(relu)
      .map(softmax);
    const adjacency = matmul(transpose(coefficients), multiplyByAdjacency(coefficients));
    x = matmul(transpose(coefficients), applyBlock(`embed${depth}`));
    multiplyByAdjacency = (rows) => matmul(adjacency, rows);
  }
  return relu(
    linear('vector', [transpose(applyBlock('embed2')).map((all) => sumValues(all) / x.length)])[0],
  );
}

function hashRow(row, seed) {
  const mix = (bits, shift, factor) => BigInt.asUintN(64, (bits ^ (bits >> shift)) * factor);
  let hash = BigInt(seed);
  for (const word of new BigUint64Array(Float32Array.from(row).buffer)) {
    const mixed = mix(
      mix(BigInt.asUintN(64, hash + word), 30n, 0xbf58476d1ce4e5b9n),
      27n,
      0x94d049bb133111ebn,
    );
    hash = mix(mixed, 31n, 1n);
  }
  return Number(hash >> 32n);
}

function runU2gnn(linear, graph, inputs, neighbors, seed) {
  const hashes = inputs.map((row) => hashRow(row, seed));
  const compare = (a, b) => hashes[a] - hashes[b] || a - b;
  const sampled = inputs.map(() => []);
  forEachEdge(graph, (node, other) => {
    const sample = sampled[node];
    if (sample.length < neighbors || compare(other, sample.at(-1)) < 0)
      sampled[node] = [...sample, other].toSorted(compare).slice(0, neighbors);
  });
  let x = linear('input', inputs);
  const layers = ['layer0', 'layer1'].map((name) => {
    const [queries, values] = [linear(`${name}.query`, x), linear(`${name}.value`, x)];
    const mixed = x.map((state, node) => {
      const sequence = [node, ...sampled[node]];
      const coefficients = softmax(
        sequence.map((key) => dot(queries[node], x[key]) / Math.sqrt(state.length)),
      );
      return layerNorm(
        addVectors(
          state,
          matmul(
            [coefficients],
            sequence.map((key) => values[key]),
          )[0],
        ),
      );
    });
    const changes = linear(`${name}.shrink`, linear(`${name}.expand`, mixed).map(relu));
    x = mixed.map((row, node) => layerNorm(addVectors(row, changes[node])));
    return x;
  });
  return layerNorm(transpose(concatColumns(...layers)).map(sumValues));
}

/** Reads a model file. The result maps a built graph and its node inputs to a vector and a score. */
export function readReferenceNetwork(path: string) {
  const { settings, arrays } = JSON.parse(readText(path)).model;
  const decodeArray = (name) => new Uint8Array(Buffer.from(arrays[name].base64, 'base64')).buffer;
  const linear = (name, rows) => {
    const [weights, bias] = ['weight', 'bias'].map((part) => [
      ...new Float32Array(decodeArray(`${settings.variant}/${name}.${part}`)),
    ]);
    const matrix = rows[0].map((_, i) => weights.slice(i * bias.length, (i + 1) * bias.length));
    return matmul(rows, matrix).map((row) => addVectors(row, bias));
  };
  const [seed] = new Uint32Array(decodeArray('seed'));
  return (graph, inputs) => {
    const vector =
      settings.method === 'diffpool'
        ? runDiffpool(linear, graph, inputs)
        : runU2gnn(linear, graph, inputs, settings.neighbors, seed);
    return { vector, score: softmax(linear('classes', [vector])[0])[1] };
  };
}

/** Computes the node inputs of a built graph from its transactions. */
export function computeReferenceInputs(graph, transactions, target) {
  const { variant, addresses, nodeCount } = graph;
  const timestamps = transactions.map(({ timestamp }) => timestamp);
  const [first, last] = [Math.min(...timestamps), Math.max(...timestamps)];
  const scaleLog = (value) => Math.log1p(value) / 4;
  const sumAmounts = (rows) => sumValues(rows.map(({ amount }) => amount));
  const degrees = createArray(nodeCount, () => [0, 0]);
  forEachEdge(graph, (node, other) => {
    degrees[other][0]++;
    degrees[node][1]++;
  });
  return createArray(nodeCount, (node) => {
    const [a, b] =
      variant === 'tn'
        ? [addresses[node]]
        : [addresses[graph.from[node]], addresses[graph.to[node]]];
    const isNodeTransaction = ({ from, to }) =>
      variant === 'tn'
        ? from === a || to === a
        : (from === a && to === b) || (variant === 'tsgn' && from === b && to === a);
    const nodeRows =
      variant === 'multiple'
        ? [{ from: a, to: b, amount: graph.amount[node], timestamp: graph.timestamp[node] }]
        : transactions.filter(isNodeTransaction);
    const countPartners = (field) =>
      new Set(nodeRows.map((row) => row[field]).filter((other) => other !== a)).size;
    const flows = ['to', 'from'].map((field) => nodeRows.filter((row) => row[field] === target));
    const age = Math.max(...nodeRows.map(({ timestamp }) => timestamp)) - first;
    return [
      2 * scaleLog(sumAmounts(nodeRows)),
      ...(variant === 'tn' ? [countPartners('from'), countPartners('to')] : degrees[node]).map(
        scaleLog,
      ),
      ...flows.map((rows) => Number(rows.length > 0)),
      ...flows.map((rows) => 2 * scaleLog(sumAmounts(rows))),
      Number(a === target || b === target),
      age / (last - first) || 0,
      scaleLog(age / 3600),
    ];
  });
}

export function getMaxDifference(a, b): number {
  if (a.length !== b.length) return Infinity;
  return [...a].reduce((max, value, i) => Math.max(max, Math.abs(value - b[i])), 0);
}

export const computeScores = async (model, graphs, options = {}) =>
  (await model.score(graphs, options)).map(({ score }) => score);

export async function saveModel(model) {
  const path = join(createTempDirectory(), 'model');
  await model.save(path);
  return path;
}
