// Determines the coverage of each account, and attaches it to graphs.

import type { InputFile } from '../read/files/input-files.ts';
import { computeWindowSeconds } from '../read/ledger/coverage.ts';
import type { LedgerFiles } from '../read/ledger/ledger-files.ts';
import { addon, type Coverage, type NativeGraphs } from '../runtime/addon/index.ts';
import type { GraphInfo } from './graph-set.ts';
import { findAddressInName } from './targets.ts';

export type CoverageFinder = (graph: GraphInfo) => Coverage;

/**
 * Returns the coverage after the last read of `files`. A file applies to the graph or the account
 * that `getOwner` names, and to every account if that is undefined.
 */
export function createFileCoverageFinder(
  files: LedgerFiles,
  hasStartTime: boolean,
  getOwner: (file: InputFile) => string | undefined = ({ name }) => findAddressInName(name),
): CoverageFinder {
  const partialFiles = new Set(files.partialFiles);
  const createFlags = () => ({ hasInternal: false, hasTokens: false, isTruncated: hasStartTime });
  const flagsByOwner = new Map<string | undefined, ReturnType<typeof createFlags>>();
  for (const [file, { hasInternal, hasTokens }] of files.listedKinds) {
    const flags = flagsByOwner.getOrInsertComputed(getOwner(file), createFlags);
    flags.hasInternal ||= hasInternal;
    flags.hasTokens ||= hasTokens;
    flags.isTruncated ||= partialFiles.has(file);
  }
  const shared = flagsByOwner.get(undefined) ?? createFlags();
  const { rowSpan, listsHistories } = files;
  // A lookup hashes the name, which is a large part of a bulk job's time in JavaScript.
  const hasOwners = flagsByOwner.keys().some((owner) => owner !== undefined);
  return ({ name, target = name }) => {
    const own = hasOwners ? (flagsByOwner.get(name) ?? flagsByOwner.get(target)) : undefined;
    return {
      hasInternal: shared.hasInternal || own?.hasInternal === true,
      hasTokens: shared.hasTokens || own?.hasTokens === true,
      isTruncated: shared.isTruncated || own?.isTruncated === true,
      windowSeconds: own || listsHistories ? Infinity : computeWindowSeconds(rowSpan, target),
    };
  };
}

/** Takes ownership of `native`, and returns its graphs with their coverage, if there is a finder. */
export function attachCoverage(
  native: NativeGraphs,
  graphs: readonly GraphInfo[],
  findCoverage: CoverageFinder | undefined,
): NativeGraphs {
  if (!findCoverage) return native;
  const values = new Float64Array(4 * graphs.length);
  graphs.forEach((graph, index) => {
    const { hasInternal, hasTokens, isTruncated, windowSeconds } = findCoverage(graph);
    values[4 * index] = Number(hasInternal);
    values[4 * index + 1] = Number(hasTokens);
    values[4 * index + 2] = Number(isTruncated);
    values[4 * index + 3] = windowSeconds;
  });
  const covered = addon.attachCoverage(native.handle, values);
  addon.release(native.handle);
  return covered;
}
