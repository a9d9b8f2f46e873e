import type { Command } from 'commander';
import type { ReadGraphsOptions, WriteFeaturesOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import {
  addGapFlags,
  addGraphFlags,
  addSearchFlags,
  addTableFlags,
  resolveOutput,
} from '../flags.ts';
import { warnAboutIgnoredFlags } from '../method-flags.ts';
import { createListParser } from '../value-parsers.ts';

type Flags = ReadGraphsOptions & Partial<WriteFeaturesOptions>;

export function addFeaturesCommand(program: Command): void {
  const command = program
    .command('features')
    .description("write each graph's features, without building its edges")
    .option('--method <method>', "handcrafted for the TSGN paper's ten (the default), or flow")
    .option(
      '--variant <variants>',
      'a comma-separated list of tn, tsgn, directed, temporal and multiple (default: all)',
      createListParser(String),
    );
  addGraphFlags(
    addSearchFlags(addGapFlags(addTableFlags(command, 'csv, json, jsonl, parquet or arrow'))),
  );

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, options } = context;
    if (options.method === 'flow')
      warnAboutIgnoredFlags(context, { ...options, method: 'flow', variant: undefined });
    const graphs = tsgn.streamGraphs(inputs, options);
    await tsgn.writeFeatures(graphs, { ...options, out: resolveOutput(options) });
  });
}
