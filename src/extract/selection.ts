import type { ReadDefaults } from '../read/ledger/options.ts';
import { isUnprefixedAddress, type Label, parseLabel } from '../read/tables/address-lists.ts';
import { addon } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { TsgnError } from '../util/errors.ts';
import { formatValue } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import {
  checkChoice,
  checkInteger,
  checkLimit,
  createArgumentError,
  createOptionError,
} from '../util/validation.ts';

/** Selects the graphs to extract from a ledger. Without targets, the ledger is one graph named `all`. */
export interface SelectionOptions {
  addresses?: readonly string[];
  /** 1 is phishing. Without other targets, the labelled accounts are the targets. */
  labels?: readonly Label[];
  allAccounts?: boolean;
  /** For `allAccounts`: bounds on the number of transactions that an account sends or receives. */
  minTransactions?: number;
  maxTransactions?: number;
  /** Default: `star`. */
  form?: 'star' | 'net';
  hops?: 1 | 2;
  /** For two hops: the maximum transaction count per counterparty; the latest are kept. Default: 10,000. */
  hubCap?: number;
  /** `'I/N'`: the I-th of N disjoint partitions of the graphs. */
  shard?: string;
}

export interface Shard {
  /** One-based. */
  index: number;
  count: number;
}

/** The validated form of `SelectionOptions`. Manifests store its field names. */
export interface Selection {
  /** Undefined unless the accounts are listed. */
  targets: string[] | undefined;
  /** True if the targets are the labelled accounts. A target without transactions is then omitted. */
  isByLabels: boolean;
  allAccounts: { minTransactions: number; maxTransactions: number } | undefined;
  labels: Label[] | undefined;
  extent: { form: 'star' | 'net' | 'two-hops'; hubCap: number };
  shard: Shard | undefined;
}

export function parseShard(text: string | undefined): Shard | undefined {
  if (text === undefined) return undefined;
  const [index = NaN, count = NaN] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  // Index 0 is an alias of N, so that zero-based numbering also covers every graph.
  if (count >= 1 && index <= count) return { index: index || count, count };
  throw createOptionError('shard', 'I/N with I from 1 to N, as in 2/8', text);
}

/** Uses only the FNV-1a hash of `name`, so that machines agree without coordination. */
export function isInShard(name: string, shard: Shard | undefined): boolean {
  if (!shard) return true;
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return (hash >>> 8) % shard.count === shard.index - 1;
}

/** Returns the canonical form of a non-blank string or an integer id, given for `option`. */
export function checkAddress(option: string, address: unknown): string {
  // Fast path: lists are long, and most addresses are already canonical.
  if (typeof address === 'string' && /^0x[0-9a-f]+$/.test(address)) return address;
  const isValid =
    typeof address === 'string' ? address.trim() !== '' : Number.isSafeInteger(address);
  if (isValid) return addon.canonicalizeAddress(String(address));
  throw createArgumentError(
    msg`${citeOption(option)}: ${formatValue(address)} is not an address.`,
    { option, expected: 'a non-blank string or an integer', received: address },
  );
}

function checkArray<T>(option: string, items: readonly T[]): readonly T[] {
  const isArray: boolean = Array.isArray(items);
  if (isArray) return items;
  throw createOptionError(option, 'an array', items);
}

export function checkAddresses(option: string, addresses: readonly string[]): string[] {
  return checkArray(option, addresses).map((address) => checkAddress(option, address));
}

/** Returns a set to look addresses up in. An entry of 40 hex digits matches with and without `0x`. */
export function createAddressSet(option: string, addresses: readonly string[]): Set<string> {
  const entries = checkAddresses(option, addresses);
  const addressSet = new Set(entries);
  for (const entry of entries)
    if (isUnprefixedAddress(entry)) addressSet.add(`0x${entry.toLowerCase()}`);
  return addressSet;
}

function checkLabels(labels: readonly Label[]): Label[] {
  const labelByAddress = new Map<string, number>();
  return checkArray('labels', labels).map((entry) => {
    const address = checkAddress('labels', entry?.address);
    const label = parseLabel(entry.label);
    if (label === undefined)
      throw createArgumentError(
        `The label of ${address} must be 0 or 1, received ${formatValue(entry.label)}.`,
        { option: 'labels', expected: '0 or 1', received: entry.label },
      );
    if (labelByAddress.get(address) === 1 - label) {
      throw new TsgnError('INVALID_INPUT', `${address} is labelled both 0 and 1.`, {
        option: 'labels',
        expected: 'one label per address',
        received: address,
      });
    }
    labelByAddress.set(address, label);
    return { address, label, graph: entry.graph };
  });
}

/** @internal With `allAccounts`, graphs without edges would select no account. */
export const allowsAmbiguousAsset = (defaults: ReadDefaults, selection: Selection) =>
  defaults.allowsAmbiguousAsset && !selection.allAccounts;

/** Returns the name of the first option that selects accounts and is set. */
export const findSelectionOption = (options: SelectionOptions) =>
  (['addresses', 'labels', 'allAccounts'] as const).find(
    (name) => (options[name] ?? undefined) !== undefined,
  );

/** Throws if `options` selects accounts, for a call whose graphs are already extracted. */
export function checkNoSelection(options: SelectionOptions): void {
  const option = findSelectionOption(options);
  if (!option) return;
  throw createArgumentError(
    msg`${citeOption(option)} does not apply to extracted graphs. Select the accounts when reading the graphs.`,
    { option },
  );
}

/** Creates the error for `option`, which has no effect unless the ledger's targets are selected. */
function createMissingTargetsError(option: string, received: unknown): TsgnError {
  return createArgumentError(
    msg`${citeOption(option, received)} requires a ledger and its targets: ${citeOption('addresses')}, ${citeOption('targets')}, ${citeOption('labels')} or ${citeOption('allAccounts', true)}.`,
    { option, received },
  );
}

export function checkSelection(options: SelectionOptions, isPerFile = false): Selection {
  checkOptionNames(options);
  const { addresses, allAccounts, minTransactions = 1, maxTransactions = Infinity } = options;
  const form = checkChoice('form', options.form ?? 'star', ['star', 'net']);
  const hops = checkChoice('hops', options.hops ?? 1, [1, 2]);
  if ([addresses !== undefined, allAccounts, isPerFile].filter(Boolean).length > 1) {
    throw createArgumentError(
      msg`Choose one of ${citeOption('addresses')} or ${citeOption('targets')}, ${citeOption('allAccounts')} and ${citeOption('perFile')}: they are mutually exclusive.`,
      { option: isPerFile ? 'perFile' : 'allAccounts', received: true },
    );
  }
  for (const option of ['minTransactions', 'maxTransactions'] as const) {
    if (allAccounts || options[option] === undefined) continue;
    throw createArgumentError(
      msg`${citeOption(option)} requires ${citeOption('allAccounts', true)}.`,
      { option, received: options[option] },
    );
  }
  if (hops !== 2 && options.hubCap !== undefined) {
    throw createArgumentError(
      msg`${citeOption('hubCap')} requires ${citeOption('hops', 2)}, received ${citeOption('hops', hops)}.`,
      { option: 'hubCap', received: options.hubCap },
    );
  }
  const labels = options.labels && checkLabels(options.labels);
  const isByLabels = labels !== undefined && !addresses && !allAccounts && !isPerFile;
  const listed = isByLabels
    ? labels.map(({ address }) => address)
    : addresses && checkAddresses('addresses', addresses);
  const hasTargets = Boolean(listed || allAccounts);
  if (!hasTargets && hops === 2) throw createMissingTargetsError('hops', hops);
  if (!hasTargets && form === 'net') throw createMissingTargetsError('form', form);
  const shard = parseShard(options.shard);
  if (shard && !hasTargets && !isPerFile) {
    throw createArgumentError(
      msg`${citeOption('shard')} requires several graphs, but without targets or ${citeOption('perFile', true)} the input is one graph.`,
      { option: 'shard', received: options.shard },
    );
  }
  const minTransactionCount = checkInteger('minTransactions', minTransactions, 0);
  return {
    targets: listed && [...new Set(listed)].filter((address) => isInShard(address, shard)),
    isByLabels,
    allAccounts: allAccounts
      ? {
          minTransactions: minTransactionCount,
          maxTransactions: checkLimit('maxTransactions', maxTransactions, minTransactionCount),
        }
      : undefined,
    labels,
    extent: {
      form: hops === 2 ? 'two-hops' : form,
      hubCap: checkLimit('hubCap', options.hubCap ?? 10_000, 1),
    },
    shard,
  };
}
