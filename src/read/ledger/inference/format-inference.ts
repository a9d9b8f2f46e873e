// Infers the properties that only an entire column can determine: the unit, the decimal mark, the
// order of day and month, the meaning of a contract column, the chain and the coin. A scan starts
// with the defaults, and is repeated if the cells contradict one of them.

import type { NativeFormat, NativeScanStatistics } from '../../../runtime/addon/index.ts';
import { type DiagnosticDetails, TsgnError } from '../../../util/errors.ts';
import { formatValue } from '../../../util/format.ts';
import { citeOption, type Message, msg } from '../../../util/message.ts';
import { type Columns, hasTokenColumns } from '../schema/columns.ts';
import { type Chain, parseChain } from './chains.ts';
import type { UnitChoice } from './unit-choice.ts';

export type DateOrder = 'dmy' | 'mdy';

type Evidence = Partial<NativeScanStatistics['evidence']>;

function createAmbiguityError(
  location: string,
  problem: string | Message,
  details?: DiagnosticDetails,
): TsgnError {
  return new TsgnError('INVALID_INPUT', msg`${location}: ${problem}`, details);
}

export class FormatInference {
  readonly unitChoice: UnitChoice;
  /** The distinct chains that the table names, each with the location of its first mention. */
  readonly chains: (Chain & { source: string })[] = [];
  hasCoinRows = false;
  readonly #columns: Columns;
  readonly #hasEnglishNumbers: boolean;
  readonly #dateOrder: DateOrder | undefined;
  readonly #evidence: Evidence = {};
  #namedCoin: string | undefined;
  #isContractToken: boolean;
  #hasPartyContract = false;

  constructor(columns: Columns, unitChoice: UnitChoice, dateOrder: DateOrder | undefined) {
    this.unitChoice = unitChoice;
    this.#columns = columns;
    this.#namedCoin = columns.coin;
    // Only explorers' CSV exports have a trailing field, and they use English number formats.
    this.#hasEnglishNumbers = columns.layout.hasTrailingField === true;
    this.#dateOrder = dateOrder;
    this.#isContractToken =
      columns.roles.contract?.key === 'address'
        ? columns.layout.kind === 'token' && !columns.roles.asset
        : hasTokenColumns(columns);
  }

  /** The coin's symbol, if named. Tools call any chain's unit ether, so the chain overrides ETH. */
  get coin(): string | undefined {
    const named = this.#namedCoin;
    return named === undefined || named === 'ETH' ? (this.chains[0]?.coin ?? named) : named;
  }

  addChain(text: string, source: string): void {
    const chain = parseChain(text);
    if (chain && !this.chains.some(({ name }) => name === chain.name))
      this.chains.push({ ...chain, source });
  }

  get format(): Pick<
    NativeFormat,
    'decimalPlaces' | 'hasDecimalComma' | 'isDayFirst' | 'isContractToken'
  > {
    const { decimalComma, decimalPoint, dayFirst } = this.#evidence;
    return {
      decimalPlaces: { ether: 0, gwei: 9, wei: 18 }[this.unitChoice.unit],
      hasDecimalComma: Boolean(decimalComma && !decimalPoint),
      isDayFirst: this.#dateOrder ? this.#dateOrder === 'dmy' : Boolean(dayFirst),
      isContractToken: this.#isContractToken,
    };
  }

  /** Adds one scan's `statistics`. Returns true if its rows were parsed with a format that changed. */
  update(statistics: NativeScanStatistics, location: string): boolean {
    const previousFormat = this.format;
    const { roles } = this.#columns;
    Object.assign(
      this.#evidence,
      Object.fromEntries(Object.entries(statistics.evidence).filter(([, cell]) => cell !== '')),
    );
    for (const coin of [statistics.coin, statistics.otherCoin].filter((name) => name !== '')) {
      this.#namedCoin ??= coin;
      if (coin !== this.#namedCoin)
        throw createAmbiguityError(
          `${location}, column ${formatValue((roles.symbol ?? roles.amount)?.name)}`,
          `the amounts are in both ${this.#namedCoin} and ${coin}, which cannot be added.`,
        );
    }
    for (const chain of statistics.chains)
      this.addChain(chain, `${location}, column ${formatValue(roles.chain?.name)}`);
    this.hasCoinRows ||= statistics.coinRows > 0;
    this.#isContractToken ||= statistics.hasThirdPartyContract;
    this.#hasPartyContract ||= statistics.hasPartyContract;
    // Token amounts were parsed as coin amounts, so they must not decide the unit.
    if (this.#isContractToken !== previousFormat.isContractToken && this.#hasPartyContract)
      return true;
    const { hasDecimalComma, isDayFirst } = this.format;
    // Evidence accumulates over all scans, since an earlier one may have had the ambiguous cells.
    const { eitherComma, eitherPoint, eitherOrder } = this.#evidence;
    if (hasDecimalComma !== previousFormat.hasDecimalComma && (eitherComma ?? eitherPoint))
      return true;
    return (
      this.unitChoice.update(
        statistics,
        `${location}, column ${formatValue(roles.amount?.name)}`,
      ) ||
      (isDayFirst !== previousFormat.isDayFirst && eitherOrder !== undefined)
    );
  }

  /** Throws if the format is still ambiguous or inconsistent after every row has been scanned. */
  validate(location: string): void {
    this.unitChoice.validate(
      `${location}, column ${formatValue(this.#columns.roles.amount?.name)}`,
    );
    const {
      decimalPoint,
      decimalComma,
      eitherPoint,
      eitherComma,
      dayFirst,
      monthFirst,
      eitherOrder,
    } = this.#evidence;
    if (decimalPoint && decimalComma && (eitherComma ?? eitherPoint)) {
      throw createAmbiguityError(
        location,
        `the amounts mix decimal marks, as in ${formatValue(decimalPoint)} and ${formatValue(decimalComma)}, so ${formatValue(eitherComma ?? eitherPoint)} is ambiguous.`,
      );
    }
    if (eitherComma && !decimalPoint && !decimalComma && !this.#hasEnglishNumbers) {
      throw createAmbiguityError(
        location,
        `the comma in the amount ${formatValue(eitherComma)} could mark decimals or thousands. Save amounts with a decimal point and no separators.`,
      );
    }
    if (dayFirst && monthFirst) {
      throw createAmbiguityError(
        location,
        `the dates mix two orders, as in ${formatValue(dayFirst)} and ${formatValue(monthFirst)}.`,
      );
    }
    const conflictingDate = this.#dateOrder && (this.#dateOrder === 'dmy' ? monthFirst : dayFirst);
    if (conflictingDate)
      throw createAmbiguityError(
        location,
        `the date ${formatValue(conflictingDate)} is not in the order ${this.#dateOrder}.`,
        { option: 'dateOrder', received: this.#dateOrder },
      );
    if (eitherOrder && !dayFirst && !monthFirst && !this.#dateOrder) {
      throw createAmbiguityError(
        location,
        msg`the order of day and month is ambiguous in dates such as ${formatValue(eitherOrder)}. Set ${citeOption('dateOrder', 'dmy')} or ${citeOption('dateOrder', 'mdy')}.`,
        { option: 'dateOrder' },
      );
    }
  }
}
