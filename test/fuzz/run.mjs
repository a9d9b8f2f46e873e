// Usage: run.mjs TARGET FIRST_SEED CASES SECONDS [ADDON]. Runs in a separate process, and writes the
// current case's seed to a file, so that a crash can be reproduced.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createBindingTarget } from './binding.mjs';
import { createFileTarget } from './files.mjs';
import { createLoaderTarget } from './loaders.mjs';
import { createRandom } from './mutator.mjs';

const [name, firstSeed, caseCount, seconds, addonPath] = process.argv.slice(2);
const require = createRequire(import.meta.url);
const root = resolve(import.meta.dirname, '..', '..');
const loadAddon = require('node-gyp-build');
const addon = addonPath ? require(resolve(addonPath)) : loadAddon(root);
require.cache[require.resolve('node-gyp-build')].exports = () => addon;

const directory = mkdtempSync(join(tmpdir(), `tsgn-fuzz-${name}-`));
process.chdir(directory);
const runCase = await {
  binding: createBindingTarget,
  files: createFileTarget,
  loaders: createLoaderTarget,
}[name](await import('tsgn'), directory, addon);
const outcomes = { accepted: 0, rejected: 0 };
for (
  let count = 0;
  count < Number(caseCount) && performance.now() < 1000 * Number(seconds);
  count++
) {
  const seed = Number(firstSeed) + count;
  writeFileSync(join(directory, 'seed'), String(seed));
  try {
    outcomes[await runCase(createRandom(seed))]++;
  } catch (error) {
    console.error(`Seed ${seed}:`, error);
    process.exitCode = 1;
  }
}
process.chdir(root);
rmSync(directory, { recursive: true, force: true });
console.log(
  JSON.stringify({
    ...outcomes,
    cpuSeconds: Math.round(Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1e6),
  }),
);
