// A paged table that sorts, filters and exports its rows. Only the current page has DOM nodes.

import { range } from '../../src/util/collections.ts';
import { formatCount, pluralize } from '../../src/util/format.ts';
import { createButton, createElement } from '../dom.ts';
import type { Column } from './column.ts';
import { addKeyboardNavigation, setTabStop } from './keyboard.ts';
import { filterRows, formatCsvLines, sortRows } from './query.ts';

export type { Column };

export interface DataTableOptions {
  title: string;
  /** What a row is. */
  noun: readonly [singular: string, plural: string];
  /** The name of the exported CSV file. */
  fileName: string;
  rowCount: number;
  columns: readonly Column[];
  /** Called when a row is clicked, or Enter is pressed in it. */
  onSelect?: (row: number) => void;
}

const pageSize = 50;
/** A larger table is filtered only after `filterDelayMs` without input. */
const maxImmediateFilterRowCount = 10_000;
const filterDelayMs = 250;

function downloadCsv(fileName: string, lines: readonly string[]): void {
  const href = URL.createObjectURL(new Blob([lines.join('')], { type: 'text/csv' }));
  Object.assign(createElement('a', ''), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function createCell(column: Column, row: number): HTMLElement {
  const value = createElement('bdi', 'value', column.createContent?.(row) ?? column.getText(row));
  const cell = createElement('td', column.kind, value);
  const labels = column.createLabels?.(row) ?? [];
  if (labels.length > 0) cell.append(createElement('div', 'labels', ...labels));
  cell.tabIndex = -1;
  // A narrow screen labels each cell, and has no room for a unit in parentheses.
  cell.dataset.title = column.title.replace(/ \(.*/, '');
  return cell;
}

export class DataTable {
  readonly element: HTMLElement;
  /** The container of the filter and the export button, to which the owner may add controls. */
  readonly toolbar: HTMLElement;
  readonly #options: DataTableOptions;
  readonly #visibleColumns: readonly Column[];
  readonly #headerCells: HTMLElement[];
  readonly #body = createElement('tbody', '');
  readonly #scroller = createElement('div', 'table-scroller');
  readonly #caption = createElement('span', 'note count');
  readonly #filterInput = createElement('input', '');
  readonly #pager = createElement('nav', 'pager');
  readonly #pageLabel = createElement('span', 'note');
  readonly #pageButtons: { button: HTMLButtonElement; offset: number }[];
  #rows: readonly number[] = [];
  #note = '';
  #unlistedCount = 0;
  /** `#rows` after filtering and sorting. */
  #matchingRows: readonly number[] = [];
  #order: { column: Column; isDescending: boolean } | undefined;
  #pageIndex = 0;
  #currentRow: number | undefined;

  constructor(options: DataTableOptions) {
    this.#options = options;
    this.#visibleColumns = options.columns.filter(({ isHidden }) => !isHidden);
    this.#headerCells = this.#visibleColumns.map((column) =>
      createElement(
        'th',
        column.kind,
        createButton(column.title, () => this.#toggleOrder(column)),
      ),
    );
    this.#pageButtons = Object.entries({
      First: -Infinity,
      Previous: -1,
      Next: 1,
      Last: Infinity,
    }).map(([text, offset]) => ({
      button: createButton(text, () => this.#changePage(offset)),
      offset,
    }));
    this.#pager.ariaLabel = `Pages of ${options.title}`;
    this.#pager.append(this.#pageLabel, ...this.#pageButtons.map(({ button }) => button));
    const head = createElement('thead', '', createElement('tr', '', ...this.#headerCells));
    const table = createElement('table', '', head, this.#body);
    this.#scroller.append(Object.assign(table, { role: 'grid', ariaLabel: options.title }));
    this.#caption.role = 'status';
    this.toolbar = this.#createToolbar();
    this.element = createElement(
      'section',
      'card data-table',
      createElement('h2', '', options.title, this.#caption),
      this.toolbar,
      this.#scroller,
      this.#pager,
    );
    addKeyboardNavigation(this.#body, {
      changePage: (offset) => this.#changePage(offset),
      activateRow: (index) => this.#activateRow(index),
    });
    this.setRows(undefined);
  }

  /**
   * Restricts the table to `rows`, or shows all rows if it is undefined. `note` follows the count,
   * which includes `unlistedCount` rows that the page does not contain.
   */
  setRows(rows: readonly number[] | undefined, note = '', unlistedCount = 0): void {
    this.#unlistedCount = unlistedCount;
    this.#rows = rows ?? range(0, this.#options.rowCount);
    this.#note = note;
    this.#currentRow = undefined;
    this.#runQuery();
  }

  #createToolbar(): HTMLElement {
    const { title, fileName, columns } = this.#options;
    let timer: number | undefined;
    Object.assign(this.#filterInput, {
      type: 'search',
      placeholder: 'Filter by any column',
      ariaLabel: `Filter ${title}`,
      spellcheck: false,
    }).addEventListener('input', () => {
      clearTimeout(timer);
      if (this.#rows.length <= maxImmediateFilterRowCount) this.#runQuery();
      else timer = setTimeout(() => this.#runQuery(), filterDelayMs);
    });
    const exportButton = createButton('Export CSV', () =>
      downloadCsv(fileName, formatCsvLines(this.#matchingRows, columns)),
    );
    return createElement('div', 'toolbar', this.#filterInput, exportButton);
  }

  #toggleOrder(column: Column): void {
    const isDescending =
      this.#order?.column === column ? !this.#order.isDescending : column.kind === 'number';
    this.#order = { column, isDescending };
    const direction = isDescending ? 'descending' : 'ascending';
    for (const [index, cell] of this.#headerCells.entries())
      cell.ariaSort = this.#visibleColumns[index] === column ? direction : null;
    this.#runQuery();
  }

  #runQuery(): void {
    const rows = filterRows(this.#rows, this.#options.columns, this.#filterInput.value);
    this.#matchingRows = this.#order
      ? sortRows(rows, this.#order.column, this.#order.isDescending)
      : rows;
    const count = this.#formatRowCount(rows === this.#rows ? undefined : rows.length);
    this.#caption.textContent = this.#note ? `${count} · ${this.#note}` : count;
    this.#pageIndex = 0;
    this.#renderPage();
  }

  /** `matchCount` is undefined without a filter. */
  #formatRowCount(matchCount: number | undefined): string {
    const listedCount = this.#rows.length;
    const total = pluralize(listedCount + this.#unlistedCount, ...this.#options.noun);
    const count =
      this.#unlistedCount > 0 ? `${formatCount(listedCount)} listed of ${total}` : total;
    if (matchCount === undefined) return count;
    return `${formatCount(matchCount)} ${this.#unlistedCount > 0 ? 'in the' : 'of'} ${count}`;
  }

  #getPageIndex(offset: number): number {
    const lastPageIndex = Math.ceil(this.#matchingRows.length / pageSize) - 1;
    return Math.max(0, Math.min(this.#pageIndex + offset, lastPageIndex));
  }

  #changePage(offset: number): boolean {
    const pageIndex = this.#getPageIndex(offset);
    if (pageIndex === this.#pageIndex) return false;
    this.#pageIndex = pageIndex;
    this.#renderPage();
    return true;
  }

  #activateRow(index: number): void {
    const row = this.#matchingRows[this.#pageIndex * pageSize + index];
    if (row === undefined || !this.#options.onSelect) return;
    this.#currentRow = row;
    for (const element of this.#body.rows)
      element.ariaSelected = String(element.sectionRowIndex === index);
    this.#options.onSelect(row);
  }

  #renderPage(): void {
    const begin = this.#pageIndex * pageSize;
    const rows = this.#matchingRows.slice(begin, begin + pageSize);
    this.#body.replaceChildren(
      ...rows.map((row, index) => {
        const cells = this.#visibleColumns.map((column) => createCell(column, row));
        const element = createElement('tr', '', ...cells);
        if (row === this.#currentRow) element.ariaSelected = 'true';
        element.addEventListener('click', () => this.#activateRow(index));
        return element;
      }),
    );
    setTabStop(this.#body, this.#body.querySelector('td'));
    if (this.#scroller.isConnected) this.#scroller.scrollTop = 0;
    this.#pager.hidden = this.#matchingRows.length <= pageSize;
    this.#pageLabel.textContent = `Rows ${formatCount(begin + 1)} to ${formatCount(begin + rows.length)}`;
    // `disabled` would remove the keyboard focus from the button that reaches the last page.
    for (const { button, offset } of this.#pageButtons)
      button.ariaDisabled = String(this.#getPageIndex(offset) === this.#pageIndex);
  }
}

export const createDataTable = (options: DataTableOptions) => new DataTable(options);
