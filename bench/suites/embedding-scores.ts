import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AddressSplit, type Evaluation, evaluate, readGraphs, type ScoredRun } from 'tsgn';
import { type Context, iterateLabelledSets } from '../context.ts';
import { exportLabels, exportWalks, readWalkLedger, skipGramSettings } from '../corpora.ts';
import { printHeader, printRow } from '../table.ts';
import { timePeer } from '../timing.ts';

const plan = { folds: 5, repeats: 50 };
const getF1Percent = (result: Evaluation | undefined) => (result ? 100 * result.f1.mean : NaN);
const formatScore = (score: number) => (Number.isNaN(score) ? 'not run' : score.toFixed(1));

export async function runEmbeddingScoresSuite(context: Context): Promise<void> {
  if (!context.dataDirectory) return;
  printHeader(
    "F1 on tn and temporal: tsgn's vectors / gensim's, with the same tokens, folds and forest",
    'Method',
    ...context.sets.map((number) => `EtherG${number}`),
    'Mean',
  );
  for (const [method, epochs] of [
    ['deepkernel', 5],
    ['graph2vec', context.isSlow ? 1000 : 100],
  ] as const) {
    const settings = { method, ...skipGramSettings[method], epochs, minGraphs: 28 };
    const pairs: [number, number][] = [];
    for await (const { graphs } of iterateLabelledSets(context)) {
      const splits: AddressSplit[] = [];
      const onRun = ({ split, train, test }: ScoredRun) => {
        splits[split] = { train, test: test.map(({ address }) => address) };
      };
      const ours = await evaluate(graphs, { ...settings, ...plan, variant: 'temporal', onRun });
      const directory = await exportLabels(graphs, 'temporal', settings.height, context);
      writeFileSync(
        join(directory, 'splits.json'),
        JSON.stringify({ targets: graphs.graphs.map(({ target }) => target), splits }),
      );
      const theirs =
        timePeer('gensim_labels', [
          directory,
          JSON.stringify({ ...settings, threads: 1 }),
          'folds',
        ]) &&
        (await evaluate(graphs, {
          vectors: join(directory, 'vectors.npy'),
          splits,
          repeats: plan.repeats,
          components: settings.dimensions,
        }));
      pairs.push([getF1Percent(ours), getF1Percent(theirs)]);
    }
    const computeMean = (column: 0 | 1) =>
      pairs.reduce((total, pair) => total + pair[column], 0) / pairs.length;
    printRow(
      `${method}, ${epochs} epochs`,
      ...[...pairs, [computeMean(0), computeMean(1)]].map((pair) =>
        pair.map(formatScore).join(' / '),
      ),
    );
  }
}

export async function runWalkScoresSuite(context: Context): Promise<void> {
  if (!context.dataDirectory) return;
  const labels = join(context.dataDirectory, 'tedge', 'labels.csv');
  const graphs = await readGraphs(join(context.dataDirectory, 'tedge', 'transactions.csv'), {
    labels,
  });
  const { ledger } = await readWalkLedger(context);
  printHeader(
    'F1 on tedge/, with the same walks, folds and forest',
    'Method',
    'tsgn',
    "gensim's skip-gram",
  );
  const walkOptions = context.isSlow ? {} : { walks: 2 };
  const biases = ['none', 'time', 'amount', 'both'] as const;
  for (const options of [
    ...biases.map((bias) => ({ method: 'tedge', bias }) as const),
    { method: 'trans2vec' } as const,
    { method: 'deepwalk', ...walkOptions } as const,
    { method: 'node2vec', ...walkOptions } as const,
  ]) {
    const settings = { ...options, ...skipGramSettings[options.method] };
    const ours = await evaluate(graphs, { ...settings, ...plan, ledger });
    const directory = await exportWalks(ledger, settings, context);
    const theirs =
      timePeer('gensim_walks', [directory, JSON.stringify({ ...settings, threads: 1 }), labels]) &&
      (await evaluate(graphs, { vectors: join(directory, 'vectors.npy'), ...plan }));
    printRow(
      Object.entries(options)
        .map(([name, value]) => (name === 'method' ? value : `--${name} ${value}`))
        .join(' '),
      formatScore(getF1Percent(ours)),
      formatScore(getF1Percent(theirs)),
    );
  }
}
