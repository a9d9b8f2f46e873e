// Planning: indexes each graph and computes prefix sums of its out-degrees, which give every node's
// edge offset before any edge is written.
// Preconditions: those of indexGraph.
// Cost: indexGraph, plus O(nodes) time and memory, independent of the edge count.

#include "map/plan.h"

#include "map/slices.h"

namespace tsgn {

Plan planGraphs(Task& task, std::shared_ptr<const GraphSet> set, const Mapping& mapping,
                Weight weight) {
  Plan plan;
  plan.set = std::move(set);
  plan.variant = mapping.variant;
  plan.weightType = getWeightType(mapping.variant, weight);
  plan.graphs.resize(plan.set->graphs.size());
  plan.storage.resize(task.threadCount());
  std::vector<Arena> scratch(task.threadCount());

  forEachGraph(task, *plan.set, [&](size_t graph, unsigned slot) {
    Arena& arena = plan.storage[slot];
    PlannedGraph& planned = plan.graphs[graph];
    scratch[slot].reset();
    planned.index = indexGraph(task, plan.set->graphs[graph], mapping, arena, scratch[slot]);
    planned.weightCalculator = EdgeWeightCalculator(planned.index, weight, arena);
    const span<u64> starts = arena.allocate<u64>(planned.index.nodeCount + size_t{1});
    starts[0] = 0;
    for (u32 node = 0; node < planned.index.nodeCount; ++node) {
      starts[node + 1] = starts[node] + planned.index.successors.getDegree(node);
    }
    planned.edgeStarts = starts;
  });

  for (PlannedGraph& planned : plan.graphs) {
    planned.firstNode = plan.nodeCount;
    planned.firstEdge = plan.edgeCount;
    plan.nodeCount += planned.index.nodeCount;
    plan.edgeCount += planned.edgeCount();
  }
  return plan;
}

std::shared_ptr<const GraphSet> moveTargetsFirst(Task& task, const GraphSet& set,
                                                 span<const std::string> targets) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  const auto reordered = std::make_shared<GraphSet>(set);
  const auto storage = std::make_shared<std::vector<Arena>>(task.threadCount());
  reordered->owners.push_back(storage);
  forEachGraph(task, set, [&](size_t index, unsigned slot) {
    const Graph& graph = set.graphs[index];
    reordered->graphs[index] =
        moveTargetFirst(graph, findAddress(graph, targets[index]), (*storage)[slot]);
  });
  return reordered;
}

u64 Plan::estimateTextBytes() const {
  if (getTextColumnCount() == 0) return 0;
  constexpr u64 kMaxSampleCount = 1024;
  const u64 linkCount = hasAddressNodes(variant) ? edgeCount : nodeCount;
  const u64 stride = 1 + (linkCount / kMaxSampleCount);
  u64 byteCount = 0;
  u64 sampleCount = 0;
  u64 link = 0;  // relative to the current graph
  std::string buffer;
  for (size_t graph = 0; graph < graphs.size(); ++graph) {
    const u32 graphLinkCount = graphs[graph].index.links.size();
    for (; link < graphLinkCount; link += stride, ++sampleCount) {
      for (u32 column = 0; column < getTextColumnCount(); ++column)
        byteCount += getText(graph, static_cast<u32>(link), column, buffer).size() + 1;
    }
    link -= graphLinkCount;
  }
  return sampleCount == 0 ? 0 : (byteCount + sampleCount - 1) / sampleCount;
}

std::vector<std::vector<Segment>> Plan::splitIntoChunks(u64 nodeCost, u64 edgeCost,
                                                        u64 chunkCost) const {
  std::vector<std::vector<Segment>> chunks;
  u64 remainingCost = 0;
  for (size_t graph = 0; graph < graphs.size(); ++graph) {
    const span<const u64> starts = graphs[graph].edgeStarts;
    const u32 nodeCount = graphs[graph].index.nodeCount;
    for (u32 begin = 0; begin < nodeCount;) {
      if (remainingCost == 0) {
        chunks.emplace_back();
        remainingCost = chunkCost;
      }
      const auto computeCostUpTo = [&](u32 end) {
        return ((end - begin) * nodeCost) + ((starts[end] - starts[begin]) * edgeCost);
      };
      u32 end = nodeCount;
      if (computeCostUpTo(nodeCount) > remainingCost) {
        for (u32 low = begin + 1; low < end;) {
          const u32 middle = low + ((end - low) / 2);
          if (computeCostUpTo(middle) >= remainingCost) {
            end = middle;
          } else {
            low = middle + 1;
          }
        }
      }
      chunks.back().push_back({graph, {begin, end}});
      remainingCost -= std::min(remainingCost, computeCostUpTo(end));
      begin = end;
    }
  }
  return chunks;
}

}  // namespace tsgn
