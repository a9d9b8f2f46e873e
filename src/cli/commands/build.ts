import type { Command } from 'commander';
import type { GraphSizes, MeasureOptions, ReadGraphsOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import { addGapFlags, addGraphFlags, createOverwriteFlag } from '../flags.ts';
import { formatJson, formatTable } from '../format.ts';
import { OutputFlag } from '../output-flag.ts';
import { UsageError } from '../usage-error.ts';
import { appendValue, parseNumber } from '../value-parsers.ts';

type Flags = ReadGraphsOptions &
  MeasureOptions & { out?: string; dryRun?: boolean; json?: boolean };

function formatSizes({ rejects, ...counts }: GraphSizes): string {
  return formatTable([
    ...Object.entries(counts).map(([name, count]) => [name, String(count)]),
    ...rejects.map(({ graph, size, measure, reason }) => [
      'rejected',
      `${graph} has ${size} ${measure}: ${reason}`,
    ]),
  ]);
}

export function addBuildCommand(program: Command): void {
  const command = program
    .command('build')
    .description("write the nodes and edges of each account's graph")
    .option(
      '--variant <variant>',
      'tn, tsgn (the default), directed, temporal, multiple, teg or transfers',
    )
    .option(
      '--keep <column>',
      'for transfers and multiple: an input column to write with each transfer; repeatable',
      appendValue,
    )
    .addOption(
      new OutputFlag('--out <directory>', 'the output directory; a rerun resumes', {
        isResumable: true,
      }),
    )
    .option('--format <format>', 'csv (the default), parquet, arrow, gexf or tudataset')
    .option(
      '--weight <weight>',
      "an edge's weight, from its nodes' amounts: log10 (the default), log1p, mean, minimum or none",
    )
    .option('--max-edges <n>', 'reject a graph with more edges (default: 1e9)', parseNumber)
    .option('--dry-run', 'print the exact sizes without writing files')
    .option('--json', 'print the sizes as JSON')
    .addOption(createOverwriteFlag())
    .optionsGroup('Time slices, for the variant teg:')
    .option('--slices <n>', 'the number of equal time slices (default: 10)', parseNumber)
    .option(
      '--slice-seconds <n>',
      'instead of --slices: calendar slices of this duration, such as 86400 for UTC days',
      parseNumber,
    )
    .option(
      '--max-links <n>',
      'the maximum links per slice, newest first (default: all)',
      parseNumber,
    );
  addGraphFlags(addGapFlags(command));

  setAction<Flags>(command, async ({ tsgn, terminal, options }, inputs) => {
    const { out, dryRun, json, keep, variant } = options;
    if (keep !== undefined && variant !== 'transfers' && variant !== 'multiple')
      throw new UsageError(
        '--keep requires --variant transfers or multiple, which have a row for each transfer.',
      );
    const source = tsgn.streamGraphs(inputs, options);
    if (dryRun) {
      const sizes = await tsgn.measureGraphs(source, options);
      terminal.print(json ? formatJson(sizes) : formatSizes(sizes));
      return;
    }
    if (out === undefined) throw new UsageError('build requires --out DIRECTORY or --dry-run.');
    const { graphs, nodes, edges, rejects } = await tsgn.writeGraphs(source, { ...options, out });
    terminal.printStatus(`Graphs: ${graphs}, nodes: ${nodes}, edges: ${edges}, in ${out}`);
    if (json) terminal.print(formatJson({ graphs, nodes, edges, rejects }));
  });
}
