// Inputs from which a call extracts graphs more than once.

import { statSync } from 'node:fs';
import { findFiles } from '../read/files/input-files.ts';
import type { Transactions } from '../read/ledger/memory/transactions.ts';
import { type ActivityMode, toPathList } from '../read/ledger/options.ts';
import { type Inputs, isInputs } from '../read/ledger/session.ts';
import type { TempDirectory } from '../runtime/temp-directory.ts';
import { getElement } from '../util/collections.ts';
import { createOptionError } from '../util/validation.ts';
import { createGraphs } from './create-graphs.ts';
import type { ReadGraphsOptions } from './from-files.ts';
import { GraphSet } from './graph-set.ts';
import { GraphStream, iterateBatches } from './graph-stream.ts';

/** Yields the graphs that the call's options select, after `overrides`, and releases each batch. */
export type GraphExtractor = (
  overrides: ReadGraphsOptions,
  activityMode: Exclude<ActivityMode, 'none'>,
) => AsyncIterable<GraphSet>;

function isPipe(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    // The reader expands a glob, and reports a missing file.
    return false;
  }
}

function createMemoryExtractor(rows: Transactions, options: ReadGraphsOptions): GraphExtractor {
  const { labels, unit, perFile, targets, since, until, columns, dateOrder, receipts, blocks } =
    options;
  const fileOption = Object.entries({
    perFile: perFile || undefined,
    targets,
    since,
    until,
    columns,
    dateOrder,
    receipts,
    blocks,
    skipBadRows: options.skipBadRows || undefined,
    labels: typeof labels === 'string' ? labels : undefined,
    unit: unit === 'ether' ? undefined : unit,
  }).find(([, value]) => value !== undefined);
  if (fileOption)
    throw createOptionError(fileOption[0], 'unset for transactions in memory', fileOption[1]);
  return async function* (overrides, activityMode) {
    using graphs = await createGraphs(rows, {
      ...options,
      ...overrides,
      labels: typeof labels === 'string' ? undefined : labels,
      unit: unit && 'ether',
      activity: activityMode === 'required' || undefined,
    });
    yield graphs;
  };
}

/** Copies the pipes among `input` and the files of `options` into `tempDirectory`. */
export async function openRereadableLedger(
  input: Inputs | Transactions,
  options: ReadGraphsOptions,
  tempDirectory: TempDirectory,
): Promise<GraphExtractor> {
  if (input instanceof GraphSet || input instanceof GraphStream)
    throw createOptionError('inputs', 'paths or transactions, and not extracted graphs', input);
  if (!isInputs(input)) return createMemoryExtractor(input, options);
  const copyPipe = async (path: string) =>
    path === '-' || isPipe(path)
      ? getElement(await findFiles([path], [], [], tempDirectory, options), 0).path
      : path;
  const copyPipes = (name: string, paths: Inputs | undefined) =>
    Array.fromAsync(toPathList(name, paths), copyPipe);
  const inputs = await copyPipes('inputs', input);
  const copied = { ...options };
  for (const name of ['targets', 'receipts', 'blocks'] as const)
    if (options[name] !== undefined) copied[name] = await copyPipes(name, options[name]);
  if (typeof options.labels === 'string') copied.labels = await copyPipe(options.labels);
  return (overrides, defaultActivity) =>
    iterateBatches(new GraphStream(inputs, { ...copied, ...overrides }), {
      threads: options.threads,
      defaultActivity,
    });
}
