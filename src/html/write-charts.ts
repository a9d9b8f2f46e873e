import type { TextOutput } from '../sinks/text-output.ts';
import type { ChartPage } from './chart-data.ts';
import { writePage } from './write-page.ts';

/** Writes a table and charts as a self-contained HTML page. */
export function writeCharts(page: ChartPage, output: TextOutput): Promise<void> {
  return writePage('charts', page, output);
}
