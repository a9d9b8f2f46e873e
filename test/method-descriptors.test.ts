import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import {
  describeMethods,
  evaluate,
  ignoredOptions,
  learnsVectors,
  methodNames,
  readGraphs,
  train,
} from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, readText, root } from './support/files.ts';
import { saveModel } from './support/networks.ts';

const catalog = describeMethods();
const graphs = await readGraphs('examples/ledger.csv', { labels: 'examples/labels.csv' });

test('the catalog lists every method, and survives a JSON round trip', () => {
  expect(catalog.methods.map(({ name }) => name)).toEqual(methodNames);
  expect(JSON.parse(JSON.stringify(catalog))).toEqual(catalog);
});

test.each(catalog.methods)('$name validates each option against its range', async (method) => {
  for (const { name, expected } of method.options) {
    await expect(evaluate(graphs, { method: method.name, [name]: -1 })).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option: name,
      expected,
      received: -1,
    });
  }
});

test.each(['handcrafted', 'deepkernel', 'density', 'repeat'])(
  'a %s model stores the defaults of its descriptor',
  async (method) => {
    const { options } = catalog.methods.find(({ name }) => name === method);
    const defaults = options.flatMap((option) =>
      option.default === undefined ? [] : [[option.name, option.default]],
    );
    const { settings } = JSON.parse(
      readText(await saveModel(await train(graphs, { method }))),
    ).model;
    expect(Object.entries(settings)).toEqual(expect.arrayContaining(defaults));
  },
);

test.each([
  [{ trees: 5, epochs: 2, device: 'cpu' }, ['epochs']],
  [{ method: 'graph2vec', window: 3, epochs: 2 }, ['window']],
  [{ method: 'u2gnn', trees: 5, clusters: 4 }, ['clusters']],
  [{ method: 'u2gnn', trees: 5, classifier: 'network' }, ['trees']],
  [{ method: 'mcgc', slices: 4, prefilter: true, ratio: 'amount' }, ['slices']],
  [{ model: {}, method: 'flow', trees: 5, ratio: 'amount' }, ['method', 'trees']],
])('ignoredOptions(%j) is %j', (options, expected) => {
  expect(ignoredOptions(options)).toEqual(expected);
});

test('learnsVectors is true for the networks, without a prefilter', () => {
  const networks = ['diffpool', 'u2gnn', 'tegdetector', 'i2bgnn', 'mcgc'];
  expect(methodNames.filter((method) => learnsVectors({ method }))).toEqual(networks);
  expect(learnsVectors({ method: 'mcgc', prefilter: true })).toBe(false);
});

test('train --help lists every option, without the library or the addon', () => {
  const directory = createTempDirectory();
  for (const path of ['package.json', 'dist/cli/main.js'])
    cpSync(join(root, path), join(directory, path));
  symlinkSync(join(root, 'node_modules'), join(directory, 'node_modules'), 'junction');
  const args = [join(directory, 'dist/cli/main.js'), 'train', '--help'];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect(status).toBe(0);
  const { methods, ...sharedOptions } = catalog;
  const options = [...methods.map((method) => method.options), ...Object.values(sharedOptions)];
  for (const { name } of options.flat())
    expect(stdout).toContain(`  --${name.replaceAll(/[A-Z]/g, '-$&').toLowerCase()} `);
  expect(stdout.replaceAll(/\s+/g, ' ')).toContain('layer (default: 16; 32 for i2bgnn)');
});
