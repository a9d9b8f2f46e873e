import { formatDuration, formatRounded } from '../src/reproduce/durations.ts';
import type { Timing } from './timing.ts';

export { formatDuration };

export const formatCount = (value: number) => Math.round(value).toLocaleString('en-US');

/** Formats a peer's time and its ratio to `ourSeconds`. */
export function formatComparison(peer: Timing | undefined, ourSeconds: number): string {
  if (!peer) return 'not run';
  const bound = peer.isTimedOut ? '> ' : '';
  return `${bound}${formatDuration(peer.seconds)} (${bound}${formatRounded(peer.seconds / ourSeconds)}x)`;
}

export interface Table {
  title: string;
  columns: string[];
  rows: string[][];
}

/** The tables that have been printed. */
export const tables: Table[] = [];

const printCells = (cells: (string | number)[]) => console.log(`| ${cells.join(' | ')} |`);

export function printRow(...cells: (string | number)[]): void {
  tables.at(-1)?.rows.push(cells.map(String));
  printCells(cells);
}

export function printHeader(title: string, ...columns: string[]): void {
  console.log(`\n## ${title}\n`);
  tables.push({ title, columns, rows: [] });
  printCells(columns);
  printCells(columns.map(() => '---'));
}
