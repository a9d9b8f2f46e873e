// Fuzzes under ASan and UBSan: `cells` with libFuzzer, and the targets of test/fuzz/ through an addon
// that cmake-js builds. Usage: fuzz.ts [--seconds N] [--seed N] [TARGET...]

import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: 'string', default: '600' },
    seed: { type: 'string', default: String(Math.floor(Math.random() * 2 ** 31)) },
  },
});
const run = (command: string, args: string[], env: NodeJS.ProcessEnv = {}) =>
  execFileSync(command, args, { stdio: 'inherit', env: { ...process.env, ...env } });

function fuzzCells(): void {
  const directory = '.cache/fuzz-cells';
  const sources = [
    'read/amount_text',
    'read/cell',
    'read/kind_text',
    'read/status_text',
    'read/time_text',
    'read/transfer_details',
    'runtime/buffer',
    'runtime/text',
  ];
  mkdirSync(`${directory}/corpus`, { recursive: true });
  run(`clang++${process.env.LLVM_SUFFIX ?? '-22'}`, [
    '-std=c++20',
    '-O1',
    '-g1',
    '-fsanitize=fuzzer,address,undefined',
    '-fno-sanitize-recover=all',
    '-Inative/core',
    'native/fuzz/cells.cc',
    ...sources.map((name) => `native/core/${name}.cc`),
    `-o${directory}/fuzz`,
  ]);
  run(`${directory}/fuzz`, [
    `${directory}/corpus`,
    `-max_total_time=${values.seconds}`,
    `-seed=${values.seed}`,
    '-max_len=128',
    '-use_value_profile=1',
    '-verbosity=0',
    '-print_final_stats=1',
    `-artifact_prefix=${directory}/`,
  ]);
}

function fuzzThroughAddon(target: string): void {
  const directory = '.cache/fuzz-addon';
  run('cmake-js', [
    'build',
    '--debug',
    '--out',
    directory,
    '--target',
    'tsgn',
    '--parallel',
    String(availableParallelism()),
    '--log-level',
    'error',
    '--CDTSGN_SANITIZER=address,undefined',
  ]);
  const runtimes = ['libasan.so', 'libstdc++.so'].map((name) =>
    execFileSync('c++', [`-print-file-name=${name}`], { encoding: 'utf8' }).trim(),
  );
  run(
    process.execPath,
    [
      'test/fuzz/run.mjs',
      target,
      values.seed,
      'Infinity',
      values.seconds,
      `${directory}/Debug/tsgn.node`,
    ],
    {
      LD_PRELOAD: runtimes.join(' '),
      // Node does not free all of its memory at exit.
      ASAN_OPTIONS: 'detect_leaks=0',
    },
  );
}

for (const target of positionals.length > 0
  ? positionals
  : ['cells', 'files', 'loaders', 'binding']) {
  console.log(`${target}, for ${values.seconds} s from the seed ${values.seed}:`);
  if (target === 'cells') fuzzCells();
  else fuzzThroughAddon(target);
}
