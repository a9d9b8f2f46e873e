import { join } from 'node:path';
import { createTempDirectory, readText } from './files.ts';

/** Calls `write` with the output options of a page, and returns the data that the page embeds. */
export async function readPageData(write) {
  const out = join(createTempDirectory(), 'page.html');
  await write({ out });
  return JSON.parse(/id="data">(.*)<\/script>/s.exec(readText(out).split('\n<script>')[0])[1]);
}

export const createHash = (id: number) => `0x${id.toString(16).padStart(64, 'a')}`;
