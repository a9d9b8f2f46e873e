// Transductive embeddings: vectors that are learned from all the graphs at once, without labels.

import { joinRows, splitRows } from '../../estimators/rows.ts';
import type { Reject } from '../../extract/graph-set.ts';
import { type GraphSource, GraphStream, iterateBatches } from '../../extract/graph-stream.ts';
import { type NetworkOptions, withNetwork } from '../../extract/network.ts';
import { type CallOptions, createEventLoopYielder } from '../../runtime/task.ts';
import { compareText, getElement } from '../../util/collections.ts';
import { citeOption, msg } from '../../util/message.ts';
import { createArgumentError } from '../../util/validation.ts';
import {
  type AddressVectorLearner,
  type GraphVectorLearner,
  isAddressVectorLearner,
} from '../core/capabilities.ts';
import type { Embedding, Method } from '../core/method.ts';

export type TransductiveMethod = Method & (AddressVectorLearner | GraphVectorLearner);

type Options = NetworkOptions & CallOptions;

const elementsPerChunk = 1 << 18;

/** Yields an empty chunk with the width and the rejects, and then the rows. */
async function* yieldChunks(
  { graphs, width, rejects }: Omit<Embedding, 'values'>,
  getRows: (begin: number, end: number) => Float64Array,
  callOptions: CallOptions,
): AsyncGenerator<Embedding> {
  const yieldIfDue = createEventLoopYielder(callOptions);
  const rowsPerChunk = Math.ceil(elementsPerChunk / width);
  yield { graphs: [], values: new Float64Array(), width, rejects };
  for (let begin = 0; begin < graphs.length; begin += rowsPerChunk) {
    const end = begin + rowsPerChunk;
    yield { graphs: graphs.slice(begin, end), values: getRows(begin, end), width, rejects: [] };
    await yieldIfDue();
  }
}

async function* embedAddresses(
  source: GraphSource,
  learner: AddressVectorLearner,
  options: Options,
) {
  const { values, ...table } = await withNetwork(source, options, async (graphs, network) => {
    const isFullLedger =
      graphs.provenance.form === 'whole' && graphs.size === 1 && graphs.names[0] === 'all';
    const targets = isFullLedger ? undefined : graphs.requireTargets();
    return {
      ...(await learner.learnAddressVectors(network, targets, options)),
      graphs: isFullLedger ? network.addresses(0) : graphs.names,
      rejects: [...graphs.rejects],
    };
  });
  const getRows = (begin: number, end: number) =>
    new Float64Array(values.subarray(begin * table.width, end * table.width));
  yield* yieldChunks(table, getRows, options);
}

async function* embedGraphs(
  source: GraphSource,
  method: Method & GraphVectorLearner,
  options: Options,
) {
  const entries: { name: string; item: unknown; vector?: Float64Array }[] = [];
  let rejects: Reject[] = [];
  for await (const graphs of iterateBatches(source, options)) {
    const described = await method.describe(graphs, options);
    for (const [row, index] of described.keptIndices.entries())
      entries.push({ name: getElement(graphs.graphs, index).name, item: described.items[row] });
    rejects = rejects.concat(graphs.rejects, described.rejects);
  }
  // Training depends on the order of the graphs, and no result may depend on that of the inputs.
  const sortedEntries = entries.toSorted((a, b) => compareText(a.name, b.name));
  const items = sortedEntries.map(({ item }) => item);
  const vectors = await method.learnGraphVectors(items, options);
  for (const [row, vector] of splitRows(vectors).entries())
    getElement(sortedEntries, row).vector = vector;
  const getRows = (begin: number, end: number) =>
    joinRows(entries.slice(begin, end).flatMap(({ vector }) => vector ?? [])).values;
  const names = entries.map(({ name }) => name);
  yield* yieldChunks({ graphs: names, width: vectors.width, rejects }, getRows, options);
}

export function embedTransductively(
  source: GraphSource,
  method: TransductiveMethod,
  options: Options,
): AsyncGenerator<Embedding> {
  if (source instanceof GraphStream && source.shard) {
    const remedy = isAddressVectorLearner(method)
      ? ''
      : msg` Train a model, and pass it to each shard as ${citeOption('model')}.`;
    throw createArgumentError(
      msg`${method.settings.method} learns from all the graphs at once, so it does not support ${citeOption('shard')}.${remedy}`,
      { option: 'shard' },
    );
  }
  return isAddressVectorLearner(method)
    ? embedAddresses(source, method, options)
    : embedGraphs(source, method, options);
}
