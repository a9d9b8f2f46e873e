// The step before the shuffle: converts raw rows to valid transactions.

import { createReadStream, createWriteStream } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { mergeListedKinds } from '../read/ledger/coverage.ts';
import { LedgerFiles } from '../read/ledger/ledger-files.ts';
import { resolveReadSettings } from '../read/ledger/options.ts';
import { getSpillPath } from '../read/ledger/scan/row-store.ts';
import type { Skipped } from '../read/ledger/scan/skipped-rows.ts';
import { ReadSession } from '../read/ledger/session.ts';
import { addon } from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { formatCsvLine } from '../sinks/csv-line.ts';
import { writeTextChunk } from '../sinks/text-output.ts';
import { emitWarning, type WarningOptions } from '../util/warnings.ts';
import { readCompleteLines } from './lines.ts';
import {
  checkPlanVersion,
  createAddressError,
  createTokenTableError,
  plainAddressPattern,
  type SplitCoverage,
  type WorkerPlan,
} from './plan.ts';

/** What `readSplit` found in one split, which is a subset of a ledger's rows. */
export interface SplitSummary {
  /** The number of transactions in the output. */
  transactions: number;
  /** The number of other rows in the output, which only the accounts' activity has. */
  supplementalRows: number;
  coverage: SplitCoverage;
  skipped: Skipped;
  /** The inferred units of the amounts. Splits with different units must not be combined. */
  units: string[];
  /** The chains that the rows name. Splits with different chains must not be combined. */
  chains: string[];
  /** The native coin, or null if no row or column of the split names one. */
  coin: string | null;
  /** True if each transaction's status is known. */
  knowsFailures: boolean;
  warnings: string[];
}

const fileColumn = 'tsgn file number';
/** The core's `kUnnamedContract`. */
const unnamedContract = 'unnamed contract';

/** Copies the rows that `session` has spilled to `output` as TSV, and counts them. */
async function copyLedger(session: ReadSession, output: Writable) {
  const path = session.tempDirectory.createPath();
  await runTask('write', omitProgress(session.options), (task) =>
    addon.exportSpill(task, getSpillPath(session), path),
  );
  const counts = { transactions: 0, supplementalRows: 0 };
  for await (const text of readCompleteLines(createReadStream(path))) {
    for (const line of text.slice(0, -1).split('\n')) {
      const isSupplemental = line.endsWith('\t1');
      const invalid = line
        .split('\t', 2)
        .find(
          (address) =>
            !plainAddressPattern.test(address) && !(isSupplemental && address === unnamedContract),
        );
      if (invalid !== undefined) throw createAddressError(invalid);
      counts[isSupplemental ? 'supplementalRows' : 'transactions']++;
    }
    await writeTextChunk(output, text);
  }
  return counts;
}

function getSplitCoverage(files: LedgerFiles): SplitCoverage {
  const { rowSpan } = files;
  const isWindow = !files.listsHistories && rowSpan.firstTimestamp <= rowSpan.lastTimestamp;
  const kinds = mergeListedKinds(files.listedKinds.map(([, fileKinds]) => fileKinds));
  return { ...kinds, rowSpan: isWindow ? rowSpan : null };
}

/**
 * Applies the reading rules to one split. `input` is CSV without a header: the index of each row's
 * file, then the plan's columns. `output` is TSV with sender, receiver, ether, seconds, identity, file,
 * position, facts, and 1 for a row that is no edge or else 0. Two rows are duplicates only if they
 * have the same non-zero identity and the same position and, if that position is 0, are in different files.
 */
export async function readSplit(
  plan: WorkerPlan,
  input: Readable,
  output: Writable,
  callOptions: CallOptions & WarningOptions = {},
): Promise<SplitSummary> {
  checkPlanVersion(plan);
  const options = { ...plan.reading, ...callOptions };
  return await ReadSession.use(options, async (session) => {
    const path = session.tempDirectory.createPath();
    const file = createWriteStream(path);
    file.write(formatCsvLine([fileColumn, ...plan.columns], 'none'));
    await pipeline(input, file, { signal: options.signal });
    const sources = await session.findSources(path);
    for (const source of sources.files) source.name = 'A split of the ledger';
    const files = await LedgerFiles.open(
      session,
      { ...sources, fileColumn },
      resolveReadSettings(options),
      {
        isPerFile: false,
        activity: plan.usesActivity ? 'required' : 'none',
        selectsCoin: plan.usesActivity,
      },
    );
    // A negative memory budget spills every row.
    const {
      rows,
      skipped,
      coverageWarnings: caveats,
      unitWarnings: notes,
    } = await files.read({ bytes: -1, maySpill: true }, files.files, true);
    if (!plan.usesActivity && files.assets.some(({ isToken }) => isToken))
      throw createTokenTableError();
    const counts =
      rows === 'spilled'
        ? await copyLedger(session, output)
        : { transactions: 0, supplementalRows: 0 };
    const warnings = [...notes, ...caveats];
    for (const warning of warnings) emitWarning(options, warning);
    return {
      ...counts,
      coverage: getSplitCoverage(files),
      skipped,
      units: files.tables.map(({ inference: conventions }) => conventions.unitChoice.unit),
      chains: files.tables.flatMap(({ inference: conventions }) =>
        conventions.chains.map(({ name }) => name),
      ),
      coin: files.tables[0]?.inference.coin ?? null,
      knowsFailures: files.tables.every((table) => files.hasStatus(table)),
      warnings: warnings.map(({ message }) => message),
    };
  });
}
