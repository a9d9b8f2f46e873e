// Flow features that are computed once for incoming and once for outgoing payments: amounts,
// counterparties and timing. Each is a linear scan, a sliding window or a sort.
// Preconditions: events are sorted by time, and counterparties are below `counterpartyBound`.
// Cost: O(e log e + counterpartyBound) time and O(e + counterpartyBound) memory for e events.

#include <array>
#include <cmath>

#include "describe/flow_row.h"

namespace tsgn {
namespace {

// Returns the maximum number of `items` in any window of `seconds`. `items` is sorted by `time`.
template <class Item>
size_t findMaxWindowCount(span<const Item> items, double Item::* time, double seconds) {
  // The window only grows or slides, so its final size is the maximum and the loop is branch-free.
  size_t begin = 0;
  for (const Item& item : items) begin += item.*time - items[begin].*time > seconds ? 1 : 0;
  return items.size() - begin;
}

// Returns the minimum duration, in seconds, that covers `fraction` of the gaps between consecutive
// `events`.
double findMinDuration(span<const Event> events, double fraction) {
  if (events.size() < 2) return kUndefined;
  const auto gapCount =
      static_cast<size_t>(std::ceil(fraction * static_cast<double>(events.size() - 1)));
  double minDuration = std::numeric_limits<double>::infinity();
  for (size_t i = gapCount; i < events.size(); ++i) {
    minDuration = std::min(minDuration, events[i].time - events[i - gapCount].time);
  }
  return minDuration;
}

}  // namespace

void describeAmounts(span<const Event> events, Arena& arena, FlowRow& row) {
  const size_t eventCount = events.size();
  const span<double> amounts = arena.allocate<double>(eventCount);
  std::array<u32, 10> countsByDecimals{};
  double totalAmount = 0;
  for (size_t i = 0; i < eventCount; ++i) {
    totalAmount += amounts[i] = events[i].amount;
    ++countsByDecimals[events[i].decimals];
  }
  row.add("Count", eventCount);
  row.add("Total", totalAmount);
  row.add("Mean", computeRatio(totalAmount, eventCount));
  row.addDistribution("Amount", amounts, arena);
  row.add("GreatestShare", computeRatio(eventCount > 0 ? amounts.back() : 0, totalAmount));

  size_t distinctCount = 0;
  size_t nearlyEqualCount = 0;
  size_t maxRunLength = 0;
  for (size_t i = 0, runLength = 0; i < eventCount; ++i) {
    runLength = i > 0 && amounts[i] == amounts[i - 1] ? runLength + 1 : 1;
    distinctCount += runLength == 1 ? 1 : 0;
    maxRunLength = std::max(maxRunLength, runLength);
    nearlyEqualCount += i > 0 && runLength == 1 && amounts[i] < amounts[i - 1] * 1.02 ? 1 : 0;
  }
  row.add("DistinctShare", computeRatio(distinctCount, eventCount));
  row.add("CommonestShare", computeRatio(maxRunLength, eventCount));
  row.add("NearlyEqualShare", computeRatio(nearlyEqualCount, eventCount));
  row.add("WholeShare", computeRatio(countsByDecimals[0], eventCount));
  row.add("OneDecimalShare", computeRatio(countsByDecimals[1], eventCount));
  row.add("FewDecimalsShare", computeRatio(countsByDecimals[2] + countsByDecimals[3], eventCount));
  row.add(
      "SomeDecimalsShare",
      computeRatio(countsByDecimals[4] + countsByDecimals[5] + countsByDecimals[6], eventCount));
  row.add("EightDecimalsShare",
          computeRatio(countsByDecimals[7] + countsByDecimals[8], eventCount));
  row.add("UnroundedShare", computeRatio(countsByDecimals[9], eventCount));
}

void describeCounterparties(span<const Event> events, u32 counterpartyBound, Arena& arena,
                            FlowRow& row) {
  struct CounterpartyStats {
    u32 paymentCount;
    double amount;
    double firstTime, lastTime;
  };
  const span<u32> statsIndices = arena.allocateFilled<u32>(counterpartyBound, kNone);
  span<CounterpartyStats> stats = arena.allocate<CounterpartyStats>(events.size());
  u32 distinctCount = 0;
  size_t changeCount = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    const Event& event = events[i];
    u32& statsIndex = statsIndices[event.counterparty];
    if (statsIndex == kNone) stats[statsIndex = distinctCount++] = {0, 0, event.time, 0};
    CounterpartyStats& entry = stats[statsIndex];
    entry = {entry.paymentCount + 1, entry.amount + event.amount, entry.firstTime, event.time};
    changeCount += i > 0 && event.counterparty != events[i - 1].counterparty ? 1 : 0;
  }
  stats = stats.first(distinctCount);

  CounterpartyStats maxima{};
  u32 singlePaymentCount = 0;
  u32 longLivedCount = 0;
  u32 shortLivedCount = 0;
  double totalAmount = 0;
  double singlePaymentAmount = 0;
  double maxDuration = kUndefined;
  for (const auto [paymentCount, amount, firstTime, lastTime] : stats) {
    maxima = {std::max(maxima.paymentCount, paymentCount), std::max(maxima.amount, amount), 0, 0};
    totalAmount += amount;
    singlePaymentCount += paymentCount == 1 ? 1 : 0;
    singlePaymentAmount += paymentCount == 1 ? amount : 0;
    longLivedCount += lastTime - firstTime > 7 * kDay ? 1 : 0;
    shortLivedCount += paymentCount > 1 && lastTime - firstTime <= kHour ? 1 : 0;
    maxDuration = std::max(maxDuration, lastTime - firstTime);
  }
  row.add("Count", distinctCount);
  row.add("PerPayment", computeRatio(distinctCount, events.size()));
  row.add("ChangeShare",
          events.empty() ? kUndefined : computeRatio(changeCount, events.size() - 1));
  row.add("Once", singlePaymentCount);
  row.add("OnceShare", computeRatio(singlePaymentCount, distinctCount));
  row.add("OnceAmountShare", computeRatio(singlePaymentAmount, totalAmount));
  row.add("OnceMeanAmount", computeRatio(singlePaymentAmount, singlePaymentCount));
  row.add("MostPayments", maxima.paymentCount);
  row.add("TopPaymentShare", computeRatio(maxima.paymentCount, events.size()));
  row.add("TopAmountShare", computeRatio(maxima.amount, totalAmount));
  row.add("MeanAmount", computeRatio(totalAmount, distinctCount));
  row.add("LastingShare", computeRatio(longLivedCount, distinctCount));
  row.add("HastyShare", computeRatio(shortLivedCount, distinctCount));
  row.add("LongestTie", maxDuration);

  const span<double> gaps = arena.allocate<double>(distinctCount > 0 ? distinctCount - 1 : 0);
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = stats[i + 1].firstTime - stats[i].firstTime;
  row.addDistribution("NewGap", gaps, arena);
  row.add("MostNewInDay",
          findMaxWindowCount<CounterpartyStats>(stats, &CounterpartyStats::firstTime, kDay));
}

void describeTiming(span<const Event> events, Arena& arena, FlowRow& row) {
  const size_t eventCount = events.size();
  const span<double> gaps = arena.allocate<double>(eventCount > 0 ? eventCount - 1 : 0);
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = events[i + 1].time - events[i].time;
  row.addDistribution("Gap", gaps, arena);
  const auto computeFractionWithin = [&](double seconds) {
    return computeRatio(countAtMost(gaps, seconds), gaps.size());
  };
  row.add("WithinMinutesShare", computeFractionWithin(10 * kMinute));
  row.add("WithinHourShare", computeFractionWithin(kHour));
  row.add("WithinDayShare", computeFractionWithin(kDay));
  row.add("WithinMonthShare", computeFractionWithin(30 * kDay));
  row.add("Span", eventCount > 0 ? events.back().time - events.front().time : kUndefined);
  row.add("HalfSpan", findMinDuration(events, 0.5));
  row.add("MostSpan", findMinDuration(events, 0.8));
  const size_t maxDailyCount = findMaxWindowCount(events, &Event::time, kDay);
  row.add("MostInHour", findMaxWindowCount(events, &Event::time, kHour));
  row.add("MostInDay", maxDailyCount);
  row.add("BusiestDayShare", computeRatio(maxDailyCount, eventCount));
  row.add("BusiestMonthShare",
          computeRatio(findMaxWindowCount(events, &Event::time, 30 * kDay), eventCount));
}

}  // namespace tsgn
