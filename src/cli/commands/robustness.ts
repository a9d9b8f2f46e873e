import type { Command } from 'commander';
import type {
  ReadGraphsOptions,
  Robustness,
  RobustnessOptions,
  RobustnessScores,
} from '../../index.ts';
import { setAction } from '../action.ts';
import { createOverwriteFlag } from '../flags.ts';
import { formatJson, formatTable } from '../format.ts';
import { addMethodFlags, requireLabels, warnAboutIgnoredFlags } from '../method-flags.ts';
import { OutputFlag } from '../output-flag.ts';
import { createListParser, parseFraction, parseNumber } from '../value-parsers.ts';

type Flags = ReadGraphsOptions &
  RobustnessOptions & { json?: boolean; report?: string; overwrite?: boolean };

function formatRobustness(result: Robustness): string {
  const { method, graphs, phishing, trainedOn, repeats, clean, curves } = result;
  const formatScores = ({ accuracy, f1, precision, recall }: RobustnessScores) =>
    [accuracy.mean, accuracy.std, f1.mean, precision.mean, recall.mean].map((x) => x.toFixed(4));
  const rows = curves.flatMap(({ perturbation, gradientOf = method, points }) =>
    points.map((point) =>
      [
        gradientOf === method ? perturbation : `${perturbation} of ${gradientOf}`,
        String(point.budget),
        `${Math.round(100 * point.changedShare)}%`,
        point.addedPerGraph.toFixed(1),
      ].concat(formatScores(point)),
    ),
  );
  const header = ['perturbation', 'budget', 'changed', 'added'];
  return (
    `${method}, trained on ${trainedOn} graphs: ${graphs} graphs, ${phishing} phishing; repeats: ${repeats}\n` +
    formatTable([
      [...header, 'accuracy', 'std', 'f1', 'precision', 'recall'],
      ['none', '', '', '', ...formatScores(clean)],
      ...rows,
    ])
  );
}

export function addRobustnessCommand(program: Command): void {
  const command = program
    .command('robustness')
    .description('evaluate a method while transactions are added to the test graphs')
    .option(
      '--perturbation <kind>',
      'how to add them: ratio or gradient (default: both for a neural network, else ratio)',
    )
    .option(
      '--ratios <list>',
      'for ratio: the target central ratios (default: 0.8,0.6,0.4,0.2)',
      createListParser(parseFraction),
    )
    .option(
      '--rates <list>',
      "for gradient: links to add, as fractions of the largest graph's node count (default: 0.1,0.2,0.3,0.4,0.5)",
      createListParser(parseFraction),
    )
    .option(
      '--ranking <kind>',
      'for gradient: absolute (the default), or positive to add only links that increase the loss',
    )
    .option('--train-perturbed', 'also train on perturbed copies of the training graphs')
    .option('--repeats <n>', 'random splits to average (default: 5)', parseNumber)
    .option(
      '--train-share <fraction>',
      'the fraction of accounts to train on (default: 0.7)',
      parseFraction,
    )
    .option('--json', 'print JSON')
    .addOption(new OutputFlag('--report <file>', 'write the curves as HTML'))
    .addOption(createOverwriteFlag());
  addMethodFlags(command);

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, terminal, options } = context;
    const { json, report, overwrite } = options;
    requireLabels(context);
    // The perturbations use --slices, so no method ignores that flag.
    warnAboutIgnoredFlags(context, { ...options, slices: undefined });
    const graphs = await tsgn.readGraphs(inputs, options);
    const result = await tsgn.measureRobustness(graphs, options);
    terminal.print(json ? formatJson(result) : formatRobustness(result));
    if (report) await tsgn.writeRobustnessReport(result, { out: report, overwrite });
  });
}
