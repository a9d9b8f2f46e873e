import { basename } from 'node:path';
import type { InputFile } from '../read/files/input-files.ts';
import { type Inspection, inspectFiles } from '../read/ledger/inspection.ts';
import { emitReadWarnings, LedgerFiles, type LedgerSources } from '../read/ledger/ledger-files.ts';
import {
  type ActivityMode,
  isActivityRequired,
  type ReadDefaults,
  type ReadOptions,
  type ReadSettings,
  resolveActivityMode,
  resolveReadSettings,
  toPathList,
} from '../read/ledger/options.ts';
import { type Inputs, ReadSession } from '../read/ledger/session.ts';
import { type Label, readLabels, readTargets } from '../read/tables/address-lists.ts';
import { addon } from '../runtime/addon/index.ts';
import { attachInputs } from '../runtime/file-scope.ts';
import { getInstalledMemory } from '../runtime/memory.ts';
import { sum } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { formatBytes } from '../util/format.ts';
import { citeOption, type Message, msg } from '../util/message.ts';
import { type Batch, type BatchLimits, type Extraction, noLimits } from './batches.ts';
import { type CoverageFinder, createFileCoverageFinder } from './coverage.ts';
import { emitOtherAccountWarning, extractFullLedger } from './full-ledger.ts';
import type { Provenance } from './graph-set.ts';
import { NeighborhoodExtractor } from './neighborhoods.ts';
import { FileGraphs } from './per-file.ts';
import {
  allowsAmbiguousAsset,
  checkSelection,
  type Selection,
  type SelectionOptions,
} from './selection.ts';
import { generateSpilledBatches } from './spilled-ledger.ts';
import { findAddressInName } from './targets.ts';

export interface ReadGraphsOptions extends ReadOptions, Omit<SelectionOptions, 'labels'> {
  /** Makes one graph of each file, named by the file's stem. */
  perFile?: boolean;
  /** One or more files that list target addresses. */
  targets?: string | readonly string[];
  /** A label file, or its entries. With `perFile`, unlabelled files are skipped. */
  labels?: string | readonly Label[];
}

export interface JobPaths {
  /** The directory in which a job creates its temporary directory. */
  tempParentDirectory?: string;
}

/** Describes inputs that are a part of a larger ledger, whose rows have been parsed before. */
export interface LedgerPart {
  factsColumn: string;
  /** The coverage in the larger ledger. */
  findCoverage: CoverageFinder;
}

/** An open source of graph batches. Equal inputs and options produce equal batches. */
export interface OpenGraphs {
  /** Returns everything that determines the graphs, for a job's identity. */
  getIdentity(): { inputs: Iterable<unknown>; options: unknown; inputBytes?: number };
  generateBatches(): AsyncIterable<Batch>;
  /** Lists a superset of the graphs' names, or none if only the rows determine them. */
  listGraphNames?: () => readonly string[];
  /** Yields the full ledger as one graph. Defined only if the graphs are extracted from a ledger. */
  generateFullLedger?: () => AsyncIterable<Batch>;
  /** Reads the same inputs again with the activity mode `merged`. Defined only for files. */
  generateMergedBatches?: () => AsyncIterable<Batch>;
  close(): Promise<void>;
}

/** Adapts an object with `close` to `await using`. */
export function toDisposable<Source extends OpenGraphs>(source: Source): Source & AsyncDisposable {
  return { ...source, [Symbol.asyncDispose]: () => source.close() };
}

// Measured peak memory, including the index and the scratch buffers of the most expensive step.
export const bytesPerTransactionInGraph = 400;
const bytesPerTransactionInBatch = 1000;

function computeBatchLimits(session: ReadSession, isBatched: boolean): BatchLimits {
  // Without an explicit budget, one large graph may use all the installed memory.
  const budgetBytes =
    session.options.memory === undefined ? getInstalledMemory() : session.memoryBytes;
  return {
    ...noLimits,
    ...(isBatched && {
      maxGraphCount: 10_000,
      maxTransactionCount: Math.min(session.memoryBytes / bytesPerTransactionInBatch, 2e6),
    }),
    transactionsInGraph: Math.floor(budgetBytes / bytesPerTransactionInGraph),
    maxLedgerBytes: budgetBytes / 2,
  };
}

function createLedgerSizeError(
  subject: string,
  { maxLedgerBytes }: BatchLimits,
  alternative: string | Message,
): TsgnError {
  return new TsgnError(
    'LIMIT_EXCEEDED',
    msg`${subject} does not fit in memory: the budget is ${formatBytes(2 * maxLedgerBytes)}. Raise ${citeOption('memory')}, or ${alternative}.`,
    { option: 'memory' },
  );
}

async function* generateFullLedgerBatch(
  files: LedgerFiles,
  extraction: Extraction,
): AsyncGenerator<Batch> {
  const { limits, options } = extraction;
  const load = async () => {
    const reading = await files.read({ bytes: limits.maxLedgerBytes, maySpill: false });
    const ledger = reading.rows;
    try {
      if (typeof ledger === 'string' || ledger.transactions > limits.transactionsInGraph) {
        throw createLedgerSizeError(
          'As one graph, the ledger',
          limits,
          msg`select accounts with ${citeOption('addresses')}, ${citeOption('targets')} or ${citeOption('allAccounts', true)}`,
        );
      }
      emitReadWarnings(reading, options.onWarning);
      const nameAddresses = new Set(
        files.files.flatMap(({ name }) => findAddressInName(name) ?? []),
      );
      const [nameAddress] = nameAddresses.size === 1 ? nameAddresses : [];
      const graphs = await extractFullLedger(ledger, extraction, nameAddress);
      if (extraction.activity === 'required') emitOtherAccountWarning(graphs, options);
      return graphs;
    } finally {
      if (typeof ledger !== 'string') addon.release(ledger.handle);
    }
  };
  yield await Promise.resolve({ load });
}

async function* generateTargetBatches(
  files: LedgerFiles,
  session: ReadSession,
  extraction: Extraction,
): AsyncGenerator<Batch> {
  const { selection, limits, options } = extraction;
  const { targets } = selection;
  const isBatched = limits.maxGraphCount < Infinity;
  if (targets && selection.extent.form === 'star') await files.filterByAddresses(targets);
  const reading = await files.read({
    bytes: isBatched ? session.ledgerBytes : limits.maxLedgerBytes,
    maySpill: isBatched,
  });
  if (reading.rows === 'too large')
    throw createLedgerSizeError(
      'The ledger',
      limits,
      'read its graphs in batches with streamGraphs',
    );
  emitReadWarnings(reading, options.onWarning);

  const extractor = new NeighborhoodExtractor(extraction);
  if (reading.rows === 'spilled') {
    yield* generateSpilledBatches(session, extraction, extractor);
  } else {
    let hasMultipleBatches = false;
    yield* extractor.generateBatches(reading.rows, targets, (fraction) => {
      hasMultipleBatches ||= fraction < 1;
      if (hasMultipleBatches) options.onProgress?.({ stage: 'job', done: fraction, total: 1 });
    });
  }
  extractor.emitWarnings();
}

/** Reads the target and label files that `options` names, and validates the selection. */
export async function readSelection(session: ReadSession, options: ReadGraphsOptions) {
  const findFiles = (paths: string[]) =>
    paths.length > 0 ? session.findAuxiliaryFiles(paths) : [];
  const targetFiles = await findFiles(toPathList('targets', options.targets));
  const labelFiles = await findFiles(typeof options.labels === 'string' ? [options.labels] : []);
  const labels =
    typeof options.labels === 'string' ? await readLabels(session, labelFiles) : options.labels;
  const addresses =
    targetFiles.length > 0
      ? [...(options.addresses ?? []), ...(await readTargets(session, targetFiles))]
      : options.addresses;
  const selection = checkSelection({ ...options, addresses, labels }, options.perFile);
  return { selection };
}

/** Manifests store the keys and values of `options`, and a digest of `inputs`. */
function createIdentity(
  sources: LedgerSources,
  settings: ReadSettings,
  selection: Selection,
  extraOptions: object,
) {
  const identifyFile = ({ name, bytes, revision }: InputFile) => [basename(name), bytes, revision];
  const inputs = [sources.files, sources.receipts, sources.blocks].flatMap((files) => [
    files.length,
    ...files.map(identifyFile),
  ]);
  const { targets, labels, ...selectionOptions } = selection;
  const inputBytes = sum(sources.files.map(({ bytes }) => bytes));
  return {
    inputs: [...inputs, targets, labels],
    options: { ...settings, ...selectionOptions, ...extraOptions },
    inputBytes,
  };
}

/** In a ledger, a truncated file affects the account in its name, or every account if it names none. */
function findPartialGraphs(
  { partialFiles }: LedgerFiles,
  perFile: FileGraphs | undefined,
): Pick<Provenance, 'partialGraphs'> {
  if (partialFiles.length === 0) return {};
  const names = partialFiles.flatMap(
    (file) => perFile?.getName(file) ?? findAddressInName(file.name) ?? [],
  );
  return { partialGraphs: names.length < partialFiles.length ? 'all' : new Set(names) };
}

export async function openFiles(
  inputs: Inputs,
  options: ReadGraphsOptions,
  isBatched: boolean,
  defaults: ReadDefaults,
  paths: JobPaths = {},
  part?: LedgerPart,
): Promise<OpenGraphs & { inspect(): Promise<Inspection> }> {
  const settings = resolveReadSettings(options);
  const activity = resolveActivityMode(options, defaults.defaultActivity);
  await using resources = new AsyncDisposableStack();
  const session = resources.use(new ReadSession(options, paths.tempParentDirectory));
  // DuckDB parses Parquet's footers, and can open while the targets are read.
  if ([inputs].flat().some((path) => typeof path === 'string' && path.endsWith('.parquet')))
    session.database.startOpening();
  const { selection } = await readSelection(session, options);
  const sources = await session.findSources(inputs);
  const perFile = options.perFile
    ? new FileGraphs(sources.files, selection, isActivityRequired(activity))
    : undefined;
  const limits = computeBatchLimits(session, isBatched);
  const extraOptions = {
    perFile: perFile !== undefined,
    memory: options.memory && session.memoryBytes,
    ...(activity !== 'none' && { activity }),
  };
  const hasTargets = (selection.targets ?? selection.allAccounts) !== undefined;
  const selectedSources = {
    ...sources,
    files: perFile?.files ?? sources.files,
    factsColumn: part?.factsColumn,
  };
  const openLedger = (mode: ActivityMode) =>
    LedgerFiles.open(session, selectedSources, settings, {
      isPerFile: perFile !== undefined,
      activity: mode,
      allowsAmbiguousAsset: allowsAmbiguousAsset(defaults, selection),
    });
  async function* generateBatches(isFullLedger: boolean, mode = activity) {
    const files = await openLedger(mode);
    const extraction: Extraction = {
      selection,
      limits,
      // Reading the graphs emits the same warnings.
      options: isFullLedger || mode !== activity ? { ...options, onWarning: undefined } : options,
      activity: mode,
      createCoverageFinder: () =>
        mode === 'none'
          ? undefined
          : (part?.findCoverage ??
            createFileCoverageFinder(
              files,
              settings.since > -Infinity,
              perFile && ((file) => perFile.getName(file)),
            )),
      getProvenance: (form) =>
        attachInputs(
          {
            asset: files.asset,
            form,
            knowsFailures: files.tables.every((table) => files.hasStatus(table)),
            isLabelled: selection.labels !== undefined,
            ...(settings.keep && { keptColumns: settings.keep }),
            ...findPartialGraphs(files, perFile),
            reading: {
              since: settings.since,
              until: settings.until,
              discarded: files.discarded,
              hasActivity: mode !== 'none',
            },
          },
          session.inputPaths,
        ),
    };
    if (perFile) yield* perFile.generateBatches(files, extraction);
    else if (hasTargets && !isFullLedger) yield* generateTargetBatches(files, session, extraction);
    else yield* generateFullLedgerBatch(files, extraction);
  }
  // From here on, the caller closes the session.
  const ownedResources = resources.move();
  return {
    getIdentity: () => createIdentity(sources, settings, selection, extraOptions),
    generateBatches: () => generateBatches(false),
    listGraphNames: () =>
      perFile?.files.map((file) => perFile.getName(file)) ?? selection.targets ?? [],
    generateFullLedger: hasTargets ? () => generateBatches(true) : undefined,
    generateMergedBatches: () => generateBatches(false, 'merged'),
    inspect: async () => inspectFiles(session, await openLedger('none')),
    close: () => ownedResources.disposeAsync(),
  };
}
