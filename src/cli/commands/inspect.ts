import type { Command } from 'commander';
import type { Inspection, ReadGraphsOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import { addGraphFlags } from '../flags.ts';
import { formatJson, formatTable } from '../format.ts';

type Flags = ReadGraphsOptions & { json?: boolean };

function formatTime(seconds: number | null): string {
  return seconds === null ? 'none' : `${seconds} (${new Date(seconds * 1000).toJSON()})`;
}

const maxListedAssets = 50;

/** Returns no rows for a single asset, because the totalAmount row shows it. */
function formatAssets(assets: Inspection['assets']): string[][] {
  if (assets.length < 2) return [];
  const lines = assets.slice(0, maxListedAssets).map(({ asset, symbol, rows }) => {
    const name = symbol === '' || symbol === asset ? asset : `${asset} ${JSON.stringify(symbol)}`;
    return `${name}, ${rows} ${rows === 1 ? 'row' : 'rows'}`;
  });
  if (assets.length > lines.length)
    lines.push(`and ${assets.length - lines.length} more (see --json)`);
  return lines.map((line) => ['asset', line]);
}

function formatInspection(inspection: Inspection): string {
  const skipped = Object.entries(inspection.skipped).filter(([, count]) => count > 0);
  return formatTable([
    ...(inspection.graphs === undefined ? [] : [['graphs', String(inspection.graphs)]]),
    ['transactions', String(inspection.transactions)],
    ['addresses', String(inspection.addresses)],
    ['totalAmount', `${inspection.totalAmount} ${inspection.asset ?? ''}`],
    ['firstTimestamp', formatTime(inspection.firstTimestamp)],
    ['lastTimestamp', formatTime(inspection.lastTimestamp)],
    ...inspection.layouts.map(({ layout, format, unit, files, status }) => [
      'layout',
      `${layout} (${format}), unit ${unit}, ${files} ${files === 1 ? 'file' : 'files'}` +
        (status === 'unknown'
          ? '; status unknown, so failed transactions are counted (see --receipts)'
          : ''),
    ]),
    ...formatAssets(inspection.assets),
    ['skipped', skipped.map(([reason, count]) => `${reason} ${count}`).join(', ') || 'none'],
  ]);
}

export function addInspectCommand(program: Command): void {
  const command = program
    .command('inspect')
    .description('summarise the inputs and their detected layouts')
    .option('--json', 'print JSON');
  addGraphFlags(command);

  setAction<Flags>(command, async ({ tsgn, terminal, options }, inputs) => {
    const inspection = await tsgn.inspect(inputs, options);
    terminal.print(options.json ? formatJson(inspection) : formatInspection(inspection));
  });
}
