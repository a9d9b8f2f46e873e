// The types of native/binding/write.cc.

import type { Handle, Task } from './handles.ts';

export type CsvEscaping = 'spreadsheet' | 'none';

export interface WriteAddon {
  formatCsvField(text: string, escaping: CsvEscaping): string;
  /** Returns one CSV or JSON row for each graph or, with `variants`, for each graph and variant. */
  formatNumberTable(
    task: Task,
    table: {
      graphs: { text: string; byteCounts: Uint32Array };
      variants: readonly string[];
      values: Float64Array;
      /** If set, `graphs` and `variants` are the JSON text that starts a row. */
      json?: { valuePrefixes: string[]; rowSuffix: string };
    },
    escaping: CsvEscaping,
  ): Promise<Uint8Array>;
  appendTuDataset(
    task: Task,
    plan: Handle<'plan'>,
    before: { graphs: number; nodes: number },
    paths: {
      edges: string;
      edgeAttributes: string;
      graphIndicator: string;
      nodeAttributes: string;
      transfers: string;
    },
    sliceCount: number,
  ): Promise<void>;
  /** Returns the edge count that `appendTuDataset` writes for each graph of a `teg` plan. */
  countTuPairs(plan: Handle<'plan'>): Float64Array;
  writeGexf(task: Task, plan: Handle<'plan'>, paths: readonly string[]): Promise<void>;
  /** Returns undefined if the directory is locked. Releasing the handle cleans and unlocks it. */
  tryLockDirectory(path: string, isPrivate: boolean): Handle<'directory'> | undefined;
}
