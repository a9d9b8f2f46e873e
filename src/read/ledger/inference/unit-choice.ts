import type { NativeScanStatistics } from '../../../runtime/addon/index.ts';
import { TsgnError } from '../../../util/errors.ts';
import { citeOption, msg } from '../../../util/message.ts';
import type { Unit } from '../schema/layouts.ts';

/** An upper bound on the supply of ether, and so on any amount in ether. */
export const etherSupply = 125e6;
/** If a table's largest amount is below this, gwei or a token's units are as plausible as wei. */
const minPlausibleWei = 1e13;

const roundAmount = (amount: number) => Number(amount.toPrecision(14));
const citeUnit = (unit: Unit) => citeOption('unit', unit);

/** The unit of all the files that share a header. */
export class UnitChoice {
  /** The unit that the layout or the user states. If unset, the amounts decide on ether or wei. */
  fixedUnit: Unit | undefined;
  #largestAmount = 0;
  #fractionalAmount = 0;
  #tokenDecimals = 0;

  constructor(fixedUnit: Unit | undefined) {
    this.fixedUnit = fixedUnit;
  }

  get unit(): Unit {
    return this.fixedUnit ?? (this.#largestAmount > etherSupply ? 'wei' : 'ether');
  }

  /** Whether a later amount can still change the unit. */
  get isUndecided(): boolean {
    return this.fixedUnit === undefined && this.unit === 'ether';
  }

  /** Adds the amounts of one scan. Returns true if the unit changed. */
  update(statistics: NativeScanStatistics, location: string): boolean {
    if (this.fixedUnit) return false;
    const previousUnit = this.unit;
    this.#fractionalAmount ||= roundAmount(statistics.fractionalAmount);
    this.#largestAmount = Math.max(this.#largestAmount, roundAmount(statistics.largestAmount));
    this.#tokenDecimals ||= statistics.tokenDecimals;
    if (this.isUndecided || this.#fractionalAmount === 0) return this.unit !== previousUnit;
    throw new TsgnError(
      'INVALID_INPUT',
      msg`${location}: the amount ${this.#largestAmount} is too large for ether, and ${this.#fractionalAmount} is not an integer number of wei. Set ${citeUnit('ether')} or ${citeUnit('wei')}.`,
      { option: 'unit' },
    );
  }

  /** Throws if all amounts are integers that are plausible in several units. Call it after a full pass. */
  validate(location: string): void {
    const [largest, decimals] = [this.#largestAmount, this.#tokenDecimals];
    if (this.fixedUnit || this.#fractionalAmount > 0 || largest === 0) return;
    const isPlausible = this.isUndecided
      ? decimals === 0
      : largest >= Math.min(minPlausibleWei, decimals > 0 ? 10 ** decimals : Infinity);
    if (isPlausible) return;
    const choices =
      decimals > 0
        ? msg`whole tokens or their smallest unit. Set ${citeUnit('ether')} for the first, or ${citeUnit('wei')}`
        : msg`gwei, wei or a token's units. Set ${citeUnit('gwei')}, ${citeUnit('wei')}, or ${citeUnit('ether')} to leave them unscaled`;
    throw new TsgnError(
      'INVALID_INPUT',
      msg`${location}: integer amounts up to ${largest} could be ${choices}.`,
      { option: 'unit' },
    );
  }
}
