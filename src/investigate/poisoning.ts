// Finds attempts at address poisoning. The rules are in native/core/investigate/poisoning.cc.

import { type CreateGraphsOptions, createGraphsWithDefaults } from '../extract/create-graphs.ts';
import { GraphSet, type Reject } from '../extract/graph-set.ts';
import { type GraphSource, GraphStream, iterateBatches } from '../extract/graph-stream.ts';
import { createRejectMessage, getRejectDetails, throwIfRejected } from '../extract/rejects.ts';
import { checkNoSelection } from '../extract/selection.ts';
import { parseAsset } from '../read/ledger/inference/asset-choice.ts';
import type { Transactions } from '../read/ledger/memory/transactions.ts';
import { checkAsset } from '../read/ledger/options.ts';
import { addon, type PoisoningRecord } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { type CallOptions, omitProgress, runTask } from '../runtime/task.ts';
import { compareText, getElement } from '../util/collections.ts';
import { pluralize } from '../util/format.ts';
import { citeOption, msg } from '../util/message.ts';
import { createOptionError } from '../util/validation.ts';
import { emitWarning, TsgnWarning } from '../util/warnings.ts';

export type PoisoningKind = 'dust' | 'zero-value' | 'fake-token';

export interface AssetAmount {
  /** The coin's symbol, or a token's contract address, or else its symbol, which may be forged. */
  asset: string;
  /** In the unit that the input has for the asset. */
  amount: number;
}

/** A transfer that puts a look-alike of a counterparty into the victim's history. */
export interface PoisoningAttempt extends AssetAmount {
  victim: string;
  lookalike: string;
  /** The earlier counterparty that `lookalike` imitates. */
  genuine: string;
  kind: PoisoningKind;
  hash: string | null;
  timestamp: number;
  /** The amount of `paidAsset` that the victim really sent to `lookalike` after this attempt. */
  paid: number;
  /** The option `asset`, or else the asset of the first such payment. Null if there is neither. */
  paidAsset: string | null;
  /** The numbers of leading and trailing hex digits in which the two addresses are equal. */
  prefixLength: number;
  suffixLength: number;
  /** False if `genuine` has transfers only in tokens that could be forged too. */
  isGenuineVerified: boolean;
  /** The later payments in every asset, in the order of their first transfers. */
  payments: AssetAmount[];
}

/** The options that select accounts apply only to transactions, not to extracted graphs. */
export interface PoisoningOptions extends CreateGraphsOptions {
  /** The asset of `paid`: a token's contract address, or the coin. Every asset is searched. */
  asset?: string;
}

/** @internal Returns the asset of the edges of `graphs` if it is a token, and otherwise ''. */
export const getEdgeToken = ({ provenance }: GraphSet) =>
  provenance.asset.startsWith('0x') ? provenance.asset : '';

/** @internal False if the inputs may have transfers of another asset that `graphs` lacks. */
export function hasAllAssets(graphs: GraphSet): boolean {
  const { reading } = graphs.provenance;
  return reading ? reading.discarded.otherAsset === 0 : getEdgeToken(graphs) === '';
}

/** Converts the records of one victim, which are in ascending time. */
function createAttempts(
  victim: string,
  records: readonly PoisoningRecord[],
  getAsset: (record: PoisoningRecord) => string,
  requestedAsset: string | undefined,
): PoisoningAttempt[] {
  const attempts: PoisoningAttempt[] = [];
  // A payment with the timestamp of an attempt is not later, so it is visited after the attempt.
  const latestFirst = records.toSorted(
    (a, b) =>
      b.timestamp - a.timestamp ||
      Number(a.kind === 'payment') - Number(b.kind === 'payment') ||
      compareText(b.lookalike, a.lookalike) ||
      compareText(getAsset(b), getAsset(a)) ||
      b.amount - a.amount,
  );
  const paymentsByLookalike = new Map<string, AssetAmount[]>();
  for (const record of latestFirst) {
    const { lookalike, genuine, kind, hash, timestamp, amount } = record;
    const asset = getAsset(record);
    const payments = paymentsByLookalike.get(lookalike) ?? [];
    if (kind === 'payment') {
      const laterAmount = payments.find((payment) => payment.asset === asset)?.amount ?? 0;
      const otherAssets = payments.filter((payment) => payment.asset !== asset);
      paymentsByLookalike.set(lookalike, [{ asset, amount: amount + laterAmount }, ...otherAssets]);
      continue;
    }
    const paidAsset = requestedAsset ?? payments[0]?.asset ?? null;
    attempts.push({
      victim,
      lookalike,
      genuine,
      kind,
      hash,
      timestamp,
      paid: payments.find((payment) => payment.asset === paidAsset)?.amount ?? 0,
      paidAsset,
      asset,
      amount,
      prefixLength: record.prefixLength,
      suffixLength: record.suffixLength,
      isGenuineVerified: record.isGenuineVerified,
      payments,
    });
  }
  return attempts.toReversed();
}

/**
 * @internal Groups `records` by their index into `victims`. `edgeAsset` names the rows that have no
 * token of their own.
 */
export function groupAttempts(
  records: readonly PoisoningRecord[],
  victims: readonly string[],
  edgeAsset: string,
  requestedAsset?: string,
): Map<number, PoisoningAttempt[]> {
  const getAsset = ({ token }: PoisoningRecord) =>
    token === '' ? 'unnamed token' : (token ?? edgeAsset);
  const attemptsByIndex = new Map<number, PoisoningAttempt[]>();
  for (const [index, group] of Map.groupBy(records, ({ account }) => account)) {
    const victim = getElement(victims, index);
    attemptsByIndex.set(index, createAttempts(victim, group, getAsset, requestedAsset));
  }
  return attemptsByIndex;
}

/**
 * @internal Returns the attempts against the target of each graph, by the graph's index. A graph
 * without attempts, or without a target, has no entry. `requestedAsset` is the asset of `paid`.
 */
export async function findGraphAttempts(
  graphs: GraphSet,
  options: CallOptions,
  requestedAsset?: string,
): Promise<Map<number, PoisoningAttempt[]>> {
  const targets = graphs.graphs.map(({ target = '' }) => target);
  const records = await runTask('describe', omitProgress(options), (task) =>
    addon.findPoisoning(task, graphs.handle, targets, getEdgeToken(graphs)),
  );
  return groupAttempts(records, targets, graphs.provenance.asset, requestedAsset);
}

/** @internal Returns one sentence about `attempts`, which must be those of one victim, and not empty. */
export function summarizeAttempts(attempts: readonly PoisoningAttempt[]): string {
  const paidAttempt = attempts.find(({ payments }) => payments.length > 0);
  const { lookalike, genuine } = paidAttempt ?? getElement(attempts, attempts.length - 1);
  const example = paidAttempt ? `it then paid ${lookalike}, which` : lookalike;
  return `the target of ${pluralize(attempts.length, 'address poisoning attempt')}: ${example} imitates ${genuine}`;
}

/** @internal Yields the graphs of `input`, with the transfers of every asset, and releases each. */
export async function* iterateHistories(
  input: Transactions | GraphSource,
  options: PoisoningOptions,
): AsyncGenerator<GraphSet> {
  if (input instanceof GraphSet || input instanceof GraphStream) {
    checkNoSelection(options);
    let hasWarned = false;
    for await (const graphs of iterateBatches(input, { ...options, defaultActivity: 'merged' })) {
      if (!hasWarned && !hasAllAssets(graphs)) {
        const message = msg`The graphs lack the other assets of their inputs, so attempts in those are missed. Read them without ${citeOption('asset')} and ${citeOption('activity', false)}.`;
        emitWarning(options, new TsgnWarning('INCOMPLETE_INPUT', message));
        hasWarned = true;
      }
      yield graphs;
    }
    return;
  }
  using graphs = await createGraphsWithDefaults(input, options, { defaultActivity: 'merged' });
  yield graphs;
}

/** Yields the results of `findPoisoning` one batch of accounts at a time, within the memory budget. */
export async function* findPoisoningBatches(
  input: Transactions | GraphSource,
  options: PoisoningOptions = {},
): AsyncGenerator<PoisoningAttempt[]> {
  checkOptionNames(options);
  const requestedToken = parseAsset(checkAsset(options.asset));
  // A symbol would match no payment in a table that has contracts, and so hide a loss.
  if (requestedToken && !requestedToken.startsWith('0x'))
    throw createOptionError('asset', "a token's contract address, or native", options.asset);
  let graphCount = 0;
  let firstReject: Reject | undefined;
  for await (const graphs of iterateHistories(input, options)) {
    graphs.requireTargets();
    for (const reject of graphs.rejects) {
      const message = msg`An account was not searched. ${createRejectMessage(reject)}`;
      emitWarning(options, new TsgnWarning('GRAPHS_REJECTED', message, getRejectDetails(reject)));
    }
    graphCount += graphs.size;
    firstReject ??= graphs.rejects[0];
    const requestedAsset = requestedToken === '' ? graphs.provenance.asset : requestedToken;
    yield [...(await findGraphAttempts(graphs, options, requestedAsset)).values()].flat();
  }
  if (graphCount === 0 && firstReject) throwIfRejected([firstReject]);
}

/** Returns the attempts at address poisoning against the selected accounts, by account and time. */
export async function findPoisoning(
  input: Transactions | GraphSource,
  options: PoisoningOptions = {},
): Promise<PoisoningAttempt[]> {
  return (await Array.fromAsync(findPoisoningBatches(input, options))).flat();
}
