import type { Command } from 'commander';
import type {
  AssetAmount,
  PoisoningAttempt,
  ReadGraphsOptions,
  WriteRecordsOptions,
} from '../../index.ts';
import { setAction } from '../action.ts';
import { addExplorerFlags, type ExplorerFlags } from '../explorer-flags.ts';
import { addGraphFlags, addRecordFlags, resolveOutput } from '../flags.ts';
import { formatTable } from '../format.ts';
import { openGraphs } from '../verdict-flags.ts';

type Flags = ReadGraphsOptions &
  ExplorerFlags &
  Pick<WriteRecordsOptions, 'format' | 'overwrite'> & { out?: string };

/** A forged symbol imitates a real one with letters of other scripts, and with invisible characters. */
const formatAssetAmount = ({ amount, asset }: AssetAmount) =>
  `${amount} ${asset.replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}`;

/** Puts the two addresses on consecutive lines, so that their digits can be compared. */
function formatAttempts(attempts: readonly PoisoningAttempt[]): string {
  if (attempts.length === 0) return 'No attempt at address poisoning was found.\n';
  const formatAttempt = (attempt: PoisoningAttempt) => {
    const { victim, lookalike, genuine, kind, hash, timestamp, payments } = attempt;
    const time = new Date(timestamp * 1000).toJSON()?.replace('.000', '') ?? String(timestamp);
    return formatTable([
      ['victim', victim],
      ['genuine', attempt.isGenuineVerified ? genuine : `${genuine} (unverified)`],
      ['lookalike', lookalike],
      ['attempt', `${kind}, ${time}, ${formatAssetAmount(attempt)}`],
      ...(hash === null ? [] : [['hash', hash]]),
      ['paid', payments.map(formatAssetAmount).join(', ') || 'nothing'],
    ]);
  };
  return attempts.map(formatAttempt).join('\n');
}

export function addPoisoningCommand(program: Command): void {
  const command = program
    .command('poisoning')
    .description('find look-alike addresses that were planted in histories');
  addRecordFlags(command);
  addGraphFlags(addExplorerFlags(command), '[inputs...]');
  for (const option of command.options.filter(({ long }) => long === '--asset'))
    option.description = 'the asset of the column paid; every asset is searched';

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, terminal, options } = context;
    const { asset, format, overwrite, signal, threads, onProgress, onWarning } = options;
    const graphs = openGraphs(context, inputs, { ...options, asset: undefined });
    const batches = tsgn.findPoisoningBatches(graphs, {
      asset,
      signal,
      threads,
      onProgress,
      onWarning,
    });
    const out = resolveOutput(options);
    if (typeof out !== 'string' && process.stdout.isTTY && !format)
      terminal.print(formatAttempts((await Array.fromAsync(batches)).flat()));
    else await tsgn.writePoisoning(batches, { out, overwrite, format, signal, threads });
  });
}
