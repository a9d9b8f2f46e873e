// Decodes the `Transfer` events in receipts' logs to rows of token transfers.

import { transferTopic } from '../schema/log-fields.ts';
import { toUnixSeconds } from './row-values.ts';
import type { EventLog, UntimedTransaction } from './transactions.ts';

const isWord = (text: unknown): text is string =>
  typeof text === 'string' && /^0x[0-9a-f]{64}$/i.test(text);

/** Returns undefined unless `log` is a well-formed transfer of ERC-20 or ERC-721. */
function decodeTransfer(log: EventLog | undefined) {
  const isArray: boolean = Array.isArray(log?.topics);
  if (!log || !isArray || log.removed === true || typeof log.address !== 'string') return undefined;
  const [topic, from, to, tokenId] = log.topics;
  if (!isWord(topic) || topic.toLowerCase() !== `0x${transferTopic}`) return undefined;
  // An ERC-721 transfer has its token's id as a fourth topic, and no amount.
  const value = tokenId === undefined ? log.data : '1';
  if (!isWord(from) || !isWord(to) || !isWord(tokenId ?? value)) return undefined;
  return {
    from: `0x${from.slice(26)}`,
    to: `0x${to.slice(26)}`,
    value,
    tokenAddress: log.address,
  };
}

export const hasLogs = (row: unknown): row is UntimedTransaction & { logs: readonly EventLog[] } =>
  typeof row === 'object' && row !== null && 'logs' in row && Array.isArray(row.logs);

/**
 * Returns the token transfers in the `logs` of `rows`, with amounts in each token's smallest unit. Any
 * contract can emit any log, so a malformed one is ignored. `blockTime` overrides the rows' times.
 */
export function decodeTransferLogs(rows: readonly unknown[], blockTime: number | undefined) {
  return rows.filter(hasLogs).flatMap(({ logs, hash, timestamp, blockTimestamp }) => {
    const time = blockTime ?? timestamp ?? blockTimestamp;
    return logs.flatMap((log, logIndex) => {
      const transfer = decodeTransfer(log);
      const seconds = typeof time === 'string' ? time : toUnixSeconds(time);
      return transfer ? [{ ...transfer, type: 'token', hash, logIndex, timestamp: seconds }] : [];
    });
  });
}
