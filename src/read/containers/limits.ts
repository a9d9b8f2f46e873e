import { TsgnError } from '../../util/errors.ts';
import { formatBytes } from '../../util/format.ts';
import type { InputFile } from '../files/input-files.ts';

const maxExpansionRatio = 200;
const minExpansionLimitBytes = 256e6;

/** Guards against decompression bombs: throws if `expandedBytes` is implausible for a ledger. */
export function checkExpandedSize(file: InputFile, expandedBytes: number): void {
  const maxBytes = Math.max(minExpansionLimitBytes, maxExpansionRatio * file.bytes);
  if (expandedBytes <= maxBytes) return;
  throw new TsgnError(
    'LIMIT_EXCEEDED',
    `${file.name} expands to over ${formatBytes(maxBytes)}, the limit for a file of its size. Decompress it yourself if you trust it.`,
    { expected: `at most ${maxBytes} bytes`, received: expandedBytes },
  );
}

/** Limits `decodedBytes` for a workbook or an Arrow table, which is decoded in memory. */
export function checkDecodedSize(file: InputFile, decodedBytes: number): void {
  checkExpandedSize(file, decodedBytes);
  const maxBytes = file.format === 'xlsx' ? 256e6 : 2e9;
  if (decodedBytes <= maxBytes) return;
  throw new TsgnError(
    'LIMIT_EXCEEDED',
    `${file.name} expands to over ${formatBytes(maxBytes)}, the limit for the format ${file.format}. Split it, or save it as CSV or Parquet.`,
    { expected: `at most ${maxBytes} bytes`, received: decodedBytes },
  );
}
