#pragma once

#include <array>

#include "map/plan.h"

namespace tsgn {

// Calls `write(targets, weights)` for each run of at most 512 outgoing edges of `node`. `weights`
// is a span of floats or doubles, and is empty for WeightType::None.
template <class Write>
TSGN_INLINE inline void forEachEdgeRun(const PlannedGraph& graph, WeightType weightType, u32 node,
                                       const Write& write) {
  constexpr u32 kMaxRunLength = 512;
  const Adjacency& successors = graph.index.successors;
  for (const Range range : successors.getRanges(node)) {
    for (u32 begin = range.begin; begin < range.end; begin += kMaxRunLength) {
      const Range run{begin, std::min(range.end, begin + kMaxRunLength)};
      const span<const u32> targets = successors.members.subspan(run.begin, run.size());
      const auto writeWeighted = [&]<class T>(T) TSGN_INLINE {
        std::array<T, kMaxRunLength> weights;  // NOLINT(*-member-init): filled below
        graph.weightCalculator.computeWeights(graph.index, node, run, weights.data());
        write(targets, span<const T>(weights.data(), run.size()));
      };
      if (weightType == WeightType::Float32) writeWeighted(0.0F);
      if (weightType == WeightType::Float64) writeWeighted(0.0);
      if (weightType == WeightType::None) write(targets, span<const float>());
    }
  }
}

}  // namespace tsgn
