// Every account feature belongs to one topic, which is the lower-case prefix of its name. A topic
// formats its features as the text of a reason, and selects the transactions that it is about.

import { formatCount, pluralize } from '../../util/format.ts';
import {
  type EventKind,
  type EvidenceSelector,
  type FeatureGetter,
  selectBestMerge,
  selectDensestWindow,
  selectFirstExchange,
  selectFirstPerCounterparty,
  selectLargestAmounts,
  selectMutualPayments,
} from './evidence.ts';

export interface Topic extends EvidenceSelector {
  /** Returns undefined if the account has nothing that the topic measures. */
  formatReason(getFeature: FeatureGetter): string | undefined;
}

const formatAddressCount = (count: number) => pluralize(count, 'address', 'addresses');
const formatEther = (amount: number) =>
  `${amount >= 1000 && amount < 1e15 ? formatCount(amount) : Number(amount.toPrecision(3))} ETH`;
const formatPercent = (fraction: number) => `${Math.round(100 * fraction)}%`;
const timeUnits = [
  ['year', 31_557_600],
  ['month', 2_629_800],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

function formatDuration(seconds: number): string {
  const [unit, unitSeconds] = timeUnits.find(([, size]) => seconds >= 2 * size) ?? ['second', 1];
  return pluralize(Math.round(seconds / unitSeconds), unit);
}

function createAmountTopic(prefix: 'inflow' | 'outflow', verb: string, kind: EventKind): Topic {
  return {
    formatReason(getFeature) {
      const [count, total] = [
        getFeature(`${prefix}Count`),
        formatEther(getFeature(`${prefix}Total`)),
      ];
      if (count === 0) return `${verb} no payment`;
      if (count === 1) return `${verb} one payment, of ${total}`;
      const median = `${formatEther(getFeature(`${prefix}AmountMedian`))} at the median`;
      const roundFraction =
        getFeature(`${prefix}WholeShare`) + getFeature(`${prefix}OneDecimalShare`);
      return `${verb} ${total} in ${pluralize(count, 'payment')}, ${median}, ${formatPercent(roundFraction)} of them round`;
    },
    selectEvents: (history) => history[kind],
    selectExamples: selectLargestAmounts,
  };
}

function createCounterpartyTopic(prefix: 'senders' | 'receivers', kind: EventKind): Topic {
  const [verb, flowPrefix] = kind === 'in' ? ['was paid by', 'inflow'] : ['paid', 'outflow'];
  return {
    formatReason(getFeature) {
      if (kind === 'in' && getFeature('tokensReceived') > 0) {
        const senders = formatAddressCount(getFeature('sendersWithTokensCount'));
        return `received ether, or tokens that it also sends, from ${senders}, ${formatCount(getFeature('sendersWithTokensOnce'))} of them just once`;
      }
      const count = getFeature(`${prefix}Count`);
      if (count === 0) return undefined;
      if (count === 1)
        return `${verb} one address only, ${pluralize(getFeature(`${flowPrefix}Count`), 'time')}`;
      const singlePayments = `${formatCount(getFeature(`${prefix}Once`))} of them just once`;
      const gap = formatDuration(getFeature(`${prefix}NewGapMedian`));
      return `${verb} ${formatCount(count)} addresses, ${singlePayments}, with a new one typically after ${gap}`;
    },
    selectEvents: (history) =>
      kind === 'in' ? [...history.in, ...history.tokenIn] : history[kind],
    selectExamples: selectFirstPerCounterparty,
  };
}

function createTimingTopic(prefix: 'arrivals' | 'departures', kind: EventKind): Topic {
  const [verb, flowPrefix] = kind === 'in' ? ['came in', 'inflow'] : ['went out', 'outflow'];
  return {
    formatReason(getFeature) {
      const count = getFeature(`${flowPrefix}Count`);
      if (count < 2) return count === 0 ? undefined : `only one payment ${verb}`;
      const span = formatDuration(getFeature(`${prefix}Span`));
      const gap = formatDuration(getFeature(`${prefix}GapMedian`));
      return `${pluralize(count, 'payment')} ${verb} over ${span}, typically ${gap} apart`;
    },
    selectEvents: (history) => history[kind],
    selectExamples: selectDensestWindow,
  };
}

export const topicsByName = {
  life: {
    formatReason(getFeature) {
      const count = getFeature('lifePayments');
      if (count < 2) return `has ${pluralize(count, 'payment')} in all`;
      const days = pluralize(getFeature('lifeActiveDays'), 'day');
      return `moved money on ${days}, over ${formatDuration(getFeature('lifeSpan'))} in all`;
    },
    selectEvents: ({ payments }) => payments,
    selectExamples: (events) =>
      events.filter((_, index) => index === 0 || index === events.length - 1),
  },
  mutual: {
    formatReason(getFeature) {
      const count = getFeature('mutualCount');
      if (count > 0) return `both paid and was paid by ${formatAddressCount(count)}`;
      return getFeature('inflowCount') > 0 ? 'paid none of its payers' : undefined;
    },
    selectEvents: selectMutualPayments,
    selectExamples: selectFirstExchange,
  },
  calls: {
    formatReason(getFeature) {
      const count = getFeature('callsCount');
      if (count === 0) return 'made no contract call without ether';
      const receivers = formatAddressCount(getFeature('callsReceivers'));
      return `made ${pluralize(count, 'call')} with next to no ether, to ${receivers}`;
    },
    selectEvents: ({ call }) => call,
    selectExamples: selectFirstPerCounterparty,
  },
  inflow: createAmountTopic('inflow', 'received', 'in'),
  outflow: createAmountTopic('outflow', 'sent', 'out'),
  senders: createCounterpartyTopic('senders', 'in'),
  receivers: createCounterpartyTopic('receivers', 'out'),
  arrivals: createTimingTopic('arrivals', 'in'),
  departures: createTimingTopic('departures', 'out'),
  holding: {
    formatReason(getFeature) {
      const [count, wait] = [getFeature('inflowCount'), getFeature('holdingWaitMedian')];
      if (count === 0) return undefined;
      if (wait < 0) return `passed on none of its ${pluralize(count, 'incoming payment')}`;
      return `typically paid out ${formatDuration(wait)} after being paid`;
    },
    selectEvents: ({ payments }) => payments,
    selectExamples: (events) => selectBestMerge(events, ({ delay }) => -delay),
  },
  sweep: {
    formatReason(getFeature) {
      const [count, outflowCount] = [getFeature('sweepCount'), getFeature('outflowCount')];
      if (getFeature('inflowCount') === 0)
        return outflowCount === 0 ? undefined : 'paid out ether that it is not seen to receive';
      if (outflowCount === 0)
        return `paid out none of the ${formatEther(getFeature('inflowTotal'))} that it received`;
      const sweeps = count === 0 ? 'none' : formatCount(count);
      const peak = formatEther(getFeature('sweepPeakBalance'));
      return `emptied itself in ${sweeps} of ${pluralize(outflowCount, 'payment')} out, after collecting up to ${peak}`;
    },
    selectEvents: ({ payments }) => payments,
    selectExamples: (events) => selectBestMerge(events, ({ amount }) => amount),
  },
  tsgn: {
    formatReason(getFeature) {
      const inflowCount = getFeature('inflowCount');
      if (inflowCount === 0) return undefined;
      if (getFeature('tsgnCount') === 0) return `left ${pluralize(inflowCount, 'payment')} unspent`;
      const maxPayments = pluralize(getFeature('tsgnMostPayments'), 'payment');
      const outflow = formatCount(getFeature('outflowCount'));
      return `collected up to ${maxPayments} before paying out, with ${formatCount(inflowCount)} in and ${outflow} out in all`;
    },
    selectEvents: ({ payments }) => payments,
    selectExamples: (events) => selectBestMerge(events, ({ incomingCount }) => incomingCount),
  },
  first: {
    formatReason(getFeature) {
      if (getFeature('inflowCount') === 0) return undefined;
      const next =
        getFeature('inflowCount') > 1
          ? `, and got the next ${formatDuration(getFeature('firstIn2Gap'))} later`
          : '';
      return `first received ${formatEther(getFeature('firstIn1Amount'))}${next}`;
    },
    selectEvents: (history) => history.in.slice(0, 2),
  },
  last: {
    formatReason(getFeature) {
      if (getFeature('lifePayments') === 0) return undefined;
      const isOut = getFeature('lastSinceOut') === 0;
      const amount = formatEther(getFeature(isOut ? 'lastOutAmount' : 'lastInAmount'));
      const gap =
        getFeature('lastGap') < 0
          ? ''
          : `, ${formatDuration(getFeature('lastGap'))} after the payment before`;
      return `last ${isOut ? 'sent' : 'received'} ${amount}${gap}`;
    },
    selectEvents: ({ payments }) => payments.slice(-2),
  },
  contract: {
    formatReason(getFeature) {
      const count = getFeature('contractCalls');
      if (count < 2) return getFeature('contractIsCreated') > 0 ? 'is a contract' : undefined;
      const callers = formatAddressCount(getFeature('contractCallersCount'));
      const span = formatDuration(getFeature('contractCallsSpan'));
      return `sent no payment, and got ${pluralize(count, 'call')} from ${callers} over ${span}`;
    },
    selectEvents: ({ incomingCall }) => incomingCall,
    selectExamples: selectFirstPerCounterparty,
  },
  actions: {
    formatReason(getFeature) {
      const count = getFeature('outflowCount') + getFeature('callsCount');
      if (count < 2) return undefined;
      const targets = formatAddressCount(getFeature('actionsTargetsCount'));
      const gap = formatDuration(getFeature('actionsGapMedian'));
      return `made ${formatCount(count)} payments or calls to ${targets}, typically ${gap} apart`;
    },
    selectEvents: ({ out, call }) => [...out, ...call],
    selectExamples: selectDensestWindow,
  },
  usage: {
    formatReason(getFeature) {
      const [deployments, paidCalls] = [
        getFeature('usageDeployments'),
        getFeature('usagePaidCalls'),
      ];
      if (deployments > 0) return `deployed ${pluralize(deployments, 'contract')}`;
      if (paidCalls > 0)
        return `called a contract in ${formatCount(paidCalls)} of ${pluralize(getFeature('outflowCount'), 'payment')} out`;
      const fraction = getFeature('usageIncomingCallShare');
      return fraction > 0
        ? `${formatPercent(fraction)} of its incoming payments were calls`
        : undefined;
    },
    selectEvents(history, getFeature) {
      if (getFeature('usageDeployments') > 0)
        return [...history.out, ...history.call].filter(({ isCreation }) => isCreation);
      const payments = getFeature('usagePaidCalls') > 0 ? history.out : history.in;
      return payments.filter(({ hasCallData }) => hasCallData);
    },
  },
  failures: {
    formatReason(getFeature) {
      const count = getFeature('failuresCount');
      return count > 0 ? `sent ${pluralize(count, 'transaction')} that failed` : undefined;
    },
    selectEvents: ({ failure }) => failure,
  },
  internal: {
    formatReason(getFeature) {
      const count = Math.round(getFeature('internalInShare') * getFeature('inflowCount'));
      if (count === 0) return undefined;
      return `got ${formatCount(count)} of ${pluralize(getFeature('inflowCount'), 'payment')} from contracts`;
    },
    selectEvents: (history) => history.in.filter(({ isInternal }) => isInternal),
  },
  payers: {
    formatReason(getFeature) {
      const median = getFeature('payersTransactionsMedian');
      if (median < 0) return undefined;
      return `its payers had typically sent ${pluralize(Math.round(median - 1), 'transaction')} before`;
    },
    selectEvents: (history) => history.in,
    selectExamples: selectFirstPerCounterparty,
  },
  tokens: {
    formatReason(getFeature) {
      const [sent, solicited] = [getFeature('tokensSent'), getFeature('tokensSolicited')];
      if (sent === 0)
        return solicited > 0
          ? `got ${pluralize(solicited, 'token transfer')} in its own transactions`
          : undefined;
      const tokens = pluralize(getFeature('tokensDistinctSent'), 'token');
      return `sent ${tokens} in ${pluralize(sent, 'transfer')}, and received ${pluralize(getFeature('tokensReceived'), 'transfer')} of them from others`;
    },
    selectEvents: ({ tokenIn, tokenOut, solicitedToken }) =>
      tokenOut.length > 0 ? [...tokenIn, ...tokenOut] : solicitedToken,
  },
} satisfies Record<string, Topic>;
