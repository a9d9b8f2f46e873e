// Runs the GPU tests on the mock CUDA host of native/mock/. That covers the core's buckets, graph
// replay, synchronization and recovery from a failed allocation, and the core's own kernels on one lane.

import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, globSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, root } from './support/files.ts';

const libraryPath = join('bin', 'napi-v6', 'linux', process.arch, 'libonnxruntime.so.1');

/** Resolves the package onnxruntime-node to the directory of this module. */
const hookSource = `
import { registerHooks } from 'node:module';
const mocked = { url: new URL('package.json', import.meta.url).href, shortCircuit: true };
registerHooks({
  resolve: (specifier, context, next) =>
    specifier === 'onnxruntime-node/package.json' ? mocked : next(specifier, context),
});`;

function createMockEnvironment() {
  const directory = createTempDirectory({ 'hook.mjs': hookSource, 'nvidia-smi': '#!/bin/sh\n' });
  chmodSync(join(directory, 'nvidia-smi'), 0o755);
  const driverPath = join(directory, 'libcuda.so.1');
  const sources = globSync(join(root, 'native', 'mock', '*.cc'));
  execFileSync('c++', [
    '-std=c++20',
    '-O1',
    '-fno-strict-aliasing',
    '-shared',
    '-fPIC',
    ...sources,
    '-o',
    driverPath,
  ]);
  symlinkSync(driverPath, join(directory, 'libnvrtc.so.13'));
  mkdirSync(dirname(join(directory, libraryPath)), { recursive: true });
  symlinkSync(driverPath, join(directory, libraryPath));
  return {
    ...process.env,
    PATH: `${directory}:${process.env.PATH}`,
    LD_LIBRARY_PATH: directory,
    NODE_OPTIONS: `--import="${join(directory, 'hook.mjs')}"`,
    TSGN_MOCKED_LIBRARY: join(root, 'node_modules', 'onnxruntime-node', libraryPath),
  };
}

/** One network of each batch layout, and the quick tests. The others take 40 s on a CPU. */
const testNames = [
  'diffpool.*tsgn',
  'u2gnn.*tsgn',
  'i2bgnn',
  'mcgc.*width',
  'too little memory',
  'can exit',
  'auto chooses',
  'does not exist',
];

test.runIf(process.platform === 'linux')('the GPU tests pass on a mock CUDA host', () => {
  const flags = ['--test', '--test-reporter=tap', `--test-name-pattern=${testNames.join('|')}`];
  const { stdout } = spawnSync(process.execPath, [...flags, 'test/gpu/networks.test.mjs'], {
    cwd: root,
    env: createMockEnvironment(),
    encoding: 'utf8',
    timeout: 280_000,
  });
  expect(stdout).toContain(`# pass ${testNames.length}\n# fail 0\n`);
});
