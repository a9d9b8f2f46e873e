// Workbooks and Arrow files are decoded in a child process with a bounded heap. A damaged length field
// can make a decoder allocate until V8 aborts, and decoding would block the event loop.

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { packageRoot } from '../../runtime/addon/index.ts';
import type { CallOptions } from '../../runtime/task.ts';
import { type ErrorCode, TsgnError } from '../../util/errors.ts';
import type { InputFile } from '../files/input-files.ts';

export interface ConversionRequest {
  file: InputFile;
  /** The prefix of the path of each table's CSV file. */
  pathPrefix: string;
}

export interface ConvertedTable {
  name: string;
  path: string;
  bytes: number;
}

export type ConversionResponse =
  { tables: ConvertedTable[] } | { error: { code: ErrorCode; message: string } };

const minHeapMegabytes = 128;
const heapBytesPerInputByte = 16;

/** Converts one file at a time, in a child process that is reused until the converter is disposed. */
export class Converter implements AsyncDisposable {
  readonly #options: CallOptions;
  #child: ChildProcess | undefined;
  #closed: Promise<unknown> | undefined;
  #heapMegabytes = 0;

  constructor(options: CallOptions) {
    this.#options = options;
  }

  /** `inputBytes` is the size of the data that the decoder holds on its heap. */
  async convert(request: ConversionRequest, inputBytes: number): Promise<ConvertedTable[]> {
    const requiredMegabytes = minHeapMegabytes + (heapBytesPerInputByte * inputBytes) / 1e6;
    if (requiredMegabytes > this.#heapMegabytes) await this.#stopProcess();
    const child =
      this.#child ?? (await this.#startProcess(2 ** Math.ceil(Math.log2(requiredMegabytes))));
    child.send(request);
    const messageReceived = once(child, 'message', { signal: this.#options.signal });
    const response: ConversionResponse | undefined = await Promise.race([
      messageReceived.then(([message]) => message),
      this.#closed?.then(() => undefined),
    ]);
    if (!response)
      throw new Error(`the file is corrupt, or needs over ${this.#heapMegabytes} MB to decode`);
    if ('error' in response) throw new TsgnError(response.error.code, response.error.message);
    return response.tables;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#stopProcess();
  }

  /** Resolves once the child process has exited, so that no file is still being written. */
  async #stopProcess(): Promise<void> {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
    await this.#closed;
  }

  async #startProcess(heapMegabytes: number): Promise<ChildProcess> {
    const { fork } = await import('node:child_process');
    const child = fork(join(packageRoot, 'dist', 'converter-process.js'), {
      execArgv: [`--max-old-space-size=${heapMegabytes}`],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#closed = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
    this.#heapMegabytes = heapMegabytes;
    this.#child = child;
    return child;
  }
}
