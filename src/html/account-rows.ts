// Numbers all the rows that a page can list: the graph's edges, and then the target's supplemental
// rows, which are its failed transactions and its transfers of other assets.

import type { GraphSet, GraphTransactions } from '../extract/graph-set.ts';
import { getTransferTexts } from '../map/transfer-columns.ts';
import { amountCellNames, recoverExactAmount } from '../read/ledger/schema/amount-cells.ts';
import { getElement, range } from '../util/collections.ts';
import { integerConstants } from '../util/constants.ts';
import { rowFlags } from './view-data.ts';

const { supplementRowFlag } = integerConstants;

export interface RowText {
  hash: string | null;
  /** Undefined if the graphs were read without their amount cells. */
  exactAmount: string | undefined;
}

/** Returns the text of the `rows` of the only graph of `graphs`, whose amounts are `amounts`. */
function readRowTexts(graphs: GraphSet, rows: readonly number[], amounts: Float64Array): RowText[] {
  const { hash, kept } = getTransferTexts(graphs, 0, Uint32Array.from(rows));
  const cellColumns = amountCellNames.map((name) => kept[name] ?? []);
  return rows.map((row, index) => ({
    hash: hash[index] ?? null,
    exactAmount: recoverExactAmount(
      getElement(amounts, row),
      cellColumns.map((cells) => cells[index]),
    ),
  }));
}

interface SupplementalRow extends RowText {
  from: string;
  to: string;
  amount: number;
  timestamp: number;
  token: string | null;
}

export class AccountRows {
  readonly target: string;
  readonly edges: GraphTransactions;
  readonly edgeCount: number;
  /** The `rowFlags` of each row. */
  readonly flags: Uint32Array;
  readonly #graphs: GraphSet;
  readonly #supplementalRows: SupplementalRow[];
  /** Maps an index in the graph's supplement to a row. */
  readonly #rowsBySupplementIndex: number[] = [];

  /** `graphs` has exactly one graph, with a target. */
  constructor(graphs: GraphSet) {
    this.#graphs = graphs;
    this.target = graphs.targetOf(0);
    this.edges = graphs.transactions(0);
    this.edgeCount = this.edges.from.length;
    using supplements = graphs.selectSupplements();
    const { addresses, from, to, amount, timestamp } = supplements.transactions(0);
    const targetId = addresses.indexOf(this.target);
    // `getActivity` returns the same rows in the same order.
    const rows = range(0, from.length).filter(
      (row) => from[row] === targetId || to[row] === targetId,
    );
    const { transfers } = supplements.getActivity(0);
    const details = supplements.getTransferDetails(0);
    this.#supplementalRows = readRowTexts(supplements, rows, amount).map((text, index) => {
      const row = getElement(rows, index);
      return {
        from: getElement(addresses, getElement(from, row)),
        to: getElement(addresses, getElement(to, row)),
        amount: getElement(amount, row),
        timestamp: getElement(timestamp, row),
        token: getElement(details, row).token,
        ...text,
      };
    });
    this.flags = new Uint32Array(this.edgeCount + rows.length);
    this.flags.fill(rowFlags.edge, 0, this.edgeCount);
    // Without the activity, the coverage is unknown.
    const mayHaveInternal =
      graphs.getCoverage(0).hasInternal || graphs.provenance.reading?.hasActivity === false;
    const edgeDetails = mayHaveInternal ? graphs.getTransferDetails(0) : [];
    for (const [row, { kind }] of edgeDetails.entries())
      if (kind === 'internal') this.setFlag([row], rowFlags.internal);
    for (const [index, { kind, isFailed }] of transfers.entries())
      this.flags[this.edgeCount + index] =
        (isFailed ? rowFlags.failed : 0) | (kind === 'token' ? rowFlags.otherAsset : 0);
    for (const [index, row] of rows.entries())
      this.#rowsBySupplementIndex[row] = this.edgeCount + index;
  }

  get size(): number {
    return this.flags.length;
  }

  getSender(row: number): string {
    return this.edges.addresses[this.edges.from[row] ?? -1] ?? this.#getSupplementalRow(row).from;
  }

  getReceiver(row: number): string {
    return this.edges.addresses[this.edges.to[row] ?? -1] ?? this.#getSupplementalRow(row).to;
  }

  getAmount(row: number): number {
    return this.edges.amount[row] ?? this.#getSupplementalRow(row).amount;
  }

  getTime(row: number): number {
    return this.edges.timestamp[row] ?? this.#getSupplementalRow(row).timestamp;
  }

  getAsset(row: number): string {
    const token = row < this.edgeCount ? undefined : this.#getSupplementalRow(row).token;
    return token ?? this.#graphs.provenance.asset;
  }

  /** Returns the other party of a row of the target, or undefined for a row between other addresses. */
  findCounterparty(row: number): string | undefined {
    const [sender, receiver] = [this.getSender(row), this.getReceiver(row)];
    return sender === this.target ? receiver : receiver === this.target ? sender : undefined;
  }

  readTexts(rows: readonly number[]): RowText[] {
    const edgeRows = rows.filter((row) => row < this.edgeCount);
    const edgeTexts = readRowTexts(this.#graphs, edgeRows, this.edges.amount);
    let edgeIndex = 0;
    return rows.map((row) =>
      row < this.edgeCount ? getElement(edgeTexts, edgeIndex++) : this.#getSupplementalRow(row),
    );
  }

  /** Converts the core's ids of the target's rows. */
  findRows(rowIds: Uint32Array = new Uint32Array()): Uint32Array {
    return rowIds.map((id) =>
      id < supplementRowFlag ? id : getElement(this.#rowsBySupplementIndex, id - supplementRowFlag),
    );
  }

  setFlag(rows: Iterable<number>, flag: number): void {
    for (const row of rows) this.flags[row] = (this.flags[row] ?? 0) | flag;
  }

  #getSupplementalRow(row: number): SupplementalRow {
    return getElement(this.#supplementalRows, row - this.edgeCount);
  }
}
