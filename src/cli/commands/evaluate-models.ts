// The form of `tsgn evaluate` that compares saved models.

import type { CompareModelsOptions, LabelledVerdict, ReadGraphsOptions } from '../../index.ts';
import { type CommandContext, getFlagName } from '../action.ts';
import { formatJson, formatTable } from '../format.ts';
import { warnAboutIgnoredFlags } from '../method-flags.ts';
import { UsageError } from '../usage-error.ts';
import { resolveReadOptions } from '../verdict-flags.ts';

type Flags = ReadGraphsOptions &
  Omit<CompareModelsOptions, 'models'> & { report?: string; overwrite?: boolean; json?: boolean };

/** The options that select, split or record a method's fits. */
const fittingOptions = [
  ['method', 'vectors', 'scores', 'prevalence', 'splitsOut', 'scoresOut'],
  ['split', 'splits', 'folds', 'repeats', 'trainShare', 'test', 'testLabels', 'testPerFile'],
].flat();

export async function runModelComparison(
  context: CommandContext<Flags>,
  inputs: string[],
  models: string[],
): Promise<void> {
  const { command, tsgn, terminal, options } = context;
  const { report, overwrite } = options;
  const conflict = fittingOptions.find((option) => option in options);
  if (conflict) {
    throw new UsageError(
      `${getFlagName(command, conflict)} cannot be combined with --model, which tests saved models on all the labelled accounts.`,
    );
  }
  warnAboutIgnoredFlags(context, { ...options, model: models });
  const verdicts: LabelledVerdict[][] = [];
  const comparison = await tsgn.compareModels(
    (detector) => tsgn.streamGraphs(inputs, resolveReadOptions(detector, options)),
    { ...options, models, onVerdicts: (list) => verdicts.push(list) },
  );
  const { graphs, phishing } = comparison;
  terminal.print(
    options.json
      ? formatJson(comparison)
      : `${graphs} graphs, ${phishing} phishing; each model at its own thresholds, with 95% confidence intervals\n` +
          formatTable(tsgn.tabulateComparison(comparison)),
  );
  if (report)
    await tsgn.writeComparisonReport({ comparison, verdicts }, { out: report, overwrite });
}
