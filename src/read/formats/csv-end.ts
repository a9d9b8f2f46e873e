// Inspects the end of a CSV file. DuckDB silently drops a last row that is longer than its buffer,
// and everything after an unclosed quote near the end, which is what a truncated download has.

import { closeSync, openSync, readSync } from 'node:fs';
import { type CallOptions, createEventLoopYielder, throwIfAborted } from '../../runtime/task.ts';
import { type FileHead, readBytes } from '../files/bytes.ts';
import type { InputFile } from '../files/input-files.ts';
import { delimiters } from './csv.ts';
import { maxLineBytes } from './csv-scanner.ts';

export interface CsvEnd {
  /** The last quote may open a value. Only a scan of the whole file can tell. */
  mayBeInQuotes: boolean;
  /** The length of the last non-empty line. Exact up to `maxLineBytes`. */
  lastLineBytes: number;
}

const [quote, carriageReturn, lineFeed] = [0x22, 0x0d, 0x0a];
const valueSeparators = new Set(Buffer.from(`${delimiters.join('')}\r\n`));
const readBuffer = Buffer.allocUnsafeSlow(1 << 16);

const isLineEnd = (byte: number) => byte === lineFeed || byte === carriageReturn;

/** Whether the last unpaired quote in `bytes` may open a value. Undefined if there is no such quote. */
function canLastQuoteOpenValue(bytes: Buffer): boolean | undefined {
  for (let end = bytes.lastIndexOf(quote); end >= 0;) {
    let start = end;
    while (bytes[start - 1] === quote) start--;
    if (start === 0) return true;
    if ((end - start) % 2 === 0) return valueSeparators.has(bytes[start - 1] ?? 0);
    end = bytes.lastIndexOf(quote, start - 1);
  }
  return undefined;
}

/** Returns the byte range of the last non-empty line, or an empty range if there is none. */
function findLastLine(bytes: Buffer): { begin: number; end: number } {
  const end = bytes.findLastIndex((byte) => !isLineEnd(byte)) + 1;
  return { begin: bytes.subarray(0, end).findLastIndex(isLineEnd) + 1, end };
}

async function measureUncompressedEnd(
  { path, bytes }: InputFile,
  options: CallOptions,
): Promise<CsvEnd> {
  // DuckDB itself reports an unclosed quote that is more than two buffers from the end.
  const minOffset = Math.max(0, bytes - 2 * maxLineBytes - readBuffer.length);
  const yieldIfDue = createEventLoopYielder(options);
  let mayBeInQuotes: boolean | undefined;
  let [lastLineBytes, hasCompleteLine] = [0, false];
  const descriptor = openSync(path, 'r');
  try {
    for (let end = bytes; end > minOffset; end -= readBuffer.length) {
      const start = Math.max(0, end - readBuffer.length);
      const chunk = readBuffer.subarray(0, readSync(descriptor, readBuffer, 0, end - start, start));
      mayBeInQuotes ??= canLastQuoteOpenValue(chunk);
      if (!hasCompleteLine) {
        const line = findLastLine(chunk);
        const isPastLineStart = lastLineBytes > 0 && line.end < chunk.length;
        if (!isPastLineStart) lastLineBytes += line.end - line.begin;
        hasCompleteLine = isPastLineStart || line.begin > 0;
      }
      if (mayBeInQuotes !== undefined && hasCompleteLine) break;
      await yieldIfDue();
    }
    return { mayBeInQuotes: mayBeInQuotes ?? false, lastLineBytes };
  } finally {
    closeSync(descriptor);
  }
}

/** Decompresses the entire file, which also detects a truncation that DuckDB would ignore. */
async function measureCompressedEnd(
  file: InputFile,
  head: FileHead,
  options: CallOptions,
): Promise<CsvEnd> {
  let [mayBeInQuotes, lastLineBytes, isInLine] = [false, 0, false];
  for await (const chunk of readBytes(file, head.compression)) {
    throwIfAborted(options);
    mayBeInQuotes = canLastQuoteOpenValue(chunk) ?? mayBeInQuotes;
    const { begin, end } = findLastLine(chunk);
    if (end > 0) lastLineBytes = (begin === 0 && isInLine ? lastLineBytes : 0) + end - begin;
    if (chunk.length > 0) isInLine = end === chunk.length;
  }
  return { mayBeInQuotes, lastLineBytes };
}

export function measureCsvEnd(
  file: InputFile,
  head: FileHead,
  options: CallOptions,
): CsvEnd | Promise<CsvEnd> {
  if (head.compression !== 'uncompressed') return measureCompressedEnd(file, head, options);
  if (head.bytes.length < file.bytes) return measureUncompressedEnd(file, options);
  const { begin, end } = findLastLine(head.bytes);
  return { mayBeInQuotes: canLastQuoteOpenValue(head.bytes) ?? false, lastLineBytes: end - begin };
}
