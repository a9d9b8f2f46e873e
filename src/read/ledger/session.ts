import { Database } from '../../duckdb/database.ts';
import { recordInputs } from '../../runtime/file-scope.ts';
import { TempDirectory } from '../../runtime/temp-directory.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatList, pluralize } from '../../util/format.ts';
import { emitWarning, TsgnWarning } from '../../util/warnings.ts';
import { unpackFiles } from '../containers/unpack.ts';
import { findEarlierOutputs } from '../files/earlier-outputs.ts';
import { findFiles, type InputFile, type SkippedFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import type { LedgerSources } from './ledger-files.ts';
import { defaultMemoryBytes, parseMemory, type ReadOptions, toPathList } from './options.ts';
import { acquireReadSlot } from './read-slots.ts';
import { dropLabelFiles, dropUnrelatedSheets } from './scan/sheets.ts';
import { createSkippedFileWarnings, formatFileNames } from './warnings.ts';

/** Paths of files or directories, glob patterns, or `-` for standard input. */
export type Inputs = string | readonly string[];

/** Tells paths from transactions in memory. */
export const isInputs = (source: unknown): source is Inputs =>
  typeof source === 'string' || (Array.isArray(source) && typeof source[0] === 'string');

/** Owns the database and the temporary directory of one read call. */
export class ReadSession implements Workspace, AsyncDisposable {
  readonly database: Database;
  readonly tempDirectory: TempDirectory;
  readonly options: ReadOptions;
  readonly memoryBytes: number;
  /** The paths of all input files that this session has found. */
  readonly inputPaths: string[] = [];

  constructor(options: ReadOptions, tempParent?: string) {
    this.options = options;
    this.memoryBytes =
      options.memory === undefined ? defaultMemoryBytes : parseMemory(options.memory);
    this.tempDirectory = new TempDirectory(tempParent);
    this.database = new Database(this.tempDirectory, this.memoryBytes / 2, options);
  }

  /** Calls `action` with a session that is closed when its promise settles. */
  static async use<T>(
    options: ReadOptions,
    action: (session: ReadSession) => Promise<T>,
  ): Promise<T> {
    using _ = await acquireReadSlot(options);
    await using session = new ReadSession(options);
    return await action(session);
  }

  /** The memory budget for the core's ledger. The other half is for DuckDB and for batches. */
  get ledgerBytes(): number {
    return this.memoryBytes / 2;
  }

  /** Finds and unpacks files other than the ledger's, such as labels and receipts. */
  async findAuxiliaryFiles(paths: readonly string[]): Promise<InputFile[]> {
    const skippedFiles: SkippedFile[] = [];
    const files = await findFiles(paths, [], skippedFiles, this.tempDirectory, this.options);
    const unpacked = await unpackFiles(this, this.#recordFiles(files), skippedFiles);
    this.#emitSkippedFileWarnings(skippedFiles);
    return unpacked;
  }

  #emitSkippedFileWarnings(skippedFiles: readonly SkippedFile[]): void {
    for (const warning of createSkippedFileWarnings(skippedFiles))
      emitWarning(this.options, warning);
  }

  #recordFiles(files: InputFile[]): InputFile[] {
    const paths = files.map(({ path }) => path);
    recordInputs(paths);
    for (const path of paths) this.inputPaths.push(path);
    return files;
  }

  async #findLedgerFiles(paths: string[], skippedFiles: SkippedFile[]): Promise<InputFile[]> {
    const files = await findFiles(
      paths,
      this.inputPaths,
      skippedFiles,
      this.tempDirectory,
      this.options,
    );
    const outputs = await findEarlierOutputs(this, files);
    const summary = `${pluralize(outputs.size, 'file')} that tsgn wrote: ${formatList([...outputs].map(({ name }) => name))}`;
    if (outputs.size === files.length)
      throw new TsgnError('INVALID_INPUT', `The inputs hold no ledger, only ${summary}.`);
    if (outputs.size > 0)
      emitWarning(this.options, new TsgnWarning('FILES_SKIPPED', `Skipped ${summary}.`));
    const ledgerFiles = this.#recordFiles(files.filter((file) => !outputs.has(file)));
    const unpacked = await unpackFiles(this, ledgerFiles, skippedFiles);
    if (unpacked.length === 0)
      throw new TsgnError(
        'INVALID_INPUT',
        `The inputs hold no data file: ${formatFileNames(ledgerFiles)}.`,
      );
    const { columns = {} } = this.options;
    const candidates = await dropLabelFiles(this, unpacked, columns, skippedFiles);
    return await dropUnrelatedSheets(this, candidates, columns, skippedFiles);
  }

  /** Finds the ledger's files. A directory or glob excludes the auxiliary files found so far. */
  async findSources(inputs: Inputs): Promise<LedgerSources> {
    const findOptionFiles = (name: 'receipts' | 'blocks') => {
      const paths = toPathList(name, this.options[name]);
      return paths.length === 0 ? [] : this.findAuxiliaryFiles(paths);
    };
    const receipts = await findOptionFiles('receipts');
    const blocks = await findOptionFiles('blocks');
    const skippedFiles: SkippedFile[] = [];
    const files = await this.#findLedgerFiles(toPathList('inputs', inputs), skippedFiles);
    this.#emitSkippedFileWarnings(skippedFiles);
    return { files, receipts, blocks, skippedFiles };
  }

  async close(): Promise<void> {
    await this.database.close();
    await this.tempDirectory.remove();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
