import type { Command } from 'commander';
import type {
  Detector,
  GraphSource,
  ReadGraphsOptions,
  TrainOptions,
  WriteVectorsOptions,
} from '../../index.ts';
import { type CommandContext, setAction } from '../action.ts';
import { addTableFlags, resolveOutput } from '../flags.ts';
import { addMethodFlags, warnAboutIgnoredFlags } from '../method-flags.ts';
import { resolveReadOptions } from '../verdict-flags.ts';

type Flags = ReadGraphsOptions &
  TrainOptions &
  Pick<WriteVectorsOptions, 'format' | 'overwrite'> & { model?: string; out?: string };

/** Opens the graphs, and loads or trains a model if the method requires one. */
async function openGraphsAndModel(
  context: CommandContext<Flags>,
  inputs: string[],
): Promise<{ graphs: GraphSource; model?: Detector }> {
  const { tsgn, terminal, options } = context;
  const savedModel =
    options.model === undefined ? undefined : await tsgn.loadDetector(options.model, options);
  warnAboutIgnoredFlags(context, { ...options, model: savedModel });
  if (savedModel)
    return {
      model: savedModel,
      graphs: tsgn.streamGraphs(inputs, resolveReadOptions(savedModel, options)),
    };
  if (options.labels === undefined || !tsgn.learnsVectors(options))
    return { graphs: tsgn.streamGraphs(inputs, options) };

  // The graphs are held in memory, because standard input cannot be read twice.
  const graphs = await tsgn.readGraphs(inputs, options);
  const model = await tsgn.train(graphs, options);
  terminal.printStatus(
    "The vectors are fitted to these graphs' labels, so do not test a classifier on them.",
  );
  return { model, graphs };
}

export function addEmbedCommand(program: Command): void {
  const command = program
    .command('embed')
    .description('write one vector for each graph or address')
    .option(
      '--model <file>',
      'a model from tsgn train; without one, a neural network is first trained on --labels',
    );
  addMethodFlags(addTableFlags(command, 'csv, json, jsonl, parquet, arrow or npy'));

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, options } = context;
    const { graphs, model } = await openGraphsAndModel(context, inputs);
    await tsgn.writeVectors(graphs, { ...options, model, out: resolveOutput(options) });
  });
}
