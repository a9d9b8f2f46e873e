// Formats transfers in the layout of each source that mixes assets or nests calls.

import { createAddress } from './ledgers.ts';

export interface Transfer {
  id: number;
  from: string;
  to: string;
  /** In thousandths of the asset. Every token has 6 decimals. */
  amount: number;
  time: number;
  token?: { address: string; symbol: string };
  hasFailed?: boolean;
}

type Row = Record<string, unknown>;

export interface Source {
  /** The categories of transfer that the source can list. */
  categories: ('coin' | 'token' | 'failure')[];
  toRow(transfer: ReturnType<typeof describeTransfer>): Row;
  /** If set, the file is JSON, and this wraps its rows in the source's response object. */
  wrap?: (rows: Row[]) => unknown;
}

export const createHash = (id: number) => `0x${id.toString(16).padStart(64, 'c')}`;
const toHex = (value: bigint | number) => `0x${value.toString(16)}`;
const toWord = (hex: string) => `0x${hex.slice(2).padStart(64, '0')}`;
const transferTopic = '0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef';

export function describeTransfer(transfer: Transfer) {
  const { amount, token, time, id, hasFailed = false } = transfer;
  return {
    ...transfer,
    hasFailed,
    hash: createHash(id),
    iso: new Date(time * 1000).toISOString(),
    units: amount / 1000,
    raw: BigInt(amount) * (token ? 10n ** 3n : 10n ** 15n),
    contract: token?.address,
    symbol: token?.symbol,
    decimals: token && 6,
  };
}

const toParty = (hash: string) => ({ hash, is_contract: false, name: null });
const toEtherscanApiRow = (transfer) => ({
  timeStamp: `${transfer.time}`,
  hash: transfer.hash,
  nonce: '1',
  from: transfer.from,
  to: transfer.to,
  value: `${transfer.raw}`,
  contractAddress: transfer.contract ?? '',
  gasUsed: '1',
  confirmations: '9',
});
const toTokenFields = (transfer) => ({
  tokenName: transfer.symbol,
  tokenSymbol: transfer.symbol,
  tokenDecimal: transfer.decimals?.toString(),
});
const toStatusFields = (transfer) => ({
  isError: `${Number(transfer.hasFailed)}`,
  txreceipt_status: `${Number(!transfer.hasFailed)}`,
});

export const sources: Record<string, Source> = {
  'Etherscan API lists, joined': {
    categories: ['coin', 'token', 'failure'],
    toRow: (transfer) => ({
      ...toEtherscanApiRow(transfer),
      ...(transfer.token ? toTokenFields(transfer) : toStatusFields(transfer)),
    }),
    wrap: (result) => ({ status: '1', result }),
  },
  'Etherscan token export': {
    categories: ['token'],
    toRow: (transfer) => ({
      Txhash: transfer.hash,
      UnixTimestamp: transfer.time,
      From: transfer.from,
      To: transfer.to,
      TokenValue: transfer.units,
      ContractAddress: transfer.contract,
      TokenName: transfer.symbol,
      TokenSymbol: transfer.symbol,
    }),
  },
  'Etherscan advanced filter': {
    categories: ['coin', 'token', 'failure'],
    toRow: (transfer) => ({
      'Transaction Hash': transfer.hash,
      Status: transfer.hasFailed ? 'Fail' : 'Success',
      Type: transfer.token ? 'ERC-20' : 'Tx',
      Age: transfer.iso,
      From: transfer.from,
      From_NameTag: '',
      To: transfer.to,
      Amount: transfer.units,
      Asset: `Ethereum(${transfer.symbol ?? 'ETH'})`,
      'Txn Fee': 0.01,
    }),
  },
  Alchemy: {
    categories: ['coin', 'token'],
    toRow: (transfer) => ({
      uniqueId: `${transfer.hash}:${transfer.token ? 'log:4' : 'external'}`,
      hash: transfer.hash,
      from: transfer.from,
      to: transfer.to,
      value: transfer.units,
      asset: transfer.symbol ?? 'ETH',
      category: transfer.token ? 'erc20' : 'external',
      rawContract: {
        value: toHex(transfer.raw),
        address: transfer.contract ?? null,
        decimal: toHex(transfer.decimals ?? 18),
      },
      metadata: { blockTimestamp: transfer.iso },
    }),
    wrap: (transfers) => ({ result: { transfers } }),
  },
  'Blockscout internal': {
    categories: ['coin', 'failure'],
    toRow: (transfer) => ({
      TxHash: transfer.hash,
      Index: transfer.id,
      UnixTimestamp: transfer.iso,
      FromAddress: transfer.from,
      ToAddress: transfer.to,
      ContractAddress: '',
      Type: 'call',
      CallType: 'call',
      Value: transfer.raw,
      ErrCode: transfer.hasFailed ? 'Reverted' : '',
    }),
  },
  'Blockscout tokens': {
    categories: ['token'],
    toRow: (transfer) => ({
      TxHash: transfer.hash,
      UnixTimestamp: transfer.iso,
      FromAddress: transfer.from,
      ToAddress: transfer.to,
      TokenContractAddress: transfer.contract,
      Type: 'OUT',
      TokenDecimals: 6,
      TokenSymbol: transfer.symbol,
      TokensTransferred: transfer.raw,
      Status: 'ok',
    }),
  },
  'Blockscout advanced filter': {
    categories: ['coin', 'token'],
    toRow: (transfer) => ({
      TxHash: transfer.hash,
      Type: transfer.token ? 'ERC-20' : 'coin_transfer',
      UtcTimestamp: transfer.iso,
      FromAddress: transfer.from,
      ToAddress: transfer.to,
      Value: transfer.token ? '' : transfer.raw,
      TokenContractAddressHash: transfer.contract,
      TokenDecimals: transfer.decimals,
      TokenSymbol: transfer.symbol,
      TokenValue: transfer.token && transfer.units,
      TokenID: '',
    }),
  },
  'Blockscout REST': {
    categories: ['coin', 'failure'],
    toRow: (transfer) => ({
      hash: transfer.hash,
      from: toParty(transfer.from),
      to: toParty(transfer.to),
      value: `${transfer.raw}`,
      timestamp: transfer.iso,
      status: transfer.hasFailed ? 'error' : 'ok',
      result: transfer.hasFailed ? 'Reverted' : 'success',
      has_error_in_internal_transactions: true,
      transaction_types: ['token_transfer'],
    }),
    wrap: (items) => ({ items, next_page_params: null }),
  },
  'Blockscout REST tokens': {
    categories: ['token'],
    toRow: (transfer) => ({
      transaction_hash: transfer.hash,
      log_index: 1,
      from: toParty(transfer.from),
      to: toParty(transfer.to),
      timestamp: transfer.iso,
      token: { address_hash: transfer.contract, symbol: transfer.symbol, type: 'ERC-20' },
      total: { decimals: '6', value: `${transfer.raw}` },
    }),
    wrap: (items) => ({ items, next_page_params: null }),
  },
  Covalent: {
    categories: ['coin', 'failure'],
    toRow: (transfer) => ({
      block_signed_at: transfer.iso,
      tx_hash: transfer.hash,
      successful: !transfer.hasFailed,
      miner_address: createAddress(0x999),
      from_address: transfer.from,
      to_address: transfer.to,
      value: `${transfer.raw}`,
      gas_metadata: { contract_address: `0x${'e'.repeat(40)}`, contract_ticker_symbol: 'ETH' },
    }),
    wrap: (items) => ({ data: { chain_id: 1, items }, error: false }),
  },
  Safe: {
    categories: ['coin', 'token'],
    toRow: (transfer) => ({
      type: transfer.token ? 'ERC20_TRANSFER' : 'ETHER_TRANSFER',
      executionDate: transfer.iso,
      transactionHash: transfer.hash,
      from: transfer.from,
      to: transfer.to,
      value: `${transfer.raw}`,
      tokenAddress: transfer.contract ?? null,
      tokenInfo: transfer.token ? { symbol: transfer.symbol, decimals: 6 } : null,
    }),
    wrap: (results) => ({ next: null, results }),
  },
  Moralis: {
    categories: ['token'],
    toRow: (transfer) => ({
      token_symbol: transfer.symbol,
      token_decimals: '6',
      from_address: transfer.from,
      to_address: transfer.to,
      address: transfer.contract,
      block_timestamp: transfer.iso,
      transaction_hash: transfer.hash,
      log_index: 2,
      value: `${transfer.raw}`,
      possible_spam: false,
    }),
    wrap: (result) => ({ cursor: null, result }),
  },
  'Dune transfers': {
    categories: ['coin', 'token'],
    toRow: (transfer) => ({
      blockchain: 'ethereum',
      block_time: transfer.iso,
      tx_hash: transfer.hash,
      evt_index: transfer.token && 3,
      trace_address: transfer.token ? '' : '[]',
      token_standard: transfer.token ? 'erc20' : 'native',
      tx_from: createAddress(0x999),
      from: transfer.from,
      to: transfer.to,
      contract_address: transfer.contract ?? createAddress(0),
      symbol: transfer.symbol ?? 'ETH',
      amount_raw: transfer.raw,
      amount: transfer.units,
    }),
  },
  'Google token transfers': {
    categories: ['token'],
    toRow: (transfer) => ({
      block_timestamp: transfer.iso,
      transaction_hash: transfer.hash,
      event_index: 1,
      address: transfer.contract,
      event_type: 'ERC-20',
      from_address: transfer.from,
      to_address: transfer.to,
      quantity: transfer.units,
      removed: false,
    }),
  },
  'Google traces': {
    categories: ['coin', 'failure'],
    toRow: (transfer) => ({
      block_timestamp: transfer.iso,
      transaction_hash: transfer.hash,
      trace_type: 'call',
      trace_address: [transfer.id],
      error: transfer.hasFailed ? 'Reverted' : undefined,
      action: {
        from_address: transfer.from,
        to_address: transfer.to,
        call_type: 'call',
        value_lossless: `${transfer.raw}`,
      },
    }),
    wrap: (rows) => rows,
  },
  'ethers 5': {
    categories: ['coin'],
    toRow: (transfer) => ({
      hash: transfer.hash,
      timestamp: transfer.time,
      from: transfer.from,
      to: transfer.to,
      value: { type: 'BigNumber', hex: toHex(transfer.raw) },
    }),
    wrap: (rows) => rows,
  },
  ...Object.fromEntries(
    ['address', 'contract', 'contract_address', 'token', 'currency_address'].map(
      (name): [string, Source] => [
        `a plain table with the contract in ${name}`,
        {
          categories: ['coin', 'token', 'failure'],
          toRow: (transfer) => ({
            hash: transfer.hash,
            time: transfer.time,
            from: transfer.from,
            to: transfer.to,
            amount: transfer.units,
            [name]: transfer.contract,
            symbol: transfer.symbol ?? 'ETH',
            is_successful: !transfer.hasFailed,
          }),
        },
      ],
    ),
  ),
  'a plain table with nothing but a contract': {
    categories: ['coin', 'token'],
    toRow: (transfer) => ({
      time: transfer.time,
      from: transfer.from,
      to: transfer.to,
      amount: transfer.units,
      contract: transfer.contract,
    }),
  },
};

export function toLog(transfer: ReturnType<typeof describeTransfer>) {
  return {
    address: transfer.contract,
    topics: [transferTopic, toWord(transfer.from), toWord(transfer.to)],
    data: toWord(toHex(transfer.raw)),
    blockTimestamp: toHex(transfer.time),
    transactionHash: transfer.hash,
    logIndex: toHex(transfer.id),
    removed: transfer.hasFailed,
  };
}

/** Returns the `transfers` that a source can list. Only coin transfers can fail. */
export function selectTransfers(
  { categories }: Source,
  transfers: readonly Transfer[],
): Transfer[] {
  return transfers
    .filter(({ token }) => categories.includes(token ? 'token' : 'coin'))
    .map((transfer) => ({
      ...transfer,
      hasFailed: transfer.hasFailed && !transfer.token && categories.includes('failure'),
    }));
}

export const createRows = (source: Source, transfers: readonly Transfer[]) =>
  transfers.map((transfer) => source.toRow(describeTransfer(transfer)));

export function formatRows(rows: Row[], wrap?: Source['wrap']): string {
  if (wrap) return JSON.stringify(wrap(rows));
  const names = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  return [names, ...rows.map((row) => names.map((name) => row[name]))]
    .map((cells) => `${cells.join()}\n`)
    .join('');
}
