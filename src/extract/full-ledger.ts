import { addon, type NativeLedger } from '../runtime/addon/index.ts';
import { runTask } from '../runtime/task.ts';
import { pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../util/warnings.ts';
import type { Extraction } from './batches.ts';
import { attachCoverage } from './coverage.ts';
import { GraphSet } from './graph-set.ts';
import { findTarget } from './targets.ts';

/** Extracts the ledger as one graph. `nameAddress` is the address in its files' names, if any. */
export async function extractFullLedger(
  ledger: NativeLedger,
  extraction: Extraction,
  nameAddress?: string,
): Promise<GraphSet> {
  const native = await runTask('extract', extraction.options, (task) =>
    addon.extractFullLedger(task, ledger.handle),
  );
  const target = findTarget(native, 0, nameAddress, extraction.activity);
  const graphs = [{ name: 'all', target, label: undefined }];
  return new GraphSet(
    attachCoverage(native, graphs, extraction.createCoverageFinder()),
    graphs,
    extraction.getProvenance('whole'),
  );
}

/** The edges determine the target of a full ledger, so an export of tokens may be another account's. */
export function emitOtherAccountWarning(graphs: GraphSet, options: WarningOptions): void {
  const target = graphs.graphs[0]?.target;
  if (target === undefined) return;
  using supplements = graphs.selectSupplements();
  const rowCount = supplements.transactionCount - supplements.targetTransactions(0);
  if (rowCount === 0) return;
  const message = msg`Skipped ${pluralize(rowCount, 'row')} of tokens or failed transactions that ${target} neither sent nor received. Select other accounts with ${citeOption('addresses')} or ${citeOption('perFile', true)}.`;
  emitWarning(options, new TsgnWarning('ROWS_SKIPPED', message));
}
