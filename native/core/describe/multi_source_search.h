#pragma once

#include "describe/budgeted_search.h"
#include "runtime/grouping.h"

namespace tsgn {

// Adds to `totals[v]` the sum of weights[u] * distance(u, v) over the vertices u that reach v in
// the undirected graph `neighbors`. Returns false if the projected step count exceeds `budget`.
bool addWeightedDistances(Task& task, const Groups<>& neighbors, span<const u32> weights,
                          const SearchBudget& budget, span<u64> totals, Arena& arena);

}  // namespace tsgn
