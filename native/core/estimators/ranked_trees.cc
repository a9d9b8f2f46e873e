// Ensemble prediction with one SIMD byte lane per row. Each value is replaced by its rank among the
// feature's thresholds, which fits in a byte. Every split is then evaluated for all the rows,
// bottom up: it selects, per lane, the leaf number of one of its children.
//
// Requires valid trees. Time per block of rows: O(nodes) vector operations, plus O(rows * (features
// + trees)). Memory: O(nodes), plus 64 bytes per feature during a call.

#include "estimators/ranked_trees.h"

#include <bit>

#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr size_t kMaxRankedLeafCount = 128;
constexpr size_t kMaxRankedThresholdCount = 255;

// Ranks are offset, because x86 before AVX-512 compares only signed bytes.
std::int8_t encodeRank(u32 rank) { return static_cast<std::int8_t>(rank ^ 0x80U); }

u32 countThresholdsBelow(span<const double> thresholds, double value) {
  return std::ranges::lower_bound(thresholds, value) - thresholds.begin();
}

// Sets each lane of `result` to that of `right` if `ranks` exceeds `rank`, else to that of `left`.
TSGN_INLINE inline void selectLeaves(const std::int8_t* __restrict ranks, std::int8_t rank,
                                     const std::int8_t* __restrict left,
                                     const std::int8_t* __restrict right,
                                     std::int8_t* __restrict result) {
  for (size_t i = 0; i < RankedTrees::kBlockRowCount; ++i) {
    const std::int8_t leftLeaf = left[i];
    const std::int8_t rightLeaf = right[i];
    result[i] = ranks[i] > rank ? rightLeaf : leftLeaf;
  }
}

}  // namespace

std::optional<RankedTrees> RankedTrees::create(const Trees& trees, size_t featureCount) {
  RankedTrees ranked;
  for (std::vector<double>& exact : trees.listThresholds(featureCount)) {
    if (exact.size() > kMaxRankedThresholdCount) return std::nullopt;
    std::vector<float> rounded(exact.size());
    std::ranges::transform(exact, rounded.begin(),
                           [](double threshold) { return static_cast<float>(threshold); });
    exact.push_back(std::numeric_limits<double>::infinity());
    ranked.thresholds_.push_back({std::move(exact), std::move(rounded)});
  }
  for (const u32 root : trees.roots) {
    if (!ranked.appendTree(trees, root)) return std::nullopt;
  }
  return ranked;
}

bool RankedTrees::appendTree(const Trees& trees, u32 root) {
  std::vector<u32> levelOrder{root};
  for (size_t index = 0; index < levelOrder.size(); ++index) {
    if (levelOrder.size() >= 2 * kMaxRankedLeafCount) return false;
    const u32 left = trees.left[levelOrder[index]];
    if (left != 0) levelOrder.insert(levelOrder.end(), {left, left + 1});
  }
  const auto firstOutput = static_cast<u32>(outputs_.size());
  const size_t firstSplit = splits_.size();
  std::vector<u8> slots(levelOrder.size());
  // In reverse level order, the children of each split are the last two nodes without a parent.
  size_t childIndex = levelOrder.size();
  for (size_t index = levelOrder.size(); index-- > 0;) {
    const u32 node = levelOrder[index];
    if (trees.left[node] == 0) {
      slots[index] = outputs_.size() - firstOutput;
      outputs_.push_back(trees.value[node]);
      continue;
    }
    childIndex -= 2;
    slots[index] = kMaxRankedLeafCount + splits_.size() - firstSplit;
    const u32 feature = trees.feature[node];
    splits_.push_back(
        {feature, encodeRank(countThresholdsBelow(thresholds_[feature].exact, trees.value[node])),
         slots[childIndex], slots[childIndex + 1], slots[index]});
  }
  trees_.push_back({static_cast<u32>(splits_.size()), firstOutput, slots[0]});
  return true;
}

TSGN_INLINE inline void RankedTrees::rankFeature(size_t feature, span<const double> rows,
                                                 Lanes& ranks) const {
  const span<const double> exact = thresholds_[feature].exact;
  const size_t width = thresholds_.size();
  alignas(64) std::array<double, kBlockRowCount> values;  // NOLINT(*-member-init): set below
#pragma GCC unroll 8
  for (size_t i = 0; i < kBlockRowCount; ++i) values[i] = rows[(i * width) + feature];
  u64 varyingBits = 0;
  for (const double value : values)
    varyingBits |= std::bit_cast<u64>(value) ^ std::bit_cast<u64>(values[0]);
  if (varyingBits == 0) {
    ranks.values.fill(encodeRank(countThresholdsBelow(exact, values[0])));
    return;
  }

  // Floats have twice as many lanes. Rounding is monotonic, so a count can only be too low, and
  // only if a value rounds to the same float as a smaller threshold.
  constexpr size_t kPartSize = kBlockRowCount / 2;
  alignas(64) std::array<u32, kBlockRowCount> counts;  // NOLINT(*-member-init): set below
  for (size_t first = 0; first < kBlockRowCount; first += kPartSize) {
    std::array<u32, kPartSize> partCounts{};
    for (const float threshold : thresholds_[feature].rounded) {
      for (size_t i = 0; i < kPartSize; ++i)
        partCounts[i] += static_cast<float>(values[first + i]) > threshold ? 1 : 0;
    }
    std::ranges::copy(partCounts, counts.begin() + first);
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < kBlockRowCount; ++i) {
    if (exact[counts[i]] < values[i]) [[unlikely]]
      counts[i] = countThresholdsBelow(exact, values[i]);
  }
  for (size_t i = 0; i < kBlockRowCount; ++i) ranks.values[i] = encodeRank(counts[i]);
}

std::array<double, RankedTrees::kBlockRowCount> RankedTrees::sumOutputs(
    span<const double> rows) const {
  require(rows.size() == kBlockRowCount * thresholds_.size(), "rows must be one complete block.");
  std::vector<Lanes> ranks(thresholds_.size());
  std::vector<Lanes> slots(2 * kMaxRankedLeafCount);
  std::array<double, kBlockRowCount> sums{};
  runVectorized([&] {
    Lanes* const rankLanes = ranks.data();
    Lanes* const slotLanes = slots.data();
    for (size_t feature = 0; feature < ranks.size(); ++feature) {
      if (!thresholds_[feature].rounded.empty()) rankFeature(feature, rows, rankLanes[feature]);
    }
    for (size_t leaf = 0; leaf < kMaxRankedLeafCount; ++leaf)
      slotLanes[leaf].values.fill(static_cast<std::int8_t>(leaf));
    const Split* split = splits_.data();
    for (const Tree tree : trees_) {
      for (const Split* const end = splits_.data() + tree.splitEnd; split < end; ++split) {
        selectLeaves(rankLanes[split->feature].values.data(), split->rank,
                     slotLanes[split->leftSlot].values.data(),
                     slotLanes[split->rightSlot].values.data(),
                     slotLanes[split->resultSlot].values.data());
      }
      const double* const outputs = outputs_.data() + tree.firstOutput;
      const auto& leaves = slotLanes[tree.rootSlot].values;
#pragma GCC unroll 16
      for (size_t i = 0; i < kBlockRowCount; ++i) sums[i] += outputs[static_cast<u8>(leaves[i])];
    }
  });
  return sums;
}

std::vector<double> RankedTrees::sumOutputs(Task& task, const Matrix& rows) const {
  std::vector<double> sums(rows.rowCount());
  parallelForBlocks(task, rows.rowCount(), kBlockRowCount, [&](size_t begin, size_t end) {
    span<const double> block =
        rows.values().subspan(begin * rows.width(), (end - begin) * rows.width());
    std::vector<double> padded;
    if (end - begin < kBlockRowCount) {
      padded.assign(block.begin(), block.end());
      padded.resize(kBlockRowCount * rows.width());
      block = padded;
    }
    const auto blockSums = sumOutputs(block);
    std::ranges::copy(span(blockSums).first(end - begin), span(sums).subspan(begin).begin());
  });
  return sums;
}

}  // namespace tsgn
