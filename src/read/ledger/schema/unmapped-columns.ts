// A column with no role may still change the meaning of a row. Unless its name rules that out, the
// core checks its values, and stops at one that resembles a token, a chain or a failure.

import { type Field, splitWords } from '../../formats/shape.ts';
import { aliases } from './roles.ts';

export interface UnmappedColumn {
  field: Field;
  /** The meaning of a true value, as the column's name suggests it. */
  hint: 'none' | 'success' | 'failure';
}

const assetWords = /^(token|asset|currency|coin|contract|erc)$/;
/** Words that refer to a party or to the fee, even in a name that also has one of `assetWords`. */
const partyWords = /^(from|to|sender|receiver|recipient|gas|fees?|parent|is|interacted|created)$/;
const unrelatedWords = new RegExp(
  `^(${[
    'price|usd|block|nonce|input|output|data|init|bytecode|root|bloom|confirmations|decoded',
    'labels?|name|nametag|tags?|notes?|memo|comments?|description|entity|logo|url|class',
    'method|function|signature|selector|internal|txs|r|s|v',
    'miner|author|validator|builder|operator|owner|spender|signer|executor|relayer|caller|creator',
    'wallet|account|user|safe|target|origin|initiator|bundler|paymaster|victim|attacker',
  ].join('|')})$`,
);
const { from, to, amount, timestamp, hash, block, transactionIndex } = aliases;
/** Alternatives to a column that was chosen, such as a date beside a Unix time. */
const redundantKeys = new Set([from, to, amount, timestamp, hash, block, transactionIndex].flat());

function findHint(words: readonly string[]): UnmappedColumn['hint'] {
  if (words.some((word) => /^(fail(ed|ure)?|error|revert(ed)?)$/.test(word))) return 'failure';
  const isOutcome = (word: string) =>
    /^(status|success(ful)?|succeeded|confirmed|executed)$/.test(word);
  return words.some(isOutcome) ? 'success' : 'none';
}

/** Returns the `fields`, none of which has a role, whose values the core must check. */
export function selectUnmappedColumns(fields: readonly Field[]): UnmappedColumn[] {
  return fields.flatMap((field) => {
    const words = splitWords(field.name);
    const hasWord = (pattern: RegExp) => words.some((word) => pattern.test(word));
    const hint = findHint(words);
    const isUnrelated =
      redundantKeys.has(field.key) ||
      (hint === 'none' && hasWord(partyWords)) ||
      (hasWord(unrelatedWords) && !hasWord(assetWords));
    const isText = /^(VARCHAR|BLOB|ENUM)/.test(field.type);
    return !isUnrelated && (isText || hint !== 'none') ? [{ field, hint }] : [];
  });
}
