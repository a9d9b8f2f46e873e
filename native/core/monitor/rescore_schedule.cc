#include "monitor/rescore_schedule.h"

#include <bit>

#include "describe/flow.h"

namespace tsgn {

bool isRescoreDue(size_t oldCount, size_t newCount) {
  constexpr size_t kMinScoredEvents = 2;
  constexpr size_t kMaxAlwaysScoredEvents = 128;
  constexpr size_t kMinHubEvents = 16'384;
  if (newCount <= kMaxAlwaysScoredEvents)
    return newCount >= kMinScoredEvents && newCount > oldCount;
  const int significantBitCount = newCount < kMinHubEvents ? 6 : 4;
  const auto ignoredBitCount = std::bit_width(newCount) - significantBitCount;
  return newCount >> ignoredBitCount != oldCount >> ignoredBitCount;
}

double scoreHistory(const Task& task, const TreeWalker& trees, const History& history,
                    Arena& arena) {
  const span<double> features = arena.allocate<double>(getFlowFeatureNames().size());
  describeHistory(task, history, arena, features);
  return trees.sumOutputs(features);
}

}  // namespace tsgn
