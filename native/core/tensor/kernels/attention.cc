// Scaled dot-product attention of each row over a short sequence of rows, and its gradient.
//
// Requires each sequence to have at least one key. Time: O(rows * sequence length * width).
// Memory: the outputs.

#include <algorithm>
#include <cmath>
#include <vector>

#include "tensor/kernels/kernel.h"
#include "tensor/kernels/lanes.h"

namespace tsgn {
namespace {

// Returns the number of keys before the first negative index, which as a u32 exceeds `rowCount`.
TSGN_INLINE inline size_t countKeys(const u32* sequence, size_t length, size_t rowCount) {
  size_t count = 0;
  while (count < length && sequence[count] < rowCount) ++count;
  return count;
}

// (queries, x, sequences) -> (for each row, the mean of x over its sequence, weighted by the
// softmax of the scaled products with its query; those weights).
void computeAttention(KernelCall& call) {
  const auto queries = call[0].getRows();
  const auto x = call[1].getRows();
  const auto sequences = call[2].getRows<u32>();
  requireShapes(queries.size() == x.size() && sequences.count == x.count);
  const auto result = call.allocateLike(0, call[1]);
  const auto weights = call.allocateLike(1, call[2]);
  const float scale = 1 / std::sqrt(static_cast<float>(x.width));
  runWithWidth(x.width, [=](auto width) TSGN_INLINE {
    const auto getKey = [&](size_t row, size_t key)
                            TSGN_INLINE { return x.data + (sequences[row][key] * size_t{width}); };
    for (size_t row = 0; row < x.count; ++row) {
      const size_t keyCount = countKeys(sequences[row], sequences.width, x.count);
      float* scores = weights[row];
      float max = -std::numeric_limits<float>::infinity();
      for (size_t key = 0; key < keyCount; ++key) {
        scores[key] = dotRows(width, queries[row], getKey(row, key));
        max = std::max(max, scores[key]);
      }
      for (size_t key = 0; key < sequences.width; ++key) {
        scores[key] = key < keyCount ? scores[key] - max : 0;
      }
    }
    forEachColumnGroup(weights.size(), [&](auto columns) TSGN_INLINE {
      columns.store(weights.data, computeExp(columns.load(weights.data) * scale));
    });
    for (size_t row = 0; row < x.count; ++row) {
      const size_t keyCount = countKeys(sequences[row], sequences.width, x.count);
      float* rowWeights = weights[row];
      float total = 0;
      for (size_t key = 0; key < keyCount; ++key) total += rowWeights[key];
      const float inverseTotal = 1 / total;
      for (size_t key = 0; key < keyCount; ++key) rowWeights[key] *= inverseTotal;
      forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
        auto sum = columns.getZero();
        for (size_t key = 0; key < keyCount; ++key)
          sum += columns.load(getKey(row, key)) * rowWeights[key];
        columns.store(result[row], sum);
      });
    }
  });
}

// (the gradient of computeAttention's result, that result, its weights, queries, x, sequences) ->
// (the gradient of queries, the gradient of x).
void differentiateAttention(KernelCall& call) {
  const auto gradient = call[0].getRows();
  const auto attended = call[1].getRows();
  const auto weights = call[2].getRows();
  const auto queries = call[3].getRows();
  const auto x = call[4].getRows();
  const auto sequences = call[5].getRows<u32>();
  requireShapes(gradient.size() == x.size() && attended.size() == x.size() &&
                queries.size() == x.size() && sequences.count == x.count &&
                weights.size() == sequences.size());
  const auto queryGradient = call.allocateLike(0, call[3]);
  const auto xGradient = call.allocateLike(1, call[4]);
  std::fill_n(xGradient.data, xGradient.size(), 0.0F);
  const float scale = 1 / std::sqrt(static_cast<float>(x.width));
  std::vector<float> storage(sequences.width);
  runWithWidth(x.width, [=, scoreGradients = storage.data()](auto width) TSGN_INLINE {
    for (size_t row = 0; row < x.count; ++row) {
      const u32* keys = sequences[row];
      const size_t keyCount = countKeys(keys, sequences.width, x.count);
      const float mean = dotRows(width, gradient[row], attended[row]);
      for (size_t key = 0; key < keyCount; ++key) {
        scoreGradients[key] =
            scale * weights[row][key] * (dotRows(width, gradient[row], x[keys[key]]) - mean);
      }
      forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
        const auto resultGradient = columns.load(gradient[row]);
        const auto query = columns.load(queries[row]);
        auto sum = columns.getZero();
        for (size_t key = 0; key < keyCount; ++key) {
          const size_t start = keys[key] * size_t{width};
          sum += columns.load(x.data + start) * scoreGradients[key];
          columns.add(xGradient.data + start,
                      (resultGradient * weights[row][key]) + (query * scoreGradients[key]));
        }
        columns.store(queryGradient[row], sum);
      });
    }
  });
}

constexpr std::array kAttentionKernels{
    Kernel{"SequenceAttention", computeAttention},
    Kernel{"SequenceAttentionGradient", differentiateAttention},
};

}  // namespace

span<const Kernel> listAttentionKernels() { return kAttentionKernels; }

}  // namespace tsgn
