// Constants that the C++ core shares. After a change, `npm run constants` regenerates
// native/core/runtime/constants.h. The Spark job receives the ones that it needs in its plan.

/** Sizes and counts, which are `uint32_t` in C++. */
export const integerConstants = {
  maxThreads: 256,
  maxSliceCount: 10_000,
  /** A TUDataset has attribute columns for each slice. */
  maxTuSliceCount: 1000,
  /** A node label stores its Weisfeiler-Lehman iteration in four bits. */
  maxWlHeight: 15,
  maxDimensions: 4096,
  /** A bin index is one byte. */
  maxBinCount: 256,
  /** The depth up to which TreeSHAP's tables are precomputed. */
  maxShapDepth: 8,
  /** The input width of a network for each address, and for the target of a sliced graph. */
  addressInputWidth: 10,
  targetInputWidth: 66,
  /** The rows in one tile of Diffpool's pooling product. */
  poolingTileSize: 16,
  /** The queries that share one set of keys in U2GNN's attention. */
  attentionQueryCount: 16,
  /** The bit of a row id that selects a graph's supplement instead of its edges. */
  supplementRowFlag: 2 ** 31,
} as const;

/** Real values, which are `double` in C++. */
export const realConstants = {
  /** Above 2^256, and low enough that no sum of amounts overflows. */
  maxAmount: 1e78,
  /** The relative difference up to which amounts are equal. Exports keep from 15 to 18 digits. */
  amountTolerance: 1e-12,
  /** The unit of a Unix timestamp follows from its size: each limit is about the year 5138. */
  maxUnixSeconds: 1e11,
  maxUnixMilliseconds: 1e14,
  maxUnixMicroseconds: 1e17,
  /** The range of node2vec's `p` and `q`. */
  minWalkBias: 1e-3,
  maxWalkBias: 1e3,
} as const;

/**
 * The results of reading one row, which are the enum `Outcome` in C++. Those from `wrongCellCount`
 * on are errors. An `unmapped` one means that a column with no role could change the row's meaning.
 */
export const rowOutcomes = [
  'kept',
  'blank',
  'failed',
  'noTransfer',
  'otherAsset',
  'contractCreation',
  'outsideWindow',
  'wrongCellCount',
  'badStatus',
  'badSender',
  'badAmount',
  'badTime',
  'unmappedAsset',
  'unmappedSymbol',
  'unmappedKind',
  'unmappedChain',
  'unmappedStatus',
] as const;
