// Fuzzes ledgers, receipts, blocks, label files, splits and vectors.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { mutateBytes } from './mutator.mjs';
import {
  classifyOutcome,
  csv,
  labels,
  ledgerParts,
  tokenTransfers,
  traces,
  transactions,
  writeLedgerParts,
} from './samples.mjs';

const sampleRows = transactions.slice(0, 6);
const formatTable = (header, rows, separator = ',') =>
  [header, ...rows].map((cells) => `${cells.join(separator)}\r\n`).join('');
const toApiRow = ({ amount, timestamp, ...row }) => ({
  ...row,
  value: String(amount * 1e18),
  timeStamp: String(timestamp),
  isError: '0',
});
const toHexQuantity = (number) => `0x${BigInt(number).toString(16)}`;
const toIsoTime = (seconds) => new Date(1000 * seconds).toISOString();

const ledgers = [
  csv.slice(0, csv.indexOf('\n', 900) + 1),
  traces,
  tokenTransfers,
  formatTable(
    ['Txhash', 'DateTime (UTC)', 'From', 'To', 'Value_IN(ETH)', 'Value_OUT(ETH)', 'Status'],
    sampleRows.map((row) =>
      [row.hash, toIsoTime(row.timestamp), row.from, row.to, row.amount, 0, ''].map(
        (cell) => `"${cell}"`,
      ),
    ),
  ),
  formatTable(
    ['Sender', 'Receiver', 'Amount', 'Date'],
    sampleRows.map((row) => [
      row.from,
      row.to,
      `1.234,${row.amount * 100} ETH`,
      '25.03.2021 14:05',
    ]),
    ';',
  ),
  JSON.stringify({ status: '1', message: 'OK', result: sampleRows.map(toApiRow) }),
  sampleRows.map((row) => JSON.stringify(row)).join('\n'),
  JSON.stringify({
    result: {
      number: '0x1',
      timestamp: toHexQuantity(1_600_000_000),
      transactions: sampleRows.map(({ hash, from, to, amount }) => ({
        hash,
        from,
        to,
        value: toHexQuantity(amount * 1e18),
      })),
    },
  }),
];
const labelFiles = [
  formatTable(['address', 'label'], labels.map(Object.values)),
  labels.map(({ address, label }, i) => `${address} ${i} ${label}\n`).join(''),
  JSON.stringify(labels),
];
const sideFiles = {
  splits: formatTable(
    ['split', 'address', 'part'],
    labels.map(({ address }, i) => [0, address, i < 8 ? 'train' : 'test']),
  ),
  vectors: labels
    .map(({ address }, i) => JSON.stringify({ graph: address, vector: [i, 0.5] }))
    .join('\n'),
  scores: formatTable(
    ['graph', 'score'],
    labels.map(({ address }) => [address, 0.25]),
  ),
};

export async function createFileTarget(tsgn, directory) {
  const graphs = await tsgn.createGraphs(transactions, { labels });
  const validPath = join(directory, 'valid.csv');
  writeFileSync(validPath, csv);
  const npy = join(directory, 'vectors.npy');
  await tsgn.writeVectors(graphs, { out: npy, method: 'deepkernel', dimensions: 2 });
  const validNpy = readFileSync(npy);
  return (random) => {
    const writeCorrupted = (text, path = join(directory, 'corrupt')) => {
      const bytes = mutateBytes(Buffer.from(text), random);
      writeFileSync(path, random.oneIn(12) ? mutateBytes(gzipSync(bytes), random) : bytes);
      return path;
    };
    const threads = 1;
    const readLedger = async () => {
      const ledgerGraphs = await tsgn.readGraphs(writeCorrupted(random.pick(ledgers)), {
        threads,
        skipBadRows: random.oneIn(2),
      });
      await tsgn.computeFeatures(ledgerGraphs, { threads });
    };
    const readLabels = () =>
      tsgn.readGraphs(validPath, { threads, labels: writeCorrupted(random.pick(labelFiles)) });
    const readSideFile = () => {
      const [name, text] = random.pick(Object.entries(sideFiles));
      return tsgn.evaluate(graphs, { threads, trees: 1, repeats: 1, [name]: writeCorrupted(text) });
    };
    const readNpy = () =>
      tsgn.evaluate(graphs, {
        threads,
        trees: 1,
        repeats: 1,
        vectors: writeCorrupted(validNpy, npy),
      });
    const readLedgerParts = () => {
      const { ledger, ...sideTables } = writeLedgerParts(directory);
      const name = random.pick(Object.keys(sideTables));
      return tsgn.readGraphs(ledger, {
        threads,
        ...sideTables,
        [name]: writeCorrupted(ledgerParts[name]),
      });
    };
    return classifyOutcome(
      random.pick([
        readLedger,
        readLedger,
        readLedger,
        readLedger,
        readLabels,
        readSideFile,
        readNpy,
        readLedgerParts,
      ]),
    );
  };
}
