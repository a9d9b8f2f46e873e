import { type Command, Option } from 'commander';
import type { ReasonScope, Verdict, WriteVerdictsOptions } from '../../index.ts';
import { type CommandContext, setAction } from '../action.ts';
import { addRecordFlags, resolveOutput } from '../flags.ts';
import { formatTable } from '../format.ts';
import { selectFormat } from '../select-format.ts';
import { addVerdictFlags, prepareScoring, type VerdictFlags } from '../verdict-flags.ts';

type Flags = VerdictFlags & {
  out?: string;
  overwrite?: boolean;
  json?: boolean;
  evidence?: 'examples' | 'all';
  reasons?: ReasonScope;
  format?: WriteVerdictsOptions['format'];
};

function formatVerdicts(
  { formatExposure }: CommandContext['tsgn'],
  verdicts: readonly Verdict[],
  modelId: string,
): string {
  const rows = verdicts.flatMap((verdict) => {
    const { address, score, threshold, status, history, reasons } = verdict;
    const exposure = (verdict.exposure ?? []).flatMap(formatExposure);
    const [first = '', ...rest] = [...reasons, ...exposure.map((text) => `exposure: ${text}`)];
    return [
      [address, score?.toFixed(3) ?? '', threshold.toFixed(3), status, history, first],
    ].concat(rest.map((reason) => ['', '', '', '', '', reason]));
  });
  const header = ['address', 'score', 'threshold', 'status', 'history', 'reasons'];
  const hasFlaggedAccount = verdicts.some(({ status }) => status === 'flagged');
  const disclaimer = hasFlaggedAccount ? ' A flag calls for review. It is not proof.' : '';
  return `${formatTable([header, ...rows])}\nModel ${modelId}.${disclaimer}\n`;
}

export function addScoreCommand(program: Command): void {
  const command = program.command('score').description('score accounts for phishing, with reasons');
  addRecordFlags(command)
    .option('--json', 'write JSON, with the transactions that each reason cites')
    .addOption(
      new Option(
        '--evidence <scope>',
        'the transactions to cite: five examples of each reason, or all (implies --json)',
      )
        .choices(['examples', 'all'])
        .implies({ json: true }),
    )
    .option(
      '--reasons <scope>',
      'the scores to explain: all, flagged or none (default: all for up to 1,000 accounts, otherwise flagged)',
    );
  addVerdictFlags(command);

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, terminal, options } = context;
    const { json, overwrite, reasons, signal, threads } = options;
    const format = selectFormat(options);
    const { detector, graphs, scoreOptions } = await prepareScoring(context, inputs);
    const out = resolveOutput(options);
    if (typeof out !== 'string' && process.stdout.isTTY && !json && !format) {
      const verdicts = await detector.score(graphs, { ...scoreOptions, reasons });
      terminal.print(formatVerdicts(tsgn, verdicts, detector.id));
      return;
    }
    const evidence = options.evidence === 'all' ? 'all' : json;
    const batches = detector.scoreBatches(graphs, { ...scoreOptions, reasons, evidence });
    await tsgn.writeVerdicts(batches, { out, overwrite, format, signal, threads });
  });
}
