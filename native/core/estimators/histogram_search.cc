// Split search with histogram subtraction: only the smaller of two sibling leaves is accumulated,
// and the larger one's prefix sums are the parent's minus the smaller one's. Splits are scored in
// single precision, and those near the maximum again in double precision. Totals are integers, so
// the result does not depend on the thread count.
//
// Requires a call of startTree before each tree, which takes O(features * rows) time. Time per
// split: O(features * (rows of the smaller leaf + bins)), plus that of LeafRows. Memory: O(features
// * rows) bytes, plus O((leaves + threads) * features * bins).

#include "estimators/histogram_search.h"

#include <bit>
#include <cstring>

#include "runtime/prefetch.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr size_t kBlockWidth = HistogramSearch::kBlockSize;
constexpr size_t kTotalsWords = sizeof(Totals) / sizeof(u32);
constexpr size_t kPrefetchRowCount = 32;
constexpr size_t kPackedChunkRowCount = 1024;  // a chunk's records stay in the cache
// From this many rows, threads divide a leaf's rows instead of its features.
constexpr size_t kMinLargeRowCount = 8192;
constexpr size_t kMinPartRowCount = 1024;
// Dispatching a block to another thread costs about as much as accumulating this many rows.
constexpr size_t kMinParallelRowCount = 256;
// Exceeds the relative rounding error of a single-precision score.
constexpr double kScoreTolerance = 1e-5;

// Calls `body` on consecutive groups of `rows`, as spans of a constant size. Under the mitigation
// of speculative store bypass, a load waits for the addresses of all earlier stores, so a body
// should do the loads of its group before the stores.
template <size_t kSize, class Body>
TSGN_INLINE inline void forEachRowGroup(span<const u32> rows, const Body& body) {
  for (; rows.size() >= kSize; rows = rows.subspan(kSize)) body(rows.first<kSize>());
  for (; !rows.empty(); rows = rows.subspan(1)) body(rows.first<1>());
}

// Writes the approximate score of a split after each element of `prefixSums`, or 0 if the split is
// not allowed, and returns the maximum. `minLeafWeight` must be below the leaf's weight.
float estimateScores(span<const Totals> prefixSums, Totals leafTotals,
                     Regularization regularization, float* scores) {
  const auto ridge = static_cast<float>(regularization.ridge);
  const auto minWeight = static_cast<std::int32_t>(regularization.minLeafWeight);
  std::int32_t maxScoreBits = 0;
  runVectorized([=, &maxScoreBits]() TSGN_INLINE {
    const auto estimateScore = [=](std::int32_t sum, std::int32_t weight) {
      return static_cast<float>(sum) * static_cast<float>(sum) /
             (static_cast<float>(weight) + ridge);
    };
    // Non-negative floats are ordered like their bit patterns, and an integer maximum vectorizes.
    std::int32_t maxBits = 0;
    for (size_t index = 0; index < prefixSums.size(); ++index) {
      const auto [sum, weight] = prefixSums[index].unpack();
      const std::int32_t upperSum = leafTotals.unpack().first - sum;
      const std::int32_t upperWeight = leafTotals.unpack().second - weight;
      const float score = estimateScore(sum, weight) + estimateScore(upperSum, upperWeight);
      const std::int32_t bits = std::bit_cast<std::int32_t>(score) &
                                -std::int32_t{std::min(weight, upperWeight) > minWeight};
      scores[index] = std::bit_cast<float>(bits);
      maxBits = std::max(maxBits, bits);
    }
    maxScoreBits = maxBits;
  });
  return std::bit_cast<float>(maxScoreBits);
}

// Replaces `histogram` with its inclusive prefix sums, and subtracts them from `sibling` if it is
// not null.
void convertToPrefixSums(span<Totals> histogram, Totals* sibling) {
  runVectorized([=]() TSGN_INLINE {
    std::array<Totals, kBlockWidth> sums{};
    for (size_t offset = 0; offset < histogram.size(); offset += kBlockWidth) {
      for (size_t lane = 0; lane < kBlockWidth; ++lane) sums[lane] += histogram[offset + lane];
      for (size_t lane = 0; lane < kBlockWidth; ++lane) histogram[offset + lane] = sums[lane];
    }
    if (sibling == nullptr) return;
    std::transform(sibling, sibling + histogram.size(), histogram.begin(), sibling, std::minus{});
  });
}

}  // namespace

HistogramSearch::HistogramSearch(Task& task, span<const BinnedColumn> columns, size_t binCount,
                                 size_t maxLeafCount)
    : task_(task),
      columns_(columns),
      leafRows_(task, columns[0].bins.size(), maxLeafCount),
      histogramSize_(binCount * kBlockWidth) {}

// An incomplete last block repeats its last feature, whose splits then lose every tie.
u32 HistogramSearch::getFeature(size_t block, size_t lane) const {
  return features_[std::min((block * kBlockWidth) + lane, features_.size() - 1)];
}

Totals* HistogramSearch::getPrefixSums(const Leaf& leaf, size_t block) {
  return &prefixSums_[((nodeSlots_[leaf.node] * blockSplits_.size()) + block) * histogramSize_];
}

size_t HistogramSearch::getRecordSize() const { return kTotalsWords + blockSplits_.size(); }

// Copies what a histogram needs of each of `rows` into one record, so that it is one cache miss.
void HistogramSearch::packRecords(span<const u32> rows, span<const Totals> totals) {
  const size_t recordSize = getRecordSize();
  u32* const records = records_.data();
  for (const u32 row : rows)
    std::memcpy(records + (row * recordSize), &totals[row], sizeof(Totals));
  for (size_t block = 0; block < blockSplits_.size(); ++block) {
    std::array<const u8*, kBlockWidth> bins{};
    for (size_t lane = 0; lane < kBlockWidth; ++lane)
      bins[lane] = columns_[getFeature(block, lane)].bins.data();
    forEachRowGroup<4>(rows, [&]<size_t kCount>(span<const u32, kCount> group) {
      std::array<u32*, kCount> targets;
      std::array<u32, kCount> words{};
      for (size_t k = 0; k < kCount; ++k) {
        targets[k] = records + (group[k] * recordSize) + kTotalsWords + block;
        for (size_t lane = 0; lane < kBlockWidth; ++lane)
          words[k] |= u32{bins[lane][group[k]]} << (8 * lane);
      }
      for (size_t k = 0; k < kCount; ++k) *targets[k] = words[k];
    });
  }
}

Leaf HistogramSearch::startTree(span<const u8> isSampled, span<const Totals> totals,
                                span<const u32> features, Regularization regularization) {
  features_ = features;
  regularization_ = regularization;
  blockSplits_.resize((features.size() + kBlockWidth - 1) / kBlockWidth);
  records_.resize(totals.size() * getRecordSize());
  leafRows_.startTree(isSampled.data());
  const span<const u32> rows = leafRows_.listRows(0);
  parallelForBlocks(task_, rows.size(), kPackedChunkRowCount, [&](size_t begin, size_t end) {
    packRecords(rows.subspan(begin, end - begin), totals);
  });
  Leaf root{.rowCount = static_cast<u32>(rows.size()), .totals = {}};
  for (const u32 row : rows) root.totals += totals[row];
  return root;
}

u32 HistogramSearch::partitionRows(const Leaf& leaf, u32 left) {
  return leafRows_.partition(leaf.node, left, columns_[leaf.split.feature].bins.data(),
                             static_cast<u8>(leaf.split.lowerBin));
}

// Writes the histograms of `rows` for the blocks [begin, end). `histograms` starts at block 0.
void HistogramSearch::accumulate(span<const u32> rows, size_t begin, size_t end,
                                 Totals* histograms) const {
  std::fill(histograms + (begin * histogramSize_), histograms + (end * histogramSize_), Totals{});
  const size_t recordSize = getRecordSize();
  const size_t histogramSize = histogramSize_;
  const u32* const records = records_.data();
  span<const u32> upcoming = rows.subspan(std::min(kPrefetchRowCount, rows.size()));
  forEachRowGroup<2>(rows, [&]<size_t kCount>(span<const u32, kCount> group) {
    std::array<const u32*, kCount> words;
    std::array<Totals, kCount> totals;
    for (size_t k = 0; k < kCount; ++k) {
      if (!upcoming.empty()) {
        prefetch(records + (upcoming[0] * recordSize));
        prefetch(records + (upcoming[0] * recordSize) + kTotalsWords + end - 1);
        upcoming = upcoming.subspan(1);
      }
      const u32* record = records + (group[k] * recordSize);
      std::memcpy(static_cast<void*>(&totals[k]), record, sizeof(Totals));
      words[k] = record + kTotalsWords;
    }
    Totals* histogram = histograms + (begin * histogramSize);
    for (size_t block = begin; block < end; ++block, histogram += histogramSize) {
      std::array<u64, kCount> bins;
      for (size_t k = 0; k < kCount; ++k) bins[k] = words[k][block];
      for (size_t k = 0; k < kCount; ++k) {
        for (size_t lane = 0; lane < kBlockWidth; ++lane)
          histogram[(((bins[k] >> (8 * lane)) & 0xFF) * kBlockWidth) + lane] += totals[k];
      }
    }
  });
}

void HistogramSearch::accumulateLargeLeaf(span<const u32> rows, Totals* histograms) {
  const size_t size = blockSplits_.size() * histogramSize_;
  const size_t partCount = std::min<size_t>(task_.threadCount(), rows.size() / kMinPartRowCount);
  partialHistograms_.resize((partCount - 1) * size);
  parallelFor(task_, partCount, [&](size_t part, unsigned) {
    const size_t first = part * rows.size() / partCount;
    accumulate(rows.subspan(first, ((part + 1) * rows.size() / partCount) - first), 0,
               blockSplits_.size(),
               part == 0 ? histograms : &partialHistograms_[(part - 1) * size]);
  });
  for (size_t offset = 0; offset < partialHistograms_.size(); offset += size)
    std::transform(histograms, histograms + size, &partialHistograms_[offset], histograms,
                   std::plus{});
}

// Returns the best split on the features of `block`. It may return no split if the best one scores
// below `minScore`.
Split HistogramSearch::findSplit(const Leaf& leaf, size_t block, double minScore) {
  Split best;
  best.score = regularization_.computeScore(leaf.totals);
  if (leaf.totals.weight() <= 2 * regularization_.minLeafWeight) return best;
  const span<const Totals> prefixSums(getPrefixSums(leaf, block), histogramSize_);
  std::array<float, kMaxBinCount * kBlockWidth> scores;
  const float maxScore = estimateScores(prefixSums, leaf.totals, regularization_, scores.data());
  if (maxScore * (1 + kScoreTolerance) <= std::max(minScore, best.score)) return best;

  const auto threshold = static_cast<float>(maxScore * (1 - kScoreTolerance));
  for (size_t lane = 0; lane < kBlockWidth; ++lane) {
    for (size_t index = lane; index < prefixSums.size(); index += kBlockWidth) {
      if (scores[index] < threshold) continue;
      // The split is between the occupied bins at `index` and at `upperIndex`.
      const Totals lower = prefixSums[index];
      size_t upperIndex = index + kBlockWidth;
      while ((prefixSums[upperIndex] - lower).isEmpty()) upperIndex += kBlockWidth;
      const SplitCandidate candidate(lower, leaf.totals, regularization_);
      if (candidate.isBetterThan(best)) {
        best = {candidate.score(), getFeature(block, lane), static_cast<u32>(index / kBlockWidth),
                static_cast<u32>(upperIndex / kBlockWidth), lower};
      }
      index = upperIndex - kBlockWidth;
    }
  }
  return best;
}

void HistogramSearch::searchBlocks(span<const Leaf> leaves, const Leaf& smaller, size_t begin,
                                   size_t end) {
  const Leaf& larger = &smaller == leaves.data() ? leaves.back() : leaves.front();
  std::array<double, 2> maxScores{};
  for (size_t block = begin; block < end; ++block) {
    convertToPrefixSums({getPrefixSums(smaller, block), histogramSize_},
                        leaves.size() == 1 ? nullptr : getPrefixSums(larger, block));
    for (size_t child = 0; child < leaves.size(); ++child) {
      blockSplits_[block][child] = findSplit(leaves[child], block, maxScores[child]);
      maxScores[child] = std::max(maxScores[child], blockSplits_[block][child].score);
    }
  }
}

void HistogramSearch::findSplits(u32 parent, span<Leaf> leaves) {
  const Leaf& smaller = *std::ranges::min_element(leaves, {}, &Leaf::rowCount);
  const size_t blockCount = blockSplits_.size();
  const size_t newSlot = leaves.back().node / 2;
  nodeSlots_.resize(leaves.back().node + 1);
  for (const Leaf& leaf : leaves)
    nodeSlots_[leaf.node] = &leaf == &smaller ? newSlot : nodeSlots_[parent];
  prefixSums_.resize(std::max(prefixSums_.size(), (newSlot + 1) * blockCount * histogramSize_));

  const span<const u32> rows = leafRows_.listRows(smaller.node);
  const bool isLarge = rows.size() >= kMinLargeRowCount;
  if (isLarge) accumulateLargeLeaf(rows, getPrefixSums(smaller, 0));
  // Each part has the same range of blocks in every call, so their prefix sums stay in its cache.
  const size_t partCount = rows.size() + (histogramSize_ / kBlockWidth) < kMinParallelRowCount
                               ? 1
                               : std::min<size_t>(task_.threadCount(), blockCount);
  parallelFor(task_, partCount, [&](size_t part, unsigned) {
    const size_t begin = part * blockCount / partCount;
    const size_t end = (part + 1) * blockCount / partCount;
    if (!isLarge) accumulate(rows, begin, end, getPrefixSums(smaller, 0));
    searchBlocks(leaves, smaller, begin, end);
  });
  for (size_t child = 0; child < leaves.size(); ++child) {
    const auto getScore = [&](const auto& splits) { return splits[child].score; };
    leaves[child].split = (*std::ranges::max_element(blockSplits_, {}, getScore))[child];
  }
}

}  // namespace tsgn
