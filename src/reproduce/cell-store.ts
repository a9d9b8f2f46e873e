// Caches the measurements (cells) of a reproduction. Each has a file that is named by a digest of
// its inputs, so a rerun resumes and never reuses a cell of other settings or data.

import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GraphSet } from '../extract/graph-set.ts';
import { openSource } from '../extract/graph-stream.ts';
import { writeAtomically } from '../runtime/atomic-file.ts';
import { computeDigest } from '../runtime/digest.ts';
import { type CallOptions, throwIfAborted } from '../runtime/task.ts';

const format = 'tsgn-cell';
const version = 1;

interface Cell<Value> {
  value: Value;
  seconds: number;
}

export interface CellOptions extends CallOptions {
  /** Called when a measurement completes, or is loaded from an earlier run. */
  onCell?: (cell: { name: string; seconds: number; isResumed: boolean }) => void;
}

export class CellStore {
  readonly #directory: string;
  readonly #options: CellOptions;
  /** The count and the total duration of the cells requested so far, including the cached ones. */
  readonly total = { cellCount: 0, seconds: 0 };

  constructor(directory: string, options: CellOptions) {
    this.#directory = directory;
    this.#options = options;
  }

  /** Returns the cached value, or measures it. `key` has all its inputs; `Value` must be JSON data. */
  async get<Value>(name: string, key: object, measure: () => Promise<Value>): Promise<Value> {
    throwIfAborted(this.#options);
    const path = join(this.#directory, `${computeDigest([version, key]).slice(0, 24)}.json`);
    const cached = await readCell<Value>(path);
    const cell = cached ?? (await measureCell(measure));
    if (!cached) {
      const text = JSON.stringify({ format, version, key, sha256: computeDigest([cell]), cell });
      await writeAtomically(path, true, (tempPath) => writeFile(tempPath, `${text}\n`));
    }
    this.total.cellCount++;
    this.total.seconds += cell.seconds;
    this.#options.onCell?.({ name, seconds: cell.seconds, isResumed: cached !== undefined });
    return cell.value;
  }
}

/** Returns undefined for a missing or corrupt cell, which is then measured again. */
async function readCell<Value>(path: string): Promise<Cell<Value> | undefined> {
  try {
    const { sha256, cell }: { sha256: string; cell: Cell<Value> } = JSON.parse(
      await readFile(path, 'utf8'),
    );
    return sha256 === computeDigest([cell]) ? cell : undefined;
  } catch {
    return undefined;
  }
}

async function measureCell<Value>(measure: () => Promise<Value>): Promise<Cell<Value>> {
  const start = performance.now();
  const value = await measure();
  return { value, seconds: (performance.now() - start) / 1000 };
}

/** Returns a digest of the graphs' names, labels and transactions, for the keys of cells. */
export async function computeGraphDigest(graphs: GraphSet): Promise<string> {
  return computeDigest((await openSource(graphs, {})).getIdentity().inputs);
}
