import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import duckdb from '@duckdb/node-bindings';
import { onTestFinished } from 'vitest';

export const root = resolve(import.meta.dirname, '..', '..');
export const cliPath = join(root, 'dist', 'cli', 'main.js');

/** Creates a directory with the given files, and removes it when the current test finishes. */
export function createTempDirectory(files: Record<string, string | Uint8Array> = {}): string {
  const directory = mkdtempSync(join(tmpdir(), 'tsgn-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), contents);
  }
  return directory;
}

export function createTempFile(contents: string | Uint8Array, name = 'input.csv'): string {
  return join(createTempDirectory({ [name]: contents }), name);
}

export const readText = (...segments: string[]) => readFileSync(join(...segments), 'utf8');

/** Returns the contents of every file under `directory`, hidden ones included, by relative path. */
export function readDirectoryTree(directory: string): Record<string, string> {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.map((path) => [relative(directory, path), readFileSync(path, 'latin1')]),
  );
}

export function toCsv(transactions): string {
  const lines = transactions.map(
    ({ from, to, amount, timestamp }) => `${from},${to},${amount},${timestamp}\n`,
  );
  return `from,to,value,timestamp\n${lines.join('')}`;
}

/** Parses CSV text that has no quoted cells. */
export function parseCsv(text: string): Record<string, string>[] {
  const [header, ...rows] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return rows.map((row) => Object.fromEntries(header.map((name, column) => [name, row[column]])));
}

export function runCli(args: string[], options = {}) {
  return spawnSync(process.execPath, [cliPath, ...args], {
    encoding: 'utf8',
    maxBuffer: Infinity,
    ...options,
  });
}

/** Runs a DuckDB statement, to write and read formats such as Parquet. */
export async function runSql(statement: string): Promise<void> {
  const database = await duckdb.open();
  const connection = await duckdb.connect(database);
  await duckdb.query(connection, statement);
  duckdb.disconnect_sync(connection);
  duckdb.close_sync(database);
}

export async function readParquet(pattern: string) {
  const path = join(createTempDirectory(), 'rows.json');
  await runSql(`COPY (FROM '${pattern}') TO '${path}' (ARRAY true)`);
  return JSON.parse(readText(path));
}
