#pragma once

#include <array>

#include "estimators/leaf_rows.h"
#include "estimators/tree_grower.h"

namespace tsgn {

// The Splitter of gradient boosting. All leaves of a tree use the same features.
class HistogramSearch final : public Splitter {
 public:
  // Features are processed in blocks. A block's bins of one row are one word, and its totals of one
  // bin are one vector.
  static constexpr size_t kBlockSize = 4;

  HistogramSearch(Task& task, span<const BinnedColumn> columns, size_t binCount,
                  size_t maxLeafCount);

  // Starts a tree on the rows for which `isSampled` is 1, and returns its root. `totals` has an
  // element for each row. `features` must outlive the tree's growth.
  Leaf startTree(span<const u8> isSampled, span<const Totals> totals, span<const u32> features,
                 Regularization regularization);
  void findSplits(u32 parent, span<Leaf> leaves) override;
  u32 partitionRows(const Leaf& leaf, u32 left) override;

 private:
  [[nodiscard]] u32 getFeature(size_t block, size_t lane) const;
  [[nodiscard]] Totals* getPrefixSums(const Leaf& leaf, size_t block);
  [[nodiscard]] size_t getRecordSize() const;
  void packRecords(span<const u32> rows, span<const Totals> totals);
  void accumulate(span<const u32> rows, size_t begin, size_t end, Totals* histograms) const;
  void accumulateLargeLeaf(span<const u32> rows, Totals* histograms);
  [[nodiscard]] Split findSplit(const Leaf& leaf, size_t block, double minScore);
  void searchBlocks(span<const Leaf> leaves, const Leaf& smaller, size_t begin, size_t end);

  Task& task_;
  span<const BinnedColumn> columns_;
  LeafRows leafRows_;
  size_t histogramSize_;  // the elements of one block's histogram, indexed by [bin][lane]
  span<const u32> features_;
  Regularization regularization_;
  LargeVector<u32> records_;               // for each row: its totals, and a word for each block
  std::vector<Totals> prefixSums_;         // inclusive, indexed by [slot][block][bin][lane]
  std::vector<Totals> partialHistograms_;  // of a large leaf, indexed by [part][block][bin][lane]
  std::vector<size_t> nodeSlots_;
  std::vector<std::array<Split, 2>> blockSplits_;  // the best split of each block and leaf
};

}  // namespace tsgn
