// The inner loop of skip-gram: for each update, a dot product and a tabulated sigmoid per target,
// then one fused pass that adds the gradients to the input and output rows.
//
// Requires both tables to have equal dimensions, and no other thread to write the queued rows. Time
// per update: O(targets * dimensions). Memory: about 10 kB per queue.

#include "embed/sgd_update_queue.h"

#include <cmath>

#include "runtime/simd.h"

namespace tsgn {
namespace {

using FloatLine = float __attribute__((vector_size(64), aligned(64), may_alias));

constexpr float kMaxLogit = 6;
constexpr float kSigmoidSteps = 1024;
using SigmoidTable = std::array<float, static_cast<size_t>(kSigmoidSteps) + 1>;

const SigmoidTable& getSigmoidTable() {
  static const SigmoidTable table = [] {
    SigmoidTable values{};
    for (size_t i = 1; i < values.size(); ++i) {
      const double logit = (((static_cast<double>(i) + 0.5) / kSigmoidSteps * 2) - 1) * kMaxLogit;
      values[i] = static_cast<float>(1 / (1 + std::exp(-logit)));
    }
    values.back() = 1;
    return values;
  }();
  return table;
}

TSGN_INLINE inline float lookUpSigmoid(const SigmoidTable& table, float logit) {
  const float position = (logit * (kSigmoidSteps / 2 / kMaxLogit)) + (kSigmoidSteps / 2);
  // The order of the comparison operands maps NaN to index 0.
  const float nonNegative = position > 0 ? position : 0;
  return table[static_cast<int>(nonNegative < kSigmoidSteps ? nonNegative : kSigmoidSteps)];
}

TSGN_INLINE inline FloatLine* getCacheLines(const VectorTable& table, size_t row) {
  return reinterpret_cast<FloatLine*>(table.row(row).data());
}

// Uses kUnroll independent sums to hide the latency of addition. kUnroll must divide `lineCount`.
template <size_t kUnroll>
TSGN_INLINE inline float dotLines(const FloatLine* a, const FloatLine* b, size_t lineCount) {
  FloatLine sums[kUnroll];
  for (size_t k = 0; k < kUnroll; ++k) sums[k] = a[k] * b[k];
  for (size_t i = kUnroll; i < lineCount; i += kUnroll) {
    for (size_t k = 0; k < kUnroll; ++k) sums[k] += a[i + k] * b[i + k];
  }
  if constexpr (kUnroll == 4) sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  const auto eight = __builtin_shufflevector(sums[0], sums[0], 0, 1, 2, 3, 4, 5, 6, 7) +
                     __builtin_shufflevector(sums[0], sums[0], 8, 9, 10, 11, 12, 13, 14, 15);
  const auto four = __builtin_shufflevector(eight, eight, 0, 1, 2, 3) +
                    __builtin_shufflevector(eight, eight, 4, 5, 6, 7);
  const auto two = four + __builtin_shufflevector(four, four, 2, 3, 2, 3);
  return two[0] + two[1];
}

// Updates `input` and all `outputs` in one pass, each from the others' values before the step.
template <size_t kUnroll, SgdUpdateQueue::OutputMode kMode>
TSGN_INLINE inline void applyGradients(FloatLine* input, FloatLine* const* outputs,
                                       span<const float> gradients, size_t lineCount) {
  for (size_t i = 0; i < lineCount; i += kUnroll) {
    FloatLine before[kUnroll];
    FloatLine after[kUnroll];
    for (size_t k = 0; k < kUnroll; ++k) after[k] = before[k] = input[i + k];
    for (size_t t = 0; t < gradients.size(); ++t) {
      FloatLine* const output = outputs[t] + i;
      const float gradient = gradients[t];
      for (size_t k = 0; k < kUnroll; ++k) {
        const FloatLine value = output[k];
        after[k] += gradient * value;
        if constexpr (kMode == SgdUpdateQueue::OutputMode::Trainable)
          output[k] = value + (gradient * before[k]);
      }
    }
    for (size_t k = 0; k < kUnroll; ++k) input[i + k] = after[k];
  }
}

}  // namespace

template <size_t kUnroll, SgdUpdateQueue::OutputMode kMode>
TSGN_INLINE inline void SgdUpdateQueue::applyUpdates() const {
  constexpr u32 kPrefetchDistance = 4;
  const SigmoidTable& sigmoid = getSigmoidTable();
  const size_t lineCount =
      (inputs_.dimensions() + VectorTable::kLaneCount - 1) / VectorTable::kLaneCount;
  // The hardware prefetcher loads the rest of a row that has more than 8 cache lines.
  const auto prefetchRow = [prefetchCount = std::min<size_t>(lineCount, 8)](const FloatLine* row)
                               TSGN_INLINE {
                                 for (size_t i = 0; i < prefetchCount; i += kUnroll) {
                                   for (size_t k = 0; k < kUnroll; ++k)
                                     __builtin_prefetch(row + i + k);
                                 }
                               };
  FloatLine* rows[kMaxTargetCount];
  float gradients[kMaxTargetCount];
  u32 nextTarget = 0;
  u32 nextPrefetch = 0;
  for (u32 update = 0; update < updateCount_; ++update) {
    const Update upcoming = updates_[std::min(update + kPrefetchDistance, updateCount_ - 1)];
    prefetchRow(getCacheLines(inputs_, upcoming.input));
    for (; nextPrefetch < upcoming.targetEnd; ++nextPrefetch)
      prefetchRow(getCacheLines(outputs_, targets_[nextPrefetch] >> 1));

    FloatLine* const input = getCacheLines(inputs_, updates_[update].input);
    size_t rowCount = 0;
    for (; nextTarget < updates_[update].targetEnd; ++nextTarget, ++rowCount) {
      rows[rowCount] = getCacheLines(outputs_, targets_[nextTarget] >> 1);
      const float probability =
          lookUpSigmoid(sigmoid, dotLines<kUnroll>(input, rows[rowCount], lineCount));
      gradients[rowCount] =
          (static_cast<float>(targets_[nextTarget] & 1) - probability) * learningRate_;
    }
    applyGradients<kUnroll, kMode>(input, rows, {gradients, rowCount}, lineCount);
  }
}

void SgdUpdateQueue::flush() {
  const bool isUnrolled =
      (inputs_.dimensions() + VectorTable::kLaneCount - 1) / VectorTable::kLaneCount % 4 == 0;
  runVectorized([&]() TSGN_INLINE {
    if (mode_ == OutputMode::Trainable) {
      isUnrolled ? applyUpdates<4, OutputMode::Trainable>()
                 : applyUpdates<1, OutputMode::Trainable>();
    } else {
      isUnrolled ? applyUpdates<4, OutputMode::Frozen>() : applyUpdates<1, OutputMode::Frozen>();
    }
  });
  updateCount_ = 0;
  targetCount_ = 0;
}

}  // namespace tsgn
