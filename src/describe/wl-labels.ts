import { checkGraphSet, type GraphSet } from '../extract/graph-set.ts';
import { checkMapping, type GapOptions, type Mapping, type Variant } from '../map/variants.ts';
import { addon } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, runTask } from '../runtime/task.ts';
import { getElement, range } from '../util/collections.ts';
import { integerConstants } from '../util/constants.ts';
import { checkInteger } from '../util/validation.ts';

export interface LabelNodesOptions extends GapOptions, CallOptions {
  variant: Variant;
  /** The number of relabelling iterations after the initial degree labels. Default: 3. */
  height?: number;
}

export const checkHeight = (height: number) =>
  checkInteger('height', height, 0, integerConstants.maxWlHeight);

/** Returns a view of `values` between each pair of consecutive `offsets`. */
function splitByOffsets<Part>({
  values,
  offsets,
}: {
  values: { subarray(begin: number, end: number): Part };
  offsets: Float64Array;
}): Part[] {
  return range(1, offsets.length).map((end) =>
    values.subarray(getElement(offsets, end - 1), getElement(offsets, end)),
  );
}

/**
 * Computes Weisfeiler-Lehman labels without materialising edges. Each graph's array has the labels
 * of iteration 0, in the node order of `buildTsgn`, then those of iteration 1, and so on. Labels
 * are comparable across graphs.
 */
export async function labelNodes(
  graphs: GraphSet,
  options: LabelNodesOptions,
): Promise<BigUint64Array[]> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  const mapping = checkMapping(options.variant, options);
  const height = checkHeight(options.height ?? 3);
  return splitByOffsets<BigUint64Array>(
    await runTask('describe', options, (task) =>
      addon.labelGraphs(task, graphs.handle, mapping, height),
    ),
  );
}

/** Returns each graph's distinct labels with their counts, the input of the core's embeddings. */
export async function createWlDocuments(
  graphs: GraphSet,
  mapping: Mapping,
  height: number,
  callOptions: CallOptions,
): Promise<Uint32Array[]> {
  return splitByOffsets<Uint32Array>(
    await runTask('describe', callOptions, (task) =>
      addon.createWlDocuments(task, graphs.handle, mapping, height),
    ),
  );
}
