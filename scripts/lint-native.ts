// Runs clang-format and clang-tidy on all C++ files. LLVM_SUFFIX selects their version.

import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

const suffix = process.env.LLVM_SUFFIX ?? '-22';
const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { stdio: 'inherit' });
const files = readdirSync('native', { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.(cc|h|cu|cuh)$/.test(name))
  .map((name) => `native/${name}`);

run(`clang-format${suffix}`, '--dry-run', '--Werror', ...files);
run('cmake-js', 'configure', '--out', '.cache/tidy', '--log-level', 'error');
run(`run-clang-tidy${suffix}`, '-quiet', '-p', '.cache/tidy');
