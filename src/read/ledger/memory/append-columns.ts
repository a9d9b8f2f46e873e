import { addon, type Handle } from '../../../runtime/addon/index.ts';
import { TsgnError } from '../../../util/errors.ts';
import { createOptionError } from '../../../util/validation.ts';
import { createRowError, parseAmount, parseIdentifier, parseTimestamp } from './row-values.ts';
import type { TransactionColumns } from './transactions.ts';

/** A Map holds fewer than 2^24 entries, and becomes slow long before that. */
const maxCachedIdCount = 1 << 18;

/** Returns the common length of `columns`. Throws if one is missing or has another length. */
function countRows(columns: TransactionColumns): number {
  const names = ['from', 'to', 'amount', 'timestamp'] as const;
  const lengths = names.map((name) =>
    typeof columns?.[name] === 'object' ? columns[name]?.length : undefined,
  );
  if (lengths.includes(undefined)) {
    const expected = 'an array of objects, or the columns from, to, amount and timestamp';
    throw createOptionError('transactions', expected, columns);
  }
  if (new Set(lengths).size === 1) return columns.from.length;
  const summary = names.map((name, index) => `${name} has ${lengths[index]}`).join(', ');
  throw new TsgnError('INVALID_INPUT', `The columns must have equal lengths, but ${summary}.`, {
    expected: 'columns of equal length',
    received: lengths,
  });
}

/** Appends `TransactionColumns` to a ledger, and caches the id that the core gives each address. */
export class ColumnAppender {
  readonly rowCount: number;
  readonly #ledger: Handle<'open ledger'>;
  readonly #columns: TransactionColumns;
  readonly #onHugeAmount: (() => void) | undefined;
  readonly #ids = new Map<unknown, number>();

  constructor(
    ledger: Handle<'open ledger'>,
    columns: TransactionColumns,
    onHugeAmount: (() => void) | undefined,
  ) {
    this.rowCount = countRows(columns);
    this.#ledger = ledger;
    this.#columns = columns;
    this.#onHugeAmount = onHugeAmount;
  }

  /** Appends the rows from `begin` up to, but not including, `end`. */
  append(begin: number, end: number): void {
    const amount = new Float64Array(end - begin);
    const timestamp = new Float64Array(end - begin);
    for (let row = begin; row < end; row++) {
      amount[row - begin] = parseAmount(row, this.#columns.amount[row], this.#onHugeAmount);
      timestamp[row - begin] = parseTimestamp(row, this.#columns.timestamp[row]);
    }
    const from = this.#internColumn('from', begin, end);
    const to = this.#internColumn('to', begin, end);
    addon.appendColumns(this.#ledger, { from, to, amount, timestamp });
  }

  #internColumn(field: 'from' | 'to', begin: number, end: number): Uint32Array {
    if (this.#ids.size > maxCachedIdCount) this.#ids.clear();
    const { addresses, [field]: column } = this.#columns;
    const ids = new Uint32Array(end - begin);
    const newRows: number[] = [];
    const texts: string[] = [];
    for (let row = begin; row < end; row++) {
      const value = column[row];
      const cachedId = this.#ids.get(value);
      if (cachedId !== undefined) {
        ids[row - begin] = cachedId;
        continue;
      }
      const identifier = addresses ? addresses[Number(value ?? NaN)] : value;
      if (addresses && identifier === undefined)
        throw createRowError(row, field, 'an index into addresses', value);
      newRows.push(row);
      texts.push(parseIdentifier(row, field, identifier));
    }
    const newIds = addon.internAddresses(this.#ledger, texts);
    for (const [index, row] of newRows.entries()) {
      ids[row - begin] = newIds[index] ?? 0;
      this.#ids.set(column[row], newIds[index] ?? 0);
    }
    return ids;
  }
}
