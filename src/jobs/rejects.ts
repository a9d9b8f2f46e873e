// Reports the graphs that a job omitted because they exceed a limit.

import type { Reject } from '../extract/graph-set.ts';
import { createRejectMessage, getRejectDetails, throwIfRejected } from '../extract/rejects.ts';
import { formatCsvLine } from '../sinks/csv-line.ts';
import { pluralize } from '../util/format.ts';
import { Message, msg } from '../util/message.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../util/warnings.ts';

export const rejectColumns = ['graph', 'measure', 'size', 'reason'] as const;

export function formatRejectLine(reject: Reject): string {
  return formatCsvLine(rejectColumns.map((column) => reject[column]));
}

/**
 * Emits a warning about `rejects`, or throws if `writtenGraphCount` is 0. The warning lists every
 * reject, unless the file `rejectsPath` does.
 */
export function reportRejects(
  rejects: readonly Reject[],
  writtenGraphCount: number,
  options: WarningOptions,
  rejectsPath?: string,
): void {
  const [first] = rejects;
  if (!first) return;
  if (writtenGraphCount === 0) throwIfRejected(rejects);
  const details = rejectsPath
    ? msg`${createRejectMessage(first)} ${rejectsPath} lists all rejects.`
    : Message.join(rejects.map(createRejectMessage), '\n');
  emitWarning(
    options,
    new TsgnWarning(
      'GRAPHS_REJECTED',
      msg`Rejected ${pluralize(rejects.length, 'graph')} over a limit. ${details}`,
      getRejectDetails(first),
    ),
  );
}
