// Parallel searches under a step budget. If the worst case exceeds the budget, an evenly spaced
// pilot sample runs first and its step count is extrapolated. The sample ends as soon as its result
// is certain, which does not depend on the thread count.
// Preconditions: searches are independent of each other.
// Cost: each search runs at most once; O(1) additional memory.

#include "describe/budgeted_search.h"

#include <atomic>

#include "runtime/thread_pool.h"

namespace tsgn {

bool runBudgetedSearches(Task& task, size_t searchCount, double maxStepsPerSearch,
                         const SearchBudget& budget,
                         const std::function<u64(size_t index, unsigned slot)>& search) {
  constexpr double kMinStepsPerBlock = 20'000;
  constexpr size_t kPilotSize = 16;
  constexpr size_t kMinPilotStride = 8;

  size_t pilotStride = 0;
  if (static_cast<double>(searchCount) * maxStepsPerSearch > budget.stepLimit) {
    pilotStride = std::max(kMinPilotStride, searchCount / kPilotSize);
    const size_t pilotCount = (searchCount + pilotStride - 1) / pilotStride;
    const double pilotFraction = static_cast<double>(pilotCount) / static_cast<double>(searchCount);
    std::atomic<u64> stepCount{0};
    const auto isOverLimit = [&] {
      return static_cast<double>(stepCount) > budget.stepLimit * pilotFraction;
    };
    parallelFor(task, pilotCount, [&](size_t pilot, unsigned slot) {
      if (!isOverLimit()) stepCount += search(pilot * pilotStride, slot);
    });
    if (isOverLimit()) return false;
  }
  if (budget.isEstimateOnly) return true;

  const auto searchesPerBlock =
      static_cast<size_t>(1 + (kMinStepsPerBlock / (1 + maxStepsPerSearch)));
  parallelFor(task, (searchCount + searchesPerBlock - 1) / searchesPerBlock,
              [&](size_t block, unsigned slot) {
                for (size_t index = block * searchesPerBlock;
                     index < std::min(searchCount, (block + 1) * searchesPerBlock); ++index) {
                  if (pilotStride == 0 || index % pilotStride != 0) search(index, slot);
                }
              });
  return true;
}

}  // namespace tsgn
