import { parseChain } from '../read/ledger/inference/chains.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import type { CallOptions } from '../runtime/task.ts';
import { TsgnError } from '../util/errors.ts';
import { formatCount, formatValue } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { createArgumentError, createOptionError } from '../util/validation.ts';
import { type ClientOptions, ExplorerClient } from './client.ts';
import { Endpoint } from './endpoint.ts';
import { fetchAllPages, type PageFetcher } from './paging.ts';
import type { ExplorerRow } from './responses.ts';

export interface ExplorerOptions extends ClientOptions {
  /** Default: the chain ID in the URL, else 1 for Etherscan and for a loopback URL. */
  chainId?: number;
  /** Default: `ETHERSCAN_API_KEY` for Etherscan, and `TSGN_EXPLORER_KEY` for any other URL. */
  apiKey?: string;
}

export interface HistoryOptions extends CallOptions {
  /** Includes internal transfers, which contracts make. Default: true. */
  internal?: boolean;
  /** Includes ERC-20 token transfers. Default: true. */
  tokens?: boolean;
}

/** A transaction of a history, in a form that `Detector.score` and `createGraphs` accept. */
export interface FetchedTransaction {
  kind: 'transaction' | 'internal' | 'token';
  /** `create` if the row deploys `to`. */
  callType: 'call' | 'create';
  from: string;
  /** The recipient or, for a contract creation, the new contract. Null if there is neither. */
  to: string | null;
  /** The amount in wei, or in the smallest unit of `tokenAddress`. */
  value: bigint;
  timestamp: number;
  status: 'success' | 'reverted';
  blockNumber: number;
  /** Null for an internal transfer, because one transaction may make several equal transfers. */
  hash: string | null;
  /** The hash of the transaction that made an internal transfer. Null for any other row. */
  parentHash: string | null;
  blockHash: string | null;
  transactionIndex: number | null;
  /** The chain, which determines the coin of `value`. */
  chainId: number;
  /** The sender's nonce. Null if the row is no top-level transaction. */
  nonce: number | null;
  /** The selector of the input data, or `0x` without any. Null if the row is no top-level transaction. */
  input: string | null;
  /** The token's contract, or null for the coin. Absent if token transfers were not requested. */
  tokenAddress?: string | null;
  /** True in every row if internal transfers were requested, and absent otherwise. */
  listsInternal?: true;
}

const maxHistoryLength = 1_000_000;

/**
 * Returns `address` in lower case, or throws an error about `option`. For an ENS name, some explorers
 * would return an empty history instead of an error.
 */
export function checkHexAddress(option: string, address: unknown): string {
  const text = String(address).trim().toLowerCase();
  if (/^0x[0-9a-f]{40}$/.test(text)) return text;
  const expected = 'an address of 0x and 40 hex digits';
  throw createArgumentError(`An explorer requires ${expected}, received ${formatValue(address)}.`, {
    option,
    expected,
    received: address,
  });
}

const isValueTransfer = ({ type, callType }: ExplorerRow) =>
  !/delegate|static|callcode/i.test(type + callType);

type Kind = FetchedTransaction['kind'];

const actionsByKind = { transaction: 'txlist', internal: 'txlistinternal', token: 'tokentx' };
/** The length of `0x` and a selector. */
const selectorLength = 10;

/** @internal Returns the kinds of transfer that `options` requests. */
export function resolveKinds({ internal = true, tokens = true }: HistoryOptions): Kind[] {
  for (const [option, value] of Object.entries({ internal, tokens }))
    if (typeof value !== 'boolean') throw createOptionError(option, 'true or false', value);
  const isRequested = { transaction: true, internal, token: tokens };
  return (['transaction', 'internal', 'token'] as const).filter((kind) => isRequested[kind]);
}

function toTransaction(
  row: ExplorerRow,
  kind: Kind,
  requestedKinds: readonly Kind[],
  chainId: number,
): FetchedTransaction {
  const hash = row.hash || row.transactionHash || null;
  const [isTopLevel, isInternal, isToken] = [
    kind === 'transaction',
    kind === 'internal',
    kind === 'token',
  ];
  const isCreation = !isToken && (row.to === '' || /^create/i.test(row.type));
  const selector = row.input?.slice(0, selectorLength) ?? '';
  return {
    kind,
    callType: isCreation ? 'create' : 'call',
    from: row.from,
    to: row.to || (!isToken && row.contractAddress) || null,
    value: BigInt(row.value ?? 1),
    timestamp: row.timeStamp,
    status: row.isError === '1' || row.txreceipt_status === '0' ? 'reverted' : 'success',
    blockNumber: row.blockNumber,
    hash: isInternal ? null : hash,
    parentHash: isInternal ? hash : null,
    blockHash: row.blockHash || null,
    transactionIndex: row.transactionIndex === '' ? null : Number(row.transactionIndex),
    chainId,
    nonce: isTopLevel && /^\d+$/.test(row.nonce) ? Number(row.nonce) : null,
    input: isTopLevel ? (/^0x[0-9a-f]*$/i.exec(selector)?.[0] ?? '0x') : null,
    ...(requestedKinds.includes('token') && { tokenAddress: isToken ? row.contractAddress : null }),
    ...(requestedKinds.includes('internal') && { listsInternal: true }),
  };
}

/** A client for Etherscan's V2 API or a compatible one. All its calls share one rate limit. */
export class Explorer {
  /** The symbol of the chain's native coin, or `NATIVE` if it is unknown. */
  readonly coin: string;
  readonly #chainId: number | undefined;
  readonly #client: ExplorerClient;

  /** `explorer` is `etherscan` or a URL. The constructor sends no request. */
  constructor(explorer: string, options: ExplorerOptions = {}) {
    checkOptionNames(options);
    const endpoint = new Endpoint(explorer, options.apiKey);
    const chainId = endpoint.resolveChainId(options.chainId);
    this.#chainId = chainId;
    this.#client = new ExplorerClient(endpoint, options);
    this.coin = parseChain(String(chainId ?? 0))?.coin ?? 'NATIVE';
  }

  /**
   * Fetches the complete history of `account`, oldest first and including failed transactions. Throws
   * instead of returning a partial history.
   */
  async history(account: string, options: HistoryOptions = {}): Promise<FetchedTransaction[]> {
    checkOptionNames(options);
    const address = checkHexAddress('account', account);
    const chainId = this.#chainId;
    if (chainId === undefined) {
      throw createArgumentError(
        msg`${citeOption('chainId')} must be set, because the explorer's URL contains no chain ID. Ethereum's is 1.`,
        { option: 'chainId' },
      );
    }
    const history: FetchedTransaction[] = [];
    const kinds = resolveKinds(options);
    for (const kind of kinds) {
      const action = actionsByKind[kind];
      const baseQuery = { chainid: chainId, module: 'account', action, address, sort: 'asc' };
      const fetchPage: PageFetcher = (query, validatePage) =>
        this.#client.fetchPage({ ...baseQuery, ...query }, validatePage, options);
      for await (const rows of fetchAllPages(fetchPage)) {
        for (const row of rows.filter(isValueTransfer))
          history.push(toTransaction(row, kind, kinds, chainId));
        if (history.length > maxHistoryLength) {
          throw new TsgnError(
            'LIMIT_EXCEEDED',
            `${address} has more than ${formatCount(maxHistoryLength)} transactions, the limit for an explorer. Read its history from a ledger file.`,
            { expected: `at most ${maxHistoryLength} transactions`, received: history.length },
          );
        }
      }
    }
    return history.toSorted((a, b) => a.blockNumber - b.blockNumber);
  }
}
