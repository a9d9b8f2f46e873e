// The list of chunks that a footer needs. It is a JSON Lines file, so that a job can resume.

import { appendFile, readFile } from 'node:fs/promises';
import { createInternalError } from '../util/errors.ts';
import type { ColumnSchema, PrepareFile } from './columns.ts';

export class ChunkIndex<Chunk> {
  readonly #prepareFile: PrepareFile;

  constructor(prepareFile: PrepareFile) {
    this.#prepareFile = prepareFile;
  }

  async append(schema: ColumnSchema, chunks: Chunk[]): Promise<void> {
    await appendFile(await this.#prepareFile('index'), `${JSON.stringify({ schema, chunks })}\n`);
  }

  async read(): Promise<{ schema: ColumnSchema; chunks: Chunk[] }> {
    const lines = (await readFile(await this.#prepareFile('index'), 'utf8')).split('\n');
    const entries = lines
      .slice(0, -1)
      .map((line): { schema: ColumnSchema; chunks: Chunk[] } => JSON.parse(line));
    if (!entries[0]) throw createInternalError('A table needs an append before its footer.');
    return {
      schema: entries[0].schema,
      chunks: entries.flatMap(({ chunks }) => chunks),
    };
  }
}
