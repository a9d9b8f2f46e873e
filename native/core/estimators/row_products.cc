// Cache-blocked products of the form left * transpose(right), with a 4 x 4 register tile and a
// fixed summation order, so that all instruction sets and thread counts give identical bits.
//
// Requires both matrices to have `width` > 0 columns. Time: O(left rows * right rows * width).
// Memory: the result only.

#include "estimators/row_products.h"

#include <array>
#include <cstring>

#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// A tile's 16 accumulators fill half of the AVX-512 registers, and each load is used 4 times.
constexpr size_t kTileLength = 4;
// A panel of 64 x 512 doubles fits in the L2 cache, and the rows of one tile in the L1 cache.
constexpr size_t kPanelRowCount = 64;
constexpr size_t kPanelWidth = 512;

using TileRows = std::array<const double*, kTileLength>;
using Tile = std::array<std::array<double, kTileLength>, kTileLength>;

TSGN_INLINE inline Tile multiplyTile(const TileRows& left, const TileRows& right, size_t length) {
  constexpr size_t kDoubleLaneCount = 8;
  using Lanes = double __attribute__((vector_size(kDoubleLaneCount * sizeof(double))));
  Lanes sums[kTileLength][kTileLength] = {};
  const size_t vectorEnd = length - (length % kDoubleLaneCount);
  for (size_t k = 0; k < vectorEnd; k += kDoubleLaneCount) {
#pragma GCC unroll 16
    for (size_t index = 0; index < kTileLength * kTileLength; ++index) {
      Lanes a;
      Lanes b;
      std::memcpy(&a, left[index / kTileLength] + k, sizeof a);
      std::memcpy(&b, right[index % kTileLength] + k, sizeof b);
      sums[index / kTileLength][index % kTileLength] += a * b;
    }
  }
  Tile tile{};
  for (size_t i = 0; i < kTileLength; ++i) {
    for (size_t j = 0; j < kTileLength; ++j) {
      for (size_t k = vectorEnd; k < length; ++k) tile[i][j] += left[i][k] * right[j][k];
      for (size_t lane = 0; lane < kDoubleLaneCount; ++lane) tile[i][j] += sums[i][j][lane];
    }
  }
  return tile;
}

// Returns pointers to `column` in the rows from `firstRow`. Indices past the end use the last row.
TileRows getTileRows(span<const double> matrix, size_t width, size_t firstRow, size_t column) {
  TileRows rows{};
  for (size_t i = 0; i < kTileLength; ++i) {
    rows[i] = &matrix[std::min((firstRow + i) * width, matrix.size() - width) + column];
  }
  return rows;
}

// Returns left * transpose(right). With `isLowerOnly`, panels above the diagonal remain 0.
std::vector<double> multiplyRowPanels(Task& task, span<const double> left, span<const double> right,
                                      size_t width, bool isLowerOnly) {
  const size_t columnCount = right.size() / width;
  std::vector<double> products(left.size() / width * columnCount);
  const auto accumulatePanel = [&](size_t begin, size_t end, size_t offset) TSGN_INLINE {
    for (size_t column = 0; column < (isLowerOnly ? end : columnCount); column += kTileLength) {
      const TileRows rightRows = getTileRows(right, width, column, offset);
      for (size_t row = begin; row < end; row += kTileLength) {
        const Tile tile = multiplyTile(getTileRows(left, width, row, offset), rightRows,
                                       std::min(kPanelWidth, width - offset));
        for (size_t i = 0; i < std::min(kTileLength, end - row); ++i) {
          for (size_t j = 0; j < std::min(kTileLength, columnCount - column); ++j) {
            products[((row + i) * columnCount) + column + j] += tile[i][j];
          }
        }
      }
    }
  };
  parallelForBlocks(task, left.size() / width, kPanelRowCount, [&](size_t begin, size_t end) {
    for (size_t offset = 0; offset < width; offset += kPanelWidth) {
      task.checkCancelled();
      runVectorized([&]() TSGN_INLINE { accumulatePanel(begin, end, offset); });
    }
  });
  return products;
}

}  // namespace

std::vector<double> transposeMatrix(span<const double> matrix, size_t width) {
  constexpr size_t kBandRowCount = 8;  // each band writes one full cache line per column
  const size_t rowCount = matrix.size() / width;
  std::vector<double> result(matrix.size());
  for (size_t first = 0; first < rowCount; first += kBandRowCount) {
    for (size_t i = 0; i < width; ++i) {
      for (size_t row = first; row < std::min(rowCount, first + kBandRowCount); ++row) {
        result[(i * rowCount) + row] = matrix[(row * width) + i];
      }
    }
  }
  return result;
}

std::vector<double> computeRowProducts(Task& task, span<const double> left,
                                       span<const double> right, size_t width) {
  return multiplyRowPanels(task, left, right, width, false);
}

std::vector<double> computeGramMatrix(Task& task, span<const double> rows, size_t width) {
  std::vector<double> products = multiplyRowPanels(task, rows, rows, width, true);
  const size_t size = rows.size() / width;
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = i + 1; j < size; ++j) products[(i * size) + j] = products[(j * size) + i];
  }
  return products;
}

}  // namespace tsgn
