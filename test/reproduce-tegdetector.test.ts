import { join } from 'node:path';
import { evaluate, readGraphs, reproduce } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, readText, toCsv } from './support/files.ts';
import { createTwoHopSet } from './support/slices.ts';

const { rows, labels } = createTwoHopSet();
const labelText = `address,label\n${labels.map(({ address, label }) => `${address},${label}\n`).join('')}`;
const stars = labels.map(({ address }) => [
  `xblock-first-order/${address}.csv`,
  toCsv(rows.filter(({ from, to }) => from === address || to === address)),
]);

test('the TEGDetector tables match evaluate, and a rerun uses only cached cells', async () => {
  const data = createTempDirectory({
    ...Object.fromEntries(stars),
    'tegdetector-labels.csv': labelText,
    'tedge/transactions.csv': toCsv(rows),
    'tedge/labels.csv': labelText,
  });
  const options = { data, out: createTempDirectory(), methods: ['received', 'repeat', 'tedge'] };
  const { markdown, results } = await reproduce('tegdetector', options);
  expect(results.tableOne[1].sizes.Sum[1]).toBe(rows.length);
  const graphs = await readGraphs(join(data, 'xblock-first-order'), { perFile: true, labels });
  const { f1 } = await evaluate(graphs, {
    method: 'repeat',
    earlyShare: 0.8,
    trainShare: 0.8,
    repeats: 5,
  });
  expect(markdown).toContain(`| ${(100 * f1.mean).toFixed(1)} (57.2) |`);
  const walks = await evaluate(graphs, { method: 'tedge', trainShare: 0.6, repeats: 5 });
  expect(results.tableTwo.rows[2].runs[0].map((run) => run.f1)).toEqual(
    walks.runs.map((run) => run.f1),
  );
  expect(results.robustness[0].curves[0].points.at(-1).changedShare).toBe(1);

  const resumed = [];
  await reproduce('tegdetector', {
    ...options,
    onCell: ({ isResumed }) => resumed.push(isResumed),
  });
  expect(new Set(resumed)).toEqual(new Set([true]));
  expect(readText(options.out, 'tegdetector.md')).toBe(markdown);
  await expect(
    reproduce('tegdetector', { ...options, data: createTempDirectory() }),
  ).rejects.toMatchObject({
    code: 'INVALID_INPUT',
    option: 'data',
    expected: expect.stringContaining('xblock-first-order'),
  });
});
