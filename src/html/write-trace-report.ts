import { checkTrace, type Trace } from '../investigate/trace.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { CallOptions } from '../runtime/task.ts';
import { checkOutput, type TextOutput } from '../sinks/text-output.ts';
import { formatIsoTime, pluralize } from '../util/format.ts';
import type { TracePageData } from './trace-data.ts';
import { createTraceExcerpt } from './trace-excerpt.ts';
import { writePage } from './write-page.ts';

export interface WriteTraceReportOptions extends TextOutput, CallOptions {}

/** Describes the limits of `trace` and the gaps in its inputs. */
function listNotes({ context }: Trace): string[] {
  const { settings, asset, knowsFailures, warnings } = context;
  const { maxHops, minAmount, stops, start, direction, reading } = settings;
  const notes = [
    maxHops < Infinity && `Paths are followed for at most ${pluralize(maxHops, 'hop')}.`,
    minAmount > 0 && `Transfers that would carry less than ${minAmount} ${asset} are not followed.`,
    stops.length > 0 &&
      `The trace ends at ${pluralize(stops.length, 'stop address', 'stop addresses')}.`,
    Number.isFinite(start) &&
      `The sources' transfers ${direction === 'forward' ? 'before' : 'after'} ${formatIsoTime(start)} are not traced.`,
    Number.isFinite(reading.since) && `Rows before ${formatIsoTime(reading.since)} are not read.`,
    Number.isFinite(reading.until) && `Rows after ${formatIsoTime(reading.until)} are not read.`,
    !knowsFailures &&
      'Some rows have no status, so any failed transactions among them are traced too.',
  ];
  return [...notes.filter((note) => note !== false), ...warnings];
}

/** Writes a self-contained page that draws the flow of `trace` hop by hop, and lists its tables. */
export async function writeTraceReport(
  trace: Trace,
  options: WriteTraceReportOptions,
): Promise<void> {
  checkOptionNames(options);
  checkTrace(trace);
  checkOutput(options.out);
  const excerpt = await createTraceExcerpt(trace, options);
  const data: TracePageData = { ...excerpt, summary: trace.summary, notes: listNotes(trace) };
  await writePage('trace', data, options);
}
