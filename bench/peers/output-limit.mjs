// The limit of a command's output: a process that reads and computes what the command does, formats
// nothing, and writes files of the same sizes from one buffer. It is not TypeScript, because
// stripping types would add to its time. Usage: the path of a JSON file with the job.

import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import * as tsgn from 'tsgn';

const { command, input, options, fileSizes, out } = JSON.parse(
  readFileSync(process.argv[2], 'utf8'),
);

async function computeBatches(compute, activity) {
  for await (const graphs of tsgn.streamGraphs(input, { ...options, activity })) {
    await compute(graphs);
    graphs.release();
  }
}

async function scoreAccounts(evidence) {
  const detector = await tsgn.loadDetector();
  await Array.fromAsync(
    detector.scoreBatches(tsgn.streamGraphs(input, options), { evidence }),
    () => null,
  );
}

const computations = {
  build: () => tsgn.measureGraphs(tsgn.streamGraphs(input, options), options),
  features: () =>
    computeBatches(
      (graphs) =>
        options.method === 'flow'
          ? tsgn.computeFlowFeatures(graphs)
          : tsgn.computeFeatures(graphs, { variant: tsgn.variants }),
      false,
    ),
  embed: () => computeBatches((graphs) => tsgn.embed(graphs, options), true),
  score: () => scoreAccounts(false),
  view: () => scoreAccounts(true),
  train: () => tsgn.train(tsgn.streamGraphs(input, options), options),
  evaluate: () => tsgn.evaluate(tsgn.streamGraphs(input, options), options),
  robustness: async () => tsgn.measureRobustness(await tsgn.readGraphs(input, options), options),
  inspect: () => tsgn.inspect(input),
  generate: () => {},
};
await computations[command]();

const buffer = Buffer.alloc(1 << 20, 'x');
for (const [index, size] of fileSizes.entries()) {
  const file = openSync(join(out, String(index)), 'w');
  for (let offset = 0; offset < size;)
    offset += writeSync(file, buffer, 0, Math.min(buffer.length, size - offset));
  closeSync(file);
}
