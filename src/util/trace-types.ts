// The rows and the summary of a trace, which the library and the trace's page share.

export type TraceDirection = 'forward' | 'backward';

/** An address to which a trace carried something, or a source that retains something. */
export interface TracedAddress {
  address: string;
  /** The fewest carrying transfers on a time-respecting path from a source. 0 for a source. */
  hops: number;
  /** The sum of what was carried to the address. */
  received: number;
  /** Its traced amount at the end, including `cutOff`. These sum to `TraceSummary.sent`. */
  remaining: number;
  /** The times of the earliest and latest transfers that carried something to it. */
  firstTimestamp: number | null;
  lastTimestamp: number | null;
  /** Its outgoing rows, or incoming rows in a backward trace. With 0, its trail may go on. */
  onwardRows: number;
  /** The part of `remaining` that it passed on in transfers that a limit excluded. */
  cutOff: number;
  /** With a block list: the list that has the address, and its category there. */
  list?: string | null;
  category?: string | null;
}

/** A transfer that carried traced funds. `from` and `to` are the ledger's, in either direction. */
export interface CarryingTransfer {
  hash: string | null;
  from: string;
  to: string;
  amount: number;
  /** The traced part of `amount`. */
  carried: number;
  timestamp: number;
  /** The fewest transfers on a path that ends with this one. */
  hops: number;
  /** The log index or trace address within its transaction. */
  position: string | null;
}

export interface TraceSummary {
  sources: string[];
  direction: TraceDirection;
  /** The coin's symbol, or a token's contract address. */
  asset: string;
  /** What the sources sent, or what they received in a backward trace. */
  sent: number;
  /** The number of reached addresses other than sources. */
  reachedCount: number;
  transferCount: number;
  /** The part of `sent` that the limits cut off. */
  cutOff: number;
  /** The reached addresses whose `onwardRows` is 0, and their `remaining`. */
  openEnded: { addressCount: number; amount: number };
  /** With a block list: the reached addresses on it, and the part of `sent` that reached any of them. */
  listed?: { addressCount: number; amount: number };
  /** False if the inputs lack a status, so that failed transactions are traced too. */
  knowsFailures: boolean;
}
