// Many small matrix products in one call, with register blocks of up to 4 rows by 8 columns.
//
// Shapes are checked; segments must be non-empty and consecutive. Time: O(multiply-adds).
// Memory: the outputs, and one scratch matrix.

#include <algorithm>
#include <vector>

#include "tensor/kernels/kernel.h"
#include "tensor/kernels/lanes.h"
#include "tensor/kernels/segments.h"

namespace tsgn {
namespace {

constexpr u32 kTransposeLeft = 1;
constexpr u32 kTransposeRight = 2;

// Element (i, k) is at data[i * rowStride + k * columnStride].
struct StridedMatrix {
  const float* data;
  size_t rowStride;
  size_t columnStride;
};

template <size_t kRowCount>
TSGN_INLINE inline void multiplyRows(StridedMatrix left, Rows<const float> right, float* result) {
  forEachColumnGroup(right.width, [&](auto columns) TSGN_INLINE {
    decltype(columns.getZero()) sums[kRowCount] = {};
    for (size_t k = 0; k < right.count; ++k) {
      const auto values = columns.load(right[k]);
#pragma GCC unroll 4
      for (size_t i = 0; i < kRowCount; ++i) {
        sums[i] += values * left.data[(i * left.rowStride) + (k * left.columnStride)];
      }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < kRowCount; ++i) columns.store(result + (i * right.width), sums[i]);
  });
}

// result = left * right, where `left` has `rowCount` rows.
TSGN_INLINE inline void multiplyMatrices(StridedMatrix left, size_t rowCount,
                                         Rows<const float> right, float* result) {
  size_t row = 0;
  const auto multiplyBlocks = [&]<size_t kRowCount>() TSGN_INLINE {
    for (; row + kRowCount <= rowCount; row += kRowCount) {
      multiplyRows<kRowCount>(left, right, result + (row * right.width));
      left.data += kRowCount * left.rowStride;
    }
  };
  multiplyBlocks.template operator()<4>();
  multiplyBlocks.template operator()<2>();
  multiplyBlocks.template operator()<1>();
}

// result = left * transpose(right). `scratch` has the size of `right`.
TSGN_INLINE inline void multiplyByTranspose(Rows<const float> left, Rows<const float> right,
                                            float* scratch, float* result) {
  // With few rows on either side, dot products are faster than a transposed copy.
  if (right.count < kLaneCount || left.count < 4) {
    for (size_t i = 0; i < left.count; ++i) {
      for (size_t j = 0; j < right.count; ++j) *result++ = dotRows(left.width, left[i], right[j]);
    }
    return;
  }
  for (size_t j = 0; j < right.count; ++j) {
    for (size_t k = 0; k < right.width; ++k) scratch[(k * right.count) + j] = right[j][k];
  }
  multiplyMatrices({left.data, left.width, 1}, left.count, {scratch, right.width, right.count},
                   result);
}

// Two stacks of matrices -> their pairwise products. At most one operand is flagged as transposed.
void multiplyStacks(KernelCall& call) {
  const bool isLeftTransposed = call.hasFlag(kTransposeLeft);
  const bool isRightTransposed = call.hasFlag(kTransposeRight);
  const size_t matrixCount = call[0].getSize(0);
  const size_t rowCount = call[0].getSize(isLeftTransposed ? 2 : 1);
  const size_t innerSize = call[0].getSize(isLeftTransposed ? 1 : 2);
  const size_t width = call[1].getSize(isRightTransposed ? 1 : 2);
  const auto left = call[0].getElements<float>();
  const auto right = call[1].getElements<float>();
  requireShapes(right.size() == matrixCount * innerSize * width);
  float* const result = call.allocate(0, matrixCount, rowCount, width);
  std::vector<float> scratch(isRightTransposed ? innerSize * width : 0);
  runVectorized([&]() TSGN_INLINE {
    for (size_t index = 0; index < matrixCount; ++index) {
      const float* a = left.data() + (index * rowCount * innerSize);
      const float* b = right.data() + (index * innerSize * width);
      float* c = result + (index * rowCount * width);
      if (isRightTransposed) {
        multiplyByTranspose({a, rowCount, innerSize}, {b, width, innerSize}, scratch.data(), c);
      } else {
        multiplyMatrices(
            isLeftTransposed ? StridedMatrix{a, 1, rowCount} : StridedMatrix{a, innerSize, 1},
            rowCount, {b, innerSize, width}, c);
      }
    }
  });
}

// (weights, x, the segment of each row, a tensor with a row for each segment) -> for each segment,
// transpose(weights) * x over its rows.
void poolSegments(KernelCall& call) {
  const auto weights = call[0].getRows();
  const auto x = call[1].getRows();
  const RowSegments segments(call[2], x.count, call[3].getSize(0));
  requireShapes(weights.count == x.count);
  const Rows<float> result{call.allocate(0, segments.count, weights.width, x.width), segments.count,
                           weights.width * x.width};
  runVectorized([&]() TSGN_INLINE {
    segments.sumBlocks(result, [&](size_t first, size_t count, float* sums) TSGN_INLINE {
      multiplyMatrices({weights[first], 1, weights.width}, weights.width,
                       {x[first], count, x.width}, sums);
    });
  });
}

// (the gradient of poolSegments' result, weights, x, the segment of each row) -> (the gradient of
// weights, that of x).
void differentiatePooling(KernelCall& call) {
  const auto gradient = call[0].getRows();
  const auto weights = call[1].getRows();
  const auto x = call[2].getRows();
  const RowSegments segments(call[3], x.count, call[0].getSize(0));
  requireShapes(weights.count == x.count &&
                gradient.size() == segments.count * weights.width * x.width);
  const auto weightGradient = call.allocateLike(0, call[1]);
  const auto xGradient = call.allocateLike(1, call[2]);
  std::vector<float> scratch(weights.width * x.width);
  runVectorized([&]() TSGN_INLINE {
    segments.forEach([&](u32 segment, size_t first, size_t count) TSGN_INLINE {
      const Rows<const float> matrix{gradient[segment * weights.width], weights.width, x.width};
      multiplyByTranspose({x[first], count, x.width}, matrix, scratch.data(),
                          weightGradient[first]);
      multiplyMatrices({weights[first], weights.width, 1}, count, matrix, xGradient[first]);
    });
  });
}

constexpr std::array kProductKernels{
    Kernel{"StackedProduct", multiplyStacks},
    Kernel{"SegmentPool", poolSegments},
    Kernel{"SegmentPoolGradient", differentiatePooling},
};

}  // namespace

span<const Kernel> listProductKernels() { return kProductKernels; }

}  // namespace tsgn
