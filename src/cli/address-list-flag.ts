import { existsSync } from 'node:fs';
import type { CommandContext } from './action.ts';
import { UsageError } from './usage-error.ts';

export const isAddress = (text: string) => /^0x[0-9a-f]{40}$/i.test(text);

/** Returns the addresses that the values of a flag list directly or through files. */
export async function readAddressListFlag(
  { tsgn, options: { signal, onWarning } }: CommandContext,
  values: readonly string[] = [],
): Promise<string[]> {
  const files = values.filter((value) => !isAddress(value));
  const mistyped = files.find((value) => /^0x\w*$/i.test(value) && !existsSync(value));
  if (mistyped !== undefined)
    throw new UsageError(`${mistyped} is neither a file nor 0x and 40 hex digits.`);
  const listed = files.length > 0 ? await tsgn.readAddresses(files, { signal, onWarning }) : [];
  return [...values.filter(isAddress), ...listed];
}
