// Checks the recipient of a payment against the sender's history, before the payment is signed.

import { GraphSet } from '../extract/graph-set.ts';
import { type GraphSource, GraphStream } from '../extract/graph-stream.ts';
import { throwIfRejected } from '../extract/rejects.ts';
import type { Transactions } from '../read/ledger/memory/transactions.ts';
import { addon, type Handle } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, callNative, omitProgress, runTask } from '../runtime/task.ts';
import { formatValue } from '../util/format.ts';
import { createArgumentError, createOptionError } from '../util/validation.ts';
import type { WarningOptions } from '../util/warnings.ts';
import {
  type Blocklist,
  type BlocklistOptions,
  formatListing,
  type Listing,
  prepareBlocklist,
} from './blocklist.ts';
import {
  findGraphAttempts,
  getEdgeToken,
  iterateHistories,
  type PoisoningAttempt,
} from './poisoning.ts';

export interface RecipientOptions extends BlocklistOptions, CallOptions, WarningOptions {}

export interface RecipientCheck {
  /** In lower case. */
  recipient: string;
  /**
   * `listed`: on the block list. `poisoned`: it has made an attempt against the sender. `lookalike`:
   * it resembles a counterparty. `known`: it has a real transfer with the sender. `new`: none of these.
   */
  status: 'listed' | 'poisoned' | 'lookalike' | 'known' | 'new';
  /** A sentence for the signer. Null if `status` is `known` or `new`. */
  warning: string | null;
  /** The counterparty that `recipient` resembles. */
  genuine: string | null;
  /** The numbers of leading and trailing hex digits that it shares with `genuine`, or 0. */
  prefixLength: number;
  suffixLength: number;
  /** The attempts of `recipient` against the sender, in ascending time. */
  attempts: PoisoningAttempt[];
  listing: Listing | null;
}

/** A name or a mistyped address would match no counterparty, and so pass every check. */
function checkHexAddress(option: string, address: unknown): string {
  const text = typeof address === 'string' ? address.trim().toLowerCase() : '';
  if (/^0x[0-9a-f]{40}$/.test(text)) return text;
  throw createOptionError(option, '0x and 40 hex digits', address);
}

function formatWarning({
  status,
  listing,
  genuine,
}: Omit<RecipientCheck, 'warning'>): string | null {
  if (listing) return `The recipient is ${formatListing(listing)}.`;
  if (genuine === null) return null;
  return status === 'poisoned'
    ? `The recipient imitates ${genuine}, and entered the sender's history by address poisoning.`
    : `The recipient resembles the sender's counterparty ${genuine}, but is another address.`;
}

/** One sender's history, indexed in native memory. It is immutable. */
export class RecipientChecker implements Disposable {
  readonly sender: string;
  /** The attempts against the sender, in ascending time. */
  readonly attempts: readonly PoisoningAttempt[];
  readonly #index: Handle<'recipient index'>;
  readonly #attemptsByLookalike: Map<string, PoisoningAttempt[]>;
  readonly #blocklist: Blocklist | undefined;

  /** @internal */
  constructor(
    sender: string,
    index: Handle<'recipient index'>,
    attempts: PoisoningAttempt[],
    blocklist: Blocklist | undefined,
  ) {
    this.sender = sender;
    this.attempts = attempts;
    this.#index = index;
    this.#attemptsByLookalike = Map.groupBy(attempts, ({ lookalike }) => lookalike);
    this.#blocklist = blocklist;
  }

  /** Classifies the address `recipient`, in any letter case. The call is synchronous. */
  check(recipient: string): RecipientCheck {
    const address = checkHexAddress('recipient', recipient);
    const match = callNative(() => addon.checkRecipient(this.#index, address));
    const listing = this.#blocklist?.find(address) ?? null;
    const result = {
      recipient: address,
      ...match,
      status: listing ? ('listed' as const) : match.status,
      attempts: [...(this.#attemptsByLookalike.get(address) ?? [])],
      listing,
    };
    return { ...result, warning: formatWarning(result) };
  }

  /** Frees the native memory now, instead of at garbage collection. */
  release(): void {
    addon.release(this.#index);
  }

  [Symbol.dispose](): void {
    this.release();
  }
}

/**
 * Indexes the history of `sender`, which is its rows in memory or a source that has its graph. The
 * history should include its token transfers, where most attempts are.
 */
export async function createRecipientChecker(
  sender: string,
  history: Transactions | GraphSource,
  options: RecipientOptions = {},
): Promise<RecipientChecker> {
  checkOptionNames(options);
  const address = checkHexAddress('sender', sender);
  const blocklist = prepareBlocklist(options.blocklist);
  const isExtracted = history instanceof GraphSet || history instanceof GraphStream;
  const readOptions = { ...options, addresses: isExtracted ? undefined : [address] };
  // A new wallet has no history, which is no cause for a warning.
  if (Array.isArray(history) && history.length === 0) readOptions.onWarning = () => {};
  for await (const graphs of iterateHistories(history, readOptions)) {
    throwIfRejected(graphs.rejects.filter(({ graph }) => graph === address));
    const graphIndex = graphs.graphs.findIndex(({ target }) => target === address);
    if (graphIndex < 0) continue;
    using graph = graphs.select([graphIndex]);
    const attempts = (await findGraphAttempts(graph, options)).get(0) ?? [];
    const index = await runTask('describe', omitProgress(options), (task) =>
      addon.indexRecipients(task, graph.handle, address, getEdgeToken(graph)),
    );
    return new RecipientChecker(address, index, attempts, blocklist);
  }
  throw createArgumentError(
    `history has no graph whose target is the sender ${formatValue(address)}. Select it with addresses when reading the graphs.`,
    { option: 'history' },
  );
}

/** Checks one `recipient`. To check several against one history, use `createRecipientChecker`. */
export async function checkRecipient(
  sender: string,
  recipient: string,
  history: Transactions | GraphSource,
  options: RecipientOptions = {},
): Promise<RecipientCheck> {
  checkHexAddress('recipient', recipient);
  using checker = await createRecipientChecker(sender, history, options);
  return checker.check(recipient);
}
