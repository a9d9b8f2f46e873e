import type { ViewData } from '../../src/html/view-data.ts';
import { sum } from '../../src/util/collections.ts';
import { formatCount, pluralize } from '../../src/util/format.ts';
import { createElement } from '../dom.ts';
import { formatAmount } from '../format.ts';
import { escapeInvisible } from '../labels.ts';
import { formatSigned } from './format.ts';
import { createOmissionList } from './omissions.ts';
import { createRowSetButton } from './row-sets.ts';
import { countRows, defaultCriteria, type SelectionState, selectRows } from './selection.ts';

const historyLabels: Record<ViewData['history'], string> = {
  complete: 'Complete history',
  partial: 'Partial history',
  unknown: 'Unknown whether the history is complete',
};

export function createContributionLabel(logOdds: number | undefined): HTMLElement {
  if (logOdds === undefined) return createElement('span', 'contribution');
  const label = createElement(
    'span',
    `contribution ${logOdds > 0 ? 'positive' : 'negative'}`,
    formatSigned(logOdds),
  );
  label.title = "The contribution to the score's log-odds. A positive value indicates phishing.";
  return label;
}

function createReason(
  { text, logOdds, flag }: ViewData['reasons'][number],
  { rows }: ViewData,
  selection: SelectionState,
): HTMLElement {
  const content = createElement('span', '', escapeInvisible(text));
  const children = [createContributionLabel(logOdds), content];
  if (flag === undefined) return createElement('div', '', ...children);
  content.append(
    ' ',
    createElement('span', 'link', pluralize(countRows(rows, flag), 'transaction')),
  );
  return createRowSetButton(selection, flag, ...children);
}

function formatTotals({ rows, slices, asset, transactionCount }: ViewData): string {
  const { totalCount } = selectRows(rows, { ...defaultCriteria, node: { links: [], account: 0 } });
  const formatTotal = (key: 'received' | 'sent') =>
    `${key} ${formatAmount(sum(slices.map((slice) => slice[key])))}`;
  const graphNote =
    totalCount < transactionCount ? `, in a graph of ${formatCount(transactionCount)}` : '';
  return `${pluralize(totalCount, 'transaction')}${graphNote} · ${formatTotal('received')} and ${formatTotal('sent')} ${escapeInvisible(asset)}`;
}

export function createVerdictCard(data: ViewData, selection: SelectionState): HTMLElement {
  const { accounts, status, score, threshold, history, model, exposure } = data;
  const disclaimer =
    status === 'flagged'
      ? 'A flag calls for review; it is not proof.'
      : 'That is not proof of safety.';
  const exposureNote = exposure?.length === 0 ? ' · no exposure to listed addresses' : '';
  return createElement(
    'header',
    'card',
    createElement(
      'div',
      'account',
      createElement('h1', '', escapeInvisible(accounts[0] ?? '')),
      createElement(
        'p',
        'verdict',
        createElement('span', `status ${status}`, status),
        score === null
          ? 'No score.'
          : `Score ${score.toFixed(3)}, threshold ${threshold.toFixed(3)}. ${disclaimer}`,
      ),
      createElement('p', 'note totals', formatTotals(data)),
      createElement('p', 'note', `${historyLabels[history]} · model ${model}${exposureNote}`),
    ),
    createElement(
      'div',
      'reasons',
      ...data.reasons.map((reason) => createReason(reason, data, selection)),
    ),
    createOmissionList(data, selection),
  );
}
