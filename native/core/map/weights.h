#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "map/graph_index.h"
#include "runtime/simd.h"

namespace tsgn {

enum class Weight : u8 { Log10, Log1p, Mean, Minimum, None };

// Logarithmic weights are stored as 32-bit floats. Amounts reach 1e78 and require 64 bits.
enum class WeightType : u8 { Float32, Float64, None };

constexpr WeightType getWeightType(Variant variant, Weight weight) {
  if (weight == Weight::None) return WeightType::None;
  const bool isLogarithm = weight == Weight::Log10 || weight == Weight::Log1p;
  return isLogarithm && !hasAddressNodes(variant) ? WeightType::Float32 : WeightType::Float64;
}

// Returns `scale` * ln(x) for a positive, normal `x`, with an error of at most 2e-7 * max(1,
// |result|). It uses no branch or table, so loops that call it vectorize.
TSGN_INLINE inline float computeScaledLog(float x, float scale) {
  constexpr u32 kSqrtHalf = 0x3f3504f3;
  const u32 shifted = std::bit_cast<u32>(x) - kSqrtHalf;
  const auto exponent = static_cast<float>(static_cast<int>(shifted) >> 23);
  const auto mantissa = std::bit_cast<float>((shifted & 0x007fffffU) + kSqrtHalf);
  // log(m) = 2 atanh(s); the coefficients are a minimax fit for |s| < 0.1716.
  const float s = (mantissa - 1) / (mantissa + 1);
  const float square = s * s;
  const float series =
      (2.0F * scale) + (square * ((0.66653428F * scale) + (square * (0.41287474F * scale))));
  return (exponent * (0.69314718F * scale)) + (s * series);
}

// Computes the edge weights of one graph, one range of a node's successors at a time.
class EdgeWeightCalculator {
 public:
  EdgeWeightCalculator() = default;
  EdgeWeightCalculator(const GraphIndex& index, Weight weight, Arena& arena);

  // Writes the weights of the edges from `node` to the successors in `range` to `out`, for
  // WeightType::Float32.
  TSGN_INLINE void computeWeights(const GraphIndex& index, u32 node, Range range,
                                  float* __restrict out) const {
    if (halfAmounts_.empty()) {
      computeWeightsInDouble(index, node, range, out);
      return;
    }
    const auto nodeHalf = static_cast<float>(index.links.amount[node] / 2);
    const float* __restrict successorHalves = halfAmounts_.data() + range.begin;
    const size_t edgeCount = range.size();
    if (weight_ == Weight::Log10) {
      for (size_t i = 0; i < edgeCount; ++i) {
        // Replace a zero mean with 1.0, which gives the weight 0 without a branch.
        const auto mean = std::bit_cast<u32>(nodeHalf + successorHalves[i]);
        const u32 bits = mean | (mean == 0 ? std::bit_cast<u32>(1.0F) : 0);
        out[i] = computeScaledLog(std::bit_cast<float>(bits), 0.43429448F);
      }
    } else {
      for (size_t i = 0; i < edgeCount; ++i) {
        // The last term compensates for the rounding of 1 + mean, so tiny amounts have a weight
        // above 0.
        const float mean = nodeHalf + successorHalves[i];
        const float sum = 1 + mean;
        out[i] = computeScaledLog(sum, 1) + ((mean - (sum - 1)) / sum);
      }
    }
  }

  // Writes the weights of the edges from `node` to the successors in `range` to `out`, for
  // WeightType::Float64.
  void computeWeights(const GraphIndex& index, u32 node, Range range, double* out) const;

 private:
  void computeWeightsInDouble(const GraphIndex& index, u32 node, Range range, float* out) const;

  Weight weight_ = Weight::None;
  // Half of each successor member's amount. Empty if any amount is outside the float range.
  span<const float> halfAmounts_;
};

}  // namespace tsgn
