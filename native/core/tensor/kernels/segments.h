#pragma once

#include <algorithm>
#include <vector>

#include "runtime/simd.h"
#include "tensor/kernels/kernel.h"

namespace tsgn {

// A partition of rows, given as the segment of each row. Each segment has at least one row, and its
// rows are consecutive.
struct RowSegments {
  span<const u32> ids;
  size_t count;

  RowSegments(const Operand& operand, size_t rowCount, size_t segmentCount)
      : ids(operand.getElements<u32>()), count(segmentCount) {
    requireShapes(ids.size() == rowCount);
    requireIndices(ids, count);
  }

  // Calls `body(segment, firstRow, rowCount)`.
  template <class Body>
  TSGN_INLINE void forEach(const Body& body) const {
    for (size_t first = 0, end = 0; first < ids.size(); first = end) {
      while (end < ids.size() && ids[end] == ids[first]) ++end;
      body(ids[first], first, end - first);
    }
  }

  // Sets each row of `result` to the total of `sumBlock(firstRow, rowCount, sums)` over its
  // segment. Blocks are added in 64 bits, so the error does not grow with the segment.
  template <class SumBlock>
  TSGN_INLINE void sumBlocks(Rows<float> result, const SumBlock& sumBlock) const {
    constexpr size_t kMaxBlockRows = 64;
    std::fill_n(result.data, result.size(), 0.0F);
    std::vector<double> totals;
    forEach([&](u32 segment, size_t first, size_t rowCount) TSGN_INLINE {
      float* sums = result[segment];
      if (rowCount <= kMaxBlockRows) return sumBlock(first, rowCount, sums);
      totals.assign(result.width, 0);
      for (size_t start = 0; start < rowCount; start += kMaxBlockRows) {
        sumBlock(first + start, std::min(kMaxBlockRows, rowCount - start), sums);
        for (size_t i = 0; i < result.width; ++i) totals[i] += sums[i];
      }
      for (size_t i = 0; i < result.width; ++i) sums[i] = static_cast<float>(totals[i]);
    });
  }
};

}  // namespace tsgn
