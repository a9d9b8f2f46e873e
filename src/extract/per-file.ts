import { basename, dirname, resolve } from 'node:path';
import { getFileStem, type InputFile } from '../read/files/input-files.ts';
import { emitReadWarnings, type LedgerFiles } from '../read/ledger/ledger-files.ts';
import type { Label } from '../read/tables/address-lists.ts';
import { addon, type NativeGraphs } from '../runtime/addon/index.ts';
import { runTask } from '../runtime/task.ts';
import { packInOrder, sum } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { formatBytes, formatValue } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  type Batch,
  createTransactionLimitReject,
  type Extraction,
  emitMissingWarning,
} from './batches.ts';
import { addSameAddressFiles, findPrimaryFiles } from './companion-files.ts';
import { attachCoverage } from './coverage.ts';
import { type GraphInfo, GraphSet, type Reject } from './graph-set.ts';
import { isInShard, type Selection } from './selection.ts';
import { findAddressInName, findTarget } from './targets.ts';

/** Names each graph by its file's stem. Equal stems get the parent directory, or else the full path. */
function createGraphNames(files: readonly InputFile[]): Map<InputFile, string> {
  const names = new Map<InputFile, string>();
  for (const [stem, group] of Map.groupBy(files, getFileStem)) {
    const qualifyStem = (file: InputFile) => `${basename(dirname(resolve(file.name)))}/${stem}`;
    const hasDistinctParents =
      group.length > 1 && new Set(group.map(qualifyStem)).size === group.length;
    for (const file of group) {
      names.set(
        file,
        group.length === 1 ? stem : hasDistinctParents ? qualifyStem(file) : file.name,
      );
    }
  }
  return names;
}

/** A transaction takes 100 bytes or more as text, and compression can reduce that tenfold. */
const estimateRowCount = (file: InputFile) =>
  file.bytes / (/\.(csv|tsv|txt|jsonl?|ndjson)$/i.test(file.name) ? 100 : 10);

/** Batches of small files are read together, because multiple reads need a first pass over all files. */
const maxBatchesPerRead = 32;

/** Extracts one graph from each file, with its name, target and label. */
export class FileGraphs {
  /** The files to open: the selected ones, and those that may be read together with them. */
  readonly files: InputFile[];
  /** The files that may yield a graph, including those whose target is unknown until they are read. */
  readonly #selectedFiles: InputFile[];
  readonly #joinsCompanions: boolean;
  readonly #selection: Selection;
  readonly #names: Map<InputFile, string>;
  readonly #labelsByStem = new Map<string, Label>();
  readonly #labelsByAddress = new Map<string, Label>();
  /** The stem or address of each label that has matched a file. */
  readonly #matchedKeys = new Set<string>();

  /** With `joinsCompanions`, an account's exports of different kinds make one graph. */
  constructor(files: readonly InputFile[], selection: Selection, joinsCompanions: boolean) {
    this.#joinsCompanions = joinsCompanions;
    this.#selection = selection;
    this.#names = createGraphNames(files);
    for (const label of selection.labels ?? []) {
      if (label.graph === undefined) this.#labelsByAddress.set(label.address, label);
      else this.#labelsByStem.set(label.graph, label);
    }
    for (const file of selection.labels ? files : []) {
      if (this.#labelsByStem.has(getFileStem(file)) && this.getName(file) !== getFileStem(file)) {
        throw new TsgnError(
          'INVALID_INPUT',
          `The labels refer to the file stem ${formatValue(getFileStem(file))}, but several inputs have that stem.`,
          { option: 'labels', received: getFileStem(file) },
        );
      }
      const label = this.#findLabelByName(file);
      if (label) this.#matchedKeys.add(label.graph ?? label.address);
    }
    const mayBeLabelled = (file: InputFile) =>
      this.#findLabelByName(file) !== undefined ||
      (this.#labelsByAddress.size > 0 && !findAddressInName(file.name));
    this.#selectedFiles = files.filter(
      (file) =>
        isInShard(this.getName(file), selection.shard) &&
        (!selection.labels || mayBeLabelled(file)),
    );
    this.files = joinsCompanions
      ? addSameAddressFiles(this.#selectedFiles, files)
      : this.#selectedFiles;
  }

  async *generateBatches(ledgerFiles: LedgerFiles, extraction: Extraction): AsyncGenerator<Batch> {
    const { limits, options } = extraction;
    const { maxTransactionCount, maxGraphCount } = limits;
    if (this.#joinsCompanions)
      ledgerFiles.primaryFiles = findPrimaryFiles(this.files, ledgerFiles.tables);
    const companionRowCounts = new Map<InputFile, number>();
    for (const [file, primary] of ledgerFiles.primaryFiles) {
      this.#names.set(file, this.getName(primary));
      companionRowCounts.set(
        primary,
        (companionRowCounts.get(primary) ?? 0) + estimateRowCount(file),
      );
    }
    const estimateGraphSize = (file: InputFile) =>
      estimateRowCount(file) + (companionRowCounts.get(file) ?? 0);
    const batches = packInOrder(
      this.#selectedFiles.filter((file) => !ledgerFiles.primaryFiles.has(file)),
      estimateGraphSize,
      2 * maxTransactionCount,
      maxGraphCount,
    );
    const readGroups = packInOrder(
      batches.length > 0 ? batches : [[]],
      (files) => sum(files.map(estimateGraphSize)),
      maxTransactionCount,
      maxBatchesPerRead,
    );
    if (readGroups.length > 1) await ledgerFiles.completeInference();
    let completedCount = 0;
    for (const readGroup of readGroups) {
      let native: NativeGraphs | undefined;
      let end = 0;
      try {
        for (const files of readGroup) {
          const offset = end;
          end += files.length;
          const load = async () => {
            native ??= await this.#extractGraphs(readGroup.flat(), ledgerFiles, extraction);
            return this.#selectGraphs(native, offset, files, extraction);
          };
          yield { load };
          if (batches.length > 1)
            options.onProgress?.({ stage: 'job', done: ++completedCount, total: batches.length });
        }
      } finally {
        if (native) addon.release(native.handle);
      }
    }
    const keys = (this.#selection.labels ?? []).map(({ graph, address }) => graph ?? address);
    emitMissingWarning(
      options,
      'labelled graph',
      [...new Set(keys)].filter((key) => !this.#matchedKeys.has(key)),
    );
  }

  async #extractGraphs(
    files: InputFile[],
    ledgerFiles: LedgerFiles,
    extraction: Extraction,
  ): Promise<NativeGraphs> {
    const { limits, options } = extraction;
    const reading = await ledgerFiles.read(
      { bytes: limits.maxLedgerBytes, maySpill: false },
      files,
    );
    const ledger = reading.rows;
    if (typeof ledger === 'string') {
      throw new TsgnError(
        'LIMIT_EXCEEDED',
        msg`The batch of files that ends with ${files.at(-1)?.name ?? ''} needs over ${formatBytes(limits.maxLedgerBytes)} of memory. Raise ${citeOption('memory')}.`,
        { option: 'memory' },
      );
    }
    emitReadWarnings(reading, options.onWarning);
    return runTask('extract', options, (task) =>
      addon.extractFiles(task, ledger.handle, files.length),
    ).finally(() => addon.release(ledger.handle));
  }

  /** Selects the graphs of `files`, which start at `offset` in `native`. With labels, omits the unlabelled. */
  #selectGraphs(
    native: NativeGraphs,
    offset: number,
    files: InputFile[],
    extraction: Extraction,
  ): GraphSet {
    const { limits } = extraction;
    const infoByIndex = new Map<number, GraphInfo>();
    const rejects: Reject[] = [];
    for (const [fileIndex, file] of files.entries()) {
      const index = offset + fileIndex;
      const name = this.getName(file);
      let label = this.#findLabelByName(file);
      const target =
        label?.address ??
        findTarget(native, index, findAddressInName(file.name), extraction.activity);
      label ??= this.#labelsByAddress.get(target ?? '');
      if (label) this.#matchedKeys.add(label.graph ?? label.address);
      else if (this.#selection.labels) continue;
      const size = native.transactionCounts[index] ?? 0;
      if (size > limits.transactionsInGraph)
        rejects.push(createTransactionLimitReject(name, size, limits));
      else infoByIndex.set(index, { name, target, label: label?.label });
    }
    const selected = addon.selectGraphs(native.handle, Uint32Array.from(infoByIndex.keys()));
    const graphs = [...infoByIndex.values()];
    return new GraphSet(
      attachCoverage(selected, graphs, extraction.createCoverageFinder()),
      graphs,
      extraction.getProvenance('whole'),
      rejects,
    );
  }

  getName(file: InputFile): string {
    return this.#names.get(file) ?? file.name;
  }

  #findLabelByName(file: InputFile): Label | undefined {
    if (!this.#selection.labels) return undefined;
    const stem = getFileStem(file);
    return (
      this.#labelsByStem.get(stem) ??
      this.#labelsByAddress.get(findAddressInName(file.name) ?? stem)
    );
  }
}
