import type { Command } from 'commander';
import type {
  EvaluateOptions,
  Evaluation,
  MappedAccount,
  MethodName,
  ReadGraphsOptions,
  ScoredRun,
} from '../../index.ts';
import { type CommandContext, setAction } from '../action.ts';
import { createListFlag, createOverwriteFlag } from '../flags.ts';
import { escapeControlCharacters, formatJson, formatTable } from '../format.ts';
import {
  addFalseAlarmFlag,
  addMethodFlags,
  requireLabels,
  warnAboutIgnoredFlags,
} from '../method-flags.ts';
import { OutputFlag } from '../output-flag.ts';
import { UsageError } from '../usage-error.ts';
import {
  appendValue,
  parseCsvPath,
  parseFraction,
  parseNumber,
  parseSingleFile,
} from '../value-parsers.ts';
import { runModelComparison } from './evaluate-models.ts';

type Flags = ReadGraphsOptions &
  Omit<EvaluateOptions, 'test' | 'method'> & {
    method?: MethodName;
    models?: string[];
    test?: string[];
    testLabels?: string;
    testPerFile?: boolean;
    splitsOut?: string;
    scoresOut?: string;
    report?: string;
    overwrite?: boolean;
    json?: boolean;
  };

function formatEvaluation(result: Evaluation, metrics: string[][]): string {
  const { method, variant, graphs, phishing, split, testedGraphs, repeats, unscored } = result;
  const unscoredCount = unscored.phishing + unscored.ordinary;
  return (
    `${escapeControlCharacters(method)}${variant ? ` on ${variant}` : ''}: ${graphs} graphs, ${phishing} phishing; ` +
    `${result.folds ? `${result.folds} folds` : `${split} split`}, testing ${testedGraphs}; repeats: ${repeats}\n` +
    formatTable(metrics) +
    (unscoredCount > 0
      ? `Unscored test graphs, counted as not flagged: ${unscoredCount}, ${unscored.phishing} phishing.\n`
      : '')
  );
}

/** Opens the test set with the same read options as the inputs. `--test-labels` selects its graphs. */
function openTestSet({ tsgn, options }: CommandContext<Flags>) {
  const { test, testLabels, testPerFile } = options;
  if ((test ?? testLabels ?? testPerFile) === undefined) return undefined;
  if (test === undefined || testLabels === undefined)
    throw new UsageError('A test set requires both --test and --test-labels.');
  return tsgn.streamGraphs(test, {
    ...options,
    labels: testLabels,
    perFile: testPerFile,
    addresses: undefined,
    targets: undefined,
  });
}

async function runEvaluate(context: CommandContext<Flags>, inputs: string[]): Promise<void> {
  const { tsgn, terminal, options } = context;
  const { splitsOut, scoresOut, report, overwrite } = options;
  requireLabels(context);
  if (options.models) {
    await runModelComparison(context, inputs, options.models);
    return;
  }
  if ((options.vectors ?? options.scores) === undefined) warnAboutIgnoredFlags(context, options);
  const runs: ScoredRun[] = [];
  let map: MappedAccount[] | undefined;
  const evaluation = await tsgn.evaluate(tsgn.streamGraphs(inputs, options), {
    ...options,
    test: openTestSet(context),
    onRun: (splitsOut ?? scoresOut ?? report) ? (run) => runs.push(run) : undefined,
    onMap: report ? (accounts) => (map = accounts) : undefined,
  });
  // Printed before the files are written, so that a write error does not lose the result.
  terminal.print(
    options.json
      ? formatJson(evaluation)
      : formatEvaluation(evaluation, tsgn.tabulateEvaluation(evaluation)),
  );
  if (splitsOut) await tsgn.writeSplits(runs, { out: splitsOut, overwrite });
  if (scoresOut) await tsgn.writeScores(runs, { out: scoresOut, overwrite });
  if (report)
    await tsgn.writeEvaluationReport({ evaluation, runs, map }, { out: report, overwrite });
}

export function addEvaluateCommand(program: Command): void {
  const command = program
    .command('evaluate')
    .description('evaluate a method on held-out labelled accounts, or compare saved models')
    .addOption(
      createListFlag(
        'models',
        '--model <file>',
        'test this model from tsgn train, or bundled, at its own thresholds; repeatable',
      ).argParser(appendValue),
    )
    .option('--json', "print JSON, with each repeat's result")
    .addOption(
      new OutputFlag(
        '--report <file>',
        'write curves, calibration and a map of the vectors as HTML',
      ),
    )
    .addOption(createOverwriteFlag())
    .option(
      '--prevalence <fraction>',
      'the fraction of phishing accounts at which to report precision (default: 0.01)',
      parseFraction,
    );
  addFalseAlarmFlag(command)
    .optionsGroup('Splitting the accounts:')
    .option(
      '--split <kind>',
      'random (the default), folds (the default for graph embeddings and neural networks) or chronological',
    )
    .option('--folds <n>', 'test each account once, in this many folds (default: 5)', parseNumber)
    .option(
      '--repeats <n>',
      'runs to average (default: 300 for handcrafted, 1 for each fold, otherwise usually 10)',
      parseNumber,
    )
    .option(
      '--train-share <fraction>',
      'the fraction of accounts to train on (default: 0.9)',
      parseFraction,
    )
    .option(
      '--test <files>',
      'train on all the inputs, and test on these files; repeatable',
      appendValue,
    )
    .option('--test-labels <file>', 'the labels for --test', parseSingleFile)
    .option('--test-per-file', 'each file of --test is one graph')
    .optionsGroup('Evaluating an external method:')
    .option('--splits <file>', 'use these splits, a table of split,address,part')
    .option('--vectors <file>', 'train the forest on these vectors instead of running a method')
    .option(
      '--scores <file>',
      'evaluate these scores, such as the output of tsgn score, instead of running a method',
    )
    .addOption(
      new OutputFlag('--splits-out <file>', 'write the splits as CSV').argParser(parseCsvPath),
    )
    .addOption(
      new OutputFlag('--scores-out <file>', "write each repeat's test scores as CSV").argParser(
        parseCsvPath,
      ),
    );
  setAction(addMethodFlags(command), runEvaluate);
}
