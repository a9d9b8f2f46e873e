// Runs library calls, and mutates one argument of an addon function. The callOptions may then fail in any
// way, but the process must not crash.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mutate } from './mutator.mjs';
import { blocks, createAddress, csv, labels, transactions, writeLedgerParts } from './samples.mjs';

// These functions act outside the process: on a directory, a shared library or a file that SQL names.
const sideEffectCalls = [
  'tryLockDirectory',
  'checkDevice',
  'openNetwork',
  'openDatabase',
  'startQuery',
];
// These functions are called from a listener or a timer, where an exception cannot be caught.
const excludedCalls = new Set([...sideEffectCalls, 'cancelTask', 'reportSize', 'interruptQuery']);

// Releasing a directory's lock needs a task. If that failed, a later job would wait for the lock forever.
excludedCalls.add('createTask');

const minimalOptions = { trees: 2, dimensions: 4, epochs: 1, minCount: 1, repeats: 1 };

async function runNetwork(tsgn, graphs, callOptions, random) {
  const options = { ...callOptions, epochs: 1, device: 'cpu' };
  if (random.oneIn(3))
    return tsgn.measureRobustness(graphs, {
      ...options,
      method: 'i2bgnn',
      perturbation: 'gradient',
      repeats: 1,
    });
  const architecture = random.pick([
    { method: 'diffpool', variant: 'tsgn' },
    { method: 'u2gnn', classifier: 'network' },
    { method: 'tegdetector', slices: 2 },
  ]);
  return (await tsgn.train(graphs, { ...options, ...architecture })).onnxInputs(graphs);
}

/** Calls the spill functions, which the library reaches only above its memory budget. */
async function spillLedger(addon, path, random) {
  const ledger = addon.createLedger();
  addon.appendRows(ledger, 'a,"\0b\0\x000x\0', Float64Array.of(1, 2, 0, 8), 0);
  const task = addon.createTask(2);
  await addon.spillLedger(task, ledger, path);
  await addon.exportSpill(task, path, `${path}.tsv`);
  const form = random.pick(['star', 'net', 'two-hops', undefined]);
  if (!form) return addon.summarizeSpill(task, path, 5000);
  const targets = random.pick([['b', 'c'], undefined]);
  const { handle } = await addon.partitionSpill(task, path, 5000, targets, { form, hubCap: 1 });
  return addon.loadSpilledRange(task, handle, 0, 10, 5000, false);
}

async function runMonitor(tsgn, detector, path, addresses) {
  const monitor = await tsgn.createMonitor({ detector, addresses, threshold: 0.05, threads: 1 });
  for (const block of blocks.slice(0, 3)) await monitor.push(block);
  await monitor.rollback(1);
  await monitor.backfill(createAddress(1), transactions.slice(0, 9));
  await monitor.verdicts();
  await monitor.save(path, { overwrite: true });
  await (await tsgn.loadMonitor(path, { detector })).release();
  await monitor.release();
}

function createScenarios(tsgn, addon, { graphs, detector, directory }) {
  const pickVariant = (random) => random.pick(tsgn.variants);
  return [
    (callOptions) => tsgn.createGraphs(transactions, { ...callOptions, labels, hops: 2 }),
    (callOptions) =>
      tsgn.createGraphs(graphs.select([1, 2]).transactions(0), {
        ...callOptions,
        allAccounts: true,
        form: 'net',
      }),
    (callOptions, random) =>
      tsgn.readGraphs(join(directory, 'valid.csv'), {
        ...callOptions,
        ...random.pick([{}, { labels }, { perFile: true }]),
      }),
    (callOptions) => {
      const { ledger, ...sideTables } = writeLedgerParts(directory);
      return tsgn.readGraphs(ledger, { ...callOptions, ...sideTables });
    },
    (callOptions) =>
      tsgn.writeFeatures(graphs, {
        ...callOptions,
        out: join(directory, 'features.csv'),
        overwrite: true,
      }),
    (_, random) => spillLedger(addon, join(directory, 'spilled'), random),
    (callOptions, random) =>
      tsgn.buildTsgn(graphs, { ...callOptions, variant: random.pick([...tsgn.variants, 'teg']) }),
    (callOptions, random) =>
      tsgn.writeGraphs(graphs.select([0]), {
        ...callOptions,
        variant: pickVariant(random),
        format: random.pick(['csv', 'gexf', 'tudataset']),
        out: join(directory, 'out'),
        overwrite: true,
      }),
    async (callOptions, random) => {
      using trace = await tsgn.traceFunds(transactions, {
        ...callOptions,
        addresses: [createAddress(1)],
        direction: random.pick(['forward', 'backward']),
        blocklist: [createAddress(2)],
        exactAmounts: true,
      });
      await tsgn.writeTrace(trace, { out: { write: (_, done) => done() }, table: 'transfers' });
      await tsgn.writeTraceReport(trace, { out: join(directory, 'trace.html'), overwrite: true });
    },
    (callOptions) => tsgn.computeFeatures(graphs, { ...callOptions, linkEqualTimes: true }),
    (callOptions, random) =>
      tsgn.labelNodes(graphs, { ...callOptions, variant: pickVariant(random) }),
    (callOptions, random) =>
      tsgn.randomWalks(graphs, { ...callOptions, method: random.pick(['node2vec', 'tedge']) }),
    (callOptions) => detector.score(graphs.select([0]), { ...callOptions, evidence: true }),
    (callOptions) =>
      detector.score(graphs.select([0]), {
        ...callOptions,
        blocklist: [createAddress(2)],
        evidence: 'all',
      }),
    (callOptions) =>
      tsgn.findCampaigns(transactions, {
        ...callOptions,
        detector,
        blocklist: [1, 2].map(createAddress),
      }),
    () => tsgn.createScorer(detector, { evidence: true })(createAddress(1), transactions),
    (callOptions, random) =>
      tsgn.evaluate(graphs, {
        ...callOptions,
        ...minimalOptions,
        method: random.pick(['fast', 'density', 'repeat', 'trans2vec', 'flow']),
      }),
    (callOptions, random) =>
      tsgn.train(graphs, {
        ...callOptions,
        ...minimalOptions,
        weightedEigenvalue: true,
        method: random.pick(['handcrafted', 'graph2vec', 'deepkernel', 'flow']),
      }),
    (callOptions) =>
      tsgn.measureRobustness(graphs, { ...callOptions, ...minimalOptions, method: 'density' }),
    (callOptions, random) => runNetwork(tsgn, graphs, callOptions, random),
    (_, random) =>
      runMonitor(tsgn, detector, join(directory, 'state'), random.pick([undefined, graphs.names])),
  ];
}

export async function createBindingTarget(tsgn, directory, addon) {
  writeFileSync(join(directory, 'valid.csv'), csv);
  const isPath = (value) => typeof value === 'string' && value.includes(directory);
  const originalFunctions = { ...addon };
  const detector = await tsgn.loadDetector();
  return async (random) => {
    const graphs = await tsgn.createGraphs(transactions, { labels, hops: 2 });
    const scenario = random.pick(createScenarios(tsgn, addon, { graphs, detector, directory }));
    // Selection is by function, so that a frequently called function is not mutated more often.
    const isChosen = new Map(
      Object.keys(originalFunctions).map((name) => [
        name,
        !excludedCalls.has(name) && random.oneIn(5),
      ]),
    );
    const handles = [];
    for (const [name, original] of Object.entries(originalFunctions)) {
      addon[name] = (...args) => {
        handles.push(
          ...args.filter(
            (value) => typeof value === 'object' && Object.keys(value ?? { null: 0 }).length === 0,
          ),
        );
        if (
          !isChosen.get(name) ||
          args.length === 0 ||
          random.oneIn(3) ||
          name.startsWith('release')
        )
          return original(...args);
        const index = random.nextInt(args.length);
        const swapsHandle = random.oneIn(12) && !isPath(args[index]);
        return original(
          ...args.with(
            index,
            swapsHandle ? random.pick(handles) : mutate(args[index], random, isPath),
          ),
        );
      };
    }
    try {
      await scenario({ threads: 1 + random.nextInt(2), signal: AbortSignal.timeout(2000) }, random);
      return 'accepted';
    } catch {
      return 'rejected';
    } finally {
      Object.assign(addon, originalFunctions);
      graphs.release();
    }
  };
}
