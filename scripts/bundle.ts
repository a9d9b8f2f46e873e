// Bundles the library and the CLI, because loading hundreds of modules takes longer than a small job.

import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { appendLicenses } from './append-licenses.ts';
import { bundlePage } from './bundle-page.ts';

const commonOptions: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  outdir: 'dist',
  logLevel: 'warning',
};

/**
 * Leaves packages external, except those that every command or every columnar output would load as
 * dozens of modules. The tables that the library returns still come from the installed Flechette.
 */
const externalPackages: Plugin = {
  name: 'external-packages',
  setup: (builder) =>
    builder.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      const isInlined =
        kind === 'entry-point' ||
        /^(commander|hyparquet|hyparquet-writer)(\/|$)/.test(path) ||
        importer.endsWith('arrow-metadata.ts');
      return isInlined ? undefined : { path, external: true };
    }),
};

async function bundleScripts(options: BuildOptions, ...plugins: Plugin[]): Promise<void> {
  const { metafile } = await build({
    ...commonOptions,
    ...options,
    plugins: [...plugins, externalPackages],
    metafile: true,
  });
  appendLicenses(metafile);
}

/** Makes the CLI import the library's bundle instead of containing a copy of it. */
const externalLibrary: Plugin = {
  name: 'external-library',
  setup: (builder) =>
    builder.onResolve({ filter: /^(\.\.\/)+index\.ts$/ }, () => ({
      path: '../index.js',
      external: true,
    })),
};

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  // Splitting keeps a dynamically imported module, and the packages that it imports, lazy.
  bundleScripts({ entryPoints: ['src/index.ts'], splitting: true }),
  bundleScripts({
    entryPoints: {
      'network-compiler': 'src/methods/neural/compiler/main.ts',
      'converter-process': 'src/read/containers/converter-process.ts',
    },
  }),
  ...['view', 'charts', 'trace'].map(bundlePage),
]);

// The CLI's method flags come from the library's descriptors. Evaluating them here, which needs the
// addon, lets --help run without the library or the addon.
const library: { describeMethods(): unknown } = await import(pathToFileURL('dist/index.js').href);
await bundleScripts(
  {
    entryPoints: { 'cli/main': 'src/cli/main.ts' },
    define: { METHOD_CATALOG: JSON.stringify(library.describeMethods()) },
  },
  externalLibrary,
);
