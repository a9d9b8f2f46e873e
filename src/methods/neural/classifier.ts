import { omitProgress } from '../../runtime/task.ts';
import type { OnnxExporter, VectorProvider } from '../core/capabilities.ts';
import type { Classifier } from '../core/method.ts';
import type { PcaForest } from '../core/pca-forest.ts';
import { runCompiler } from './compiler-thread.ts';
import type { Encoder } from './encoder.ts';
import { closeIdleNetworks } from './network-cache.ts';
import type { PackedItem } from './packed-items.ts';

/** Scores with `forest` on the encoder's vectors, or without one with the network's output layer. */
export function createNetworkClassifier(
  encoder: Encoder,
  forest?: PcaForest,
): Classifier<PackedItem> & VectorProvider<PackedItem> & OnnxExporter<PackedItem> {
  return {
    arrays: { ...encoder.arrays, ...forest?.arrays },
    async predict(items, callOptions) {
      if (!forest) return (await encoder.computeScores(items, callOptions)).scores;
      const vectors = await encoder.computeVectors(items, callOptions);
      return forest.predict(vectors, omitProgress(callOptions));
    },
    vectors: {
      width: encoder.width,
      compute: (items, callOptions) => encoder.computeVectors(items, callOptions),
    },
    encodeOnnxModel: () =>
      runCompiler('exportOnnx', { networks: encoder.networks, forest: forest?.arrays }),
    createOnnxInputs: (items, callOptions) => encoder.createOnnxInputs(items, callOptions),
    [Symbol.dispose]() {
      forest?.[Symbol.dispose]();
      for (const { architecture } of encoder.networks) closeIdleNetworks(architecture);
    },
  };
}
