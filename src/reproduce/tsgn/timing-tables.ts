// Formats Tables II and V of the TSGN paper. It does not load the addon, so bench/ imports it too.

import { getElement } from '../../util/collections.ts';
import { formatCount } from '../../util/format.ts';
import { formatDuration } from '../durations.ts';
import { type SetShape, tableFive, tableTwo } from './published.ts';

export const timedVariants = ['tsgn', 'directed', 'temporal'] as const;

export interface SetTiming {
  /** The number of the set, from 1 to 6. */
  set: number;
  /** `EtherG1` for a real set, and `Synthetic1` for a generated one. */
  name: string;
  sizes: SetShape;
  /** The median seconds to read the set's files, and to build each variant in memory. */
  seconds: Record<'reading' | (typeof timedVariants)[number], number>;
}

function formatSizeRow({ set, name, sizes }: SetTiming): string[] {
  const published = getElement(tableTwo, set - 1);
  const formatPair = (pair: number[]) => pair.map(formatCount).join(' / ');
  return [
    name,
    `${sizes.graphs} (${published.graphs})`,
    ...(['nodes', 'plain', 'directed', 'multiedge'] as const).map(
      (measure) => `${formatPair(sizes[measure])} (${formatPair(published[measure])})`,
    ),
  ];
}

const formatTimeRow = ({ set, name, seconds }: SetTiming) => [
  name,
  formatDuration(seconds.reading),
  ...timedVariants.map(
    (variant) => `${formatDuration(seconds[variant])} (${tableFive[variant][set - 1]} s)`,
  ),
];

export function tabulateTimings(sets: readonly SetTiming[]) {
  return [
    {
      title: 'Table II: sizes',
      caption: "The mean / maximum over a set's graphs, with the paper's in brackets.",
      columns: ['Set', 'Graphs', 'Addresses', 'Plain edges', 'Directed edges', 'Multi-edges'],
      rows: sets.map(formatSizeRow),
    },
    {
      title: 'Table V: construction time',
      caption:
        "The median time to read a set's files, and then to build every edge and weight in memory. The paper's times, in brackets, are for its own code and hardware, and for the real sets.",
      columns: ['Set', 'Reading', ...timedVariants],
      rows: sets.map(formatTimeRow),
    },
  ];
}
