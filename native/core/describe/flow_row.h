#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "describe/history.h"

namespace tsgn {

inline constexpr double kMinute = 60;
inline constexpr double kHour = 60 * kMinute;
inline constexpr double kDay = 24 * kHour;
// The value of a feature that is undefined for a history. Defined values are never negative.
inline constexpr double kUndefined = -1;

// Returns numerator / denominator, or kUndefined if `denominator` is not positive.
inline double computeRatio(auto numerator, auto denominator) {
  return denominator > 0 ? static_cast<double>(numerator) / static_cast<double>(denominator)
                         : kUndefined;
}

// Returns the number of elements of the ascending `sortedValues` that are at most `limit`.
inline size_t countAtMost(span<const double> sortedValues, double limit) {
  return static_cast<size_t>(std::ranges::upper_bound(sortedValues, limit) - sortedValues.begin());
}

// Collects one account's features in column order: either their values or their names (topic + name
// + suffix). Each feature is named where it is computed, so describing an empty history yields the
// list of names.
class FlowRow {
 public:
  explicit FlowRow(span<double> values) : values_(values) {}
  explicit FlowRow(std::vector<std::string>& names) : names_(&names) {}

  void startTopic(const char* topic) { topic_ = topic; }

  void add(const char* name, auto value) { add(name, "", value); }
  void add(const char* name, const char* suffix, auto value) {
    if (names_ != nullptr)
      names_->push_back(std::string(topic_) + name + suffix);
    else
      values_[nextIndex_++] = static_cast<double>(value);
  }

  // Adds the minimum, quartiles, maximum and ratio of the 90th to the 10th percentile of the
  // non-negative `values`, which it sorts in place.
  void addDistribution(const char* name, span<double> values, Arena& arena);

 private:
  span<double> values_;
  size_t nextIndex_ = 0;
  std::vector<std::string>* names_ = nullptr;
  const char* topic_ = "";
};

// A history with its events also listed by kind, each list in time order.
struct SplitHistory {
  History history;
  span<const Event> payments;  // incoming and outgoing, without calls
  span<const Event> incoming, outgoing, calls;
  double totalIn, totalOut;
};

void describeAmounts(span<const Event> events, Arena& arena, FlowRow& row);
void describeCounterparties(span<const Event> events, u32 counterpartyBound, Arena& arena,
                            FlowRow& row);
void describeTiming(span<const Event> events, Arena& arena, FlowRow& row);
void describeHolding(const SplitHistory& split, Arena& arena, FlowRow& row);
void describeSweeps(const SplitHistory& split, Arena& arena, FlowRow& row);
void describeMerging(const SplitHistory& split, Arena& arena, FlowRow& row);
void describeActivity(const SplitHistory& split, Arena& arena, FlowRow& row);
void describeFirstAndLastPayments(const SplitHistory& split, FlowRow& row);

}  // namespace tsgn
