// Flow features of an account's overall activity and of its first and last payments (topics life,
// mutual, calls, first and last), computed by linear scans and one sort of the call gaps.
// Preconditions: events are sorted by time, and counterparties are below `counterpartyBound`.
// Cost: O(e log e + counterpartyBound) time and O(e + counterpartyBound) memory for e events.

#include <array>
#include <cmath>
#include <utility>

#include "describe/flow_row.h"

namespace tsgn {
namespace {

// Returns the maximum fraction of `events` within one 8-hour window of the day. Hours are relative
// to the first event, so the result is independent of time zone and date.
double computeDailyConcentration(span<const Event> events) {
  std::array<u32, 24> countsByHour{};
  for (const Event& event : events) {
    ++countsByHour[static_cast<u64>((event.time - events[0].time) / kHour) % countsByHour.size()];
  }
  u32 maxWindowCount = 0;
  for (size_t startHour = 0; startHour < countsByHour.size(); ++startHour) {
    u32 windowCount = 0;
    for (size_t hour = startHour; hour < startHour + 8; ++hour)
      windowCount += countsByHour[hour % countsByHour.size()];
    maxWindowCount = std::max(maxWindowCount, windowCount);
  }
  return computeRatio(maxWindowCount, events.size());
}

void describeMutual(const SplitHistory& split, Arena& arena, FlowRow& row) {
  const span<u8> directionMasks = arena.allocateFilled<u8>(split.history.counterpartyBound);
  constexpr u8 kIncomingBit = 1, kOutgoingBit = 2;
  size_t mutualCount = 0;
  double returnedAmount = 0;
  double repaidAmount = 0;
  for (const Event& event : split.payments) {
    const u8 directionBit = event.kind == EventKind::In ? kIncomingBit : kOutgoingBit;
    u8& mask = directionMasks[event.counterparty];
    if ((mask & ~directionBit) != 0)
      (event.kind == EventKind::In ? repaidAmount : returnedAmount) += event.amount;
    mutualCount += mask != 0 && (mask & directionBit) == 0 ? 1 : 0;
    mask |= directionBit;
  }
  row.startTopic("mutual");
  row.add("Count", mutualCount);
  row.add("ReturnedShare", computeRatio(returnedAmount, split.totalOut));
  row.add("RepaidShare", computeRatio(repaidAmount, split.totalIn));
}

void describeCalls(const SplitHistory& split, Arena& arena, FlowRow& row) {
  const span<u8> isCalled = arena.allocateFilled<u8>(split.history.counterpartyBound);
  size_t receiverCount = 0;
  for (const Event& event : split.calls)
    receiverCount += 1 - std::exchange(isCalled[event.counterparty], 1);
  const bool hasCallsAndPayments = !split.calls.empty() && !split.payments.empty();
  const auto getTimeSinceFirstPayment = [&](double time) {
    return std::max(0.0, time - split.payments[0].time);
  };
  row.startTopic("calls");
  row.add("Count", split.calls.size());
  row.add("Share", computeRatio(split.calls.size(), split.history.events.size()));
  row.add("Receivers", receiverCount);
  row.add("PerReceiver", computeRatio(split.calls.size(), receiverCount));
  row.add("Span", split.calls.empty() ? kUndefined : split.calls.back().time - split.calls[0].time);
  row.add("FirstAfter",
          hasCallsAndPayments ? getTimeSinceFirstPayment(split.calls[0].time) : kUndefined);
  row.add("LastAfter",
          hasCallsAndPayments ? getTimeSinceFirstPayment(split.calls.back().time) : kUndefined);

  // In token theft, an incoming payment that covers the fees is followed immediately by a call.
  const span<const Event> events = split.history.events;
  const span<double> gaps = arena.allocate<double>(split.calls.size());
  size_t gapCount = 0;
  size_t afterIncomingCount = 0;
  size_t repeatCount = 0;
  size_t beforeOutgoingCount = 0;
  double minGapAfterIncoming = kUndefined;
  for (size_t i = 1; i < events.size(); ++i) {
    const Event& previous = events[i - 1];
    const double gap = events[i].time - previous.time;
    beforeOutgoingCount +=
        previous.kind == EventKind::Call && events[i].kind == EventKind::Out && gap < kHour ? 1 : 0;
    if (events[i].kind != EventKind::Call) continue;
    gaps[gapCount++] = gap;
    repeatCount += previous.counterparty == events[i].counterparty ? 1 : 0;
    if (previous.kind != EventKind::In) continue;
    minGapAfterIncoming = afterIncomingCount++ == 0 ? gap : std::min(minGapAfterIncoming, gap);
  }
  row.addDistribution("Gap", gaps.first(gapCount), arena);
  row.add("AfterInShare", computeRatio(afterIncomingCount, split.calls.size()));
  row.add("LeastAfterIn", minGapAfterIncoming);
  row.add("RepeatShare", computeRatio(repeatCount, split.calls.size()));
  row.add("BeforeOutShare", computeRatio(beforeOutgoingCount, split.outgoing.size()));
  row.add("Rhythm", computeDailyConcentration(split.calls));
  const auto firstCall = std::ranges::find(events, EventKind::Call, &Event::kind);
  row.add("PaymentsBefore", firstCall - events.begin());
  size_t paymentsToCalledCount = 0;
  for (const Event& event : split.outgoing) paymentsToCalledCount += isCalled[event.counterparty];
  row.add("PaidShare", computeRatio(paymentsToCalledCount, split.outgoing.size()));
}

void describeLastPayments(const SplitHistory& split, FlowRow& row) {
  const span<const Event> incoming = split.incoming;
  const span<const Event> outgoing = split.outgoing;
  const span<const Event> payments = split.payments;
  row.startTopic("last");
  row.add("InAmount", incoming.empty() ? kUndefined : incoming.back().amount);
  row.add("OutAmount", outgoing.empty() ? kUndefined : outgoing.back().amount);
  row.add("Gap", payments.size() < 2 ? kUndefined
                                     : payments.back().time - payments[payments.size() - 2].time);
  row.add("SinceIn", incoming.empty() ? kUndefined : payments.back().time - incoming.back().time);
  row.add("SinceOut", outgoing.empty() ? kUndefined : payments.back().time - outgoing.back().time);
}

}  // namespace

void describeActivity(const SplitHistory& split, Arena& arena, FlowRow& row) {
  const span<const Event> events = split.payments;
  size_t activeDayCount = events.empty() ? 0 : 1;
  size_t reactivationCount = 0;
  size_t directionChangeCount = 0;
  double dayStart = events.empty() ? 0 : events[0].time;
  double maxGap = kUndefined;
  for (size_t i = 1; i < events.size(); ++i) {
    const double gap = events[i].time - events[i - 1].time;
    maxGap = std::max(maxGap, gap);
    reactivationCount += gap > 30 * kDay ? 1 : 0;
    directionChangeCount += events[i].kind != events[i - 1].kind ? 1 : 0;
    if (events[i].time - dayStart < kDay) continue;
    dayStart = events[i].time;
    ++activeDayCount;
  }
  const double lifetime = events.empty() ? kUndefined : events.back().time - events[0].time;
  row.startTopic("life");
  row.add("Payments", events.size());
  row.add("InShare", computeRatio(split.incoming.size(), events.size()));
  row.add("Span", lifetime);
  row.add("ActiveDays", activeDayCount);
  row.add("PaymentsPerActiveDay", computeRatio(events.size(), activeDayCount));
  row.add("ActiveDayShare", computeRatio(activeDayCount, std::floor(lifetime / kDay) + 1));
  row.add("LongestSilence", maxGap);
  row.add("LongestSilenceShare", computeRatio(maxGap, lifetime));
  row.add("Returns", reactivationCount);
  row.add("TurnShare",
          events.empty() ? kUndefined : computeRatio(directionChangeCount, events.size() - 1));
  row.add("InRhythm", computeDailyConcentration(split.incoming));
  row.add("OutRhythm", computeDailyConcentration(split.outgoing));
  describeMutual(split, arena, row);
  describeCalls(split, arena, row);
}

void describeFirstAndLastPayments(const SplitHistory& split, FlowRow& row) {
  const span<const Event> incoming = split.incoming;
  const span<const Event> outgoing = split.outgoing;
  const auto addEventFeatures = [&](span<const Event> events,
                                    std::initializer_list<const char*> names) {
    size_t i = 0;
    for (const char* name : names) {
      const bool exists = i < events.size();
      row.add(name, "Amount", exists ? events[i].amount : kUndefined);
      row.add(name, "Decimals", exists ? events[i].decimals : kUndefined);
      row.add(
          name, "Gap",
          exists ? events[i].time - (i > 0 ? events[i - 1] : split.payments[0]).time : kUndefined);
      ++i;
    }
  };
  const auto createCounterpartyPredicate = [](const Event& reference) {
    return [&](const Event& event) { return event.counterparty == reference.counterparty; };
  };
  const auto countUpTo = [](span<const Event> events, double time) {
    return static_cast<size_t>(std::ranges::upper_bound(events, time, {}, &Event::time) -
                               events.begin());
  };
  const size_t earlyIncomingCount =
      outgoing.empty() ? incoming.size() : countUpTo(incoming, outgoing[0].time);
  double earlyIncomingAmount = 0;
  for (const Event& event : incoming.first(earlyIncomingCount)) earlyIncomingAmount += event.amount;
  const span<const Event> firstIncoming = incoming.first(std::min<size_t>(incoming.size(), 5));
  size_t firstSenderCount = 0;
  for (size_t i = 0; i < firstIncoming.size(); ++i)
    firstSenderCount +=
        std::ranges::none_of(incoming.first(i), createCounterpartyPredicate(incoming[i])) ? 1 : 0;

  row.startTopic("first");
  addEventFeatures(incoming, {"In1", "In2", "In3", "In4"});
  addEventFeatures(outgoing, {"Out1", "Out2"});
  row.add("Senders", computeRatio(firstSenderCount, firstIncoming.size()));
  row.add("SenderPayments",
          incoming.empty()
              ? 0
              : std::ranges::count_if(incoming, createCounterpartyPredicate(incoming[0])));
  row.add("SenderPaidBack",
          incoming.empty()
              ? 0
              : std::ranges::count_if(outgoing, createCounterpartyPredicate(incoming[0])));
  row.add("ReceiverShare",
          outgoing.empty() ? kUndefined
                           : computeRatio(std::ranges::count_if(
                                              outgoing, createCounterpartyPredicate(outgoing[0])),
                                          outgoing.size()));
  row.add("InToMean", incoming.empty()
                          ? kUndefined
                          : computeRatio(incoming[0].amount * static_cast<double>(incoming.size()),
                                         split.totalIn));
  row.add("InGrowth", incoming.size() < 2 ? kUndefined : incoming[1].amount / incoming[0].amount);
  row.add("Collected", earlyIncomingCount);
  row.add("OutTaken",
          outgoing.empty() ? kUndefined : computeRatio(outgoing[0].amount, earlyIncomingAmount));
  row.add("OutDelay", outgoing.empty() || earlyIncomingCount == 0
                          ? kUndefined
                          : outgoing[0].time - incoming[earlyIncomingCount - 1].time);
  row.add("DayPayments", incoming.empty() ? 0 : countUpTo(incoming, incoming[0].time + kDay));
  describeLastPayments(split, row);
}

}  // namespace tsgn
