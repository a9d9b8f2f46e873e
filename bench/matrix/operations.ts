// The rows of the timing matrix: every public call and every command that processes user data.

import { join } from 'node:path';
import * as tsgn from 'tsgn';
import type { Input } from './inputs.ts';

export interface Trial extends Input {
  graphs: tsgn.GraphSet;
  /** An empty output directory. */
  out: string;
  /** A model of each method, trained on other data. */
  models: Map<string, tsgn.Detector>;
  callOptions: tsgn.CallOptions;
}

export type Operation = {
  name: string;
  /** The names of the shapes that the operation applies to. Default: all. */
  shapeNames?: string[];
} & ({ run(trial: Trial): Promise<unknown> } | { getArguments(trial: Trial): string[] });

/** Few epochs and trees, so that the cost for each graph dominates. */
export const minimalTraining = { epochs: 2, trees: 20 };
export const savedMethods = [
  'handcrafted',
  'graph2vec',
  'deepkernel',
  'diffpool',
  'u2gnn',
  'tegdetector',
  'i2bgnn',
  'mcgc',
  'density',
  'repeat',
] as const;

const labelled = ['ledger'];
const withTarget = ['ledger', 'hub', 'parallel', 'files'];
const oneAccount = ['hub', 'parallel'];
const oneGraph = ['hub', 'chain', 'peel', 'parallel'];
const walks = { walks: 2, walkLength: 10, epochs: 1, dimensions: 16 };

async function replayBlocks({ graphs }: Trial): Promise<void> {
  const monitor = await tsgn.createMonitor({ fromStart: true });
  const { addresses, from, to, amount } = graphs.transactions(0);
  for (let number = 0; number * 200 < from.length; number++) {
    const transactions = Array.from(
      amount.subarray(200 * number, 200 * (number + 1)),
      (value, row) => ({
        from: addresses[from[200 * number + row] ?? 0] ?? '',
        to: addresses[to[200 * number + row] ?? 0] ?? '',
        amount: value,
      }),
    );
    await monitor.push({ number, timestamp: 1_500_000_000 + 12 * number, transactions });
  }
  await monitor.release();
}

const calls: Operation[] = [
  { name: 'inspect', run: ({ path, callOptions }) => tsgn.inspect(path, callOptions) },
  {
    name: 'readGraphs',
    run: async ({ path, selection, callOptions }) =>
      (await tsgn.readGraphs(path, { ...selection, ...callOptions })).release(),
  },
  {
    name: 'createGraphs, all accounts',
    shapeNames: oneGraph,
    run: async ({ graphs, callOptions }) =>
      (
        await tsgn.createGraphs(graphs.transactions(0), { allAccounts: true, ...callOptions })
      ).release(),
  },
  {
    name: 'measureGraphs multiple',
    run: ({ graphs, callOptions }) =>
      tsgn.measureGraphs(graphs, { variant: 'multiple', ...callOptions }),
  },
  ...(['tn', 'teg', 'transfers'] as const).map(
    (variant): Operation => ({
      name: `buildTsgn ${variant}`,
      run: ({ graphs, callOptions }) => tsgn.buildTsgn(graphs, { variant, ...callOptions }),
    }),
  ),
  {
    name: 'buildTsgn multiple, an hour apart',
    run: ({ graphs, callOptions }) =>
      tsgn.buildTsgn(graphs, { variant: 'multiple', maxGapSeconds: 3600, ...callOptions }),
  },
  {
    name: 'toGraphology',
    shapeNames: oneGraph,
    run: async ({ graphs, callOptions }) =>
      tsgn.toGraphology((await tsgn.buildTsgn(graphs, { variant: 'tn', ...callOptions })).graph(0)),
  },
  ...tsgn.variants.map(
    (variant): Operation => ({
      name: `computeFeatures ${variant}`,
      run: ({ graphs, callOptions }) => tsgn.computeFeatures(graphs, { variant, ...callOptions }),
    }),
  ),
  {
    name: 'computeFlowFeatures',
    shapeNames: withTarget,
    run: ({ graphs, callOptions }) => tsgn.computeFlowFeatures(graphs, callOptions),
  },
  {
    name: 'computeCentralRatios',
    shapeNames: withTarget,
    run: ({ graphs, callOptions }) => tsgn.computeCentralRatios(graphs, callOptions),
  },
  {
    name: 'labelNodes',
    run: ({ graphs, callOptions }) =>
      tsgn.labelNodes(graphs, { variant: 'multiple', ...callOptions }),
  },
  ...(['node2vec', 'tedge'] as const).flatMap((method): Operation[] => {
    const options = {
      method,
      ...walks,
      ...(method === 'tedge' ? ({ bias: 'both' } as const) : { q: 2 }),
    };
    return [
      {
        name: `randomWalks ${method}`,
        run: ({ graphs, callOptions }) => tsgn.randomWalks(graphs, { ...options, ...callOptions }),
      },
      {
        name: `embed ${method}`,
        run: ({ graphs, callOptions }) => tsgn.embed(graphs, { ...options, ...callOptions }),
      },
    ];
  }),
  {
    name: 'score flow',
    shapeNames: withTarget,
    run: async ({ graphs, callOptions }) => (await tsgn.loadDetector()).score(graphs, callOptions),
  },
  ...savedMethods.map(
    (method): Operation => ({
      name: `score ${method}`,
      shapeNames: withTarget,
      run: async ({ graphs, models, callOptions }) =>
        await models.get(method)?.score(graphs, callOptions),
    }),
  ),
  ...(['flow', ...savedMethods] as const).map(
    (method): Operation => ({
      name: `train ${method}`,
      shapeNames: labelled,
      run: ({ graphs, callOptions }) =>
        tsgn.train(graphs, { method, ...minimalTraining, ...callOptions }),
    }),
  ),
  {
    name: 'evaluate',
    shapeNames: labelled,
    run: ({ graphs, callOptions }) =>
      tsgn.evaluate(graphs, { method: 'handcrafted', repeats: 10, ...callOptions }),
  },
  {
    name: 'measureRobustness',
    shapeNames: labelled,
    run: ({ graphs, callOptions }) =>
      tsgn.measureRobustness(graphs, { ...minimalTraining, repeats: 1, ...callOptions }),
  },
  { name: 'Monitor.push', shapeNames: oneGraph, run: replayBlocks },
  {
    name: 'writeVectors npy',
    shapeNames: withTarget,
    run: ({ graphs, out, callOptions }) =>
      tsgn.writeVectors(graphs, { out: join(out, 'v.npy'), ...callOptions }),
  },
];

function createCommandOperation(
  name: string,
  flags: string[],
  on?: string[],
  output?: string,
): Operation {
  const argumentsFor = ({ path, selection: { addresses, labels, perFile }, out }: Trial) => [
    name,
    path,
    ...flags,
    ...(name === 'inspect'
      ? []
      : [
          addresses ? ['--address', ...addresses] : [],
          labels ? ['--labels', labels] : [],
          perFile ? ['--per-file'] : [],
        ].flat()),
    ...(output ? ['--out', join(out, output)] : []),
  ];
  return { name: ['tsgn', name, ...flags].join(' '), shapeNames: on, getArguments: argumentsFor };
}

const commands: Operation[] = [
  createCommandOperation('inspect', []),
  createCommandOperation('build', ['--variant', 'tn'], undefined, 'csv'),
  createCommandOperation('build', ['--variant', 'tn', '--format', 'parquet'], labelled, 'parquet'),
  createCommandOperation('features', [], undefined, 'features.csv'),
  createCommandOperation('score', [], withTarget),
  createCommandOperation('view', [], oneAccount, 'view.html'),
  createCommandOperation('embed', ['--method', 'deepkernel'], undefined, 'vectors.csv'),
  createCommandOperation('evaluate', ['--repeats', '1', '--trees', '50'], labelled),
  createCommandOperation('train', ['--trees', '50'], labelled, 'model'),
  createCommandOperation('robustness', ['--method', 'density'], labelled),
];

export const operations = [...calls, ...commands];
