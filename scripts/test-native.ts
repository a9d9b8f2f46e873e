// Builds the core's tests with cmake-js under each sanitizer, and runs them.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';

const sanitizers =
  process.argv.length > 2 ? process.argv.slice(2) : ['thread', 'address,undefined'];
const exits: Promise<unknown[]>[] = [];
for (const sanitizer of sanitizers) {
  const directory = `.cache/${sanitizer.replace(',', '-')}`;
  const flags = [
    '--debug',
    '--out',
    directory,
    '--target',
    'core_tests',
    '--parallel',
    String(availableParallelism()),
  ];
  execFileSync(
    'cmake-js',
    ['build', ...flags, '--log-level', 'error', `--CDTSGN_SANITIZER=${sanitizer}`],
    { stdio: ['ignore', 'ignore', 'inherit'] },
  );
  // The tests use about one core, so they run during the next build.
  exits.push(once(spawn('./core_tests', { cwd: directory, stdio: 'inherit' }), 'exit'));
}
for (const [index, [status, signal]] of (await Promise.all(exits)).entries()) {
  console.log(`Under -fsanitize=${sanitizers[index]}: exit status ${String(status ?? signal)}`);
  if (status !== 0) process.exitCode = 1;
}
