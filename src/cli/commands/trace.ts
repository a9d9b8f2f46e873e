import type { Command } from 'commander';
import type { Trace, TraceOptions, TraceSummary, WriteTraceOptions } from '../../index.ts';
import { type CommandContext, setAction } from '../action.ts';
import { readAddressListFlag } from '../address-list-flag.ts';
import { addBlocklistFlag, type BlocklistFlags, readBlocklistFlag } from '../blocklist-flag.ts';
import {
  addReadFlags,
  addRunFlags,
  createAddressFlag,
  createOverwriteFlag,
  resolveOutput,
} from '../flags.ts';
import { formatTable } from '../format.ts';
import { OutputFlag } from '../output-flag.ts';
import { selectFormat } from '../select-format.ts';
import { UsageError } from '../usage-error.ts';
import { appendValue, createListParser, parseNumber } from '../value-parsers.ts';

type Flags = Partial<Omit<TraceOptions, 'blocklist'>> &
  BlocklistFlags &
  Pick<WriteTraceOptions, 'format' | 'overwrite'> & {
    targets?: string[];
    out?: string;
    transfersOut?: string;
    report?: string;
    json?: boolean;
  };

const maxTerminalRowCount = 200;

const formatAmount = (amount: number) =>
  String(amount < 1e6 ? Number(amount.toPrecision(6)) : Math.round(amount));
const formatCounted = (count: number, singular: string, plural: string) =>
  `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`;
const formatAddressCount = (count: number) => formatCounted(count, 'address', 'addresses');
const getOnwardWord = ({ direction }: TraceSummary) =>
  direction === 'forward' ? 'outgoing' : 'incoming';

function formatAddresses(trace: Trace): string {
  const rows = trace.getAddresses(0, maxTerminalRowCount).map((row) => {
    const notes = [
      row.list && `listed in ${row.list}${row.category ? ` as ${row.category}` : ''}`,
      row.hops === 0 && 'source',
      row.hops > 0 && row.onwardRows === 0 && `no ${getOnwardWord(trace.summary)} rows`,
      row.cutOff > 0 && `${formatAmount(row.cutOff)} cut off`,
    ];
    const date = new Date((row.firstTimestamp ?? NaN) * 1000).toJSON()?.slice(0, 10) ?? '';
    const amounts = [row.received, row.remaining].map(formatAmount);
    return [row.address, String(row.hops), ...amounts, date, notes.filter(Boolean).join('; ')];
  });
  const omittedCount = trace.addressCount - rows.length;
  const footer =
    omittedCount > 0 ? `and ${omittedCount.toLocaleString('en')} more (see --out)\n` : '';
  const header = ['address', 'hops', 'received', 'remaining', 'first', 'notes'];
  return formatTable([header, ...rows]) + footer;
}

function formatSummary(summary: TraceSummary): string {
  const { direction, asset, sent, reachedCount, transferCount, cutOff, openEnded, listed } =
    summary;
  const unit = asset.startsWith('0x') ? 'tokens' : asset;
  const formatFunds = (amount: number) => `${formatAmount(amount)} ${unit}`;
  const transfers = formatCounted(transferCount, 'transfer', 'transfers');
  const lines = [
    `Traced ${formatFunds(sent)} ${direction} to ${formatAddressCount(reachedCount)}, through ${transfers}.`,
    cutOff > 0 && `The limits cut off ${formatFunds(cutOff)}.`,
    openEnded.addressCount > 0 &&
      `${formatFunds(openEnded.amount)} ended at ${formatAddressCount(openEnded.addressCount)} with no ${getOnwardWord(summary)} rows in the inputs. The trail may go on there.`,
    listed &&
      `${formatFunds(listed.amount)} ${direction === 'forward' ? 'reached' : 'came from'} ${formatAddressCount(listed.addressCount)} on a block list.`,
  ];
  return lines.filter(Boolean).join('\n');
}

function addTraceFlags(command: Command): Command {
  return command
    .argument('<inputs...>', 'files, directories, globs, or - for standard input')
    .optionsGroup('Tracing:')
    .addOption(createAddressFlag('a source, whose transfers are traced in full; repeatable'))
    .option('--targets <file>', 'a list of sources', appendValue)
    .option(
      '--direction <direction>',
      'forward (the default) follows what the sources sent, backward what they received',
    )
    .option('--hops <n>', 'follow at most this many transfers from a source', parseNumber)
    .option('--min-amount <amount>', 'follow no transfer that carries less', parseNumber)
    .option(
      '--stop <file|addresses>',
      'addresses, such as exchanges, whose transfers are not followed',
      createListParser(String),
    )
    .option(
      '--start <time>',
      "trace the sources' transfers from this time on (backward: up to it); other rows still count in balances",
    );
}

function addTraceOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .addOption(
      new OutputFlag('--out <file>', 'the table of reached addresses (default: standard output)', {
        acceptsStdout: true,
      }),
    )
    .option(
      '--format <format>',
      "for --out: csv, json, jsonl, parquet or arrow (default: from the file's extension)",
    )
    .option('--json', 'write --out as JSON')
    .addOption(
      new OutputFlag(
        '--transfers-out <file>',
        "also write the carrying transfers with their hashes, in the extension's format",
      ),
    )
    .addOption(new OutputFlag('--report <file>', 'also draw the flow as an offline HTML page'))
    .addOption(createOverwriteFlag());
}

/** The library's error would cite --out. */
function checkTransfersPath({ tsgn }: CommandContext, out: string): void {
  try {
    tsgn.resolveTraceFormat({ out });
  } catch (error) {
    if (!(error instanceof tsgn.TsgnError)) throw error;
    throw new UsageError(error.formatMessage(() => '--transfers-out'));
  }
}

export function addTraceCommand(program: Command): void {
  const command = program
    .command('trace')
    .description('follow funds forward or backward from an address');
  addRunFlags(addReadFlags(addTraceOutputFlags(addBlocklistFlag(addTraceFlags(command)))));

  setAction<Flags>(command, async (context, inputs) => {
    const { tsgn, terminal, options } = context;
    const { targets, transfersOut, report, overwrite, signal, threads, onProgress } = options;
    if (!options.addresses && !targets)
      throw new UsageError('A trace needs a source. Give --address or --targets.');
    const format = selectFormat(options);
    const out = resolveOutput(options);
    tsgn.resolveTraceFormat({ out, format });
    if (transfersOut !== undefined) checkTransfersPath(context, transfersOut);
    const listedSources = targets
      ? await tsgn.readAddresses(targets, { signal, onWarning: options.onWarning })
      : [];
    using trace = await tsgn.traceFunds(inputs, {
      ...options,
      addresses: [...(options.addresses ?? []), ...listedSources],
      stop: await readAddressListFlag(context, options.stop),
      blocklist: await readBlocklistFlag(context),
      exactAmounts: report !== undefined,
      transfers: (transfersOut ?? report) !== undefined,
    });
    const writeOptions = { overwrite, signal, threads, onProgress };
    if (transfersOut !== undefined)
      await tsgn.writeTrace(trace, { ...writeOptions, out: transfersOut, table: 'transfers' });
    if (report !== undefined) await tsgn.writeTraceReport(trace, { ...writeOptions, out: report });
    if (typeof out !== 'string' && process.stdout.isTTY && !format)
      terminal.print(formatAddresses(trace));
    else await tsgn.writeTrace(trace, { ...writeOptions, out, format });
    terminal.printStatus(formatSummary(trace.summary));
  });
}
