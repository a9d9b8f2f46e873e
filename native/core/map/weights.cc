// Edge weights, computed on demand from the amounts of an edge's two nodes. Logarithmic weights use
// a vectorized float approximation, or doubles if an amount is outside the float range.
// Preconditions: amounts are non-negative, and the output type matches getWeightType.
// Cost: O(nodes) time and memory to construct, then O(1) time per edge.

#include "map/weights.h"

namespace tsgn {
namespace {

bool isInFloatRange(double amount) { return amount == 0 || (amount > 1e-36 && amount < 1e36); }

}  // namespace

EdgeWeightCalculator::EdgeWeightCalculator(const GraphIndex& index, Weight weight, Arena& arena)
    : weight_(weight) {
  const span<const double> amount = index.links.amount;
  if (getWeightType(index.variant, weight) != WeightType::Float32) return;
  if (!std::ranges::all_of(amount, isInFloatRange)) return;
  const span<const u32> members = index.successors.members;
  const span<float> halfAmounts = arena.allocate<float>(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    halfAmounts[i] = static_cast<float>(amount[members[i]] / 2);
  }
  halfAmounts_ = halfAmounts;
}

void EdgeWeightCalculator::computeWeightsInDouble(const GraphIndex& index, u32 node, Range range,
                                                  float* out) const {
  const span<const double> amount = index.links.amount;
  for (const u32 successor : index.successors.members.subspan(range.begin, range.size())) {
    const double mean = (amount[node] + amount[successor]) / 2;
    const double logarithm = weight_ == Weight::Log10 ? std::log10(mean) : std::log1p(mean);
    *out++ = mean == 0 ? 0 : static_cast<float>(logarithm);
  }
}

void EdgeWeightCalculator::computeWeights(const GraphIndex& index, u32 node, Range range,
                                          double* out) const {
  const span<const double> amount = index.links.amount;
  if (hasAddressNodes(index.variant)) {
    std::ranges::copy(amount.subspan(range.begin, range.size()), out);
    return;
  }
  for (const u32 successor : index.successors.members.subspan(range.begin, range.size())) {
    *out++ = weight_ == Weight::Mean ? (amount[node] + amount[successor]) / 2
                                     : std::min(amount[node], amount[successor]);
  }
}

}  // namespace tsgn
