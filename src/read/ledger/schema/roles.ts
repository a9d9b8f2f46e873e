// The roles that a column can have, and the common names for each. Names are field keys: lower-case
// letters and digits only.

const splitKeys = (text: string): readonly string[] => text.trim().split(/\s+/);

/** The column names for each role, in order of precedence. */
export const aliases = {
  from: splitKeys(`
    from fromaddress sender actionfrom actionfromaddress fromaddr addressfrom fromaccount
    senderaddress fromhash txfrom source src`),
  to: splitKeys(`
    to toaddress txto receiver recipient actionto actiontoaddress toaddr addressto toaccount
    receiveraddress recipientaddress tohash destination target dst`),
  amount: splitKeys(`
    rawcontractvalue value amount valuein actionvalue valuestring valuelossless valuebinary
    valuef64 valuehex actionvaluelossless actionvaluestring actionvaluebinary actionvaluef64
    amountraw rawamount quantity`),
  /** The outgoing amount, in a table whose `amount` column has only incoming amounts. */
  amountOut: splitKeys('valueout'),
  timestamp: splitKeys(`
    unixtimestamp timestamp blocktimestamp metadatablocktimestamp blocktime evtblocktime unixtime
    timestampunix timestampms timestamputc utctimestamp blocksignedat executiondate datetime
    datetimeutc time ts date age`),
  hash: splitKeys(`
    transactionhash txhash hash txnhash evttxhash parenttransactionhash parenttxnhash parenttxhash`),
  created: splitKeys(`
    tocreate creates receiptcontractaddress createdcontractaddress contractaddress
    createdcontracthash resultaddress`),
  block: splitKeys('blocknumber blockno blockheight blocknum block'),
  /** With `block`, identifies the transaction of a trace that has no hash. */
  transactionIndex: splitKeys('transactionindex txindex transactionposition'),
  trace: splitKeys('traceaddress typetraceaddress tracepath'),
  log: splitKeys('logindex evtindex eventindex logidx'),
  /** A source's own numbering of calls. */
  ordinal: splitKeys('transferindex traceindex callindex'),
  /** A token's contract address. */
  asset: splitKeys(`
    rawcontractaddress tokenaddress tokenaddresshash tokenaddr tokencontractaddress
    tokencontractaddresshash tokencontract tokeninfoaddress assetaddress assetcontract
    assetcontractaddress currencyaddress erc20 erc20address erc721 nftaddress nftcontractaddress`),
  /** A token's contract, a created contract or the exported account. The values decide which. */
  contract: splitKeys('contractaddress contract contractaddr token asset currency coin address'),
  symbol: splitKeys(`
    tokensymbol tokeninfosymbol assetsymbol currencysymbol coinsymbol symbol ticker asset currency
    token coin currencycode tokenname assetname currencyname coinname`),
  decimals: splitKeys(`
    rawcontractdecimal tokendecimal tokendecimals totaldecimals tokeninfodecimals decimals`),
  /** The amount of a token, where the coin's has another column. */
  tokenAmount: splitKeys('tokenvalue tokenstransferred tokenamount'),
  tokenId: splitKeys('tokenid totaltokenid erc721tokenid'),
  chain: splitKeys('chainid networkid blockchain chain chainname network networkname'),
  /** The sender, receiver and amount of a self-destruct. */
  destroyed: splitKeys('actionaddress actionselfdestructedaddress'),
  refund: splitKeys('actionrefundaddress refundaddress'),
  refundAmount: splitKeys('actionbalance actionrefundbalancelossless actionrefundbalance'),
};

export type Role = keyof typeof aliases;

/** The column names of the roles that are read only for an account's activity. */
export const activityAliases = {
  nonce: splitKeys('nonce txnonce transactionnonce'),
  /** The input data or its selector, in hex. */
  input: splitKeys(`
    input rawinput inputdata txinput calldata actioninput methodid callingfunction data`),
  /** An explorer's name for the called method. Used where there is no `input`. */
  method: splitKeys('method'),
};

export type ActivityRole = keyof typeof activityAliases;

/** Columns that give a call's type or a token's standard. */
export const kindColumns = splitKeys(`
  calltype actioncalltype tracetype typetraceaddress actiontype type txtype txntype transactiontype
  transfertype eventtype tokentype assettype tokenstandard standard category kind`);

/** Matches the name of a position within a transaction, whose values may not be unique. */
export const positionPattern =
  /^(trace|call|transfer|internal|internaltx|log|event|subtrace)(id|idx|index|no|num|number|position|seq|depth)$/;

/**
 * An error flag is empty or 0 for a success. An outcome is 1, ok or Success; an empty one is
 * unknown, except under `outcome-or-empty`.
 */
export type StatusRule = 'error-flag' | 'outcome' | 'outcome-or-empty';

const statusPrefix =
  '(is|has|was)?(tx|txn|transaction|receipt|txreceipt|call|trace|execution|transfer)?(is|has)?';
const errorFlagPattern = new RegExp(
  `^${statusPrefix}(error|fail(ed|ure)?|revert(ed)?|removed)(flag)?$`,
);
const outcomePattern = new RegExp(`^${statusPrefix}(status|success(ful)?|succeeded|ok)(flag)?$`);

export function findStatusRule(key: string): StatusRule | undefined {
  if (errorFlagPattern.test(key)) return 'error-flag';
  return outcomePattern.test(key) ? 'outcome' : undefined;
}

/** Used only if a table has no other status, since Etherscan also sets `ErrCode` on some successes. */
export function findFallbackStatusRule(key: string): StatusRule | undefined {
  return /^(err(or)?(code|msg|message)|(revert|fail|failure)reason)$/.test(key)
    ? 'error-flag'
    : undefined;
}
