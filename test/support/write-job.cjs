// One of several concurrent writers of an output. Runs as a worker thread or as a child process.
// Sends 'ready', waits for the start message, and sends its error code or 'done'.

const { isMainThread, parentPort, workerData } = require('node:worker_threads');
const tsgn = require('tsgn');

const { kind, input, out, options } = isMainThread ? JSON.parse(process.argv[2]) : workerData;
const send = (message) =>
  isMainThread ? process.send(message) : parentPort.postMessage(message, []);

const writers = {
  build: (graphs) => tsgn.writeGraphs(graphs, { ...options, out }),
  features: (graphs) => tsgn.writeFeatures(graphs, { ...options, out }),
  score: async (graphs) =>
    tsgn.writeVerdicts((await tsgn.loadDetector()).scoreBatches(graphs), { ...options, out }),
};

(parentPort ?? process).once('message', () => {
  writers[kind](tsgn.streamGraphs(input, { allAccounts: true, threads: 1 })).then(
    () => send('done'),
    (error) => send(error.code ?? String(error)),
  );
});
send('ready');
