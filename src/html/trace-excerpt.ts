// Reduces a trace of any size to what its page shows. Every address belongs to one node and every
// carrying transfer to one link, so their counts and sums are those of the whole trace.
// Cost: one pass over each table, and memory for the excerpt and 2 bytes per address.

import type { Trace } from '../investigate/trace.ts';
import { recoverExactAmount } from '../read/ledger/schema/amount-cells.ts';
import type { NativeTable } from '../runtime/addon/index.ts';
import { type CallOptions, createEventLoopYielder } from '../runtime/task.ts';
import { readNumberColumns, readRows } from '../sinks/table-rows.ts';
import { getElement, selectLargest } from '../util/collections.ts';
import type { CarryingTransfer, TracedAddress } from '../util/trace-types.ts';
import type { FlowLayer, FlowLink, FlowNode, TraceExcerpt } from './trace-data.ts';

/** The hop counts from this one on share the last layer. */
const lastLayerIndex = 12;
/** A layer draws this many addresses, and then listed ones up to `maxNodesPerLayer`. */
const largestPerLayer = 6;
const maxNodesPerLayer = 8;
const maxAddressCount = 10_000;
const maxTransferCount = 20_000;
const rowsPerBatch = 1 << 14;

interface LinkRow {
  fromRow: number;
  toRow: number;
  keptCells: string;
}

/** Collects the indices of the `maxCount` largest values. */
class LargestRows {
  readonly #maxCount: number;
  #entries: { index: number; value: number }[] = [];
  #threshold = -Infinity;

  constructor(maxCount: number) {
    this.#maxCount = maxCount;
  }

  add(index: number, value: number): void {
    if (value <= this.#threshold) return;
    if (this.#entries.push({ index, value }) >= 2 * this.#maxCount) this.#truncate();
  }

  getIndices(): number[] {
    this.#truncate();
    return this.#entries.map(({ index }) => index);
  }

  #truncate(): void {
    this.#entries = selectLargest(this.#entries, this.#maxCount, ({ value }) => value);
    this.#threshold = this.#entries[this.#maxCount - 1]?.value ?? -Infinity;
  }
}

class FlowBuilder {
  readonly layers: FlowLayer[] = [];
  readonly nodes: FlowNode[] = [];
  readonly #drawnCounts: number[] = [];
  readonly #groupByLayer: number[] = [];

  /** Returns the node of the next address with `hops`, which is a new one if there is room. */
  assignNode(hops: number, isListed: boolean, getAddress: () => string): number {
    const layer = Math.min(hops, lastLayerIndex);
    (this.layers[layer] ??= { minHops: hops, maxHops: hops }).maxHops = hops;
    const drawnCount = this.#drawnCounts[layer] ?? 0;
    if (drawnCount < (isListed ? maxNodesPerLayer : largestPerLayer)) {
      this.#drawnCounts[layer] = drawnCount + 1;
      return this.#addNode(layer, getAddress());
    }
    // A group has an address until it gets a second member.
    const group = this.#groupByLayer[layer];
    if (group === undefined)
      return (this.#groupByLayer[layer] = this.#addNode(layer, getAddress()));
    getElement(this.nodes, group).address = undefined;
    return group;
  }

  #addNode(layer: number, address: string): number {
    const totals = {
      addressCount: 0,
      received: 0,
      remaining: 0,
      listedCount: 0,
      openEndedCount: 0,
    };
    return this.nodes.push({ layer, address, ...totals }) - 1;
  }
}

/** Returns the rows at `indices` in ascending order, each with its index. */
async function readSelectedRows<Row>(
  table: NativeTable,
  indices: Iterable<number>,
  options: CallOptions,
): Promise<[Row, number][]> {
  const yieldIfDue = createEventLoopYielder(options);
  const sorted = Float64Array.from(new Set(indices)).toSorted();
  const rows: [Row, number][] = [];
  for (let begin = 0, end = 1; begin < sorted.length; begin = end++) {
    const first = getElement(sorted, begin);
    while (end - begin < 1000 && sorted[end] === first + end - begin) end++;
    for (const [offset, row] of readRows<Row>(table, first, end - begin).entries())
      rows.push([row, first + offset]);
    await yieldIfDue();
  }
  return rows;
}

async function groupAddresses(trace: Trace, options: CallOptions) {
  const table = trace.getTable('addresses');
  const { blocklist } = trace.context.settings;
  const yieldIfDue = createEventLoopYielder(options);
  const flow = new FlowBuilder();
  const nodeBySource = new Map<string, number>();
  for (const source of trace.presentSources) {
    const index = flow.assignNode(0, false, () => source);
    nodeBySource.set(source, index);
    getElement(flow.nodes, index).addressCount++;
    getElement(flow.nodes, index).listedCount += Number(blocklist?.has(source) ?? false);
  }
  const nodeByRow = new Uint16Array(table.rowCount);
  const listedRows = new Set(trace.listedRows);
  const requiredRows = [...trace.listedRows.subarray(0, maxAddressCount)];
  const largestRows = new LargestRows(maxAddressCount);
  const names = ['hops', 'received', 'remaining', 'onwardRows'] as const;
  for (let begin = 0; begin < table.rowCount; begin += rowsPerBatch) {
    const columns = readNumberColumns(table, begin, rowsPerBatch, names);
    for (const [offset, hops] of columns.hops.entries()) {
      const row = begin + offset;
      const readAddress = () => {
        requiredRows.push(row);
        return getElement(trace.getAddresses(row, row + 1), 0).address;
      };
      const isListed = listedRows.has(row);
      const index =
        (hops === 0 ? nodeBySource.get(readAddress()) : undefined) ??
        flow.assignNode(hops, isListed, readAddress);
      const node = getElement(flow.nodes, index);
      nodeByRow[row] = index;
      node.received += getElement(columns.received, offset);
      node.remaining += getElement(columns.remaining, offset);
      largestRows.add(row, getElement(columns.received, offset));
      if (hops === 0) continue;
      node.addressCount++;
      node.listedCount += Number(isListed);
      node.openEndedCount += Number(columns.onwardRows[offset] === 0);
    }
    await yieldIfDue();
  }
  const selectedRows = [...requiredRows, ...largestRows.getIndices()];
  return { flow, nodeByRow, sourceNodes: [...nodeBySource.values()], selectedRows };
}

export async function createTraceExcerpt(
  trace: Trace,
  options: CallOptions,
): Promise<TraceExcerpt> {
  const linkTable = trace.getTable('links');
  const { flow, nodeByRow, sourceNodes, selectedRows } = await groupAddresses(trace, options);
  const getNode = (row: number) =>
    row < 0 ? getElement(sourceNodes, -1 - row) : getElement(nodeByRow, row);
  const yieldIfDue = createEventLoopYielder(options);
  const links: FlowLink[] = [];
  const linkByKey = new Map<number, number>();
  const findLink = (from: number, to: number) =>
    linkByKey.getOrInsert(from * flow.nodes.length + to, links.length);
  /** Each link's largest transfer is on the page, however small it is. */
  const largestByLink: { index: number; carried: number }[] = [];
  const largestTransfers = new LargestRows(maxTransferCount);
  for (let begin = 0; begin < linkTable.rowCount; begin += rowsPerBatch) {
    const columns = readNumberColumns(linkTable, begin, rowsPerBatch, [
      'fromRow',
      'toRow',
      'carried',
    ]);
    for (let offset = 0; offset < columns.carried.length; offset++) {
      const from = getNode(getElement(columns.fromRow, offset));
      const to = getNode(getElement(columns.toRow, offset));
      const carried = getElement(columns.carried, offset);
      const linkIndex = findLink(from, to);
      const link = (links[linkIndex] ??= { from, to, carried: 0, transferCount: 0 });
      link.carried += carried;
      link.transferCount++;
      if (carried > (largestByLink[linkIndex]?.carried ?? 0))
        largestByLink[linkIndex] = { index: begin + offset, carried };
      largestTransfers.add(begin + offset, carried);
    }
    options.onProgress?.({ stage: 'write', done: begin, total: linkTable.rowCount });
    await yieldIfDue();
  }
  const addresses = await readSelectedRows<TracedAddress>(
    trace.getTable('addresses'),
    selectedRows,
    options,
  );
  const indices = [...largestByLink.map(({ index }) => index), ...largestTransfers.getIndices()];
  const linkRows = await readSelectedRows<LinkRow>(linkTable, indices, options);
  const transferRows = await readSelectedRows<CarryingTransfer>(
    trace.getTable('transfers'),
    indices,
    options,
  );
  const transfers = transferRows.map(([transfer], index) => {
    const [{ fromRow, toRow, keptCells }] = getElement(linkRows, index);
    const exactAmount = recoverExactAmount(transfer.amount, keptCells.split('\0'));
    return Object.assign(transfer, {
      link: findLink(getNode(fromRow), getNode(toRow)),
      exactAmount,
    });
  });
  options.onProgress?.({ stage: 'write', done: 1, total: 1 });
  // A hop count can be absent, if a shorter path later reached every address that had it.
  const layerIndices = flow.layers.flatMap((_, index) => index);
  return {
    layers: flow.layers.flat(),
    nodes: flow.nodes.map((node) => ({ ...node, layer: layerIndices.indexOf(node.layer) })),
    links,
    addressCount: trace.addressCount,
    addresses: addresses.map(([row, index]) => ({ ...row, node: getNode(index) })),
    transfers,
  };
}
