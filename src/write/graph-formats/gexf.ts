import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { addon } from '../../runtime/addon/index.ts';
import { computeDigest } from '../../runtime/digest.ts';
import { createEventLoopYielder, runTask } from '../../runtime/task.ts';
import { estimateWeightBytes, type FormatContext, type GraphFormat } from './format.ts';

/** Percent-encodes a graph name, which is untrusted. A long name is truncated and gets a digest. */
function toFileName(graphName: string): string {
  const escaped = graphName.replaceAll(/[^\w.-]+|^\./g, (match) =>
    Buffer.from(match).toString('hex').replaceAll(/../g, '%$&'),
  );
  return `${escaped.length > 200 ? escaped.slice(0, 130) + computeDigest([graphName]) : escaped}.gexf`;
}

export function createGexfFormat(context: FormatContext): GraphFormat {
  const edgeMarkupBytes =
    context.variant === 'transfers' ? 200 : context.variant === 'teg' ? 116 : 52;
  return {
    reservedNames: [],
    textCellOverhead: 32,
    estimateBytes: (_, idBytes) => ({
      node: 320,
      edge: edgeMarkupBytes + 2 * idBytes + estimateWeightBytes(context),
    }),

    async append(job, graphs, plan) {
      mkdirSync(job.workDirectory.getPath('files', 'out'), { recursive: true });
      const paths = graphs.names.map((name) =>
        job.workDirectory.getPath('files', 'out', toFileName(name)),
      );
      const yieldIfDue = createEventLoopYielder(context.options);
      for (const path of paths) {
        if (existsSync(path)) rmSync(path); // A killed run may have left the file.
        await yieldIfDue();
      }
      await runTask('write', context.options, (task) => addon.writeGexf(task, plan.handle, paths));
    },
  };
}
