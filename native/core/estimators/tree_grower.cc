// Tree growth for the forest and for boosting: best-first by gain if the leaf count is limited,
// else depth-first.
//
// Requires at least one row. Time: that of the splitter, plus O(leaves^2) if best-first. Memory:
// O(leaves).

#include "estimators/tree_grower.h"

#include <array>

namespace tsgn {

Trees growTree(Task& task, span<const BinnedColumn> columns, Leaf root, TreeLimits limits,
               Regularization regularization, Splitter& splitter) {
  Trees tree{.roots = {0}, .feature = {}, .left = {}, .value = {}, .cover = {}};

  std::vector<Leaf> splittableLeaves;
  const auto addLeaves = [&](u32 parent, span<Leaf> leaves) {
    for (const Leaf& leaf : leaves) {
      tree.feature.push_back(0);
      tree.left.push_back(0);
      tree.value.push_back(regularization.computeOutput(leaf.totals));
      tree.cover.push_back(leaf.rowCount);
    }
    if ((tree.left.size() + 1) / 2 >= limits.maxLeafCount || leaves[0].depth >= limits.maxDepth)
      return;
    splitter.findSplits(parent, leaves);
    std::ranges::copy_if(leaves, std::back_inserter(splittableLeaves),
                         [](const Leaf& leaf) { return leaf.split.feature != kNone; });
  };
  const auto computeGain = [&](const Leaf& leaf) {
    return leaf.split.score - regularization.computeScore(leaf.totals);
  };

  addLeaves(kNone, {&root, 1});
  for (u32 leafCount = 1; leafCount < limits.maxLeafCount && !splittableLeaves.empty();
       ++leafCount) {
    task.checkCancelled();
    if (limits.maxLeafCount != kNone)
      std::swap(*std::ranges::max_element(splittableLeaves, {}, computeGain),
                splittableLeaves.back());
    const Leaf leaf = splittableLeaves.back();
    splittableLeaves.pop_back();
    const auto& [node, depth, rowCount, totals, split] = leaf;
    const auto left = static_cast<u32>(tree.left.size());
    const u32 lowerCount = splitter.partitionRows(leaf, left);
    tree.feature[node] = split.feature;
    tree.left[node] = left;
    tree.value[node] = columns[split.feature].computeThreshold(split.lowerBin, split.upperBin);
    std::array<Leaf, 2> children{
        {{left, depth + 1, lowerCount, split.lower},
         {left + 1, depth + 1, rowCount - lowerCount, totals - split.lower}}};
    addLeaves(node, children);
  }
  return tree;
}

}  // namespace tsgn
