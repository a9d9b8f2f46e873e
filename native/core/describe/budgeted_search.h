#pragma once

#include <functional>

#include "runtime/task.h"

namespace tsgn {

struct SearchBudget {
  double stepLimit = std::numeric_limits<double>::infinity();
  // Only decides whether the searches are within `stepLimit`. Their results are then incomplete.
  bool isEstimateOnly = false;
};

// Runs `search(index, slot)`, which returns its step count, for each index below `searchCount`.
// Returns false, skipping the remaining searches, if a pilot sample projects more than `stepLimit`
// steps in total.
bool runBudgetedSearches(Task& task, size_t searchCount, double maxStepsPerSearch,
                         const SearchBudget& budget,
                         const std::function<u64(size_t index, unsigned slot)>& search);

}  // namespace tsgn
