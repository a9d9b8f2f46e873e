// Enforces the import direction that docs/architecture.md describes. oxlint checks file cycles.

import { globSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { root } from './support/files.ts';

/** Directories under src/. A file may import from its own layer and from those before it. */
const sourceLayers = [
  ['util', 'runtime', 'duckdb', 'autodiff', 'sinks'],
  ['read/files', 'read/formats', 'read/containers', 'read/ledger', 'read/tables'],
  ['extract', 'map', 'describe', 'investigate', 'estimators'],
  ['methods/core', 'methods/flow', 'methods/handcrafted', 'methods/embeddings'],
  ['methods/rules', 'methods/neural', 'methods'],
  ['detector', 'evaluation', 'monitor', 'jobs', 'write', 'html', 'explorer'],
  ['generate', 'cluster', 'reproduce', '.', 'cli'],
].flat();

/** Directories under native/core/, in the same sense. */
const coreLayers = [
  ['runtime', 'tensor', 'read', 'extract', 'map', 'describe', 'investigate'],
  ['estimators', 'embed', 'neural', 'monitor', 'write'],
].flat();

/** Returns [file, specifier] for each match of `pattern` in the files that `glob` selects. */
function listMatches(glob: string, pattern: RegExp): string[][] {
  const matches = globSync(glob, { cwd: root })
    .map((path) => path.replaceAll('\\', '/'))
    .flatMap((path) =>
      Array.from(readFileSync(`${root}/${path}`, 'utf8').matchAll(pattern), ([, name]) => [
        path,
        name,
      ]),
    );
  expect(matches).not.toHaveLength(0);
  return matches;
}

const listImports = (glob: string) =>
  listMatches(glob, /(?:from |import\(?) ?'(\.[^']*)'/g).map(([path, specifier]) => [
    path,
    posix.join(posix.dirname(path), specifier),
  ]);

/** Returns the index of the innermost layer that contains `path`. Throws if there is none. */
function getLayerIndex(layers: string[], path: string): number {
  let directory = posix.dirname(path);
  while (!layers.includes(directory)) {
    directory = posix.dirname(directory);
    if (directory === '.') throw new Error(`${path} is in no layer.`);
  }
  return layers.indexOf(directory);
}

test('no file in src/ imports from a later layer', () => {
  const getIndex = (path) => getLayerIndex(sourceLayers, posix.relative('src', path));
  const imports = listImports('src/**/*.ts').filter(([, target]) => target !== 'package.json');
  expect(imports.filter(([path, target]) => getIndex(target) > getIndex(path))).toEqual([]);
});

test('the CLI imports only the public entry point', () => {
  const isAllowed = (target) => target.startsWith('src/cli/') || target === 'src/index.ts';
  expect(listImports('src/cli/**/*.ts').filter(([, target]) => !isAllowed(target))).toEqual([]);
});

test('the pages import only src/util/ and src/html/', () => {
  const isAllowed = (target) => /^(pages|src\/util|src\/html)\//.test(target);
  expect(listImports('pages/**/*.ts').filter(([, target]) => !isAllowed(target))).toEqual([]);
});

test('no file in the core includes a later layer or a Node header', () => {
  const glob = 'native/core/**/*.{cc,h}';
  const getIndex = (path) => getLayerIndex(coreLayers, path.replace('native/core/', ''));
  const includes = listMatches(glob, /#include "(.*)"/g);
  expect(includes.filter(([path, target]) => getIndex(target) > getIndex(path))).toEqual([]);
  const headers = listMatches(glob, /#include <(.*)>/g);
  expect(headers.filter(([, name]) => /napi|node|v8|^uv/.test(name))).toEqual([]);
});
