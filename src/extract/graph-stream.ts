import { parseAsset } from '../read/ledger/inference/asset-choice.ts';
import {
  type ActivityOptions,
  parseMemory,
  type ReadDefaults,
  resolveActivityMode,
} from '../read/ledger/options.ts';
import { acquireReadSlot } from '../read/ledger/read-slots.ts';
import { amountCellNames } from '../read/ledger/schema/amount-cells.ts';
import { checkKeptColumns } from '../read/ledger/schema/kept-columns.ts';
import type { Inputs } from '../read/ledger/session.ts';
import { recordAttachedInputs } from '../runtime/file-scope.ts';
import { type CallOptions, overlapStages } from '../runtime/task.ts';
import { loadSingleBatch } from './batches.ts';
import {
  type JobPaths,
  type LedgerPart,
  type OpenGraphs,
  openFiles,
  type ReadGraphsOptions,
  toDisposable,
} from './from-files.ts';
import { createGraphsTypeError, GraphSet } from './graph-set.ts';
import { throwIfRejected } from './rejects.ts';
import { parseShard, type Shard } from './selection.ts';

/** The options of the call that consumes graphs. It sets `activity` if it needs the accounts' activity. */
export interface ConsumerOptions extends ActivityOptions, CallOptions, ReadDefaults {
  /** @internal The kinds of transfer to request from an explorer, unless `activity` is set. */
  fetchedKinds?: { internal: boolean; tokens: boolean };
  /** @internal Keeps the text of each amount, instead of the stream's kept columns. */
  keepsAmountCells?: boolean;
}

/** Graphs in batches that fit a memory budget. Each batch is read when the iterator requests it. */
export class GraphStream implements AsyncIterable<GraphSet> {
  readonly #inputs: Inputs;
  readonly #options: ReadGraphsOptions;
  readonly #part: LedgerPart | undefined;

  /** @internal */
  constructor(inputs: Inputs, options: ReadGraphsOptions, part?: LedgerPart) {
    this.#part = part;
    this.#inputs = inputs;
    this.#options = options;
  }

  /** @internal */
  get shard(): Shard | undefined {
    return parseShard(this.#options.shard);
  }

  /** @internal */
  get keptColumns(): readonly string[] | undefined {
    return checkKeptColumns(this.#options);
  }

  /** @internal Whether the stream reads one token of specific accounts, and discards other assets. */
  get isTokenSelection(): boolean {
    return Boolean(parseAsset(this.#options.asset)) && !this.#options.allAccounts;
  }

  /** @internal The `memory` option, if it is set. */
  get memoryBytes(): number | undefined {
    const { memory } = this.#options;
    return memory === undefined ? undefined : parseMemory(memory);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<GraphSet> {
    await using opened = toDisposable(await this.open({ defaultActivity: 'optional' }));
    for await (const batch of opened.generateBatches()) yield await batch.load();
  }

  /** @internal Opens the inputs with the stream's options, merged with those of the consuming call. */
  open(callOptions: ConsumerOptions, paths?: JobPaths, isBatched = true): Promise<OpenGraphs> {
    const readOptions = this.#options;
    const signals = [readOptions.signal, callOptions.signal].filter(
      (signal) => signal !== undefined,
    );
    const options = {
      ...readOptions,
      ...(callOptions.keepsAmountCells && { keep: amountCellNames }),
      signal: signals.length > 1 ? AbortSignal.any(signals) : signals[0],
      onProgress: readOptions.onProgress ?? callOptions.onProgress,
      threads: readOptions.threads ?? callOptions.threads,
    };
    const defaultActivity = resolveActivityMode(callOptions, callOptions.defaultActivity);
    const defaults = { ...callOptions, defaultActivity };
    return openFiles(this.#inputs, options, isBatched, defaults, paths, this.#part);
  }
}

export type GraphSource = GraphSet | GraphStream;

/** Reads files of any size as a stream of graph batches. Nothing is read until it is iterated. */
export function streamGraphs(inputs: Inputs, options: ReadGraphsOptions = {}): GraphStream {
  return new GraphStream(inputs, options);
}

/** Reads files into one set of graphs in memory. */
export async function readGraphs(
  inputs: Inputs,
  options: ReadGraphsOptions = {},
): Promise<GraphSet> {
  using _ = await acquireReadSlot(options);
  await using opened = toDisposable(
    await openFiles(inputs, options, false, { defaultActivity: 'optional' }),
  );
  const graphs = await loadSingleBatch(opened.generateBatches());
  throwIfRejected(graphs.rejects);
  return graphs;
}

function openGraphSet(graphs: GraphSet): OpenGraphs {
  recordAttachedInputs(graphs.provenance);
  // Lazy, so that only one graph is copied at a time.
  function* generateContents() {
    for (const [index, graph] of graphs.graphs.entries()) {
      const { addresses, ...columns } = graphs.transactions(index);
      yield* [graph, addresses, ...Object.values(columns)];
    }
  }
  return {
    getIdentity: () => ({ inputs: generateContents(), options: {} }),
    async *generateBatches() {
      // The consumer releases each batch, so it gets a view and not the caller's set.
      yield await Promise.resolve({
        load: () => Promise.resolve(graphs.share()),
      });
    },
    close: () => Promise.resolve(),
  };
}

export async function openSource(
  source: GraphSource,
  callOptions: ConsumerOptions,
  paths?: JobPaths,
): Promise<OpenGraphs & AsyncDisposable> {
  if (source instanceof GraphStream) return toDisposable(await source.open(callOptions, paths));
  if (source instanceof GraphSet) return toDisposable(openGraphSet(source));
  throw createGraphsTypeError('readGraphs, createGraphs or streamGraphs', source);
}

/** Yields each batch of `source`, and releases it when the iteration advances or ends. */
export async function* iterateBatches(
  source: GraphSource,
  callOptions: ConsumerOptions,
): AsyncGenerator<GraphSet> {
  await using opened = await openSource(source, callOptions);
  yield* iterateOpenBatches(opened, callOptions);
}

/** As `iterateBatches`, for a source that the caller has opened and must close. */
export async function* iterateOpenBatches(
  opened: OpenGraphs,
  callOptions: CallOptions,
): AsyncGenerator<GraphSet> {
  async function* loadBatches() {
    for await (const batch of opened.generateBatches()) yield await batch.load();
  }
  for await (using graphs of overlapStages(loadBatches(), callOptions, (set) => set.release()))
    yield graphs;
}
