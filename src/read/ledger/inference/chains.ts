/** A blockchain, as a table or an explorer names it. */
export interface Chain {
  /** Equal for all the spellings of a known chain. */
  name: string;
  /** The symbol of its native coin, or `NATIVE` where that is not known. */
  coin: string;
}

/** Each entry has the chain id, the coin, the canonical name, and other names that sources use. */
const knownChains: readonly (readonly [number, string, string, ...string[]])[] = [
  [1, 'ETH', 'ethereum', 'eth', 'mainnet', 'homestead', 'erc20'],
  [5, 'ETH', 'goerli', 'ethgoerli'],
  [10, 'ETH', 'optimism', 'op', 'opt'],
  [56, 'BNB', 'bnb', 'bsc', 'binance', 'bnbsmartchain', 'binancesmartchain', 'bnbchain', 'bep20'],
  [100, 'XDAI', 'gnosis', 'xdai', 'gnosischain'],
  [130, 'ETH', 'unichain'],
  [137, 'POL', 'polygon', 'matic', 'polygonpos'],
  [204, 'BNB', 'opbnb'],
  [250, 'FTM', 'fantom'],
  [324, 'ETH', 'zksync', 'zksyncera'],
  [1135, 'ETH', 'lisk'],
  [8453, 'ETH', 'base'],
  [17_000, 'ETH', 'holesky', 'ethholesky'],
  [34_443, 'ETH', 'mode'],
  [42_161, 'ETH', 'arbitrum', 'arb', 'arbitrumone'],
  [42_220, 'CELO', 'celo'],
  [43_114, 'AVAX', 'avalanche', 'avax', 'avalanchec'],
  [59_144, 'ETH', 'linea'],
  [81_457, 'ETH', 'blast'],
  [534_352, 'ETH', 'scroll'],
  [560_048, 'ETH', 'hoodi'],
  [11_155_111, 'ETH', 'sepolia', 'ethsepolia'],
];

/**
 * Parses a chain's name, or its id in decimal, hex or CAIP-2 form. Returns undefined for the id 0,
 * which nodes report for a transaction that was signed with no chain id.
 */
export function parseChain(text: string): Chain | undefined {
  const id = Number(text.replace(/^eip155:/i, ''));
  if (id === 0) return undefined;
  const key = text
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, '')
    .replace(/(?<=.)mainnet$/, '');
  const chain = knownChains.find(([knownId, , ...names]) => knownId === id || names.includes(key));
  if (chain) return { name: chain[2], coin: chain[1] };
  return { name: Number.isNaN(id) ? key : `chain ${id}`, coin: 'NATIVE' };
}
