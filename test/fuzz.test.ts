// Runs a few seeded cases of each fuzz target. `npm run fuzz` runs many more, under sanitizers.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { createGraphs, loadDetector } from 'tsgn';
import { describe, expect, test } from 'vitest';
import { createTempFile, readText, root } from './support/files.ts';
import { createAddress, createArray, createTransfer } from './support/ledgers.ts';

test.each([
  ['files', 100],
  ['loaders', 500],
  ['binding', 150],
])('corrupt input to %s is rejected or accepted, with no crash', (target, caseCount) => {
  const args = [
    join(root, 'test', 'fuzz', 'run.mjs'),
    target,
    process.env.TSGN_SEED ?? '1',
    String(caseCount),
    'Infinity',
  ];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const { accepted, rejected } = JSON.parse(stdout);
  expect(Math.min(accepted, rejected)).toBeGreaterThan(caseCount / 10);
});

describe('fuzz regressions', () => {
  function writeModifiedModel(name, modify) {
    const file = JSON.parse(readText(root, 'test', 'fixtures', name));
    modify(file.model);
    const sha256 = createHash('sha256').update(JSON.stringify(file.model)).digest('hex');
    return createTempFile(JSON.stringify({ ...file, sha256 }));
  }

  test('a forest with leaf values outside [0, 1] throws INVALID_MODEL when it scores', async () => {
    const path = writeModifiedModel('handcrafted-v1.model', ({ arrays: { value } }) => {
      const count = Buffer.byteLength(value.base64, 'base64') / 8;
      value.base64 = Buffer.from(new Float64Array(count).fill(7).buffer).toString('base64');
    });
    const graphs = await createGraphs(
      createArray(4, (i) => createTransfer(i + 2, 1, i)),
      { addresses: [createAddress(1)] },
    );
    await expect((await loadDetector(path)).score(graphs)).rejects.toMatchObject({
      code: 'INVALID_MODEL',
    });
  });
});
