#pragma once

#include "neural/dataset.h"
#include "neural/packed_graph.h"
#include "runtime/arena.h"

namespace tsgn {

// The neighbour sampling of U2GNN. Diffpool sums over all neighbours, and has `neighborCount` 0.
struct Sampling {
  u32 neighborCount = 0;
  u32 seed = 0;
};

// The graphs of Diffpool or U2GNN, all of one variant. Node indices are consecutive across a batch.
class GraphDataset final : public Dataset {
 public:
  GraphDataset(Task& task, span<const PackedGraph> graphs, Sampling sampling);

  [[nodiscard]] size_t countGraphs() const override { return entries_.size(); }
  [[nodiscard]] size_t countRows(u32 graph) const override;
  [[nodiscard]] Extents measureExtents(span<const u32> graphs) const override;
  void collate(span<const u32> graphs, const Extents* capacity, Batch& batch) const override;

  // A graph, and the arrays that are derived from it once for all epochs.
  struct Entry {
    PackedGraph graph;
    span<const u32> sequences = {};
    // In the variant `tsgn`, a clique is the list of an address's pairs, and each node is in two.
    span<const u32> cliques = {};
    span<const Range> cliqueRanges = {};
  };

 private:
  u32 sequenceLength_;
  std::vector<Entry> entries_;
  std::vector<Arena> storage_;
};

}  // namespace tsgn
