import { toUnixSeconds } from '../read/ledger/memory/row-values.ts';
import { type Time, type UntimedTransaction } from '../read/ledger/memory/transactions.ts';
import { realConstants } from '../util/constants.ts';
import { type DiagnosticDetails, TsgnError } from '../util/errors.ts';
import { formatCount, formatValue } from '../util/format.ts';

/** A plain object, or a block with its transactions as viem and ethers return it. */
export interface Block {
  /** Null only in a pending block, which is rejected. */
  number: number | bigint | null;
  /** In Unix seconds. All transactions of the block get this timestamp. */
  timestamp: Time;
  /** With `hash` and `parentHash`, the monitor detects duplicate blocks and reorganisations. */
  hash?: string | null;
  parentHash?: string | null;
  transactions: readonly (UntimedTransaction | string)[];
  /** The transaction objects of an ethers block. */
  prefetchedTransactions?: readonly UntimedTransaction[];
}

/** A transaction receipt, as viem and ethers return it. */
export interface Receipt extends Pick<UntimedTransaction, 'status' | 'contractAddress' | 'logs'> {
  transactionHash?: string;
  hash?: string;
}

export interface CheckedBlock {
  number: number;
  seconds: number;
  /** Empty if unknown. */
  hash: string;
  parentHash: string;
  transactions: readonly UntimedTransaction[];
}

const maxTransactionCount = 100_000;

/** Creates INVALID_INPUT with the message "`subject` must be `expected`, received `received`." */
function createBlockError(
  subject: string,
  details: DiagnosticDetails & { expected: string },
): TsgnError {
  const message = `${subject} must be ${details.expected}, received ${formatValue(details.received)}.`;
  return new TsgnError('INVALID_INPUT', message, details);
}

const normalizeHash = (hash: unknown) => (typeof hash === 'string' ? hash.toLowerCase() : '');
const hasTransactionObjects = (
  list: Block['transactions'],
): list is readonly UntimedTransaction[] => typeof list[0] !== 'string';

export function toBlockNumber(value: unknown): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (typeof number === 'number' && Number.isSafeInteger(number) && number >= 0) return number;
  throw createBlockError('A block number', {
    expected: 'an integer of 0 or more',
    received: value,
  });
}

function getTransactions(block: Block, blockNumber: number): readonly UntimedTransaction[] {
  const { transactions } = block;
  if (Array.isArray(transactions) && hasTransactionObjects(transactions)) return transactions;
  let cause: unknown;
  try {
    // The ethers getter throws unless the block was fetched with `prefetchTxs`.
    const prefetched = block.prefetchedTransactions;
    if (Array.isArray(prefetched)) return prefetched;
  } catch (error) {
    cause = error;
  }
  const expected = 'an array of transaction objects';
  throw new TsgnError(
    'INVALID_INPUT',
    `Block ${blockNumber}: transactions must be ${expected}. Fetch the block with includeTransactions in viem, or prefetchTxs in ethers.`,
    { cause, expected, received: transactions },
  );
}

function mergeReceipts(
  transactions: readonly UntimedTransaction[],
  receipts: readonly Receipt[],
  blockNumber: number,
): UntimedTransaction[] {
  const isArray: boolean = Array.isArray(receipts);
  if (!isArray) {
    const details = { option: 'receipts', expected: 'an array', received: receipts };
    throw createBlockError(`Block ${blockNumber}: receipts`, details);
  }
  const receiptsByHash = new Map(
    receipts.map((receipt) => [normalizeHash(receipt?.transactionHash ?? receipt?.hash), receipt]),
  );
  receiptsByHash.delete('');
  return transactions.map((transaction) => {
    // An internal transfer has no receipt of its own.
    if (transaction?.parentHash && !transaction.hash) return transaction;
    const receipt = receiptsByHash.get(normalizeHash(transaction?.hash));
    if (!receipt)
      throw new TsgnError(
        'INVALID_INPUT',
        `Block ${blockNumber} has no receipt for the hash ${formatValue(transaction?.hash)}.`,
        { option: 'receipts', expected: 'a receipt for each transaction' },
      );
    // A transaction with both `to` and `contractAddress` is a token transfer, and must remain one.
    const contractAddress = transaction.contractAddress || receipt.contractAddress;
    return { ...transaction, status: receipt.status, contractAddress, logs: receipt.logs };
  });
}

export function checkBlock(block: Block, receipts: readonly Receipt[] | undefined): CheckedBlock {
  if (typeof block !== 'object' || block === null)
    throw createBlockError('A block', { expected: 'an object', received: block });
  const number = toBlockNumber(block.number);
  const seconds = toUnixSeconds(block.timestamp);
  if (!(seconds >= 0 && seconds < realConstants.maxUnixSeconds)) {
    const details = { expected: 'Unix seconds', received: block.timestamp };
    throw createBlockError(`Block ${number}: timestamp`, details);
  }
  const transactions = getTransactions(block, number);
  if (transactions.length > maxTransactionCount) {
    const expected = `at most ${formatCount(maxTransactionCount)} transactions`;
    throw new TsgnError(
      'LIMIT_EXCEEDED',
      `Block ${number} must have ${expected}, received ${formatCount(transactions.length)}.`,
      { expected, received: transactions.length },
    );
  }
  return {
    number,
    seconds,
    hash: normalizeHash(block.hash),
    parentHash: normalizeHash(block.parentHash),
    transactions:
      receipts === undefined ? transactions : mergeReceipts(transactions, receipts, number),
  };
}
