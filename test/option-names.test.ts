import { join } from 'node:path';
import * as tsgn from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, createTempFile, toCsv } from './support/files.ts';
import { createAddress, createTransfer } from './support/ledgers.ts';

const rows = [createTransfer(1, 2, 1), createTransfer(2, 3, 2)];
const graphs = await tsgn.createGraphs(rows, { addresses: [createAddress(2)] });
const detector = await tsgn.loadDetector();
const createPath = () => join(createTempDirectory(), 'out.csv');

const calls = {
  readGraphs: (options) => tsgn.readGraphs(createTempFile(toCsv(rows)), options),
  streamGraphs: (options) =>
    tsgn.measureGraphs(tsgn.streamGraphs(createTempFile(toCsv(rows)), options)),
  inspect: (options) => tsgn.inspect(createTempFile(toCsv(rows)), options),
  createGraphs: (options) => tsgn.createGraphs(rows, options),
  score: (options) => detector.score(graphs, options),
  save: (options) => detector.save(createPath(), options),
  loadDetector: (options) => tsgn.loadDetector(undefined, options),
  createScorer: async (options) => tsgn.createScorer(detector, options),
  createMonitor: (options) => tsgn.createMonitor(options),
  push: async (options) =>
    (await tsgn.createMonitor()).push({ number: 1, timestamp: 1, transactions: [] }, options),
  Explorer: async (options) => new tsgn.Explorer('http://127.0.0.1/api', options),
  generateLedger: (options) => tsgn.generateLedger({ ...options, out: createPath() }),
  writeVerdicts: (options) => tsgn.writeVerdicts([], { ...options, out: createPath() }),
};
const graphCalls = `buildTsgn computeFeatures computeFlowFeatures computeCentralRatios labelNodes embed
  randomWalks train evaluate measureRobustness measureGraphs writeGraphs writeFeatures writeVectors writeView`;
for (const name of graphCalls.split(/\s+/))
  calls[name] = (options) => Reflect.get(tsgn, name)(graphs, options);

test.each(Object.keys(calls))('%s rejects a misspelled option', async (name) => {
  await expect(calls[name]({ thraeds: 1 })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    option: 'thraeds',
    message: 'There is no option thraeds. Did you mean threads?',
  });
});

test.each([
  [{ address: 'a' }, 'There is no option address. Did you mean addresses?'],
  [{ 'all-accounts': true }, 'There is no option all-accounts. Did you mean allAccounts?'],
  [{ hub_cap: 1 }, 'There is no option hub_cap. Did you mean hubCap?'],
  [{ walkLenght: 1 }, 'There is no option walkLenght. Did you mean walkLength?'],
  [{ verbosity: 1 }, 'There is no option verbosity.'],
])('the error for %j suggests the closest name, if one is close', async (options, message) => {
  await expect(tsgn.createGraphs(rows, options)).rejects.toMatchObject({ message });
});

test('one options object can be passed to several calls', async () => {
  const options = { addresses: [createAddress(2)], variant: 'tn', unused: undefined };
  const built = await tsgn.buildTsgn(await tsgn.createGraphs(rows, options), options);
  expect(built.edgeCount).toBe(2);
});
