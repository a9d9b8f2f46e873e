// Breiman's random forest on binned columns: a bootstrap sample for each tree, sqrt(features)
// candidate features for each split, the Gini criterion, and no depth limit.
//
// Requires treeCount > 0. Time per tree: O(rows * depth * sqrt(features)), and more where features
// are constant within a node. Memory: 1 byte per matrix element, O(rows) per thread, and O(rows)
// nodes per tree.

#include "estimators/forest.h"

#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "estimators/tree_grower.h"
#include "runtime/random.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

struct Example {
  Totals totals;
  u32 row;
};

std::vector<Example> sampleBootstrap(span<const u8> labels, Random& random) {
  const auto rowCount = static_cast<u32>(labels.size());
  std::vector<std::int32_t> drawCounts(rowCount);
  for (u32 i = 0; i < rowCount; ++i) ++drawCounts[random.nextBelow(rowCount)];
  std::vector<Example> examples(rowCount);
  size_t sampledCount = 0;
  for (u32 row = 0; row < rowCount; ++row) {
    examples[sampledCount] = {{drawCounts[row] * labels[row], drawCounts[row]}, row};
    sampledCount += drawCounts[row] > 0 ? 1 : 0;
  }
  examples.resize(sampledCount);
  return examples;
}

// A Splitter that keeps each leaf's examples contiguous, and draws features for each leaf until
// sqrt(featureCount) of them are non-constant in that leaf.
class RandomFeatureSearch final : public Splitter {
 public:
  RandomFeatureSearch(span<const BinnedColumn> columns, span<const u8> labels, Random random)
      : columns_(columns),
        random_(random),
        features_(columns.size()),
        examples_(sampleBootstrap(labels, random_)),
        scratch_(examples_.size()) {
    std::iota(features_.begin(), features_.end(), 0U);
  }

  [[nodiscard]] Leaf createRoot() const {
    Leaf root{.rowCount = static_cast<u32>(examples_.size()), .totals = {}};
    for (const Example& example : examples_) root.totals += example.totals;
    return root;
  }

  // Stable, so that rows stay in memory order, and branch-free, because the comparison is
  // unpredictable.
  u32 partitionRows(const Leaf& leaf, u32 /*left*/) override {
    const span<Example> examples = getExamples(leaf);
    const u8* bins = columns_[leaf.split.feature].bins.data();
    Example* const scratch = scratch_.data();
    u32 lowerCount = 0;
    u32 upperCount = 0;
    for (size_t first = 0; first < examples.size(); first += 64) {
      const span<const Example> group =
          examples.subspan(first, std::min<size_t>(64, examples.size() - first));
      u64 lowerMask = 0;
      for (size_t i = 0; i < group.size(); ++i)
        lowerMask |= static_cast<u64>(bins[group[i].row] <= leaf.split.lowerBin) << i;
      for (const Example example : group) {
        examples[lowerCount] = example;
        scratch[upperCount] = example;
        lowerCount += lowerMask & 1;
        upperCount += ~lowerMask & 1;
        lowerMask >>= 1;
      }
    }
    std::copy_n(scratch, upperCount, examples.data() + lowerCount);
    const u32 offset = nodeOffsets_[leaf.node];
    nodeOffsets_.push_back(offset);
    nodeOffsets_.push_back(offset + lowerCount);
    return lowerCount;
  }

  void findSplits(u32 /*parent*/, span<Leaf> leaves) override {
    const auto featureCount = static_cast<u32>(features_.size());
    const auto targetCount = static_cast<u32>(std::sqrt(featureCount));
    for (Leaf& leaf : leaves) {
      if (leaf.totals.sum() == 0 || leaf.totals.sum() == leaf.totals.weight()) continue;
      for (u32 drawnCount = 0, varyingCount = 0;
           drawnCount < featureCount && varyingCount < targetCount; ++drawnCount) {
        std::swap(features_[drawnCount],
                  features_[drawnCount + random_.nextBelow(featureCount - drawnCount)]);
        varyingCount += scanBins(leaf, features_[drawnCount]) > 1 ? 1 : 0;
      }
    }
  }

 private:
  span<Example> getExamples(const Leaf& leaf) {
    return span(examples_).subspan(nodeOffsets_[leaf.node], leaf.rowCount);
  }

  // Updates `leaf.split` with the best split on `feature`, and returns the number of occupied bins.
  // Most leaves are small, so a bit mask restricts the scan to those bins.
  int scanBins(Leaf& leaf, u32 feature) {
    std::array<u64, kMaxBinCount / 64> occupancy{};
    const u8* bins = columns_[feature].bins.data();
    for (const Example& example : getExamples(leaf)) {
      const u8 bin = bins[example.row];
      histogram_[bin] += example.totals;
      occupancy[bin / 64] |= u64{1} << (bin % 64);
    }
    SplitScanner scanner(feature, leaf.totals, {}, leaf.split);
    int occupiedCount = 0;
    for (u32 word = 0; word < occupancy.size(); ++word) {
      for (u64 bits = occupancy[word]; bits != 0; bits &= bits - 1, ++occupiedCount) {
        const u32 bin = (word * 64) + std::countr_zero(bits);
        scanner.addBin(bin, std::exchange(histogram_[bin], {}));
      }
    }
    return occupiedCount;
  }

  span<const BinnedColumn> columns_;
  Random random_;
  std::vector<u32> features_;
  std::vector<Example> examples_, scratch_;
  std::vector<u32> nodeOffsets_{0};  // the index of each node's first example
  std::array<Totals, kMaxBinCount> histogram_{};
};

}  // namespace

Trees fitForest(Task& task, const Matrix& rows, span<const u8> labels, size_t treeCount, u64 seed) {
  checkLabels(rows, labels);
  require(treeCount > 0, "treeCount must be positive.");
  const std::vector<BinnedColumn> columns = binColumns(task, rows, kMaxBinCount);
  std::vector<Trees> trees(treeCount);
  task.addTotalWork(treeCount);
  parallelFor(task, treeCount, [&](size_t tree, unsigned) {
    RandomFeatureSearch search(columns, labels, Random(seed, tree));
    trees[tree] = growTree(task, columns, search.createRoot(), {}, {}, search);
    task.addCompletedWork(1);
  });
  Trees forest;
  for (const Trees& tree : trees) forest.append(tree);
  forest.cover.clear();
  return forest;
}

}  // namespace tsgn
