// Lanczos iteration without reorthogonalization. The largest eigenvalue of the tridiagonal matrix
// is found by bisection at increasing intervals, until its relative residual is at most 1e-9.
// Preconditions: the operator is symmetric; see lanczos.h for the start vector.
// Cost: one operator product and O(n) time per step, and O(n + steps) memory.

#include "describe/lanczos.h"

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "runtime/dot.h"

namespace tsgn {
namespace {

constexpr double kResidualTolerance = 1e-9;

// The Lanczos matrix. `offDiagonal[i]` joins rows i and i + 1; its last element lies outside the
// matrix and scales the residual.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> offDiagonal;

  [[nodiscard]] bool areAllEigenvaluesBelow(double bound) const {
    double pivot = bound - diagonal[0];
    for (size_t i = 1; i < diagonal.size() && pivot > 0; ++i) {
      pivot = bound - diagonal[i] - (offDiagonal[i - 1] * offDiagonal[i - 1] / pivot);
    }
    return pivot > 0;
  }

  // Laguerre's iteration on the characteristic polynomial, which converges cubically and
  // monotonically from an upper `bound`. The result is only a hint, and may be NaN.
  [[nodiscard]] double approximateLargestEigenvalue(double bound) const {
    constexpr int kMaxIterationCount = 12;
    const auto degree = static_cast<double>(diagonal.size());
    for (int iteration = 0; iteration < kMaxIterationCount; ++iteration) {
      // The polynomial's leading minors and their first two derivatives. Dividing each row by
      // `bound` prevents overflow.
      const double scale = 1 / bound;
      std::array<double, 3> previous{1, 0, 0};
      std::array<double, 3> current{1 - (diagonal[0] * scale), 1, 0};
      for (size_t i = 1; i < diagonal.size(); ++i) {
        const double shift = 1 - (diagonal[i] * scale);
        const double coupling = offDiagonal[i - 1] * scale * (offDiagonal[i - 1] * scale);
        previous = std::exchange(
            current, {(shift * current[0]) - (coupling * previous[0]),
                      (shift * current[1]) + (current[0] - (coupling * previous[1])),
                      (shift * current[2]) + ((2 * current[1]) - (coupling * previous[2]))});
      }
      const auto [value, slope, curvature] = current;
      const double discriminant =
          (degree - 1) * (((degree - 1) * slope * slope) - (degree * value * curvature));
      const double relativeStep = degree * value / (slope + std::sqrt(std::abs(discriminant)));
      bound -= bound * relativeStep;
      if (!(relativeStep > 1e-6)) break;
    }
    return bound;
  }

  [[nodiscard]] double findLargestEigenvalue(double low) const {
    if (diagonal.size() == 1) return diagonal[0];
    const double high = std::ranges::max(diagonal) + (2 * std::ranges::max(offDiagonal));
    // The test is monotonic, so a verified bracket answers most steps of the bisection without
    // changing its result.
    const double hint = approximateLargestEigenvalue(high);
    const double below = hint * (1 - 4e-15);
    const double above = hint * (1 + 4e-15);
    const bool isBracketed = !areAllEigenvaluesBelow(below) && areAllEigenvaluesBelow(above);
    return findLeastUpperBound(low, high, [&](double bound) {
      const bool isKnown = isBracketed && std::abs(bound - hint) > 5e-15 * hint;
      return isKnown ? bound > hint : areAllEigenvaluesBelow(bound);
    });
  }

  // Returns the residual norm of the Ritz pair. The eigenvector is built backwards from its last
  // entry, the direction in which the recurrence is numerically stable.
  [[nodiscard]] double computeResidual(double eigenvalue) const {
    double entry = 1;
    double next = 0;
    double squaredNorm = 1;
    for (size_t i = diagonal.size() - 1; i > 0 && squaredNorm < 1e100; --i) {
      const double previous =
          (((eigenvalue - diagonal[i]) * entry) - (offDiagonal[i] * next)) / offDiagonal[i - 1];
      next = std::exchange(entry, previous);
      squaredNorm += entry * entry;
    }
    return offDiagonal.back() / std::sqrt(squaredNorm);
  }
};

}  // namespace

double computeEigenvalueByLanczos(const Task& task, const SymmetricOperator& matrix,
                                  span<double> start, Arena& arena) {
  constexpr size_t kMinStepsBeforeStop = 64;
  const size_t dimension = start.size();
  span<double> current = start;
  span<double> next = arena.allocateFilled<double>(dimension);
  Tridiagonal tridiagonal;
  tridiagonal.diagonal.reserve(kMinStepsBeforeStop);
  tridiagonal.offDiagonal.reserve(kMinStepsBeforeStop);
  double estimate = 0;
  size_t nextCheckStep = 6;

  for (size_t step = 1;; ++step) {
    task.checkCancelled();
    matrix.addProduct(current, next);
    double alpha = 0;
    double beta = 0;
    runVectorized([&]() TSGN_INLINE {
      alpha = dot(current, next);
      for (size_t i = 0; i < dimension; ++i) next[i] -= alpha * current[i];
      beta = std::sqrt(dot(next, next));
    });
    tridiagonal.diagonal.push_back(alpha);
    tridiagonal.offDiagonal.push_back(beta);

    // A vanishing beta means that the Krylov space is exhausted, as after two steps on a star.
    if (step >= nextCheckStep || beta <= 1e-5 * tridiagonal.diagonal[0]) {
      estimate = tridiagonal.findLargestEigenvalue(estimate * (1 - 1e-12));
      if (tridiagonal.computeResidual(estimate) <= kResidualTolerance * estimate) break;
      if (step >= kMinStepsBeforeStop && matrix.shouldStop(step, estimate)) break;
      nextCheckStep = step + std::max<size_t>(2, step / 8);
    }
    runVectorized([&]() TSGN_INLINE {
      const double inverse = 1 / beta;
      for (size_t i = 0; i < dimension; ++i) {
        next[i] *= inverse;
        current[i] *= -beta;
      }
    });
    std::swap(current, next);
  }
  return estimate;
}

}  // namespace tsgn
