// The entry point of the compiler thread, which is the only one that loads the ONNX encoder.

import { parentPort, workerData } from 'node:worker_threads';
import {
  createInternalError,
  type DiagnosticDetails,
  type ErrorCode,
  getErrorMessage,
  TsgnError,
} from '../../../util/errors.ts';
import type { MessagePart } from '../../../util/message.ts';
import { exportOnnx, listExportInputs } from './export.ts';
import { compileNetwork } from './programs.ts';

const jobFunctions = { compileNetwork, exportOnnx, listExportInputs };

export type JobName = keyof typeof jobFunctions;
export type JobRequest<Name extends JobName> = Parameters<(typeof jobFunctions)[Name]>[0];
export type JobResult<Name extends JobName> = ReturnType<(typeof jobFunctions)[Name]>;
export type JobReply<Name extends JobName> =
  | { result: JobResult<Name> }
  | { code: ErrorCode; messageParts: readonly MessagePart[]; details: DiagnosticDetails };

const jobs: { [Name in JobName]: (request: JobRequest<Name>) => JobResult<Name> } = jobFunctions;

function runJob<Name extends JobName>(job: {
  name: Name;
  request: JobRequest<Name>;
}): JobReply<Name> {
  try {
    return { result: jobs[job.name](job.request) };
  } catch (cause) {
    const { code, template, expected, received } =
      cause instanceof TsgnError ? cause : createInternalError(getErrorMessage(cause));
    const details = expected === undefined ? {} : { expected, received };
    return { code, messageParts: template.parts, details };
  }
}

parentPort?.postMessage(runJob(workerData), []);
