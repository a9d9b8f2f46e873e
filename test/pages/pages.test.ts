// Tests the chart pages in Chromium. `npm run test:pages` runs these tests, which require the browser.

import { join } from 'node:path';
import { writeCharts } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, root, runCli } from '../support/files.ts';
import { openPage } from './browser.ts';

const getExamplePath = (name: string) => join(root, 'examples', name);
const labelledArgs = [getExamplePath('ledger.csv'), '--labels', getExamplePath('labels.csv')];
const markup = '</script><img src="x" onerror="alert(1)"><!--';

async function openCliPage(args: string[], flag: string) {
  const out = join(createTempDirectory(), 'page.html');
  const { status, stdout } = runCli([...args, flag, out]);
  expect(status).toBe(0);
  return { page: await openPage(out), stdout };
}

test('a report shows the metrics and charts of evaluate', async () => {
  const args = ['evaluate', ...labelledArgs, '--method', 'handcrafted', '--repeats', '3', '--json'];
  const { page, stdout } = await openCliPage(args, '--report');
  expect(await page.locator('table').innerText()).toContain(JSON.parse(stdout).f1.mean.toFixed(4));
  expect(await page.locator('section:has(figure) h2').allInnerTexts()).toEqual([
    'Precision and recall',
    'ROC',
    'Calibration',
    'Confusion matrix',
    'The vectors, by UMAP',
  ]);
  expect(await page.locator('.map circle').count()).toBe(120);
});

test('a robustness report has a point for the clean graphs and for each budget', async () => {
  const args = ['robustness', ...labelledArgs, '--method', 'fast', '--hops', '2', '--repeats', '2'];
  const { page } = await openCliPage([...args, '--ratios', '0.5,0.1'], '--report');
  const paths = await page
    .locator('[aria-label=line] > path')
    .evaluateAll((elements) => elements.map((path) => path.getAttribute('d')));
  expect(paths.map((path) => path.split('L').length)).toEqual([3, 3, 3, 3]);
});

test('markup in chart labels is rendered as text', async () => {
  const out = join(createTempDirectory(), 'page.html');
  const titles = { title: markup, note: markup };
  const charts = [
    {
      ...titles,
      kind: 'map',
      points: [{ x: 0, y: 0, name: markup, group: markup, isFaint: false }],
    },
    {
      ...titles,
      kind: 'dots',
      label: markup,
      isLogarithmic: true,
      points: [{ row: markup, series: markup, value: 1, text: markup }],
    },
  ];
  await writeCharts(
    { title: markup, subtitle: markup, table: { title: '', rows: [[markup]] }, charts },
    { out },
  );
  const page = await openPage(out);
  expect(await page.locator('.map circle title').textContent()).toBe(markup);
  expect(await page.locator('img').count()).toBe(0);
});
