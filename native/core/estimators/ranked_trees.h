#pragma once

#include <array>
#include <optional>

#include "estimators/trees.h"

namespace tsgn {

// Small trees with few distinct thresholds, in a layout that evaluates many rows at once.
class RankedTrees {
 public:
  static constexpr size_t kBlockRowCount = 64;
  // A block costs about as much as TreeWalker takes for this many rows.
  static constexpr size_t kMinRowCount = 16;

  // `trees` must have passed Trees::validate. Returns nothing if a feature has more than 255
  // distinct thresholds or a tree has more than 128 leaves.
  static std::optional<RankedTrees> create(const Trees& trees, size_t featureCount);

  // Returns the summed outputs of `rows`, with the same bits as TreeWalker. `rows` must have
  // kBlockRowCount rows in row-major order.
  [[nodiscard]] std::array<double, kBlockRowCount> sumOutputs(span<const double> rows) const;
  // Returns the summed output of each of `rows`.
  [[nodiscard]] std::vector<double> sumOutputs(Task& task, const Matrix& rows) const;

 private:
  // One byte for each row of a block.
  struct alignas(64) Lanes {
    std::array<std::int8_t, kBlockRowCount> values;
  };
  struct FeatureThresholds {
    std::vector<double> exact;  // sorted and distinct, followed by infinity
    std::vector<float> rounded;
  };
  // The first 128 slots hold their own index as a leaf number, and the others a split's result.
  struct Split {
    u32 feature;
    std::int8_t rank;
    u8 leftSlot, rightSlot, resultSlot;
  };
  struct Tree {
    u32 splitEnd;     // in `splits_`
    u32 firstOutput;  // in `outputs_`
    u8 rootSlot;
  };

  // Returns false if the tree has too many leaves.
  bool appendTree(const Trees& trees, u32 root);
  void rankFeature(size_t feature, span<const double> rows, Lanes& ranks) const;

  std::vector<FeatureThresholds> thresholds_;
  std::vector<Split> splits_;  // each tree's deepest first
  std::vector<Tree> trees_;
  std::vector<double> outputs_;
};

}  // namespace tsgn
