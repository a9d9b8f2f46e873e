// The options of the core's skip-gram trainer.

import { getInstalledMemory } from '../../runtime/memory.ts';
import { integerConstants } from '../../util/constants.ts';
import { defineIntegerOption, defineRealOption } from '../core/option-spec.ts';
import { epochsOption, learningRateOption } from '../core/shared-options.ts';

/** Each method has its paper's defaults, which docs/embeddings.md lists. */
export interface SkipGramOptions {
  /** The number of elements in a vector. */
  dimensions?: number;
  epochs?: number;
  learningRate?: number;
  /** Negative samples for each pair. 0 selects hierarchical softmax, which `graph2vec` lacks. */
  negatives?: number;
  /** Tokens above this fraction of the corpus are subsampled. 0 disables subsampling. */
  subsample?: number;
  /** The context radius in tokens, for all embeddings except `graph2vec`. */
  window?: number;
  /** The seed of every random choice. Default: 0. */
  seed?: number;
}

interface SkipGramDefaults {
  dimensions: number;
  epochs: number;
  negatives: number;
  subsample?: number;
}

/** `minNegatives` is 1 for a method without hierarchical softmax. */
export function defineSkipGramOptions(defaults: SkipGramDefaults, minNegatives = 0) {
  const { dimensions, epochs, negatives, subsample = 1e-3 } = defaults;
  const negativesHelp = 'the negative samples for each pair; 0 selects hierarchical softmax';
  const subsampleHelp = 'subsample tokens above this fraction of the corpus; 0 keeps all';
  return {
    dimensions: {
      ...defineIntegerOption('the vector length', 1, integerConstants.maxDimensions),
      default: dimensions,
    },
    epochs: { ...epochsOption, default: epochs },
    learningRate: { ...learningRateOption, default: 0.025 },
    negatives: { ...defineIntegerOption(negativesHelp, minNegatives, 64), default: negatives },
    subsample: { ...defineRealOption(subsampleHelp, 0, 1), default: subsample },
  };
}

export const windowOption = defineIntegerOption('the context radius, in tokens', 1, 100);

/** Half of the installed memory is reserved for the graphs and for the copy of the vectors. */
export const getMaxVectorBytes = () => getInstalledMemory() / 2;
