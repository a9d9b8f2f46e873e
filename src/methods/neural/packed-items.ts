// Converts graphs to the packed form that networks read, and packed graphs to the core's datasets.

import type { GraphSet, Reject } from '../../extract/graph-set.ts';
import { createReject } from '../../extract/rejects.ts';
import { getNativeTargets } from '../../map/slices.ts';
import type { Mapping } from '../../map/variants.ts';
import {
  addon,
  type Handle,
  type NativeDevice,
  type PackedSet,
} from '../../runtime/addon/index.ts';
import {
  type CallOptions,
  omitProgress,
  releaseOnPool,
  runTask,
  scaleProgress,
} from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import { formatCount } from '../../util/format.ts';
import { citeOption, msg } from '../../util/message.ts';
import type { DescribedGraphs } from '../core/method.ts';
import type { Workload } from './costs.ts';
import {
  type Architecture,
  getNeighborCount,
  type Schedule,
  type TrainedNetwork,
} from './settings.ts';

export interface PackedItem {
  /** Groups the items for the validation split. No network reads the address. */
  address: string;
  /** A set for each of the method's variants. */
  sets: readonly PackedSet[];
  /** The index of the graph in each of `sets`. */
  index: number;
}

export async function packItems(
  graphs: GraphSet,
  mappings: readonly Mapping[],
  maxNodes: number,
  uploadDevice: NativeDevice | undefined,
  callOptions: CallOptions,
): Promise<DescribedGraphs<PackedItem>> {
  const targets = getNativeTargets(graphs);
  const sets: PackedSet[] = [];
  for (const [variantIndex, mapping] of mappings.entries()) {
    const set = await runTask(
      'describe',
      scaleProgress(callOptions, variantIndex, mappings.length),
      (task) => addon.packGraphs(task, graphs.handle, mapping, targets, uploadDevice),
    );
    sets.push(set);
  }
  return createPackedItems(graphs, sets, maxNodes);
}

/**
 * Returns a function that frees `sets`. Only sets that outlive a short call are reported to the
 * garbage collector: a few MB start a major collection, which halves the speed of such a call.
 */
function trackMemory(sets: readonly PackedSet[]): () => void {
  const reportDelayMs = 200;
  const timer = setTimeout(() => {
    for (const { handle, bytes } of sets) addon.reportSize(handle, bytes);
  }, reportDelayMs).unref();
  return () => {
    clearTimeout(timer);
    for (const { handle } of sets) void releaseOnPool(handle);
  };
}

/** Creates an item for each graph with at most `maxNodes` nodes. Each of `sets` has every graph. */
export function createPackedItems(
  graphs: GraphSet,
  sets: readonly PackedSet[],
  maxNodes: number,
): DescribedGraphs<PackedItem> {
  const items: PackedItem[] = [];
  const keptIndices: number[] = [];
  const rejects: Reject[] = [];
  for (let index = 0; index < graphs.size; index++) {
    const { name, target = name } = getElement(graphs.graphs, index);
    let size = 0;
    for (const { nodeCounts } of sets) size = Math.max(size, nodeCounts[index] ?? 0);
    if (size > maxNodes) {
      const reason = msg`a network takes at most ${formatCount(maxNodes)}; raise ${citeOption('maxNodes')} if the memory allows`;
      rejects.push(createReject({ graph: name, measure: 'nodes', size }, reason));
    } else {
      items.push({ address: target, sets, index });
      keptIndices.push(index);
    }
  }
  return { items, keptIndices, rejects, release: trackMemory(sets) };
}

/** Returns the workload of `items` for the network of each variant. */
export function measureWorkloads(
  architectures: readonly Architecture[],
  items: readonly PackedItem[],
  schedule?: Schedule,
): Workload[] {
  return architectures.map((architecture, variantIndex) => ({
    architecture,
    schedule,
    graphCount: items.length,
    rowCount: items.reduce(
      (total, { sets, index }) =>
        total + getElement(getElement(sets, variantIndex).rowCounts, index),
      0,
    ),
  }));
}

/** Creates a dataset of `items` for the network of variant `variantIndex`. */
export async function createDataset(
  items: readonly PackedItem[],
  variantIndex: number,
  { architecture, seed }: Omit<TrainedNetwork, 'weights'>,
  callOptions: CallOptions,
): Promise<Disposable & { handle: Handle<'dataset'> }> {
  const setIndices = new Uint32Array(items.length);
  const graphIndices = new Uint32Array(items.length);
  const indexBySet = new Map<Handle<'packed'>, number>();
  let [latestSets, setIndex]: [PackedItem['sets'], number] = [[], 0];
  let row = 0;
  for (const { sets, index } of items) {
    if (sets !== latestSets) {
      latestSets = sets;
      setIndex = indexBySet.getOrInsert(getElement(sets, variantIndex).handle, indexBySet.size);
    }
    setIndices[row] = setIndex;
    graphIndices[row++] = index;
  }
  const selection = { sets: [...indexBySet.keys()], setIndices, graphIndices };
  const neighborCount = getNeighborCount(architecture);
  const handle = await runTask('learn', omitProgress(callOptions), (task) =>
    architecture.variant === 'teg'
      ? addon.createSlicedDataset(task, selection)
      : addon.createGraphDataset(task, selection, { neighborCount, seed }),
  );
  return { handle, [Symbol.dispose]: () => addon.release(handle) };
}
