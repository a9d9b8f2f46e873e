// Distribution features: sorts the values and interpolates quantiles linearly.
// Preconditions: the values are non-negative.
// Cost: O(n) memory and typically O(n) time; O(n log n) if many values share their leading bits.

#include "describe/flow_row.h"

#include <array>
#include <bit>
#include <cmath>

namespace tsgn {
namespace {

// Sorts non-negative doubles, which order as their bit patterns do. An LSD radix sort orders the
// leading 28 bits, and a comparison sort orders each run that shares them. The pass count is even,
// so the result ends in `values`.
void sortValues(span<double> values, Arena& arena) {
  constexpr size_t kMinRadixSortSize = 48;
  if (values.size() < kMinRadixSortSize) {
    std::ranges::sort(values);
    return;
  }
  if (std::ranges::is_sorted(values)) return;
  constexpr int kLowestBit = 35;  // leaves 11 exponent bits and 17 fraction bits
  span<double> source = values;
  span<double> destination = arena.allocate<double>(values.size());
  for (int shift = kLowestBit; shift < 63; shift += 7) {
    const auto getDigit = [shift](double value) {
      return (std::bit_cast<u64>(value) >> shift) & 127;
    };
    std::array<u32, 129> starts{};
    for (const double value : source) ++starts[getDigit(value) + 1];
    for (size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    for (const double value : source) destination[starts[getDigit(value)]++] = value;
    std::swap(source, destination);
  }
  const auto getLeadingBits = [](double value) { return std::bit_cast<u64>(value) >> kLowestBit; };
  for (auto begin = values.begin(), end = begin; begin != values.end(); begin = end) {
    while (end != values.end() && getLeadingBits(*end) == getLeadingBits(*begin)) ++end;
    if (!std::is_sorted(begin, end)) std::sort(begin, end);
  }
}

}  // namespace

void FlowRow::addDistribution(const char* name, span<double> values, Arena& arena) {
  sortValues(values, arena);
  const auto computeQuantile = [&](double fraction) {
    if (values.empty()) return kUndefined;
    const double position = fraction * static_cast<double>(values.size() - 1);
    const auto lowerIndex = static_cast<size_t>(position);
    const double upperValue = values[std::min(lowerIndex + 1, values.size() - 1)];
    return values[lowerIndex] +
           ((position - static_cast<double>(lowerIndex)) * (upperValue - values[lowerIndex]));
  };
  add(name, "Least", computeQuantile(0));
  add(name, "LowerQuartile", computeQuantile(0.25));
  add(name, "Median", computeQuantile(0.5));
  add(name, "UpperQuartile", computeQuantile(0.75));
  add(name, "Greatest", computeQuantile(1));
  add(name, "Spread",
      values.size() > 1 ? computeRatio(computeQuantile(0.9), computeQuantile(0.1)) : kUndefined);
}

}  // namespace tsgn
