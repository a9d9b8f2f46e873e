import { statSync } from 'node:fs';
import { glob } from 'node:fs/promises';
import { sep } from 'node:path';
import { type CallOptions, createEventLoopYielder } from '../../runtime/task.ts';

export const isGlobPattern = (text: string) => /[*?[{|]|[@+!]\(/.test(text);

/**
 * Rewrites the syntax that `fs.glob` lacks: a backslash escape (except on Windows), a bare
 * alternation `(a|b)`, and a bracket expression that also matches itself, as in `export [1]/*.csv`.
 */
function normalizePattern(pattern: string): string {
  return pattern.replaceAll(
    /\\[*?[\](){}]|\[[\w. ]+\]|(?<![@?*+!])\([^()/|]*\|[^()/]*\)/g,
    (match) => {
      if (match.startsWith('(')) return `@${match}`;
      if (match.startsWith('[')) return `{${match},[[]${match.slice(1)}}`;
      return sep === '/' ? `[${match.slice(1)}]` : match;
    },
  );
}

/** False for a directory, a pipe, and a symbolic link that is broken or cyclic. */
function isRegularFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Returns the regular files that match `pattern`, in no particular order. Follows symbolic links. */
export async function expandGlob(pattern: string, options: CallOptions): Promise<string[]> {
  const yieldIfDue = createEventLoopYielder(options);
  const paths: string[] = [];
  for await (const path of glob(normalizePattern(pattern), { followSymlinks: true })) {
    if (isRegularFile(path)) paths.push(path);
    await yieldIfDue();
  }
  return paths;
}
