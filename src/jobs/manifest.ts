import { readFile } from 'node:fs/promises';
import type { Reject } from '../extract/graph-set.ts';
import type { manifestFormat } from './versions.ts';

/** The counts that one batch of graphs added to a job's output. */
export interface Part {
  batch: number;
  graphs: number;
  nodes: number;
  edges: number;
}

/** The values that determine a job's output. A job resumes only if they are unchanged. */
export interface JobIdentity {
  /** A digest of the inputs' names, sizes and modification times, and of the targets and labels. */
  inputs: string;
  options: unknown;
  /** The total size of the ledger files, which must be equal in all shards. Unset if unsharded. */
  inputBytes?: number;
}

/** The record of a completed job. docs/outputs.md describes its fields. */
export interface Manifest extends JobIdentity {
  format: typeof manifestFormat;
  version: number;
  graphs: number;
  nodes: number;
  edges: number;
  parts: Part[];
  /** The size in bytes of each file, by its path relative to the manifest. */
  files: Record<string, number>;
  rejects: Reject[];
}

/** Returns undefined if the file is missing, or is not a manifest of a supported version. */
export async function readManifest(path: string): Promise<Manifest | undefined> {
  const text = await readFile(path, 'utf8').catch(() => undefined);
  if (text === undefined) return undefined;
  const { manifestSchema, parseJson } = await import('./schemas.ts');
  return parseJson(manifestSchema, text);
}
