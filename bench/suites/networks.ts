import { join } from 'node:path';
import {
  type Detector,
  embed,
  type GraphSet,
  type MethodName,
  type Progress,
  readGraphs,
  train,
  type Variant,
} from 'tsgn';
import type { Context } from '../context.ts';
import { writePygInputs } from '../peers/pyg-inputs.ts';
import { formatComparison, formatDuration, printHeader, printRow } from '../table.ts';
import { median, runTorchPeer, timeCall } from '../timing.ts';

interface Case {
  name: string;
  variant?: Variant;
  methods: readonly MethodName[];
  read: (data: string) => Promise<GraphSet>;
}

const createEtherGCase = (set: number, variant: Variant): Case => ({
  name: `EtherG${set}, ${variant}`,
  variant,
  methods: ['diffpool', 'u2gnn'],
  read: (data) =>
    readGraphs(join(data, 'etherg', `Ethereum${set}_TN`), {
      perFile: true,
      labels: join(data, 'etherg', `label${set}.Label`),
    }),
});

const slicedMethods = ['tegdetector', 'i2bgnn', 'mcgc'] as const;
const slicedCases: Case[] = [
  {
    name: 'xblock-first-order/',
    methods: slicedMethods,
    read: (data) =>
      readGraphs(join(data, 'xblock-first-order'), {
        perFile: true,
        labels: join(data, 'tegdetector-labels.csv'),
      }),
  },
  {
    name: 'tedge/, two hops',
    methods: slicedMethods,
    read: (data) =>
      readGraphs(join(data, 'tedge', 'transactions.csv'), {
        hops: 2,
        labels: join(data, 'tedge', 'labels.csv'),
      }),
  },
];
const allCases = [
  createEtherGCase(2, 'temporal'),
  createEtherGCase(2, 'tsgn'),
  createEtherGCase(3, 'tsgn'),
  ...slicedCases,
];

/** Times `embed` in total, and from the moment when the graphs are packed. */
export async function timeInference(graphs: GraphSet, model: Detector) {
  const samples: number[] = [];
  const total = await timeCall(async () => {
    let packedAt = NaN;
    const onProgress = ({ stage }: Progress) => {
      if (stage === 'describe') packedAt = performance.now();
    };
    await embed(graphs, { model, onProgress });
    samples.push((performance.now() - packedAt) / 1000);
  });
  return { total, network: median(samples) };
}

async function timeCase(
  { device, tempDirectory }: Context,
  graphs: GraphSet,
  method: MethodName,
  variant: Variant | undefined,
) {
  const options = { method, device, ...(variant && { variant, classifier: 'network' as const }) };
  const fit = (epochs: number) => train(graphs, { ...options, epochs, patience: epochs });
  // The difference of two runs excludes the setup before the first epoch.
  const extraEpochs = 8;
  const model = await fit(1 + extraEpochs);
  const epoch =
    ((await timeCall(() => fit(1 + extraEpochs), 3)) - (await timeCall(() => fit(1), 3))) /
    extraEpochs;
  const inference = await timeInference(graphs, model);
  const scoring = await timeCall(() => model.score(graphs));

  const directory = join(tempDirectory, 'networks');
  const printed = await runTorchPeer(variant ? 'pyg_epoch' : 'pyg_sliced', async () => {
    await writePygInputs(directory, graphs, model, variant);
    return [directory, join(directory, 'model'), device];
  });
  const peer: { epoch: number; inference: number; scores: number[] } | undefined =
    printed && JSON.parse(printed);
  const maxDifference = Math.max(
    ...(await model.score(graphs)).map(({ score }, row) =>
      score === null ? 0 : Math.abs(score - (peer?.scores[row] ?? score)),
    ),
  );
  if (!(maxDifference <= 1e-4))
    throw new Error(`PyTorch Geometric's ${method} scores differ by ${maxDifference}.`);
  const formatWithRatio = (seconds: number) =>
    formatDuration(seconds) + (peer ? ` (${(peer.inference / seconds).toFixed(1)}x)` : '');
  return [
    formatDuration(epoch),
    formatComparison(peer && { seconds: peer.epoch }, epoch),
    formatDuration(inference.network),
    formatComparison(peer && { seconds: peer.inference }, inference.network),
    formatWithRatio(inference.total),
    formatWithRatio(scoring),
    peer ? maxDifference.toExponential(0) : 'not run',
  ];
}

async function runCases(context: Context, cases: readonly Case[]): Promise<void> {
  if (!context.dataDirectory) {
    console.log('\nThe figures of the networks need TSGN_DATA.');
    return;
  }
  printHeader(
    `One network on ${context.device}, beside PyTorch Geometric (PyG) with the same weights and its batches prebuilt`,
    'Set',
    'Method',
    'Epoch',
    'PyG',
    'Inference',
    'PyG',
    '`embed`, from transactions',
    '`score`, from transactions',
    'Largest score difference',
  );
  for (const { name, variant, methods, read } of cases) {
    const selected = methods.filter((method) => context.rowFilter.test(`${name} ${method}`));
    if (selected.length === 0) continue;
    const graphs = await read(context.dataDirectory);
    for (const method of selected)
      printRow(name, method, ...(await timeCase(context, graphs, method, variant)));
    graphs.release();
  }
}

export const runNetworksSuite = (context: Context) => runCases(context, allCases);
export const runTegDetectorSuite = (context: Context) => runCases(context, slicedCases);
