import type { NativeFormat } from '../../../runtime/addon/index.ts';
import { TsgnError } from '../../../util/errors.ts';
import { formatList, formatValue } from '../../../util/format.ts';
import { citeOption, msg } from '../../../util/message.ts';
import { createOptionError } from '../../../util/validation.ts';
import { type Field, splitWords, toField } from '../../formats/shape.ts';
import { findAmountRole } from './amount-cells.ts';
import { type Layout, layouts, logsLayout, plainLayout, type Unit } from './layouts.ts';
import { decodeLogFields } from './log-fields.ts';
import {
  type ActivityRole,
  activityAliases,
  aliases,
  findFallbackStatusRule,
  findStatusRule,
  kindColumns,
  positionPattern,
  type Role,
  type StatusRule,
} from './roles.ts';
import { selectUnmappedColumns, type UnmappedColumn } from './unmapped-columns.ts';

/** The column name that the user assigns to each role, as in `{ amount: 'total' }`. */
export interface ColumnNames
  extends Partial<Record<Role | ActivityRole | 'status' | 'kind', string>> {
  /** Columns that are read as if they were absent. */
  ignore?: string | readonly string[];
}

/** The meaning of each of a table's fields. */
export interface Columns {
  layout: Layout;
  /** `file` and `facts` are the `fileColumn` and `factsColumn` of `LedgerSources`. */
  roles: Partial<Record<Role | 'file' | 'facts', Field>>;
  activityRoles: Partial<Record<ActivityRole, Field>>;
  /** The transaction index, which `roles` has only where it identifies a trace's transaction. */
  transactionIndex: Field | undefined;
  /** Whether each transfer stores its block and transaction index. See `enableChainOrder`. */
  readsChainOrder: boolean;
  statuses: { field: Field; rule: StatusRule }[];
  kinds: Field[];
  /** A column `lists_internal` states that the table lists internal transfers, even if it has none. */
  hasInternalMarker: boolean;
  unmapped: UnmappedColumn[];
  /** The field of each kept column, or undefined where the table lacks it. */
  kept: (Field | undefined)[];
  defaultKind: NativeFormat['defaultKind'];
  defaultAsset: NativeFormat['defaultAsset'];
  /** The unit that the amount column's name or the layout states, if any. */
  unit: Unit | undefined;
  /** Set where the amount column names another chain's coin. */
  coin: string | undefined;
}

const roleNames = Object.keys(aliases).filter((name): name is Role => name in aliases);
const fiatCurrencyPattern = /^(usd|eur|gbp|jpy|cny|\$)$/;
/** A NULL placeholder for a column that a source omits when it is empty in every row. */
const absentField = toField('', 'VARCHAR', 'NULL');

export function checkColumnNames(names: ColumnNames): ColumnNames {
  const validRoles = [...roleNames, ...Object.keys(activityAliases), 'status', 'kind', 'ignore'];
  for (const [role, name] of Object.entries(names)) {
    const list: unknown[] = role === 'ignore' ? [name].flat() : [name];
    if (!validRoles.includes(role))
      throw createOptionError('columns', `keyed by a role (${validRoles.join(', ')})`, role);
    if (!list.every((item) => typeof item === 'string'))
      throw createOptionError('columns', 'an object whose values are column names', names);
  }
  return names;
}

/** Lists the pairs of a role and a column name, with one pair for each ignored column. */
export function listColumnNames({ ignore = [], ...names }: ColumnNames): [string, string][] {
  const ignored = [ignore].flat().map((name): [string, string] => ['ignore', name]);
  return [...Object.entries(names), ...ignored];
}

/** Returns the unit in a name such as "Amount (ETH)", "value_wei" or "ethValue". */
function parseUnitInName(name: string): Unit | undefined {
  const words = splitWords(name);
  if (words.includes('eth') || words.includes('ether')) return 'ether';
  return (['gwei', 'wei'] as const).find((unit) => words.includes(unit));
}

function findByKeys(fields: readonly Field[], keys: readonly string[]): Field | undefined {
  for (const key of keys) {
    const match = fields.find(
      (field) => field.key === key && !fiatCurrencyPattern.test(field.annotation),
    );
    if (match) return match;
  }
  return undefined;
}

export function findFieldByName(
  fields: readonly Field[],
  name: string | undefined,
): Field | undefined {
  if (name === undefined) return undefined;
  const { key, annotation } = toField(name, '', '');
  return (
    fields.find((field) => field.name === name) ??
    fields.find((field) => field.key === key && field.annotation === annotation)
  );
}

/** Finds an amount column with a custom name, such as "total_eth", if there is exactly one. */
function findAmountByUnit(fields: readonly Field[]): Field | undefined {
  const otherAmountPattern = /fee|gas|price|balance|usd|parent|tip|burn|cost/;
  const candidates = fields.filter(
    ({ name, key }) => parseUnitInName(name) && !otherAmountPattern.test(key),
  );
  return candidates.length === 1 ? candidates[0] : undefined;
}

function findStatuses(
  fields: readonly Field[],
  layout: Layout,
  name?: string,
): Columns['statuses'] {
  const statusRule = layout.statusRule ?? 'outcome';
  const collectStatuses = (findRule: (key: string) => StatusRule | undefined) =>
    fields.flatMap((field) => {
      const rule = findRule(field.key);
      return rule ? [{ field, rule: field.key === 'status' ? statusRule : rule }] : [];
    });
  const namedField = findFieldByName(fields, name);
  const [primary, fallback] = [
    collectStatuses(findStatusRule),
    collectStatuses(findFallbackStatusRule),
  ];
  if (!namedField) return primary.length > 0 ? primary : fallback;
  const existingStatus = [...primary, ...fallback].find(({ field }) => field === namedField);
  return [existingStatus ?? { field: namedField, rule: statusRule }];
}

function findRoles(fields: readonly Field[], layout: Layout, names: ColumnNames): Columns['roles'] {
  const roles: Columns['roles'] = {};
  const namedFields = listColumnNames(names).map(([, name]) => findFieldByName(fields, name));
  const unnamed = fields.filter((field) => !namedFields.includes(field));
  const findRole = (role: Role, candidates: readonly Field[]) =>
    findFieldByName(fields, names[role]) ??
    findByKeys(candidates, layout.aliases?.[role] ?? aliases[role]);
  for (const role of roleNames) roles[role] = findRole(role, unnamed);
  roles.contract = findRole(
    'contract',
    unnamed.filter((field) => field !== roles.symbol),
  );
  // The core counts an NFT with no amount as 1.
  roles.amount ??= findAmountByUnit(unnamed) ?? roles.tokenAmount ?? (roles.tokenId && absentField);
  if (roles.amount?.key !== 'valuein' && !names.amountOut) roles.amountOut = undefined;
  if (!roles.trace || !roles.block) roles.transactionIndex = undefined;
  return roles;
}

function findActivityRoles(fields: readonly Field[], names: ColumnNames): Columns['activityRoles'] {
  // A nested record, such as an API's `data`, is no cell.
  const scalars = fields.filter(({ type }) => !/^(STRUCT|MAP)|\]$/.test(type));
  const findRole = (role: ActivityRole) =>
    findFieldByName(fields, names[role]) ?? findByKeys(scalars, activityAliases[role]);
  const input = names.method && !names.input ? undefined : findRole('input');
  return { nonce: findRole('nonce'), input, method: input ? undefined : findRole('method') };
}

function chooseDefaultAsset(
  keys: ReadonlySet<string>,
  layout: Layout,
  roles: Columns['roles'],
): Columns['defaultAsset'] {
  const hasContracts = (roles.asset ?? roles.contract) !== undefined;
  // Users join an explorer's tables of transactions and of tokens into one.
  const hasCoinColumns = ['iserror', 'txreceiptstatus', 'valuein'].some((key) => keys.has(key));
  if (layout.kind === 'token' && !hasCoinColumns)
    return hasContracts ? 'token-unless-coin' : 'token';
  if (roles.amount && [roles.tokenAmount, absentField].includes(roles.amount))
    return 'token-unless-coin';
  const isUnlabelled = !hasContracts && !roles.symbol && !parseUnitInName(roles.amount?.name ?? '');
  return isUnlabelled && roles.log && !roles.trace ? 'token-if-logged' : 'coin';
}

function findCoinInName({ amount, amountOut }: Columns['roles']): string | undefined {
  if (!amount || parseUnitInName(amount.name) || !/^[a-z]{2,8}$/.test(amount.annotation))
    return undefined;
  const coin = amount.annotation.toUpperCase();
  // An explorer's export always names the coin. Elsewhere, upper case tells "(BNB)" from "(net)".
  return amountOut || amount.name.includes(`(${coin})`) ? coin : undefined;
}

/** Assigns roles to fields. `names` takes precedence; where a file lacks one, the aliases apply. */
export function resolveColumns(
  allFields: readonly Field[],
  names: ColumnNames,
  keptColumns: readonly string[] = [],
): Columns {
  const ignored = [names.ignore ?? []].flat().map((name) => findFieldByName(allFields, name));
  const present = allFields.filter((field) => !ignored.includes(field));
  const hasSender = findFieldByName(present, names.from) ?? findByKeys(present, aliases.from);
  const logFields = hasSender ? undefined : decodeLogFields(present);
  const fields = logFields ?? present;
  const keys = new Set(fields.map(({ key }) => key));
  const matchesSignature = ({ signatureColumns }: Layout) =>
    signatureColumns.every((group) => group.some((key) => keys.has(key)));
  const layout = logFields ? logsLayout : (layouts.find(matchesSignature) ?? plainLayout);

  const roles = findRoles(fields, layout, names);
  const statuses = findStatuses(fields, layout, names.status);
  // A node writes a trace's `error` only if the call failed.
  if (statuses.length === 0 && roles.trace && roles.from?.name.startsWith('action.'))
    statuses.push({ field: absentField, rule: 'error-flag' });
  const namedKind = findFieldByName(fields, names.kind);
  const kinds = fields.filter((field) => field === namedKind || kindColumns.includes(field.key));
  // A contract column stays unmapped too, since it can hold symbols.
  const mapped = new Set([
    ...Object.values({ ...roles, contract: undefined }),
    ...kinds,
    ...statuses.map(({ field }) => field),
  ]);
  // The nested fields of a known layout, and unused status columns, need no check of their values.
  const isKnownUnused = ({ name, key }: Field) =>
    (layout !== plainLayout && name.includes('.')) ||
    (findStatusRule(key) ?? findFallbackStatusRule(key)) !== undefined;
  const hasPosition = fields.some((field) => positionPattern.test(field.key) && !mapped.has(field));
  const isRaw = /^(amountraw|rawamount)$/.test(roles.amount?.key ?? '');
  return {
    layout,
    roles,
    activityRoles: findActivityRoles(fields, names),
    transactionIndex:
      findFieldByName(fields, names.transactionIndex) ??
      findByKeys(fields, aliases.transactionIndex) ??
      // ethers names it `index`.
      (keys.has('provider') ? findByKeys(fields, ['index']) : undefined),
    readsChainOrder: false,
    statuses,
    kinds,
    hasInternalMarker: keys.has('listsinternal'),
    unmapped: selectUnmappedColumns(
      fields.filter((field) => !mapped.has(field) && !isKnownUnused(field)),
    ),
    kept: keptColumns.map((name) => {
      const role = findAmountRole(name);
      return role ? roles[role] : findFieldByName(allFields, name);
    }),
    defaultKind:
      layout.kind && layout.kind !== 'token'
        ? layout.kind
        : hasPosition
          ? 'unknown'
          : 'transaction',
    defaultAsset: chooseDefaultAsset(keys, layout, roles),
    unit: isRaw ? 'wei' : (parseUnitInName(roles.amount?.name ?? '') ?? layout.unit),
    coin: findCoinInName(roles),
  };
}

/**
 * Makes the transfers of all `tables` store their block and transaction index, if any table has one
 * or keeps a column. The core stores them with the kept cells, which every row has or none has.
 */
export function enableChainOrder(tables: readonly { columns: Columns }[]): void {
  const isNeeded = tables.some(
    ({ columns }) => columns.roles.block ?? columns.transactionIndex ?? columns.kept.length > 0,
  );
  for (const { columns } of tables) columns.readsChainOrder = isNeeded;
}

/** Whether the schema indicates tokens. The values of other tables can reveal tokens too. */
export function hasTokenColumns({ defaultAsset, roles }: Columns): boolean {
  return (
    defaultAsset !== 'coin' ||
    (roles.asset ?? roles.symbol ?? roles.tokenId ?? roles.decimals) !== undefined
  );
}

/** Returns the roles that a transaction table requires and that have no field. */
export function findMissingRoles({ roles }: Columns, hasBlocks: boolean): Role[] {
  const requiredRoles: Role[] = [
    'from',
    'to',
    'amount',
    hasBlocks && roles.block ? 'block' : 'timestamp',
  ];
  return requiredRoles.filter((role) => roles[role] === undefined);
}

export function createMissingColumnsError(
  name: string,
  fields: readonly Field[],
  columns: Columns,
  hint?: string,
) {
  const missing = findMissingRoles(columns, false);
  const columnList = formatList(
    fields.filter((field) => field.name).map((field) => formatValue(field.name)),
    12,
  );
  const lacksBlockTimes = missing.join() === 'timestamp' && columns.roles.block !== undefined;
  const remedy = lacksBlockTimes
    ? msg`Pass a file with the times of its blocks as ${citeOption('blocks')}.`
    : msg`If a column has another name, assign it as in ${citeOption('columns', { [missing[0] ?? 'from']: 'NAME' })}.`;
  const header = columnList ? `Found: ${columnList}. ` : hint ? '' : 'The file has no header. ';
  return new TsgnError(
    'INVALID_INPUT',
    msg`${name} holds no transactions. Missing columns: ${missing.join(', ')}. ${header}${hint ?? remedy}`,
    hint === undefined ? { option: lacksBlockTimes ? 'blocks' : 'columns' } : {},
  );
}

/** Throws if the name of the sender, receiver or amount column occurs twice in `fields`. */
export function checkDistinctColumnNames(
  name: string,
  fields: readonly Field[],
  { roles }: Columns,
): void {
  for (const field of [roles.from, roles.to, roles.amount]) {
    if (fields.filter((other) => other.name === field?.name).length < 2) continue;
    throw new TsgnError(
      'INVALID_INPUT',
      `${name} has two columns named ${formatValue(field?.name)}.`,
    );
  }
}
