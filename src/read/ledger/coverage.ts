// Determines which kinds of transfer an input lists, and whose history it is.

import type { ListedKinds, NativeScanStatistics, RowSpan } from '../../runtime/addon/index.ts';
import { getElement } from '../../util/collections.ts';
import { type Columns, hasTokenColumns } from './schema/columns.ts';
import { plainLayout } from './schema/layouts.ts';

/** The bits of the core's `TransferKind::Internal` and `TransferKind::Token` in a kind mask. */
const [internalBit, tokenBit] = [1 << 2, 1 << 3];

export const listsOnlyTokens = ({ defaultAsset }: Columns) =>
  defaultAsset === 'token' || defaultAsset === 'token-unless-coin';

/** Whether the schema is one of the native coin's transfers, even if the table has no such row. */
export function hasCoinSchema(columns: Columns): boolean {
  if (hasTokenColumns(columns))
    return columns.defaultAsset === 'coin' && columns.statuses.length > 0;
  return columns.layout !== plainLayout;
}

/** Returns the kinds that the schema implies, or that the rows of file `fileIndex` of a scan have. */
export function findListedKinds(
  columns: Columns,
  { fileKindMasks }: NativeScanStatistics,
  fileIndex: number,
): ListedKinds {
  const { layout, roles } = columns;
  const kindMask = getElement(fileKindMasks, fileIndex);
  const isTokenTable = listsOnlyTokens(columns);
  const listsInternal =
    columns.hasInternalMarker ||
    layout.kind === 'internal' ||
    layout.kind === 'unknown' ||
    (!isTokenTable && roles.trace !== undefined);
  return {
    hasInternal: listsInternal || (kindMask & internalBit) !== 0,
    hasTokens: isTokenTable || roles.asset !== undefined || (kindMask & tokenBit) !== 0,
  };
}

export const mergeListedKinds = (list: readonly ListedKinds[]): ListedKinds => ({
  hasInternal: list.some(({ hasInternal }) => hasInternal),
  hasTokens: list.some(({ hasTokens }) => hasTokens),
});

const isEmptySpan = (rowSpan: RowSpan) => rowSpan.firstTimestamp > rowSpan.lastTimestamp;

export function mergeRowSpans(rowSpans: readonly RowSpan[]): RowSpan {
  const [first, ...others] = rowSpans.filter((rowSpan) => !isEmptySpan(rowSpan));
  if (!first) return { firstTimestamp: Infinity, lastTimestamp: -Infinity, commonAddresses: [] };
  return others.reduce(
    (a, b) => ({
      firstTimestamp: Math.min(a.firstTimestamp, b.firstTimestamp),
      lastTimestamp: Math.max(a.lastTimestamp, b.lastTimestamp),
      commonAddresses: a.commonAddresses.filter((address) => b.commonAddresses.includes(address)),
    }),
    first,
  );
}

/** Returns Infinity if every row is of `address`, as in its own export, and else the rows' duration. */
export function computeWindowSeconds(rowSpan: RowSpan, address: string): number {
  const isOwnExport = isEmptySpan(rowSpan) || rowSpan.commonAddresses.includes(address);
  return isOwnExport ? Infinity : rowSpan.lastTimestamp - rowSpan.firstTimestamp;
}
