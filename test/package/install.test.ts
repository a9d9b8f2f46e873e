// Installs the package into empty projects. These tests need the npm registry, so they have their
// own command, `npm run test:package`.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createTempDirectory, readText, root } from '../support/files.ts';

const dataDirectory = process.env.TSGN_DATA;
const inputArguments = dataDirectory
  ? [
      join(dataDirectory, 'etherg', 'Ethereum6_TN'),
      '--per-file',
      '--labels',
      join(dataDirectory, 'etherg', 'label6.Label'),
    ]
  : [join(root, 'examples', 'ledger.csv'), '--labels', join(root, 'examples', 'labels.csv')];
/** Excludes the variables that `npm run` sets, which would configure the nested npm commands. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name)),
);
const getToolPath = (name: string) => join(root, 'node_modules', '.bin', name);

/** TypeScript that compiles to `import` in an .mts file and to `require` in a .cts file. */
const consumerSource = `
import { loadDetector, readGraphs, type Verdict } from 'tsgn';

async function printStatus(): Promise<void> {
  using graphs = await readGraphs('node_modules/tsgn/examples/export.csv');
  const verdicts: Verdict[] = await (await loadDetector()).score(graphs);
  console.log(verdicts[0]?.status);
}
void printStatus();
`;

function installPackage(specifier: string, flags: string[] = [], extraEnv = {}) {
  const cwd = createTempDirectory({
    'package.json': '{}',
    'esm.mts': consumerSource,
    'cjs.cts': consumerSource,
  });
  const runCommand = (command: string, ...args: string[]) =>
    execFileSync(command, args, {
      cwd,
      encoding: 'utf8',
      env: { ...env, ...extraEnv },
      stdio: 'pipe',
      maxBuffer: Infinity,
    });
  runCommand(
    'npm',
    'install',
    '--prefer-offline',
    '--no-audit',
    ...flags,
    specifier,
    '@types/node@26',
  );
  return { cwd, runCommand };
}

function expectCliWorks({ cwd, runCommand }) {
  const runCli = (...args: string[]) =>
    runCommand(join(cwd, 'node_modules', '.bin', 'tsgn'), ...args);
  const exportPath = join('node_modules', 'tsgn', 'examples', 'export.csv');

  runCli('build', ...inputArguments, '--variant', 'temporal', '--out', 'out');
  expect(JSON.parse(readText(cwd, 'out', 'manifest.json')).edges).toBeGreaterThan(0);
  expect(runCli('features', ...inputArguments)).toMatch(/^graph,variant,nodes/);
  const evaluation = JSON.parse(
    runCli('evaluate', ...inputArguments, '--method', 'handcrafted', '--repeats', '20', '--json'),
  );
  expect(evaluation.f1.mean).toBeGreaterThan(0.7);
  expect(runCli('score', exportPath)).toContain(',flagged,');
  runCli('view', exportPath, '--out', 'page.html');
  expect(readText(cwd, 'page.html')).toContain('<script');
}

function expectLibraryWorks({ cwd, runCommand }) {
  const compilerFlags = ['--strict', '--module', 'node20', '--types', 'node'];
  runCommand(getToolPath('tsc'), ...compilerFlags, 'esm.mts', 'cjs.cts');
  expect(readText(cwd, 'cjs.cjs')).toMatch(/require\(["']tsgn["']\)/);
  const bundlerFlags = ['--bundle', '--platform=node', '--format=esm', '--external:tsgn'];
  runCommand(getToolPath('esbuild'), 'esm.mts', ...bundlerFlags, '--outfile=bundle.mjs');
  for (const script of ['esm.mjs', 'cjs.cjs', 'bundle.mjs'])
    expect(runCommand(process.execPath, script), `output of ${script}`).toBe('flagged\n');
}

describe('the packed tarball', () => {
  const { version } = JSON.parse(readText(root, 'package.json'));
  let tarballDirectory: ReturnType<typeof mkdtempDisposableSync> | undefined;
  let tarballPath: string;
  beforeAll(() => {
    tarballDirectory = mkdtempDisposableSync(join(tmpdir(), 'tsgn-test-'));
    tarballPath = join(tarballDirectory.path, `tsgn-${version}.tgz`);
    const args = ['pack', '--pack-destination', tarballDirectory.path];
    execFileSync('npm', args, { cwd: root, env, stdio: 'pipe' });
  });
  afterAll(() => tarballDirectory?.remove());

  test('installs without a compiler, with or without install scripts', () => {
    const project = installPackage(tarballPath, ['--ignore-scripts'], {
      CC: 'false',
      CXX: 'false',
    });
    expectCliWorks(project);
    expectLibraryWorks(project);

    expect(project.runCommand('npm', 'rebuild', '--foreground-scripts')).toMatch(/tsgn@.* install/);
    const hasPath = (path: string) => existsSync(join(project.cwd, 'node_modules', 'tsgn', path));
    expect(hasPath('build')).toBe(false);
    expect(hasPath('spark/tsgn_spark/routing.py')).toBe(true);
    expect(project.runCommand(process.execPath, 'esm.mjs')).toBe('flagged\n');
  });

  // attw's CommonJS resolution modes predate require() of ES modules, which is tested above.
  test.each([
    ['publint', 'run', '--strict'],
    ['attw', '--profile', 'esm-only'],
  ])('passes %s', (tool, ...args) => {
    const { status, stdout } = spawnSync(getToolPath(tool), [...args, tarballPath], {
      encoding: 'utf8',
    });
    expect(status, `${tool} printed: ${stdout}`).toBe(0);
  });
});

test('installing from a git URL builds the package', () => {
  // Commits the working tree to a new repository, so that uncommitted changes are tested too.
  const repository = createTempDirectory();
  const runGit = (...args: string[]) =>
    execFileSync('git', args, { cwd: repository, stdio: 'pipe' });
  runGit('init');
  runGit('--work-tree', root, 'add', '--all');
  runGit('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Test');
  const project = installPackage(`git+file://${repository}`);
  expectCliWorks(project);
  expectLibraryWorks(project);
});
