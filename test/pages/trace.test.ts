import { join } from 'node:path';
import { traceFunds, writeTraceReport } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/files.ts';
import { createAddress, createArray, createTransfer } from '../support/ledgers.ts';
import { openPage } from './browser.ts';

const markup = '</script><img src="x" onerror="alert(1)"><!--';
const hash = `0x${'ab'.repeat(32)}`;

async function openTrace(rows, options = {}) {
  const out = join(createTempDirectory(), 'trace.html');
  using trace = await traceFunds(rows, { addresses: [createAddress(0)], ...options });
  await writeTraceReport(trace, { out });
  return openPage(out);
}

test('a trace shows exact values as text, and a node can be selected by keyboard', async () => {
  const page = await openTrace(
    [
      {
        from: createAddress(0),
        to: createAddress(1),
        value: 1234567890123456789012n,
        timestamp: 1,
        hash,
      },
      { from: createAddress(1), to: createAddress(2), value: 10n ** 18n, timestamp: 2 },
      { from: createAddress(2), to: markup, value: 10n ** 18n, timestamp: 3 },
    ],
    {
      exactAmounts: true,
      blocklist: [{ address: createAddress(2), list: markup, category: 'mixer' }],
    },
  );
  const transfers = page.locator('.data-table').last();
  expect(await transfers.locator('tbody tr').first().locator('td').allInnerTexts()).toEqual([
    hash,
    createAddress(0),
    createAddress(1),
    '1234.567890123456789012',
    '1234.567890123456789012',
    '1970-01-01 00:00:01',
    '1',
  ]);
  expect(await page.locator('.flow path').count()).toBe(3);

  for (const key of ['Tab', 'ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  expect(await page.locator('.details').innerText()).toContain(`listed in ${markup} as mixer`);
  expect(await transfers.locator('tbody tr').count()).toBe(2);
  await page.keyboard.press('Escape');
  expect(await transfers.locator('tbody tr').count()).toBe(3);
});

test('a large trace counts what it omits, fits 390 px, and scrolls under the wheel', async () => {
  const page = await openTrace([
    ...createArray(25_000, (id) => createTransfer(0, id + 1, 1, id + 1)),
    createTransfer(25_000, 24_999, 2),
  ]);
  await page.setViewportSize({ width: 390, height: 600 });
  const text = await page.locator('main').innerText();
  for (const expected of [
    '24,994 others',
    'Not drawn: 1 transfer',
    'of 25,000 addresses',
    'of 25,001 transfers',
  ])
    expect(text).toContain(expected);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  await page.locator('.node').first().hover();
  const initialOffset = await page.evaluate('scrollY');
  await page.mouse.wheel(0, 200);
  await expect.poll(() => page.evaluate('scrollY')).toBe(initialOffset + 200);
});
