// Writes an HTML file with inline script, styles and data. Its CSP blocks every network request.

import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type TextOutput, writeTextChunks } from '../sinks/text-output.ts';

/** `name` is a bundle from pages/, which renders `data` and never interprets it as markup. */
export async function writePage(
  name: 'view' | 'charts' | 'trace',
  data: object,
  output: TextOutput,
): Promise<void> {
  checkOptionNames(output);
  const readBundle = (extension: string) =>
    readFile(join(packageRoot, 'dist', 'pages', `${name}.${extension}`), 'utf8');
  const [script, styles] = await Promise.all([readBundle('js'), readBundle('css')]);
  const digest = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; script-src 'sha256-${digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
  const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>tsgn</title>
<style>${styles}</style>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</html>
`;
  await writeTextChunks([page], output);
}
