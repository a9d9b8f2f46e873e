import type { NativeFormat } from '../../../runtime/addon/index.ts';
import { type Field, hasTimeType } from '../../formats/shape.ts';
import type { Columns } from '../schema/columns.ts';

/**
 * Describes `columns` to the core. `addColumn` adds a field to the scan and returns its column index.
 * The inferred properties have their defaults, which `FormatInference.format` overrides.
 */
export function createScanFormat(
  columns: Columns,
  addColumn: (field: Field, role?: string) => number,
  collectsActivity: boolean,
): NativeFormat {
  const { layout, roles, readsChainOrder } = columns;
  const needsBlock = readsChainOrder || !roles.timestamp || roles.transactionIndex || !roles.from;
  const roleIndices = Object.entries({
    ...roles,
    ...(collectsActivity && columns.activityRoles),
    ...(readsChainOrder && { transactionIndex: columns.transactionIndex }),
    block: needsBlock ? roles.block : undefined,
  }).flatMap(([role, field]) => (field ? [[role, addColumn(field, role)] as const] : []));
  return {
    roles: Object.fromEntries(roleIndices),
    statuses: columns.statuses.map(({ field, rule }) => ({ column: addColumn(field), rule })),
    kinds: columns.kinds.map((field) => addColumn(field)),
    keptColumns: columns.kept.map((field) => (field ? addColumn(field) : 0)),
    readsChainOrder,
    unmapped: columns.unmapped.map(({ field, hint }) => ({ column: addColumn(field), hint })),
    lastColumn: 0,
    trailingColumns: [],
    afterAmountColumn: 0,
    overflowColumn: 0,
    hasBlankRows: false,
    senderHeader: roles.from?.name.toLowerCase() ?? '',
    defaultKind: columns.defaultKind,
    isKindAssumed: layout.kind === undefined || layout.kind === 'token',
    defaultAsset: columns.defaultAsset,
    isContractToken: false,
    hasOnlySuccesses: layout.listsOnlySuccesses === true,
    decimalPlaces: 0,
    hasDecimalComma: false,
    isDayFirst: false,
    isDateColumn: roles.timestamp?.key.startsWith('date') === true && !hasTimeType(roles.timestamp),
  };
}
