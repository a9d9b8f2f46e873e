import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Benchmark from 'benchmark';

export interface Timing {
  seconds: number;
  /** The peer was killed at its timeout, which is `seconds`, and has no answer. */
  isTimedOut?: boolean;
  answer?: number[];
}

const root = dirname(import.meta.dirname);
export const cliPath = join(root, 'dist', 'cli', 'main.js');
const python = process.env.TSGN_PYTHON ?? 'python3';

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** Returns the median seconds of one call, sampled for about a second. */
export function timeCall(call: () => unknown, minSamples = 5): Promise<number> {
  return new Promise((resolve, reject) => {
    const benchmark = new Benchmark({
      defer: true,
      minSamples,
      maxTime: 1,
      fn: (deferred: Benchmark.Deferred) => {
        Promise.resolve()
          .then(call)
          .then(() => deferred.resolve(), reject);
      },
      onComplete: () => resolve(median(benchmark.stats.sample)),
    });
    benchmark.run();
  });
}

function runProcess(
  command: string,
  args: string[],
  timeoutSeconds?: number,
  allowsRejection = false,
) {
  const start = performance.now();
  const timeout = timeoutSeconds && timeoutSeconds * 1000;
  const result = spawnSync(command, args, {
    encoding: 'utf8',
    timeout,
    killSignal: 'SIGKILL',
    maxBuffer: Infinity,
  });
  const seconds = (performance.now() - start) / 1000;
  const isTimedOut =
    result.error !== undefined && 'code' in result.error && result.error.code === 'ETIMEDOUT';
  const isRejected = allowsRejection && result.status === 2 && /^tsgn: Graph /m.test(result.stderr);
  if (result.status !== 0 && !isTimedOut && !isRejected)
    throw new Error(`${command} ${args.join(' ')} failed:\n${result.stderr}`);
  return { seconds, isTimedOut, isRejected, stdout: result.stdout, stderr: result.stderr };
}

/** The versions of the Python peers, or undefined if one is not installed. */
export const peerVersions = (() => {
  const names = 'scipy igraph networkx sklearn lightgbm gensim pandas pyarrow';
  const script = `print(', '.join(f'{n} {__import__(n).__version__}' for n in '${names}'.split()))`;
  const { status, stdout } = spawnSync(python, ['-c', script], { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
})();

/** Runs a script of peers/. Unless the script prints its own time, the process's time is returned. */
export function timePeer(
  script: string,
  args: (string | number)[],
  timeoutSeconds?: number,
): Timing | undefined {
  if (!peerVersions) return undefined;
  // The timeout is extended by the start-up time, so that `limitSeconds` is a true lower bound.
  const startupSeconds = 5;
  const { seconds, isTimedOut, stdout } = runProcess(
    python,
    [join(root, 'bench', 'peers', `${script}.py`), ...args.map(String)],
    timeoutSeconds && timeoutSeconds + startupSeconds,
  );
  if (isTimedOut) return { seconds: timeoutSeconds ?? seconds, isTimedOut: isTimedOut };
  const printed: Partial<Timing> = JSON.parse(stdout);
  return { seconds, ...printed };
}

/** Returns the process time of a script of peers/, or undefined if Python cannot import `module`. */
export function timePythonProcess(
  module: string,
  script: string,
  args: string[],
): Timing | undefined {
  if (spawnSync(python, ['-c', `import ${module}`]).status !== 0) return undefined;
  const path = join(root, 'bench', 'peers', `${script}.py`);
  return { seconds: runProcess(python, [path, ...args]).seconds };
}

/** Runs the CLI once. A graph over a limit sets `isRejected` instead of throwing. */
export const runCli = (args: string[], timeoutSeconds: number) =>
  runProcess(process.execPath, [cliPath, ...args], timeoutSeconds, true);

/** Returns the median time of the CLI process, and its resource usage. `prepare` precedes each run. */
export function timeCli(
  args: string[],
  runCount: number,
  prepare: () => void,
): { seconds: number; peakBytes: number; serialShare: string } {
  const results = Array.from({ length: runCount }, () => {
    prepare();
    return runProcess(process.execPath, [cliPath, ...args, '--resource-usage']);
  });
  const readNumbers = (pattern: RegExp) =>
    results.map(({ stderr }) => Number(pattern.exec(stderr)?.[1]));
  const serialPercent = median(readNumbers(/^Serial share: ([\d.]+)%/m));
  return {
    seconds: median(results.map(({ seconds }) => seconds)),
    peakBytes: 1e6 * Math.max(...readNumbers(/^Peak memory: (\d+) MB/m)),
    serialShare: Number.isNaN(serialPercent) ? 'one core' : `${serialPercent}%`,
  };
}

/** Removes a job's table and its manifest, so that the job runs again. */
export function removeTable(path: string): void {
  for (const suffix of ['', '.manifest.json']) rmSync(path + suffix, { force: true });
}

/** Returns the median seconds of a process that runs `sql` in DuckDB. */
export function timeQueryProcess(sql: string, runCount: number): number {
  const script = join(root, 'bench', 'peers', 'duckdb-query.ts');
  const runOnce = () => runProcess(process.execPath, [script, sql]).seconds;
  return median(Array.from({ length: runCount }, runOnce));
}

/** Returns `timing` if the peer's answer equals `expected`, and throws otherwise. */
export function verifyAnswer(
  timing: Timing | undefined,
  expected: number[],
  name: string,
): Timing | undefined {
  for (const [index, value] of timing?.answer?.entries() ?? []) {
    const ours = expected[index] ?? NaN;
    // The first value is an exact count; the others are floating-point sums.
    if (Math.abs(value - ours) <= (index === 0 ? 0 : 1e-5 * Math.abs(ours))) continue;
    throw new Error(
      `${name} answered ${timing?.answer?.join(', ')}, and tsgn ${expected.join(', ')}.`,
    );
  }
  return timing;
}

const cpuTimeHook = `data:text/javascript,process.on('exit', () => {
  const { user, system } = process.cpuUsage();
  process.stderr.write('CPU microseconds: ' + (user + system));
})`;

/** Runs Node.js once with `args`, and returns the wall and CPU time of the process. */
export function timeNodeProcess(args: string[]) {
  const { seconds, stdout, stderr } = runProcess(process.execPath, [
    '--import',
    cpuTimeHook,
    ...args,
  ]);
  return { seconds, cpuSeconds: Number(/CPU microseconds: (\d+)/.exec(stderr)?.[1]) / 1e6, stdout };
}

let hasTorch: boolean | undefined;

/** Returns the output of a script of peers/, or undefined without PyTorch Geometric. */
export async function runTorchPeer(
  script: string,
  prepare: () => Promise<string[]>,
): Promise<string | undefined> {
  hasTorch ??= spawnSync(python, ['-c', 'import torch_geometric']).status === 0;
  if (!hasTorch) return undefined;
  return runProcess(python, [join(root, 'bench', 'peers', `${script}.py`), ...(await prepare())])
    .stdout;
}
