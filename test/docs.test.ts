// Checks the manual against the built package.
//
// Each `tsgn` line of an `sh` block, and each `js` block, is run. A page states an example's
// expected standard output either in a `text` block directly after it, or in a trailing comment on
// every `console.log` line.

import { execFile } from 'node:child_process';
import { existsSync, globSync, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import * as library from 'tsgn';
import { describe, expect, test } from 'vitest';
import { cliPath, createTempDirectory, readText, root } from './support/files.ts';

interface Example {
  source: string;
  nodeArguments: string[];
  expectedOutput?: string;
  /** The files and directories that the example must create. */
  outputPaths: string[];
}

const manualPages = ['README.md', ...globSync('docs/*.md', { cwd: root })];
const readPage = (page: string) => readText(root, page);
const findCaptures = (text: string, pattern: RegExp) =>
  Array.from(text.matchAll(pattern), (match) => match[1]);

const codeBlockPattern = /^```(\w*)\n(.*?)^```$/gms;
const removeCodeBlocks = (text: string) => text.replaceAll(codeBlockPattern, '');
const findCodeSpans = (text: string) => findCaptures(removeCodeBlocks(text), /`([^`\n]+)`/g);
/** Returns the arguments of each `tsgn` command line in `code`. */
const findCommands = (code: string) =>
  findCaptures(code, /(?:^|^\$ |&& )(?:npx )?tsgn +(.*)/gm).map((line) => line.split(/ +/));

async function runNode(nodeArguments: string[], cwd = root): Promise<string> {
  const options = { cwd, maxBuffer: Infinity };
  return (await promisify(execFile)(process.execPath, nodeArguments, options)).stdout;
}

describe('examples', () => {
  /** Examples that need an explorer or the papers' data have their own tests, with mocks. */
  const externalResourcePattern = /explorer|TSGN_DATA/i;
  /** A `text` block shows the output on a terminal, which differs from the output to a pipe. */
  const terminalArguments = ['--import', 'data:text/javascript,process.stdout.isTTY=true'];

  function parseScript(source: string): Example {
    const expectedLines = findCaptures(source, /console\.log\(.*; \/\/ (.*)/g);
    return {
      source,
      nodeArguments: ['example.mjs'],
      expectedOutput: expectedLines.length > 0 ? `${expectedLines.join('\n')}\n` : undefined,
      outputPaths: findCaptures(source, /(?:\bout: |\.save\(|\.exportOnnx\()'(.*?)'/g),
    };
  }

  function parseCommand(args: string[], expectedOutput?: string): Example {
    const source = `tsgn ${args.join(' ')}`;
    return {
      source,
      nodeArguments: [...(expectedOutput ? terminalArguments : []), cliPath, ...args],
      expectedOutput,
      outputPaths: findCaptures(source, / --(?:out|\w+-out|report) (\S+)/g),
    };
  }

  function findExamples(page: string): Example[] {
    const blocks = [...readPage(page).matchAll(codeBlockPattern)];
    return blocks
      .flatMap(([block, language, code], index) => {
        if (language === 'js') return [parseScript(code)];
        if (language !== 'sh') return [];
        const nextBlock = blocks[index + 1];
        const isFollowedByOutput =
          nextBlock?.[1] === 'text' && nextBlock.index === blocks[index].index + block.length + 2;
        return findCommands(code).map((args) =>
          parseCommand(args, isFollowedByOutput ? nextBlock[2] : undefined),
        );
      })
      .filter(({ source }) => !externalResourcePattern.test(source));
  }

  /** Creates a project directory that has the example data and the package installed. */
  function createProject(): string {
    const directory = createTempDirectory();
    mkdirSync(join(directory, 'node_modules'));
    symlinkSync(root, join(directory, 'node_modules', 'tsgn'));
    for (const path of ['examples', 'node_modules/onnxruntime-node'])
      symlinkSync(join(root, path), join(directory, path));
    return directory;
  }

  /** Returns the size of a file, or the total size of the files in a directory. */
  function getByteCount(path: string): number {
    if (statSync(path).isFile()) return statSync(path).size;
    return globSync('*', { cwd: path }).reduce(
      (total, name) => total + getByteCount(join(path, name)),
      0,
    );
  }

  test.each(manualPages.filter((page) => findExamples(page).length > 0))(
    'of %s print the documented output and write their files',
    async (page) => {
      const cwd = createProject();
      for (const { source, nodeArguments, expectedOutput, outputPaths } of findExamples(page)) {
        writeFileSync(join(cwd, 'example.mjs'), source);
        const output = await runNode(nodeArguments, cwd);
        // An example that writes no file must print something.
        const defaultMatcher = expect.stringMatching(outputPaths.length > 0 ? /^/ : /\S/);
        expect.soft(output, `output of ${source}`).toEqual(expectedOutput ?? defaultMatcher);
        for (const path of outputPaths)
          expect(getByteCount(join(cwd, path)), `${path} from ${source}`).toBeGreaterThan(0);
      }
    },
  );

  test("include the README's quick start, with its output", () => {
    expect(findExamples('README.md')[0]).toMatchObject({
      source: 'tsgn score examples/export.csv',
      expectedOutput: expect.stringContaining('flagged'),
    });
  });
});

test('every documented command and flag exists, and every command is documented', async () => {
  const findFlags = (text: string) => findCaptures(text, /(?<![\w-])(--[a-z][\w-]*)/g);
  const commandNames = findCaptures(await runNode([cliPath, '--help']), /^ {2}([a-z]+) /gm).filter(
    (name) => name !== 'help',
  );
  const flagsByCommand = new Map<string, string[]>();
  for (const name of commandNames)
    flagsByCommand.set(name, findFlags(await runNode([cliPath, name, '--help'])));
  expect(findCodeSpans(readPage('docs/cli.md'))).toEqual(expect.arrayContaining(commandNames));

  const knownFlags = new Set([
    ...flagsByCommand.values().flatMap((flags) => flags),
    ...findFlags(readText(root, 'spark', 'tsgn_job.py')),
    ...findCaptures(readText(root, 'bench', 'main.ts'), /(\w+): \{ type: /g).map(
      (name) => `--${name}`,
    ),
  ]);
  // The excluded pages document the flags of package managers, bundlers and development tools.
  const pages = manualPages.filter((page) => !/installation|architecture/.test(page));
  for (const page of pages) {
    const text = readPage(page);
    const commands = text.matchAll(codeBlockPattern).flatMap(([, , code]) => findCommands(code));
    const unknownFlags = [
      ...commands.flatMap(([name, ...args]) =>
        findFlags(args.join(' ')).filter((flag) => !flagsByCommand.get(name)?.includes(flag)),
      ),
      ...findCodeSpans(text)
        .flatMap(findFlags)
        .filter((flag) => !knownFlags.has(flag) && flag !== '--master'), // spark-submit's flag
    ];
    expect.soft(unknownFlags, page).toEqual([]);
  }
});

describe('the API reference', () => {
  const readDeclarations = (pattern: string) =>
    globSync(pattern, { cwd: root })
      .map((path) => readText(root, path))
      .join('\n');

  test('mentions every export', () => {
    const documentedNames = new Set(findCodeSpans(readPage('docs/api.md')).join(' ').split(/\W+/));
    expect([...new Set(Object.keys(library)).difference(documentedNames)]).toEqual([]);
  });

  test('mentions only identifiers that the package declares', () => {
    const declaredNames = new Set([
      ...readDeclarations('dist/**/*.d.ts').split(/\W+/),
      ...library.flowFeatureNames,
    ]);
    const pages = ['api', 'definitions', 'explorers', 'models', 'monitor', 'reports', 'service'];
    // Names from viem and ethers.
    const externalNames = new Set(['includeTransactions', 'prefetchTxs']);
    for (const page of pages.map((name) => `docs/${name}.md`)) {
      const text = readPage(page);
      const identifiers = findCaptures(findCodeSpans(text).join(' '), /\b([a-z]+[A-Z]\w*)/g);
      const unknownNames = new Set(identifiers).difference(declaredNames.union(externalNames));
      expect.soft([...unknownNames], page).toEqual([]);
    }
  });

  test('imports only names that the package exports', () => {
    const importedNames = manualPages
      .flatMap((page) => findCaptures(readPage(page), /^import \{ (.*) \} from 'tsgn'/gm))
      .flatMap((names) => names.split(', '));
    expect(Object.keys(library)).toEqual(expect.arrayContaining(importedNames));
  });

  /** Returns the cells of each table row under `heading` whose first cell is a code. */
  function findCodeRows(heading: string): string[][] {
    const sections = readPage('docs/api.md').split(/^## /m);
    const section = sections.find((text) => text.startsWith(`${heading}\n`));
    return findCaptures(section, /^\| (`[A-Z_]+`.*) \|$/gm).map((row) =>
      row.split('|').map((cell) => cell.trim().replaceAll('`', '')),
    );
  }

  test.each([
    ['Errors', 'dist/util/errors.d.ts'],
    ['Warnings', 'dist/util/warnings.d.ts'],
  ])('lists exactly the declared codes under %s', (heading, declarationPath) => {
    const declaredCodes = findCaptures(readDeclarations(declarationPath), /["']([A-Z_]+)["']/g);
    expect(new Set(findCodeRows(heading).map(([code]) => code))).toEqual(new Set(declaredCodes));
  });

  test('states which error codes are input errors', () => {
    for (const [code, , isInputError] of findCodeRows('Errors'))
      expect(new library.TsgnError(code, '').isInputError, `${code}.isInputError`).toBe(
        isInputError === 'yes',
      );
  });
});

test.each([...manualPages, 'CHANGELOG.md'])('the relative links of %s resolve', (page) => {
  const toAnchor = (heading: string) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const isBroken = (link: string) => {
    const [file, anchor] = link.split('#');
    const path = join(root, file ? join(dirname(page), file) : page);
    if (!existsSync(path)) return true;
    if (anchor === undefined) return false;
    const headings = findCaptures(removeCodeBlocks(readText(path)), /^#+ (.*)/gm);
    return !headings.map(toAnchor).includes(anchor);
  };
  const links = findCaptures(removeCodeBlocks(readPage(page)), /\]\((?!https?:)([^)]*)\)/g);
  expect(links.filter(isBroken)).toEqual([]);
});
