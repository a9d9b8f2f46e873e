// Scaled dot-product attention of each row over a short sequence of rows, and its gradient.

#include "quads.cuh"

namespace tsgn::cuda {

// One row's keys, which end at the first negative index, and their weights.
struct Sequence {
  const u32* keys;
  float* weights;
  u32 keyCount = 0;
  float scale;

  Sequence(const Attention& attention, Grid grid, size_t row)
      : keys(attention.sequences + (row * attention.sequenceLength)),
        weights(attention.weights + (row * attention.sequenceLength)),
        scale(1 / sqrtf(static_cast<float>(grid.width))) {
    while (keyCount < attention.sequenceLength && keys[keyCount] < grid.itemCount) ++keyCount;
  }
};

TSGN_KERNEL(Attend) {
  const Attention& attention = arguments.attention;
  const u32 width = arguments.grid.width;
  const Sequence sequence(attention, arguments.grid, item);
  // The lanes take turns to own a key, whose score they store in its weight.
  float max = 0;
  for (u32 key = 0; key < sequence.keyCount; ++key) {
    const float score = dotRows(width, attention.queries, item, attention.x, sequence.keys[key]);
    max = key == 0 ? score : fmaxf(max, score);
    if ((key & (countLanes() - 1)) == getLane()) sequence.weights[key] = score;
  }
  float total = 0;
  for (u32 key = getLane(); key < sequence.keyCount; key += countLanes()) {
    total += sequence.weights[key] = expf((sequence.weights[key] - max) * sequence.scale);
  }
  total = reduceLanes(total, [](float a, float b) { return a + b; });
  for (u32 key = getLane(); key < sequence.keyCount; key += countLanes()) {
    sequence.weights[key] /= total;
  }
  synchronizeLanes();
  forEachQuad(width, [&](Columns columns) {
    Quad sum{};
    for (u32 key = 0; key < sequence.keyCount; ++key) {
      sum = sum + (columns.load(attention.x, sequence.keys[key]) * sequence.weights[key]);
    }
    columns.store(attention.attended, item, sum);
  });
}

TSGN_KERNEL(DifferentiateAttention) {
  const Attention& attention = arguments.attention;
  const u32 width = arguments.grid.width;
  const Sequence sequence(attention, arguments.grid, item);
  const float mean = dotRows(width, arguments.gradient, item, attention.attended, item);
  for (u32 key = 0; key < sequence.keyCount; ++key) {
    const u32 row = sequence.keys[key];
    const float weight = sequence.weights[key];
    const float scoreGradient = sequence.scale * weight *
                                (dotRows(width, arguments.gradient, item, attention.x, row) - mean);
    forEachQuad(width, [&](Columns columns) {
      const Quad sum = key == 0 ? Quad{} : columns.load(arguments.queryGradient, item);
      columns.store(arguments.queryGradient, item,
                    sum + (columns.load(attention.x, row) * scoreGradient));
      columns.add(arguments.xGradient, row,
                  (columns.load(arguments.gradient, item) * weight) +
                      (columns.load(attention.queries, item) * scoreGradient));
    });
  }
}

}  // namespace tsgn::cuda
