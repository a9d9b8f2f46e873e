import { availableParallelism } from 'node:os';
import { embed, type GraphSet, randomWalks } from 'tsgn';
import { type Context, type DataSet, exportColumns, iterateSets } from '../context.ts';
import { exportLabels, exportWalks, readWalkLedger, skipGramSettings } from '../corpora.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCall, timePeer } from '../timing.ts';

const threads = availableParallelism();

/** Times a long call once, and a call of under 0.3 s repeatedly. */
async function timeOnce(call: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await call();
  const seconds = (performance.now() - start) / 1000;
  return seconds < 0.3 ? timeCall(call) : seconds;
}

async function trainOnLabels({ name, graphs }: DataSet, context: Context): Promise<void> {
  for (const [method, epochs] of [
    ['graph2vec', 50],
    ['deepkernel', 5],
  ] as const) {
    const settings = { method, ...skipGramSettings[method], epochs, minGraphs: 30, threads };
    const seconds = await timeOnce(() => embed(graphs, { ...settings, variant: 'temporal' }));
    const directory = await exportLabels(graphs, 'temporal', settings.height, context);
    printRow(
      method,
      `${name}, tn and temporal`,
      epochs,
      formatDuration(seconds),
      formatComparison(timePeer('gensim_labels', [directory, JSON.stringify(settings)]), seconds),
    );
  }
}

async function trainOnWalks(name: string, ledger: GraphSet, context: Context): Promise<void> {
  for (const [method, walks] of [
    ['deepwalk', 1],
    ['node2vec', 1],
    ['trans2vec', 20],
    ['tedge', 10],
  ] as const) {
    const settings = {
      method,
      ...skipGramSettings[method],
      walks,
      walkLength: method === 'node2vec' ? 30 : undefined,
      epochs: 1,
      threads,
    };
    const seconds = await timeOnce(() => embed(ledger, settings));
    const directory = await exportWalks(ledger, settings, context);
    printRow(
      method,
      `${name}, ${walks} from each address`,
      1,
      formatDuration(seconds),
      formatComparison(timePeer('gensim_walks', [directory, JSON.stringify(settings)]), seconds),
    );
  }
}

export async function runSkipGramSuite(context: Context): Promise<void> {
  printHeader(
    `Training, beside gensim's on the same tokens, both on ${threads} threads`,
    'Method',
    'Corpus',
    'Epochs',
    'tsgn',
    'gensim',
  );
  for await (const set of iterateSets({
    ...context,
    sets: context.sets.filter((number) => number % 3 === 0 || number === 2),
  }))
    await trainOnLabels(set, context);
  const { name, ledger } = await readWalkLedger(context);
  await trainOnWalks(name, ledger, context);
}

export async function runWalksSuite(context: Context): Promise<void> {
  const { name, ledger } = await readWalkLedger(context);
  printHeader(
    "Walks, beside igraph's",
    'Method',
    'Ledger',
    'Steps',
    'tsgn',
    'igraph, walk by walk',
    'igraph, one long walk',
  );
  const columns = exportColumns({ graphs: ledger, name }, context);
  for (const options of [
    { method: 'deepwalk' },
    { method: 'trans2vec' },
    { method: 'node2vec', p: 0.5, q: 2 },
    { method: 'tedge', bias: 'both', walks: 20 },
  ] as const) {
    const { steps, walkLength } = await randomWalks(ledger, options);
    const walks = steps.length / walkLength;
    const stepCount = steps.reduce((total, step) => total + Number(step >= 0), 0) - walks;
    const seconds = await timeCall(() => randomWalks(ledger, options));
    const comparePeer = (form: string) =>
      formatComparison(
        timePeer('igraph_walks', [columns, options.method, form, walks, walkLength], 10),
        seconds,
      );
    const isUniform = options.method === 'deepwalk';
    printRow(
      Object.values(options).join(' '),
      name,
      formatCount(stepCount),
      formatDuration(seconds),
      isUniform || options.method === 'trans2vec' ? comparePeer('each') : 'has none',
      isUniform ? comparePeer('long') : 'has none',
    );
  }
}

export async function runGraph2vecSuite(context: Context): Promise<void> {
  printHeader(
    "Graph2Vec on the plain TSGN, from transactions to vectors, with the paper's settings",
    'Set',
    'tsgn, with tn too',
    'NetworkX and gensim',
  );
  for await (const set of iterateSets({
    ...context,
    sets: context.sets.filter((number) => number === 2 || number === 3),
  })) {
    const settings = { ...skipGramSettings.graph2vec, minGraphs: 30, threads };
    const seconds = await timeOnce(() =>
      embed(set.graphs, { method: 'graph2vec', variant: 'tsgn', ...settings }),
    );
    const peer = timePeer(
      'networkx_graph2vec',
      [exportColumns(set, context), JSON.stringify(settings)],
      context.isSlow ? undefined : 120,
    );
    printRow(set.name, formatDuration(seconds), formatComparison(peer, seconds));
  }
}
