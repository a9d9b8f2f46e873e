#pragma once

#include "runtime/types.h"

namespace tsgn {

// Adjacency lists with shared storage: a node's neighbours are one or two ranges of `members`.
// Memory is O(nodes) regardless of the edge count.
struct Adjacency {
  span<const u32> members;
  span<const Range> ranges;
  u32 rangesPerNode = 1;

  [[nodiscard]] span<const Range> getRanges(size_t node) const {
    return ranges.subspan(node * rangesPerNode, rangesPerNode);
  }

  [[nodiscard]] u32 getDegree(size_t node) const {
    u32 total = 0;
    for (const Range range : getRanges(node)) total += range.size();
    return total;
  }

  // Adds to `totals[node]` the sum of `values` over the node's neighbours, in O(nodes + members)
  // time. `prefixSums` is scratch space for members.size() + 1 elements.
  template <class T>
  void addNeighborSums(span<const T> values, span<T> prefixSums, span<T> totals) const {
    T runningSum = 0;
    prefixSums[0] = 0;
    for (size_t i = 0; i < members.size(); ++i)
      prefixSums[i + 1] = runningSum += values[members[i]];
    const auto sumRange = [&](size_t i) {
      return prefixSums[ranges[i].end] - prefixSums[ranges[i].begin];
    };
    if (rangesPerNode == 1) {
      for (size_t node = 0; node < totals.size(); ++node) totals[node] += sumRange(node);
    } else {
      for (size_t node = 0; node < totals.size(); ++node) {
        totals[node] += sumRange(2 * node) + sumRange((2 * node) + 1);
      }
    }
  }
};

}  // namespace tsgn
