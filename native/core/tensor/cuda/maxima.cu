// Maxima over segments, and their gradient.

#include "reductions.cuh"

namespace tsgn::cuda {

TSGN_KERNEL(MaximizeRows) {
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    const auto load = [&](size_t row) { return columns.load(arguments.x, row); };
    const auto combine = [](const Quad& left, const Quad& right) {
      return mapQuads([](float a, float b) { return fmaxf(a, b); }, left, right);
    };
    reduceBlock(arguments.rows, item, load, combine, [&](u32 id, const Quad& max) {
      float* maxima = arguments.maxima + columns.getOffset(id);
      columns.forEach([&](u32 index) { maximizeAtomically(maxima + index, max.values[index]); });
    });
  });
}

TSGN_KERNEL(CountTies) {
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    const auto load = [&](size_t row) {
      return mapQuads([](float x, float max) { return x < max ? 0.0F : 1.0F; },
                      columns.load(arguments.x, row),
                      columns.load(arguments.maxima, arguments.rows.ids[row]));
    };
    sumBlock(arguments.rows, item, load,
             [&](u32 id, const Quad& count) { columns.add(arguments.tieCounts, id, count); });
  });
}

TSGN_KERNEL(DifferentiateMaxima) {
  const u32 id = arguments.ids[item];
  const auto differentiate = [](float x, float max, float gradient, float tieCount) {
    return x < max ? 0 : gradient / tieCount;
  };
  forEachQuad(arguments.grid.width, [&](Columns columns) {
    columns.store(
        arguments.result, item,
        mapQuads(differentiate, columns.load(arguments.x, item), columns.load(arguments.maxima, id),
                 columns.load(arguments.gradient, id), columns.load(arguments.tieCounts, id)));
  });
}

}  // namespace tsgn::cuda
