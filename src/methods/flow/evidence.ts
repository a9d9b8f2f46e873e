// Selectors for the transactions of a history that a topic is about, and for examples of them.

import {
  type CitationMode,
  citeRows,
  maxExampleCount,
} from '../../describe/evidence-transactions.ts';
import type { GraphSet } from '../../extract/graph-set.ts';
import { addon, type FeatureSet } from '../../runtime/addon/index.ts';
import { callNative } from '../../runtime/task.ts';
import { getElement, range, selectLargest } from '../../util/collections.ts';
import type { Reason } from '../core/method.ts';

/** In the order of `getCountedEvents`. */
const eventKinds = [
  'in',
  'out',
  'call',
  'incomingCall',
  'tokenIn',
  'tokenOut',
  'solicitedToken',
  'failure',
] as const;
export type EventKind = (typeof eventKinds)[number];
const fieldsPerEvent = 6;

export interface AccountEvent {
  kind: EventKind;
  isInternal: boolean;
  isCreation: boolean;
  hasCallData: boolean;
  /** Equal for equal addresses. */
  counterparty: number;
  amount: number;
  timestamp: number;
  rowId: number;
}

/** An account's events by kind. `payments` merges `in` and `out`, in chronological order. */
export type History = Record<EventKind | 'payments', AccountEvent[]>;

/** Returns -1 for a feature that is undefined for the account, or that the model lacks. */
export type FeatureGetter = (name: string) => number;

export interface EvidenceSelector {
  /** Returns every event that the text of the reason is about. */
  selectEvents(history: History, getFeature: FeatureGetter): AccountEvent[];
  /** Selects at most `maxExampleCount` of the chronological `events`. Default: the first ones. */
  selectExamples?(events: AccountEvent[]): AccountEvent[];
}

/** The graph from which a reason's transactions are selected. */
export interface EvidenceSource {
  graphs: GraphSet;
  index: number;
  featureSet: FeatureSet;
  mode: CitationMode;
}

function readEventFields(graphs: GraphSet, index: number, featureSet: FeatureSet): Float64Array {
  const target = graphs.targetOf(index);
  return callNative(() => addon.getCountedEvents(graphs.handle, index, target, featureSet));
}

function readHistory(graphs: GraphSet, index: number, featureSet: FeatureSet): History {
  const fields = readEventFields(graphs, index, featureSet);
  const history: History = {
    in: [],
    out: [],
    call: [],
    incomingCall: [],
    payments: [],
    tokenIn: [],
    tokenOut: [],
    solicitedToken: [],
    failure: [],
  };
  for (let offset = 0; offset < fields.length; offset += fieldsPerEvent) {
    const flags = getElement(fields, offset + 1);
    const event: AccountEvent = {
      kind: getElement(eventKinds, getElement(fields, offset)),
      isInternal: (flags & 1) !== 0,
      isCreation: (flags & 2) !== 0,
      hasCallData: (flags & 4) !== 0,
      counterparty: getElement(fields, offset + 2),
      amount: getElement(fields, offset + 3),
      timestamp: getElement(fields, offset + 4),
      rowId: getElement(fields, offset + 5),
    };
    history[event.kind].push(event);
    if (event.kind === 'in' || event.kind === 'out') history.payments.push(event);
  }
  return history;
}

/** Returns the rows of graph `index` that count towards its target's score, in ascending order. */
export function listCountedRows(graphs: GraphSet, index: number, featureSet: FeatureSet): number[] {
  const fields = readEventFields(graphs, index, featureSet);
  const isCounted = new Uint8Array(getElement(graphs.transactionCounts, index));
  const lastCountedKind = eventKinds.indexOf('incomingCall');
  for (let offset = 0; offset < fields.length; offset += fieldsPerEvent) {
    const rowId = getElement(fields, offset + 5);
    if (getElement(fields, offset) <= lastCountedKind && rowId < isCounted.length)
      isCounted[rowId] = 1;
  }
  return range(0, isCounted.length).filter((row) => isCounted[row]);
}

const sortByTime = (events: readonly AccountEvent[]) =>
  events.toSorted((a, b) => a.timestamp - b.timestamp);

/** Reads the counted events of a graph once. The result applies a selector to them. */
export function createEvidenceFinder({ graphs, index, featureSet, mode }: EvidenceSource) {
  const history = readHistory(graphs, index, featureSet);
  return (
    selector: EvidenceSelector,
    getFeature: FeatureGetter,
  ): Pick<Reason, 'transactions' | 'transactionCount' | 'rowIds'> => {
    const events = sortByTime(selector.selectEvents(history, getFeature));
    const cited =
      mode !== true
        ? events
        : (selector.selectExamples?.(events) ?? events.slice(0, maxExampleCount));
    const rowIds = Uint32Array.from(cited, ({ rowId }) => rowId);
    return {
      transactionCount: events.length,
      ...citeRows(graphs, index, rowIds, mode),
    };
  };
}

export function selectLargestAmounts(events: readonly AccountEvent[]): AccountEvent[] {
  return sortByTime(selectLargest(events, maxExampleCount, ({ amount }) => amount));
}

export function selectFirstPerCounterparty(events: readonly AccountEvent[]): AccountEvent[] {
  const firstEvents = new Map<number, AccountEvent>();
  for (const event of events) {
    if (firstEvents.size === maxExampleCount) break;
    firstEvents.getOrInsert(event.counterparty, event);
  }
  return [...firstEvents.values()];
}

/** Selects the `maxExampleCount` consecutive events with the shortest duration. */
export function selectDensestWindow(events: readonly AccountEvent[]): AccountEvent[] {
  const getDuration = (start: number) =>
    getElement(events, start + maxExampleCount - 1).timestamp - getElement(events, start).timestamp;
  let bestStart = 0;
  for (let start = 1; start + maxExampleCount <= events.length; start++) {
    if (getDuration(start) < getDuration(bestStart)) bestStart = start;
  }
  return events.slice(bestStart, bestStart + maxExampleCount);
}

/** Selects the payments with the addresses that are both senders and receivers. */
export function selectMutualPayments(history: History): AccountEvent[] {
  const collect = (events: AccountEvent[]) => new Set(events.map((event) => event.counterparty));
  const partners = collect(history.in).intersection(collect(history.out));
  return history.payments.filter(({ counterparty }) => partners.has(counterparty));
}

/** Selects two payments in each direction with the first receiver. */
export function selectFirstExchange(payments: readonly AccountEvent[]): AccountEvent[] {
  const partner = payments.find(({ kind }) => kind === 'out')?.counterparty;
  const takeFirstTwo = (kind: EventKind) =>
    payments.filter((event) => event.kind === kind && event.counterparty === partner).slice(0, 2);
  return sortByTime([...takeFirstTwo('in'), ...takeFirstTwo('out')]);
}

/** Selects the outgoing payment with the highest `getRating`, and the incoming ones just before it. */
export function selectBestMerge(
  payments: readonly AccountEvent[],
  getRating: (merge: { incomingCount: number; amount: number; delay: number }) => number,
): AccountEvent[] {
  let [bestEvents, bestRating, incomingCount] = [payments.slice(-maxExampleCount), -Infinity, 0];
  for (const [index, { kind, amount, timestamp }] of payments.entries()) {
    if (kind === 'out' && incomingCount > 0) {
      const delay = timestamp - getElement(payments, index - 1).timestamp;
      const rating = getRating({ incomingCount, amount, delay });
      if (rating > bestRating) {
        const start = index - Math.min(incomingCount, maxExampleCount - 1);
        [bestEvents, bestRating] = [payments.slice(start, index + 1), rating];
      }
    }
    incomingCount = kind === 'in' ? incomingCount + 1 : 0;
  }
  return bestEvents;
}
