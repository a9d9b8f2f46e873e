#pragma once

#include <optional>

#include "describe/bidirectional_index.h"
#include "describe/budgeted_search.h"

namespace tsgn {

// The number of other nodes that reach a node, and the sum of their distances to it. These
// determine closeness, and mean betweenness too, since a shortest path of length d has d - 1
// interior nodes.
struct DistanceSummary {
  u64 sourceCount;
  u64 distanceSum;
};

// One summary per node, or nullopt if the computation would exceed its step limit.
using OptionalDistances = std::optional<span<const DistanceSummary>>;

// Computes every node's summary for `tn` or `tsgn`.
OptionalDistances computeUndirectedDistances(Task& task, const BidirectionalIndex& index,
                                             const SearchBudget& budget, Arena& arena);

// Computes every node's summary for a directed variant with no gap limit and without
// `linksEqualTimes`.
OptionalDistances computeDirectedDistances(Task& task, const BidirectionalIndex& index,
                                           const SearchBudget& budget, Arena& arena);

// Computes the summary of each element of `nodes` by one breadth-first search, for any variant.
OptionalDistances computeDistancesByBfs(Task& task, const BidirectionalIndex& index,
                                        span<const u32> nodes, const SearchBudget& budget,
                                        Arena& arena);

}  // namespace tsgn
