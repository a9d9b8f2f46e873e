// Converts each graph's two-way index into node inputs and neighbour ranges over shared member
// lists, without listing the edges of a line graph.
//
// Requires one target per graph. Time and memory: those of the index, plus O(nodes + links).

#include "neural/pack_graphs.h"

#include "neural/node_inputs.h"
#include "runtime/grouping.h"

namespace tsgn {
namespace {

// Lists each edge of `tn` at both endpoints; the index stores it at only one.
Adjacency buildSymmetricAdjacency(const BidirectionalIndex& index, Arena& arena) {
  const Links& links = index.links;
  const Groups<> lists = groupByKey(arena, index.nodeCount, [&](const auto& emit) {
    for (u32 link = 0; link < links.size(); ++link) {
      emit(links.from[link], links.to[link]);
      emit(links.to[link], links.from[link]);
    }
  });
  const span<Range> ranges = arena.allocate<Range>(index.nodeCount);
  for (u32 node = 0; node < index.nodeCount; ++node) ranges[node] = lists.getRange(node);
  return {lists.values, ranges, 1};
}

// For `tsgn`: merges the ranges before and after a pair, in the list of each of its two addresses.
Adjacency mergePairRanges(const BidirectionalIndex& index, Arena& arena) {
  const span<Range> ranges = arena.allocate<Range>(index.successors.ranges.size());
  for (size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = {index.predecessors.ranges[i].begin, index.successors.ranges[i].end};
  }
  return {index.successors.members, ranges, 2};
}

// For `directed`: merges the two ranges on either side of a self-transfer into one.
Adjacency mergeSplitRanges(const Adjacency& parts, Arena& arena) {
  if (parts.rangesPerNode == 1) return parts;
  const span<Range> ranges = arena.allocate<Range>(parts.ranges.size() / 2);
  for (size_t node = 0; node < ranges.size(); ++node) {
    ranges[node] = {parts.getRanges(node).front().begin, parts.getRanges(node).back().end};
  }
  return {parts.members, ranges, 1};
}

PackedGraph createPlaceholderGraph(Variant variant, Arena& arena) {
  const u32 rangeCount = variant == Variant::Tsgn ? 2 : 1;
  const Adjacency emptyAdjacency{{}, arena.allocateFilled<Range>(rangeCount), rangeCount};
  return {arena.allocateFilled<NodeInputs>(1), arena.allocateFilled<float>(1), emptyAdjacency,
          isDirected(variant) ? emptyAdjacency : Adjacency{}};
}

PackedGraph packGraph(Task& task, const Graph& graph, const Mapping& mapping, u32 target,
                      Arena& arena) {
  if (graph.size() == 0) return createPlaceholderGraph(mapping.variant, arena);
  const BidirectionalIndex index = buildBidirectionalIndex(task, graph, mapping, arena);
  const auto inputs = describeNodes(graph, index, target, arena);
  const span<float> degrees = arena.allocate<float>(index.nodeCount);
  for (u32 node = 0; node < index.nodeCount; ++node) {
    degrees[node] = static_cast<float>(isDirected(index.variant) ? index.successors.getDegree(node)
                                                                 : index.getDegree(node));
  }
  if (index.variant == Variant::Tn)
    return {inputs, degrees, buildSymmetricAdjacency(index, arena), {}};
  if (index.variant == Variant::Tsgn) return {inputs, degrees, mergePairRanges(index, arena), {}};
  return {inputs, degrees, mergeSplitRanges(index.successors, arena),
          mergeSplitRanges(index.predecessors, arena)};
}

}  // namespace

PackedSet<PackedGraph> packGraphs(Task& task, const GraphSet& set, const Mapping& mapping,
                                  const PackOptions& options) {
  return packEachGraph<PackedGraph>(task, set, options,
                                    [&](const Graph& graph, u32 target, Arena& arena) {
                                      return packGraph(task, graph, mapping, target, arena);
                                    });
}

}  // namespace tsgn
