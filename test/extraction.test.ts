import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import {
  buildTsgn,
  computeFeatures,
  computeFlowFeatures,
  createGraphs,
  inspect,
  readGraphs,
  streamGraphs,
} from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, createTempFile, toCsv } from './support/files.ts';
import {
  arbitraryLedger,
  createAddress,
  createArray,
  createSkewedLedger,
  createTransfer,
} from './support/ledgers.ts';
import { extractNaiveNeighborhood, getTransactionRows, sortRows } from './support/oracle.ts';

const extents = [{ form: 'star' }, { form: 'net' }, { hops: 2 }, { hops: 2, hubCap: 3 }];

async function collectBatches(stream) {
  const result = { graphs: [], rejects: [], batchCount: 0 };
  for await (const graphs of stream) {
    result.batchCount++;
    result.rejects.push(...graphs.rejects);
    result.graphs.push(
      ...graphs.names.map((name, index) => [
        name,
        JSON.stringify(getTransactionRows(graphs, index)),
      ]),
    );
  }
  return result;
}

test.each(extents)('%o matches the oracle for every target', async (extent) => {
  const addresses = [0, 1, 3, 11, 999].map(createAddress);
  await fc.assert(
    fc.asyncProperty(arbitraryLedger, async (transactions) => {
      const graphs = await createGraphs(transactions, { addresses, ...extent });
      const expected = addresses.map((target) =>
        extractNaiveNeighborhood(transactions, target, extent),
      );
      expect(addresses.map((_, index) => getTransactionRows(graphs, index))).toEqual(expected);
    }),
  );
});

describe('a ledger larger than the memory budget', () => {
  const transactions = createSkewedLedger(24_000, 8000);
  // Every row has a hash, and a tenth of the rows are duplicated.
  const lines = toCsv(transactions)
    .trim()
    .split('\n')
    .map((line, row) => `${line},${row === 0 ? 'hash' : createAddress(row)}`);
  const text = [...lines, ...lines.slice(1, 2401)].join('\n');

  test.each([
    { addresses: createArray(3000, createAddress) },
    { addresses: createArray(900, (i) => createAddress(9 * i)), form: 'net' },
    { addresses: createArray(300, (i) => createAddress(20 * i + 50)), hops: 2, hubCap: 5 },
    { allAccounts: true, minTransactions: 4, maxTransactions: 30 },
    { allAccounts: true, shard: '2/3' },
    { allAccounts: true, form: 'net' },
    { allAccounts: true, hops: 2, hubCap: 2, maxTransactions: 3 },
  ])('yields the graphs of the in-memory path (case %#)', async (selection) => {
    const path = createTempFile(text);
    const spilled = await collectBatches(streamGraphs(path, { ...selection, memory: '1MB' }));
    expect(spilled.batchCount).toBeGreaterThan(3);
    expect(spilled.graphs).toEqual((await collectBatches(streamGraphs(path, selection))).graphs);
  });

  test.each([0, 2400])(
    'has the inspection of the in-memory path, with %i duplicates',
    async (duplicateCount) => {
      const path = createTempFile([...lines, ...lines.slice(1, 1 + duplicateCount)].join('\n'));
      const expected = await inspect(path);
      expect(expected).toMatchObject({
        transactions: 24_000,
        skipped: { duplicate: duplicateCount },
      });
      expect(await inspect(path, { memory: '1MB' })).toEqual({
        ...expected,
        totalAmount: expect.closeTo(expected.totalAmount, 6),
      });
    },
  );

  test('rejects a hub and yields the other graphs', async () => {
    const path = createTempFile(
      toCsv([...transactions, ...createArray(3000, (i) => createTransfer(9000, i, i))]),
    );
    const { graphs, rejects } = await collectBatches(
      streamGraphs(path, {
        addresses: [9000, ...createArray(3000, (i) => i)].map(createAddress),
        memory: '1MB',
      }),
    );
    expect(rejects).toStrictEqual([
      {
        graph: createAddress(9000),
        measure: 'transactions',
        size: 3000,
        reason: 'the memory budget allows 2,500 transactions in one graph; raise --memory',
      },
    ]);
    expect(graphs).toHaveLength(3000);
  });

  test.each([{}, { form: 'net' }, { hops: 2, hubCap: 1 }])(
    'rejects a hub among all accounts with %o, unless maxTransactions excludes it',
    async (extent) => {
      const rows = createArray(12_000, (i) =>
        createTransfer(i % 4 === 0 ? 0 : i + 20_000, i + 1, i),
      );
      const path = createTempFile(toCsv(rows));
      const options = { allAccounts: true, memory: '1MB', ...extent };
      const { graphs, rejects } = await collectBatches(streamGraphs(path, options));
      expect(rejects).toMatchObject([{ graph: createAddress(0), size: 3000 }]);
      expect(graphs).toHaveLength(21_000);
      const bounded = await collectBatches(streamGraphs(path, { ...options, maxTransactions: 2 }));
      expect([bounded.graphs.length, bounded.rejects]).toEqual([21_000, []]);
    },
  );

  test('cannot be read as one graph', async () => {
    await expect(readGraphs(createTempFile(text), { memory: '1MB' })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      option: 'memory',
      message: expect.stringContaining('allAccounts: true'),
    });
  });

  test('is extracted lazily, one batch per iteration', async () => {
    const fractions = [];
    const onProgress = ({ stage, done, total }) => stage === 'job' && fractions.push(done / total);
    const batches = streamGraphs(createTempFile(text), {
      allAccounts: true,
      memory: '1MB',
      onProgress,
    })[Symbol.asyncIterator]();
    await batches.next();
    await batches.next();
    await batches.return();
    expect(fractions).toHaveLength(1);
    expect(fractions[0]).toBeLessThan(0.2);
  });
});

test('capping a hub emits HUBS_CAPPED', async () => {
  const warnings = [];
  const transactions = [
    createTransfer(1, 2, 0),
    ...createArray(10, (i) => createTransfer(2, 10 + i, i + 1)),
  ];
  await createGraphs(transactions, {
    addresses: [createAddress(1)],
    hops: 2,
    hubCap: 4,
    onWarning: (_, warning) => warnings.push(warning),
  });
  expect(warnings).toMatchObject([
    {
      code: 'HUBS_CAPPED',
      option: 'hubCap',
      message: expect.stringMatching(/In 1 graph.*capped at its latest 4/),
    },
  ]);
});

test('shards partition the graphs, with zero-based or one-based indices', async () => {
  const transactions = createSkewedLedger(500, 200);
  const getNames = async (shard) =>
    (await createGraphs(transactions, { allAccounts: true, shard })).names;
  const shards = await Promise.all(['1/3', '2/3', '3/3'].map(getNames));
  expect(shards.flat().toSorted()).toEqual(await getNames());
  expect(await getNames('0/3')).toEqual(shards[2]);
  expect(Math.min(...shards.map(({ length }) => length))).toBeGreaterThan(40);
});

describe('perFile', () => {
  const star = toCsv([createTransfer(1, 7, 1), createTransfer(7, 2, 2)]);
  const pair = toCsv([createTransfer(3, 4, 1)]);

  test('names graphs by stem in natural order, and infers unambiguous targets', async () => {
    const directory = createTempDirectory({
      '10.csv': star,
      '9.csv': pair,
      [`export-${createAddress(4)}.csv`]: pair,
      'notes.md': '',
      '._9.csv': '\0',
    });
    expect((await readGraphs(directory, { perFile: true })).graphs).toEqual([
      { name: '9', target: undefined },
      { name: '10', target: createAddress(7) },
      { name: `export-${createAddress(4)}`, target: createAddress(4) },
    ]);
  });

  test('qualifies equal stems with the parent directory', async () => {
    const graphs = await readGraphs(createTempDirectory({ 'a/1.csv': star, 'b/1.csv': pair }), {
      perFile: true,
    });
    expect(graphs.names).toEqual(['a/1', 'b/1']);
  });

  test.each([
    ['lines of address, stem and label', `${createAddress(7)} a 1\n${createAddress(9)} gone 0\n`],
    ['a table of addresses', `address,label\n${createAddress(7)},1\n${createAddress(9)},0\n`],
  ])('skips unlabelled files, given %s', async (_, labels) => {
    const directory = createTempDirectory({ 'a.csv': star, 'b.csv': pair, 'labels.csv': labels });
    const warnings = [];
    const graphs = await readGraphs(directory, {
      perFile: true,
      labels: join(directory, 'labels.csv'),
      onWarning: (text) => warnings.push(text),
    });
    expect(graphs.graphs).toEqual([{ name: 'a', target: createAddress(7), label: 1 }]);
    expect(warnings).toEqual([expect.stringContaining('1 labelled graph is missing')]);
  });

  test('names the cause if a missing target has no 0x', async () => {
    const warnings = [];
    await readGraphs(join(createTempDirectory({ 'a.csv': star }), 'a.csv'), {
      addresses: [createAddress(7).slice(2)],
      onWarning: (text) => warnings.push(text),
    });
    expect(warnings).toEqual([expect.stringMatching(/1 target is missing.*without 0x/)]);
  });

  test('follows directory symlinks, and visits each directory once', async () => {
    const directory = createTempDirectory({ 'in/a.csv': star, 'elsewhere/b.csv': pair });
    for (const [target, link] of [
      ['elsewhere', 'in/linked'],
      ['elsewhere', 'in/again'],
      ['in', 'in/loop'],
    ])
      symlinkSync(join(directory, target), join(directory, link), 'junction');
    expect((await readGraphs(join(directory, 'in'), { perFile: true })).names).toEqual(['a', 'b']);
  });

  test('with labels makes inspect count only the labelled files', async () => {
    const directory = createTempDirectory({
      'a.csv': star,
      'b.csv': pair,
      'l.csv': `${createAddress(7)} a 1\n`,
    });
    expect(
      await inspect(directory, { perFile: true, labels: join(directory, 'l.csv') }),
    ).toMatchObject({
      graphs: 1,
      transactions: 2,
    });
  });

  test('infers one unit for all batches', async () => {
    const smallAmounts = toCsv(createArray(2000, (i) => createTransfer(1, 2, i, 5)));
    const directory = createTempDirectory({
      'a.csv': smallAmounts,
      'b.csv': smallAmounts,
      'c.csv': toCsv([createTransfer(1, 2, 1, 2e18)]),
    });
    const { graphs, batchCount } = await collectBatches(
      streamGraphs(directory, { perFile: true, memory: '1MB' }),
    );
    expect(batchCount).toBeGreaterThan(1);
    expect(graphs.map(([, rows]) => JSON.parse(rows)[0].amount)).toEqual([5e-18, 5e-18, 2]);
  });
});

describe('label and target files', () => {
  const [a, b] = [createAddress(0xaa), createAddress(0xbb)];
  const readPair = (options) =>
    readGraphs(createTempFile(toCsv([createTransfer(0xaa, 0xbb, 1)])), options);

  test.each([
    `address,label\n${a},1\n${b},0\n`,
    `\uFEFFReviewed accounts\r\n\r\nNote;Label;Address\r\nx; 1.0 ;${a.toUpperCase()}\r\n;;\r\ny;FALSE;"${b}"\r\n`,
    `${a}\t1\n${b}\t0`,
    `[{"address": "${a}", "label": true}, {"address": "${b}", "label": false}]`,
  ])('labels are parsed from each format (case %#)', async (text) => {
    expect((await readPair({ labels: createTempFile(text) })).graphs).toEqual([
      { name: a, target: a, label: 1 },
      { name: b, target: b, label: 0 },
    ]);
  });

  test.each([
    `${a}\n${b}\n${a}\n`,
    `# watched\r\n ${a}\r\n\r\n${b}`,
    `My list\n${a}, ${b}`,
    `rank,address\n1,${a}\n2,${b}`,
    `["${a}",\n"${b}"]`,
  ])('targets are parsed from each format (case %#)', async (text) => {
    expect((await readPair({ targets: createTempFile(text) })).names).toEqual([a, b]);
  });

  test.each([
    [`address,label\n${a},1\n\n${b},maybe\n`, /line 4: the label "maybe"/],
    [`address,label\n${a},1\n${a},0\n`, /labelled both 0 and 1/],
    ['', /lists no address/],
    [`address,scam,contract\n${a},1,0\n${b},0,1\n`, /needs the columns.*Found: "address", "scam"/],
    [
      toCsv([createTransfer(0xaa, 0xbb, 7)]).replaceAll('0x', 'x'),
      /needs the columns.*Found: "from"/,
    ],
  ])('invalid labels are reported with their cause (case %#)', async (text, message) => {
    await expect(readPair({ labels: createTempFile(text) })).rejects.toThrow(message);
  });

  test('a table without an address column is rejected', async () => {
    await expect(readPair({ targets: createTempFile(`rank,holder\n1,${a}\n`) })).rejects.toThrow(
      'needs an address column',
    );
  });
});

describe('transactions in memory', () => {
  const expected = sortRows([createTransfer(1, 2, 10, 1.5), createTransfer(2, 3, 20, 0)]);

  test('columns give the same graph as objects', async () => {
    const values = { amount: Float64Array.of(1.5, 0), timestamp: BigInt64Array.of(10n, 20n) };
    const indexed = {
      from: Uint32Array.of(2, 1),
      to: Uint32Array.of(1, 0),
      addresses: [3, 2, 1].map(createAddress),
    };
    expect(getTransactionRows(await createGraphs({ ...indexed, ...values }))).toEqual(expected);
    expect(
      getTransactionRows(
        await createGraphs({
          from: [1, 2].map(createAddress),
          to: [2, 3].map(createAddress),
          ...values,
        }),
      ),
    ).toEqual(expected);
    expect(
      (
        await createGraphs({ from: Int32Array.of(1, 2), to: Int32Array.of(2, 3), ...values })
      ).addresses(0),
    ).toEqual(['1', '2', '3']);
  });

  test('timestamps may be in milliseconds, microseconds or nanoseconds', async () => {
    const rows = [1n, 10n ** 3n, 10n ** 6n, 10n ** 9n].map((scale) =>
      createTransfer(1, 2, 1_600_000_000n * scale),
    );
    expect([...(await createGraphs(rows)).transactions(0).timestamp]).toEqual(
      createArray(4, () => 16e8),
    );
  });

  test('an unknown option is rejected', async () => {
    await expect(createGraphs(expected, { address: createAddress(1) })).rejects.toThrow(
      'mean addresses',
    );
  });

  test.each([
    [null, 'options'],
    [{ allAccounts: true, hubCap: 5 }, 'hubCap'],
    [{ addresses: [], allAccounts: true }, 'allAccounts'],
    [{ addresses: [' '] }, 'addresses'],
    [{ addresses: createAddress(1) }, 'addresses'],
    [{ labels: [{ address: createAddress(1), label: 2 }] }, 'labels'],
    [{ maxTransactions: 5 }, 'maxTransactions'],
    [{ hops: 2 }, 'hops'],
    [{ form: 'net' }, 'form'],
    [{ shard: '1/2' }, 'shard'],
    [{ allAccounts: true, shard: '3/2' }, 'shard'],
  ])('the selection %j is an error about %s', async (options, option) => {
    await expect(createGraphs(expected, options)).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      option,
      message: expect.not.stringContaining('--'),
    });
  });

  test('an amount above the ether supply makes the unit unknown, unless it is declared', async () => {
    const rows = [createTransfer(1, 2, 1, 2e18)];
    // Model files store this asset name.
    expect((await createGraphs(rows)).provenance).toMatchObject({
      isUnitUnknown: true,
      asset: 'units that are too many to be ether',
    });
    const { provenance } = await createGraphs(rows, { unit: 'ether' });
    expect([provenance.asset, provenance.isUnitUnknown]).toEqual(['ETH', undefined]);
  });

  test('viem and ethers rows are read in wei, without failed or duplicate transactions', async () => {
    const first = {
      hash: '0xAB',
      from: createAddress(1),
      to: createAddress(2),
      value: 1_500_000_000_000_000_000n,
      timestamp: 10n,
    };
    const graphs = await createGraphs([
      first,
      { ...first, hash: '0xab', status: 'success' },
      { ...first, hash: '0xcd', status: 'reverted' },
      { ...first, hash: '0xee', to: null },
      {
        from: createAddress(2),
        to: null,
        contractAddress: createAddress(3),
        value: 0n,
        timestamp: new Date(20_000),
      },
    ]);
    expect(getTransactionRows(graphs)).toEqual(expected);
  });

  test.each([
    [[{ ...expected[0], amount: NaN }], /transactions\[0\]\.amount must.*received NaN/],
    [[expected[0], { ...expected[0], amount: -1 }], /transactions\[1\]\.amount must.*received -1/],
    [[{ ...expected[0], timestamp: undefined }], /timestamp must.*received undefined/],
    [[{ ...expected[0], amount: undefined, value: 5 }], /value must.*wei.*received 5/],
    [[{ ...expected[0], from: '' }], /from must.*received ""/],
    [[{ ...expected[0], amount: '10' }], /amount must be a number.*received "10"/],
    [[{ ...expected[0], status: 'failed' }], /status must.*received "failed"/],
    [
      { from: [null], to: [0], amount: [1], timestamp: [1], addresses: ['a'] },
      /from must.*received null/,
    ],
    [[null], /must be an object/],
    [{ from: [1, 2], to: [2], amount: [1, 1], timestamp: [1, 2] }, /from has 2, to has 1/],
    [
      { from: [0], to: [5], amount: [1], timestamp: [1], addresses: ['a'] },
      /to must be an index into addresses.*received 5/,
    ],
    ['ledger.csv', /array of objects, or the columns/],
  ])('invalid input is reported with its field (case %#)', async (transactions, message) => {
    await expect(createGraphs(transactions)).rejects.toThrow(message);
  });
});

describe('a graph set', () => {
  const createStars = () =>
    createGraphs([createTransfer(1, 2, 1), createTransfer(2, 3, 2)], {
      addresses: [1, 2].map(createAddress),
    });

  test('is released at the end of a using block, independently of its selections', async () => {
    const graphs = await createStars();
    using selection = graphs.select([1]);
    {
      using scoped = graphs;
      expect(scoped.addresses(0)).toHaveLength(2);
    }
    expect(() => graphs.transactions(0)).toThrow(expect.objectContaining({ code: 'RELEASED' }));
    expect(selection.addresses(0)).toHaveLength(3);
    expect(() => graphs.release()).not.toThrow();
  });

  test.each([-1, 2, 0.5, NaN, '0', undefined])(
    'and its tables reject the index %o',
    async (index) => {
      using graphs = await createStars();
      const built = await buildTsgn(graphs);
      const features = await computeFeatures(graphs, { variant: 'tn' });
      const flows = await computeFlowFeatures(graphs);
      const accessors = [
        () => graphs.addresses(index),
        () => graphs.transactions(index),
        () => graphs.getTransferDetails(index),
        () => graphs.mayBePartial(index),
        () => graphs.firstTimestamp(index),
        () => graphs.targetOf(index),
        () => graphs.targetTransactions(index),
        () => graphs.select([0, index]),
        () => built.graph(index),
        () => features.row(index),
        () => flows.row(index),
      ];
      for (const accessor of accessors)
        expect(accessor).toThrow(
          expect.objectContaining({ code: 'INVALID_ARGUMENT', option: 'index', received: index }),
        );
    },
  );

  test('selects by an array or a typed array, and by nothing else', async () => {
    using graphs = await createStars();
    expect(graphs.select(Uint32Array.of(1, 0)).names).toEqual([2, 1].map(createAddress));
    expect(() => graphs.select(1)).toThrow(expect.objectContaining({ option: 'indices' }));
  });

  test('that was not awaited is reported as a Promise', async () => {
    const pending = createStars();
    // oxlint-disable-next-line no-unsafe-class-instance-assignment
    await expect(buildTsgn(pending)).rejects.toMatchObject({
      option: 'graphs',
      message: expect.stringContaining('received a Promise'),
    });
  });
});
