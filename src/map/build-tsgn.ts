import { checkGraphSet, type GraphSet } from '../extract/graph-set.ts';
import { throwIfRejected } from '../extract/rejects.ts';
import { addon, type NativeArrays } from '../runtime/addon/index.ts';
import { getAvailableMemory } from '../runtime/memory.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, createEventLoopYielder, runTask } from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { formatBytes, formatCount } from '../util/format.ts';
import { citeOption, type Message, msg } from '../util/message.ts';
import { checkChoice, checkLimit, createArgumentError } from '../util/validation.ts';
import { BuiltGraphs } from './built-graphs.ts';
import { createEdgeLimitError } from './plan.ts';
import { checkShape, type ShapeOptions, toNativeShape } from './shape.ts';
import { findSliceCountReject } from './slices.ts';
import { hasAddressNodes, isLogarithm, type WeightName, weightNames } from './variants.ts';

export type WeightFunction = (sourceAmount: number, targetAmount: number) => number;

export interface BuildOptions extends ShapeOptions, CallOptions {
  /** Default: `log10`, as in the paper. If nodes are addresses, any name but `none` gives the amount. */
  weight?: WeightName | WeightFunction;
  /** The maximum total edge count of all graphs. Available memory is always a limit too. */
  maxEdges?: number;
}

const maxArrayLength = 2 ** 32 - 2;

interface EdgeLimit {
  maxEdgeCount: number;
  /** Explains why `edgeCount` edges exceed the limit. */
  formatReason(edgeCount: number): string | Message;
}

/** Returns the tightest of the limits from `maxEdges`, available memory and typed array length. */
export function computeEdgeLimit(bytesPerEdge: number, maxEdges: number): EdgeLimit {
  const availableBytes = getAvailableMemory();
  const maxEdgeCount = Math.min(maxEdges, availableBytes / bytesPerEdge, maxArrayLength);
  const formatReason = (edgeCount: number) => {
    if (maxEdgeCount === maxEdges)
      return msg`over the limit of ${formatCount(maxEdges)} (${citeOption('maxEdges')})`;
    if (maxEdgeCount === maxArrayLength)
      return `over the maximum typed array length of ${formatCount(maxArrayLength)}`;
    return `which need ${formatBytes(edgeCount * bytesPerEdge)} of memory, and ${formatBytes(availableBytes)} are available`;
  };
  return { maxEdgeCount, formatReason };
}

async function computeWeights(
  arrays: NativeArrays,
  getWeight: WeightFunction,
  options: CallOptions,
) {
  const { nodeOffsets, edgeOffsets, target, amount } = arrays;
  const weight = new Float64Array(target.length);
  const yieldIfDue = createEventLoopYielder(options);
  let lastYieldEdge = 0;
  for (let graph = 0; graph + 1 < nodeOffsets.length; graph++) {
    const firstNode = getElement(nodeOffsets, graph);
    for (let node = firstNode; node < getElement(nodeOffsets, graph + 1); node++) {
      const [sourceAmount, end] = [getElement(amount, node), getElement(edgeOffsets, node + 1)];
      for (let edge = getElement(edgeOffsets, node); edge < end; edge++) {
        weight[edge] = getWeight(sourceAmount, amount[firstNode + (target[edge] ?? 0)] ?? 0);
      }
      if (end - lastYieldEdge < 4096) continue;
      lastYieldEdge = end;
      await yieldIfDue();
    }
  }
  return weight;
}

/** Builds all edges and weights of one variant in typed arrays. Counts the edges before allocating. */
export async function buildTsgn(
  graphs: GraphSet,
  options: BuildOptions = {},
): Promise<BuiltGraphs> {
  checkOptionNames(options);
  checkGraphSet(graphs);
  const shape = checkShape(options);
  const { variant } = shape;
  const maxEdges = checkLimit('maxEdges', options.maxEdges ?? Infinity);
  const { weight = 'log10' } = options;
  const isCustom = typeof weight === 'function';
  if (isCustom && hasAddressNodes(variant))
    throw createArgumentError(
      msg`The edges of ${citeOption('variant', variant)} carry their amount, so ${citeOption('weight')} cannot be a function. Use another variant.`,
      { option: 'weight', expected: `one of ${weightNames.join(', ')}`, received: weight },
    );
  const weightName = isCustom ? 'none' : checkChoice('weight', weight, weightNames);

  const weightBytes = weight === 'none' ? 0 : isLogarithm(variant, weightName) ? 4 : 8;
  const edgeBytes = variant === 'transfers' ? 32 : variant === 'teg' ? 8 : 4;
  const limit = computeEdgeLimit(edgeBytes + weightBytes, maxEdges);
  if (shape.variant === 'teg')
    throwIfRejected(
      graphs.graphs.flatMap((_, index) => findSliceCountReject(graphs, index, shape) ?? []),
    );
  // Above the limit, the addon returns the edge count instead of the arrays.
  const arrays = await runTask('map', options, (task) =>
    addon.buildGraphs(
      task,
      graphs.handle,
      toNativeShape(shape, graphs),
      weightName,
      limit.maxEdgeCount,
    ),
  );
  if (typeof arrays === 'number')
    throw await createEdgeLimitError(graphs, shape, arrays, limit.formatReason(arrays), options);
  if (isCustom) arrays.weight = await computeWeights(arrays, weight, options);
  return new BuiltGraphs(graphs, shape, arrays);
}
