// Kernels that copy, gather and scatter.

#include "reductions.cuh"

namespace tsgn::cuda {

inline Quad loadSource(const RowSource& source, Columns columns, size_t row) {
  const float weight = source.weights == nullptr ? 1 : source.weights[row];
  return columns.load(source.x, source.indices == nullptr ? row : source.indices[row]) * weight;
}

TSGN_KERNEL(CopyRuns) {
  constexpr u32 kLoadCount = 8;
  const CopyRun run = arguments.runs[item];
  for (u32 first = run.begin + getLane(); first < run.end; first += kLoadCount * countLanes()) {
    u32 values[kLoadCount];
#pragma unroll
    for (u32 step = 0, index = first; step < kLoadCount; ++step, index += countLanes()) {
      values[step] = index < run.end ? run.getElement(index) : 0;
    }
#pragma unroll
    for (u32 step = 0, index = first; step < kLoadCount; ++step, index += countLanes()) {
      if (index < run.end) run.target[index] = values[step];
    }
  }
}

TSGN_KERNEL(CopyRows) {
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    const Quad base = arguments.base == nullptr ? Quad{} : columns.load(arguments.base, item);
    columns.store(arguments.result, item, base + loadSource(arguments.source, columns, item));
  });
}

TSGN_KERNEL(AddRows) {
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    sumBlock(
        arguments.rows, item,
        [&](size_t row) { return loadSource(arguments.source, columns, row); },
        [&](u32 id, const Quad& sum) { columns.add(arguments.result, id, sum); });
  });
}

}  // namespace tsgn::cuda
