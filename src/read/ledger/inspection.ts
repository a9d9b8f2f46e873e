import { addon } from '../../runtime/addon/index.ts';
import { runTask } from '../../runtime/task.ts';
import { citeOption, msg } from '../../util/message.ts';
import { TsgnWarning } from '../../util/warnings.ts';
import type { SkippedFile } from '../files/input-files.ts';
import type { AssetCount } from './inference/asset-choice.ts';
import { emitReadWarnings, type LedgerFiles } from './ledger-files.ts';
import { getSpillPath } from './scan/row-store.ts';
import type { Skipped } from './scan/skipped-rows.ts';
import type { Table } from './scan/tables.ts';
import type { ReadSession } from './session.ts';
import { createSkippedFileWarnings } from './warnings.ts';

/** A group of input files with the same layout, format, unit and status. */
export interface LayoutFound {
  layout: string;
  format: 'csv' | 'json' | 'parquet' | 'xlsx' | 'arrow';
  /** `token` where amounts are in a token's own units. */
  unit: 'ether' | 'gwei' | 'wei' | 'token';
  files: number;
  /** `unknown` if the files have no status, so that failed transactions are counted too. */
  status: 'known' | 'unknown';
}

export interface Inspection {
  /** The number of graphs, if the options select accounts or files. */
  graphs?: number;
  transactions: number;
  addresses: number;
  totalAmount: number;
  /** Null if there are no transactions. */
  firstTimestamp: number | null;
  lastTimestamp: number | null;
  /** The coin's symbol, or a token's contract address. Null where there are several tokens and none is chosen. */
  asset: string | null;
  /** Every asset of the inputs: the coin first, then the tokens by descending row count. */
  assets: AssetCount[];
  /** The distinct layout names of `layouts`, joined by commas. */
  layout: string;
  /** The distinct units of `layouts`, joined by commas. */
  unit: string;
  layouts: LayoutFound[];
  skipped: Skipped;
  skippedFiles: SkippedFile[];
  warnings: string[];
}

function describeLayouts(files: LedgerFiles): LayoutFound[] {
  const describeTable = (table: Table): LayoutFound => ({
    layout: table.columns.layout.name,
    format: table.files[0]?.format ?? table.shape.format,
    unit:
      files.isToken || (table.columns.defaultAsset !== 'coin' && !table.inference.hasCoinRows)
        ? 'token'
        : table.inference.unitChoice.unit,
    status: files.hasStatus(table) ? 'known' : 'unknown',
    files: 0,
  });
  const groups = Map.groupBy(files.tables, (table) => JSON.stringify(describeTable(table)));
  return [...groups.values()].flatMap((tables) =>
    tables.slice(0, 1).map((table) => ({
      ...describeTable(table),
      files: new Set(tables.flatMap((member) => member.files)).size,
    })),
  );
}

/** Reads `files` as one ledger, which may exceed the memory budget, and summarizes it. */
export async function inspectFiles(session: ReadSession, files: LedgerFiles): Promise<Inspection> {
  const reading = await files.read(
    { bytes: session.ledgerBytes, maySpill: true },
    files.files,
    true,
  );
  const { rows, skipped } = reading;
  const { assets } = files;
  const hasAsset = files.isToken || !assets[0]?.isToken;
  if (!hasAsset) {
    const message = msg`The inputs hold only tokens, which cannot be added together. Choose one with ${citeOption('asset')}.`;
    reading.coverageWarnings.push(new TsgnWarning('ROWS_SKIPPED', message, { option: 'asset' }));
  }
  if (typeof rows !== 'string') addon.release(rows.handle);
  const summary =
    typeof rows === 'string'
      ? await runTask('read', session.options, (task) =>
          addon.summarizeSpill(task, getSpillPath(session), Math.ceil(session.ledgerBytes)),
        )
      : rows;
  skipped.duplicate = summary.duplicates;
  const layouts = describeLayouts(files);
  const joinDistinct = (key: 'layout' | 'unit') =>
    [...new Set(layouts.map((layout) => layout[key]))].join(', ');
  emitReadWarnings(reading, session.options.onWarning);
  const isEmpty = summary.transactions === 0;
  return {
    transactions: summary.transactions,
    addresses: summary.addresses,
    totalAmount: summary.totalAmount,
    firstTimestamp: isEmpty ? null : summary.firstTimestamp,
    lastTimestamp: isEmpty ? null : summary.lastTimestamp,
    asset: hasAsset ? files.asset : null,
    assets,
    layout: joinDistinct('layout'),
    unit: joinDistinct('unit'),
    layouts,
    skipped,
    skippedFiles: files.skippedFiles,
    warnings: [...createSkippedFileWarnings(files.skippedFiles), ...reading.coverageWarnings].map(
      ({ message }) => message,
    ),
  };
}
