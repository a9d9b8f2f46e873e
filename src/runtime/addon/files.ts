// The types of native/binding/files.cc.

import type { Task } from './handles.ts';

export interface FilesAddon {
  /** Returns two numbers for each file: its size, and a stamp that changes when it is written. */
  measureFiles(task: Task, paths: readonly string[]): Promise<Float64Array>;
  /** Returns the first `lengths[i]` bytes of each file, concatenated. */
  readFileStarts(task: Task, paths: readonly string[], lengths: Uint32Array): Promise<Uint8Array>;
}
