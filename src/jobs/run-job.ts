import { join } from 'node:path';
import type { Batch } from '../extract/batches.ts';
import type { OpenGraphs } from '../extract/from-files.ts';
import type { GraphSet, Reject } from '../extract/graph-set.ts';
import { type GraphSource, openSource } from '../extract/graph-stream.ts';
import { throwIfRejected } from '../extract/rejects.ts';
import { computeDigestAsync } from '../runtime/digest.ts';
import { runInFileScope } from '../runtime/file-scope.ts';
import { type CallOptions, overlapStages } from '../runtime/task.ts';
import { type WorkDirectory, withWorkDirectory } from '../runtime/work-directory.ts';
import { convertWriteError } from '../util/errors.ts';
import { pluralize } from '../util/format.ts';
import { emitWarning, TsgnWarning, type WarningOptions } from '../util/warnings.ts';
import type { Destination } from './destination.ts';
import { Job } from './job.ts';
import type { Manifest, Part } from './manifest.ts';
import { reportRejects } from './rejects.ts';

export interface JobOptions extends CallOptions, WarningOptions {
  /** Replaces existing files, and restarts a job whose inputs or options have changed. */
  overwrite?: boolean;
}

/** The counts of the graphs, nodes and edges that were written, and the rejected graphs. */
export interface WriteResult extends Omit<Part, 'batch'> {
  rejects: Reject[];
}

/** Writes the batches of a job in one output format. */
export interface JobWriter {
  destination: Destination;
  /** The options that determine the files' contents. They are stored in the manifest. */
  options: object;
  write(job: Job, graphs: GraphSet, batch: number): Promise<WriteResult>;
  /** Does the part of `write` that needs no job, while the previous batch is being written. */
  precompute?(graphs: GraphSet): Promise<unknown>;
  /** Changes the order in which the batches are written. */
  reorder?(batches: AsyncIterable<IndexedBatch>): AsyncIterable<IndexedBatch>;
  /** Runs after the last part. A run that is killed before publication repeats it. */
  finish?(job: Job): Promise<void>;
}

export interface IndexedBatch {
  batch: number;
  graphs: GraphSet;
}

/** Loads the batches that `job` has not committed. */
async function* loadPendingBatches(
  batches: AsyncIterable<Batch>,
  job: Job,
): AsyncGenerator<IndexedBatch> {
  const completedBatches = new Set(job.parts.map(({ batch }) => batch));
  let batch = 0;
  for await (const next of batches) {
    if (!completedBatches.has(batch)) yield { batch, graphs: await next.load() };
    batch++;
  }
}

async function* precomputeBatches(
  batches: AsyncIterable<IndexedBatch>,
  writer: JobWriter,
): AsyncGenerator<IndexedBatch> {
  for await (const indexed of batches) {
    // `write` reports a failure, once the earlier batches are committed.
    await writer.precompute?.(indexed.graphs).catch(() => {});
    yield indexed;
  }
}

async function writeParts(
  job: Job,
  openGraphs: OpenGraphs,
  writer: JobWriter,
  options: JobOptions,
): Promise<Manifest> {
  if (job.parts.length > 0)
    emitWarning(
      options,
      new TsgnWarning(
        'JOB_RESUMED',
        `Resuming after ${pluralize(job.parts.length, 'finished part')}.`,
      ),
    );
  const overlap = (stage: AsyncIterable<IndexedBatch>) =>
    overlapStages(stage, options, ({ graphs }) => graphs.release());
  const loaded = overlap(loadPendingBatches(openGraphs.generateBatches(), job));
  const batches = writer.precompute ? overlap(precomputeBatches(loaded, writer)) : loaded;
  for await (const { batch, graphs } of writer.reorder?.(batches) ?? batches) {
    const { rejects, ...counts } = await writer
      .write(job, graphs, batch)
      .finally(() => graphs.release());
    await job.commit({ batch, ...counts }, [...graphs.rejects, ...rejects]);
  }
  if (job.sumParts('graphs') === 0) throwIfRejected(job.rejects);
  await writer.finish?.(job);
  return job.finish();
}

async function runOpenedJob(
  workDirectory: WorkDirectory,
  openGraphs: OpenGraphs,
  writer: JobWriter,
  options: JobOptions,
): Promise<Manifest> {
  const { destination } = writer;
  const { inputs, options: graphOptions, inputBytes } = openGraphs.getIdentity();
  const identity = {
    inputs: await computeDigestAsync(inputs, options),
    options: { graphs: graphOptions, output: writer.options },
    inputBytes: destination.shardSuffix === '' ? undefined : inputBytes,
  };
  const overwrite = options.overwrite === true;
  const job = new Job(
    workDirectory,
    destination,
    identity,
    { ...options, overwrite },
    openGraphs.listGraphNames,
  );
  let manifest = await job.begin();
  if (manifest)
    emitWarning(
      options,
      new TsgnWarning('JOB_COMPLETE', 'A previous run completed this job; no file was rewritten.'),
    );
  try {
    manifest ??= await writeParts(job, openGraphs, writer, options);
  } finally {
    if (manifest || job.sumParts('graphs') === 0) await job.discardJournal();
  }
  const rejectsPath = join(destination.directory, destination.rejectsName);
  reportRejects(manifest.rejects, manifest.graphs, options, rejectsPath);
  return manifest;
}

/** Writes the graphs of `source` in parts. Resumes a previous run with equal inputs and options. */
export async function runJob(
  source: GraphSource,
  writer: JobWriter,
  options: JobOptions,
): Promise<Manifest> {
  const { destination } = writer;
  const runInWorkDirectory = async (workDirectory: WorkDirectory) => {
    await workDirectory.reset('scratch');
    await using openGraphs = await openSource(source, options, {
      tempParentDirectory: workDirectory.getPath('scratch'),
    });
    return await runOpenedJob(workDirectory, openGraphs, writer, options);
  };
  const workPath = destination.getWorkPath(destination.shardSuffix);
  try {
    return await runInFileScope([], () =>
      withWorkDirectory(workPath, destination.name, options, runInWorkDirectory),
    );
  } catch (error) {
    throw convertWriteError(destination.name, error);
  }
}
