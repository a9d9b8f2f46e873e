import type { GraphSet, Reject } from '../../extract/graph-set.ts';
import { createRejectMessage, getRejectDetails } from '../../extract/rejects.ts';
import { range } from '../../util/collections.ts';
import { msg } from '../../util/message.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../../util/warnings.ts';

export function selectByLabel(graphs: GraphSet, labels: readonly (0 | 1)[]): GraphSet {
  const hasLabel = (index: number) => labels.some((label) => label === graphs.graphs[index]?.label);
  return graphs.select(range(0, graphs.size).filter(hasLabel));
}

export function emitSkipWarnings(rejects: readonly Reject[], options: WarningOptions): void {
  for (const reject of rejects) {
    const message = msg`Skipped a graph. ${createRejectMessage(reject)}`;
    emitWarning(options, new TsgnWarning('GRAPHS_REJECTED', message, getRejectDetails(reject)));
  }
}
