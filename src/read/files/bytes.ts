import { createReadStream, openSync, type ReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { constants, createGunzip, createZstdDecompress } from 'node:zlib';
import { addon } from '../../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../../runtime/task.ts';
import { getElement } from '../../util/collections.ts';
import { createReadError } from '../../util/errors.ts';
import type { InputFile } from './input-files.ts';

export type Compression = 'uncompressed' | 'gzip' | 'zstd';

export interface FileHead {
  compression: Compression;
  /** The file's first bytes, after decompression. */
  bytes: Buffer;
}

function detectCompression(prefix: Buffer): Compression {
  if (prefix[0] === 0x1f && prefix[1] === 0x8b) return 'gzip';
  return prefix.length >= 4 && prefix.readUInt32LE() === 0xfd2fb528 ? 'zstd' : 'uncompressed';
}

function createDecompressor(compression: 'gzip' | 'zstd', chunkSize: number) {
  if (compression === 'gzip') return createGunzip({ chunkSize });
  return createZstdDecompress({
    chunkSize,
    // By default, a damaged frame header would silently end the stream.
    rejectGarbageAfterEnd: true,
    // Accepts the output of `zstd --long=31`. The default maximum is 27.
    params: { [constants.ZSTD_d_windowLogMax]: 31 },
  });
}

/** Opens `path` synchronously: a worker that is terminated during an asynchronous `open` leaks it. */
export function openStream(
  path: string,
  options: { start?: number; end?: number; highWaterMark?: number },
) {
  return createReadStream(path, { ...options, fd: openSync(path, 'r') });
}

/** Yields the decompressed bytes of `file`. Throws if the compressed data is truncated or corrupt. */
export async function* readBytes(
  file: InputFile,
  compression: Compression,
): AsyncGenerator<Buffer> {
  const chunkSize = Math.min(1 << 18, Math.max(1 << 14, file.bytes));
  let source: ReadStream | undefined;
  try {
    source = openStream(file.path, { highWaterMark: chunkSize });
    if (compression === 'uncompressed') yield* source;
    else yield* pipeline(source, createDecompressor(compression, chunkSize), () => {});
  } catch (error) {
    throw createReadError(
      compression === 'uncompressed' ? file.name : `the archive ${file.name}`,
      error,
    );
  } finally {
    source?.destroy();
  }
}

/** Reads up to `maxBytes` from the start of each file, without decompression. */
export async function readPrefixes(
  files: readonly InputFile[],
  maxBytes: number,
  options: CallOptions,
): Promise<Buffer[]> {
  const paths = files.map(({ path }) => path);
  const lengths = files.map(({ bytes }) => Math.min(maxBytes, bytes));
  const { buffer, byteOffset } = await runTask('read', omitProgress(options), (task) =>
    addon.readFileStarts(task, paths, Uint32Array.from(lengths)),
  );
  let end = byteOffset;
  return lengths.map((length) => Buffer.from(buffer, (end += length) - length, length));
}

/** Returns up to `maxBytes` of decompressed data. `prefix` is the result of `readPrefixes` for `file`. */
export async function decompressHead(
  file: InputFile,
  prefix: Buffer,
  maxBytes: number,
): Promise<FileHead> {
  const compression = detectCompression(prefix);
  if (compression === 'uncompressed') return { compression, bytes: prefix };
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of readBytes(file, compression)) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= maxBytes) break;
  }
  return { compression, bytes: Buffer.concat(chunks, Math.min(length, maxBytes)) };
}

export async function readHead(
  file: InputFile,
  maxBytes: number,
  options: CallOptions,
): Promise<FileHead> {
  return decompressHead(
    file,
    getElement(await readPrefixes([file], maxBytes, options), 0),
    maxBytes,
  );
}

/** Yields the lines of a UTF-8 file in batches, one for each chunk that is read. */
export async function* readLines(
  file: InputFile,
  compression: Compression,
): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let partialLine = '';
  for await (const bytes of readBytes(file, compression)) {
    const text = decoder.decode(bytes, { stream: true });
    partialLine += text;
    if (!/[\r\n]/.test(text)) continue;
    // A trailing carriage return may be the first byte of a CRLF.
    const lines = partialLine.split(/\r\n|\n|\r(?!$)/);
    partialLine = lines.pop() ?? '';
    yield lines;
  }
  yield [partialLine.replace(/\r$/, '')];
}

export const hasParquetMagic = (head: Buffer) => head.toString('latin1', 0, 4) === 'PAR1';
