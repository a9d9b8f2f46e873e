// Directories of many files, whose names give a column or whose schemas differ.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'tsgn';
import { expect, test } from 'vitest';
import { createTempDirectory, runSql } from './support/files.ts';
import { createAddress } from './support/ledgers.ts';

const options = { unit: 'ether', onWarning: () => {} };

test.each(['csv', 'json', 'parquet'])(
  'each %s partition keeps its own token, whatever its size',
  async (format) => {
    const directory = join(createTempDirectory(), 'ledger');
    // Token 7 has a file of over 1 MB, and the rows without a token are ether.
    await runSql(`COPY (
      SELECT md5(i::VARCHAR) AS "from", md5((-i)::VARCHAR) AS "to", id AS value, 1.6e9 + i AS timestamp,
        CASE WHEN id > 1 THEN printf('0x%040x', id) END AS token_address
      FROM range(1, 8) AS tokens(id), range(1, 30001) AS rows(i) WHERE i <= id OR id = 7
    ) TO '${directory}' (FORMAT ${format}, PARTITION_BY token_address)`);
    for (const [asset, transactions, totalAmount] of [
      [undefined, 1, 1],
      [createAddress(2), 2, 4],
      [createAddress(6), 6, 36],
      [createAddress(7), 30_000, 210_000],
    ]) {
      expect(await inspect(directory, { ...options, asset })).toMatchObject({
        transactions,
        totalAmount,
      });
    }
  },
);

test('Parquet files with different column orders and types are each read by their own schema', async () => {
  const directory = createTempDirectory();
  const selectLists = [
    `'a' AS "from", 1 AS value, 1600000000 AS timestamp`,
    `1600000001 AS timestamp, 10 AS value, 'c' AS "from"`,
    `'d' AS "from", '100' AS value, TIMESTAMP '2020-09-14' AS timestamp`,
  ];
  for (const day of [0, 1]) {
    mkdirSync(join(directory, `day=${day}`));
    for (const [index, selectList] of selectLists.entries()) {
      const path = join(directory, `day=${day}`, `${index}.parquet`);
      await runSql(`COPY (SELECT ${selectList}, 'b${day}' AS "to") TO '${path}'`);
    }
  }
  expect(await inspect(directory, options)).toMatchObject({ transactions: 6, totalAmount: 222 });
});
