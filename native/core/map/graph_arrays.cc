// Materializes a Plan as CSR arrays. The plan gives every node's edge offset, so chunks of nodes
// are written in parallel to disjoint ranges.
// Preconditions: the plan's node and edge counts are less than 2^32 - 1.
// Cost: O(nodes + edges) time and memory.

#include "map/graph_arrays.h"

#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr u64 kNodeCost = 16;  // costs are in edges
// Large chunks keep threads from faulting on the same huge page. The lower bound still lets a small
// plan use several threads.
constexpr u64 kMinChunkCost = u64{1} << 15;
constexpr u64 kMaxChunkCost = u64{1} << 21;

void writeEdgeOffsets(const PlannedGraph& graph, Range nodes, const GraphArrays& arrays) {
  for (u32 node = nodes.begin; node < nodes.end; ++node) {
    arrays.edgeOffsets[graph.firstNode + node] =
        static_cast<u32>(graph.firstEdge + graph.edgeStarts[node]);
  }
}

// Copies the links that are `nodes` or, if nodes are addresses, those that leave them.
void writeLinks(const PlannedGraph& graph, Range nodes, const GraphArrays& arrays) {
  const Links& links = graph.index.links;
  const bool areEdges = hasAddressNodes(graph.index.variant);
  const Range range = areEdges ? Range{links.starts[nodes.begin], links.starts[nodes.end]} : nodes;
  const u64 offset = (areEdges ? graph.firstEdge : graph.firstNode) + range.begin;
  const auto copyColumn = [&](const auto& column, const auto& destination) {
    if (destination.size() > 0)
      std::copy_n(column.data() + range.begin, range.size(), destination.data() + offset);
  };
  copyColumn(links.from, arrays.from);
  copyColumn(links.to, arrays.to);
  copyColumn(links.amount, arrays.amount);
  copyColumn(links.time, arrays.time);
  copyColumn(links.lastRow, arrays.row);
}

TSGN_INLINE inline void writeEdges(const PlannedGraph& graph, Range nodes, WeightType weightType,
                                   const GraphArrays& arrays) {
  const Adjacency& successors = graph.index.successors;
  u64 edge = graph.firstEdge + graph.edgeStarts[nodes.begin];
  for (u32 node = nodes.begin; node < nodes.end; ++node) {
    for (const Range range : successors.getRanges(node)) {
      if (range.size() == 0) continue;
      std::copy_n(successors.members.data() + range.begin, range.size(),
                  arrays.target.data() + edge);
      if (weightType == WeightType::Float32) {
        graph.weightCalculator.computeWeights(graph.index, node, range,
                                              arrays.weight32.data() + edge);
      } else if (weightType == WeightType::Float64) {
        graph.weightCalculator.computeWeights(graph.index, node, range,
                                              arrays.weight64.data() + edge);
      }
      if (graph.index.variant == Variant::Teg) {
        std::copy_n(graph.index.links.slice.data() + range.begin, range.size(),
                    arrays.slice.data() + edge);
      }
      edge += range.size();
    }
  }
}

}  // namespace

GraphArrays buildGraphArrays(Task& task, const Plan& plan) {
  require(plan.nodeCount < kNone && plan.edgeCount < kNone,
          "The plan's nodeCount and edgeCount must be less than 4294967295.");
  const size_t linkCount = plan.variant == Variant::Transfers ? plan.edgeCount
                           : hasAddressNodes(plan.variant)    ? 0
                                                              : plan.nodeCount;
  GraphArrays arrays{
      .nodeOffsets = Buffer<u32>(plan.graphs.size() + 1),
      .from = Buffer<u32>(linkCount),
      .to = Buffer<u32>(linkCount),
      .amount = Buffer<double>(linkCount),
      .time = Buffer<double>(linkCount),
      .row = Buffer<u32>(hasTransferLinks(plan.variant) ? linkCount : 0),
      .edgeOffsets = Buffer<u32>(plan.nodeCount + 1),
      .target = Buffer<u32>(plan.edgeCount),
      .weight32 = Buffer<float>(plan.weightType == WeightType::Float32 ? plan.edgeCount : 0),
      .weight64 = Buffer<double>(plan.weightType == WeightType::Float64 ? plan.edgeCount : 0),
      .slice = Buffer<u32>(plan.variant == Variant::Teg ? plan.edgeCount : 0)};

  const u64 totalCost = plan.edgeCount + (kNodeCost * plan.nodeCount);
  const auto chunks = plan.splitIntoChunks(
      kNodeCost, 1,
      std::clamp(totalCost / (u64{8} * task.threadCount()), kMinChunkCost, kMaxChunkCost));
  task.addTotalWork(plan.edgeCount);
  parallelFor(task, chunks.size(), [&](size_t chunk, unsigned) {
    u64 edgeCount = 0;
    runVectorized([&]() TSGN_INLINE {
      for (const auto& [index, nodes] : chunks[chunk]) {
        const PlannedGraph& graph = plan.graphs[index];
        writeEdgeOffsets(graph, nodes, arrays);
        writeLinks(graph, nodes, arrays);
        writeEdges(graph, nodes, plan.weightType, arrays);
        edgeCount += graph.countEdges(nodes);
      }
    });
    task.addCompletedWork(edgeCount);
  });

  for (size_t graph = 0; graph < plan.graphs.size(); ++graph) {
    arrays.nodeOffsets[graph] = static_cast<u32>(plan.graphs[graph].firstNode);
  }
  arrays.nodeOffsets[plan.graphs.size()] = static_cast<u32>(plan.nodeCount);
  arrays.edgeOffsets[plan.nodeCount] = static_cast<u32>(plan.edgeCount);
  return arrays;
}

}  // namespace tsgn
