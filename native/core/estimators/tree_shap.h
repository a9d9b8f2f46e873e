#pragma once

#include <array>

#include "estimators/trees.h"
#include "runtime/buffer.h"
#include "runtime/constants.h"

namespace tsgn {

// Computes the Shapley value of each feature in the summed output of an ensemble. The values are
// those of path-dependent TreeSHAP (Lundberg et al., 2020), in single precision. The values of a
// row sum to its output minus the mean training output, and do not depend on the other rows.
class TreeShap {
 public:
  // `trees` must have passed Trees::validate. Throws INVALID_MODEL if `trees.cover` is empty or a
  // tree is deeper than kMaxShapDepth.
  TreeShap(const Trees& trees, size_t featureCount);

  // Returns one Shapley value for each element of `rows`, in row-major order.
  [[nodiscard]] Buffer<double> computeContributions(Task& task, const Matrix& rows) const;

 private:
  // One value for each quadrature point.
  using PointValues = std::array<float, kMaxShapDepth / 2>;

  // The children are ordered so that the first is an internal node, unless both are leaves.
  struct InternalNode {
    float coverFraction;     // the fraction of the node's cover in the first child
    float secondOutput;      // the output of the second child if it is a leaf, else 0
    float outputDifference;  // first output minus second output, if both children are leaves
    std::uint16_t firstSlot, secondSlot;  // 0 for a leaf
    u32 coefficientIndex;
  };
  // The coefficients a and b that tree_shap.cc defines.
  struct Coefficients {
    PointValues a, b;
  };
  // A range of `nodes_` that holds a few trees in level order. The nodes whose children are both
  // leaves come last, from `leafParentsBegin`.
  struct TreeBlock {
    u32 begin, leafParentsBegin, end;
    std::vector<std::uint16_t> rootSlots;
  };
  struct PendingNode;

  void addBlock(const Trees& trees, std::vector<PendingNode>& nodes);
  void appendTree(const Trees& trees, u32 root, std::vector<PendingNode>& nodes) const;
  template <class Lanes>
  void attributeRows(const Matrix& rows, size_t begin, size_t end, span<double> values) const;
  template <class Lanes>
  void accumulateBlock(const TreeBlock& block, Lanes& lanes) const;

  // The sorted distinct thresholds of each feature. Their 32-bit ranks compare like the doubles.
  std::vector<std::vector<double>> thresholds_;
  std::vector<TreeBlock> blocks_;
  std::vector<InternalNode> nodes_;
  std::vector<Coefficients> coefficients_;
  // One element per node. The ancestors' splits on the node's feature admit the ranks in
  // (lowerBound, upperBound], and the left child takes those up to splitRank.
  std::vector<std::int32_t> features_, lowerBounds_, splitRanks_, upperBounds_;
  // The bits of each node's float deviation e, for a row that goes left or right.
  std::vector<std::int32_t> leftDeviations_, rightDeviations_;
};

}  // namespace tsgn
