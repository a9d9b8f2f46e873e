#pragma once

#include <array>

#include "estimators/trees.h"

namespace tsgn {

// Decision trees in a layout for fast prediction. Both overloads of sumOutputs give identical bits
// for a row.
class TreeWalker {
 public:
  // `trees` must have passed Trees::validate.
  explicit TreeWalker(const Trees& trees);

  // Returns the sum of the trees' outputs for `row`, or for each of `rows`.
  [[nodiscard]] double sumOutputs(span<const double> row) const;
  [[nodiscard]] std::vector<double> sumOutputs(Task& task, const Matrix& rows) const;
  // Returns `sumOutputs(row) > threshold`, and skips the trees that cannot change that result.
  [[nodiscard]] bool isSumAbove(span<const double> row, double threshold) const;

 private:
  // A leaf is its own left child and has an infinite threshold, so a traversal stays in it.
  struct Node {
    double threshold;
    u32 feature;
    u32 left;
  };
  // The number of traversals that are interleaved, so that their loads overlap.
  static constexpr size_t kBatchSize = 16;
  using NodeBatch = std::array<u32, kBatchSize>;

  // Advances each of `nodeIndices` to a leaf. Traversal i reads the row at `values + i * stride`.
  void descendToLeaves(NodeBatch& nodeIndices, const double* values, size_t stride) const;
  // Adds to `sum` the outputs for `row` of the batch of trees from `firstTree` on.
  void addBatchOutputs(span<const double> row, size_t firstTree, double& sum) const;

  std::vector<u32> roots_;
  std::vector<Node> nodes_;
  std::vector<double> outputs_;
  // Element i bounds the sum of the outputs of the trees from i on.
  std::vector<double> maxRemainingSums_;
  // The depth of the deepest tree, at most kMaxShapDepth, so that a boosted tree needs one check.
  u32 stepsPerCheck_ = 1;
};

}  // namespace tsgn
