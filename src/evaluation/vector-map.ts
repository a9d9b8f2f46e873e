import { computeUmapLayout } from '../estimators/umap.ts';
import { getItems, getLabels } from '../methods/core/examples.ts';
import type { CallOptions } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { createRandom, toShuffled } from '../util/random.ts';
import type { EvaluatedMethod } from './evaluated-method.ts';
import type { Trial } from './trials.ts';

export interface MappedAccount {
  graph: string;
  label: 0 | 1;
  /** False for a training account, whose label the vectors may have been fitted to. */
  isTested: boolean;
  x: number;
  y: number;
}

const maxSampleSize = 1500;

/** Projects a sample of a split's accounts to 2D. Returns undefined if `method` has no vectors. */
export async function mapVectors(
  method: EvaluatedMethod,
  { id, train, test }: Trial,
  seed: number,
  callOptions: CallOptions,
): Promise<MappedAccount[] | undefined> {
  const sample = toShuffled([...train, ...test], createRandom(seed)).slice(0, maxSampleSize);
  const split = { id, train: getItems(train), labels: getLabels(train) };
  const vectors = await method.computeVectors(getItems(sample), split, seed, callOptions);
  if (!vectors) return undefined;
  const points = await computeUmapLayout(vectors, seed, callOptions);
  const testExamples = new Set(test);
  return sample.map((example, row) => {
    const [x = 0, y = 0] = getElement(points, row);
    return { graph: example.name, label: example.label, isTested: testExamples.has(example), x, y };
  });
}
