// The data of an account page. These types are shared with the browser code in pages/.

/** The aggregate of the transactions from one account to another. */
export interface Link {
  /** `from` and `to` are indices into `Excerpt.accounts`. */
  from: number;
  to: number;
  amount: number;
  /** The timestamp of the latest transaction. */
  time: number;
}

/** A node of a TSGN. It represents one or two links or, in the variant `multiple`, one transaction. */
export interface MappedNode {
  links: number[];
  /** The transaction's index in the `RowTable`. */
  row?: number;
  amount: number;
  time: number;
}

export interface Mapping {
  variant: 'tsgn' | 'directed' | 'temporal' | 'multiple';
  /** `nodeCount` and `edgeCount` describe the full graph, of which `nodes` induce a subgraph. */
  nodeCount: number;
  edgeCount: number;
  nodes: MappedNode[];
  edges: [source: number, target: number, meanAmount: number][];
}

export interface Slice {
  begin: number;
  end: number;
  /** `received` and `sent` are the target account's totals. */
  received: number;
  sent: number;
  /** The number of the full graph's transactions in the slice. */
  transactionCount: number;
  /** The slice's contribution to the score, if the model reports one. */
  logOdds?: number;
}

/** The part of the graph that is drawn. */
export interface Excerpt {
  /** The target is first. If accounts are collapsed, the last entry represents all of them. */
  accounts: string[];
  /** The number of counterparties that are drawn as a single node. */
  collapsedAccountCount: number;
  links: Link[];
  slices: Slice[];
  addressCount: number;
  pairCount: number;
  drawnPairCount: number;
  transactionCount: number;
}

/** The bits of `RowTable.flags`. Reason `i` has the bit `firstReason << i`. */
export const rowFlags = {
  /** A transaction of the graph. Every other row is failed, or in another asset, or a creation. */
  edge: 1,
  failed: 2,
  otherAsset: 4,
  internal: 8,
  /** An edge of the target that the model ignores. */
  uncounted: 16,
  /** A transfer that counts as exposure to a listed address. */
  exposure: 32,
  /** A transfer between the target and a look-alike address. */
  lookalike: 64,
  /** The amount has the precision of a double, because the input's text is unavailable. */
  rounded: 128,
  firstReason: 256,
} as const;

/**
 * The rows as columns: the listed rows in time order, and then groups of the unlisted ones. The rows
 * of a group are equal in all that a selection tests, so the count of any selection is exact.
 */
export interface RowTable {
  /** Starts with the addresses of `Excerpt.accounts`. */
  addresses: string[];
  /** Starts with the graph's asset. */
  assets: string[];

  /** Indices into `addresses`. In a group, an address that is not drawn is -1. */
  from: number[];
  to: number[];
  /** An index into `Excerpt.links`, or -1. */
  link: number[];
  /** An index into `Excerpt.slices`, or -1 outside the graph's time span. */
  slice: number[];
  flags: number[];

  // These columns have only the listed rows.
  /** In decimal notation. */
  amount: string[];
  asset: number[];
  time: number[];
  /** Empty if the input has none. */
  hash: string[];

  /** The row count of each group. */
  groupSizes: number[];
}

export interface ViewListing {
  address: string;
  list: string;
  category: string | null;
}

export interface ViewExposure {
  asset: string;
  received: number;
  receivedShare: number;
  sent: number;
  sentShare: number;
  counterparties: (ViewListing & { received: number; sent: number })[];
}

export interface ViewAttempt {
  kind: string;
  lookalike: string;
  genuine: string;
  hash: string | null;
  timestamp: number;
  /** What the target later sent to `lookalike`. */
  payments: { asset: string; amount: number }[];
}

export interface ViewData extends Excerpt {
  asset: string;
  score: number | null;
  threshold: number;
  status: string;
  history: 'complete' | 'partial' | 'unknown';
  model: string;
  /** `flag` is the bit of the reason's rows, if it has any. */
  reasons: { text: string; logOdds?: number; flag?: number }[];
  mappings: Mapping[];
  rows: RowTable;
  /** Sentences on the transfers that are missing from `rows`. */
  inputNotes: string[];
  /** The entries of `rows.addresses` that are on a block list. */
  listings: ViewListing[];
  /** Undefined without a block list. */
  exposure?: ViewExposure[];
  attempts: ViewAttempt[];
}
