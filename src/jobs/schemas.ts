// Schemas of the manifest and the journal. Imported lazily, when a job finds a previous run.

import * as v from 'valibot';
import { batchingVersion, manifestFormat, manifestVersion } from './versions.ts';

const countFields = { graphs: v.number(), nodes: v.number(), edges: v.number() };
const partSchema = v.object({ batch: v.number(), ...countFields });
const rejectsSchema = v.array(
  v.object({
    graph: v.string(),
    measure: v.picklist(['transactions', 'nodes', 'edges', 'slices']),
    size: v.number(),
    reason: v.string(),
  }),
);
// Listed files may be deleted, so a path must not leave the output directory.
const isContainedPath = (path: string) =>
  path.split(/[/\\]/).every((segment) => !/^(\.\.|.:)?$/.test(segment));
const fileSizesSchema = v.record(v.pipe(v.string(), v.check(isContainedPath)), v.number());
const identityFields = {
  version: v.literal(manifestVersion),
  inputs: v.string(),
  options: v.unknown(),
};

export const manifestSchema = v.object({
  format: v.literal(manifestFormat),
  ...identityFields,
  inputBytes: v.optional(v.number()),
  ...countFields,
  parts: v.array(partSchema),
  files: fileSizesSchema,
  rejects: rejectsSchema,
});
export const journalHeaderSchema = v.object({
  ...identityFields,
  batchingVersion: v.literal(batchingVersion),
});
export const journalEntrySchema = v.object({
  part: partSchema,
  files: fileSizesSchema,
  rejects: rejectsSchema,
});

/** Returns undefined if `text` is not JSON or does not match `schema`. */
export function parseJson<T>(schema: v.GenericSchema<unknown, T>, text: string): T | undefined {
  try {
    return v.parse(schema, JSON.parse(text));
  } catch {
    return undefined;
  }
}
