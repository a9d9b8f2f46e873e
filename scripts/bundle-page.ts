// Bundles a page's script and styles, which the library inlines in each HTML file that it writes.

import { build } from 'esbuild';
import { appendLicenses } from './append-licenses.ts';

export async function bundlePage(name: string): Promise<void> {
  const { metafile } = await build({
    entryPoints: ['ts', 'css'].map((extension) => `pages/${name}/${name}.${extension}`),
    outdir: 'dist/pages',
    bundle: true,
    minify: true,
    metafile: true,
    target: 'es2023',
    logLevel: 'warning',
  });
  appendLicenses(metafile);
}
