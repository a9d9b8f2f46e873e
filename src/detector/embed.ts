import { concatenate } from '../estimators/rows.ts';
import type { GraphSet } from '../extract/graph-set.ts';
import { type GraphSource, iterateBatches } from '../extract/graph-stream.ts';
import type { NetworkOptions } from '../extract/network.ts';
import { learnsVectors } from '../methods/catalog.ts';
import {
  isAddressVectorLearner,
  isGraphVectorLearner,
  isVectorItemDescriber,
  isVectorProvider,
} from '../methods/core/capabilities.ts';
import type { Embedding } from '../methods/core/method.ts';
import {
  embedTransductively,
  type TransductiveMethod,
} from '../methods/embeddings/transductive.ts';
import { createMethod, type MethodOptions } from '../methods/registry.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { CallOptions } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError } from '../util/validation.ts';
import { checkDetector, type Detector, type Embedder } from './detector.ts';

export interface EmbedOptions extends MethodOptions, NetworkOptions, CallOptions {
  /** For a method that learns its vectors: a model from `train` or `loadDetector`. */
  model?: Detector;
}

/** Returns the selected method if it has no `model` and must learn from all the graphs at once. */
export function findTransductiveMethod(options: EmbedOptions): TransductiveMethod | undefined {
  if (options.model !== undefined) return undefined;
  const method = createMethod(options);
  return isGraphVectorLearner(method) || isAddressVectorLearner(method) ? method : undefined;
}

/** Returns the embedder of `options.model`, or else of a method whose vectors need no fitting. */
export function resolveEmbedder(options: EmbedOptions): Embedder {
  const { model } = options;
  if (model !== undefined) {
    checkDetector(model, 'model');
    return model.embedder;
  }
  const method = createMethod(options);
  const { settings } = method;
  if (isVectorProvider(method))
    return { method, vectors: method.vectors, getIdentity: () => settings };
  if (learnsVectors(options)) {
    throw createArgumentError(
      msg`${settings.method} learns its vectors from labels. Train it with ${citeOption('labels')} first, or set ${citeOption('model')}.`,
      { option: 'model' },
    );
  }
  throw createArgumentError(
    `${settings.method} gives no vectors${settings.prefilter ? ' with a prefilter' : ''}.`,
    { option: 'method', received: settings.method },
  );
}

export async function embedBatch(
  { method, vectors }: Embedder,
  graphs: GraphSet,
  callOptions: CallOptions,
): Promise<Embedding> {
  const { items, keptIndices, rejects, release } = isVectorItemDescriber(method)
    ? await method.describeForVectors(graphs, callOptions)
    : await method.describe(graphs, callOptions);
  const names = keptIndices.map((index) => getElement(graphs.graphs, index).name);
  const matrix = await vectors.compute(items, callOptions).finally(release);
  return { ...matrix, graphs: names, rejects };
}

/** Yields the vectors in chunks. The first chunk is empty, so the width is known for any input. */
export async function* embedInChunks(
  source: GraphSource,
  options: EmbedOptions,
): AsyncGenerator<Embedding> {
  const transductiveMethod = findTransductiveMethod(options);
  if (transductiveMethod) {
    yield* embedTransductively(source, transductiveMethod, options);
    return;
  }
  const embedder = resolveEmbedder(options);
  using _ = options.model?.retain();
  yield { graphs: [], values: new Float64Array(), width: embedder.vectors.width, rejects: [] };
  for await (const graphs of iterateBatches(source, options)) {
    const chunk = await embedBatch(embedder, graphs, options);
    yield { ...chunk, rejects: [...graphs.rejects, ...chunk.rejects] };
  }
}

/** Returns a vector for each graph, or for each address if a walk method gets no target accounts. */
export async function embed(source: GraphSource, options: EmbedOptions = {}): Promise<Embedding> {
  checkOptionNames(options);
  const chunks = await Array.fromAsync(embedInChunks(source, options));
  const rejects = chunks.flatMap((chunk) => chunk.rejects);
  // The first chunk has no rows, so a single batch needs no copy.
  if (chunks.length === 2) return { ...getElement(chunks, 1), rejects };
  return {
    graphs: chunks.flatMap(({ graphs }) => graphs),
    values: concatenate(chunks.map(({ values }) => values)),
    width: getElement(chunks, 0).width,
    rejects,
  };
}
