// Polls an Ethereum node for blocks, and prints a JSON line for each alert. See docs/monitor.md.
//
//   RPC_URL=http://127.0.0.1:8545 STATE=watcher.state node examples/watcher.mjs

import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createMonitor, Explorer, loadMonitor, readBlocklist, TsgnError } from 'tsgn';
import { BaseError, createPublicClient, http } from 'viem';

const { RPC_URL, STATE, EXPLORER, BLOCKLIST, POLL_MS = '4000' } = process.env;
if (!RPC_URL) {
  console.error("RPC_URL must be set to an Ethereum node's JSON-RPC URL.");
  process.exit(2);
}
const blocksPerSave = 100;

const client = createPublicClient({ transport: http(RPC_URL) });
const explorer = EXPLORER ? new Explorer(EXPLORER) : undefined;
const blocklist = BLOCKLIST ? await readBlocklist(BLOCKLIST.split(delimiter)) : undefined;
const monitor = await (STATE && existsSync(STATE)
  ? loadMonitor(STATE, { blocklist })
  : createMonitor({ blocklist }));
const saveState = async () => STATE && (await monitor.save(STATE, { overwrite: true }));

const shutdownController = new AbortController();
const { signal } = shutdownController;
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => shutdownController.abort());

/** @param {object} event */
const printEvent = (event) => console.log(JSON.stringify(event));

/**
 * Omits viem's full message, which contains `RPC_URL` and therefore any API key in it.
 * @param {unknown} error
 */
const logError = (error) =>
  console.error(error instanceof BaseError ? error.shortMessage : String(error));

/** @param {import('tsgn').Alert} alert */
async function reportAlert(alert) {
  const history =
    alert.history === 'partial' &&
    (await explorer?.history(alert.address, { signal }).catch(logError));
  const backfilled = history ? await monitor.backfill(alert.address, history) : alert;
  // If the explorer lags behind the node, the history stays partial and the alert is not cleared.
  const verdict = backfilled.history === 'complete' ? backfilled : alert;
  printEvent({ event: verdict.status === 'flagged' ? 'alert' : 'cleared', ...alert, ...verdict });
}

/** No `poisoning` or `exposed` event has a higher block number, even in an earlier run. */
let lastEventBlock = (await monitor.status()).head ?? -1;

/**
 * Pushes one block to the monitor, and returns the number of the next block to push.
 * @param {bigint} blockNumber
 */
async function processBlock(blockNumber) {
  const block = await client.getBlock({ blockNumber, includeTransactions: true });
  // Request the receipts by hash, so that they match the block even during a reorganisation.
  const receipts = await client.getBlockReceipts({ blockHash: block.hash });
  try {
    const result = await monitor.push(block, { receipts });
    const { alerts, retracted, poisoning, exposed, replacedFrom } = result;
    for (const address of retracted) printEvent({ event: 'retracted', address });
    if (replacedFrom !== null && replacedFrom <= lastEventBlock) {
      printEvent({ event: 'replaced', block: replacedFrom });
      lastEventBlock = replacedFrom - 1;
    }
    if (poisoning.length + exposed.length > 0) lastEventBlock = Number(blockNumber);
    for (const attempt of poisoning) printEvent({ event: 'poisoning', ...attempt });
    for (const account of exposed) printEvent({ event: 'exposed', ...account });
    for (const alert of alerts) await reportAlert(alert);
  } catch (error) {
    if (error instanceof TsgnError && error.code === 'UNKNOWN_PARENT') return blockNumber - 1n;
    throw error;
  }
  if (Number(blockNumber) % blocksPerSave === 0) await saveState();
  return blockNumber + 1n;
}

let lastProcessedHash = '';

async function processNewBlocks() {
  const latestBlock = await client.getBlock();
  if (latestBlock.hash === lastProcessedHash) return;
  const { head = Infinity } = await monitor.status();
  // Even if the node is not ahead of `head`, its latest block may replace a block of the monitor.
  let blockNumber = head < latestBlock.number ? BigInt(head + 1) : latestBlock.number;
  while (blockNumber <= latestBlock.number && !signal.aborted)
    blockNumber = await processBlock(blockNumber);
  lastProcessedHash = latestBlock.hash;
}

while (!signal.aborted) {
  await processNewBlocks().catch(logError);
  await setTimeout(Number(POLL_MS), undefined, { signal }).catch(() => {});
}
await saveState();
