// A state file has a header line with the format name and version, the body that
// native/core/monitor/state_file.cc describes, and the SHA-256 of both.

import { createHash } from 'node:crypto';
import { appendFile, stat, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { openStream } from '../read/files/bytes.ts';
import { addon, type Chain, type ChainSettings } from '../runtime/addon/index.ts';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { type CallOptions, runTask, throwIfAborted } from '../runtime/task.ts';
import { createReadError, TsgnError } from '../util/errors.ts';

/** Version 2 lacks the hashes, and version 1 also the activity. Their headers have the same length. */
const readableVersions = ['1', '2', '3'];
const version = 3;
const headerLine = `tsgn-monitor ${version}\n`;
const checksumBytes = 32;

/** Returns the SHA-256 of the first `byteCount` bytes of the file. */
async function computeChecksum(
  path: string,
  byteCount: number,
  callOptions: CallOptions,
): Promise<Buffer> {
  const hash = createHash('sha256');
  for await (const chunk of openStream(path, { end: byteCount - 1, highWaterMark: 1 << 20 })) {
    throwIfAborted(callOptions);
    hash.update(chunk);
  }
  return hash.digest();
}

export function writeState(
  path: string,
  chain: Chain,
  overwrite: boolean,
  callOptions: CallOptions,
): Promise<void> {
  return writeAtomically(path, overwrite, async (tempPath) => {
    await writeFile(tempPath, headerLine);
    await runTask('write', callOptions, (task) => addon.saveChain(task, chain, tempPath));
    const checksum = await computeChecksum(tempPath, (await stat(tempPath)).size, callOptions);
    // The rename replaces the only copy of the state, so the data must be flushed first.
    await appendFile(tempPath, checksum, { flush: true });
  });
}

/** Validates the header and the checksum, and returns the version and the body's end offset. */
async function validateStateFile(path: string, callOptions: CallOptions) {
  const prefix = await buffer(openStream(path, { end: 31 }));
  const fileVersion = /^tsgn-monitor (\d+)\n/.exec(prefix.toString('latin1'))?.[1];
  if (fileVersion === undefined)
    throw new TsgnError(
      'INVALID_INPUT',
      `${path} is not a monitor state file: it lacks the header.`,
    );
  if (!readableVersions.includes(fileVersion))
    throw new TsgnError(
      'INVALID_INPUT',
      `${path} has format version ${fileVersion}, and this release reads up to version ${version}; upgrade tsgn.`,
      { expected: `format version 1 to ${version}`, received: Number(fileVersion) },
    );
  const end = Math.max(headerLine.length, (await stat(path)).size - checksumBytes);
  const checksum = await buffer(openStream(path, { start: end }));
  if (checksum.equals(await computeChecksum(path, end, callOptions)))
    return { end, fileVersion: Number(fileVersion) };
  throw new TsgnError(
    'INVALID_INPUT',
    `${path} is truncated or corrupt: its checksum does not match.`,
  );
}

export async function readState(
  path: string,
  settings: ChainSettings,
  callOptions: CallOptions,
): Promise<Chain> {
  const { end, fileVersion } = await validateStateFile(path, callOptions).catch(
    (error: unknown) => {
      throw createReadError(path, error);
    },
  );
  return runTask('read', callOptions, (task) =>
    addon.loadChain(task, settings, path, headerLine.length, end, fileVersion),
  ).catch((error: unknown) => {
    if (!(error instanceof TsgnError && error.isInputError)) throw error;
    throw new TsgnError('INVALID_INPUT', `${path} is corrupt: ${error.message}.`, { cause: error });
  });
}
