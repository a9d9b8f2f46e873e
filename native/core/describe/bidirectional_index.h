#pragma once

#include "map/graph_index.h"

namespace tsgn {

// A GraphIndex with predecessor lists as well as successor lists.
struct BidirectionalIndex : GraphIndex {
  Adjacency predecessors;
  // `directed` only: each pair's reverse pair, or kNone. The two are joined by edges in both
  // directions.
  span<const u32> reverse;
  // `linksEqualTimes` only: each node's transfers in the opposite direction at the same time, which
  // are joined to it in both directions. `members` is the identity permutation.
  Adjacency mutual;

  [[nodiscard]] bool hasReverse(size_t node) const {
    return !reverse.empty() && reverse[node] != kNone;
  }

  // Returns in-degree plus out-degree.
  [[nodiscard]] u32 getDegree(size_t node) const {
    return successors.getDegree(node) + predecessors.getDegree(node);
  }

  // Returns the number of neighbours that are both successors and predecessors.
  [[nodiscard]] u32 getMutualDegree(size_t node) const {
    return linksEqualTimes ? mutual.getDegree(node) : static_cast<u32>(hasReverse(node));
  }

  // Adds to `totals[node]` the sum of `values` over the node's undirected neighbours, each counted
  // once. `prefixSums` is scratch space for successors.members.size() + 1 elements.
  template <class T>
  void addUndirectedSums(span<const T> values, span<T> prefixSums, span<T> totals) const {
    successors.addNeighborSums(values, prefixSums, totals);
    predecessors.addNeighborSums(values, prefixSums, totals);
    for (size_t node = 0; node < reverse.size(); ++node) {
      if (reverse[node] != kNone) totals[node] -= values[reverse[node]];
    }
    if (!linksEqualTimes) return;
    for (T& total : totals) total = T{} - total;
    mutual.addNeighborSums(values, prefixSums, totals);
    for (T& total : totals) total = T{} - total;
  }
};

BidirectionalIndex buildBidirectionalIndex(Task& task, const Graph& graph, const Mapping& mapping,
                                           Arena& arena);

}  // namespace tsgn
