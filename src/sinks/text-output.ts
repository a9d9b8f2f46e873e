import { writeFile } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { convertWriteError } from '../util/errors.ts';
import { createOptionError } from '../util/validation.ts';

export interface TextOutput {
  /** A file, which is created atomically, or a stream, which is left open. */
  out: string | Writable;
  /** Replaces the file `out` if it exists. Default: false. */
  overwrite?: boolean;
}

/** A sequence of text chunks. A `Uint8Array` chunk is UTF-8 and ends at a line boundary. */
export type TextChunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

/** Requires `out` to be a non-empty path or an object with a `write` method. */
export function checkOutput(out: TextOutput['out']): void {
  const isValid = typeof out === 'string' ? out !== '' : typeof out?.write === 'function';
  if (!isValid) throw createOptionError('out', 'a path or a writable stream', out);
}

/** Resolves when `stream` has consumed `chunk`, so that a slow reader applies backpressure. */
export function writeTextChunk(stream: Writable, chunk: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(chunk, (error) =>
      error ? reject(convertWriteError('the output', error)) : resolve(),
    );
  });
}

/** Streams `chunks` to the file or stream `out`. */
export async function writeTextChunks(
  chunks: TextChunks,
  { out, overwrite = false }: TextOutput,
): Promise<void> {
  checkOutput(out);
  if (typeof out === 'string')
    await writeAtomically(out, overwrite, (path) => writeFile(path, chunks));
  else for await (const chunk of chunks) await writeTextChunk(out, chunk);
}
