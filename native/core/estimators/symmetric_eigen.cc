// Symmetric eigendecomposition: Householder tridiagonalization, then implicit QL iteration with
// Wilkinson shifts. All inner loops run along rows, so that they vectorize.
//
// Requires a finite symmetric matrix. Time: O(size^3). Memory: O(size^2) doubles.

#include "estimators/symmetric_eigen.h"

#include <cmath>

#include "runtime/dot.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// The number of basis rows or columns that stay in the cache while many transformations are applied
// to them.
constexpr size_t kStripSize = 32;

struct SquareView {
  span<double> elements;
  size_t size;

  [[nodiscard]] span<double> getRowSuffix(size_t row, size_t firstColumn) const {
    return elements.subspan((row * size) + firstColumn, size - firstColumn);
  }
};

// Replaces `x` with the unit normal of the Householder reflection that maps `x` onto the first
// axis, and returns the first coordinate of the image.
double computeReflector(span<double> x) {
  const double norm = std::sqrt(dot(x, x));
  if (norm < 1e-100) {
    std::ranges::fill(x, 0);
    return 0;
  }
  const double image = -std::copysign(norm, x[0]);
  x[0] -= image;
  const double scale = 1 / std::sqrt(dot(x, x));
  for (double& entry : x) entry *= scale;
  return image;
}

// Reduces `matrix` to `diagonal` and `offDiagonal`, where offDiagonal[i] is element (i, i + 1).
// Reflector k is stored to the right of the diagonal in row k of `matrix`.
void tridiagonalize(const Task& task, SquareView matrix, span<double> diagonal,
                    span<double> offDiagonal) {
  std::vector<double> scratch(matrix.size);
  for (size_t k = 0; k < matrix.size; ++k) {
    task.checkCancelled();
    diagonal[k] = matrix.getRowSuffix(k, k)[0];
    const span<double> v = matrix.getRowSuffix(k, k + 1);
    const span<double> w = span(scratch).first(v.size());
    offDiagonal[k] = computeReflector(v);
    runVectorized([&]() TSGN_INLINE {
      for (size_t i = 0; i < v.size(); ++i)
        w[i] = 2 * dot(matrix.getRowSuffix(k + 1 + i, k + 1), v);
      const double projection = dot(v, w);
      for (size_t i = 0; i < v.size(); ++i) w[i] -= projection * v[i];
      for (size_t i = 0; i < v.size(); ++i) {
        const span<double> row = matrix.getRowSuffix(k + 1 + i, k + 1);
        const double vi = v[i];
        const double wi = w[i];
        for (size_t j = 0; j < v.size(); ++j) row[j] -= (vi * w[j]) + (wi * v[j]);
      }
    });
  }
}

// Sets the zero-initialized `basis` to the product of the reflectors. Its rows are the basis in
// which the matrix is tridiagonal.
void multiplyReflectors(Task& task, SquareView reflectors, SquareView basis) {
  parallelForBlocks(task, basis.size, kStripSize, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) basis.getRowSuffix(i, i)[0] = 1;
    runVectorized([&]() TSGN_INLINE {
      for (size_t k = end; k-- > 0;) {
        const span<const double> v = reflectors.getRowSuffix(k, k + 1);
        for (size_t i = std::max(begin, k + 1); i < end; ++i) {
          const span<double> row = basis.getRowSuffix(i, k + 1);
          const double projection = 2 * dot(row, v);
          for (size_t j = 0; j < v.size(); ++j) row[j] -= projection * v[j];
        }
      }
    });
  });
}

// A rotation in the plane of the rows `row` and `row + 1`.
struct GivensRotation {
  size_t row;
  double sine;
  double cosine;
};

void rotateRows(Task& task, span<const GivensRotation> rotations, SquareView basis) {
  parallelForBlocks(task, basis.size, kStripSize, [&](size_t begin, size_t end) {
    // A contiguous copy of the strip avoids the cache set conflicts of strided rows.
    std::vector<std::array<double, kStripSize>> strip(basis.size);
    for (size_t i = 0; i < basis.size; ++i) {
      std::ranges::copy(basis.getRowSuffix(i, begin).first(end - begin), strip[i].begin());
    }
    runVectorized([&]() TSGN_INLINE {
      for (const auto [row, sine, cosine] : rotations) {
        const span<std::array<double, kStripSize>> pair = span(strip).subspan(row, 2);
        for (size_t j = 0; j < kStripSize; ++j) {
          const double rotated = (cosine * pair[0][j]) - (sine * pair[1][j]);
          pair[1][j] = (sine * pair[0][j]) + (cosine * pair[1][j]);
          pair[0][j] = rotated;
        }
      }
    });
    for (size_t i = 0; i < basis.size; ++i) {
      std::copy_n(strip[i].begin(), end - begin, basis.getRowSuffix(i, begin).begin());
    }
  });
}

// Applies one implicit QL step with a Wilkinson shift to rows [first, last], and appends its
// rotations to `rotations`.
void applyQlStep(span<double> diagonal, span<double> offDiagonal, size_t first, size_t last,
                 std::vector<GivensRotation>& rotations) {
  const double ratio = (diagonal[first + 1] - diagonal[first]) / (2 * offDiagonal[first]);
  double pivot = diagonal[last] - diagonal[first] +
                 (offDiagonal[first] / (ratio + std::copysign(std::hypot(ratio, 1.0), ratio)));
  double sine = 1;
  double cosine = 1;
  double correction = 0;
  for (size_t i = last; i-- > first;) {
    const double bulge = sine * offDiagonal[i];
    const double scaledOffDiagonal = cosine * offDiagonal[i];
    const double radius = offDiagonal[i + 1] = std::hypot(bulge, pivot);
    if (radius == 0) {
      diagonal[i + 1] -= correction;
      offDiagonal[last] = 0;
      return;
    }
    sine = bulge / radius;
    cosine = pivot / radius;
    const double nextDiagonal = diagonal[i + 1] - correction;
    const double rotated = ((diagonal[i] - nextDiagonal) * sine) + (2 * cosine * scaledOffDiagonal);
    correction = sine * rotated;
    diagonal[i + 1] = nextDiagonal + correction;
    pivot = (cosine * rotated) - scaledOffDiagonal;
    rotations.push_back({i, sine, cosine});
  }
  diagonal[first] -= correction;
  offDiagonal[first] = pivot;
  offDiagonal[last] = 0;
}

}  // namespace

Eigensystem decomposeSymmetric(Task& task, std::vector<double> matrix, size_t size) {
  constexpr int kMaxStepCount =
      200;  // per eigenvalue; convergence is cubic, and 2 steps are typical
  constexpr size_t kMaxRotationCount = size_t{1} << 17;
  const double tolerance = 1e-16 * std::sqrt(dot(matrix, matrix));
  Eigensystem system{std::vector<double>(size), std::vector<double>(size * size)};
  std::vector<double> offDiagonal(size);
  const SquareView basis{system.vectors, size};
  tridiagonalize(task, {matrix, size}, system.values, offDiagonal);
  multiplyReflectors(task, {matrix, size}, basis);
  std::vector<GivensRotation> rotations;
  for (size_t first = 0; first < size; ++first) {
    for (int step = 0; std::abs(offDiagonal[first]) > tolerance; ++step) {
      task.checkCancelled();
      require(step < kMaxStepCount, "QL iteration did not converge within 200 steps.");
      size_t last = first + 1;
      while (std::abs(offDiagonal[last]) > tolerance) ++last;
      applyQlStep(system.values, offDiagonal, first, last, rotations);
    }
    if (rotations.size() < kMaxRotationCount && first + 1 < size) continue;
    rotateRows(task, rotations, basis);
    rotations.clear();
  }
  return system;
}

}  // namespace tsgn
