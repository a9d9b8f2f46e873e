import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';

/** Returns a comment with the licences of the bundled packages, which require their inclusion. */
function formatLicenses(inputs: string[]): string {
  const directories = new Set(
    inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  const texts = [...directories].map((directory) => {
    const file = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
    return `${directory.split('node_modules/').at(-1)}\n\n${readFileSync(`${directory}/${file}`, 'utf8')}`;
  });
  // A browser would drop carriage returns, and the script would no longer match its digest.
  return `/*\n${texts.join('\n\n').replaceAll('\r', '')}*/\n`;
}

/** Appends to each script of a build the licences of the packages that it contains. */
export function appendLicenses({ outputs }: Metafile): void {
  for (const [script, { inputs }] of Object.entries(outputs)) {
    const packageInputs = Object.entries(inputs).flatMap(([path, { bytesInOutput }]) =>
      bytesInOutput > 0 && path.includes('node_modules/') ? path : [],
    );
    if (script.endsWith('.js') && packageInputs.length > 0)
      appendFileSync(script, formatLicenses(packageInputs));
  }
}
