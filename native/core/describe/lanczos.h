#pragma once

#include <bit>
#include <functional>

#include "runtime/arena.h"
#include "runtime/task.h"

namespace tsgn {

struct SymmetricOperator {
  // Adds the product of the matrix and `vector` to `product`.
  std::function<void(span<const double> vector, span<double> product)> addProduct;
  // Called at each convergence check from step 64 on. Returns true to accept `estimate` before the
  // residual converges.
  std::function<bool(size_t stepCount, double estimate)> shouldStop;
};

// Bisects [low, high] to a relative width of 1e-14 for the least positive value that satisfies
// `isUpperBound`.
template <class IsUpperBound>
double findLeastUpperBound(double low, double high, const IsUpperBound& isUpperBound) {
  while (high - low > 1e-14 * high) {
    const double middle = (low + high) / 2;
    // The outcome is unpredictable, so the bounds are selected by a mask instead of a branch.
    const u64 mask = isUpperBound(middle) ? ~u64{0} : 0;
    const auto select = [&](double ifSet, double ifClear) {
      return std::bit_cast<double>((std::bit_cast<u64>(ifSet) & mask) |
                                   (std::bit_cast<u64>(ifClear) & ~mask));
    };
    high = select(middle, high);
    low = select(low, middle);
  }
  return high;
}

// Returns the largest eigenvalue of `matrix`. `start` is a unit vector and is overwritten. It must
// not be orthogonal to the leading eigenvector, and its Rayleigh quotient must be positive.
double computeEigenvalueByLanczos(const Task& task, const SymmetricOperator& matrix,
                                  span<double> start, Arena& arena);

}  // namespace tsgn
