// Reads objects through the scanner that reads files, so that both follow the same rules.

import {
  addon,
  type Handle,
  type ListedKinds,
  type NativeScanStatistics,
} from '../../../runtime/addon/index.ts';
import { type CallOptions, callNative, createEventLoopYielder } from '../../../runtime/task.ts';
import { getElement } from '../../../util/collections.ts';
import type { Field } from '../../formats/shape.ts';
import { findListedKinds, hasCoinSchema, mergeListedKinds } from '../coverage.ts';
import { checkSingleChain, chooseCoin, chooseToken } from '../inference/asset-choice.ts';
import type { ActivityMode } from '../options.ts';
import { createScanFormat } from '../scan/scan-format.ts';
import { createBadRowError } from '../scan/skipped-rows.ts';
import { enableChainOrder } from '../schema/columns.ts';
import { checkKeptColumnsExist } from '../schema/kept-columns.ts';
import { formatCell, groupObjects, type ObjectTable } from './object-tables.ts';
import { createRowError } from './row-values.ts';

const rowsPerScan = 1024;
const locationName = 'the transactions';

export interface ScannedObjects extends ListedKinds {
  /** The coin's symbol, or a token's contract address. */
  asset: string;
  hasStatus: boolean;
  /** The largest amount that was assumed to be ether because nothing stated its unit. */
  largestAssumedEther: number;
}

/** Throws if `value` has a number or a fraction, which could be ether as well as wei. */
function checkAssumedWei(table: ObjectTable): void {
  const name = table.columns.roles.amount?.sql ?? '';
  if (!table.isUnitAssumed || table.inference.unitChoice.unit !== 'wei') return;
  for (const [row, cells] of table.rows.entries()) {
    const value = cells[name];
    if (typeof value !== 'number' && !formatCell(value).includes('.')) continue;
    const expected = 'a bigint of wei or its digits';
    throw createRowError(
      getElement(table.indices, row),
      name,
      expected,
      value,
      'Pass ether as amount.',
    );
  }
}

/** Returns the cells of `fields` in row-major order, each terminated by NUL. */
function encodeCells(rows: ObjectTable['rows'], fields: readonly Field[]): string {
  const texts: string[] = [];
  for (const cells of rows) {
    for (const { sql } of fields) {
      const text = formatCell(cells[sql]);
      texts.push(text.includes('\0') ? text.replaceAll('\0', '\uFFFD') : text);
    }
  }
  texts.push('');
  return texts.join('\0');
}

async function scanTable(
  table: ObjectTable,
  context: Handle<'read context'>,
  ledger: Handle<'open ledger'> | undefined,
  collectsActivity: boolean,
  yieldIfDue: () => Promise<void> | undefined,
): Promise<NativeScanStatistics> {
  const fields: Field[] = [];
  const addColumn = (field: Field) => fields.indexOf(field) + 1 || fields.push(field);
  const format = {
    ...createScanFormat(table.columns, addColumn, collectsActivity),
    ...table.inference.format,
  };
  const scanner = addon.createScanner(context, format, new Uint32Array(1));
  try {
    for (let begin = 0; begin < table.rows.length; begin += rowsPerScan) {
      const encodeRows = () => encodeCells(table.rows.slice(begin, begin + rowsPerScan), fields);
      const texts = begin === 0 ? (table.firstTexts ??= encodeRows()) : encodeRows();
      callNative(() => addon.scanTexts(scanner, ledger, texts, fields.length));
      await yieldIfDue();
    }
    const statistics = addon.getScanStatistics(scanner);
    if (!statistics.badRow) return statistics;
    const location = `transactions[${getElement(table.indices, statistics.badRow.record - 1)}]`;
    throw createBadRowError(
      statistics.badRow,
      location,
      { fields: [undefined, ...fields], format },
      'memory',
    );
  } finally {
    addon.release(scanner);
  }
}

export interface ScanObjectsOptions extends CallOptions {
  /** '' for the native coin, or undefined to infer the asset. */
  requestedToken: string | undefined;
  /** If set, the timestamp of every object. */
  blockTime: number | undefined;
  activity: ActivityMode;
  keptColumns?: readonly string[];
  readsChainOrder?: boolean;
  /** Accepts objects that have no transfer of `requestedToken`. */
  mayLackAsset?: boolean;
  allowsAmbiguousAsset?: boolean;
  /** Leaves the amounts of a token with a contract in its smallest unit, as they are in logs. */
  ignoresDecimals?: boolean;
}

/** Appends `objects` to `ledger`. */
export async function scanObjects(
  ledger: Handle<'open ledger'>,
  objects: readonly unknown[],
  options: ScanObjectsOptions,
): Promise<ScannedObjects> {
  const { requestedToken, blockTime, activity } = options;
  const collectsActivity = activity !== 'none';
  const yieldIfDue = createEventLoopYielder(options);
  const tables = await groupObjects(objects, blockTime, options.keptColumns, yieldIfDue);
  checkKeptColumnsExist(options.keptColumns, tables);
  if (options.readsChainOrder) enableChainOrder(tables);
  for (const table of tables) checkAssumedWei(table);
  for (const {
    columns: { roles },
  } of options.ignoresDecimals ? tables : [])
    if (roles.asset ?? roles.contract) roles.decimals = undefined;
  // An account may have token transfers and no transaction.
  const mayLackAsset =
    options.mayLackAsset === true ||
    activity === 'merged' ||
    (activity === 'required' &&
      !requestedToken &&
      tables.some(({ columns }) => hasCoinSchema(columns)));
  const context = addon.createReadContext({
    since: -Infinity,
    until: Infinity,
    isPerFile: false,
    hasSeveralFiles: false,
    skipsBadRows: false,
    collectsActivity,
    mergesAssets: activity === 'merged',
  });
  let token = requestedToken ?? '';
  const scanTables = async (destination?: Handle<'open ledger'>) => {
    addon.selectToken(context, token);
    const results: NativeScanStatistics[] = [];
    for (const table of tables)
      results.push(await scanTable(table, context, destination, collectsActivity, yieldIfDue));
    return results;
  };
  let scratch: Handle<'open ledger'> | undefined;
  try {
    // Rows cannot be removed from the ledger, so they are stored only after inference has converged.
    // A short array is stored in a scratch ledger on each pass, which saves it a last scan.
    let scans: NativeScanStatistics[] = [];
    for (let hasConverged = false; !hasConverged;) {
      if (scratch) addon.release(scratch);
      scratch = objects.length <= rowsPerScan ? addon.createLedger() : undefined;
      scans = await scanTables(scratch);
      const changes = scans.map(
        (scan, index) =>
          getElement(tables, index).inference.update(scan, locationName) ||
          scan.hasNewRevertedCalls,
      );
      if (changes.includes(true)) continue;
      const previousToken = token;
      if (!mayLackAsset) token = chooseToken(scans, requestedToken, options.allowsAmbiguousAsset);
      hasConverged = token === previousToken;
    }
    const inferences = tables.map((table) => table.inference);
    for (const table of inferences) table.validate(locationName);
    checkSingleChain(inferences);
    // A node omits the chain id of a legacy transaction, so tables with no coin are ignored.
    const asset =
      token === ''
        ? chooseCoin(inferences.filter(({ coin }) => coin !== undefined))
        : requestedToken || token;
    const scanned = { asset, hasStatus: true, largestAssumedEther: 0 };
    const kinds: ListedKinds[] = [];
    const source = scratch;
    if (source) callNative(() => addon.appendLedger(ledger, source));
    else scans = await scanTables(ledger);
    for (const [index, statistics] of scans.entries()) {
      const table = getElement(tables, index);
      kinds.push(findListedKinds(table.columns, statistics, 0));
      if (
        statistics.unknownStatusRows > 0 &&
        (table.hasNonces || table.columns.statuses.length > 0)
      )
        scanned.hasStatus = false;
      if (token === '' && table.isUnitAssumed && table.inference.unitChoice.unit === 'ether')
        scanned.largestAssumedEther = Math.max(
          scanned.largestAssumedEther,
          statistics.largestAmount,
        );
    }
    options.onProgress?.({ stage: 'read', done: objects.length, total: objects.length });
    return { ...scanned, ...mergeListedKinds(kinds) };
  } finally {
    addon.release(context);
    if (scratch) addon.release(scratch);
  }
}
