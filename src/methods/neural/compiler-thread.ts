import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../runtime/addon/index.ts';
import { createInternalError, getErrorMessage, TsgnError } from '../../util/errors.ts';
import { Message } from '../../util/message.ts';
import type { JobName, JobReply, JobRequest, JobResult } from './compiler/main.ts';

async function runOnNewThread<Name extends JobName>(
  name: Name,
  request: JobRequest<Name>,
): Promise<JobResult<Name>> {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const { promise, resolve, reject } = Promise.withResolvers<JobReply<Name>>();
  // The host process's flags, such as --input-type, must not apply to the worker.
  new Worker(join(packageRoot, 'dist', 'network-compiler.js'), {
    workerData: { name, request },
    execArgv: [],
  })
    .once('message', resolve)
    .once('error', (cause) => {
      const message = `The network compiler failed: ${getErrorMessage(cause)}`;
      reject(createInternalError(message, { cause }));
    });
  const reply = await promise;
  if ('result' in reply) return reply.result;
  throw new TsgnError(reply.code, new Message(reply.messageParts), reply.details);
}

/** The last job of each queue. There is one queue for each core except the event loop's. */
const queues: Promise<unknown>[] = [];
const queueCount = Math.max(1, availableParallelism() - 1);

/** Runs a job on a worker thread, because encoding a network would block the event loop for 100 ms. */
export function runCompiler<Name extends JobName>(
  name: Name,
  request: JobRequest<Name>,
): Promise<JobResult<Name>> {
  const previous = queues.length < queueCount ? undefined : queues.shift();
  const job = Promise.resolve(previous).then(() => runOnNewThread(name, request));
  // A queue must not retain the job's result or its error.
  queues.push(job.then(() => undefined).catch(() => {}));
  return job;
}
