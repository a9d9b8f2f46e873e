import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { measureGraphs } from 'tsgn';
import { type Context, iterateSets } from '../context.ts';
import { formatComparison, formatCount, formatDuration, printHeader, printRow } from '../table.ts';
import { timeCli, timePeer, verifyAnswer } from '../timing.ts';

export async function runFilesSuite(context: Context): Promise<void> {
  const out = join(context.tempDirectory, 'out');
  const resetOutput = () => {
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out);
  };
  printHeader(
    'Files to files, process wall time',
    'Set',
    'Variant',
    'tsgn build',
    'Peak memory',
    'NetworkX script',
  );
  for await (const { name, directory, graphs } of iterateSets(context)) {
    for (const variant of ['tsgn', 'directed', 'temporal'] as const) {
      const { edges } = await measureGraphs(graphs, { variant });
      const { seconds, peakBytes } = timeCli(
        ['build', directory, '--per-file', '--variant', variant, '--out', out],
        3,
        resetOutput,
      );
      resetOutput();
      const peer =
        edges < 1e6 || context.isSlow
          ? timePeer('networkx_files', [directory, variant, out])
          : undefined;
      printRow(
        name,
        variant,
        formatDuration(seconds),
        `${formatCount(peakBytes / 1e6)} MB`,
        formatComparison(verifyAnswer(peer, [edges], 'NetworkX'), seconds),
      );
    }
  }
}
