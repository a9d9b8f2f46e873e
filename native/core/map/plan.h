#pragma once

#include <memory>
#include <string>
#include <vector>

#include "map/text_columns.h"
#include "map/weights.h"

namespace tsgn {

struct PlannedGraph {
  GraphIndex index;
  EdgeWeightCalculator weightCalculator;
  span<const u64> edgeStarts;  // graph-local edge offset of each node, then the edge count
  u64 firstNode = 0;
  u64 firstEdge = 0;

  [[nodiscard]] u64 edgeCount() const { return edgeStarts.back(); }
  [[nodiscard]] u64 countEdges(Range nodes) const {
    return edgeStarts[nodes.end] - edgeStarts[nodes.begin];
  }
};

// A range of nodes in graph `graph` of a plan.
struct Segment {
  size_t graph;
  Range nodes;
};

// The indices and edge offsets of a set of graphs. No edge is materialized.
struct Plan {
  std::shared_ptr<const GraphSet> set;
  Variant variant = Variant::Tsgn;
  WeightType weightType = WeightType::None;
  std::vector<PlannedGraph> graphs;
  u64 nodeCount = 0;
  u64 edgeCount = 0;
  std::vector<Arena> storage;
  // Empty unless hasTransferLinks(variant). They are columns of the edges if
  // hasAddressNodes(variant), and otherwise of the nodes.
  TextColumns textColumns;

  [[nodiscard]] u32 getTextColumnCount() const { return textColumns.size(); }
  // Returns the cell of `link` in a text column, or empty for null. It may be a view of `buffer`.
  std::string_view getText(size_t graph, u32 link, u32 column, std::string& buffer) const {
    return textColumns.getText(set->graphs[graph], graphs[graph].index.links.lastRow[link], column,
                               buffer);
  }
  // Returns the mean size of a link's text cells, with one delimiter each, from a sample of links.
  [[nodiscard]] u64 estimateTextBytes() const;

  // Splits all nodes, in order, into chunks that cost about `chunkCost`, where a node costs
  // `nodeCost` and each of its edges costs `edgeCost`. A chunk may contain many small graphs or
  // part of a large one.
  [[nodiscard]] std::vector<std::vector<Segment>> splitIntoChunks(u64 nodeCost, u64 edgeCost,
                                                                  u64 chunkCost) const;
};

Plan planGraphs(Task& task, std::shared_ptr<const GraphSet> set, const Mapping& mapping,
                Weight weight);

// Returns the graphs of `set`, each with its target renumbered to address 0, which is the node
// order of `teg`. `targets` has one address per graph; an empty string leaves that graph unchanged.
std::shared_ptr<const GraphSet> moveTargetsFirst(Task& task, const GraphSet& set,
                                                 span<const std::string> targets);

}  // namespace tsgn
