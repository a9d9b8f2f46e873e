// Flow features of how incoming funds are forwarded (topics holding, sweep and tsgn). Two-pointer
// scans and prefix sums over the incoming and outgoing payments replace the line graph's edges.
// Preconditions: events are sorted by time, and counterparties are below `counterpartyBound`.
// Cost: O(e log e + counterpartyBound) time and O(e + counterpartyBound) memory for e events.

#include <cmath>
#include <utility>

#include "describe/flow_row.h"

namespace tsgn {
namespace {

// Returns the amount-weighted median holding time, in seconds, with outgoing payments matched to
// incoming ones first-in, first-out.
double computeMedianHoldingTime(const SplitHistory& split, Arena& arena) {
  struct Lot {
    double holdingSeconds, amount;
  };
  span<Lot> lots = arena.allocate<Lot>(split.payments.size());
  size_t lotCount = 0;
  size_t nextIncoming = 0;
  double consumedAmount = 0;
  double totalAmount = 0;
  for (const Event& payment : split.outgoing) {
    for (double unmatchedAmount = payment.amount;
         unmatchedAmount > 0 && nextIncoming < split.incoming.size() &&
         split.incoming[nextIncoming].time <= payment.time;) {
      const double availableAmount = split.incoming[nextIncoming].amount - consumedAmount;
      const double amount = std::min(unmatchedAmount, availableAmount);
      lots[lotCount++] = {payment.time - split.incoming[nextIncoming].time, amount};
      totalAmount += amount;
      unmatchedAmount -= amount;
      consumedAmount = amount == availableAmount ? 0 : consumedAmount + amount;
      nextIncoming += amount == availableAmount ? 1 : 0;
    }
  }
  lots = lots.first(lotCount);
  // Weighted median by selection: each iteration halves the candidates, so the total time is
  // linear.
  for (double remainingAmount = totalAmount / 2; lots.size() > 1;) {
    const size_t half = lots.size() / 2;
    std::ranges::nth_element(lots, lots.begin() + static_cast<std::ptrdiff_t>(half), {},
                             &Lot::holdingSeconds);
    double lowerHalfAmount = 0;
    for (const Lot& lot : lots.first(half)) lowerHalfAmount += lot.amount;
    lots = lowerHalfAmount >= remainingAmount ? lots.first(half) : lots.subspan(half);
    remainingAmount -= lowerHalfAmount >= remainingAmount ? 0 : lowerHalfAmount;
  }
  return lots.empty() ? kUndefined : lots[0].holdingSeconds;
}

// Totals over the edges of a time-ordered line graph that lead from an incoming payment to a later
// outgoing one.
struct ForwardingEdges {
  double edgeCount = 0;
  double amountProductSum = 0;
  double gapSum = 0;
  size_t linkedOutgoingCount = 0;  // outgoing payments with at least one edge
};

// Sums over each outgoing payment's predecessors with prefix sums of `incoming`, without
// materializing edges.
ForwardingEdges sumForwardingEdges(span<const Event> incoming, span<const Event> outgoing) {
  ForwardingEdges forwarding;
  size_t predecessorCount = 0;
  double predecessorAmountSum = 0;
  double predecessorTimeSum = 0;
  for (const Event& event : outgoing) {
    for (; predecessorCount < incoming.size() && incoming[predecessorCount].time < event.time;
         ++predecessorCount) {
      predecessorAmountSum += incoming[predecessorCount].amount;
      predecessorTimeSum += incoming[predecessorCount].time - incoming[0].time;
    }
    if (predecessorCount == 0) continue;
    forwarding.edgeCount += static_cast<double>(predecessorCount);
    forwarding.amountProductSum += predecessorAmountSum * event.amount;
    forwarding.gapSum += (static_cast<double>(predecessorCount) * (event.time - incoming[0].time)) -
                         predecessorTimeSum;
    ++forwarding.linkedOutgoingCount;
  }
  return forwarding;
}

// Returns the nodes of the Temporal-TSGN: one event per counterparty, with its total amount and
// latest time.
span<const Event> mergeByCounterparty(span<const Event> events, u32 counterpartyBound,
                                      Arena& arena) {
  const span<u32> pairIndices = arena.allocateFilled<u32>(counterpartyBound, kNone);
  const span<Event> pairs = arena.allocate<Event>(events.size());
  auto firstPair = static_cast<u32>(events.size());
  for (size_t i = events.size(); i-- > 0;) {
    u32& pairIndex = pairIndices[events[i].counterparty];
    if (pairIndex == kNone)
      pairs[pairIndex = --firstPair] = events[i];
    else
      pairs[pairIndex].amount += events[i].amount;
  }
  return pairs.subspan(firstPair);
}

void addForwardingFeatures(const char* name, span<const Event> incoming, span<const Event> outgoing,
                           const SplitHistory& split, FlowRow& row) {
  const ForwardingEdges forwarding = sumForwardingEdges(incoming, outgoing);
  row.add(name, "Edges", forwarding.edgeCount);
  row.add(name, "Density", computeRatio(forwarding.edgeCount, incoming.size() * outgoing.size()));
  row.add(name, "AmountDensity",
          computeRatio(forwarding.amountProductSum, split.totalIn * split.totalOut));
  row.add(name, "MeanGap", computeRatio(forwarding.gapSum, forwarding.edgeCount));
  row.add(name, "MeanInDegree", computeRatio(forwarding.edgeCount, outgoing.size()));
  row.add(name, "MeanOutDegree", computeRatio(forwarding.edgeCount, incoming.size()));
  row.add(name, "FedShare", computeRatio(forwarding.linkedOutgoingCount, outgoing.size()));
}

}  // namespace

void describeHolding(const SplitHistory& split, Arena& arena, FlowRow& row) {
  span<double> waits = arena.allocate<double>(split.incoming.size());
  span<double> delays = arena.allocate<double>(split.outgoing.size());
  size_t waitCount = 0;
  size_t delayCount = 0;
  double maxPaymentWait = kUndefined;
  double maxAmount = 0;
  for (const Event& payment : split.outgoing) {
    const size_t previousWaitCount = waitCount;
    for (; waitCount < split.incoming.size() && split.incoming[waitCount].time <= payment.time;
         ++waitCount) {
      waits[waitCount] = payment.time - split.incoming[waitCount].time;
      if (split.incoming[waitCount].amount <= maxAmount) continue;
      maxAmount = split.incoming[waitCount].amount;
      maxPaymentWait = waits[waitCount];
    }
    if (waitCount > previousWaitCount) delays[delayCount++] = waits[waitCount - 1];
  }
  row.addDistribution("Wait", waits.first(waitCount), arena);
  row.addDistribution("Delay", delays.first(delayCount), arena);
  const auto computeFractionWithin = [&, sorted = waits.first(waitCount)](double seconds) {
    return computeRatio(countAtMost(sorted, seconds), split.incoming.size());
  };
  row.add("WithinMinutesShare", computeFractionWithin(10 * kMinute));
  row.add("WithinDayShare", computeFractionWithin(kDay));
  row.add("GreatestPaymentWait", maxPaymentWait);
  row.add("MedianStay", computeMedianHoldingTime(split, arena));
}

void describeSweeps(const SplitHistory& split, Arena& arena, FlowRow& row) {
  const span<double> balanceFractions = arena.allocate<double>(split.outgoing.size());
  size_t outgoingCount = 0;
  size_t sweepCount = 0;
  double balance = 0;
  double peakBalance = 0;
  double sweptAmount = 0;
  double unfundedAmount = 0;
  for (const Event& event : split.payments) {
    if (event.kind == EventKind::In) {
      peakBalance = std::max(peakBalance, balance += event.amount);
      continue;
    }
    const double balanceFraction = balanceFractions[outgoingCount++] =
        event.amount / std::max(balance, event.amount);
    const bool isSweep = balanceFraction >= 0.95 && event.amount <= 1.05 * balance;
    sweepCount += isSweep ? 1 : 0;
    sweptAmount += isSweep ? event.amount : 0;
    // Spending can exceed the observed balance, with funds received from contracts or before the
    // start of a truncated export.
    unfundedAmount += std::max(0.0, event.amount - balance);
    balance = std::max(0.0, balance - event.amount);
  }
  row.add("Count", sweepCount);
  row.add("Share", computeRatio(sweepCount, outgoingCount));
  row.add("AmountShare", computeRatio(sweptAmount, split.totalOut));
  row.addDistribution("Taken", balanceFractions, arena);
  row.add("PeakBalance", peakBalance);
  row.add("PeakShare", computeRatio(peakBalance, split.totalIn));
  row.add("FinalBalance", balance);
  row.add("FinalShare", computeRatio(balance, split.totalIn));
  row.add("UnfundedShare", computeRatio(unfundedAmount, split.totalOut));
  row.add("OutToIn", computeRatio(split.totalOut, split.totalIn));
}

void describeMerging(const SplitHistory& split, Arena& arena, FlowRow& row) {
  const u32 counterpartyBound = split.history.counterpartyBound;
  addForwardingFeatures("Multiple", split.incoming, split.outgoing, split, row);
  addForwardingFeatures("Temporal", mergeByCounterparty(split.incoming, counterpartyBound, arena),
                        mergeByCounterparty(split.outgoing, counterpartyBound, arena), split, row);

  // Each incoming payment retains only its shortest edge, which leads to the next outgoing payment.
  const span<u32> lastMergeBySender = arena.allocateFilled<u32>(counterpartyBound, kNone);
  u32 mergeCount = 0;
  u32 pendingCount = 0, pendingSenderCount = 0, consecutiveOutgoingCount = 0;
  u32 mergedPaymentCount = 0, mergedSenderCount = 0, maxPaymentCount = 0, maxSenderCount = 0,
      maxSplitCount = 0, singlePaymentCount = 0, matchedAmountCount = 0;
  double pendingAmount = 0;
  for (const Event& event : split.payments) {
    if (event.kind == EventKind::In) {
      ++pendingCount;
      pendingAmount += event.amount;
      pendingSenderCount +=
          std::exchange(lastMergeBySender[event.counterparty], mergeCount) == mergeCount ? 0 : 1;
      consecutiveOutgoingCount = 0;
      continue;
    }
    maxSplitCount = std::max(maxSplitCount, ++consecutiveOutgoingCount);
    if (pendingCount == 0) continue;
    ++mergeCount;
    mergedPaymentCount += pendingCount;
    mergedSenderCount += pendingSenderCount;
    maxPaymentCount = std::max(maxPaymentCount, pendingCount);
    maxSenderCount = std::max(maxSenderCount, pendingSenderCount);
    singlePaymentCount += pendingCount == 1 ? 1 : 0;
    matchedAmountCount += std::abs(event.amount - pendingAmount) <= 0.02 * pendingAmount ? 1 : 0;
    pendingAmount = pendingCount = pendingSenderCount = 0;
  }
  row.add("Count", mergeCount);
  row.add("MeanPayments", computeRatio(mergedPaymentCount, mergeCount));
  row.add("MostPayments", maxPaymentCount);
  row.add("MeanSenders", computeRatio(mergedSenderCount, mergeCount));
  row.add("MostSenders", maxSenderCount);
  row.add("SingleShare", computeRatio(singlePaymentCount, mergeCount));
  row.add("MatchedShare", computeRatio(matchedAmountCount, mergeCount));
  row.add("MeanSplit", computeRatio(split.outgoing.size(), mergeCount));
  row.add("MostSplit", maxSplitCount);
  row.add("Unmerged", pendingCount);
  row.add("AmountGrowth", computeRatio(split.totalOut * static_cast<double>(split.incoming.size()),
                                       split.totalIn * static_cast<double>(split.outgoing.size())));
}

}  // namespace tsgn
