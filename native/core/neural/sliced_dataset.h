#pragma once

#include "neural/dataset.h"
#include "neural/sliced_graph.h"

namespace tsgn {

// The graphs of TEGDetector, I2BGNN or MCGC, all with the same slice count. Node indices are
// consecutive across a batch. A row is a member of a slice; rows and links are ordered by slice,
// and then by graph. A period is one slice of one graph; periods are ordered by graph, and then by
// slice.
class SlicedDataset final : public Dataset {
 public:
  explicit SlicedDataset(std::vector<SlicedGraph> graphs);

  [[nodiscard]] size_t countGraphs() const override { return graphs_.size(); }
  [[nodiscard]] size_t countRows(u32 graph) const override { return graphs_[graph].members.size(); }
  [[nodiscard]] Extents measureExtents(span<const u32> graphs) const override;
  void collate(span<const u32> graphs, const Extents* capacity, Batch& batch) const override;

  [[nodiscard]] span<const SlicedGraph> getGraphs() const { return graphs_; }

 private:
  std::vector<SlicedGraph> graphs_;
};

}  // namespace tsgn
