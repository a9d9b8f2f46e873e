// Tests the data that the pages embed. test/pages/ tests their rendering in a browser.

import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  buildTsgn,
  createGraphs,
  evaluate,
  loadDetector,
  readGraphs,
  writeEvaluationReport,
  writeView,
} from 'tsgn';
import { expect, test } from 'vitest';
import { createTempFile, readText, root, runCli } from './support/files.ts';
import { createAddress, createTransfer } from './support/ledgers.ts';
import { readPageData } from './support/pages.ts';

const [ledger, labels] = ['ledger.csv', 'labels.csv'].map((name) => join(root, 'examples', name));
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

/** Identifies nodes and edges by content, so that graphs with different node indices compare. */
function describeBuilt(built) {
  const { addresses, from, to, amount, timestamp, source, target, directed } = built;
  const names = [...from].map((_, node) => {
    const endpoints = [addresses[from[node]], addresses[to[node]]];
    return [directed ? endpoints : endpoints.toSorted(), amount[node], timestamp[node]].join();
  });
  return { names, edges: [...source].map((node, edge) => [names[node], names[target[edge]]]) };
}

async function expectInduced(transactions) {
  const graphs = await createGraphs(transactions, { addresses: [createAddress(1)], hops: 2 });
  const data = await readPageData((output) => writeView(graphs, output));
  for (const { variant, nodes, edges, nodeCount, edgeCount } of data.mappings) {
    const fullGraph = describeBuilt((await buildTsgn(graphs, { variant })).graph(0));
    const normalizeEndpoints = (endpoints) =>
      variant === 'tsgn' ? endpoints.toSorted() : endpoints;
    const names = nodes.map(({ links: [link], amount, time }) => {
      const { from, to } = data.links[link];
      return [normalizeEndpoints([data.accounts[from], data.accounts[to]]), amount, time].join();
    });
    const toEdgeKeys = (list) =>
      new Set(list.map((endpoints) => normalizeEndpoints(endpoints).join(' ')));
    expect([nodeCount, edgeCount]).toEqual([fullGraph.names.length, fullGraph.edges.length]);
    expect(fullGraph.names).toEqual(expect.arrayContaining(names));
    expect(toEdgeKeys(edges.map(([a, b]) => [names[a], names[b]]))).toEqual(
      toEdgeKeys(
        fullGraph.edges.filter((endpoints) => endpoints.every((name) => names.includes(name))),
      ),
    );
  }
  const received = transactions
    .filter(({ to }) => to === createAddress(1))
    .map(({ amount }) => amount);
  expect(sum(data.slices.map((slice) => slice.received))).toBe(sum(received));
  const slices = (await buildTsgn(graphs, { variant: 'teg' })).graph(0).slice;
  expect(
    new Set(data.slices.flatMap((slice, index) => (slice.transactionCount > 0 ? [index] : []))),
  ).toEqual(new Set(slices));
  return { data, received };
}

test('a small graph is drawn completely, and matches buildTsgn', async () => {
  const transfers = fc.array(fc.tuple(fc.nat(4), fc.nat(4), fc.nat(3), fc.nat(20)), {
    maxLength: 25,
  });
  await fc.assert(
    fc.asyncProperty(transfers, async (rows) => {
      const { data } = await expectInduced(rows.map((row) => createTransfer(...row)));
      for (const { nodes, nodeCount } of data.mappings) expect(nodes).toHaveLength(nodeCount);
    }),
    { numRuns: 15 },
  );
});

test('a large graph is reduced to induced subgraphs, and keeps its totals and its evidence', async () => {
  const star = Array.from({ length: 400 }, (_, i) =>
    i % 3 ? createTransfer(2 + (i % 150), 1, i, i) : createTransfer(1, 2 + (i % 70), i, i),
  );
  const secondHop = Array.from({ length: 100 }, (_, i) =>
    createTransfer(2 + i, 500 + i, 3600 * i, i),
  );
  const { data, received } = await expectInduced([...star, ...secondHop]);
  expect([data.drawnPairCount, data.mappings[3].nodes.length]).toEqual([60, 100]);
  expect(sum(data.links.filter(({ to }) => to === 0).map(({ amount }) => amount))).toBe(
    sum(received),
  );
  const drawnFlags = data.mappings[3].nodes.map(({ row }) => data.rows.flags[row]);
  const reasonFlags = data.reasons.flatMap(({ flag }) => flag ?? []);
  expect(reasonFlags.length).toBeGreaterThan(0);
  for (const flag of reasonFlags) expect(drawnFlags.some((flags) => flags & flag)).toBe(true);
});

test('the slider shows the periods that a model reports', async () => {
  const detector = await loadDetector(join(root, 'test', 'fixtures', 'tegdetector-v1.model'));
  const graphs = await readGraphs(join(root, 'examples', 'export.csv'));
  const [{ evidence }] = await detector.score(graphs, { evidence: true });
  const { slices } = await readPageData((output) => writeView(graphs, { ...output, detector }));
  const getContributions = (periods) =>
    periods.map(({ begin, end, logOdds }) => [begin, end, logOdds]);
  expect(getContributions(slices)).toEqual(
    getContributions(evidence.find(({ periods }) => periods).periods),
  );
});

test.each([
  [[ledger], /--address/],
  [[ledger, '--labels', labels], /shows exactly one account/],
  [[ledger, '--address', createAddress(1), '--slices', '0'], /slices must be/],
  [[ledger, '--address', createAddress(1), '--max-rows', '99'], /--max-rows must be/],
])('view rejects invalid arguments and keeps the existing file (case %#)', (args, message) => {
  const out = createTempFile('existing');
  expect(runCli(['view', ...args, '--out', out, '--overwrite'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
  expect(readText(out)).toBe('existing');
});

test("a report's charts agree with the metrics", async () => {
  const runs = [];
  const options = { method: 'handcrafted', variant: 'tn', repeats: 1, trainShare: 0.3, trees: 5 };
  const evaluation = await evaluate(await readGraphs(ledger, { labels }), {
    ...options,
    onRun: (run) => runs.push(run),
  });
  const { charts } = await readPageData((output) =>
    writeEvaluationReport({ evaluation, runs }, output),
  );
  const computeArea = ({ series: [{ points }] }) =>
    sum(points.slice(1).map(({ x, y }, i) => ((x - points[i].x) * (y + points[i].y)) / 2));
  expect(evaluation.rocAuc.mean).toBeLessThan(1);
  expect(computeArea(charts[0])).toBeCloseTo(evaluation.prAuc.mean, 9);
  expect(computeArea(charts[1])).toBeCloseTo(evaluation.rocAuc.mean, 9);
  const [truePositives, , falsePositives] = charts[3].cells;
  expect([
    truePositives.share,
    truePositives.count / (truePositives.count + falsePositives.count),
  ]).toEqual([evaluation.recall.mean, evaluation.precision.mean]);
});

test.each([
  [{ method: 'deepwalk', epochs: 1, dimensions: 4 }, 120],
  [{ method: 'density' }, undefined],
])('%o has a map of %s accounts', async (options, accounts) => {
  let map;
  const onMap = (result) => (map = result);
  await evaluate(await readGraphs(ledger, { labels }), { ...options, repeats: 1, onMap });
  expect(map?.length).toBe(accounts);
});

test('the map keeps similar vectors adjacent, and marks the tested accounts', async () => {
  let [map, tested] = [[], []];
  await evaluate(await readGraphs(ledger, { labels }), {
    repeats: 1,
    trees: 5,
    onRun: (run) => (tested = run.test.map(({ graph }) => graph)),
    onMap: (accounts) => (map = accounts),
  });
  const findNearest = (account) =>
    map
      .filter((other) => other !== account)
      .toSorted(
        (a, b) =>
          Math.hypot(a.x - account.x, a.y - account.y) -
          Math.hypot(b.x - account.x, b.y - account.y),
      )[0];
  expect(
    map.filter((account) => findNearest(account).label === account.label).length,
  ).toBeGreaterThan(110);
  expect(
    map
      .filter(({ isTested }) => isTested)
      .map(({ graph }) => graph)
      .toSorted(),
  ).toEqual(tested.toSorted());
});
