// Weighted sums over segments, and their gradient.

#include "reductions.cuh"

namespace tsgn::cuda {

// In float32, the rounding errors of atomically adding a hub's many similar rows would accumulate.
TSGN_KERNEL(PoolRows) {
  const size_t clusterCount = arguments.clusterCount;
  const size_t cluster = item % clusterCount;
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    const auto load = [&](size_t row) {
      const float* weights = arguments.weights;
      return columns.load(arguments.x, row) *
             (weights == nullptr ? 1 : weights[(row * clusterCount) + cluster]);
    };
    sumBlock(arguments.rows, item / clusterCount, load, [&](u32 id, const Quad& sum) {
      double* totals = arguments.totals + columns.getOffset((id * clusterCount) + cluster);
      columns.forEach([&](u32 index) { addAtomically<double>(totals + index, sum.values[index]); });
    });
  });
}

TSGN_KERNEL(RoundTotals) {
  const size_t width = arguments.grid.width;
  for (size_t index = (item * width) + getLane(); index < (item + 1) * width;
       index += countLanes()) {
    arguments.result[index] = static_cast<float>(arguments.totals[index]);
  }
}

TSGN_KERNEL(DifferentiatePooling) {
  const u32 width = arguments.grid.width;
  const size_t clusterCount = arguments.clusterCount;
  const size_t firstGradient = arguments.ids[item] * clusterCount;
  for (size_t cluster = 0; cluster < clusterCount; ++cluster) {
    const float dot =
        dotRows(width, arguments.gradient, firstGradient + cluster, arguments.x, item);
    if (getLane() == 0) arguments.weightGradient[(item * clusterCount) + cluster] = dot;
  }
  forEachQuad(width, [&](Columns columns) {
    Quad sum{};
    for (size_t cluster = 0; cluster < clusterCount; ++cluster) {
      sum = sum + (columns.load(arguments.gradient, firstGradient + cluster) *
                   arguments.weights[(item * clusterCount) + cluster]);
    }
    columns.store(arguments.xGradient, item, sum);
  });
}

}  // namespace tsgn::cuda
