// The guarantees that the library gives to its host process. Some tests read /proc.

import { spawnSync } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as fc from 'fast-check';
import { computeFeatures, createGraphs, createScorer, inspect, loadDetector } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { parseColumnType } from '../src/duckdb/column-types.ts';
import { createTempDirectory, createTempFile, root, runSql } from './support/files.ts';
import { createCollectorHistory, createMinerHistory } from './support/histories.ts';
import { arbitraryLedger, createAddress, createArray, createTransfer } from './support/ledgers.ts';

function runNode(args: string[], env = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: root,
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(stdout);
}

/** Runs the body of an async function in a new process, and returns its result. */
const evaluateInProcess = (source: string, env = {}) =>
  runNode(
    [
      '-e',
      `const tsgn = require('tsgn'), fs = require('node:fs');
    (async () => { ${source} })().then((result) => console.log(JSON.stringify(result)))`,
    ],
    env,
  );

describe.runIf(process.platform === 'linux')('a host', () => {
  test('can terminate 200 workers during calls without leaking resources', () => {
    const [early, late] = runNode([join('test', 'support', 'terminate-workers.cjs')], {
      TMPDIR: createTempDirectory(),
    });
    expect(late).toMatchObject({ children: '', directories: 0, files: early.files });
    expect(late.threads).toBeLessThanOrEqual(early.threads + cpus().length + 2);
    // A worker's graphs, model or database would each be more than a megabyte.
    expect(late.bytes - early.bytes).toBeLessThan(150e6);
  });

  test("can block libuv's only pool thread without blocking the library", () => {
    const pipe = join(createTempDirectory(), 'pipe');
    spawnSync('mkfifo', [pipe]);
    const source = `const detector = await tsgn.loadDetector();
      fs.readFile(process.env.PIPE, () => {});
      const graphs = await tsgn.readGraphs('examples/export.csv');
      await Promise.all([tsgn.buildTsgn(graphs), tsgn.computeFeatures(graphs)]);
      const [{ status }] = await detector.score(graphs);
      fs.writeFileSync(process.env.PIPE, '');
      return status;`;
    expect(evaluateInProcess(source, { UV_THREADPOOL_SIZE: '1', PIPE: pipe })).toBe('flagged');
  });

  test('has one bounded pool, however many workers and calls there are', () => {
    const source = `const count = () => fs.readdirSync('/proc/self/task').length;
      const work = \`const tsgn = require('tsgn'), { parentPort } = require('node:worker_threads');
        tsgn.createGraphs(Array.from({ length: 600 }, (_, i) => ({ from: i, to: i + 1, amount: 1, timestamp: i })))
          .then((graphs) => Promise.all(Array.from({ length: 20 }, () => tsgn.computeFeatures(graphs, { variant: 'tn' }))))
          .then(() => parentPort.on('message', () => {}).postMessage(0))\`;
      await fs.promises.stat('.');
      const before = count();
      const workers = Array.from({ length: 6 }, () => new (require('node:worker_threads').Worker)(work, { eval: true }));
      await Promise.all(workers.map((worker) => require('node:events').once(worker, 'message')));
      const added = count() - before - workers.length;
      for (const worker of workers) worker.terminate();
      return added / (require('node:os').cpus().length + 2);`;
    expect(evaluateInProcess(source)).toBeLessThanOrEqual(2);
  });
});

test('a process that exits during a read leaves no temporary directory', () => {
  const directory = createTempDirectory();
  // DuckDB, which reads JSON, needs a temporary directory.
  const input = createTempFile('[{"from":"a","to":"b","value":1.5,"timestamp":1}]', 'input.json');
  const source = `const onProgress = () => { console.log(fs.readdirSync(process.env.TMPDIR).length); process.exit(); };
    await tsgn.readGraphs(${JSON.stringify(input)}, { onProgress });`;
  expect([evaluateInProcess(source, { TMPDIR: directory }), readdirSync(directory)]).toEqual([
    1,
    [],
  ]);
});

test('unreleased graphs are garbage collected, because their native size is reported', () => {
  const source = `const ids = Uint32Array.from({ length: 2e5 }, (_, i) => i % 2), ones = new Float64Array(2e5).fill(1);
    const graphs = await tsgn.createGraphs({ from: ids, to: ids, amount: ones, timestamp: ones });
    let collected = 0;
    const registry = new FinalizationRegistry(() => collected++);
    // Each view reports 5 MB of native memory, and takes almost none of the JavaScript heap.
    for (let i = 0; i < 200; i++) {
      registry.register(graphs.select([0]), i);
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    return collected;`;
  expect(evaluateInProcess(source)).toBeGreaterThan(50);
});

test('a call that still waits for a thread can be aborted', async () => {
  const ring = await createGraphs(
    createArray(300_000, (i) => ({ from: i, to: (i + 1) % 300_000, amount: 1, timestamp: i })),
  );
  const [all, last] = [new AbortController(), new AbortController()];
  const startUnboundedCall = ({ signal }) =>
    computeFeatures(ring, { variant: 'tn', maxSearchSteps: Infinity, threads: 1, signal }).catch(
      ({ code }) => code,
    );
  setMaxListeners(0, all.signal);
  const before = createArray(2 * cpus().length + 6, () => startUnboundedCall(all));
  const waiting = startUnboundedCall(last);
  await setTimeout(20);
  last.abort();
  expect(await waiting).toBe('ABORTED');
  all.abort();
  expect(new Set(await Promise.all(before))).toEqual(new Set(['ABORTED']));
});

describe('a scorer', () => {
  test('gives concurrent calls the same verdicts as separate `score` calls', async () => {
    const detector = await loadDetector();
    const options = { evidence: true, falseAlarmRate: 0.1, allow: [createAddress(1)] };
    const score = createScorer(detector, options);
    const addHashes = (rows) =>
      rows.map((row, i) => ({
        ...row,
        hash: `0x${i % 30}`,
        ...(rows.length % 3 === 0 && { nonce: i }),
      }));
    const history = fc.oneof(
      arbitraryLedger.map(addHashes),
      fc.constantFrom(addHashes(createCollectorHistory(0)), createMinerHistory(0), [
        createTransfer(2, 0, 1),
        createTransfer(2, 0, 1, -1),
      ]),
    );
    const calls = fc.array(fc.tuple(fc.nat(1).map(createAddress), history), {
      maxLength: 20,
      size: 'max',
    });
    const check = async (list) => {
      const separate = list.map(
        async ([target, rows]) =>
          (await detector.score(rows, { ...options, addresses: [target] }))[0],
      );
      const both = [separate, list.map(([target, rows]) => score(target, rows))];
      const [expected, actual] = await Promise.all(
        both.map((verdicts) => Promise.allSettled(verdicts)),
      );
      expect(actual).toEqual(expected);
    };
    await fc.assert(fc.asyncProperty(calls, check), { numRuns: 30 });
  });

  test('accepts a model of a method other than flow', async () => {
    const detector = await loadDetector(join(root, 'test', 'fixtures', 'handcrafted-v1.model'));
    const rows = [...createCollectorHistory(1), ...createMinerHistory(2)];
    expect([await createScorer(detector)(createAddress(1), rows)]).toEqual(
      await detector.score(rows, { addresses: [createAddress(1)] }),
    );
  });
});

describe('DuckDB, as the core calls it,', () => {
  test('reports a failure that comes late in a stream', async () => {
    const path = join(createTempDirectory(), 'ledger.parquet');
    await runSql(`COPY (SELECT md5(range::VARCHAR) AS "from", 'b' AS "to", 1.0::DOUBLE AS value, range AS timestamp
      FROM range(400000)) TO '${path}' (ROW_GROUP_SIZE 10000, COMPRESSION zstd)`);
    const bytes = readFileSync(path);
    writeFileSync(
      path,
      bytes.fill(7, Math.floor(0.9 * bytes.length), Math.floor(0.95 * bytes.length)),
    );
    await expect(inspect(path, { threads: 1 })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  });

  test('has its type names parsed, with any field names and nesting', async () => {
    const scalars = [
      'VARCHAR',
      'DECIMAL(38,0)',
      'TIMESTAMP WITH TIME ZONE',
      `ENUM('a)', '[],''')`,
      'MAP(VARCHAR, STRUCT("x)" BLOB)[])',
    ];
    const name = fc.string({ unit: fc.constantFrom(...'a "\',()[]\n'.split('')) });
    const { typed } = fc.letrec((tie) => ({
      typed: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(...scalars).map((text) => [text, /DECIMAL.*|\w+/.exec(text)[0]]),
        tie('typed').map(([text, item]) => [`${text}[]`, { item }]),
        fc
          .array(fc.tuple(name, tie('typed')), { minLength: 1, maxLength: 3 })
          .map((fields) => [
            `STRUCT(${fields.map(([key, [text]]) => `"${key.replaceAll('"', '""')}" ${text}`).join(', ')})`,
            { fields: new Map(fields.map(([key, [, type]]) => [key, type])) },
          ]),
      ),
    }));
    await fc.assert(
      fc.property(typed, fc.nat(), ([text, type], length) => {
        expect(parseColumnType(text)).toEqual(type);
        // Truncated text is cut inside a token or a struct; it must not throw or loop.
        expect(() => parseColumnType(text.slice(0, length % text.length))).not.toThrow();
      }),
    );
  });
});
