// Starts workers, terminates each during a call, and prints the process's resource usage twice.

const events = require('node:events');
const { readdirSync, readFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { setTimeout } = require('node:timers/promises');
const { isMainThread, parentPort, Worker, workerData } = require('node:worker_threads');

const ledger = 'examples/ledger.csv';
const labels = 'examples/labels.csv';
const createRing = (size) =>
  Array.from({ length: size }, (_, i) => ({
    from: i,
    to: (i + 1) % size,
    amount: 1,
    timestamp: i,
  }));

/** Each entry prepares its input and returns the call that the worker repeats. */
const calls = {
  read: (tsgn) => () => tsgn.readGraphs(ledger, { labels }),
  async describe(tsgn) {
    const graphs = await tsgn.createGraphs(createRing(20_000));
    return () => tsgn.computeFeatures(graphs, { variant: 'tn', maxSearchSteps: Infinity });
  },
  async build(tsgn) {
    const graphs = await tsgn.createGraphs(createRing(1000).map((row) => ({ ...row, to: 'hub' })));
    return () => tsgn.buildTsgn(graphs);
  },
  async monitor(tsgn) {
    const monitor = await tsgn.createMonitor();
    const transactions = createRing(300);
    return (number) => monitor.push({ number, timestamp: number, transactions });
  },
  async network(tsgn, onStarted) {
    const graphs = await tsgn.readGraphs(ledger, { labels });
    const onProgress = ({ stage, done }) => stage === 'learn' && done > 0 && onStarted();
    await tsgn.train(graphs, { method: 'diffpool', epochs: 1e6, patience: 1e6, onProgress });
  },
};

async function runWorker() {
  const notifyStarted = () => parentPort.postMessage('started', []);
  const call = await calls[workerData](require('tsgn'), notifyStarted);
  notifyStarted();
  for (let count = 0; ; count++) await call(count);
}

async function measureResources() {
  await setTimeout(200);
  const threads = readdirSync('/proc/self/task');
  const readChildren = (thread) => readFileSync(`/proc/self/task/${thread}/children`, 'utf8');
  return {
    threads: threads.length,
    files: readdirSync('/proc/self/fd').length,
    children: threads.map(readChildren).join(''),
    directories: readdirSync(tmpdir()).length,
    bytes: process.memoryUsage.rss(),
  };
}

async function terminateWorkers(first, count) {
  let next = first;
  const terminateInSequence = async () => {
    for (let index = next++; index < first + count; index = next++) {
      const kind =
        index % 40 === 0 ? 'network' : ['read', 'describe', 'read', 'build', 'monitor'][index % 5];
      const worker = new Worker(__filename, { workerData: kind });
      await events.once(worker, 'message');
      await setTimeout((7 * index) % 41);
      await worker.terminate();
    }
  };
  await Promise.all([terminateInSequence(), terminateInSequence(), terminateInSequence()]);
  return measureResources();
}

async function main() {
  console.log(JSON.stringify([await terminateWorkers(0, 50), await terminateWorkers(50, 150)]));
}

void (isMainThread ? main() : runWorker());
