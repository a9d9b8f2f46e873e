// A double holds only 15 to 17 of an amount's digits. A call that needs all of them keeps the cells
// of the amount columns as text, under names that no input has.

import { insertDecimalPoint } from '../../../util/format.ts';

/** In order of precedence. A row's amount is in one of these. */
const amountRoles = ['refundAmount', 'tokenAmount', 'amount', 'amountOut'] as const;

/** The value of the option `keep` that keeps the amount cells. */
export const amountCellNames = amountRoles.map((role) => `\0${role}`);

/** Returns the role of the column that the kept name `name` denotes, if it is in `amountCellNames`. */
export const findAmountRole = (name: string) => amountRoles[amountCellNames.indexOf(name)];

/** A numeric cell is divided by its unit, which can differ from correct rounding by 2 ulp. */
const maxRelativeError = 4 * Number.EPSILON;

/** Returns the digits of `cell`, without its separators, exponent, unit and outer zeros. */
function extractSignificantDigits(cell: string): string {
  const hexDigits = /^\s*[0\\]x([\da-f]+)\s*$/i.exec(cell)?.[1];
  const digits = hexDigits
    ? String(BigInt(`0x${hexDigits}`))
    : cell.replace(/e[+-]?\d.*/i, '').replaceAll(/\D/g, '');
  return digits.replace(/^0+/, '').replace(/(?<!0)0+$/, '');
}

/**
 * Returns the exact decimal that was parsed to `amount`, or undefined if none of `cells` has it. The
 * digits come from the cell and the magnitude from `amount`, so the unit and the dialect do not matter.
 */
export function recoverExactAmount(
  amount: number,
  cells: readonly (string | null | undefined)[],
): string | undefined {
  if (amount === 0) return '0';
  const exponent = Number(amount.toExponential().split('e')[1]);
  for (const cell of cells) {
    const digits = cell ? extractSignificantDigits(cell) : '';
    if (digits === '') continue;
    // Rounding may have crossed a power of ten.
    for (const integerLength of [exponent + 1, exponent, exponent + 2]) {
      const decimal = insertDecimalPoint(digits, integerLength);
      if (Math.abs(Number(decimal) - amount) <= maxRelativeError * amount) return decimal;
    }
  }
  return undefined;
}
