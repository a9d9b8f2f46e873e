import type { Detector } from '../detector/detector.ts';
import {
  checkReasonScope,
  getDefaultReasonScope,
  type VerdictOptions,
  type VerdictPolicy,
} from '../detector/verdict-policy.ts';
import type { Verdict } from '../detector/verdicts.ts';
import { createAccountGraphs } from '../extract/graph-set.ts';
import { checkAddress, checkAddresses } from '../extract/selection.ts';
import { type Exposure, screenGraphs } from '../investigate/exposure.ts';
import { groupAttempts, type PoisoningAttempt } from '../investigate/poisoning.ts';
import { createLedgerFromMemory, fillLedger } from '../read/ledger/memory/in-memory.ts';
import { type Transactions } from '../read/ledger/memory/transactions.ts';
import type { ActivityMode } from '../read/ledger/options.ts';
import { addon, type BlockEvents, type Chain, type Snapshot } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import {
  type CallOptions,
  callNative,
  createEventLoopYielder,
  releaseOnPool,
  runTask,
  throwIfAborted,
} from '../runtime/task.ts';
import { getElement } from '../util/collections.ts';
import { TsgnError } from '../util/errors.ts';
import { createOptionError } from '../util/validation.ts';
import { type Block, checkBlock, type Receipt, toBlockNumber } from './block.ts';
import { writeState } from './state-file.ts';

export interface MonitorVerdict extends Verdict {
  /** `partial`: the account may have transactions that the monitor did not receive, or has evicted. */
  history: 'complete' | 'partial';
}

export interface Alert extends MonitorVerdict {
  /** The block after which the account first scored above the threshold. */
  block: number;
}

/** An attempt at address poisoning against a followed account. It has no later payments yet. */
export interface PoisoningAlert extends Omit<PoisoningAttempt, 'paid' | 'paidAsset' | 'payments'> {
  block: number;
}

/** A followed account has a transfer with a listed address in `block`. */
export interface ExposureAlert extends Pick<MonitorVerdict, 'address' | 'history'> {
  /** Over the account's stored history. */
  exposure: Exposure[];
  block: number;
}

export interface BlockResult {
  alerts: Alert[];
  /** The accounts whose alerts came from blocks that the pushed block has replaced. */
  retracted: string[];
  /** The number of accounts that were scored. */
  scored: number;
  poisoning: PoisoningAlert[];
  exposed: ExposureAlert[];
  /** If not null, the `poisoning` and `exposed` entries of this block number and above are retracted. */
  replacedFrom: number | null;
}

export interface MonitorStatus {
  /** The number of the last block. */
  head: number | undefined;
  /** The number of accounts whose histories are in memory. */
  accounts: number;
  bytes: number;
}

const accountsPerBatch = 4096;

const createEmptyResult = (scored: number): BlockResult => ({
  alerts: [],
  retracted: [],
  scored,
  poisoning: [],
  exposed: [],
  replacedFrom: null,
});

const getHistoryStatus = ({ isComplete }: Snapshot, index: number) =>
  isComplete[index] === 1 ? 'complete' : 'partial';

/** The reader's error for rows without ether suggests the option `asset`, which a monitor lacks. */
function throwBackfillError(error: unknown): never {
  if (!(error instanceof TsgnError && error.option === 'asset')) throw error;
  throw new TsgnError(
    'INVALID_INPUT',
    "transactions must be the account's complete history, received only token transfers. Add its transactions.",
    { option: 'transactions', cause: error },
  );
}

function createPoisoningAlerts(
  { attempts, victims }: BlockEvents,
  block: number,
): PoisoningAlert[] {
  return [...groupAttempts(attempts, victims, 'ETH').values()]
    .flat()
    .map(({ paid: _paid, paidAsset: _paidAsset, payments: _payments, ...attempt }) => ({
      ...attempt,
      block,
    }));
}

/** Scores accounts over a stream of blocks. Calls are serialised in the order in which they are made. */
export class Monitor implements AsyncDisposable {
  readonly #chain: Chain;
  readonly #detector: Detector;
  readonly #policy: VerdictPolicy;
  readonly #activityMode: ActivityMode;
  /** The options of a state mutation. They have no signal, because a mutation must be atomic. */
  readonly #mutationOptions: CallOptions;
  // Small blocks complete synchronously, so a replay would otherwise starve the event loop.
  readonly #yieldIfDue = createEventLoopYielder({});
  #queueTail: Promise<unknown> = Promise.resolve();

  /** @internal */
  constructor(chain: Chain, detector: Detector, policy: VerdictPolicy, threadCount: number) {
    this.#chain = chain;
    this.#detector = detector;
    this.#policy = policy;
    this.#activityMode = detector.activityMode;
    this.#mutationOptions = { threads: threadCount };
  }

  /** The score above which an account gets an alert. */
  get threshold(): number {
    return this.#policy.thresholds.default;
  }

  /**
   * Adds a block and scores the accounts in it. A block whose number was already pushed replaces
   * the blocks from that number on. If the call fails, the state is unchanged.
   */
  push(
    block: Block,
    options: { receipts?: readonly Receipt[]; signal?: AbortSignal } = {},
  ): Promise<BlockResult> {
    return this.#enqueue(async () => {
      checkOptionNames(options);
      const { number, seconds, hash, parentHash, transactions } = checkBlock(
        block,
        options.receipts,
      );
      const ledger = addon.createLedger();
      try {
        const fillOptions = { signal: options.signal, activityMode: this.#activityMode };
        const summary = await fillLedger(ledger, transactions, fillOptions, seconds);
        const { knowsFailures } = summary;
        throwIfAborted(options);
        const outcome = await runTask('learn', this.#mutationOptions, (task) =>
          addon.pushBlock(task, this.#chain, ledger, number, seconds, hash, parentHash, summary),
        );
        if (!knowsFailures) addon.recordMissingStatus(this.#chain);
        if (typeof outcome === 'number') return createEmptyResult(outcome);
        return await this.#createBlockResult(outcome, number, knowsFailures);
      } finally {
        addon.release(ledger);
      }
    });
  }

  /** Reverts the blocks after `number`, and returns the accounts whose alerts came from them. */
  rollback(number: number | bigint): Promise<string[]> {
    return this.#enqueue(async () => {
      const firstReverted = toBlockNumber(number) + 1;
      return this.#excludeAllowed(
        await runTask('learn', this.#mutationOptions, (task) =>
          addon.undoBlocks(task, this.#chain, firstReverted),
        ),
      );
    });
  }

  /** Merges an account's full history into the state, without duplicates, and rescores the account. */
  backfill(
    address: string,
    transactions: Transactions,
    options: CallOptions = {},
  ): Promise<MonitorVerdict> {
    return this.#enqueue(async () => {
      checkOptionNames(options);
      const account = checkAddress('address', address);
      const { ledger, knowsFailures, ...kinds } = await createLedgerFromMemory(transactions, {
        ...options,
        activityMode: this.#activityMode,
      }).catch(throwBackfillError);
      const snapshot = await runTask('learn', this.#mutationOptions, (task) =>
        addon.backfillAccount(task, this.#chain, account, ledger.handle, kinds),
      ).finally(() => addon.release(ledger.handle));
      if (!knowsFailures) addon.recordMissingStatus(this.#chain);
      snapshot.knowsFailures &&= knowsFailures;
      return getElement(await this.#scoreSnapshot(snapshot, this.#mutationOptions), 0);
    });
  }

  /** Scores the current histories of `addresses` at the monitor's threshold. Default: all in memory. */
  verdicts(
    addresses?: readonly string[],
    options: CallOptions & Pick<VerdictOptions, 'reasons'> = {},
  ): Promise<MonitorVerdict[]> {
    return this.#enqueue(async () => {
      checkOptionNames(options);
      const callOptions = { ...this.#mutationOptions, signal: options.signal };
      const requested = addresses && checkAddresses('addresses', addresses);
      const { accounts, idBound } = callNative(() => addon.getChainStatus(this.#chain));
      const total = requested?.length ?? idBound;
      const reasonScope =
        checkReasonScope(options.reasons) ?? getDefaultReasonScope(requested?.length ?? accounts);
      const verdicts: MonitorVerdict[] = [];
      for (let begin = 0; begin < total; begin += accountsPerBatch) {
        const end = Math.min(total, begin + accountsPerBatch);
        const batch =
          requested?.slice(begin, end) ??
          callNative(() => addon.listTrackedAccounts(this.#chain, begin, end));
        const snapshot = await runTask('extract', callOptions, (task) =>
          addon.snapshotAccounts(task, this.#chain, batch),
        );
        verdicts.push(...(await this.#scoreSnapshot(snapshot, callOptions, { reasonScope })));
        options.onProgress?.({ stage: 'learn', done: end, total });
      }
      return verdicts;
    });
  }

  status(): Promise<MonitorStatus> {
    return this.#enqueue(() => {
      const { head, accounts, bytes } = callNative(() => addon.getChainStatus(this.#chain));
      return { head, accounts, bytes };
    });
  }

  /** Writes a versioned state file for `loadMonitor`. An existing file is replaced atomically. */
  save(path: string, options: CallOptions & { overwrite?: boolean } = {}): Promise<void> {
    return this.#enqueue(() => {
      checkOptionNames(options);
      if (typeof path !== 'string') throw createOptionError('path', 'a file path', path);
      return writeState(path, this.#chain, options.overwrite === true, options);
    });
  }

  /** Frees the native memory after the pending calls, instead of at garbage collection. */
  release(): Promise<void> {
    return this.#enqueue(() => releaseOnPool(this.#chain));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  #enqueue<Result>(operation: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#queueTail.then(operation);
    this.#queueTail = result.then(this.#yieldIfDue, this.#yieldIfDue);
    return result;
  }

  #excludeAllowed(addresses: string[]): string[] {
    return addresses.filter((address) => !this.#policy.allowedAddresses.has(address));
  }

  async #createBlockResult(
    events: BlockEvents,
    block: number,
    knowsFailures: boolean,
  ): Promise<BlockResult> {
    const { alerted, exposed } = events;
    if (alerted) alerted.knowsFailures &&= knowsFailures;
    // The core has applied the threshold in log-odds. Applying it again could round differently.
    const verdicts = alerted
      ? await this.#scoreSnapshot(alerted, this.#mutationOptions, { isPreselected: true })
      : [];
    return {
      alerts: verdicts
        .filter(({ status }) => status === 'flagged')
        .map((verdict) => ({ ...verdict, block })),
      retracted: this.#excludeAllowed(events.retracted),
      scored: events.scoredCount,
      poisoning: createPoisoningAlerts(events, block),
      exposed: exposed ? await this.#createExposureAlerts(exposed, block) : [],
      replacedFrom: events.replacedFrom,
    };
  }

  async #createExposureAlerts(snapshot: Snapshot, block: number): Promise<ExposureAlert[]> {
    const { addresses, graphs, knowsFailures } = snapshot;
    using stars = createAccountGraphs(graphs, addresses, knowsFailures);
    const { blocklist, evidenceMode } = this.#policy;
    if (!blocklist) return [];
    const screenings = await screenGraphs(stars, blocklist, evidenceMode, this.#mutationOptions);
    return [...screenings].flatMap(([index, { exposure }]) =>
      exposure.length === 0
        ? []
        : {
            address: getElement(addresses, index),
            exposure,
            history: getHistoryStatus(snapshot, index),
            block,
          },
    );
  }

  async #scoreSnapshot(
    snapshot: Snapshot,
    callOptions: CallOptions,
    overrides: Partial<VerdictPolicy> = {},
  ): Promise<MonitorVerdict[]> {
    const { addresses, graphs, knowsFailures } = snapshot;
    using stars = createAccountGraphs(graphs, addresses, knowsFailures);
    const verdicts = await this.#detector.scoreGraphs(
      stars,
      { ...this.#policy, reasonScope: 'all', ...overrides },
      callOptions,
    );
    return verdicts.map((verdict, index) => ({
      ...verdict,
      history: getHistoryStatus(snapshot, index),
    }));
  }
}
