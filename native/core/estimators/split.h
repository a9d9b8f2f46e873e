#pragma once

// The split criterion of the forest and of boosting: maximize the sum over both children of sum^2 /
// (weight + ridge). For 0/1 targets this is the Gini criterion, and for gradients and Hessians it
// is the Newton gain.
//
// Requires all sums and weights to be below 2^31 in magnitude. Each candidate takes O(1) time.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/simd.h"
#include "runtime/types.h"

namespace tsgn {

// An alignment of 4 makes a row index with its totals 12 bytes instead of 16.
#pragma pack(push, 4)

// A signed sum and a weight, each below 2^31, in one 64-bit word, so that a histogram update is one
// addition. Integer addition also makes each total independent of the order of its terms. A leaf's
// output is the sum over the weight.
class Totals {
 public:
  Totals() = default;
  Totals(std::int32_t sum, std::int32_t weight) : word_((std::int64_t{sum} << 32) + weight) {}

  // Returns the sum and the weight.
  [[nodiscard]] std::pair<std::int32_t, std::int32_t> unpack() const {
    return {static_cast<std::int32_t>(word_ >> 32), static_cast<std::int32_t>(word_)};
  }
  [[nodiscard]] double sum() const { return unpack().first; }
  [[nodiscard]] double weight() const { return unpack().second; }
  [[nodiscard]] bool isEmpty() const { return word_ == 0; }

  void operator+=(Totals other) { word_ += other.word_; }
  friend Totals operator+(Totals a, Totals b) {
    a += b;
    return a;
  }
  friend Totals operator-(Totals a, Totals b) {
    a.word_ -= b.word_;
    return a;
  }

 private:
  std::int64_t word_ = 0;
};

#pragma pack(pop)

// L2 regularization and the minimum weight of a leaf, both in the units of Totals::weight.
struct Regularization {
  double ridge = 0;
  double minLeafWeight = 0;

  [[nodiscard]] double computeOutput(Totals totals) const {
    return totals.sum() / (totals.weight() + ridge);
  }
  [[nodiscard]] double computeScore(Totals totals) const {
    return totals.sum() * computeOutput(totals);
  }
};

// A split that sends bins up to `lowerBin` to the left child, and bins from `upperBin` to the
// right.
struct Split {
  double score = -1;  // the sum of the scores of both children
  u32 feature = kNone;
  u32 lowerBin = 0;
  u32 upperBin = 0;
  Totals lower;  // the totals of the left child
};

// The score of dividing a leaf in two, as a fraction, so that a comparison needs no division.
struct SplitCandidate {
  double numerator;
  double denominator;
  bool isAllowed;

  TSGN_INLINE SplitCandidate(Totals lower, Totals leafTotals, Regularization regularization) {
    const Totals upper = leafTotals - lower;
    const double lowerWeight = lower.weight() + regularization.ridge;
    const double upperWeight = upper.weight() + regularization.ridge;
    numerator =
        (lower.sum() * lower.sum() * upperWeight) + (upper.sum() * upper.sum() * lowerWeight);
    denominator = lowerWeight * upperWeight;
    isAllowed = std::min(lower.weight(), upper.weight()) > regularization.minLeafWeight;
  }

  [[nodiscard]] double score() const { return numerator / denominator; }
  [[nodiscard]] bool isBetterThan(const Split& split) const {
    return numerator > split.score * denominator && isAllowed;
  }
};

// Evaluates every split on one feature, and updates `best` with each improvement.
class SplitScanner {
 public:
  SplitScanner(u32 feature, Totals leafTotals, Regularization regularization, Split& best)
      : feature_(feature), leafTotals_(leafTotals), regularization_(regularization), best_(best) {}

  // Must be called for the occupied bins in ascending order.
  void addBin(u32 bin, Totals totals) {
    const SplitCandidate candidate(lower_, leafTotals_, regularization_);
    if (candidate.isBetterThan(best_))
      best_ = {candidate.score(), feature_, previousBin_, bin, lower_};
    lower_ += totals;
    previousBin_ = bin;
  }

 private:
  u32 feature_;
  Totals leafTotals_;
  Regularization regularization_;
  Split& best_;
  Totals lower_;
  u32 previousBin_ = 0;
};

}  // namespace tsgn
