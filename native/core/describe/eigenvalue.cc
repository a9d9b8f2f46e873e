// Largest adjacency eigenvalue by Lanczos iteration on the implicit matrix. If convergence is slow,
// the iteration stops at a proven error bound or switches to bisection by Gaussian elimination.
// Preconditions: the graph has at least one edge.
// Cost: O(nodes + links) memory and time per step, for O(log nodes) steps at worst (50,000 to
// 80,000; see computeMaxLanczosSteps).

#include "describe/eigenvalue.h"

#include <cmath>
#include <utility>

#include "describe/elimination.h"
#include "describe/lanczos.h"

namespace tsgn {
namespace {

// Relative error at which a proven bound ends the iteration.
constexpr double kBoundTolerance = 5e-8;
// Elimination costs about as much as this many Lanczos steps.
constexpr size_t kStepsBeforeElimination = 256;

// Returns the square root of the maximum number of walks of length 2 from a node, which bounds
// every eigenvalue. On a nearly regular graph the estimate reaches this bound long before the
// residual converges.
double computeEigenvalueUpperBound(const BidirectionalIndex& index, span<double> prefixSums,
                                   Arena& arena) {
  span<double> walkCounts = arena.allocateFilled<double>(index.nodeCount, 1);
  for (int length = 0; length < 2; ++length) {
    const span<double> nextWalkCounts = arena.allocateFilled<double>(index.nodeCount);
    index.addUndirectedSums<double>(walkCounts, prefixSums, nextWalkCounts);
    walkCounts = nextWalkCounts;
  }
  return std::sqrt(std::ranges::max(walkCounts));
}

// Returns the step count that guarantees kBoundTolerance for any spectral gap. It follows from the
// Chebyshev bound, because the start vector's overlap with the leading eigenvector is at least 1 /
// sqrt(nodeCount).
size_t computeMaxLanczosSteps(double nodeCount) {
  return static_cast<size_t>(std::log(16 * nodeCount / kBoundTolerance) /
                             (4 * std::sqrt(kBoundTolerance / 4)));
}

}  // namespace

double computeLargestEigenvalue(Task& task, const BidirectionalIndex& index, Arena& arena) {
  const u32 nodeCount = index.nodeCount;
  const span<double> prefixSums = arena.allocate<double>(index.successors.members.size() + 1);
  double upperBound = 0;
  bool hasTriedElimination = false;
  std::optional<double> eliminationResult;
  const auto addProduct = [&](span<const double> vector, span<double> product) {
    index.addUndirectedSums(vector, prefixSums, product);
  };
  const auto shouldStop = [&](size_t stepCount, double estimate) {
    if (upperBound == 0) upperBound = computeEigenvalueUpperBound(index, prefixSums, arena);
    if (estimate >= upperBound * (1 - kBoundTolerance) ||
        stepCount >= computeMaxLanczosSteps(nodeCount))
      return true;
    if (stepCount >= kStepsBeforeElimination && !std::exchange(hasTriedElimination, true))
      eliminationResult =
          computeEigenvalueByElimination(task, index, estimate * (1 - 1e-12), upperBound);
    return eliminationResult.has_value();
  };
  const double estimate = computeEigenvalueByLanczos(
      task, {std::ref(addProduct), std::ref(shouldStop)},
      arena.allocateFilled<double>(nodeCount, 1 / std::sqrt(nodeCount)), arena);
  const double eigenvalue = eliminationResult.value_or(estimate);
  // Round to 12 significant digits, so that isomorphic graphs have equal values and a star of 4
  // leaves has exactly 2.
  const double scale = std::pow(10.0, 11 - std::floor(std::log10(eigenvalue)));
  return std::round(eigenvalue * scale) / scale;
}

}  // namespace tsgn
