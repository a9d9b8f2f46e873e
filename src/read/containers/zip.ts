import { crc32 } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { type CallOptions, throwIfAborted } from '../../runtime/task.ts';
import { TsgnError } from '../../util/errors.ts';
import { formatCount } from '../../util/format.ts';
import type { InputFile } from '../files/input-files.ts';
import { checkExpandedSize } from './limits.ts';

const maxEntryCount = 1_000_000;

export interface ZipMember {
  /** The path in the archive, with `/` between directories. */
  name: string;
  bytes: number;
  /** Yields the decompressed bytes, and verifies their declared size and checksum. */
  read(): AsyncGenerator<Buffer>;
}

async function* readEntry(
  zip: ZipFile,
  entry: Entry,
  options: CallOptions,
): AsyncGenerator<Buffer> {
  if (entry.isEncrypted()) throw new Error(`${entry.fileName} is encrypted`);
  let checksum = 0;
  for await (const bytes of await zip.openReadStreamPromise(entry)) {
    throwIfAborted(options);
    checksum = crc32(bytes, checksum);
    yield bytes;
  }
  if (checksum !== entry.crc32) throw new Error(`${entry.fileName} fails its checksum`);
}

/** Calls `action` with the members of `file`, which are readable until its promise settles. */
export async function withZipMembers<Result>(
  file: InputFile,
  options: CallOptions,
  action: (members: ZipMember[]) => Promise<Result>,
): Promise<Result> {
  const { openPromise } = await import('yauzl');
  const zip = await openPromise(file.path, { autoClose: false });
  try {
    if (zip.entryCount > maxEntryCount)
      throw new TsgnError(
        'LIMIT_EXCEEDED',
        `${file.name} has over ${formatCount(maxEntryCount)} entries.`,
        { expected: `at most ${maxEntryCount} entries`, received: zip.entryCount },
      );
    const members: ZipMember[] = [];
    let expandedBytes = 0;
    for await (const entry of zip.eachEntry()) {
      throwIfAborted(options);
      if (entry.fileName.endsWith('/')) continue;
      checkExpandedSize(file, (expandedBytes += entry.uncompressedSize));
      members.push({
        name: entry.fileName,
        bytes: entry.uncompressedSize,
        read: () => readEntry(zip, entry, options),
      });
    }
    return await action(members);
  } finally {
    zip.close();
  }
}
