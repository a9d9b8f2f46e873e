// The schemas of known data sources. Column names are field keys, as in roles.ts.

import { aliases, type Role, type StatusRule } from './roles.ts';

export type Unit = 'ether' | 'gwei' | 'wei';

export interface Layout {
  name: string;
  /** A file has the first layout for which it has a column of each of these groups. */
  signatureColumns: readonly (readonly string[])[];
  /** Unset where the source has no fixed unit. */
  unit?: Unit;
  /**
   * The kind of transfer that the source lists. `unknown` is an unmarked mix of transactions and
   * internal transfers. If unset, a row is a transaction unless its cells indicate otherwise.
   */
  kind?: 'transaction' | 'internal' | 'token' | 'unknown';
  /** Column names that replace a role's default aliases. */
  aliases?: Partial<Record<Role, readonly string[]>>;
  /** The rule of the column `status`, where it is not `outcome`. */
  statusRule?: StatusRule;
  /** The source lists no failed transfer, so it needs no status. */
  listsOnlySuccesses?: boolean;
  /** Rows may have one more field than the header. */
  hasTrailingField?: boolean;
  /** The source truncates a history at a row cap. */
  isCapped?: boolean;
  /** The source lists the entire history of each account of interest, and is no window of a chain. */
  listsHistories?: boolean;
  /** A limitation of the source's data, which is reported as a warning. */
  warning?: string;
}

const etherscanCsv = { unit: 'ether', hasTrailingField: true } as const;
const etherscanExport = {
  ...etherscanCsv,
  isCapped: true,
  statusRule: 'outcome-or-empty',
} as const;
const blockscoutCsv = { unit: 'wei', isCapped: true } as const;
const blockscoutInternal = { kind: 'internal', aliases: { ordinal: ['index'] } } as const;
const blockscoutRestSignature = [['fromhash'], ['fromiscontract']];

export const plainLayout: Layout = { name: 'plain', signatureColumns: [] };

/** Raw event logs, whose fields `decodeLogFields` derives from topics and data. */
export const logsLayout: Layout = {
  name: 'raw logs',
  signatureColumns: [],
  unit: 'wei',
  kind: 'token',
};

export const layouts: readonly Layout[] = [
  {
    name: 'Alchemy transfers',
    signatureColumns: [['rawcontractvalue']],
    unit: 'wei',
    listsOnlySuccesses: true,
    aliases: { log: ['uniqueid'] },
  },
  {
    name: 'Etherscan API tokens',
    signatureColumns: [['tokendecimal']],
    unit: 'wei',
    kind: 'token',
    isCapped: true,
  },
  {
    name: 'Blockscout tokens',
    signatureColumns: [['tokenstransferred']],
    kind: 'token',
    ...blockscoutCsv,
  },
  {
    // TokenValue is already divided by the decimals. Earlier versions have base units in Value.
    name: 'Blockscout advanced filter',
    signatureColumns: [['utctimestamp'], ['tokencontractaddresshash'], ['tokenvalue']],
    kind: 'unknown',
    aliases: { decimals: [] },
    ...blockscoutCsv,
  },
  {
    name: 'Blockscout advanced filter',
    signatureColumns: [['utctimestamp'], ['tokencontractaddresshash']],
    kind: 'unknown',
    ...blockscoutCsv,
  },
  {
    name: 'Etherscan token export',
    signatureColumns: [
      ['unixtimestamp'],
      ['txhash', 'transactionhash'],
      ['tokenvalue', 'quantity', 'tokenname', 'tokenid'],
    ],
    kind: 'token',
    ...etherscanExport,
  },
  {
    name: 'Etherscan internal export',
    signatureColumns: [['parenttxfrom', 'txto'], ['valuein']],
    kind: 'internal',
    ...etherscanExport,
    statusRule: 'error-flag',
  },
  { name: 'Etherscan export', signatureColumns: [['valuein'], ['valueout']], ...etherscanExport },
  {
    name: 'Etherscan advanced filter',
    signatureColumns: [['asset'], ['amount'], ['txnfee', 'fromnametag']],
    kind: 'unknown',
    ...etherscanExport,
  },
  {
    name: 'Etherscan internal page download',
    signatureColumns: [['parenttransactionhash', 'parenttxnhash'], ['fromnametag']],
    kind: 'internal',
    ...etherscanCsv,
  },
  {
    name: 'Etherscan page download',
    signatureColumns: [['blockno'], ['amount', 'value'], ['txnfee', 'fromnametag']],
    ...etherscanCsv,
  },
  {
    // traceId is not unique within a transaction, so it is not used as a position.
    name: 'Etherscan API internal',
    signatureColumns: [['iserror'], ['traceid', 'errcode'], ['gasused']],
    unit: 'wei',
    kind: 'internal',
    isCapped: true,
  },
  {
    // A selection of that API's columns, whose amounts may have been converted.
    name: 'Etherscan API internal',
    signatureColumns: [['iserror'], ['traceid'], ['errcode']],
    kind: 'internal',
  },
  {
    name: 'Etherscan API',
    signatureColumns: [['iserror'], ['txreceiptstatus', 'confirmations']],
    unit: 'wei',
    isCapped: true,
  },
  {
    name: 'XBlock-ETH',
    signatureColumns: [['tocreate', 'typetraceaddress'], ['toiscontract']],
    unit: 'wei',
  },
  {
    name: 'EtherG',
    signatureColumns: [['fromiscontract'], ['calltype'], ['callingfunction']],
    unit: 'ether',
    kind: 'transaction',
  },
  {
    name: 'XBlock',
    signatureColumns: [['txhash'], ['blockheight'], ['iserror']],
    unit: 'ether',
    isCapped: true,
  },
  {
    name: 'Blockscout internal',
    signatureColumns: [['unixtimestamp'], ['fromaddress'], ['index'], ['calltype']],
    ...blockscoutCsv,
    ...blockscoutInternal,
  },
  {
    name: 'Blockscout',
    signatureColumns: [['unixtimestamp'], ['fromaddress'], ['fee', 'errcode']],
    ...blockscoutCsv,
  },
  {
    name: 'Blockscout REST tokens',
    signatureColumns: [...blockscoutRestSignature, ['tokenaddress', 'tokenaddresshash']],
    unit: 'wei',
    kind: 'token',
    aliases: { tokenAmount: ['totalvalue'] },
  },
  {
    name: 'Blockscout REST internal',
    signatureColumns: [...blockscoutRestSignature, ['index'], ['transactionhash']],
    unit: 'wei',
    ...blockscoutInternal,
  },
  { name: 'Blockscout REST', signatureColumns: blockscoutRestSignature, unit: 'wei' },
  {
    name: 'Covalent',
    signatureColumns: [['blocksignedat'], ['value'], ['successful']],
    unit: 'wei',
  },
  {
    name: 'Safe transfers',
    signatureColumns: [['executiondate'], ['tokenaddress']],
    unit: 'wei',
    kind: 'unknown',
    listsOnlySuccesses: true,
  },
  {
    name: 'Moralis tokens',
    signatureColumns: [
      ['address'],
      ['tokendecimals'],
      ['possiblespam', 'valuedecimal', 'tokenlogo'],
    ],
    unit: 'wei',
    kind: 'token',
  },
  {
    name: 'Google token transfers',
    signatureColumns: [['address'], ['eventindex'], ['quantity']],
    unit: 'wei',
    kind: 'token',
  },
  {
    name: 'Dune transfers',
    signatureColumns: [['tokenstandard'], ['blocktime'], ['amountraw']],
    unit: 'ether',
    kind: 'unknown',
    listsOnlySuccesses: true,
  },
  {
    name: 'traces',
    signatureColumns: [['traceaddress'], ['subtraces', 'tracetype', 'actionvalue', 'actionfrom']],
    unit: 'wei',
    // Dune's `address` is the contract that a row creates or destroys.
    aliases: {
      created: [...aliases.created, 'address'],
      destroyed: [...aliases.destroyed, 'address'],
      contract: aliases.contract.filter((key) => key !== 'address'),
    },
  },
  {
    name: 'cryo native transfers',
    signatureColumns: [['transferindex'], ['valuestring', 'valuebinary', 'valuef64']],
    unit: 'wei',
    kind: 'unknown',
    warning:
      "cryo's native_transfers lists delegate calls and reverted calls unmarked, so amounts may be overcounted. Its traces dataset marks them",
  },
  { name: 'cryo', signatureColumns: [['valuestring', 'valuebinary', 'valuef64']], unit: 'wei' },
  {
    // As `writeHistories` writes it.
    name: 'ethereum-etl',
    signatureColumns: [
      ['fromaddress'],
      ['value'],
      ['blockhash'],
      ['transactionindex'],
      ['receiptstatus'],
      ['kind'],
      ['chainid'],
    ],
    unit: 'wei',
    listsHistories: true,
  },
  {
    name: 'ethereum-etl',
    signatureColumns: [
      ['fromaddress'],
      ['value'],
      ['nonce', 'logindex', 'transactionindex'],
      ['blockhash', 'tokenaddress'],
    ],
    unit: 'wei',
  },
  {
    name: 'JSON-RPC',
    signatureColumns: [['blockhash'], ['nonce'], ['value'], ['r', 'v']],
    unit: 'wei',
  },
  { name: 'ethers', signatureColumns: [['valuehex']], unit: 'wei' },
  {
    name: 'token transfers',
    signatureColumns: [['contractaddress'], ['tokensymbol', 'tokenname', 'tokenid', 'evtindex']],
  },
  plainLayout,
];
