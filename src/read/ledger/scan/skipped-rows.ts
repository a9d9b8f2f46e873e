import type { NativeFormat, NativeScanStatistics } from '../../../runtime/addon/index.ts';
import { getElement, sum } from '../../../util/collections.ts';
import { rowOutcomes } from '../../../util/constants.ts';
import { TsgnError } from '../../../util/errors.ts';
import { formatValue, pluralize } from '../../../util/format.ts';
import { citeOption, type Message, msg } from '../../../util/message.ts';
import { TsgnWarning } from '../../../util/warnings.ts';
import type { Field } from '../../formats/shape.ts';

/** The number of rows that were skipped, by reason. */
export interface Skipped {
  failed: number;
  /** Calls that transfer no value, such as `delegatecall`. */
  noTransfer: number;
  otherAsset: number;
  /** Contract creations whose new address the file does not name. */
  contractCreation: number;
  outsideWindow: number;
  badRow: number;
  duplicate: number;
}

const reasonLabels: [keyof Skipped, string][] = [
  ['failed', 'failed'],
  ['noTransfer', 'moving no money'],
  ['otherAsset', 'in another asset'],
  ['contractCreation', 'creating a contract that is not named'],
  ['outsideWindow', 'outside the time window'],
  ['badRow', 'unreadable'],
  ['duplicate', 'repeated'],
];

/** If `usesSupplement`, the supplemental rows do not count as skipped. */
export function countSkipped(
  scanStatistics: readonly NativeScanStatistics[],
  usesSupplement: boolean,
): Skipped {
  const countOutcome = (outcome: (typeof rowOutcomes)[number]) => {
    const index = rowOutcomes.indexOf(outcome);
    return sum(
      scanStatistics.map(
        ({ counts, supplementalCounts }) =>
          getElement(counts, index) - (usesSupplement ? getElement(supplementalCounts, index) : 0),
      ),
    );
  };
  return {
    failed: countOutcome('failed'),
    noTransfer: countOutcome('noTransfer'),
    otherAsset: countOutcome('otherAsset'),
    contractCreation: countOutcome('contractCreation'),
    outsideWindow: countOutcome('outsideWindow'),
    badRow: sum(rowOutcomes.slice(rowOutcomes.indexOf('wrongCellCount')).map(countOutcome)),
    duplicate: 0,
  };
}

/** Formats each non-zero count with its reason, as in "3 failed, 1 unreadable". */
export function formatSkipped(skipped: Skipped): string {
  return reasonLabels
    .filter(([reason]) => skipped[reason] > 0)
    .map(([reason, label]) => pluralize(skipped[reason], label, label))
    .join(', ');
}

export function createSkippedRowWarnings(skipped: Skipped): TsgnWarning[] {
  const total = sum(reasonLabels.map(([reason]) => skipped[reason]));
  if (total === 0) return [];
  const message = `Skipped ${pluralize(total, 'row')}: ${formatSkipped(skipped)}.`;
  return [new TsgnWarning('ROWS_SKIPPED', message, { received: total })];
}

/** For each outcome of an unmapped column: the role that it may need, and what its value resembles. */
const unmappedRoles: Record<string, [string, string]> = {
  unmappedAsset: ['asset', "a token's contract"],
  unmappedSymbol: ['symbol', "a token's symbol"],
  unmappedKind: ['kind', 'a token standard or a call that transfers no value'],
  unmappedChain: ['chain', 'a chain'],
  unmappedStatus: ['status', 'a failure'],
};

type BadRow = NonNullable<NativeScanStatistics['badRow']>;

/** Creates the error for the row at `location`. Only a file `source` has options as a remedy. */
export function createBadRowError(
  { outcome, column, text }: BadRow,
  location: string,
  { fields, format }: { fields: readonly (Field | undefined)[]; format: NativeFormat },
  source: { headerFieldCount: number } | 'memory',
): TsgnError {
  const name = fields[column]?.name ?? '';
  const cell = `${location}, column ${formatValue(name)}: ${formatValue(text)}`;
  const [role, meaning = ''] = unmappedRoles[getElement(rowOutcomes, outcome)] ?? [];
  if (role !== undefined) {
    const remedy =
      source === 'memory'
        ? `Rename the field to ${role === 'asset' ? 'tokenAddress' : role} if it is, or else remove it.`
        : msg`Set ${citeOption('columns', { [role]: name })} if it is, or else ${citeOption('columns', { ignore: name })}.`;
    return new TsgnError('INVALID_INPUT', msg`${cell} may be ${meaning}. ${remedy}`, {
      ...(source !== 'memory' && { option: 'columns' }),
      received: text,
    });
  }
  const problems: Record<string, string | Message> = {
    badStatus: 'is neither a success nor a failure',
    badSender: 'is not an address',
    badAmount: 'is not an amount: a number from 0 to 1e78',
    badTime: format.roles.timestamp
      ? 'is not a complete timestamp: Unix seconds, or a date such as 2021-03-04 05:06:07'
      : msg`is not among the blocks of ${citeOption('blocks')}`,
  };
  const problem = problems[getElement(rowOutcomes, outcome)];
  if (source === 'memory') {
    const message = msg`${cell} ${problem ?? 'is invalid'}.`;
    return new TsgnError('INVALID_INPUT', message, { received: text });
  }
  const message = problem
    ? msg`${cell} ${problem}.`
    : `${location}: the row does not have the header's ${source.headerFieldCount} fields.`;
  return new TsgnError(
    'INVALID_INPUT',
    msg`${message} Fix the row, or set ${citeOption('skipBadRows', true)}.`,
    { option: 'skipBadRows', ...(problem && { received: text }) },
  );
}
