// The forms in which a caller can pass transactions from memory.

import type { ApiRow } from './plain-rows.ts';

export type Identifier = string | number | bigint;

export type Time = number | bigint | Date;

/** An event of a receipt, as nodes, viem and ethers return it. */
export interface EventLog {
  address: string;
  topics: readonly string[];
  data: string;
  removed?: boolean;
}

/** A transaction that may omit its timestamp, because its block has one. */
export interface UntimedTransaction {
  from: Identifier;
  /** Null for a contract creation, which is skipped unless `contractAddress` names the contract. */
  to: Identifier | null | undefined;
  /** In ether. */
  amount?: number;
  /** In wei. Used where `amount` is absent. */
  value?: bigint;
  /** Unix seconds. */
  timestamp?: Time;
  /** Unix seconds, as newer nodes report them. Used where `timestamp` is absent. */
  blockTimestamp?: Time | null;
  /** A transaction that is listed twice under one hash counts once. */
  hash?: string | null;
  /** For an internal transfer with no `hash`: the transaction that made it. */
  parentHash?: string | null;
  /** The receipt's status. 1, true and 'success' pass; 0, false and 'reverted' make no edge; null is unknown. */
  status?: number | bigint | boolean | string | null;
  /** The created contract or, beside a receiver, a token's. */
  contractAddress?: string | null;
  /** The contract of the token that the row transfers. Null for the native coin. */
  tokenAddress?: string | null;
  /** The sender's nonce. */
  nonce?: number | bigint | string | null;
  /** The input data in hex, or its selector. Only whether it is empty matters. */
  input?: string | null;
  /** The input data, as ethers names it. */
  data?: string | null;
  /** The receipt's logs, whose `Transfer` events are read as token transfers. */
  logs?: readonly EventLog[];
  /** Determines the coin. Default: ether. */
  chainId?: number | bigint | string | null;
}

/** A transaction as a plain object, or as viem and ethers return it with its block's time added. */
export type Transaction = UntimedTransaction & ({ timestamp: Time } | { blockTimestamp: Time });

/** Transactions as columns of equal length. */
export interface TransactionColumns {
  /** Identifiers or, with `addresses`, indices into it. */
  from: ArrayLike<Identifier>;
  to: ArrayLike<Identifier>;
  /** In ether. */
  amount: ArrayLike<number>;
  /** Unix seconds. */
  timestamp: ArrayLike<number | bigint>;
  addresses?: readonly string[];
}

export interface ArrowField {
  name: string;
  type: { typeId: number; scale?: number };
}

interface ArrowColumn extends Iterable<unknown> {
  nullCount: number;
  toArray(): ArrayLike<unknown>;
}

/** A table of Flechette or of Apache Arrow JS. */
export interface ArrowTable {
  numRows: number;
  schema: { fields: readonly ArrowField[] };
  getChildAt(index: number): ArrowColumn | null;
}

export type Transactions = readonly (Transaction | ApiRow)[] | TransactionColumns | ArrowTable;

export const isRowArray = <Row>(
  rows: readonly Row[] | TransactionColumns | ArrowTable,
): rows is readonly Row[] => Array.isArray(rows);
