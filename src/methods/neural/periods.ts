import type { GraphSet } from '../../extract/graph-set.ts';
import { getSliceBounds } from '../../map/slices.ts';
import { getElement, sum } from '../../util/collections.ts';
import { pluralize } from '../../util/format.ts';
import type { Reason } from '../core/method.ts';

const padTwoDigits = (value: number) => (value < 10 ? `0${value}` : value);

/** Formats YYYY-MM-DD in UTC. `toISOString` takes several times as long. */
function formatDay(seconds: number): string {
  const date = new Date(1000 * seconds);
  const year = date.getUTCFullYear();
  if (Number.isNaN(year)) return String(seconds);
  return `${year}-${padTwoDigits(date.getUTCMonth() + 1)}-${padTwoDigits(date.getUTCDate())}`;
}

function formatSigned(value: number): string {
  const hundredths = Math.round(100 * Math.abs(value));
  const sign = hundredths === 0 ? '' : value < 0 ? '-' : '+';
  return `${sign}${Math.floor(hundredths / 100)}.${padTwoDigits(hundredths % 100)}`;
}

/** `contributions` has each period's term in the log-odds of the score of graph `index`. */
export function createPeriodReason(
  graphs: GraphSet,
  index: number,
  contributions: readonly number[],
  coefficients: readonly number[],
  withEvidence: boolean,
): Reason {
  const bounds = getSliceBounds(graphs, index, { slices: contributions.length });
  const span = `${formatDay(getElement(bounds, 0))} to ${formatDay(getElement(bounds, contributions.length))}`;
  const weights = contributions.map(formatSigned).join(' ');
  return {
    topic: 'periods',
    text: `the weight for phishing of ${pluralize(contributions.length, 'period')} from ${span}: ${weights}`,
    logOdds: sum(contributions),
    ...(withEvidence && {
      periods: contributions.map((logOdds, slice) => ({
        begin: getElement(bounds, slice),
        end: getElement(bounds, slice + 1),
        coefficient: getElement(coefficients, slice),
        logOdds,
      })),
    }),
  };
}
