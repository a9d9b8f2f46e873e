import type { Verdict } from '../detector/verdicts.ts';
import { formatCsvCell, formatCsvLine } from '../sinks/csv-line.ts';
import { blocklistColumns, getVerdictColumns, isScreened, joinReasons } from './verdict-columns.ts';
import { type RecordBatches, type WriteRecordsOptions, writeRecords } from './write-records.ts';

export type WriteVerdictsOptions = WriteRecordsOptions;

/** A run has few distinct values of `threshold`, `history` and `model`, so the formatter reuses their text. */
function createCsvFormatter(hasBlocklist: boolean): (verdict: Verdict) => string {
  const suffixByHistory = new Map<string, { threshold: number; model: string; text: string }>();
  return (verdict) => {
    const { address, score, status, threshold, history, model } = verdict;
    let suffix = suffixByHistory.get(history);
    if (!suffix || suffix.threshold !== threshold || suffix.model !== model) {
      suffix = { threshold, model, text: formatCsvLine([threshold, history, model]).slice(0, -1) };
      suffixByHistory.set(history, suffix);
    }
    const reasons = formatCsvCell(joinReasons(verdict));
    const end = hasBlocklist
      ? `,${formatCsvLine(blocklistColumns.map((column) => column.getCell(verdict)))}`
      : '\n';
    return `${formatCsvCell(address)},${score ?? ''},${formatCsvCell(status)},${reasons},${suffix.text}${end}`;
  };
}

/** Streams batches of verdicts, such as those of `Detector.scoreBatches`, to `options.out`. */
export function writeVerdicts(
  batches: RecordBatches<Verdict>,
  options: WriteVerdictsOptions,
): Promise<void> {
  const createTable = (firstVerdict?: Verdict) => ({
    columns: getVerdictColumns(firstVerdict),
    formatCsvRow: createCsvFormatter(isScreened(firstVerdict)),
  });
  return writeRecords(batches, createTable, options);
}
