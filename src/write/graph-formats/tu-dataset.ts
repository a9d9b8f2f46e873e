import { appendFile, rm } from 'node:fs/promises';
import type { Job } from '../../jobs/job.ts';
import { listTextColumns } from '../../map/transfer-columns.ts';
import { hasTransferRows, isDirected } from '../../map/variants.ts';
import { addon } from '../../runtime/addon/index.ts';
import { runTask } from '../../runtime/task.ts';
import { formatCsvLine } from '../../sinks/csv-line.ts';
import { integerConstants } from '../../util/constants.ts';
import { TsgnError } from '../../util/errors.ts';
import { citeOption, msg } from '../../util/message.ts';
import { checkInteger, createArgumentError } from '../../util/validation.ts';
import { emitWarning, TsgnWarning } from '../../util/warnings.ts';
import { estimateWeightBytes, type FormatContext, type GraphFormat } from './format.ts';

/** Lists the caches of the file `name`. PyTorch Geometric loads them without checking `raw/`. */
export function listTuDatasetCaches(name: string): string[] {
  const root = /^((?:[^/]+\/)?)raw\/[^/]+_A\.txt$/.exec(name)?.[1];
  if (root === undefined) return [];
  return ['data', 'pre_filter', 'pre_transform'].map((stem) => `${root}processed/${stem}.pt`);
}

export function createTuDatasetFormat(context: FormatContext): GraphFormat {
  // PyTorch Geometric opens ROOT/NAME/raw/NAME_*.txt, so the output directory is ROOT/NAME.
  const name = context.directoryName + context.shardSuffix;
  const directory = context.shardSuffix === '' ? '' : `${name}/`;
  const getFileName = (component: string) => `${directory}raw/${name}_${component}.txt`;
  const indexName = `${directory}graphs.csv`;
  const transfersName = `${directory}transfers.csv`;
  const components = [
    'A',
    'edge_attributes',
    // Never written, but reserved because PyTorch Geometric would load a stale file.
    'edge_labels',
    'graph_indicator',
    'node_attributes',
    'graph_labels',
  ];
  const { shape, variant, weight } = context;
  if ('sliceSeconds' in shape)
    throw createArgumentError(
      msg`${citeOption('sliceSeconds')} gives each graph its own slice count, but a TUDataset has the same columns for all. Use ${citeOption('slices')}, or another ${citeOption('format')}.`,
      { option: 'sliceSeconds', received: shape.sliceSeconds },
    );
  const sliceCount = 'slices' in shape ? shape.slices : 0;
  if (variant === 'teg') checkInteger('slices', sliceCount, 1, integerConstants.maxTuSliceCount);
  const weightColumnCount = weight === 'none' ? 0 : 1;
  const sliceColumnCount = sliceCount * (weightColumnCount + 1);
  const timeColumnCount = variant === 'transfers' ? 1 : 0;
  const edgeColumnCount =
    variant === 'teg' ? sliceColumnCount : weightColumnCount + timeColumnCount;
  const prepareComponent = (job: Job, component: string) =>
    job.prepareAppend(`out/${getFileName(component)}`);
  return {
    reservedNames: [
      indexName,
      ...(hasTransferRows(variant) ? [transfersName] : []),
      ...components.map(getFileName),
    ],
    estimateBytes: () => ({
      node: 40 + 3 * sliceColumnCount,
      edge: 2 * (18 + estimateWeightBytes(context)) + 3 * sliceColumnCount,
    }),
    countEdges: variant === 'teg' ? (plan) => addon.countTuPairs(plan.handle) : undefined,

    async append(job, graphs, plan) {
      const { isLabelled } = graphs.provenance;
      const unlabelled = graphs.graphs.find(({ label }) => label === undefined);
      if (isLabelled && unlabelled) {
        throw new TsgnError(
          'INVALID_INPUT',
          `A TUDataset requires a label for every graph or for none, but graph ${unlabelled.name} has no label.`,
          { option: 'labels' },
        );
      }
      const prepare = (component: string) => prepareComponent(job, component);
      const offsets = { graphs: job.sumParts('graphs'), nodes: job.sumParts('nodes') };
      const paths = {
        edges: await prepare('A'),
        edgeAttributes: edgeColumnCount === 0 ? '' : await prepare('edge_attributes'),
        graphIndicator: await prepare('graph_indicator'),
        nodeAttributes: await prepare('node_attributes'),
        transfers: hasTransferRows(variant)
          ? await job.prepareAppend(
              `out/${transfersName}`,
              formatCsvLine(['graph', ...listTextColumns(variant, graphs.keptColumns)]),
            )
          : '',
      };
      await runTask('write', context.options, (task) =>
        addon.appendTuDataset(task, plan.handle, offsets, paths, sliceCount),
      );

      const lines = graphs.graphs.map(({ name: graph, target = null, label = null }, index) =>
        formatCsvLine([offsets.graphs + index, graph, target, label]),
      );
      await appendFile(
        await job.prepareAppend(`out/${indexName}`, 'index,graph,address,label\n'),
        lines.join(''),
      );
      if (isLabelled)
        await appendFile(
          await prepare('graph_labels'),
          graphs.graphs.map(({ label }) => `${label}\n`).join(''),
        );
    },

    async finish(job) {
      // PyTorch Geometric fails on a file with one row. The label remains in graphs.csv.
      if (job.sumParts('graphs') === 1)
        await rm(job.workDirectory.getPath('files', 'out', getFileName('graph_labels')), {
          force: true,
        });
      const edgeCount = job.sumParts('edges');
      if (edgeCount === 0)
        emitWarning(
          context.options,
          new TsgnWarning(
            'NO_EDGES',
            'No graph has an edge, so PyTorch Geometric cannot load the data set.',
          ),
        );
      if (edgeCount > 0 && variant === 'transfers')
        emitWarning(
          context.options,
          new TsgnWarning(
            'PARALLEL_EDGES',
            msg`PyTorch Geometric's TUDataset sums parallel edges and drops self-loops. To load every transfer, use ${citeOption('format', 'arrow')}.`,
            { option: 'format', received: 'tudataset' },
          ),
        );
      if (edgeCount !== 1 || !isDirected(variant)) return;
      // Pad a single edge with a second row: a self-loop, which PyTorch Geometric drops.
      await appendFile(await prepareComponent(job, 'A'), '1, 1\n');
      const zeros = Array.from({ length: edgeColumnCount }, () => 0).join(', ');
      if (edgeColumnCount > 0)
        await appendFile(await prepareComponent(job, 'edge_attributes'), `${zeros}\n`);
    },
  };
}
