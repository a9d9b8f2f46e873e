// PCA of standardized columns. The Gram matrix of the columns, or of the rows if they are fewer, is
// reduced to its numerical rank r by pivoted Cholesky factorization, and the r x r problem is
// solved by decomposeSymmetric.
//
// With n = min(rows, columns), requires 1 <= n <= 4,096. Time: O(rows * columns * n + n^2 * r).
// Memory: O(rows * columns) doubles.

#include "estimators/pca.h"

#include <numeric>

#include "estimators/row_products.h"
#include "estimators/symmetric_eigen.h"
#include "runtime/dot.h"

namespace tsgn {
namespace {

constexpr size_t kMaxGramSize = 4096;

// A direction of the standardized columns with less variance is rounding noise, which trees would
// split on.
constexpr double kMinComponentVariance = 1e-10;

std::vector<double> computeColumnMeans(const Matrix& rows) {
  // Summing differences from the first row makes the mean of a constant column exact.
  const span<const double> firstRow = rows.row(0);
  std::vector<double> means(rows.width());
  for (size_t r = 0; r < rows.rowCount(); ++r) {
    for (size_t i = 0; i < means.size(); ++i) means[i] += rows.row(r)[i] - firstRow[i];
  }
  for (size_t i = 0; i < means.size(); ++i) {
    means[i] = firstRow[i] + (means[i] / static_cast<double>(rows.rowCount()));
  }
  return means;
}

std::vector<double> centerRows(Matrix rows, span<const double> center) {
  std::vector<double> values = std::move(rows).takeValues();
  for (size_t offset = 0; offset < values.size(); offset += center.size()) {
    for (size_t i = 0; i < center.size(); ++i) values[offset + i] -= center[i];
  }
  return values;
}

// Scales each column to unit norm in place, and returns the factors that give unit variance.
std::vector<double> normalizeColumns(span<double> columns, size_t rowCount) {
  std::vector<double> scale(columns.size() / rowCount);
  for (size_t i = 0; i < scale.size(); ++i) {
    const span<double> column = columns.subspan(i * rowCount, rowCount);
    const double squaredNorm = dot(column, column);
    if (!std::isfinite(squaredNorm)) {
      throw Error(
          "INVALID_ARGUMENT",
          "Matrix values must be below 1e150 in magnitude for PCA; the variance of column " +
              std::to_string(i) + " overflows.");
    }
    const double factor = squaredNorm > 1e-300 ? 1 / std::sqrt(squaredNorm) : 0;
    for (double& element : column) element *= factor;
    scale[i] = factor * std::sqrt(static_cast<double>(rowCount));
  }
  return scale;
}

// Returns the row-major size x rank factor F with F * transpose(F) = `matrix`, which must be
// positive semidefinite. F is empty if `matrix` is zero.
std::vector<double> computePivotedCholesky(const Task& task, span<const double> matrix,
                                           size_t size) {
  std::vector<double> factor(size * size);
  const auto getFactorRow = [&](size_t i, size_t rank) {
    return span(factor).subspan(i * size, rank);
  };
  std::vector<double> residualDiagonal(size);
  for (size_t i = 0; i < size; ++i) residualDiagonal[i] = matrix[(i * size) + i];
  std::vector<size_t> unpivotedRows(size);
  std::iota(unpivotedRows.begin(), unpivotedRows.end(), 0);
  size_t rank = 0;
  for (; rank < size; ++rank) {
    task.checkCancelled();
    const size_t pivot =
        std::ranges::max(unpivotedRows, {}, [&](size_t i) { return residualDiagonal[i]; });
    if (residualDiagonal[pivot] < kMinComponentVariance) break;
    const double root = factor[(pivot * size) + rank] = std::sqrt(residualDiagonal[pivot]);
    std::erase(unpivotedRows, pivot);
    runVectorized([&]() TSGN_INLINE {
      for (const size_t i : unpivotedRows) {
        const double residual =
            matrix[(pivot * size) + i] - dot(getFactorRow(i, rank), getFactorRow(pivot, rank));
        const double element = factor[(i * size) + rank] = residual / root;
        residualDiagonal[i] -= element * element;
      }
    });
  }
  std::vector<double> packedFactor;
  for (size_t i = 0; i < size; ++i)
    std::ranges::copy(getFactorRow(i, rank), std::back_inserter(packedFactor));
  return packedFactor;
}

// Returns 1 to `maxCount` eigenvectors of the Gram matrix `matrix`, by descending eigenvalue. The
// eigendecomposition is cubic in the rank, which for embeddings is often far below `size`.
Eigensystem findLeadingEigenvectors(Task& task, span<const double> matrix, size_t size,
                                    size_t maxCount) {
  const std::vector<double> factor = computePivotedCholesky(task, matrix, size);
  const size_t rank = factor.size() / size;
  if (rank == 0) return {{1}, std::vector<double>(size)};
  const Eigensystem reduced =
      decomposeSymmetric(task, computeGramMatrix(task, transposeMatrix(factor, rank), size), rank);
  std::vector<size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(-reduced.values[i], i); });
  Eigensystem leading;
  for (const size_t component : span(order).first(std::min(rank, maxCount))) {
    const double value = reduced.values[component];
    if (value < kMinComponentVariance && !leading.values.empty()) break;
    leading.values.push_back(value);
    for (const double element : span(reduced.vectors).subspan(component * rank, rank)) {
      leading.vectors.push_back(element / std::sqrt(value));
    }
  }
  leading.vectors = computeRowProducts(task, leading.vectors, factor, rank);
  return leading;
}

}  // namespace

Projection fitPca(Task& task, Matrix rows, size_t maxComponentCount) {
  require(maxComponentCount > 0, "maxComponentCount must be positive.");
  checkArgument(rows.rowCount() > 0, "PCA requires at least 1 row, received 0.");
  const size_t columnCount = rows.width();
  const size_t rowCount = rows.rowCount();
  if (std::min(columnCount, rowCount) > kMaxGramSize) {
    throw Error("LIMIT_EXCEEDED",
                "PCA requires at most 4,096 columns or at most 4,096 rows, received " +
                    std::to_string(columnCount) + " columns and " + std::to_string(rowCount) +
                    " rows.");
  }
  Projection projection{computeColumnMeans(rows), {}};
  std::vector<double> columns =
      transposeMatrix(centerRows(std::move(rows), projection.center), columnCount);
  const std::vector<double> scale = normalizeColumns(columns, rowCount);

  // The Gram matrix of the rows has the same nonzero eigenvalues as that of the columns.
  if (rowCount < columnCount) {
    const std::vector<double> products =
        computeGramMatrix(task, transposeMatrix(columns, rowCount), columnCount);
    Eigensystem rowSystem = findLeadingEigenvectors(task, products, rowCount, maxComponentCount);
    for (size_t index = 0; index < rowSystem.vectors.size(); ++index) {
      rowSystem.vectors[index] /= std::sqrt(rowSystem.values[index / rowCount]);
    }
    projection.axes = computeRowProducts(task, rowSystem.vectors, columns, rowCount);
  } else {
    projection.axes = findLeadingEigenvectors(task, computeGramMatrix(task, columns, rowCount),
                                              columnCount, maxComponentCount)
                          .vectors;
  }
  for (size_t index = 0; index < projection.axes.size(); ++index) {
    projection.axes[index] *= scale[index % columnCount];
  }
  return projection;
}

Matrix Projection::projectRows(Task& task, Matrix rows) const {
  const size_t width = center.size();
  checkMatrixWidth(rows.width(), width);
  require(axes.size() % width == 0, "axes.size() must be a multiple of center.size().");
  return {computeRowProducts(task, centerRows(std::move(rows), center), axes, width),
          axes.size() / width};
}

}  // namespace tsgn
