import { rowFlags, type ViewData } from '../../src/html/view-data.ts';
import { formatCount } from '../../src/util/format.ts';
import { createElement } from '../dom.ts';
import { countRows, type SelectionState } from './selection.ts';

/** Creates the menu that restricts the list to the rows with one flag. */
export function createRowSetMenu(data: ViewData, selection: SelectionState): HTMLSelectElement {
  const allSets: [title: string, flag: number | undefined][] = [
    ["The graph's transactions", rowFlags.edge],
    ...data.reasons
      .filter(({ flag }) => flag !== undefined)
      .map(({ flag }, index): [string, number | undefined] => [`Reason ${index + 1}`, flag]),
    ['Exposure to listed addresses', rowFlags.exposure],
    ['With look-alike addresses', rowFlags.lookalike],
    ['Not counted by the model', rowFlags.uncounted],
    ['Failed', rowFlags.failed],
    ['Other assets', rowFlags.otherAsset],
    ['All rows', undefined],
  ];
  const sets = allSets
    .map(([title, flag]) => ({ title, flag, rowCount: countRows(data.rows, flag) }))
    .filter(({ flag, rowCount }) => flag === rowFlags.edge || flag === undefined || rowCount > 0);
  const menu = createElement(
    'select',
    '',
    ...sets.map(({ title, rowCount }) => new Option(`${title} (${formatCount(rowCount)})`)),
  );
  menu.ariaLabel = 'Rows to list';
  menu.addEventListener('change', () => selection.update({ flag: sets[menu.selectedIndex]?.flag }));
  const render = () => {
    menu.selectedIndex = sets.findIndex(({ flag }) => flag === selection.criteria.flag);
  };
  selection.onCriteriaChange(render);
  render();
  return menu;
}

/** Creates a button that toggles the restriction to `flag`, and scrolls to the list if necessary. */
export function createRowSetButton(
  selection: SelectionState,
  flag: number,
  ...children: (Node | string)[]
): HTMLButtonElement {
  const button = createElement('button', 'row-set', ...children);
  const isPressed = () => selection.criteria.flag === flag;
  button.addEventListener('click', () => {
    selection.update({ flag: isPressed() ? selection.initialCriteria.flag : flag });
    const list = document.querySelector('.transactions');
    if (isPressed() && list && list.getBoundingClientRect().top > innerHeight - 100)
      list.scrollIntoView();
  });
  const render = () => (button.ariaPressed = String(isPressed()));
  selection.onCriteriaChange(render);
  render();
  return button;
}
