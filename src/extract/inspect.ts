import type { Inspection } from '../read/ledger/inspection.ts';
import type { Inputs } from '../read/ledger/session.ts';
import type { TsgnWarning } from '../util/warnings.ts';
import { openFiles, type ReadGraphsOptions, toDisposable } from './from-files.ts';

/** Summarises inputs of any size. With a selection of accounts or files, also counts the graphs. */
export async function inspect(
  inputs: Inputs,
  options: ReadGraphsOptions = {},
): Promise<Inspection> {
  const { addresses, targets, labels, allAccounts, perFile } = options;
  // Counting the graphs reads the rows again, which repeats their warnings.
  const emittedMessages = new Set<string>();
  const onWarning = (message: string, warning: TsgnWarning) => {
    if (!emittedMessages.has(message)) options.onWarning?.(message, warning);
    emittedMessages.add(message);
  };
  await using opened = toDisposable(await openFiles(inputs, { ...options, onWarning }, true, {}));
  const inspection = await opened.inspect();
  if (![addresses, targets, labels, allAccounts, perFile].some(Boolean)) return inspection;
  let graphCount = 0;
  for await (const batch of opened.generateBatches()) {
    using graphs = await batch.load();
    graphCount += graphs.size + graphs.rejects.length;
  }
  return { graphs: graphCount, ...inspection };
}
