// Graph2Vec and DeepKernel: skip-gram on Weisfeiler-Lehman labels, for `tn` and for a variant.

import { checkHeight, createWlDocuments } from '../../describe/wl-labels.ts';
import { createModelMismatchError, type ModelArrays } from '../../estimators/model-arrays.ts';
import { concatenate } from '../../estimators/rows.ts';
import { checkMappings, type GapOptions, type Variant } from '../../map/variants.ts';
import { addon } from '../../runtime/addon/index.ts';
import {
  type CallOptions,
  callNative,
  omitProgress,
  runTask,
  scaleProgress,
} from '../../runtime/task.ts';
import { getElement, packInOrder, range } from '../../util/collections.ts';
import { mapConcurrently } from '../../util/concurrency.ts';
import { TsgnError } from '../../util/errors.ts';
import { citeOption, msg } from '../../util/message.ts';
import { checkSeed } from '../../util/validation.ts';
import type {
  GraphVectorLearner,
  TwoStageFitter,
  Vectorizer,
  VectorProvider,
} from '../core/capabilities.ts';
import { defineMethod } from '../core/definition.ts';
import { joinColumns } from '../core/join-columns.ts';
import { type Classifier, encoderDefaults, keepAllItems, type Method } from '../core/method.ts';
import { defineChoiceOption, defineIntegerOption, type OptionValues } from '../core/option-spec.ts';
import { createForestScorer, PcaForest, type VectorForestOptions } from '../core/pca-forest.ts';
import {
  componentsOption,
  defineDelegatedOption,
  gapOptions,
  treesOption,
  variantOption,
} from '../core/shared-options.ts';
import {
  defineSkipGramOptions,
  getMaxVectorBytes,
  type SkipGramOptions,
  windowOption,
} from './skip-gram.ts';

export interface WlEmbeddingOptions extends SkipGramOptions, GapOptions, VectorForestOptions {
  variant?: Variant;
  /** Weisfeiler-Lehman iterations. Default: 3 for `graph2vec`, 2 for `deepkernel`. */
  height?: number;
  /**
   * A label that occurs in fewer graphs is replaced by its iteration and its node's bucketed degree.
   * 1 keeps every label, as the papers do. Default: a twentieth of the graphs, and at most 30.
   */
  minGraphs?: number;
  /** A label with fewer occurrences is ignored. Default: 5 for `graph2vec`, 1 for `deepkernel`. */
  minCount?: number;
}

/** A graph's document for each of the method's variants. */
type Item = Uint32Array[];
type TokenEncoder = Vectorizer<Item> & Disposable;

/** The labels of a large graph are nearly all unique, so they do not generalize to unseen graphs. */
const defaultMinGraphs = { divisor: 20, max: 30 };
/** The length of one term in a vocabulary array. */
const wordsPerTerm = 3;
/** Limits the memory of `predict`: a vector can take 16 kB, and its score takes 8 bytes. */
const maxElementsPerChunk = 1 << 22;

const defineLabelOptions = (height: number, minCount: number) => ({
  variant: variantOption,
  height: {
    ...defineDelegatedOption('the Weisfeiler-Lehman iterations', checkHeight),
    default: height,
  },
  minGraphs: {
    ...defineIntegerOption('coarsen a node label that occurs in fewer graphs', 1),
    defaultDescription: `1/${defaultMinGraphs.divisor} of the graphs, at most ${defaultMinGraphs.max}`,
  },
  minCount: {
    ...defineIntegerOption('ignore a node label with fewer occurrences', 1),
    default: minCount,
  },
});

const trailingOptions = { trees: treesOption, components: componentsOption, ...gapOptions };

const graph2vecOptions = {
  ...defineLabelOptions(3, 5),
  ...defineSkipGramOptions({ dimensions: 1024, epochs: 1000, negatives: 5, subsample: 1e-4 }, 1),
  ...trailingOptions,
};

const deepKernelOptions = {
  ...defineLabelOptions(2, 1),
  ...defineSkipGramOptions({ dimensions: 10, epochs: 5, negatives: 0 }),
  window: { ...windowOption, default: 5 },
  ...trailingOptions,
};

/** Without `dimensions`, the width is inferred: Graph2Vec may store fewer coordinates. */
function loadTokenVectors(arrays: ModelArrays, variantIndex: number, dimensions?: number) {
  const vocabularyName = `vocabulary${variantIndex}`;
  const vectorsName = `tokenVectors${variantIndex}`;
  const { [vocabularyName]: vocabulary, [vectorsName]: vectors } = arrays;
  if (!(vocabulary instanceof Uint32Array && vocabulary.length % wordsPerTerm === 0)) {
    const expected = `a Uint32Array whose length is a multiple of ${wordsPerTerm}`;
    throw createModelMismatchError(vocabularyName, expected, vocabulary);
  }
  const termCount = vocabulary.length / wordsPerTerm;
  const width = dimensions ?? Math.floor((vectors?.length ?? 0) / termCount);
  if (!(vectors instanceof Float32Array && width > 0 && vectors.length === termCount * width)) {
    const length = dimensions ? termCount * dimensions : `a positive multiple of ${termCount}`;
    throw createModelMismatchError(
      vectorsName,
      `a Float32Array whose length is ${length}`,
      vectors,
    );
  }
  return callNative(() => addon.loadTokenVectors(vocabulary, vectors, width));
}

function createClassifier(
  arrays: ModelArrays,
  encoder: TokenEncoder,
  forest: PcaForest,
): Classifier<Item> & VectorProvider<Item> {
  return {
    arrays: { ...arrays, ...forest.arrays },
    vectors: encoder,
    async predict(items, callOptions) {
      const chunks = packInOrder(items, () => encoder.width, maxElementsPerChunk, Infinity);
      const scores: Float64Array[] = [];
      for (const [index, chunk] of chunks.entries()) {
        const rows = await encoder.compute(chunk, scaleProgress(callOptions, index, chunks.length));
        scores.push(await forest.predict(rows, omitProgress(callOptions)));
      }
      return concatenate(scores);
    },
    [Symbol.dispose]() {
      encoder[Symbol.dispose]();
      forest[Symbol.dispose]();
    },
  };
}

function createWlMethod(
  method: 'graph2vec' | 'deepkernel',
  values: OptionValues<typeof graph2vecOptions>,
  rawOptions: SkipGramOptions,
): Method<Item> & GraphVectorLearner<Item> & TwoStageFitter<Item> {
  const { variant, height, minCount, dimensions, trees, components = dimensions } = values;
  const mappings = checkMappings(['tn', variant], values);
  const getTrainingSettings = (seed: number) => ({
    method,
    ...values,
    seed,
    maxBytes: getMaxVectorBytes(),
  });

  const mapVariants = <Result>(
    callOptions: CallOptions,
    mapVariant: (variantIndex: number, stepOptions: CallOptions) => Promise<Result>,
  ) =>
    mapConcurrently(mappings.keys(), 1, (index) =>
      mapVariant(index, scaleProgress(callOptions, index, mappings.length)),
    );

  function fitTokenVectors(
    items: readonly Item[],
    seed: number,
    callOptions: CallOptions,
    { withGraphVectors = false } = {},
  ) {
    const { divisor, max } = defaultMinGraphs;
    const minGraphs = values.minGraphs ?? Math.min(max, Math.ceil(items.length / divisor));
    return mapVariants(callOptions, async (variantIndex, stepOptions) => {
      const documents = items.map((item) => getElement(item, variantIndex));
      const settings = { ...getTrainingSettings(seed), minGraphs };
      const result = await runTask('learn', stepOptions, (task) =>
        addon.fitTokenVectors(task, documents, settings, withGraphVectors),
      );
      if (result.vocabulary.length > 0 || items.length === 0) return result;
      throw new TsgnError(
        'INVALID_INPUT',
        msg`No label of the ${getElement(mappings, variantIndex).variant} graphs occurs ${minCount} times, so the vocabulary of ${method} is empty. Use more graphs, or lower ${citeOption('minCount')}.`,
        { option: 'minCount', received: minCount },
      );
    });
  }

  async function fitArrays(
    items: readonly Item[],
    seed: number,
    callOptions: CallOptions,
  ): Promise<ModelArrays> {
    const entries = (await fitTokenVectors(items, seed, callOptions)).flatMap(
      ({ vocabulary, tokenVectors }, variantIndex) => [
        [`vocabulary${variantIndex}`, vocabulary] as const,
        [`tokenVectors${variantIndex}`, tokenVectors] as const,
      ],
    );
    return Object.fromEntries(entries);
  }

  /** Training graphs are encoded like unseen graphs, so that the forest sees one distribution. */
  function openEncoder(arrays: ModelArrays): TokenEncoder {
    const handles = mappings.map((_, variantIndex) =>
      loadTokenVectors(arrays, variantIndex, method === 'graph2vec' ? undefined : dimensions),
    );
    return {
      width: mappings.length * dimensions,
      async compute(items, callOptions) {
        const tables = await mapVariants(callOptions, (variantIndex, stepOptions) =>
          runTask('learn', stepOptions, (task) =>
            addon.embedDocuments(
              task,
              getElement(handles, variantIndex),
              items.map((item) => getElement(item, variantIndex)),
              getTrainingSettings(0),
            ),
          ),
        );
        return joinColumns(tables, dimensions);
      },
      [Symbol.dispose]() {
        for (const handle of handles) addon.release(handle);
      },
    };
  }

  return {
    settings: { method, ...values, components },
    evaluationDefaults: encoderDefaults,

    async describe(graphs, callOptions) {
      const documentsByVariant = await mapVariants(callOptions, (variantIndex, stepOptions) =>
        createWlDocuments(graphs, getElement(mappings, variantIndex), height, stepOptions),
      );
      return keepAllItems(
        range(0, graphs.size).map((index) =>
          documentsByVariant.map((documents) => getElement(documents, index)),
        ),
      );
    },

    async learnGraphVectors(items, callOptions) {
      const seed = checkSeed(rawOptions.seed);
      const results = await fitTokenVectors(items, seed, callOptions, { withGraphVectors: true });
      return joinColumns(
        results.map(({ graphVectors }) => graphVectors),
        dimensions,
      );
    },

    async fit(items, labels, seed, callOptions) {
      const arrays = await fitArrays(items, seed, scaleProgress(callOptions, 0, 2));
      const encoder = openEncoder(arrays);
      const rows = await encoder.compute(items, scaleProgress(callOptions, 1, 2));
      const settings = { trees, components, seed };
      const forest = await PcaForest.fit(rows, labels, settings, omitProgress(callOptions));
      return createClassifier(arrays, encoder, forest);
    },

    async fitFirstStage(trainItems, labels, testItems, seed, callOptions) {
      const arrays = await fitArrays(trainItems, seed, scaleProgress(callOptions, 0, 2));
      using encoder = openEncoder(arrays);
      const trainRows = await encoder.compute(trainItems, scaleProgress(callOptions, 1, 2));
      const testRows = await encoder.compute(testItems, omitProgress(callOptions));
      const settings = { trees, components };
      return await createForestScorer(trainRows, labels, testRows, settings, callOptions);
    },

    restore(arrays) {
      const encoder = openEncoder(arrays);
      return createClassifier(arrays, encoder, PcaForest.restore(arrays, encoder.width));
    },
  };
}

export const wlEmbeddingMethods = [
  defineMethod({
    name: 'graph2vec',
    options: graph2vecOptions,
    create: (values, rawOptions) => createWlMethod('graph2vec', values, rawOptions),
  }),
  defineMethod({
    name: 'line-graph2vec',
    options: {
      ...graph2vecOptions,
      variant: { ...defineChoiceOption(variantOption.help, ['tsgn']), default: 'tsgn' },
    },
    create: (values, rawOptions) => createWlMethod('graph2vec', values, rawOptions),
  }),
  defineMethod({
    name: 'deepkernel',
    options: deepKernelOptions,
    create: (values, rawOptions) => createWlMethod('deepkernel', values, rawOptions),
  }),
];
