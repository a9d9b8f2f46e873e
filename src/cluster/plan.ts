// The protocol between a cluster's driver and its workers. The driver has no knowledge of layouts or
// flags: it requests a plan, and distributes the plan's `worker` field to every worker.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ScoreOptions } from '../detector/detector.ts';
import type { ReadGraphsOptions } from '../extract/from-files.ts';
import type { DeviceOptions } from '../methods/neural/options.ts';
import { type ListedKinds, packageRoot, type RowSpan } from '../runtime/addon/index.ts';
import { TsgnError } from '../util/errors.ts';
import { formatValue } from '../util/format.ts';
import { createArgumentError } from '../util/validation.ts';
import type { WriteFeaturesOptions } from '../write/write-features.ts';
import type { MeasureOptions } from '../write/write-graphs.ts';

/** Maps each column name to its SQL type, in column order. */
export type Schema = Record<string, 'VARCHAR' | 'INTEGER' | 'BIGINT' | 'FLOAT' | 'DOUBLE'>;

/** The value of `WorkerPlan.lineMarker`. No address starts with it. */
export const lineMarker = '#';

/** A command with the options that `writeFeatures`, `writeGraphs` or `Detector.score` accept. */
export type ClusterCommand =
  | { command: 'features'; options: Omit<WriteFeaturesOptions, 'out'> }
  | { command: 'build'; options: MeasureOptions }
  | {
      command: 'score';
      options: Pick<ScoreOptions, 'falseAlarmRate' | 'allow' | 'reasons' | 'threads'> &
        DeviceOptions & { model?: string };
    };

/** What one split contributes to the accounts' coverage. */
export interface SplitCoverage extends ListedKinds {
  /** Null if the split has no transaction, or lists entire histories. */
  rowSpan: RowSpan | null;
}

export type WorkerPlan = ClusterCommand & {
  /** The package version. A worker with a different version rejects the plan. */
  release: string;
  /** The options for reading the ledger's rows. */
  reading: Pick<
    ReadGraphsOptions,
    'unit' | 'columns' | 'dateOrder' | 'since' | 'until' | 'skipBadRows' | 'memory' | 'threads'
  >;
  /** The neighbourhood that each target's graph covers. */
  extent: Pick<ReadGraphsOptions, 'form' | 'hops' | 'hubCap'>;
  /** All the ledger's column names, which determine its layout. */
  columns: string[];
  /** The native coin. Inferred from the column names until the driver has every `SplitSummary`. */
  coin: string;
  /** True if each transaction's status is known. The driver updates it together with `coin`. */
  knowsFailures: boolean;
  /** True if the command uses the accounts' activity, so that rows that are no edges are kept. */
  usesActivity: boolean;
  /** The `coverage` of each `SplitSummary`. The driver sets it if `usesActivity`. */
  coverages?: SplitCoverage[];
  /** The number of targets in all partitions, which determines the default of `reasons`. The driver sets it. */
  targetCount?: number;
  /** The maximum transaction count of a graph. A larger account is rejected without a shuffle. */
  transactionsInGraph: number;
  /** The prefix of a target line in the input of `runPartition`, and of a worker's summary line. */
  lineMarker: string;
};

export interface ClusterPlan {
  worker: WorkerPlan;
  /** The columns whose values a worker reads. */
  usedColumns: string[];
  /** The column of input data, of whose values a worker reads only a prefix. */
  inputColumn: string | null;
  /** Rows with the same value in this column must be read by the same worker. */
  groupColumn: string | null;
  /** True if rows have hashes. Without them, a row can only duplicate a row of another file. */
  hasHashes: boolean;
  /** The relative difference up to which the amounts of duplicate rows may differ. */
  amountTolerance: number;
  /** The target addresses, or null for every account. */
  targets: string[] | null;
  /** The minimum transaction count of a target. */
  minTransactions: number;
  /** The maximum transaction count of a target, or null for no limit. */
  maxTransactions: number | null;
  /** The schema of each output table. */
  tables: Record<string, Schema>;
}

export function getPackageVersion(): string {
  const { version }: { version: string } = JSON.parse(
    readFileSync(join(packageRoot, 'package.json'), 'utf8'),
  );
  return version;
}

/** Throws unless `plan` was created by this version of the package. */
export function checkPlanVersion(plan: WorkerPlan): void {
  const [expected, received] = [getPackageVersion(), plan?.release];
  if (received === expected) return;
  throw createArgumentError(
    `The plan must be from this worker's tsgn version, ${expected}, received ${formatValue(received)}.`,
    { option: 'plan', expected: `a plan of version ${expected}`, received },
  );
}

/** Matches hex addresses, names and integers, which need no quoting in the workers' line format. */
export const plainAddressPattern = /^(-?\d+|\w[\w.:-]*)$/;

/** Graphs of a token are unsupported, because choosing the asset requires the entire ledger. */
export const createTokenTableError = () =>
  createArgumentError(
    'A cluster job builds graphs of the native coin, and reads token tables only to score with a flow model. Select the rows of one token into a table without token columns first.',
  );

export function createAddressError(address: string): TsgnError {
  const expected = 'an address of letters, digits and _.:-';
  return new TsgnError(
    'INVALID_INPUT',
    `A cluster job requires ${expected}, received ${formatValue(address)}.`,
    { expected, received: address },
  );
}
