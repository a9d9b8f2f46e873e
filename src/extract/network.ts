// Loads the single network on which the walk methods run, and the graphs whose targets it contains.

import { addon } from '../runtime/addon/index.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { loadSingleBatch } from './batches.ts';
import { toDisposable } from './from-files.ts';
import { GraphSet } from './graph-set.ts';
import { type GraphSource, GraphStream, openSource } from './graph-stream.ts';

export interface NetworkOptions {
  /**
   * For the walk methods: the transactions of the network. Default: all inputs of a stream, or the
   * union of the graphs of a set.
   */
  ledger?: GraphSource;
}

/** Merges the transactions of all the graphs into one graph. */
export async function mergeGraphs(graphs: GraphSet, callOptions: CallOptions): Promise<GraphSet> {
  const native = await runTask('extract', callOptions, (task) =>
    addon.mergeGraphs(task, graphs.handle),
  );
  return new GraphSet(native, [{ name: 'all', target: undefined, label: undefined }], {
    ...graphs.provenance,
    form: 'whole',
  });
}

/** Loads the source's graphs and their network into memory, calls `action`, and releases both. */
export async function withNetwork<Result>(
  source: GraphSource,
  options: NetworkOptions & CallOptions,
  action: (graphs: GraphSet, network: GraphSet) => Promise<Result>,
): Promise<Result> {
  const { ledger, ...callOptions } = options;
  await using opened = await (source instanceof GraphStream
    ? source.open(callOptions, undefined, false).then(toDisposable)
    : openSource(source, callOptions));
  using graphs = await loadSingleBatch(opened.generateBatches());
  if (ledger !== undefined)
    return await withNetwork(ledger, callOptions, (_, network) => action(graphs, network));
  using network = await (opened.generateFullLedger
    ? loadSingleBatch(opened.generateFullLedger())
    : mergeGraphs(graphs, callOptions));
  return await action(graphs, network);
}
