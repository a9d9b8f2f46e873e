// Small valid inputs for the fuzz targets to mutate.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const createAddress = (id) => `0x${id.toString(16).padStart(40, '0')}`;
export const createArray = (count, createItem) =>
  Array.from({ length: count }, (_, index) => createItem(index));

export const transactions = createArray(60, (i) => ({
  hash: `0x${(i + 1).toString(16).padStart(64, 'a')}`,
  from: createAddress((i * 7) % 12),
  to: createAddress((i * i + 3) % 13),
  amount: (i % 9) * 0.75,
  timestamp: 1_600_000_000 + 600 * Math.floor(i / 2),
}));

export const labels = createArray(12, (id) => ({ address: createAddress(id), label: id % 2 }));

export const csv = `hash,from,to,value,timestamp\n${transactions.map((row) => `${Object.values(row).join()}\n`).join('')}`;

const formatTable = (header, getCells) =>
  `${header}\n${transactions
    .slice(0, 8)
    .map((row, i) => `${getCells(row, i).join()}\n`)
    .join('')}`;

/** A ledger with no time or status, and the two tables that complete it. */
export const ledgerParts = {
  ledger: formatTable('hash,block_number,from_address,to_address,value', (row, i) => [
    row.hash,
    i,
    row.from,
    i === 3 ? '' : row.to,
    row.amount * 1e18,
  ]),
  receipts: formatTable('transaction_hash,status,contract_address', (row, i) => [
    row.hash,
    i === 5 ? 0 : 1,
    i === 3 ? createAddress(20) : '',
  ]),
  blocks: formatTable('number,timestamp', (row, i) => [i, row.timestamp]),
};

/** Writes each of `ledgerParts` as CSV, and returns their paths by name. */
export const writeLedgerParts = (directory) =>
  Object.fromEntries(
    Object.entries(ledgerParts).map(([name, text]) => {
      const path = join(directory, `${name}.csv`);
      writeFileSync(path, text);
      return [name, path];
    }),
  );

export const traces = formatTable(
  'transaction_hash,trace_address,from_address,to_address,value,call_type,error,block_timestamp',
  (row, i) => [
    transactions[i >> 2].hash,
    ['', '0', '0_1', '1'][i % 4],
    row.from,
    row.to,
    row.amount * 1e18,
    i === 7 ? 'delegatecall' : 'call',
    i === 1 ? 'Reverted' : '',
    row.timestamp,
  ],
);

export const tokenTransfers = formatTable(
  'hash,logIndex,from,to,value,contractAddress,tokenSymbol,tokenDecimal,timeStamp',
  (row, i) => [
    transactions[i >> 1].hash,
    i,
    row.from,
    row.to,
    row.amount * 1e6,
    createAddress(99),
    'USD',
    6,
    row.timestamp,
  ],
);

export const blocks = createArray(6, (number) => ({
  number,
  timestamp: 1_600_000_000 + 6000 * number,
  hash: `0x${number + 1}`,
  parentHash: `0x${number}`,
  transactions: transactions.slice(10 * number, 10 * number + 10),
}));

/** Runs `action`. Rethrows any error other than an input error or an abort, as a fuzz failure. */
export async function classifyOutcome(action) {
  try {
    await action();
    return 'accepted';
  } catch (error) {
    if (error.isInputError || error.code === 'ABORTED') return 'rejected';
    throw error;
  }
}
