// Keyboard navigation in a table body, after the ARIA grid pattern: the body is one tab stop.

export interface GridActions {
  /** Moves by `offset` pages. Returns false if there is no such page. */
  changePage(offset: number): boolean;
  /** `index` is relative to the current page. */
  activateRow(index: number): void;
}

/** Makes `cell` the only tab stop of `body`. */
export function setTabStop(body: HTMLTableSectionElement, cell: Element | null | undefined): void {
  body.querySelector('td[tabindex="0"]')?.setAttribute('tabindex', '-1');
  cell?.setAttribute('tabindex', '0');
}

export function addKeyboardNavigation(body: HTMLTableSectionElement, actions: GridActions): void {
  // The selection follows the focus, so that the browser's copy command copies the cell's value.
  const focusCell = (rowIndex: number, columnIndex: number) => {
    const cell = body.rows[Math.min(rowIndex, body.rows.length - 1)]?.cells[columnIndex];
    cell?.focus();
    if (cell?.firstChild) getSelection()?.selectAllChildren(cell.firstChild);
  };
  body.addEventListener('focusin', ({ target }) => {
    if (target instanceof HTMLTableCellElement) setTabStop(body, target);
  });
  body.addEventListener('keydown', (event) => {
    const { target: cell, key, altKey, ctrlKey, metaKey, shiftKey } = event;
    const row = cell instanceof HTMLTableCellElement ? cell.closest('tr') : null;
    if (!row || altKey || ctrlKey || metaKey || shiftKey) return;
    const [rowIndex, columnIndex] = [
      row.sectionRowIndex,
      [...row.cells].findIndex((item) => item === cell),
    ];
    const moveVertically = (offset: number) => {
      if (body.rows[rowIndex + offset]) focusCell(rowIndex + offset, columnIndex);
      else if (actions.changePage(offset)) focusCell(offset > 0 ? 0 : Infinity, columnIndex);
    };
    const handlers: Record<string, () => unknown> = {
      ArrowUp: () => moveVertically(-1),
      ArrowDown: () => moveVertically(1),
      ArrowLeft: () => focusCell(rowIndex, columnIndex - 1),
      ArrowRight: () => focusCell(rowIndex, columnIndex + 1),
      Home: () => focusCell(rowIndex, 0),
      End: () => focusCell(rowIndex, row.cells.length - 1),
      PageUp: () => actions.changePage(-1) && focusCell(rowIndex, columnIndex),
      PageDown: () => actions.changePage(1) && focusCell(rowIndex, columnIndex),
      Enter: () => actions.activateRow(rowIndex),
    };
    if (!Object.hasOwn(handlers, key)) return;
    event.preventDefault();
    handlers[key]?.();
  });
}
