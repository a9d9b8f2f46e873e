import { rowFlags, type ViewData } from '../../src/html/view-data.ts';
import { sum } from '../../src/util/collections.ts';
import { formatCount, pluralize } from '../../src/util/format.ts';
import { createElement } from '../dom.ts';
import { createRowSetButton } from './row-sets.ts';
import { countRows, type SelectionState } from './selection.ts';

/** States which rows the graph, the score and the list leave out. */
export function createOmissionList(data: ViewData, selection: SelectionState): HTMLElement {
  const { rows, inputNotes } = data;
  const createButtons = (flag: number, singular: string, plural?: string) => {
    const count = countRows(rows, flag);
    return count > 0
      ? [createRowSetButton(selection, flag, pluralize(count, singular, plural))]
      : [];
  };
  const createSentence = (prefix: string, buttons: HTMLElement[]) =>
    buttons.length > 0 && [
      `${prefix}: `,
      ...buttons.flatMap((button, index) => (index > 0 ? [' and ', button] : [button])),
      '.',
    ];
  const unlistedCount = sum(rows.groupSizes);
  const items = [
    createSentence('Not in the graphs and the totals', [
      ...createButtons(rowFlags.failed, 'failed transaction'),
      ...createButtons(
        rowFlags.otherAsset,
        'transfer of another asset',
        'transfers of other assets',
      ),
    ]),
    createSentence(
      'Not counted by the model, including dust',
      createButtons(rowFlags.uncounted, 'transaction'),
    ),
    ...inputNotes.map((note) => [note]),
    unlistedCount > 0 && [
      `The list has ${formatCount(rows.time.length)} of ${pluralize(rows.time.length + unlistedCount, 'row')}: the cited ones, then the largest. Its counts include the others; its filter and its export do not.`,
    ],
  ];
  return createElement(
    'ul',
    'note omissions',
    ...items.filter((item) => item !== false).map((item) => createElement('li', '', ...item)),
  );
}
