import { join } from 'node:path';
import * as fc from 'fast-check';
import { createGraphs, evaluate, writeScores, writeSplits } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { parseNpy } from '../src/read/formats/npy.ts';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readText,
  runCli,
  runSql,
  toCsv,
} from './support/files.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

/** Odd accounts are phishing, and receive larger amounts. */
const transactions = createArray(40, (id) =>
  createArray(3 + (id % 5), (i) => createTransfer(1000 + i, id, i, id % 2 ? 9 : 1)),
).flat();
const labels = createArray(40, (id) => ({ address: createAddress(id), label: id % 2 }));
const graphs = await createGraphs(transactions, { labels });
const names = labels.map((entry) => entry.address);
const fastOptions = { method: 'handcrafted', trees: 5 };
const perfectScore = { mean: 1, std: 0 };

async function collectRuns(options) {
  const runs = [];
  const result = await evaluate(graphs, { ...options, onRun: (run) => runs.push(run) });
  return { result, runs };
}

test('the summary is the mean of the repeats, which cycle through the folds', async () => {
  const { result, runs } = await collectRuns({ ...fastOptions, folds: 4, repeats: 6 });
  expect(result.runs.map(({ repeat, split }) => [repeat, split])).toEqual(
    createArray(6, (repeat) => [repeat, repeat % 4]),
  );
  expect(result.runs.reduce((total, run) => total + run.f1, 0) / 6).toBeCloseTo(result.f1.mean, 12);
  for (const { test: testRows, train, accuracy } of runs) {
    expect([...train, ...testRows.map((row) => row.address)].toSorted()).toEqual(names);
    expect(testRows.filter(({ score, label }) => Number(score > 0.5) === label).length / 10).toBe(
      accuracy,
    );
  }
});

describe('splits', () => {
  test('and scores that were written to files reproduce the runs', async () => {
    const directory = createTempDirectory();
    const [splits, scores] = [join(directory, 'splits.csv'), join(directory, 'scores.csv')];
    const { result, runs } = await collectRuns({
      ...fastOptions,
      repeats: 4,
      trainShare: 0.7,
      seed: 3,
    });
    await writeSplits(runs, { out: splits });
    await writeScores(runs, { out: scores });
    expect(await evaluate(graphs, { ...fastOptions, splits, seed: 3 })).toMatchObject({
      runs: result.runs,
      split: 'given',
      trainShare: expect.closeTo(0.7),
    });
    expect((await evaluate(graphs, { splits, scores })).runs).toEqual(result.runs);
    await expect(evaluate(graphs, { scores })).rejects.toMatchObject({ option: 'splits' });
  });

  test('that overlap or lack a class are rejected', async () => {
    const run = (train, testRows) =>
      evaluate(graphs, { ...fastOptions, splits: [{ train, test: testRows }] });
    await expect(run(names.slice(0, 30), names.slice(29))).rejects.toThrow(
      `both trains and tests on ${createAddress(29)}`,
    );
    await expect(run(names.slice(0, 39), names.slice(39))).rejects.toThrow(
      'test accounts of split 0',
    );
    await expect(
      evaluate(graphs, { splits: createTempFile('split,address,part\n0,a,train\n0,b,tset\n') }),
    ).rejects.toThrow(/line 3: .*"tset"/);
  });
});

describe('external vectors', () => {
  const rows = labels.map(({ address: name, label }, id) => [name, label + 0.25, (id * 7) % 11]);
  const writeTable = (header, formatRow) =>
    createTempFile(`${header}\n${rows.map(formatRow).join('\n')}\n`);

  test('give the same result from memory, CSV dialects, JSON and Parquet', async () => {
    const expected = await evaluate(graphs, {
      vectors: { graphs: names, values: rows.flatMap((row) => row.slice(1)), width: 2 },
    });
    expect(expected.rocAuc).toEqual(perfectScore);
    const csvPath = writeTable('graph,v0,v1', (row) => row.join());
    const parquet = join(createTempDirectory(), 'v.parquet');
    await runSql(`COPY (FROM read_csv('${csvPath}', types = {graph: 'VARCHAR'})) TO '${parquet}'`);
    for (const vectors of [
      csvPath,
      parquet,
      writeTable(
        '\uFEFFAddress;A;B\r',
        ([name, ...values]) =>
          `${name.toUpperCase().replace('X', 'x')};${values.join(';').replace('.', ',')}\r`,
      ),
      createTempFile(
        rows.map(([graph, ...vector]) => JSON.stringify({ graph, vector })).join('\n'),
      ),
    ])
      expect(await evaluate(graphs, { vectors })).toEqual(expected);
  });

  test('may have 2,048 columns', async () => {
    const vectors = writeTable(
      `graph,${createArray(2048, (i) => `v${i}`).join()}`,
      ([name, signal]) => `${name},${'0,'.repeat(2047)}${signal}`,
    );
    expect((await evaluate(graphs, { vectors, repeats: 1 })).f1).toEqual(perfectScore);
  });

  test('exclude a label column and an index column', async () => {
    const vectors = writeTable(',graph,label,v0', ([name], id) => `${id % 2},${name},${id % 2},1`);
    expect((await evaluate(graphs, { vectors })).rocAuc.mean).toBe(0.5);
  });

  test('exclude text and hexadecimal columns, with a warning', async () => {
    const warnings = [];
    const vectors = writeTable(
      'graph,note,creator,v0',
      ([name, signal]) => `${name},"x; y",0x${Math.floor(signal)},[1. 1.]`,
    );
    const { rocAuc } = await evaluate(graphs, {
      vectors,
      onWarning: (message) => warnings.push(message),
    });
    expect([rocAuc.mean, warnings]).toEqual([0.5, [expect.stringContaining('"note", "creator"')]]);
  });

  test('with invalid rows give an error that names the cause', async () => {
    const run = (vectors) => evaluate(graphs, { vectors });
    await expect(
      run(writeTable('graph,v0', ([name], id) => `${name},${id === 2 ? 'n/a' : 1}`)),
    ).rejects.toThrow('line 4: "n/a" is not a number');
    await expect(
      run(writeTable('graph,v0', ([name], id) => (id === 2 ? '' : `${name},1`))),
    ).rejects.toThrow(`no vector for ${createAddress(2)}`);
    await expect(
      run(writeTable('graph,v0', (_, id) => `${createAddress(0)},${id}`)),
    ).rejects.toThrow('two different vectors');
    await expect(run(writeTable('graph,v0', ([name]) => `${name},0,5`))).rejects.toThrow(
      'more fields',
    );
    await expect(run(writeTable('graph,v0,v1', ([name]) => `${name},1,"1,000.5"`))).rejects.toThrow(
      '"1,000.5" is not a number',
    );
    await expect(run(writeTable('a,b', () => '1,2'))).rejects.toThrow('graph or address');
    await expect(
      evaluate(graphs, { scores: writeTable('graph,score', ([name]) => `${name},7`) }),
    ).rejects.toThrow('from 0 to 1');
  });

  test('from a corrupt NumPy file give an error message or a complete matrix', async () => {
    const header = "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }\n";
    const validBytes = Buffer.concat([
      Buffer.from(`\x93NUMPY\x01\0${String.fromCharCode(header.length)}\0${header}`, 'latin1'),
      Buffer.from(Float32Array.of(1, 4, 2, 5, 3, 6).buffer),
    ]);
    expect(parseNpy(validBytes)).toEqual({ values: Float64Array.of(1, 2, 3, 4, 5, 6), width: 3 });
    const edits = fc.array(fc.tuple(fc.nat(validBytes.length - 1), fc.nat(255)), { maxLength: 3 });
    await fc.assert(
      fc.property(edits, fc.nat(30), (changes, truncation) => {
        const bytes = Buffer.from(
          validBytes.subarray(
            0,
            truncation > 20 ? validBytes.length - 9 * (truncation - 20) : undefined,
          ),
        );
        for (const [offset, byte] of changes) bytes[offset] = byte;
        const result = parseNpy(bytes);
        return typeof result === 'string' || result.values.length % result.width === 0;
      }),
      { numRuns: 3000 },
    );
  });
});

describe('a custom method', () => {
  const getFirstAmounts = (set) => set.graphs.map((_, index) => set.transactions(index).amount[0]);

  test('is fitted to the training partition only, and describes unlabelled graphs', async () => {
    const observedCounts = [];
    const method = {
      name: 'threshold',
      describe(set) {
        observedCounts.push(set.graphs.filter(({ label }) => label !== undefined).length);
        return getFirstAmounts(set);
      },
      fit(items, trainLabels) {
        observedCounts.push(items.length);
        const minAmount = Math.min(...items.filter((_, row) => trainLabels[row]));
        return (testItems) => testItems.map((amount) => Number(amount >= minAmount));
      },
    };
    expect(await evaluate(graphs, { method, folds: 2 })).toMatchObject({
      method: 'threshold',
      f1: perfectScore,
    });
    expect(observedCounts).toEqual([0, 20, 20]);
  });

  test('without fit supplies vectors to the forest', async () => {
    const method = {
      name: 'amount',
      describe: (set) => getFirstAmounts(set).map((amount) => [amount]),
    };
    expect((await evaluate(graphs, { method })).f1).toEqual(perfectScore);
  });

  test('is rejected if describe or fit returns an invalid result', async () => {
    const run = (method) =>
      evaluate(graphs, { method: { name: 'mine', describe: getFirstAmounts, ...method } });
    await expect(run({ describe: () => [] })).rejects.toMatchObject({
      option: 'method',
      expected: '40',
      received: 0,
    });
    await expect(run({})).rejects.toThrow('array of numbers');
    await expect(run({ fit: () => (items) => items })).rejects.toThrow('from 0 to 1');
  });
});

test('the CLI writes splits and scores, and replaces them only with --overwrite', () => {
  const directory = createTempDirectory({
    'ledger.csv': toCsv(transactions),
    'labels.csv': `address,label\n${labels.map((entry) => Object.values(entry).join()).join('\n')}`,
  });
  const run = (...flags) =>
    runCli(['evaluate', 'ledger.csv', '--labels', 'labels.csv', '--json', ...flags], {
      cwd: directory,
    });
  const flags = [
    '--method',
    'handcrafted',
    '--folds',
    '2',
    '--splits-out',
    's.csv',
    '--scores-out',
    'o.csv',
  ];
  const { runs } = JSON.parse(run(...flags).stdout);
  expect([runs.length, parseCsv(readText(directory, 's.csv')).length]).toEqual([2, 80]);
  expect(JSON.parse(run('--splits', 's.csv', '--scores', 'o.csv').stdout).runs).toEqual(runs);
  expect(run(...flags)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--overwrite'),
  });
});
