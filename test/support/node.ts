// A mock Ethereum node on loopback, with the JSON-RPC methods that a block watcher calls.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createAddress } from './ledgers.ts';

const toHex = (number) => `0x${number.toString(16)}`;
const computeHash = (value) =>
  `0x${createHash('sha256').update(JSON.stringify(value)).digest('hex')}`;
export const toWei = (ether: number) => BigInt(Math.round(ether * 1e6)) * 10n ** 12n;

function encodeBlock({ timestamp, transactions: rows }, number: number, parentHash: string) {
  const hash = computeHash([parentHash, timestamp, rows]);
  const getPosition = (index) => ({
    blockHash: hash,
    blockNumber: toHex(number),
    transactionIndex: toHex(index),
    type: '0x0',
  });
  const transactions = rows.map(({ from, to, amount }, index) => ({
    ...getPosition(index),

    from,
    to,
    value: toHex(toWei(amount)),
    hash: computeHash([hash, index]),
    nonce: '0x0',
    input: '0x',
    gas: '0x5208',
    gasPrice: '0x1',
    v: '0x1b',
    r: '0x1',
    s: '0x1',
  }));
  const receipts = rows.map(({ from, to, isFailed, created = null }, index) => ({
    ...getPosition(index),
    from,
    to,
    transactionHash: transactions[index].hash,
    contractAddress: created,

    status: isFailed ? '0x0' : '0x1',
    gasUsed: '0x1',
    cumulativeGasUsed: '0x1',
    effectiveGasPrice: '0x1',
    logs: [],
  }));
  const header = { number: toHex(number), timestamp: toHex(timestamp), hash, parentHash };
  const consensusFields = {
    difficulty: '0x0',
    gasLimit: '0x1',
    gasUsed: '0x1',
    miner: createAddress(0),
    extraData: '0x',
  };
  return { block: { ...header, ...consensusFields, transactions }, receipts };
}

/** Serves `blocks`, numbered by index. `setChain` can replace earlier blocks, as in a reorganization. */
export async function startMockNode(blocks) {
  let chain = [];
  const node = {
    url: '',
    isDown: false,
    /** The count of requests for the latest block. */
    polls: 0,
    setChain(list) {
      chain = [];
      for (const block of list)
        chain.push(encodeBlock(block, chain.length, chain.at(-1)?.block.hash ?? computeHash(0)));
    },
  };
  const methods = {
    eth_chainId: () => '0x1',
    eth_getBlockByNumber(tag, isFull) {
      node.polls += Number(tag === 'latest');
      const block = chain.at(tag === 'latest' ? -1 : Number(tag))?.block;
      return isFull
        ? block
        : block && { ...block, transactions: block.transactions.map(({ hash }) => hash) };
    },
    eth_getBlockReceipts: (hash) => chain.find(({ block }) => block.hash === hash)?.receipts,
    eth_getTransactionReceipt: (hash) =>
      chain
        .flatMap(({ receipts }) => receipts)
        .find(({ transactionHash }) => transactionHash === hash),
  };
  const createResponse = ({ id, method, params = [] }) => ({
    jsonrpc: '2.0',
    id,
    result: methods[method](...params) ?? null,
  });
  const server = createServer((request, response) => {
    void json(request).then((body) =>
      response
        .writeHead(node.isDown ? 401 : 200, { 'content-type': 'application/json' })
        .end(
          node.isDown
            ? '{}'
            : JSON.stringify(Array.isArray(body) ? body.map(createResponse) : createResponse(body)),
        ),
    );
  });
  node.setChain(blocks);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  node.url = `http://127.0.0.1:${server.address().port}`;
  return node;
}
