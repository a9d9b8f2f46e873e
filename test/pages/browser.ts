import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BrowserContextOptions, chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';

const executablePath =
  process.env.TSGN_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, 'chromium'))
    .find(existsSync);
if (!executablePath) throw new Error('chromium is not on the PATH, and TSGN_CHROMIUM is not set.');

// The last flag enables software WebGL on a machine without a GPU.
const args = [
  '--disable-background-networking',
  '--disable-component-update',
  '--enable-unsafe-swiftshader',
];
const browser = await chromium.launch({ executablePath, args });
afterAll(() => browser.close());

/** Opens a file. The test fails if the page logs an error, opens a dialog or requests anything else. */
export async function openPage(path: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    offline: true,
    ...options,
  });
  const url = pathToFileURL(path).href;
  const errors: string[] = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('dialog', (dialog) => errors.push(dialog.message()));
  page.on('request', (request) => request.url() === url || errors.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}
