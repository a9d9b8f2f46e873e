// Keeps the files that an operation writes or removes apart from the files that it reads. Readers
// and writers meet through the async context, so the check also holds where a writer sees only an
// iterator, or where several calls make up one command.

import { AsyncLocalStorage } from 'node:async_hooks';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { TsgnError } from '../util/errors.ts';

interface FileScope {
  /** Absolute paths. Nested scopes share the set of the outermost one. */
  inputs: Set<string>;
  /** The paths of the existing outputs of this scope and the enclosing ones, by file id. */
  outputs: Map<string, string>;
  /** Timers and callbacks keep the async context after the operation has ended. */
  isClosed: boolean;
}

const storage = new AsyncLocalStorage<FileScope>();
const attachedInputs = new WeakMap<object, readonly string[]>();

function getScope(): FileScope | undefined {
  const scope = storage.getStore();
  return scope?.isClosed ? undefined : scope;
}

/** Equal for every path of one regular file, links included. Undefined if `path` is not one. */
function getFileId(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    // The call that opens `path` reports the error.
    return undefined;
  }
}

function indexByFileId(paths: Iterable<string>): Map<string, string> {
  const index = new Map<string, string>();
  for (const path of paths) {
    const id = getFileId(path);
    if (id !== undefined) index.set(id, path);
  }
  return index;
}

function assertDisjoint(inputs: Iterable<string>, outputs: Map<string, string>): void {
  if (outputs.size === 0) return;
  for (const input of inputs) {
    const output = outputs.get(getFileId(input) ?? '');
    if (output === undefined) continue;
    throw new TsgnError(
      'OUTPUT_EXISTS',
      `${output} is also an input, so it is never replaced or removed. Choose another output path.`,
    );
  }
}

/** Declares that the current operation reads `paths`. Throws if one of them is an output. */
export function recordInputs(paths: readonly string[]): void {
  const scope = getScope();
  if (!scope) return;
  assertDisjoint(paths, scope.outputs);
  for (const path of paths) scope.inputs.add(resolve(path));
}

/** Throws if one of `paths` is a file that the current operation has read. */
export function assertNotInputs(paths: Iterable<string>): void {
  const inputs = getScope()?.inputs;
  if (inputs?.size) assertDisjoint(inputs, indexByFileId(paths));
}

/** Runs `operation`, which writes `outputPaths`. It fails as soon as it reads one of them. */
export async function runInFileScope<Result>(
  outputPaths: readonly string[],
  operation: () => Promise<Result>,
): Promise<Result> {
  assertNotInputs(outputPaths);
  const parent = getScope();
  const scope: FileScope = {
    inputs: parent?.inputs ?? new Set(),
    outputs: new Map([...(parent?.outputs ?? []), ...indexByFileId(outputPaths)]),
    isClosed: false,
  };
  try {
    return await storage.run(scope, operation);
  } finally {
    scope.isClosed = true;
  }
}

/** Notes the files that `data` was read from, for an operation that consumes it later. */
export function attachInputs<Data extends object>(data: Data, paths: readonly string[]): Data {
  attachedInputs.set(data, paths);
  return data;
}

/** `recordInputs` for the paths that `attachInputs` gave to `data`. */
export function recordAttachedInputs(data: object): void {
  recordInputs(attachedInputs.get(data) ?? []);
}
