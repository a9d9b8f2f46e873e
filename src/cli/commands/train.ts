import type { Command } from 'commander';
import type { ReadGraphsOptions, TrainOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import { createOverwriteFlag } from '../flags.ts';
import {
  addFalseAlarmFlag,
  addMethodFlags,
  requireLabels,
  warnAboutIgnoredFlags,
} from '../method-flags.ts';
import { OutputFlag } from '../output-flag.ts';

type Flags = ReadGraphsOptions & TrainOptions & { out: string; overwrite?: boolean };

export function addTrainCommand(program: Command): void {
  const command = program
    .command('train')
    .description('fit a model to labelled accounts, and save it')
    .addOption(new OutputFlag('--out <file>', 'the model file to write', { mandatory: true }))
    .addOption(createOverwriteFlag());
  addMethodFlags(addFalseAlarmFlag(command));

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, terminal, options } = context;
    requireLabels(context);
    warnAboutIgnoredFlags(context, options);
    const detector = await tsgn.train(tsgn.streamGraphs(inputs, options), options);
    await detector.save(options.out, options);
    terminal.printStatus(`Saved the model in ${options.out}`);
  });
}
