// Tracks the quotes and lines of a CSV file, to report the line of an error.

import { type CallOptions, throwIfAborted } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { type Compression, readBytes } from '../files/bytes.ts';
import type { InputFile } from '../files/input-files.ts';

export const maxLineBytes = 32 << 20;

export interface Dialect {
  compression: Compression;
  delimiter: string;
  /** The number of lines before the first row, including the header. */
  skip: number;
}

const [quote, carriageReturn, lineFeed, space] = [0x22, 0x0d, 0x0a, 0x20];

class CsvScanner {
  /** The current line number, from 1. */
  line = 1;
  /** The line on which the current quoted value began, or 0 outside one. */
  openingLine = 0;
  /** A quoted value was ended by a quote that opens a later one. */
  hasStrayQuote = false;
  recordCount = 0;
  /** The length of the current quoted value, accurate to one chunk of input. */
  quotedBytes = 0;
  readonly #dialect: Dialect;
  #previousByte = lineFeed;
  /** The last byte was a quote that closes a value, unless another follows. */
  #isClosing = false;
  #endsInDelimiter = false;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  get isInQuotes(): boolean {
    return this.openingLine > 0 && !this.#isClosing;
  }

  /** Stops at the start of record `stopRecord`, or at a stray quote. */
  scan(bytes: Buffer, stopRecord: number): void {
    const delimiter = this.#dialect.delimiter.charCodeAt(0);
    let previous = this.#previousByte;
    this.quotedBytes += bytes.length;
    if (stopRecord === Infinity && this.#skipUnquotedLines(bytes)) return;
    for (let index = 0; index < bytes.length; index++) {
      const byte = bytes[index] ?? 0;
      // Only a quote, a line end, or the byte after one of them can change the state.
      if (
        (byte <= quote || previous <= quote) &&
        !this.#scanByte(byte, previous, delimiter, stopRecord)
      )
        return;
      previous = byte;
    }
    this.#previousByte = previous;
  }

  /** Fast path: counts lines with `indexOf`. Returns false if `bytes` has a quote or a CR. */
  #skipUnquotedLines(bytes: Buffer): boolean {
    const isPlain =
      !this.#isClosing &&
      this.#previousByte !== carriageReturn &&
      !bytes.includes(quote) &&
      !bytes.includes(carriageReturn);
    if (!isPlain) return false;
    for (let end = bytes.indexOf(lineFeed); end >= 0; end = bytes.indexOf(lineFeed, end + 1))
      this.line++;
    this.#previousByte = bytes.at(-1) ?? this.#previousByte;
    return true;
  }

  /** Returns false if the scan must stop at `byte`. */
  #scanByte(byte: number, previous: number, delimiter: number, stopRecord: number): boolean {
    const isLineEnd = byte === lineFeed || byte === carriageReturn;
    if (this.#isClosing) {
      this.#isClosing = false;
      if (byte === quote) return true;
      const isCellEnd = isLineEnd || byte === delimiter || byte === space;
      const spansCells = this.line > this.openingLine || this.#endsInDelimiter;
      this.hasStrayQuote = spansCells && !isCellEnd;
      if (this.hasStrayQuote) return false;
      this.openingLine = 0;
    }
    if (isLineEnd) {
      if (byte === carriageReturn || previous !== carriageReturn) this.line++;
    } else if (this.openingLine > 0) {
      this.#isClosing = byte === quote;
      this.#endsInDelimiter = previous === delimiter;
    } else if (this.line > this.#dialect.skip) {
      const isLineStart = previous === lineFeed || previous === carriageReturn;
      if (isLineStart && ++this.recordCount === stopRecord) return false;
      if (byte === quote && (isLineStart || previous === delimiter)) {
        this.openingLine = this.line;
        this.quotedBytes = 0;
      }
    }
    return true;
  }
}

/** Returns the line on which `record` starts. Both are counted from 1. */
export async function findRecordLine(
  file: InputFile,
  dialect: Dialect,
  record: number,
): Promise<number> {
  const scanner = new CsvScanner(dialect);
  for await (const bytes of readBytes(file, dialect.compression)) {
    scanner.scan(bytes, record);
    if (scanner.recordCount === record) break;
    if (scanner.hasStrayQuote) return scanner.openingLine;
  }
  return scanner.line;
}

/** Throws if an unclosed quoted value extends over the following cells or rows. */
export async function checkQuotes(
  file: InputFile,
  dialect: Dialect,
  options: CallOptions,
): Promise<void> {
  const scanner = new CsvScanner(dialect);
  for await (const bytes of readBytes(file, dialect.compression)) {
    throwIfAborted(options);
    scanner.scan(bytes, Infinity);
    const exceedsLineLimit =
      scanner.isInQuotes &&
      scanner.quotedBytes > maxLineBytes &&
      scanner.line > scanner.openingLine;
    if (scanner.hasStrayQuote || exceedsLineLimit) break;
  }
  if (!scanner.isInQuotes) return;
  throw new TsgnError(
    'INVALID_INPUT',
    `${file.name}, line ${scanner.openingLine}: a quoted value is not closed. Fix the row, or download the file again if it is truncated.`,
  );
}
