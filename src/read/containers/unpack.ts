// Replaces archives, workbooks and Arrow files with temporary files that DuckDB can scan.

import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { throwIfAborted } from '../../runtime/task.ts';
import { getElement, sum } from '../../util/collections.ts';
import { convertWriteError, createReadError } from '../../util/errors.ts';
import { readPrefixes } from '../files/bytes.ts';
import {
  createNonDataEntry,
  type InputFile,
  isDataName,
  isIgnoredFileName,
  isScannableName,
  type SkippedFile,
  sortNaturally,
} from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { Converter } from './converter.ts';
import { checkDecodedSize } from './limits.ts';
import { withZipMembers, type ZipMember } from './zip.ts';

const magicBytes = 8;

/** Matches the signature of a local file header, or of the end record of an empty archive. */
const isZip = (head: Buffer) =>
  ['PK\x03\x04', 'PK\x05\x06'].includes(head.toString('latin1', 0, 4));

/** Matches the magic of an Arrow file, or the marker that starts each message of a stream. */
const isArrow = (head: Buffer) => /^(ARROW1|\xff{4})/.test(head.toString('latin1'));

const isWorkbook = (members: readonly ZipMember[]) =>
  members.some(({ name }) => name === 'xl/workbook.xml');

class Unpacker {
  readonly #converter: Converter;
  readonly #workspace: Workspace;
  readonly #skippedFiles: SkippedFile[];

  constructor(workspace: Workspace, converter: Converter, skippedFiles: SkippedFile[]) {
    this.#converter = converter;
    this.#workspace = workspace;
    this.#skippedFiles = skippedFiles;
  }

  async unpackFiles(files: readonly InputFile[], isInArchive: boolean): Promise<InputFile[]> {
    const { options } = this.#workspace;
    const candidates = files.filter(({ name }) => !isScannableName(name));
    const heads = candidates.length > 0 ? await readPrefixes(candidates, magicBytes, options) : [];
    const contents = new Map<InputFile, InputFile[]>();
    for (const [index, file] of candidates.entries()) {
      try {
        contents.set(file, await this.#unpackFile(file, getElement(heads, index), isInArchive));
      } catch (error) {
        throwIfAborted(options);
        throw createReadError(file.name, error);
      }
    }
    return files.flatMap((file) => contents.get(file) ?? file);
  }

  async #unpackFile(file: InputFile, head: Buffer, isInArchive: boolean): Promise<InputFile[]> {
    if (isArrow(head)) return await this.#convertFile({ ...file, format: 'arrow' }, file.bytes);
    if (!isZip(head)) return [file];
    return await withZipMembers(file, this.#workspace.options, (members) => {
      if (isWorkbook(members)) return this.#unpackWorkbook({ ...file, format: 'xlsx' }, members);
      if (isInArchive) throw new Error('an archive inside an archive is not unpacked');
      return this.#unpackArchive(file, members);
    });
  }

  async #unpackWorkbook(file: InputFile, members: readonly ZipMember[]): Promise<InputFile[]> {
    const expandedBytes = sum(members.map(({ bytes }) => bytes));
    checkDecodedSize(file, expandedBytes);
    // The limit applies to the declared sizes, so each member is read once to verify them.
    for (const member of members) await finished(Readable.from(member.read()).resume());
    return await this.#convertFile(file, expandedBytes);
  }

  async #convertFile(file: InputFile, inputBytes: number): Promise<InputFile[]> {
    const pathPrefix = this.#workspace.tempDirectory.createPath();
    const tables = await this.#converter.convert({ file, pathPrefix }, inputBytes);
    if (tables.length === 0) throw new Error('the file has no cells');
    return tables.map(({ name, path, bytes }) => ({
      ...file,
      ...(tables.length > 1 && { name: `${file.name}/${name}`, workbook: file.name }),
      path,
      bytes,
    }));
  }

  async #unpackArchive(file: InputFile, members: readonly ZipMember[]): Promise<InputFile[]> {
    const copies: InputFile[] = [];
    for (const member of sortNaturally(members)) {
      if (member.name.split('/').some((segment) => segment !== '.' && isIgnoredFileName(segment)))
        continue;
      const name = `${file.name}/${member.name}`;
      if (isDataName(name)) copies.push(await this.#writeCopy({ ...file, name }, member.read()));
      else this.#skippedFiles.push(createNonDataEntry(name));
    }
    if (copies.length === 0 && file.isExplicit) throw new Error('the archive holds no data file');
    if (members.length === 0) this.#skippedFiles.push({ name: file.name, reason: 'empty' });
    return await this.unpackFiles(copies, true);
  }

  async #writeCopy(file: InputFile, contents: AsyncIterable<Buffer>): Promise<InputFile> {
    const { options } = this.#workspace;
    const path = this.#workspace.tempDirectory.createPath();
    const output = createWriteStream(path);
    await pipeline(contents, output, { signal: options.signal }).catch((error: unknown) => {
      throw convertWriteError(`a temporary copy of ${file.name}`, error);
    });
    return { ...file, path, bytes: output.bytesWritten };
  }
}

/** Returns scannable files. Archive members with no data extension are appended to `skippedFiles`. */
export async function unpackFiles(
  workspace: Workspace,
  files: readonly InputFile[],
  skippedFiles: SkippedFile[],
): Promise<InputFile[]> {
  await using converter = new Converter(workspace.options);
  return await new Unpacker(workspace, converter, skippedFiles).unpackFiles(files, false);
}
