// The files that pyg_epoch.py and pyg_sliced.py read.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildTsgn, type Detector, type GraphSet, type OnnxInput, type Variant } from 'tsgn';

const sequenceLength = 9;

/** For each node, the nodes that it attends to, and then -1. */
function extractSequences(
  tensors: Record<string, OnnxInput>,
  variant: Variant,
): Int32Array | undefined {
  const [keys, mask, queryIndices] = ['keys', 'mask', 'places'].map(
    (name) => tensors[`${variant}_${name}`],
  );
  if (!keys || !mask || !queryIndices) return undefined;
  const [, queryCount = 0, keyCount = 0] = mask.dims;
  const sequences = new Int32Array(queryIndices.data.length * sequenceLength).fill(-1);
  for (const [node, queryIndex] of queryIndices.data.entries()) {
    const firstKey = Math.floor(queryIndex / queryCount) * keyCount;
    const listed = keys.data.subarray(firstKey, firstKey + keyCount);
    sequences.set(
      listed.filter((_, key) => mask.data[queryIndex * keyCount + key] === 0),
      node * sequenceLength,
    );
  }
  return sequences;
}

/** The peer gets our nodes' inputs, samples and slices, and for a `variant` every edge. */
export async function writePygInputs(
  directory: string,
  graphs: GraphSet,
  model: Detector,
  variant: Variant | undefined,
): Promise<void> {
  const tensors = await model.onnxInputs(graphs);
  const labels = graphs.graphs.map(({ label }) => label ?? 0);
  const files: Record<string, NodeJS.TypedArray | undefined> = {};
  if (variant) {
    const { nodeOffsets, edgeOffsets, target } = await buildTsgn(graphs, {
      variant,
      weight: 'none',
    });
    Object.assign(files, { nodeOffsets, edgeOffsets, target, labels: Uint8Array.from(labels) });
    files.inputs = tensors[`${variant}_inputs`]?.data;
    files.sequences = extractSequences(tensors, variant);
  } else {
    for (const [name, { data }] of Object.entries(tensors)) files[name] = data;
    files.teg_labels = Int32Array.from(labels);
  }
  mkdirSync(directory, { recursive: true });
  for (const [name, values] of Object.entries(files))
    writeFileSync(join(directory, name), values ?? '');
  await model.save(join(directory, 'model'), { overwrite: true });
}
