import { type RowTable, rowFlags } from '../../src/html/view-data.ts';

/** The rows that a node or an edge of a drawing represents. */
export interface DrawnItem {
  /** Indices into `Excerpt.links`. */
  links: readonly number[];
  /** If set, the item is all the rows of this address, including those that are not drawn. */
  account?: number;
  /** If set, the item is only this row of its link. */
  row?: number;
}

/** A row is selected if it meets every criterion that is set. */
export interface Criteria {
  /** One of `rowFlags`, or a reason's flag. */
  flag: number | undefined;
  node: DrawnItem | undefined;
  slice: number | undefined;
}

export const defaultCriteria: Criteria = { flag: rowFlags.edge, node: undefined, slice: undefined };

/** Returns the listed rows that meet `criteria`, their links, and the count of such unlisted rows. */
export function selectRows(table: RowTable, { flag, node, slice }: Criteria) {
  const isInNode = (entry: number, { links, account, row }: DrawnItem) => {
    if (row !== undefined) return entry === row;
    if (account === undefined) return links.includes(table.link[entry] ?? -1);
    return table.from[entry] === account || table.to[entry] === account;
  };
  const listedCount = table.time.length;
  const rows: number[] = [];
  const links = new Set<number | undefined>();
  let unlistedCount = 0;
  for (let entry = 0; entry < table.flags.length; entry++) {
    if (flag !== undefined && ((table.flags[entry] ?? 0) & flag) === 0) continue;
    if (slice !== undefined && table.slice[entry] !== slice) continue;
    if (node && !isInNode(entry, node)) continue;
    links.add(table.link[entry]);
    if (entry < listedCount) rows.push(entry);
    else unlistedCount += table.groupSizes[entry - listedCount] ?? 0;
  }
  return { rows, links, unlistedCount, totalCount: rows.length + unlistedCount };
}

export type SelectedRows = ReturnType<typeof selectRows>;

/** Returns the number of rows with `flag`, including the unlisted ones. */
export const countRows = (table: RowTable, flag: number | undefined) =>
  selectRows(table, { ...defaultCriteria, flag }).totalCount;

const intersects = ({ rows, links }: Pick<SelectedRows, 'rows' | 'links'>, item: DrawnItem) =>
  item.row === undefined ? item.links.some((link) => links.has(link)) : rows.includes(item.row);

/** The criteria and the rows that meet them. Every component of the page observes this state. */
export class SelectionState {
  /** Selects the graph's transactions, or all rows if there is none, as in an export of tokens. */
  readonly initialCriteria: Criteria;
  criteria: Criteria;
  selected: SelectedRows;
  readonly #table: RowTable;
  readonly #criteriaListeners: (() => void)[] = [];
  readonly #highlightListeners: (() => void)[] = [];
  /** Undefined if no slice is selected. */
  #sliceRows: SelectedRows | undefined;
  #highlighted: Pick<SelectedRows, 'rows' | 'links'> | undefined;

  constructor(table: RowTable) {
    this.#table = table;
    const flag = countRows(table, rowFlags.edge) > 0 ? rowFlags.edge : undefined;
    this.criteria = this.initialCriteria = { ...defaultCriteria, flag };
    this.selected = selectRows(table, this.criteria);
  }

  get hasHighlight(): boolean {
    return this.#highlighted !== undefined;
  }

  onCriteriaChange(listener: () => void): void {
    this.#criteriaListeners.push(listener);
  }

  onHighlightChange(listener: () => void): void {
    this.#highlightListeners.push(listener);
  }

  update(change: Partial<Criteria>): void {
    this.criteria = { ...this.criteria, ...change };
    const { flag = rowFlags.edge, node, slice } = this.criteria;
    this.selected = selectRows(this.#table, this.criteria);
    this.#sliceRows =
      slice === undefined ? undefined : selectRows(this.#table, { ...defaultCriteria, slice });
    this.#highlighted = node || flag !== rowFlags.edge ? this.selected : undefined;
    for (const listener of [...this.#criteriaListeners, ...this.#highlightListeners]) listener();
  }

  reset(): void {
    this.update(this.initialCriteria);
  }

  /** Highlights only `row` in the drawings, and leaves the criteria unchanged. */
  highlightRow(row: number): void {
    this.#highlighted = { rows: [row], links: new Set([this.#table.link[row]]) };
    for (const listener of this.#highlightListeners) listener();
  }

  isInSlice(item: DrawnItem): boolean {
    return !this.#sliceRows || intersects(this.#sliceRows, item);
  }

  isHighlighted(item: DrawnItem): boolean {
    return this.#highlighted !== undefined && intersects(this.#highlighted, item);
  }
}
