import type { NativeScanStatistics } from '../../../runtime/addon/index.ts';
import { compareText, sum } from '../../../util/collections.ts';
import { TsgnError } from '../../../util/errors.ts';
import { formatCount, formatValue, pluralize } from '../../../util/format.ts';
import { citeOption, type Message, msg } from '../../../util/message.ts';
import type { FormatInference } from './format-inference.ts';

const unnamedToken = 'unnamed token';
const maxListedTokens = 50;

export interface AssetCount {
  /** The coin's symbol, or a token's contract address, or else its symbol. */
  asset: string;
  /** The symbol as the input gives it, so it may be forged. Empty if the input gives none. */
  symbol: string;
  isToken: boolean;
  /** The row count, including failed and duplicate rows. */
  rows: number;
}

/** Converts the option `asset` to the core's token name, in which '' is the native coin. */
export function parseAsset(asset: string | undefined): string | undefined {
  return asset !== undefined && /^(eth|ether|native)$/i.test(asset) ? '' : asset;
}

function listTokens(scanStatistics: readonly NativeScanStatistics[]): AssetCount[] {
  const tokens = new Map<string, AssetCount>();
  for (const { address, symbol, rows } of scanStatistics.flatMap((scan) => scan.tokens)) {
    const previous = tokens.get(address);
    tokens.set(address, {
      asset: address,
      symbol: previous?.symbol || symbol,
      isToken: true,
      rows: rows + (previous?.rows ?? 0),
    });
  }
  return [...tokens.values()].toSorted((a, b) => b.rows - a.rows || compareText(a.asset, b.asset));
}

/** Lists the coin, if it has rows, and then the tokens by descending row count. */
export function listAssets(
  scanStatistics: readonly NativeScanStatistics[],
  getCoin: () => string,
): AssetCount[] {
  const rows = sum(scanStatistics.map(({ coinRows }) => coinRows));
  if (rows === 0) return listTokens(scanStatistics);
  return [
    { asset: getCoin(), symbol: getCoin(), isToken: false, rows },
    ...listTokens(scanStatistics),
  ];
}

function formatTokenChoices(tokens: readonly AssetCount[]): Message | string {
  if (tokens.length === 0) return '';
  const lines = tokens
    .slice(0, maxListedTokens)
    .map(
      ({ asset, symbol, rows }) =>
        `  ${asset}  ${formatValue(symbol)}  ${pluralize(rows, 'transfer')}`,
    );
  if (tokens.length > maxListedTokens)
    lines.push(`  and ${formatCount(tokens.length - maxListedTokens)} more`);
  return msg` Choose one by its contract address with ${citeOption('asset')}:\n${lines.join('\n')}`;
}

/**
 * Returns the token to read, or '' for the native coin, from a pass over all inputs. If `requested`
 * is undefined, a token is chosen only if it is the sole asset. Several tokens and no coin are an
 * error, unless `allowsAmbiguousAsset` selects the coin.
 */
export function chooseToken(
  scanStatistics: readonly NativeScanStatistics[],
  requested: string | undefined,
  allowsAmbiguousAsset = false,
): string {
  const tokens = listTokens(scanStatistics);
  const hasCoin = scanStatistics.some(({ coinRows }) => coinRows > 0);
  const soleToken = tokens.length === 1 && !hasCoin ? tokens[0]?.asset : undefined;
  if (requested === undefined) {
    if (hasCoin || tokens.length <= 1 || allowsAmbiguousAsset) return soleToken ?? '';
    throw new TsgnError(
      'INVALID_INPUT',
      msg`The inputs hold only tokens, which cannot be added together.${formatTokenChoices(tokens)}`,
      { option: 'asset' },
    );
  }
  // A file that does not name its token is assumed to hold the requested one.
  if (requested !== '' && soleToken === unnamedToken) return soleToken;
  const isPresent = requested === '' ? hasCoin : tokens.some(({ asset }) => asset === requested);
  if (isPresent || (!hasCoin && tokens.length === 0)) return requested;
  throw new TsgnError(
    'INVALID_INPUT',
    msg`The inputs hold no transfer of ${requested === '' ? 'the native coin' : formatValue(requested)}.${formatTokenChoices(tokens)}`,
    { option: 'asset', received: requested || 'native' },
  );
}

/** Throws if `tables` name different chains, on which one address can be two accounts. */
export function checkSingleChain(tables: readonly FormatInference[]): void {
  const [first, ...others] = tables.flatMap(({ chains }) => chains);
  const other = others.find(({ name }) => name !== first?.name);
  if (!first || !other) return;
  throw new TsgnError(
    'INVALID_INPUT',
    `The inputs hold two chains, which cannot be added: ${first.name} (${first.source}) and ${other.name} (${other.source}). Read one chain at a time.`,
  );
}

/** Returns the symbol of the single coin of `tables`. A table that names none is in ether. */
export function chooseCoin(tables: readonly FormatInference[]): string {
  const coins = [...new Set(tables.map(({ coin }) => coin ?? 'ETH'))];
  if (coins.length <= 1) return coins[0] ?? 'ETH';
  throw new TsgnError(
    'INVALID_INPUT',
    `The inputs are in ${coins.join(' and ')}, which cannot be added.`,
  );
}
