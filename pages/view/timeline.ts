import type { ViewData } from '../../src/html/view-data.ts';
import { pluralize } from '../../src/util/format.ts';
import { colors, createElement } from '../dom.ts';
import { formatAmount, formatTime } from '../format.ts';
import { formatSlice } from './format.ts';
import type { SelectionState } from './selection.ts';
import { createContributionLabel } from './verdict.ts';

/** Shows the amounts in and out per slice, above a slider whose first step selects all slices. */
export function createTimelineCard({ slices }: ViewData, selection: SelectionState): HTMLElement {
  const maxAmount = Math.max(0, ...slices.flatMap(({ received, sent }) => [received, sent]));
  const createBar = (amount: number, color: string) => {
    const bar = createElement('div', '');
    bar.style.height = amount > 0 ? `max(2px, ${(100 * amount) / maxAmount}%)` : '0';
    bar.style.background = color;
    return bar;
  };
  const steps = [
    createElement('div', 'slice', createElement('span', '', 'all')),
    ...slices.map(({ received, sent, logOdds }) =>
      createElement(
        'div',
        'slice',
        createBar(received, colors.blue),
        createBar(sent, colors.orange),
        ...(logOdds === undefined ? [] : [createContributionLabel(logOdds)]),
      ),
    ),
  ];
  const slider = Object.assign(createElement('input', ''), {
    type: 'range',
    min: '0',
    max: String(slices.length),
    ariaLabel: 'Time slice',
  });
  const selectStep = (step: number) =>
    selection.update({ slice: step === 0 ? undefined : step - 1 });
  slider.addEventListener('input', () => selectStep(slider.valueAsNumber));
  for (const [step, column] of steps.entries())
    column.addEventListener('click', () => selectStep(step));

  const caption = createElement('span', 'note');
  const render = () => {
    const step = (selection.criteria.slice ?? -1) + 1;
    const slice = slices[step - 1];
    slider.valueAsNumber = step;
    slider.ariaValueText = slice ? formatSlice(slice) : 'all slices';
    for (const [index, column] of steps.entries())
      column.classList.toggle('selected', index === step);
    caption.textContent = slice
      ? `${formatSlice(slice)} · ${pluralize(slice.transactionCount, 'transaction')} · in ${formatAmount(slice.received)}, out ${formatAmount(slice.sent)}`
      : `amounts in and out, in ${pluralize(slices.length, 'equal slice')} · the tallest bar is ${formatAmount(maxAmount)}`;
  };
  selection.onCriteriaChange(render);
  render();
  const rangeLabels = [slices[0]?.begin, slices.at(-1)?.end].map((time) =>
    createElement('span', '', time === undefined ? '' : formatTime(time)),
  );
  const card = createElement(
    'section',
    'card timeline',
    createElement('h2', '', 'Time', caption),
    createElement('div', 'slices', ...steps),
    slider,
    createElement('p', 'note range-labels', ...rangeLabels),
  );
  card.style.setProperty('--step-count', String(steps.length));
  return card;
}
