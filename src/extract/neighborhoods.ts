import {
  type AddressRange,
  addon,
  type Handle,
  type NativeLedger,
} from '../runtime/addon/index.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { packInOrder, range } from '../util/collections.ts';
import { formatCount, pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';
import {
  type Batch,
  createTransactionLimitReject,
  type Extraction,
  emitMissingWarning,
} from './batches.ts';
import { attachCoverage, type CoverageFinder } from './coverage.ts';
import { GraphSet, type Reject } from './graph-set.ts';
import { isInShard } from './selection.ts';

interface Candidate {
  index: number;
  address: string;
  /** Includes the supplemental rows. */
  rowCount: number;
}

async function readTargetAddresses(
  handle: Handle<'neighborhoods'>,
  indices: Uint32Array,
  options: CallOptions,
): Promise<string[]> {
  const { bytes, ends } = await runTask('extract', omitProgress(options), (task) =>
    addon.getTargetAddresses(task, handle, indices),
  );
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return range(0, ends.length).map((i) => text.toString('utf8', ends[i - 1] ?? 0, ends[i]));
}

/** Extracts the targets' graphs from ledgers in batches, and accumulates the warnings. */
export class NeighborhoodExtractor {
  readonly #extraction: Extraction;
  readonly #labels: Map<string, 0 | 1> | undefined;
  readonly #missingTargets: string[] = [];
  readonly #findCoverage: CoverageFinder | undefined;
  #cappedGraphCount = 0;

  /** The rows must have been read. */
  constructor(extraction: Extraction) {
    this.#findCoverage = extraction.createCoverageFinder();
    this.#extraction = extraction;
    const { labels } = extraction.selection;
    this.#labels = labels && new Map(labels.map(({ address, label }) => [address, label]));
  }

  /**
   * Takes ownership of `ledger`. Unless `requestedTargets` is a list, the targets are the ledger's
   * accounts in that range. `rejects` are attached to the first batch.
   */
  async *generateBatches(
    ledger: NativeLedger,
    requestedTargets: string[] | AddressRange | undefined,
    onBatchDone: (completedFraction: number) => void,
    rejects: Reject[] = [],
  ): AsyncGenerator<Batch> {
    const { selection, limits, options } = this.#extraction;
    const targets = Array.isArray(requestedTargets) ? requestedTargets : undefined;
    const requested =
      targets ??
      (selection.allAccounts ? Object.assign({}, selection.allAccounts, requestedTargets) : []);
    const { handle, size: targetCount } = await runTask('extract', options, (task) =>
      addon.indexNeighborhoods(task, ledger.handle, requested, selection.extent),
    ).finally(() => addon.release(ledger.handle));
    try {
      let begin = 0;
      do {
        const end = Math.min(targetCount, begin + limits.maxGraphCount);
        const candidates = await this.#filterTargets(handle, range(begin, end), targets, rejects);
        const batches = packInOrder(
          candidates,
          ({ rowCount }) => rowCount,
          limits.maxTransactionCount,
          Infinity,
        );
        for (const batch of batches.length > 0 ? batches : [[]]) {
          const batchRejects = rejects.splice(0);
          yield { load: () => this.#extractGraphs(handle, batch, batchRejects) };
          onBatchDone(((batch.at(-1)?.index ?? end - 1) + 1) / (targetCount || 1));
        }
        begin = end;
      } while (begin < targetCount);
    } finally {
      addon.release(handle);
    }
  }

  emitWarnings(): void {
    const { selection, options } = this.#extraction;
    emitMissingWarning(
      options,
      selection.isByLabels ? 'labelled graph' : 'target',
      this.#missingTargets,
    );
    if (this.#cappedGraphCount === 0) return;
    emitWarning(
      options,
      new TsgnWarning(
        'HUBS_CAPPED',
        msg`In ${pluralize(this.#cappedGraphCount, 'graph')}, a hub counterparty was capped at its latest ${formatCount(selection.extent.hubCap)} transactions (${citeOption('hubCap')}).`,
        { option: 'hubCap' },
      ),
    );
  }

  /** Returns the targets at `indices` that are selected and within the limit. Appends to `rejects`. */
  async #filterTargets(
    handle: Handle<'neighborhoods'>,
    indices: number[],
    targets: readonly string[] | undefined,
    rejects: Reject[],
  ): Promise<Candidate[]> {
    const { selection, limits, options, activity } = this.#extraction;
    const { minTransactions = 0, maxTransactions = Infinity } = selection.allAccounts ?? {};
    const targetIndices = new Uint32Array(indices);
    const [addresses, sizes] = await Promise.all([
      targets
        ? indices.map((i) => targets[i] ?? '')
        : readTargetAddresses(handle, targetIndices, options),
      runTask('extract', omitProgress(options), (task) =>
        addon.measureNeighborhoods(task, handle, targetIndices),
      ),
    ]);
    const candidates: Candidate[] = [];
    addresses.forEach((address, i) => {
      const targetDegree = sizes[4 * i] ?? 0;
      const edgeCount = sizes[4 * i + 1] ?? 0;
      const cappedHubCount = sizes[4 * i + 2] ?? 0;
      const supplementalCount = sizes[4 * i + 3] ?? 0;
      const transactionCount = edgeCount + (activity === 'required' ? supplementalCount : 0);
      if (targetDegree < minTransactions || targetDegree > maxTransactions) return;
      if (!isInShard(address, selection.shard)) return;
      if (transactionCount === 0) this.#missingTargets.push(address);
      if (transactionCount === 0 && selection.isByLabels) return;
      if (transactionCount > limits.transactionsInGraph) {
        rejects.push(createTransactionLimitReject(address, transactionCount, limits));
        return;
      }
      if (cappedHubCount > 0) this.#cappedGraphCount++;
      candidates.push({ index: indices[i] ?? 0, address, rowCount: edgeCount + supplementalCount });
    });
    return candidates;
  }

  async #extractGraphs(
    handle: Handle<'neighborhoods'>,
    batch: Candidate[],
    rejects: Reject[],
  ): Promise<GraphSet> {
    const { selection, options } = this.#extraction;
    const targetIndices = new Uint32Array(batch.map(({ index }) => index));
    const native = await runTask('extract', options, (task) =>
      addon.extractNeighborhoods(task, handle, targetIndices),
    );
    const graphs = batch.map(({ address }) => ({
      name: address,
      target: address,
      label: this.#labels?.get(address),
    }));
    return new GraphSet(
      attachCoverage(native, graphs, this.#findCoverage),
      graphs,
      // Mutated in place, because the input paths are attached to this object.
      Object.assign(
        this.#extraction.getProvenance(selection.extent.form),
        selection.extent.form === 'two-hops' && { hubCap: selection.extent.hubCap },
      ),
      rejects,
    );
  }
}
