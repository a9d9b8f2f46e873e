// A flow aggregates the transactions from one address to another. A graph may have millions, so a flow
// is an index into typed arrays: twice its pair index, plus 1 if the sender has the higher address ID.

import type { GraphTransactions } from '../extract/graph-set.ts';

export const getPairIndex = (flow: number) => flow >>> 1;

/** Returns the row indices ordered by their lower address ID, using a counting sort. */
function sortByLowerAddress({ addresses, from, to }: GraphTransactions): Uint32Array {
  const getLowerAddress = (row: number) => Math.min(from[row] ?? 0, to[row] ?? 0);
  const endOffsets = new Uint32Array(addresses.length);
  for (let row = 0; row < from.length; row++)
    endOffsets[getLowerAddress(row)] = (endOffsets[getLowerAddress(row)] ?? 0) + 1;
  for (let low = 1; low < endOffsets.length; low++)
    endOffsets[low] = (endOffsets[low] ?? 0) + (endOffsets[low - 1] ?? 0);
  const rows = new Uint32Array(from.length);
  for (let row = from.length - 1; row >= 0; row--) {
    const index = (endOffsets[getLowerAddress(row)] ?? 0) - 1;
    endOffsets[getLowerAddress(row)] = index;
    rows[index] = row;
  }
  return rows;
}

export class Flows {
  readonly pairCount: number = 0;
  /** The flow of each row. */
  readonly rowFlows: Uint32Array;
  /** The two address IDs of each pair, in ascending order. */
  readonly #endpoints: Uint32Array;
  /** The total amount of each flow, or -1 if it has no transaction. */
  readonly #amounts: Float64Array;

  constructor(graph: GraphTransactions) {
    const { addresses, from, to, amount } = graph;
    const endpoints = new Uint32Array(2 * from.length);
    const lastPairByAddress = new Int32Array(addresses.length).fill(-1);
    this.rowFlows = new Uint32Array(from.length);
    for (const row of sortByLowerAddress(graph)) {
      const [sender, receiver] = [from[row] ?? 0, to[row] ?? 0];
      const [low, high] = [Math.min(sender, receiver), Math.max(sender, receiver)];
      let pair = lastPairByAddress[high] ?? -1;
      if (pair < 0 || endpoints[2 * pair] !== low) {
        pair = lastPairByAddress[high] = this.pairCount++;
        endpoints[2 * pair] = low;
        endpoints[2 * pair + 1] = high;
      }
      this.rowFlows[row] = 2 * pair + Number(sender > receiver);
    }
    this.#endpoints = endpoints;
    this.#amounts = new Float64Array(2 * this.pairCount).fill(-1);
    for (let row = 0; row < from.length; row++) {
      const flow = this.rowFlows[row] ?? 0;
      this.#amounts[flow] = Math.max(0, this.getAmount(flow)) + (amount[row] ?? 0);
    }
  }

  getSource(flow: number): number {
    return this.#endpoints[flow] ?? 0;
  }

  getTarget(flow: number): number {
    return this.#endpoints[flow ^ 1] ?? 0;
  }

  getAmount(flow: number): number {
    return this.#amounts[flow] ?? -1;
  }

  /** Returns the one or two flows of `pair` that have a transaction. */
  getPairFlows(pair: number): number[] {
    return [2 * pair, 2 * pair + 1].filter((flow) => this.getAmount(flow) >= 0);
  }

  /** Returns the flows that have a transaction and whose endpoints satisfy `predicate`. */
  filter(predicate: (from: number, to: number) => boolean): number[] {
    const flows: number[] = [];
    for (let flow = 0; flow < this.#amounts.length; flow++) {
      if (this.getAmount(flow) >= 0 && predicate(this.getSource(flow), this.getTarget(flow)))
        flows.push(flow);
    }
    return flows;
  }
}
