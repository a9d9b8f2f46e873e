import type { Command } from 'commander';
import type { GenerateOptions } from '../../index.ts';
import { setAction } from '../action.ts';
import { addRunFlags, createOverwriteFlag } from '../flags.ts';
import { OutputFlag } from '../output-flag.ts';
import { parseNumber } from '../value-parsers.ts';

export function addGenerateCommand(program: Command): void {
  const command = program
    .command('generate')
    .description('write a synthetic ledger of any size')
    .addOption(
      new OutputFlag('--out <file>', 'a .csv, .jsonl or .parquet file', { mandatory: true }),
    )
    .option('--transactions <n>', 'rows to write (default: 100000)', parseNumber)
    .option('--accounts <n>', 'the number of accounts (default: a fifth of the rows)', parseNumber)
    .addOption(
      new OutputFlag(
        '--labels-out <file>',
        'add labelled accounts, and write their labels to this file',
      ),
    )
    .option(
      '--labelled <n>',
      'the number of labelled accounts (default: one per 100 rows)',
      parseNumber,
    )
    .option('--seed <n>', 'the random seed (default: 0)', parseNumber)
    .addOption(createOverwriteFlag());
  addRunFlags(command);

  setAction<GenerateOptions>(command, ({ tsgn, options }) => tsgn.generateLedger(options));
}
