import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { prefetch } from '../util/concurrency.ts';
import { integerConstants } from '../util/constants.ts';
import { convertNativeError, TsgnError } from '../util/errors.ts';
import { checkInteger } from '../util/validation.ts';
import { addon, type Handle } from './addon/index.ts';

/** The pipeline stage of a progress report. `job` spans the others, and counts batches of graphs. */
export type Stage = 'job' | 'read' | 'extract' | 'map' | 'describe' | 'trace' | 'learn' | 'write';

/** `done` and `total` share a unit that depends on the stage; use their ratio. */
export interface Progress {
  stage: Stage;
  done: number;
  total: number;
}

/** The options that every long-running call accepts. */
export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** The maximum thread count. Default: all cores. No result depends on it. */
  threads?: number;
}

const progressIntervalMs = 100;
/** The longest time for which the library's JavaScript runs before it yields to the event loop. */
const timeSliceMs = 2;
const coreCount = availableParallelism();

export function getThreadCount({ threads }: CallOptions): number {
  return threads === undefined
    ? Math.min(coreCount, integerConstants.maxThreads)
    : checkInteger('threads', threads, 1, integerConstants.maxThreads);
}

/** Returns the signal and thread count alone, for a step that is too short to report progress. */
export function omitProgress({ signal, threads }: CallOptions): CallOptions {
  return { signal, threads };
}

/** Overlaps the production of `source` with its consumption, unless the call has one thread. */
export function overlapStages<Item>(
  source: AsyncIterable<Item>,
  options: CallOptions,
  discard: (item: Item) => void = () => {},
): AsyncIterable<Item> {
  return getThreadCount(options) === 1 ? source : prefetch(source, discard);
}

/** Returns call options that report progress as step `stepIndex` of `stepCount` equal steps. */
export function scaleProgress(
  options: CallOptions,
  stepIndex: number,
  stepCount: number,
): CallOptions {
  const { onProgress } = options;
  return {
    ...omitProgress(options),
    onProgress:
      onProgress &&
      (({ stage, done, total }) =>
        onProgress({ stage, done: stepIndex * total + done, total: stepCount * total })),
  };
}

export function throwIfAborted({ signal }: CallOptions): void {
  if (!signal?.aborted) return;
  throw new TsgnError('ABORTED', 'The call was aborted.', { cause: signal.reason });
}

/** The end of the current time slice. It is global, so that consecutive calls share one slice. */
let deadline = 0;

async function yieldToEventLoop(): Promise<void> {
  // After an I/O callback, the first immediate runs before the timers and the next poll phase.
  await setImmediate();
  await setImmediate();
  deadline = performance.now() + timeSliceMs;
}

/** Calls `report` periodically until `work` settles. If `report` throws, calls `cancel` and rethrows. */
export async function reportProgressUntil<Result>(
  work: Promise<Result>,
  report: (() => void) | undefined,
  cancel?: () => void,
): Promise<Result> {
  if (!report) return work;
  const errors: unknown[] = [];
  const timer = setInterval(() => {
    try {
      report();
    } catch (error) {
      errors.push(error);
      cancel?.();
    }
  }, progressIntervalMs);
  await work.catch(() => {});
  clearInterval(timer);
  if (errors.length > 0) throw errors[0];
  return work;
}

/** Runs one task on the core's thread pool, with the caller's progress callback and abort signal. */
export async function runTask<Result>(
  stage: Stage,
  options: CallOptions,
  start: (task: Handle<'task'>) => Promise<Result>,
): Promise<Result> {
  throwIfAborted(options);
  const { signal, onProgress } = options;
  const task = addon.createTask(getThreadCount(options));
  const cancel = () => addon.cancelTask(task);
  const report = () => {
    const { done, total } = addon.getTaskProgress(task);
    if (total > 0) onProgress?.({ stage, done, total });
  };
  signal?.addEventListener('abort', cancel);
  try {
    const startMs = performance.now();
    const result = await reportProgressUntil(start(task), onProgress && report, cancel);
    // A large result triggers garbage collection, so the caller continues in a new time slice.
    if (performance.now() - startMs > timeSliceMs) await yieldToEventLoop();
    if (onProgress) report();
    throwIfAborted(options);
    return result;
  } catch (error) {
    throwIfAborted(options);
    throw convertNativeError(error);
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}

/** Frees a handle on the core's thread pool, because freeing a large one would block the event loop. */
export function releaseOnPool(handle: Handle<string>): Promise<void> {
  return runTask('read', {}, (task) => addon.releaseOnPool(task, handle));
}

/** Makes a synchronous call into the core, and converts its error to a `TsgnError`. */
export function callNative<Result>(call: () => Result): Result {
  try {
    return call();
  } catch (error) {
    throw convertNativeError(error);
  }
}

/** Returns a function for long loops to await. It yields to the event loop once per time slice. */
export function createEventLoopYielder(options: CallOptions): () => Promise<void> | undefined {
  const yieldAndCheckSignal = async () => {
    await yieldToEventLoop();
    throwIfAborted(options);
  };
  return () => (performance.now() < deadline ? undefined : yieldAndCheckSignal());
}
