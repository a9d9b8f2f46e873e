import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createEventLoopYielder, throwIfAborted } from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import { suppressUnhandledRejection } from '../../util/concurrency.ts';
import {
  type Compression,
  decompressHead,
  type FileHead,
  hasParquetMagic,
  readBytes,
  readHead,
  readPrefixes,
} from '../files/bytes.ts';
import type { InputFile } from '../files/input-files.ts';
import type { Workspace } from '../files/workspace.ts';
import { CsvProber, defaultLineBytes } from './csv.ts';
import { measureCsvEnd } from './csv-end.ts';
import { maxLineBytes } from './csv-scanner.ts';
import { probeJson } from './json.ts';
import { probeParquet, readSchemaKeys } from './parquet.ts';
import { convertScanError, createLongRowError } from './scan-errors.ts';
import type { FieldPredicate, Probe } from './shape.ts';

const defaultHeadBytes = 8192;
const longHeadBytes = 256 << 10;
const filesPerRead = 512;

/** Detects a file's format from its contents, and finds the tables whose fields pass `isMatch`. */
export class Prober {
  readonly #workspace: Workspace;
  readonly #isMatch: FieldPredicate;
  readonly #csvProber: CsvProber;

  constructor(workspace: Workspace, isMatch: FieldPredicate) {
    this.#workspace = workspace;
    this.#isMatch = isMatch;
    this.#csvProber = new CsvProber(isMatch);
  }

  /** Probes one file. If DuckDB cannot read the original, sets `file.path` to a decoded copy. */
  async probe(file: InputFile, prefix?: Buffer): Promise<Probe> {
    const head = await (prefix
      ? decompressHead(file, prefix, defaultHeadBytes)
      : readHead(file, defaultHeadBytes, this.#workspace.options));
    try {
      return await this.#probeHead(file, head, defaultHeadBytes);
    } catch (error) {
      throw convertScanError(error, [file]);
    }
  }

  /** Probes `files` in order, and prefetches the heads of the next batch meanwhile. */
  async probeEach(
    files: readonly InputFile[],
    onProbe: (file: InputFile, probe: Probe) => void | Promise<void>,
  ): Promise<void> {
    const { options } = this.#workspace;
    const yieldIfDue = createEventLoopYielder(options);
    const requestPrefixes = (begin: number) =>
      begin < files.length
        ? suppressUnhandledRejection(
            readPrefixes(files.slice(begin, begin + filesPerRead), defaultHeadBytes, options),
          )
        : [];
    const probesByKey = new Map<string, Probe>();
    let pendingPrefixes = requestPrefixes(0);
    for (let begin = 0; begin < files.length; begin += filesPerRead) {
      const prefixes = await pendingPrefixes;
      pendingPrefixes = requestPrefixes(begin + filesPerRead);
      const batch = files.slice(begin, begin + filesPerRead);
      const schemaKeys = await this.#readSchemaKeys(batch, prefixes);
      for (const [index, file] of batch.entries()) {
        const key = schemaKeys.get(file.path);
        const probe = (key && probesByKey.get(key)) || (await this.probe(file, prefixes[index]));
        if (key) probesByKey.set(key, probe);
        await (onProbe(file, probe) ?? yieldIfDue());
      }
    }
  }

  /** Probing a Parquet file takes a query of several ms, so files of one schema share a probe. */
  async #readSchemaKeys(files: readonly InputFile[], prefixes: readonly Buffer[]) {
    const parquetFiles = files.filter((_, index) => hasParquetMagic(getElement(prefixes, index)));
    return parquetFiles.length > 2
      ? await readSchemaKeys(this.#workspace.database, parquetFiles)
      : new Map<string, string>();
  }

  async #probeHead(file: InputFile, head: FileHead, headBytes: number): Promise<Probe> {
    const { database, options } = this.#workspace;
    const { compression, bytes } = head;
    const retryProbe = async (byteCount: number) =>
      this.#probeHead(file, await readHead(file, byteCount, options), byteCount);
    const rawText = bytes.toString();
    const text = rawText.replace(/^\uFEFF/, '');
    if (hasParquetMagic(bytes)) {
      if (compression !== 'uncompressed')
        await this.#replaceWithDecompressedCopy(file, compression, 0);
      return probeParquet(database, file, this.#isMatch);
    }
    if (/^\s*(\{\s*(["}]|$)|\[\s*([[\]{]|$))/.test(text)) {
      if (rawText === text)
        return probeJson(database, file, { text, compression }, this.#isMatch, options);
      await this.#replaceWithDecompressedCopy(file, compression, Buffer.byteLength('\uFEFF'));
      return retryProbe(headBytes);
    }

    if (/^[^\n]*\0/.test(text))
      return {
        shapes: [],
        closestFields: [],
        hint: 'It is not UTF-8 text: save it as "CSV UTF-8".',
      };
    const isTruncated = bytes.length === headBytes && headBytes < longHeadBytes;
    const completeLines = isTruncated ? text.slice(0, text.lastIndexOf('\n') + 1) : text;
    const probe = this.#csvProber.probe(completeLines, compression);
    const [shape] = probe.shapes;
    if (!shape && isTruncated) return retryProbe(longHeadBytes);
    if (!shape && /^[[{]/m.test(text))
      return { ...probe, hint: 'If it is JSON, remove the text around it.' };
    if (!shape) return probe;
    const { mayBeInQuotes, lastLineBytes } = await measureCsvEnd(file, head, options);
    if (mayBeInQuotes) await shape.checkQuotes?.(file, options);
    if (lastLineBytes > maxLineBytes) throw createLongRowError(`${file.name}, last line`);
    return lastLineBytes < defaultLineBytes
      ? probe
      : this.#csvProber.probe(completeLines, compression, true);
  }

  async #replaceWithDecompressedCopy(
    file: InputFile,
    compression: Compression,
    skippedBytes: number,
  ): Promise<void> {
    const path = this.#workspace.tempDirectory.createPath();
    const { options } = this.#workspace;
    let bytes = 0;
    await pipeline(async function* () {
      for await (const chunk of readBytes(file, compression)) {
        throwIfAborted(options);
        yield chunk.subarray(Math.max(0, skippedBytes - bytes));
        bytes += chunk.length;
      }
    }, createWriteStream(path));
    Object.assign(file, { path, bytes: bytes - skippedBytes });
  }
}
