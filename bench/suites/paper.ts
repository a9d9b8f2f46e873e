import { reproduce } from 'tsgn';
import { tabulateTimings } from '../../src/reproduce/tsgn/timing-tables.ts';
import type { Context } from '../context.ts';
import { printHeader, printRow } from '../table.ts';

export async function runPaperSuite({ dataDirectory, sets }: Context): Promise<void> {
  const { results } = await reproduce('tsgn', { timing: true, data: dataDirectory, sets });
  for (const { title, columns, rows } of tabulateTimings(results.sets)) {
    printHeader(`${title}, with the paper's in brackets`, ...columns);
    for (const cells of rows) printRow(...cells);
  }
}
