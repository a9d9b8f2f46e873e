// Labels for addresses and rows. Their text may come from an input or a block list.

import { createElement } from './dom.ts';

/** Replaces control, bidirectional and zero-width characters, which can disguise text, by escapes. */
export const escapeInvisible = (text: string) =>
  text.replaceAll(
    /[\p{Cc}\p{Cf}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );

export const createLabel = (kind: 'danger' | 'warning' | 'neutral', text: string) =>
  createElement('bdi', `badge ${kind}`, escapeInvisible(text));

/** Returns `address` with the characters marked in which it differs from `other`. */
export function markDifferences(address: string, other: string): DocumentFragment {
  const fragment = new DocumentFragment();
  const isDifferent = (index: number) => address[index] !== other[index];
  for (let [begin, end] = [0, 1]; begin < address.length; end++) {
    if (end < address.length && isDifferent(end) === isDifferent(begin)) continue;
    const text = address.slice(begin, end);
    fragment.append(isDifferent(begin) ? createElement('mark', '', text) : text);
    begin = end;
  }
  return fragment;
}
