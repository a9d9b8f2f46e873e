// Converts the printed tables to dot plots, with one dot for each duration or percentage.

import { availableParallelism, cpus } from 'node:os';
import { type Chart, writeCharts } from 'tsgn';
import type { Context } from './context.ts';
import { type Table, tables } from './table.ts';

const measures = [
  {
    pattern: /^(?:> )?([\d,.]+) (m?s)\b/,
    label: 'seconds',
    note: 'Further left is faster. A peer that timed out is drawn at its timeout.',
  },
  { pattern: /^([\d.]+)(%)/, label: 'percent', note: '' },
];

function createCharts({ title, columns, rows }: Table): Chart[] {
  const isMeasure = (cell = '') => measures.some(({ pattern }) => pattern.test(cell));
  const firstMeasure = columns.findIndex((_, column) =>
    rows.some((cells) => isMeasure(cells[column])),
  );
  return measures.flatMap(({ pattern, label, note }) => {
    const points = rows.flatMap((cells) =>
      cells.flatMap((text, column) => {
        const [, digits, unit] = pattern.exec(text) ?? [];
        if (digits === undefined) return [];
        const value = Number(digits.replaceAll(',', '')) / (unit === 'ms' ? 1000 : 1);
        const [row, series = ''] = [cells.slice(0, firstMeasure).join(' · '), columns[column]];
        return [{ row, series, value, text: `${series}: ${text}` }];
      }),
    );
    return points.length > 1
      ? [{ kind: 'dots', title, note, label, isLogarithmic: label === 'seconds', points } as const]
      : [];
  });
}

export function writeReport(out: string, { dataDirectory }: Context): Promise<void> {
  const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}`;
  const subtitle = `${machine}, on ${dataDirectory ? 'real' : 'synthetic'} data.`;
  return writeCharts(
    { title: 'tsgn benchmarks', subtitle, charts: tables.flatMap(createCharts) },
    { out, overwrite: true },
  );
}
