#pragma once

// Reductions of rows by id. The ids may have any order.

#include "quads.cuh"

namespace tsgn::cuda {

// Folds `load(row)` with `combine` over each run of equal ids in a block, and calls
// `flush(id, result)`.
template <class Load, class Combine, class Flush>
void reduceBlock(RowIds rows, size_t block, const Load& load, const Combine& combine,
                 const Flush& flush) {
  // The loads of this many rows are issued together, so that their latencies overlap.
  constexpr u32 kLoadCount = 4;
  const size_t begin = block * kBlockRows;
  const size_t end = begin + kBlockRows < rows.count ? begin + kBlockRows : rows.count;
  u32 id = 0;
  Quad result{};
#pragma unroll 1
  for (size_t first = begin; first < end; first += kLoadCount) {
    u32 ids[kLoadCount];
    Quad quads[kLoadCount];
#pragma unroll
    for (u32 index = 0; index < kLoadCount; ++index) {
      const size_t row = first + index < end ? first + index : first;
      ids[index] = rows.ids == nullptr ? 0 : rows.ids[row];
      quads[index] = load(row);
    }
#pragma unroll
    for (u32 index = 0; index < kLoadCount; ++index) {
      if (first + index >= end) break;
      const bool hasResult = first + index > begin;
      if (hasResult && ids[index] != id) flush(id, result);
      result = hasResult && ids[index] == id ? combine(result, quads[index]) : quads[index];
      id = ids[index];
    }
  }
  flush(id, result);
}

template <class Load, class Flush>
void sumBlock(RowIds rows, size_t block, const Load& load, const Flush& flush) {
  reduceBlock(rows, block, load, [](const Quad& a, const Quad& b) { return a + b; }, flush);
}

}  // namespace tsgn::cuda
