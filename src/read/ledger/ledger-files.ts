import {
  addon,
  type Handle,
  type ListedKinds,
  type NativeScanStatistics,
  type RowSpan,
} from '../../runtime/addon/index.ts';
import { createEventLoopYielder } from '../../runtime/task.ts';
import { getElement, sum } from '../../util/collections.ts';
import { emitWarning, type TsgnWarning, type WarningOptions } from '../../util/warnings.ts';
import type { InputFile, SkippedFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { recoverFromScanError } from '../formats/scan-errors.ts';
import { findListedKinds, hasCoinSchema, mergeRowSpans } from './coverage.ts';
import {
  type AssetCount,
  checkSingleChain,
  chooseCoin,
  chooseToken,
  listAssets,
  parseAsset,
} from './inference/asset-choice.ts';
import { type ActivityMode, isActivityRequired, type ReadSettings } from './options.ts';
import { type MemoryBudget, RowStore, type StoredRows } from './scan/row-store.ts';
import { blocksTable, loadSideTable, receiptsTable } from './scan/side-tables.ts';
import { countSkipped, createSkippedRowWarnings, type Skipped } from './scan/skipped-rows.ts';
import { planScans, runScan, type TableScan } from './scan/table-scan.ts';
import { findTables, type Table } from './scan/tables.ts';
import { enableChainOrder, findFieldByName, hasTokenColumns } from './schema/columns.ts';
import { plainLayout } from './schema/layouts.ts';
import {
  createCoverageWarnings,
  createUnitWarnings,
  findPartialFiles,
  formatFileNames,
} from './warnings.ts';

const addressesPerCall = 4096;

export interface LedgerSources {
  files: InputFile[];
  receipts: InputFile[];
  blocks: InputFile[];
  skippedFiles: SkippedFile[];
  /** The column with the index of each row's source file, in a table joined from several. */
  fileColumn?: string;
  /** The column with each row's facts, as the core exports them. */
  factsColumn?: string;
}

export interface LedgerMode {
  isPerFile: boolean;
  activity: ActivityMode;
  /** Reads the native coin even if the files have only tokens, because they are part of a ledger. */
  selectsCoin?: boolean;
  /** Reads the native coin, instead of throwing, if the files have only several tokens. */
  allowsAmbiguousAsset?: boolean;
  /** Stores each transfer's block and transaction index. It limits the kept cells to 48 bytes. */
  readsChainOrder?: boolean;
}

/** The result of `LedgerFiles.read`. */
export interface ReadResult {
  rows: StoredRows;
  skipped: Skipped;
  /** Warnings about transfers that may be missing or overcounted. */
  coverageWarnings: TsgnWarning[];
  /** Warnings about units that were inferred from the amounts. */
  unitWarnings: TsgnWarning[];
}

export function emitReadWarnings(
  { skipped, coverageWarnings, unitWarnings }: ReadResult,
  onWarning?: WarningOptions['onWarning'],
): void {
  for (const warning of [
    ...unitWarnings,
    ...createSkippedRowWarnings(skipped),
    ...coverageWarnings,
  ])
    emitWarning({ onWarning }, warning);
}

/** Reads transaction files of any mix of layouts as one ledger. */
export class LedgerFiles {
  readonly workspace: Workspace;
  readonly files: readonly InputFile[];
  readonly skippedFiles: SkippedFile[];
  readonly tables: readonly Table[];
  /** Maps a file to another, whose id it shares and with which it is always read. */
  primaryFiles: ReadonlyMap<InputFile, InputFile> = new Map();
  readonly #context: Handle<'read context'>;
  readonly #requestedToken: string | undefined;
  readonly #hasReceipts: boolean;
  readonly #activity: ActivityMode;
  readonly #selectsCoin: boolean;
  readonly #allowsAmbiguousAsset: boolean;
  readonly #reportedWarnings = new Set<string>();
  #token: string;
  /** The scans of the last read, with their statistics. */
  #results: (TableScan & { statistics: NativeScanStatistics })[] = [];

  private constructor(
    workspace: Workspace,
    sources: LedgerSources,
    tables: Table[],
    settings: ReadSettings,
    { isPerFile, activity, selectsCoin = false, allowsAmbiguousAsset = false }: LedgerMode,
  ) {
    const { since, until, skipBadRows, asset } = settings;
    this.workspace = workspace;
    this.files = sources.files;
    this.skippedFiles = sources.skippedFiles;
    this.tables = tables;
    this.#context = addon.createReadContext({
      since,
      until,
      isPerFile,
      hasSeveralFiles: sources.files.length > 1 || sources.fileColumn !== undefined,
      skipsBadRows: skipBadRows,
      collectsActivity: activity !== 'none',
      mergesAssets: activity === 'merged',
    });
    this.#activity = activity;
    this.#requestedToken = activity === 'merged' ? '' : parseAsset(asset);
    // An account may have token transfers and an empty list of transactions.
    const hasCoinTable = tables.some(({ columns }) => hasCoinSchema(columns));
    this.#selectsCoin =
      !this.#requestedToken &&
      (selectsCoin || activity === 'merged' || (activity === 'required' && hasCoinTable));
    this.#allowsAmbiguousAsset = allowsAmbiguousAsset;
    this.#token = this.#requestedToken ?? '';
    this.#hasReceipts = sources.receipts.length > 0;
  }

  static async open(
    workspace: Workspace,
    sources: LedgerSources,
    settings: ReadSettings,
    mode: LedgerMode,
  ): Promise<LedgerFiles> {
    const tables = await findTables(workspace, sources.files, settings, sources.blocks.length > 0);
    for (const { columns, shape } of tables) {
      columns.roles.file = findFieldByName(shape.fields, sources.fileColumn);
      columns.roles.facts = findFieldByName(shape.fields, sources.factsColumn);
    }
    if (mode.readsChainOrder) enableChainOrder(tables);
    const files = new LedgerFiles(workspace, sources, tables, settings, mode);
    await loadSideTable(workspace, files.#context, receiptsTable, sources.receipts);
    await loadSideTable(workspace, files.#context, blocksTable, sources.blocks);
    return files;
  }

  /** The coin's symbol, or a token's contract address. Known once the rows have been read. */
  get asset(): string {
    if (this.#token !== '') return this.#requestedToken ?? this.#token;
    return this.#findCoin();
  }

  get isToken(): boolean {
    return this.#token !== '';
  }

  /** Every asset in the rows of the last read, including the skipped assets. */
  get assets(): AssetCount[] {
    return listAssets(
      this.#results.map(({ statistics }) => statistics),
      () => this.#findCoin(),
    );
  }

  /** The files of the last read whose history may be truncated. */
  get partialFiles(): InputFile[] {
    return this.#results.flatMap(({ table, files, statistics }) =>
      findPartialFiles(table, files, statistics),
    );
  }

  /** The rows of the last read that are neither edges nor supplemental, except duplicates. */
  get discarded(): Skipped {
    return countSkipped(
      this.#results.map(({ statistics }) => statistics),
      true,
    );
  }

  /** The kinds of transfer in each file of the last read. A file with several tables is repeated. */
  get listedKinds(): [InputFile, ListedKinds][] {
    return this.#results.flatMap(({ table, files, statistics }) =>
      files.map((file, index): [InputFile, ListedKinds] => [
        file,
        findListedKinds(table.columns, statistics, index),
      ]),
    );
  }

  /** Whether every table lists entire histories, so that the rows are no window of a chain. */
  get listsHistories(): boolean {
    return this.tables.every(({ columns }) => columns.layout.listsHistories);
  }

  /** The span of the last read's rows, before any address filter. Empty without the activity. */
  get rowSpan(): RowSpan {
    return mergeRowSpans(this.#results.map(({ statistics }) => statistics.rowSpan));
  }

  /** Whether the last read could determine the status of every row of `table`. */
  hasStatus(table: Table): boolean {
    const { columns } = table;
    const hasStatusSource =
      columns.statuses.length > 0 ||
      columns.layout.listsOnlySuccesses === true ||
      (this.#hasReceipts && columns.roles.hash !== undefined) ||
      this.isToken ||
      hasTokenColumns(columns);
    return (
      hasStatusSource &&
      this.#results.every(
        (result) => result.table !== table || result.statistics.unknownStatusRows === 0,
      )
    );
  }

  #findCoin(): string {
    // A table that holds only tokens does not determine the coin.
    const hasCoin = (table: Table) =>
      !hasTokenColumns(table.columns) || table.inference.hasCoinRows;
    return chooseCoin(this.tables.filter(hasCoin).map((table) => table.inference));
  }

  /** Restricts later reads to the rows whose sender or receiver is in `addresses`. */
  async filterByAddresses(addresses: readonly string[]): Promise<void> {
    const yieldIfDue = createEventLoopYielder(this.workspace.options);
    // The first call enables the filter, so it is made even if `addresses` is empty.
    for (let begin = 0; begin <= addresses.length; begin += addressesPerCall) {
      addon.selectAddresses(this.#context, addresses.slice(begin, begin + addressesPerCall));
      await yieldIfDue();
    }
  }

  /**
   * Infers the units, the chain and the token from all files. Call it before reading a subset, whose
   * results a later subset could otherwise invalidate.
   */
  async completeInference(): Promise<void> {
    const needsInference = (table: Table) =>
      table.inference.unitChoice.isUndecided ||
      hasTokenColumns(table.columns) ||
      table.columns.roles.chain !== undefined ||
      (table.columns.layout === plainLayout && table.columns.roles.contract !== undefined);
    if (this.#requestedToken || this.tables.some(needsInference)) await this.read(undefined);
  }

  /**
   * Reads `files`, whose ids are their indices, and repeats the pass until no inferred property
   * changes. If `budget` is undefined, no row is stored. Inputs with several tokens and no coin are
   * an error, unless `allowsAmbiguousAsset`.
   */
  async read(
    budget: MemoryBudget | undefined,
    files = this.files,
    allowsAmbiguousAsset = this.#allowsAmbiguousAsset,
  ): Promise<ReadResult> {
    const fileIds = new Map(files.map((file, id) => [file, id]));
    for (const [file, primary] of this.primaryFiles) {
      const id = fileIds.get(primary);
      if (id !== undefined) fileIds.set(file, id);
    }
    const scans = this.tables.flatMap((table) =>
      planScans(table, fileIds, this.#activity !== 'none'),
    );
    for (;;) {
      using store = budget && new RowStore(this.workspace, budget);
      const scanStatistics = await this.#runPass(scans, store);
      if (!scanStatistics) continue;
      const isComplete = fileIds.size === this.files.length && !store?.isFull;
      if (isComplete && this.#updateToken(scanStatistics, allowsAmbiguousAsset)) continue;
      this.#results = scanStatistics.map((statistics, index) => ({
        ...getElement(scans, index),
        statistics,
      }));
      const rows = (await store?.finish()) ?? 'too large';
      const duplicate = typeof rows === 'string' ? 0 : rows.duplicates;
      const skipped = {
        ...countSkipped(scanStatistics, isActivityRequired(this.#activity)),
        duplicate,
      };
      if (rows === 'too large') return { rows, skipped, coverageWarnings: [], unitWarnings: [] };
      // A run may read its files in many batches, and reports each warning once.
      const isNew = ({ message }: TsgnWarning) =>
        this.#reportedWarnings.size < this.#reportedWarnings.add(message).size;
      return {
        rows,
        skipped,
        coverageWarnings: createCoverageWarnings(this.tables, this.partialFiles).filter(isNew),
        unitWarnings: createUnitWarnings(this.tables).filter(isNew),
      };
    }
  }

  /** Chooses the token from the `statistics` of a complete pass. Returns true if it changed. */
  #updateToken(
    statistics: readonly NativeScanStatistics[],
    allowsAmbiguousAsset: boolean,
  ): boolean {
    if (this.#selectsCoin) return false;
    const previousToken = this.#token;
    this.#token = chooseToken(statistics, this.#requestedToken, allowsAmbiguousAsset);
    return this.#token !== previousToken;
  }

  /** Returns the statistics of each scan, or undefined if the pass must be repeated. */
  async #runPass(
    scans: readonly TableScan[],
    store: RowStore | undefined,
  ): Promise<NativeScanStatistics[] | undefined> {
    const { options } = this.workspace;
    const total = sum(scans.map(({ totalBytes }) => totalBytes));
    const results: NativeScanStatistics[] = [];
    let scannedBytes = 0;
    let isValid = true;
    addon.selectToken(this.#context, this.#token);
    for (const scan of scans) {
      const { table, files, totalBytes } = scan;
      const offset = scannedBytes;
      const reportProgress = (fraction: number) =>
        options.onProgress?.({ stage: 'read', done: offset + fraction * totalBytes, total });
      // An invalid pass continues without storing rows, so that one more pass is enough.
      const statistics: NativeScanStatistics | undefined = await runScan(
        this.workspace,
        this.#context,
        scan,
        isValid ? store : undefined,
        reportProgress,
      ).catch((error: unknown) => recoverFromScanError(table, error, options));
      if (store?.isFull) return results;
      if (statistics?.mayHaveSplitAmount) table.tolerance = 'ragged';
      if (
        !statistics ||
        table.inference.update(statistics, formatFileNames(files)) ||
        statistics.hasNewRevertedCalls ||
        statistics.mayHaveSplitAmount
      )
        isValid = false;
      if (statistics) results.push(statistics);
      scannedBytes += totalBytes;
      reportProgress(1);
    }
    if (!isValid) return undefined;
    for (const { table, files } of scans) table.inference.validate(formatFileNames(files));
    checkSingleChain(this.tables.map((table) => table.inference));
    return results;
  }
}
