// Ensemble prediction by 16 interleaved, branch-free traversals: 16 trees for one row, or 16 rows
// for one tree.
//
// Requires valid trees, and rows with every feature that they index. Time per row:
// O(trees * depth). Memory: 24 bytes per node.

#include "estimators/tree_walker.h"

#include "runtime/constants.h"
#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {

TreeWalker::TreeWalker(const Trees& trees) : roots_(trees.roots), outputs_(trees.value) {
  nodes_.reserve(trees.left.size());
  for (u32 node = 0; node < trees.left.size(); ++node) {
    nodes_.push_back(trees.left[node] == 0
                         ? Node{std::numeric_limits<double>::infinity(), 0, node}
                         : Node{trees.value[node], trees.feature[node], trees.left[node]});
  }
  // A child follows its parent, so one backward pass gives each subtree's height and maximum.
  std::vector<u32> heights(nodes_.size());
  std::vector<double> maxOutputs = outputs_;
  for (size_t node = nodes_.size(); node-- > 0;) {
    const u32 left = trees.left[node];
    if (left == 0) continue;
    heights[node] = 1 + std::max(heights[left], heights[left + 1]);
    maxOutputs[node] = std::max(maxOutputs[left], maxOutputs[left + 1]);
    stepsPerCheck_ = std::clamp(heights[node], stepsPerCheck_, kMaxShapDepth);
  }
  maxRemainingSums_.resize(roots_.size() + 1);
  for (size_t tree = roots_.size(); tree-- > 0;)
    maxRemainingSums_[tree] = maxRemainingSums_[tree + 1] + maxOutputs[roots_[tree]];
}

TSGN_INLINE inline void TreeWalker::descendToLeaves(NodeBatch& nodeIndices, const double* values,
                                                    size_t stride) const {
  const Node* const nodes = nodes_.data();
  for (u32 hasInternalNode = 1; hasInternalNode != 0;) {
    for (u32 step = 0; step < stepsPerCheck_; ++step) {
#pragma GCC unroll 16
      for (size_t i = 0; i < kBatchSize; ++i) {
        const Node& node = nodes[nodeIndices[i]];
        nodeIndices[i] =
            node.left + static_cast<u32>(values[(i * stride) + node.feature] > node.threshold);
      }
    }
    hasInternalNode = 0;
    for (const u32 node : nodeIndices) hasInternalNode |= nodes[node].left ^ node;
  }
}

void TreeWalker::addBatchOutputs(span<const double> row, size_t firstTree, double& sum) const {
  const size_t treeCount = std::min(kBatchSize, roots_.size() - firstTree);
  NodeBatch nodeIndices{};
  for (size_t i = 0; i < kBatchSize; ++i)
    nodeIndices[i] = roots_[firstTree + std::min(i, treeCount - 1)];
  descendToLeaves(nodeIndices, row.data(), 0);
  for (size_t i = 0; i < treeCount; ++i) sum += outputs_[nodeIndices[i]];
}

double TreeWalker::sumOutputs(span<const double> row) const {
  double sum = 0;
  for (size_t first = 0; first < roots_.size(); first += kBatchSize)
    addBatchOutputs(row, first, sum);
  return sum;
}

bool TreeWalker::isSumAbove(span<const double> row, double threshold) const {
  // Far above the rounding error of a sum of log-odds.
  constexpr double kMargin = 1e-6;
  double sum = 0;
  for (size_t first = 0; first < roots_.size(); first += kBatchSize) {
    if (sum + maxRemainingSums_[first] + kMargin < threshold) return false;
    addBatchOutputs(row, first, sum);
  }
  return sum > threshold;
}

std::vector<double> TreeWalker::sumOutputs(Task& task, const Matrix& rows) const {
  std::vector<double> sums(rows.rowCount());
  // Apply one tree at a time to a batch of rows, so that both stay in the cache.
  parallelForBlocks(task, rows.rowCount(), kBatchSize, [&](size_t begin, size_t end) {
    if (end - begin < kBatchSize) {
      for (size_t row = begin; row < end; ++row) sums[row] = sumOutputs(rows.row(row));
      return;
    }
    std::array<double, kBatchSize> batchSums{};
    for (const u32 root : roots_) {
      NodeBatch nodeIndices{};
      nodeIndices.fill(root);
      descendToLeaves(nodeIndices, rows.row(begin).data(), rows.width());
      for (size_t i = 0; i < kBatchSize; ++i) batchSums[i] += outputs_[nodeIndices[i]];
    }
    std::ranges::copy(batchSums, span(sums).subspan(begin).begin());
  });
  return sums;
}

}  // namespace tsgn
