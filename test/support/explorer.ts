// A mock explorer on loopback that responds as Etherscan's V2 documentation specifies.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const createApiError = (result) => ({ status: '0', message: 'NOTOK', result });

/** Creates a row of `txlist`, of `txlistinternal` if `overrides` has a `traceId`, or of `tokentx` if it has a `tokenDecimal`. */
export function createExplorerRow(
  index: number,
  block: number,
  from: string,
  to: string,
  overrides = {},
) {
  return {
    blockNumber: String(block),
    timeStamp: String(1_600_000_000 + 600 * block),
    hash: `0x${(index + 1).toString(16).padStart(64, '0')}`,
    from,
    to,
    value: String(BigInt(index + 1) * 10n ** 17n + 1n),
    contractAddress: '',
    isError: '0',
    input: '0x',
    ...('traceId' in overrides
      ? { type: 'call', errCode: '' }
      : { nonce: '0', transactionIndex: '0', txreceipt_status: '1', confirmations: '9' }),
    ...overrides,
  };
}

function getAction(row): string {
  if ('tokenDecimal' in row) return 'tokentx';
  return 'traceId' in row ? 'txlistinternal' : 'txlist';
}

function listTransactions(rows, query, maxPageSize: number) {
  const [page, offset] = [Number(query.page), Math.min(Number(query.offset), maxPageSize)];
  if (query.chainid === undefined)
    return createApiError('Missing or unsupported chainid parameter');
  if (page * offset > 10_000) {
    const message =
      'Result window is too large, PageNo x Offset size must be less than or equal to 10000';
    return { status: '0', message, result: null };
  }
  const result = rows
    .filter((row) => getAction(row) === query.action)
    .filter((row) => [row.from, row.to, row.contractAddress].includes(query.address))
    .filter(
      ({ blockNumber }) => +blockNumber >= +query.startblock && +blockNumber <= +query.endblock,
    )
    .slice((page - 1) * offset, page * offset);
  // Etherscan has the second message for every action, and Blockscout the first for tokens.
  const emptyMessage =
    query.action === 'tokentx' ? 'No token transfers found' : 'No transactions found';
  return result.length > 0
    ? { status: '1', message: 'OK', result }
    : { status: '0', message: emptyMessage, result };
}

/**
 * Starts the server. `interceptRequest` may modify the query, return another response body, or
 * respond itself and return true. `maxPageSize` is applied without being announced.
 */
export async function startMockExplorer(
  rows,
  {
    maxPageSize = 1000,
    interceptRequest = (_query, _requestCount, _response): unknown => undefined,
  } = {},
) {
  const state = { rows, maxPageSize, queries: [], requestTimes: [], url: '' };
  const server = createServer((request, response) => {
    const query = Object.fromEntries(new URL(request.url, state.url).searchParams);
    state.queries.push({ ...query });
    state.requestTimes.push(performance.now());
    const body =
      interceptRequest(query, state.queries.length, response) ??
      listTransactions(state.rows, query, state.maxPageSize);
    if (body !== true) response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  state.url = `http://127.0.0.1:${server.address().port}/v2/api`;
  return state;
}
