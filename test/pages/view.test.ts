// Tests the account page in Chromium.

import { join } from 'node:path';
import { createGraphs, streamGraphs, writeView } from 'tsgn';
import { expect, test } from 'vitest';
import {
  createTempDirectory,
  createTempFile,
  parseCsv,
  readText,
  root,
  runCli,
} from '../support/files.ts';
import { createAddress, createArray, createTransfer } from '../support/ledgers.ts';
import { createHash } from '../support/pages.ts';
import { openPage } from './browser.ts';

const examplePath = join(root, 'examples', 'export.csv');
const account = createAddress(1);
const markup = '</script><img src="x" onerror="alert(1)"><!--';

async function openView(source, options = {}, contextOptions = {}) {
  const out = join(createTempDirectory(), 'page.html');
  await writeView(source, { ...options, out });
  return openPage(out, contextOptions);
}

const getCaption = (page) => page.locator('.transactions .count').innerText();

async function exportCsv(page): Promise<string> {
  const download = page.waitForEvent('download');
  await page.locator('.transactions').getByText('Export CSV').click();
  return readText(await (await download).path());
}

test('a view shows the verdict, and lists the transactions of a node, a reason or a slice', async () => {
  const page = await openView(streamGraphs(examplePath));
  const [verdict] = JSON.parse(runCli(['score', examplePath, '--json']).stdout);
  const header = await page.locator('header').innerText();
  for (const text of [
    verdict.address,
    verdict.status,
    verdict.score.toFixed(3),
    ...verdict.reasons,
  ])
    expect(header).toContain(text);
  expect(await page.locator('.viewport canvas').count()).toBe(5);
  expect(await page.locator('.summary').innerText()).toBe('');
  const rows = page.locator('tbody tr');
  const [first] = await rows.allInnerTexts();
  expect(await rows.count()).toBe(21);

  // The earliest node is at the top.
  const network = page.locator('.viewport').first();
  const initialScreenshot = await network.screenshot();
  const multiple = page.locator('.viewport').last();
  await multiple.click({ position: { x: (await multiple.boundingBox()).width / 2, y: 12 } });
  await expect.poll(() => rows.allInnerTexts()).toEqual([first]);
  expect((await network.screenshot()).equals(initialScreenshot)).toBe(false);

  await page.keyboard.press('Escape');
  await page.locator('.reasons button').first().press('Enter');
  expect(verdict.evidence[0].transactionCount).toBeGreaterThan(5);
  expect(await rows.count()).toBe(verdict.evidence[0].transactionCount);
  await page.keyboard.press('Escape');
  await page.getByRole('slider').fill('1');
  expect(await rows.count()).toBe(3);
  expect(await page.locator('.timeline h2').innerText()).toContain('3 transactions');
});

test('the list sorts, filters, pages, exports and copies by keyboard', async () => {
  const lines = createArray(
    120,
    (index) =>
      `${createHash(index)},${createAddress(2 + (index % 2))},${account},${index}.000000000000000001,${1e9 + index}\n`,
  );
  const input = createTempFile(`hash,from,to,value,timestamp\n${lines.join('')}`);
  const page = await openView(streamGraphs(input), {}, { permissions: ['clipboard-read'] });
  const pressKeys = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const copyValue = async (...keys: string[]) => {
    await pressKeys(...keys, 'ControlOrMeta+c');
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await page.getByRole('searchbox').fill(createAddress(3).toUpperCase());
  expect(await getCaption(page)).toBe('60 of 120 transactions');
  await page.getByRole('button', { name: 'Amount' }).press('Enter');
  expect(await copyValue('Tab', 'Tab', 'ArrowRight')).toBe(createAddress(3));
  expect(await copyValue('End')).toBe(createHash(119));
  expect(await copyValue('ArrowDown', 'PageDown', 'ArrowLeft')).toBe('17.000000000000000001');
  expect(await page.locator('.pager .note').innerText()).toBe('Rows 51 to 60');

  const records = parseCsv(await exportCsv(page));
  expect(records.map(({ hash }) => hash)).toEqual(createArray(60, (i) => createHash(119 - 2 * i)));
  expect(records[0]).toMatchObject({
    time: '2001-09-09T01:48:39Z',
    from: createAddress(3),
    to: account,
    amount: '119.000000000000000001',
    asset: 'ETH',
  });

  // A click selects the whole value, and keeps the other rows.
  await page.locator('td.identifier .value').first().click();
  expect(await copyValue()).toBe(createAddress(3));
  expect(await getCaption(page)).toBe('60 of 120 transactions');
});

test('the page of a large graph states what it omits, and counts the unlisted rows', async () => {
  const star = createArray(5000, (i) =>
    i % 5 ? createTransfer(i + 2, 1, i, i) : createTransfer(1, i + 2, i, i),
  );
  const graphs = await createGraphs([...star, createTransfer(1, 1, 1, 1e6)], {
    addresses: [account],
  });
  const page = await openView(graphs, { maxRows: 1000 });
  expect(await page.locator('.summary').innerText()).toMatch(
    /60 of 5,001 pairs.*other 4,94\d counterparties/,
  );
  expect(await page.locator('.mappings h2').first().innerText()).toContain(
    '1,770 of 12,502,500 edges',
  );
  expect(await page.locator('.omissions').innerText()).toContain(
    'The list has 1,000 of 5,001 rows',
  );
  expect(await getCaption(page)).toBe('1,000 listed of 5,001 transactions');

  // The slice has 500 transactions, all of them small and with collapsed counterparties.
  await page.getByRole('slider').fill('3');
  const translation = await page
    .locator('.label')
    .last()
    .evaluate(({ style }) => style.translate);
  const [x, y] = translation.split(' ').map(Number.parseFloat);
  await page.locator('.viewport').first().click({ position: { x, y } });
  await expect
    .poll(() => getCaption(page))
    .toMatch(/^0 listed of 500 transactions · with the other 4,94\d counterparties/);
});

test('listed and look-alike counterparties are marked, with exposure and attempts', async () => {
  const [genuine, lookalike] = ['1', '2'].map((digit) => `0xabcd${digit.repeat(32)}ef98`);
  const transactions = [
    createTransfer(2, 1, 1e9, 6),
    createTransfer(3, 1, 1e9 + 1e5, 2),
    { ...createTransfer(1, 0, 1e9 + 2e5, 1), to: genuine },
    { ...createTransfer(0, 1, 1e9 + 2e5 + 60, 1e-9), from: lookalike },
    { ...createTransfer(1, 0, 1e9 + 4e5, 3), to: lookalike },
  ].map((transfer, index) => ({ ...transfer, hash: createHash(index) }));
  const page = await openView(await createGraphs(transactions, { addresses: [account] }), {
    blocklist: [{ address: createAddress(3), list: '=1+1', category: markup }],
  });
  const poisoning = page.locator('.poisoning');
  for (const text of [createHash(3), genuine, lookalike, 'dust', 'later paid 3 ETH'])
    expect(await poisoning.innerText()).toContain(text);
  expect(await poisoning.locator('mark').allInnerTexts()).toEqual(['2'.repeat(32), '1'.repeat(32)]);
  expect(await page.locator('.exposure').innerText()).toContain(
    'received 2 ETH (25% of its inflow)',
  );
  expect(await page.locator('.transactions .badge:not(.neutral)').allInnerTexts()).toEqual([
    `listed in =1+1: ${markup}`,
    'look-alike',
    'look-alike',
  ]);
  for (const kind of ['listed', 'look-alike'])
    expect(await page.locator(`.viewport .ring.${kind}`).count()).toBe(1);
  expect(await page.locator('img').count()).toBe(0);
  await page.locator('.exposure .row-set').click();
  expect(await page.locator('.transactions td:last-child').allInnerTexts()).toEqual([
    createHash(1),
  ]);
});

test('at 390 px the amounts are visible, and the drawings let the page scroll', async () => {
  const viewport = { width: 390, height: 700 };
  const page = await openView(streamGraphs(examplePath), {}, { viewport, hasTouch: true });
  const overflow = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll('.table-scroller')].map(
      ({ scrollWidth, clientWidth }) => scrollWidth - clientWidth,
    ),
  );
  expect(overflow).toEqual([0, 0]);
  const amountBox = await page.locator('td.number .value').first().boundingBox();
  expect(amountBox.x + amountBox.width).toBeLessThan(viewport.width);

  const getScrollOffset = () => page.evaluate(() => scrollY);
  const { x, y } = await page.locator('.viewport').first().boundingBox();
  await page.mouse.move(x + 50, y + 150);
  await page.mouse.wheel(0, 50);
  await expect.poll(getScrollOffset).toBe(50);
  const session = await page.context().newCDPSession(page);
  const sendTouch = (type, touchPoints) =>
    session.send('Input.dispatchTouchEvent', { type, touchPoints });
  await sendTouch('touchStart', [{ x: x + 50, y: y + 150 }]);
  for (const offset of [120, 80, 40]) await sendTouch('touchMove', [{ x: x + 50, y: y + offset }]);
  await sendTouch('touchEnd', []);
  await expect.poll(getScrollOffset).toBeGreaterThan(100);
});

test('markup and formulas in a ledger stay text, on the page and in its CSV file', async () => {
  const transactions = [{ from: markup, to: '=<b>x\u202e</b>', amount: 1, timestamp: 1 }];
  const page = await openView(await createGraphs(transactions, { addresses: [markup] }));
  expect(await page.locator('h1').innerText()).toBe(markup);
  expect(await page.locator('tbody').innerText()).toContain('=<b>x\\u{202e}</b>');
  expect(await page.locator('img, b').count()).toBe(0);
  expect(await exportCsv(page)).toContain(`,'=<b>x\u202e</b>,`);
});

test('an account with no transactions has a page', async () => {
  const page = await openView(await createGraphs([], { addresses: [account] }));
  expect(await page.locator('.status').innerText()).toBe('insufficient-history');
  expect(await getCaption(page)).toBe('0 transactions');
});

test('an export of several tokens has no drawings, and lists its transfers', async () => {
  const rows = [7, 8].map((id) => ({
    ...createTransfer(id, 1, id),
    asset: createAddress(id + 10),
  }));
  const text = rows.map((row) => `${Object.values(row).join()}\n`).join('');
  const page = await openView(
    streamGraphs(createTempFile(`from,to,amount,timestamp,asset\n${text}`)),
  );
  expect(await page.locator('.viewport').count()).toBe(0);
  await page.keyboard.press('Escape');
  expect(await getCaption(page)).toBe('2 transactions');
  expect(await page.getByLabel('Rows to list').inputValue()).toBe('All rows (2)');
});
