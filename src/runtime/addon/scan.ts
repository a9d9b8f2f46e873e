// The types of native/binding/scan.cc.

import type { Handle, Task } from './handles.ts';
import type { RowSpan } from './ledger.ts';

type Context = Handle<'read context'>;

/** The core's `TableFormat`. Columns are given by index. */
export interface NativeFormat {
  roles: Record<string, number>;
  statuses: { column: number; rule: string }[];
  kinds: number[];
  /** The columns whose text is stored with each transfer; 0 where the table lacks one. */
  keptColumns: number[];
  readsChainOrder: boolean;
  unmapped: { column: number; hint: 'none' | 'success' | 'failure' }[];
  lastColumn: number;
  trailingColumns: number[];
  afterAmountColumn: number;
  overflowColumn: number;
  hasBlankRows: boolean;
  senderHeader: string;
  defaultKind: 'unknown' | 'transaction' | 'internal';
  isKindAssumed: boolean;
  defaultAsset: 'coin' | 'token-if-logged' | 'token-unless-coin' | 'token';
  isContractToken: boolean;
  hasOnlySuccesses: boolean;
  decimalPlaces: number;
  hasDecimalComma: boolean;
  isDayFirst: boolean;
  isDateColumn: boolean;
}

/** The core's `ScanStatistics`. An absent text is empty, and an absent amount is 0. */
export interface NativeScanStatistics {
  counts: number[];
  fileRowCounts: number[];
  /** The part of `counts` that is stored in the supplement. */
  supplementalCounts: number[];
  /** For each file, bit `k` is set if it has a row whose `TransferKind` in the core is `k`. */
  fileKindMasks: Uint8Array;
  rowSpan: RowSpan;
  badRow?: { outcome: number; file: number; record: number; column: number; text: string };
  evidence: Record<
    | 'decimalPoint'
    | 'decimalComma'
    | 'eitherPoint'
    | 'eitherComma'
    | 'dayFirst'
    | 'monthFirst'
    | 'eitherOrder',
    string
  >;
  coin: string;
  otherCoin: string;
  largestAmount: number;
  fractionalAmount: number;
  tokenDecimals: number;
  coinRows: number;
  tokens: { address: string; symbol: string; rows: number }[];
  chains: string[];
  hasThirdPartyContract: boolean;
  hasPartyContract: boolean;
  unknownStatusRows: number;
  mayHaveSplitAmount: boolean;
  hasNewRevertedCalls: boolean;
}

export interface ScanState {
  ledgerBytes: number;
  hasBadRow: boolean;
  largestAmount: number;
}

/** The core's `ParquetColumnType`. */
export interface ParquetColumnType {
  source:
    | 'boolean'
    | 'int32'
    | 'uint32'
    | 'int64'
    | 'uint64'
    | 'int96'
    | 'double'
    | 'decimal'
    | 'text'
    | 'binary';
  isNumber: boolean;
  maxLength: number;
  ticksPerSecond: number;
  decimalBytes: number;
  decimalScale: number;
}

/** The core's `ParquetChunk`. */
export interface ParquetChunk {
  offset: number;
  storedBytes: number;
  uncompressedBytes: number;
  codec: 'UNCOMPRESSED' | 'SNAPPY' | 'ZSTD';
  isOptional: boolean;
}

export interface ParquetRowGroup {
  file: number;
  rowCount: number;
  chunks: ParquetChunk[];
}

/** Whole files from `beginFile` up to `endFile`, or the rows from `beginRow` of a single file. */
export interface ParquetSegment {
  beginFile: number;
  endFile: number;
  beginRow: number;
  rowCount: number;
}

/** A segment's index, and a row's index in that segment. */
export interface ScanPosition {
  segment: number;
  row: number;
}

export interface ScanAddon {
  createReadContext(rules: {
    since: number;
    until: number;
    isPerFile: boolean;
    hasSeveralFiles: boolean;
    skipsBadRows: boolean;
    collectsActivity: boolean;
    mergesAssets: boolean;
  }): Context;
  selectToken(context: Context, token: string): void;
  selectAddresses(context: Context, addresses: readonly string[]): void;
  addReceipts(
    task: Task,
    context: Context,
    format: NativeFormat,
    chunk: Handle<'chunk'>,
  ): Promise<void>;
  addBlocks(
    task: Task,
    context: Context,
    format: NativeFormat,
    chunk: Handle<'chunk'>,
  ): Promise<void>;
  createScanner(context: Context, format: NativeFormat, fileIds: Uint32Array): Handle<'scanner'>;
  scanChunks(
    task: Task,
    scanner: Handle<'scanner'>,
    ledger: Handle<'open ledger'> | undefined,
    parts: readonly { handle: Handle<'chunk'>; begin: number; end: number }[],
  ): Promise<ScanState>;
  /** `texts` has the cells of columns 1 to `columnCount` in row-major order, each terminated by NUL. */
  scanTexts(
    scanner: Handle<'scanner'>,
    ledger: Handle<'open ledger'> | undefined,
    texts: string,
    columnCount: number,
  ): void;
  /** The chunks of the segments have the file index, and then `selectedColumns`. */
  createCsvSegments(
    paths: readonly string[],
    sizes: readonly number[],
    grid: { delimiter: string; skip: number; columnCount: number },
    selectedColumns: readonly number[],
  ): Handle<'segments'>;
  /** `bufferBytes` estimates the memory for the pages that one thread holds. */
  createParquetSegments(
    task: Task,
    paths: readonly string[],
    columns: readonly ParquetColumnType[],
    rowGroups: readonly ParquetRowGroup[],
    segments: readonly ParquetSegment[],
  ): Promise<{ handle: Handle<'segments'>; bufferBytes: number }>;
  /** Returns the text cells of one segment in row-major order, without the file index. */
  readSegmentCells(
    task: Task,
    segments: Handle<'segments'>,
    index: number,
  ): Promise<{ cells: string[]; isIrregular: boolean; isLast: boolean }>;
  /** Whether the host process exports the Zstandard library. */
  hasZstd(): boolean;
  /** Pauses above `maxLedgerBytes` or `maxSegmentBytes`, and stops at a bad row or above `maxAmount`. */
  scanSegments(
    task: Task,
    scanner: Handle<'scanner'>,
    ledger: Handle<'open ledger'> | undefined,
    segments: Handle<'segments'>,
    limits: {
      start: ScanPosition;
      maxConcurrency: number;
      maxLedgerBytes: number;
      maxSegmentBytes: number;
      maxAmount: number;
    },
  ): Promise<{ state: ScanState; next: ScanPosition; isComplete: boolean; isIrregular: boolean }>;
  getScanStatistics(scanner: Handle<'scanner'>): NativeScanStatistics;
}
