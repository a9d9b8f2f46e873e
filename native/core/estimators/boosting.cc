// Histogram-based gradient boosting with the logistic loss and Newton leaf values. Each tree
// samples features uniformly and rows in proportion to |gradient|, and grows best-first on
// gradients and Hessians that are quantized to integers.
//
// Requires 0/1 labels and at most 128 leaves. Time per tree: O(sampled rows * sampled features *
// depth + leaves * (rows + sampled features * bins)). Memory: O(rows * features) bytes, plus
// O(leaves * sampled features * bins) for histograms.

#include "estimators/boosting.h"

#include <bit>
#include <numeric>

#include "estimators/histogram_search.h"
#include "runtime/random.h"
#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr u32 kMaxBoostedLeafCount = 128;  // a node index must fit in one byte
constexpr size_t kRowBlockSize = 8192;     // the node indices of a block fit in the L1 cache

// Returns 1 / (1 + e^-x) with an error below 1e-5. Unlike std::exp, it vectorizes and gives
// identical bits on every platform.
TSGN_INLINE inline float approximateLogistic(float x) {
  // Positive floats are ordered like their bit patterns, and an integer clamp needs no branch.
  const auto bits = std::bit_cast<std::int32_t>((x * -1.442695F) + 127);
  const auto power = std::bit_cast<float>(
      std::clamp(bits, std::bit_cast<std::int32_t>(87.0F), std::bit_cast<std::int32_t>(167.0F)));
  const auto exponent = static_cast<std::int32_t>(power);
  const float fraction = power - static_cast<float>(exponent);
  const float polynomial =
      1 + (fraction *
           (0.69304F + (fraction * (0.24128F + (fraction * (0.05224F + (fraction * 0.01343F)))))));
  return 1 / (1 + (std::bit_cast<float>(exponent << 23) * polynomial));
}

TSGN_INLINE inline float getMagnitude(float gradient) {
  return std::max(std::abs(gradient), 1e-20F);
}

class Booster {
 public:
  Booster(Task& task, const Matrix& rows, span<const u8> labels, span<const double> weights,
          const BoostingOptions& options)
      : task_(task),
        options_(options),
        columns_(binColumns(task, rows, options.binCount)),
        search_(task, columns_, options.binCount, options.limits.maxLeafCount),
        labels_(labels.begin(), labels.end()),
        weights_(weights.begin(), weights.end()),
        logOdds_(labels.size()),
        gradients_(labels.size()),
        hessians_(labels.size()),
        nodes_(labels.size()),
        isSampled_(labels.size(), 1),
        totals_(labels.size()),
        features_(rows.width()) {
    std::iota(features_.begin(), features_.end(), 0U);
  }

  void addLogOdds(double logOdds) {
    for (float& value : logOdds_) value += static_cast<float>(logOdds);
  }

  Trees addTree(Random random) {
    std::vector<double> gradientSums((labels_.size() + kRowBlockSize - 1) / kRowBlockSize);
    forEachRowBlock([&](size_t begin, size_t end) {
      gradientSums[begin / kRowBlockSize] = computeDerivatives(begin, end);
    });
    const double scale =
        sampleRows(std::accumulate(gradientSums.begin(), gradientSums.end(), 1e-6), random);
    const Regularization regularization{(options_.regularization.ridge * scale) + 1,
                                        options_.regularization.minLeafWeight * scale};
    const Leaf root =
        search_.startTree(isSampled_, totals_, sampleFeatures(random), regularization);
    Trees tree = growTree(task_, columns_, root, options_.limits, regularization, search_);
    for (size_t node = 0; node < tree.left.size(); ++node) {
      if (tree.left[node] == 0) tree.value[node] *= options_.learningRate;
    }
    forEachRowBlock([&](size_t begin, size_t end) { addTreeOutputs(tree, begin, end); });
    return tree;
  }

 private:
  template <class Body>
  void forEachRowBlock(const Body& body) {
    parallelForBlocks(task_, labels_.size(), kRowBlockSize, body);
  }

  // Returns the sum of |gradient|.
  double computeDerivatives(size_t begin, size_t end) {
    runVectorized([begin, end, logOdds = logOdds_.data(), labels = labels_.data(),
                   weights = weights_.data(), gradients = gradients_.data(),
                   hessians = hessians_.data()] {
      for (size_t row = begin; row < end; ++row) hessians[row] = approximateLogistic(logOdds[row]);
      for (size_t row = begin; row < end; ++row) {
        const float probability = hessians[row];
        gradients[row] = (labels[row] - probability) * weights[row];
        hessians[row] = probability * (1 - probability) * weights[row];
      }
    });
    double gradientSum = 0;
    for (size_t row = begin; row < end; ++row) gradientSum += std::abs(gradients_[row]);
    return gradientSum;
  }

  // Samples each row with probability min(1, |gradient| / cutoff), and weights it by the inverse of
  // that probability. Returns the scale factor that quantized the totals.
  double sampleRows(double gradientSum, Random& random) {
    const size_t rowCount = labels_.size();
    // Hessian <= |gradient|, and reweighting adds at most `cutoff` per row, so sums stay <= 2^30.
    const double targetCount = options_.rowFraction * static_cast<double>(rowCount);
    const auto cutoff =
        static_cast<float>(options_.rowFraction < 1 ? gradientSum / targetCount : 0);
    const auto scale =
        static_cast<float>(0x1p30 / (gradientSum + (cutoff * static_cast<double>(rowCount))));
    forEachRowBlock([&](size_t begin, size_t end) {
      runVectorized(
          [=, gradients = gradients_.data(), hessians = hessians_.data(), totals = totals_.data()] {
            for (size_t row = begin; row < end; ++row) {
              const float factor = scale * std::max(1.0F, cutoff / getMagnitude(gradients[row]));
              totals[row] = {static_cast<std::int32_t>(gradients[row] * factor),
                             static_cast<std::int32_t>(hessians[row] * factor)};
            }
          });
      if (cutoff == 0) return;
      Random blockRandom = random;
      blockRandom.discard(begin);
      u8* const isSampled = isSampled_.data();
      const float* const gradients = gradients_.data();
      for (size_t row = begin; row < end; ++row) {
        const float threshold = static_cast<float>(blockRandom.nextDouble()) * cutoff;
        isSampled[row] = threshold < getMagnitude(gradients[row]) ? 1 : 0;
      }
    });
    if (cutoff > 0) random.discard(rowCount);
    // A tree needs a row.
    if (std::ranges::find(isSampled_, 1) == isSampled_.end()) isSampled_.back() = 1;
    return scale;
  }

  span<const u32> sampleFeatures(Random& random) {
    const auto featureCount = static_cast<u32>(features_.size());
    const auto sampledCount = static_cast<u32>(std::ceil(options_.featureFraction * featureCount));
    for (u32 i = 0; i < sampledCount; ++i)
      std::swap(features_[i], features_[i + random.nextBelow(featureCount - i)]);
    return span(features_).first(sampledCount);
  }

  // Adds the output of `tree` to the log-odds of rows [begin, end). Testing every row against every
  // split vectorizes over bytes, and is faster than one traversal per row.
  void addTreeOutputs(const Trees& tree, size_t begin, size_t end) {
    std::fill_n(&nodes_[begin], end - begin, 0);
    std::array<float, size_t{2} * kMaxBoostedLeafCount> outputs{};
    for (size_t node = 0; node < tree.left.size(); ++node) {
      outputs[node] = tree.left[node] == 0 ? static_cast<float>(tree.value[node]) : 0;
      if (tree.left[node] == 0) continue;
      const BinnedColumn& column = columns_[tree.feature[node]];
      runVectorized([&] {
        u8* __restrict nodes = nodes_.data();
        const u8* __restrict bins = column.bins.data();
        const auto parent = static_cast<u8>(node);
        const auto left = static_cast<u8>(tree.left[node]);
        const u8 lastLowerBin = column.findBin(tree.value[node]);
        for (size_t row = begin, last = end; row < last; ++row) {
          const auto child = static_cast<u8>(left + (bins[row] > lastLowerBin ? 1 : 0));
          nodes[row] = nodes[row] == parent ? child : nodes[row];
        }
      });
    }
    for (size_t row = begin; row < end; ++row) logOdds_[row] += outputs[nodes_[row]];
  }

  Task& task_;
  BoostingOptions options_;
  std::vector<BinnedColumn> columns_;
  HistogramSearch search_;
  std::vector<float> labels_, weights_, logOdds_, gradients_, hessians_;
  std::vector<u8> nodes_, isSampled_;
  std::vector<Totals> totals_;
  std::vector<u32> features_;
};

void checkRowWeights(span<const double> weights, size_t rowCount) {
  if (weights.size() != rowCount) {
    throw Error("INVALID_ARGUMENT", "weights must have one element per row: expected " +
                                        std::to_string(rowCount) + ", received " +
                                        std::to_string(weights.size()) + ".");
  }
  for (size_t row = 0; row < rowCount; ++row) {
    if (weights[row] >= 0 && weights[row] < 1e9) continue;
    throw Error("INVALID_ARGUMENT", "weights[" + std::to_string(row) +
                                        "] must be at least 0 and below 1e9, received " +
                                        formatElement(weights[row]) + ".");
  }
}

}  // namespace

Trees fitBoostedTrees(Task& task, const Matrix& rows, span<const u8> labels,
                      span<const double> weights, const BoostingOptions& options, u64 seed) {
  const auto isFraction = [](double value) { return value > 0 && value <= 1; };
  checkLabels(rows, labels);
  checkRowWeights(weights, labels.size());
  require(options.treeCount > 0 && options.limits.maxLeafCount > 0 &&
              options.limits.maxLeafCount <= kMaxBoostedLeafCount &&
              isFraction(options.learningRate) && isFraction(options.featureFraction) &&
              isFraction(options.rowFraction) && options.regularization.ridge >= 0 &&
              options.regularization.minLeafWeight >= 0,
          "A field of BoostingOptions is out of range.");
  std::array<double, 2> labelWeights{1e-3, 1e-3};
  for (size_t row = 0; row < labels.size(); ++row) labelWeights[labels[row]] += weights[row];
  const double prior = std::log(labelWeights[1] / labelWeights[0]);

  Booster booster(task, rows, labels, weights, options);
  booster.addLogOdds(prior);
  Trees ensemble{.roots = {0}, .feature = {0}, .left = {0}, .value = {prior}, .cover = {1}};
  task.addTotalWork(options.treeCount);
  for (size_t tree = 0; tree < options.treeCount; ++tree) {
    task.checkCancelled();
    ensemble.append(booster.addTree(Random(seed, tree)));
    task.addCompletedWork(1);
  }
  return ensemble;
}

}  // namespace tsgn
