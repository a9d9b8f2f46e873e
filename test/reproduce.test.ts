import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evaluate, readGraphs, reproduce } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, readText, runCli, toCsv } from './support/files.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

/** Creates a data set in the TSGN paper's layout. Most odd accounts receive and then send. */
function createPaperDataSet() {
  const createHistory = (id) =>
    createArray(4 + (id % 5), (i) =>
      i < 2 === (id % 2 === 1 && id > 6)
        ? createTransfer(100 + i, id, i)
        : createTransfer(id, 100 + i, i),
    );
  return createTempDirectory({
    ...Object.fromEntries(
      createArray(30, (id) => [`Ethereum1_TN/${id}.csv`, toCsv(createHistory(id))]),
    ),
    'label1.Label': createArray(30, (id) => `${createAddress(id)} ${id} ${id % 2}\n`).join(''),
  });
}

test('the TSGN tables match evaluate, and resume after an abort', async () => {
  const data = createPaperDataSet();
  const out = join(createTempDirectory(), 'out');
  const options = { data, out, sets: [1], methods: ['deepkernel'] };
  const controller = new AbortController();
  await expect(
    reproduce('tsgn', {
      ...options,
      signal: controller.signal,
      onCell: ({ name }) => name.endsWith('directed') && controller.abort(),
    }),
  ).rejects.toMatchObject({ code: 'ABORTED' });
  const cells = readdirSync(join(out, 'tsgn-cells'));
  writeFileSync(
    join(out, 'tsgn-cells', cells[0]),
    readText(out, 'tsgn-cells', cells[0]).replace('"graphs":30', '"graphs":31'),
  );

  const resumed = [];
  const { markdown } = await reproduce('tsgn', {
    ...options,
    onCell: ({ isResumed }) => resumed.push(isResumed),
  });
  expect([cells.length, resumed.length, resumed.filter(Boolean).length]).toEqual([3, 5, 2]);
  expect(readText(out, 'tsgn.md')).toBe(markdown);

  const graphs = await readGraphs(join(data, 'Ethereum1_TN'), {
    perFile: true,
    labels: join(data, 'label1.Label'),
  });
  const computeF1 = async (variant) =>
    100 * (await evaluate(graphs, { method: 'deepkernel', variant, repeats: 100 })).f1.mean;
  const [tn, multiple] = [await computeF1('tn'), await computeF1('multiple')];
  expect(markdown).toContain(`| deepkernel | + multiple | ${multiple.toFixed(1)} (79.4) |`);
  expect(markdown).toContain(
    `multiple over tn | ${((100 * (multiple - tn)) / tn).toFixed(1)} (9.2) |`,
  );
});

test("the command prints the authors' choices, and reports missing data and existing outputs", () => {
  const data = createPaperDataSet();
  const runReproduce = (out, ...flags) =>
    runCli([
      'reproduce',
      'tsgn',
      '--data',
      data,
      '--out',
      out,
      '--methods',
      'handcrafted',
      ...flags,
    ]);
  expect(runReproduce(createTempDirectory(), '--sets', '1').stdout).toMatch(
    /\| With links between equal times \| +\| +\| +\| \+0\.0 \| \+0\.0 \|/,
  );
  expect(runReproduce(createTempDirectory())).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Ethereum2_TN'),
  });
  expect(runReproduce(createTempDirectory({ 'tsgn.md': 'mine' }), '--sets', '1')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--overwrite'),
  });
});

test('the timing tables have the sizes of the given set, and are written only on request', async () => {
  const data = createPaperDataSet();
  const out = createTempDirectory();
  const options = { timing: true, data, sets: [1], out };
  const { markdown, results } = await reproduce('tsgn', options);
  expect(markdown).toMatch(/^These are the paper's real sets\./);
  // Each of the 30 stars has from 4 to 8 transfers, all with distinct counterparties.
  expect(markdown).toContain(
    '| EtherG1 | 30 (700) | 7 / 9 (7 / 13) | 6 / 8 (6 / 12) | 6 / 8 (6 / 12) | 6 / 8 (8 / 13) |',
  );
  expect(markdown).toMatch(
    /\| EtherG1 \| [\d.,]+ m?s \| [\d.,]+ m?s \(2\.42 s\) .* \(2\.29 s\) \|/,
  );
  expect(readText(out, 'tsgn-timing.md')).toBe(markdown);
  expect(JSON.parse(readText(out, 'tsgn-timing.json'))).toMatchObject({
    ...results,
    isSynthetic: false,
  });
  await expect(reproduce('tsgn', options)).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
});

test('--timing generates a set without --data, and says so', () => {
  const { status, stdout } = runCli(['reproduce', 'tsgn', '--timing', '--sets', '1', '--data', '']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^These are generated sets, not the paper's data\./);
  expect(stdout).toContain('| Synthetic1 | 700 (700) | 7 / 13 (7 / 13) | 6 / 12 (6 / 12) |');
});

test.each([
  ['tegdetector', {}, 'timing'],
  ['tsgn', { methods: ['handcrafted'] }, 'methods'],
  ['tsgn', { sets: [7] }, 'sets'],
  ['tsgn', { sets: [] }, 'sets'],
  ['tsgn', { data: import.meta.dirname }, 'data'],
])('timing of %s rejects %j', async (paper, options, option) => {
  await expect(reproduce(paper, { timing: true, ...options })).rejects.toMatchObject({ option });
});
